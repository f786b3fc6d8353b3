//! Buffers, textures, and the objects that have no methods.

use std::ops::Range;
use std::pin::Pin;
use std::sync::Arc;

use wgpu::custom::*;
use wgpu::{MapMode, MapRangeError, TextureViewDescriptor, WriteOnly};

use super::{Object, descriptors, queue};

pub struct Buffer(pub Arc<Object>);

/// Stands for the mapping of a new buffer, and is uploaded when it is dropped.
struct Staging {
    buffer: Arc<Object>,
    offset: u64,
    bytes: Vec<u8>,
}

opaque_debug!(Buffer, Staging);

impl Buffer {
    /// As [`Object::of`].
    pub fn of(custom: Option<&Self>) -> &Object {
        Object::of(custom.map(|buffer| &*buffer.0))
    }
}

impl BufferInterface for Buffer {
    fn get_mapped_range(&self, range: Range<u64>) -> Result<DispatchBufferMappedRange, MapRangeError> {
        let bytes = vec![0; (range.end - range.start) as usize];
        Ok(DispatchBufferMappedRange::custom(Staging { buffer: self.0.clone(), offset: range.start, bytes }))
    }

    fn unmap(&self) {}

    not_bridged! {
        fn map_async(&self, _: MapMode, _: Range<u64>, _: BufferMapCallback);
        fn destroy(&self);
    }
}

impl BufferMappedRangeInterface for Staging {
    fn len(&self) -> usize {
        self.bytes.len()
    }

    unsafe fn read_slice(&self) -> &[u8] {
        &self.bytes
    }

    unsafe fn write_slice(&mut self) -> WriteOnly<'_, [u8]> {
        WriteOnly::from_mut(&mut self.bytes[..])
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        queue::write_buffer(&self.buffer, self.offset, &self.bytes);
    }
}

impl TextureInterface for Object {
    fn create_view(&self, view: &TextureViewDescriptor) -> DispatchTextureView {
        DispatchTextureView::custom(self.call("createView", format_args!("{}", descriptors::view(view))))
    }

    fn destroy(&self) {
        self.call("destroy", format_args!(""));
    }
}

impl ShaderModuleInterface for Object {
    not_bridged! {
        fn get_compilation_info(&self) -> Pin<Box<dyn ShaderCompilationInfoFuture>>;
    }
}

impl RenderPipelineInterface for Object {
    not_bridged! {
        fn get_bind_group_layout(&self, _: u32) -> DispatchBindGroupLayout;
    }
}

impl BindGroupInterface for Object {}
impl BindGroupLayoutInterface for Object {}
impl CommandBufferInterface for Object {}
impl PipelineLayoutInterface for Object {}
impl SamplerInterface for Object {}
impl TextureViewInterface for Object {}
