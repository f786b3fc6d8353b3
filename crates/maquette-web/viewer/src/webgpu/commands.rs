//! Records passes. Calls that are made for every draw pass numbers, and the others pass JSON.

use std::ops::Range;

use host::json::Number;
use wgpu::custom::*;
use wgpu::*;

use super::object::{Object, missing};
use super::{buffer, descriptors};

#[link(wasm_import_module = "gpu")]
unsafe extern "C" {
    safe fn set_pipeline(pass: u32, pipeline: u32);
    /// A negative `offset` is for a group that has no dynamic one.
    safe fn set_bind_group(pass: u32, index: u32, group: u32, offset: f64);
    /// A `size` of zero reaches to the end of the buffer.
    safe fn set_index_buffer(pass: u32, buffer: u32, is_wide: bool, offset: f64, size: f64);
    safe fn set_vertex_buffer(pass: u32, slot: u32, buffer: u32, offset: f64, size: f64);
    safe fn draw_vertices(pass: u32, vertices: usize, instances: usize, first_vertex: u32, first_instance: u32);
    safe fn draw_indexed(pass: u32, indices: usize, instances: usize, first: u32, base: i32, first_instance: u32);
}

pub struct Encoder(pub Object);

struct Pass(Object);

opaque_debug!(Encoder, Pass);

impl CommandEncoderInterface for Encoder {
    fn begin_render_pass(&self, pass: &RenderPassDescriptor) -> DispatchRenderPass {
        let pass = self.0.make("beginRenderPass", format_args!("{}", descriptors::render_pass(pass)));
        DispatchRenderPass::custom(Pass(pass))
    }

    fn finish(&mut self) -> DispatchCommandBuffer {
        DispatchCommandBuffer::custom(self.0.make("finish", format_args!("")))
    }

    fn mark_acceleration_structures_built<'a>(
        &self,
        _: &mut dyn Iterator<Item = &'a Blas>,
        _: &mut dyn Iterator<Item = &'a Tlas>,
    ) {
        missing("a call")
    }

    fn build_acceleration_structures<'a>(
        &self,
        _: &mut dyn Iterator<Item = &'a BlasBuildEntry<'a>>,
        _: &mut dyn Iterator<Item = &'a Tlas>,
    ) {
        missing("a call")
    }

    fn transition_resources<'a>(
        &mut self,
        _: &mut dyn Iterator<Item = BufferTransition<&'a DispatchBuffer>>,
        _: &mut dyn Iterator<Item = TextureTransition<&'a DispatchTexture>>,
    ) {
        missing("a call")
    }

    not_bridged! {
        fn copy_buffer_to_buffer(&self, _: &DispatchBuffer, _: u64, _: &DispatchBuffer, _: u64, _: Option<u64>);
        fn copy_buffer_to_texture(&self, _: TexelCopyBufferInfo, _: TexelCopyTextureInfo, _: Extent3d);
        fn copy_texture_to_buffer(&self, _: TexelCopyTextureInfo, _: TexelCopyBufferInfo, _: Extent3d);
        fn copy_texture_to_texture(&self, _: TexelCopyTextureInfo, _: TexelCopyTextureInfo, _: Extent3d);
        fn begin_compute_pass(&self, _: &ComputePassDescriptor) -> DispatchComputePass;
        fn clear_texture(&self, _: &DispatchTexture, _: &ImageSubresourceRange);
        fn clear_buffer(&self, _: &DispatchBuffer, _: u64, _: Option<u64>);
        fn insert_debug_marker(&self, _: &str);
        fn push_debug_group(&self, _: &str);
        fn pop_debug_group(&self);
        fn write_timestamp(&self, _: &DispatchQuerySet, _: u32);
        fn resolve_query_set(&self, _: &DispatchQuerySet, _: u32, _: u32, _: &DispatchBuffer, _: u64);
    }
}

fn size_or_zero(size: Option<BufferSize>) -> f64 {
    size.map_or(0.0, |size| size.get() as f64)
}

impl RenderPassInterface for Pass {
    fn set_pipeline(&mut self, pipeline: &DispatchRenderPipeline) {
        set_pipeline(self.0.0, Object::of(pipeline.as_custom()).0);
    }

