//! Buffers, which are written through the queue.

use std::ops::Range;
use std::sync::Arc;

use wgpu::custom::*;
use wgpu::{MapMode, MapRangeError, WriteOnly};

use super::object::{BYTES, Object, QUEUE, UPLOAD_BYTES};

pub struct Buffer(pub Arc<Object>);

/// Emulates the mapping of a new buffer. Its bytes are uploaded when it is dropped.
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
        write_buffer(&self.buffer, self.offset, &self.bytes);
    }
}

pub fn write_buffer(buffer: &Object, offset: u64, bytes: &[u8]) {
    for (index, piece) in bytes.chunks(UPLOAD_BYTES).enumerate() {
        let offset = offset + (index * UPLOAD_BYTES) as u64;
        QUEUE.send("writeBuffer", format_args!("{buffer},{offset},{BYTES}"), piece);
    }
}
