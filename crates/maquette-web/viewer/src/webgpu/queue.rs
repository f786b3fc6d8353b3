//! Uploads, and submits commands.

use wgpu::custom::*;
use wgpu::*;

use super::object::{Bytes, Object, QUEUE};
use super::{buffer, descriptors};
use host::json::{list, object, optional};

pub struct Queue;

opaque_debug!(Queue);

impl QueueInterface for Queue {
    fn write_buffer(&self, buffer: &DispatchBuffer, offset: u64, bytes: &[u8]) {
        buffer::write_buffer(buffer::Buffer::of(buffer.as_custom()), offset, bytes);
    }

    fn write_texture(&self, to: TexelCopyTextureInfo, bytes: &[u8], layout: TexelCopyBufferLayout, size: Extent3d) {
        let to = object(&[
            ("texture", Object::of(to.texture.as_custom())),
            ("mipLevel", &to.mip_level),
            ("origin", &list([to.origin.x, to.origin.y, to.origin.z])),
        ]);
        let layout = object(&[
            ("offset", &layout.offset),
            ("bytesPerRow", &optional(layout.bytes_per_row)),
            ("rowsPerImage", &optional(layout.rows_per_image)),
        ]);
        QUEUE.call("writeTexture", format_args!("{to},{},{layout},{}", Bytes(bytes), descriptors::extent(size)));
    }

    fn submit(&self, commands: &mut dyn Iterator<Item = DispatchCommandBuffer>) -> u64 {
        for commands in commands {
            QUEUE.call("submit", format_args!("[{}]", Object::of(commands.as_custom())));
        }
        0
    }

    not_bridged! {
        fn create_staging_buffer(&self, _: BufferSize) -> Option<DispatchQueueWriteBuffer>;
        fn validate_write_buffer(&self, _: &DispatchBuffer, _: u64, _: BufferSize) -> Option<()>;
        fn write_staging_buffer(&self, _: &DispatchBuffer, _: u64, _: &DispatchQueueWriteBuffer);
        fn get_timestamp_period(&self) -> f32;
        fn on_submitted_work_done(&self, _: BoxSubmittedWorkDoneCallback);
        fn compact_blas(&self, _: &DispatchBlas) -> (Option<u64>, DispatchBlas);
        fn present(&self, _: &DispatchSurfaceOutputDetail);
    }
}