    fn set_bind_group(&mut self, index: u32, group: Option<&DispatchBindGroup>, offsets: &[u32]) {
        let group = group.map_or(0, |group| Object::of(group.as_custom()).0);
        let offset = match *offsets {
            [] => -1.0,
            [only] => only.into(),
            _ => missing("a second dynamic offset"),
        };
        set_bind_group(self.0.0, index, group, offset);
    }

    fn set_index_buffer(
        &mut self,
        buffer: &DispatchBuffer,
        format: IndexFormat,
        offset: u64,
        size: Option<BufferSize>,
    ) {
        let buffer = buffer::Buffer::of(buffer.as_custom()).0;
        set_index_buffer(self.0.0, buffer, format == IndexFormat::Uint32, offset as f64, size_or_zero(size));
    }

    fn set_vertex_buffer(&mut self, slot: u32, buffer: Option<&DispatchBuffer>, offset: u64, size: Option<BufferSize>) {
        let buffer = buffer.map_or(0, |buffer| buffer::Buffer::of(buffer.as_custom()).0);
        set_vertex_buffer(self.0.0, slot, buffer, offset as f64, size_or_zero(size));
    }

    fn set_viewport(&mut self, x: f32, y: f32, width: f32, height: f32, near: f32, far: f32) {
        let [x, y, width, height, near, far] = [x, y, width, height, near, far].map(Number);
        self.0.send("setViewport", format_args!("{x},{y},{width},{height},{near},{far}"), &[]);
    }

    fn set_scissor_rect(&mut self, x: u32, y: u32, width: u32, height: u32) {
        self.0.send("setScissorRect", format_args!("{x},{y},{width},{height}"), &[]);
    }

    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        draw_vertices(self.0.0, vertices.len(), instances.len(), vertices.start, instances.start);
    }

    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        draw_indexed(self.0.0, indices.len(), instances.len(), indices.start, base_vertex, instances.start);
    }

    not_bridged! {
        fn set_immediates(&mut self, _: u32, _: &[u8]);
        fn set_blend_constant(&mut self, _: Color);
        fn set_stencil_reference(&mut self, _: u32);
        fn draw_mesh_tasks(&mut self, _: u32, _: u32, _: u32);
        fn draw_indirect(&mut self, _: &DispatchBuffer, _: u64);
        fn draw_indexed_indirect(&mut self, _: &DispatchBuffer, _: u64);
        fn draw_mesh_tasks_indirect(&mut self, _: &DispatchBuffer, _: u64);
        fn multi_draw_indirect(&mut self, _: &DispatchBuffer, _: u64, _: u32);
        fn multi_draw_indexed_indirect(&mut self, _: &DispatchBuffer, _: u64, _: u32);
        fn multi_draw_mesh_tasks_indirect(&mut self, _: &DispatchBuffer, _: u64, _: u32);
        fn multi_draw_indirect_count(&mut self, _: &DispatchBuffer, _: u64, _: &DispatchBuffer, _: u64, _: u32);
        fn multi_draw_indexed_indirect_count(&mut self, _: &DispatchBuffer, _: u64, _: &DispatchBuffer, _: u64, _: u32);
        fn multi_draw_mesh_tasks_indirect_count(&mut self, _: &DispatchBuffer, _: u64, _: &DispatchBuffer, _: u64, _: u32);
        fn insert_debug_marker(&mut self, _: &str);
        fn push_debug_group(&mut self, _: &str);
        fn pop_debug_group(&mut self);
        fn write_timestamp(&mut self, _: &DispatchQuerySet, _: u32);
        fn begin_occlusion_query(&mut self, _: u32);
        fn end_occlusion_query(&mut self);
        fn begin_pipeline_statistics_query(&mut self, _: &DispatchQuerySet, _: u32);
        fn end_pipeline_statistics_query(&mut self);
        fn execute_bundles(&mut self, _: &mut dyn Iterator<Item = &DispatchRenderBundle>);
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        self.0.send("end", format_args!(""), &[]);
    }
}
