//! Uploads, and submits commands.

use wgpu::custom::*;
use wgpu::*;

use super::object::{BYTES, Object, QUEUE, UPLOAD_BYTES, missing};
use super::{buffer, descriptors};
use host::json::{list, object};

pub struct Queue;

opaque_debug!(Queue);

impl QueueInterface for Queue {
    fn write_buffer(&self, buffer: &DispatchBuffer, offset: u64, bytes: &[u8]) {
        buffer::write_buffer(buffer::Buffer::of(buffer.as_custom()), offset, bytes);
    }

    fn write_texture(&self, to: TexelCopyTextureInfo, bytes: &[u8], layout: TexelCopyBufferLayout, size: Extent3d) {
        // The renderer writes whole rows of one layer. In a compressed format, a row is a row of blocks.
        let row_bytes = layout.bytes_per_row.unwrap_or_else(|| missing("a texture layout")) as usize;
        let (row_height, mut y) = (to.texture.format().block_dimensions().1, to.origin.y);
        for piece in bytes.chunks(UPLOAD_BYTES.next_multiple_of(row_bytes)) {
            let height = (piece.len() / row_bytes) as u32 * row_height;
            let place = object(&[
                ("texture", Object::of(to.texture.as_custom())),
                ("mipLevel", &to.mip_level),
                ("origin", &list([to.origin.x, y, to.origin.z])),
            ]);
            let size = descriptors::extent(Extent3d { height, ..size });
            QUEUE.send("writeTexture", format_args!(r#"{place},{BYTES},{{"bytesPerRow":{row_bytes}}},{size}"#), piece);
            y += height;
        }
    }

    fn submit(&self, commands: &mut dyn Iterator<Item = DispatchCommandBuffer>) -> u64 {
        for commands in commands {
            QUEUE.send("submit", format_args!("[{}]", Object::of(commands.as_custom())), &[]);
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
