//! Uploads large images through a few small staging buffers that are reused.
//!
//! wgpu would make a new buffer for each image, and keep all other threads off the queue while it fills it.

use std::sync::{Mutex, PoisonError, mpsc};

use maquette_scene::Blob;

const BUFFER_BYTES: usize = 4 << 20;
/// For a smaller image, a separate submission costs more than staging saves.
pub(crate) const MIN_BYTES: usize = 1 << 20;
/// Direct3D 12 copies from offsets that are multiples of this.
const PLACEMENT_ALIGNMENT: usize = 512;

/// Whole rows of one mipmap level.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub level: u32,
    pub first_row: u32,
    pub texels: &'a [u8],
}

impl<'a> Rows<'a> {
    pub fn of_levels(levels: &'a [Blob]) -> Vec<Self> {
        (0..).zip(levels).map(|(level, texels)| Self { level, first_row: 0, texels }).collect()
    }
}

/// The buffers that no thread is using. All are mapped.
#[derive(Default)]
pub(crate) struct Staging(Mutex<Vec<wgpu::Buffer>>);

impl Staging {
    /// Writes `parts`, and waits until that is done. It returns `None` only if the device has failed.
    pub fn write(
        &self,
        (device, queue): (&wgpu::Device, &wgpu::Queue),
        texture: &wgpu::Texture,
        parts: &[Rows],
    ) -> Option<()> {
        let spares = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = spares().pop();
        let buffer = spare.unwrap_or_else(|| {
            let (size, usage) = (BUFFER_BYTES as u64, wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC);
            device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("staging"),
                size,
                usage,
                mapped_at_creation: true,
            })
        });
        let new_encoder = || device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
        let send = |encoder: wgpu::CommandEncoder| {
            buffer.unmap();
            let (submission_index, (sender, remapped)) = (Some(queue.submit([encoder.finish()])), mpsc::channel());
            buffer.map_async(wgpu::MapMode::Write, .., move |outcome| drop(sender.send(outcome)));
            device.poll(wgpu::PollType::Wait { submission_index, timeout: None }).ok()?;
            remapped.recv().ok()?.ok()
        };
        let (mut encoder, mut used) = (new_encoder(), 0);
        for &Rows { level, first_row, texels } in parts {
            let (width, block_side, row_bytes) = row_of(texture, level);
            let stride = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
            let rows_per_band = BUFFER_BYTES / stride;
            for (number, band) in texels.chunks(rows_per_band * row_bytes).enumerate() {
                let rows = band.len() / row_bytes;
                if used + rows * stride > BUFFER_BYTES {
                    send(std::mem::replace(&mut encoder, new_encoder()))?;
                    used = 0;
                }
                let mut mapped = buffer.get_mapped_range_mut(..).ok()?;
                for (start, bytes) in (used..).step_by(stride).zip(band.chunks(row_bytes)) {
                    mapped.slice(start..start + bytes.len()).copy_from_slice(bytes);
                }
                let (offset, bytes_per_row) = (used as u64, Some(stride as u32));
                let layout = wgpu::TexelCopyBufferLayout { offset, bytes_per_row, rows_per_image: None };
                let origin = wgpu::Origin3d { x: 0, y: first_row + (number * rows_per_band) as u32 * block_side, z: 0 };
                encoder.copy_buffer_to_texture(
                    wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
                    wgpu::TexelCopyTextureInfo { mip_level: level, origin, ..texture.as_image_copy() },
                    wgpu::Extent3d { width, height: rows as u32 * block_side, depth_or_array_layers: 1 },
                );
                used = (used + rows * stride).next_multiple_of(PLACEMENT_ALIGNMENT);
            }
        }
        send(encoder)?;
        spares().push(buffer);
        Some(())
    }
}

/// The width in texels, the height in texels and the size in bytes of one row of a level's blocks.
pub(crate) fn row_of(texture: &wgpu::Texture, level: u32) -> (u32, u32, usize) {
    let format = texture.format();
    let width = texture.size().mip_level_size(level, wgpu::TextureDimension::D2).physical_size(format).width;
    let (block_side, block_bytes) = (format.block_dimensions().0, format.block_copy_size(None).unwrap_or(4));
    (width, block_side, (width / block_side * block_bytes) as usize)
}
