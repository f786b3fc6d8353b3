//! The targets of pictures that are drawn with no window.

use maquette_scene::Error;

use crate::encode::Canvas;
use crate::gpu::{Gpu, whole_view};
use crate::keys::Attachments;
use crate::layouts::DEPTH_FORMAT;
use crate::readback::Spares;

/// The canvases of the last few frames, for the next ones to use.
#[derive(Default)]
pub(crate) struct Offscreen {
    canvases: Vec<(wgpu::Texture, Canvas)>,
    pub spares: Spares,
}

impl Offscreen {
    pub fn canvas(
        &mut self,
        gpu: &Gpu,
        size: [u32; 2],
        color: wgpu::TextureFormat,
        samples: u32,
    ) -> Result<(wgpu::Texture, Canvas), Error> {
        check_size(gpu, size, color)?;
        if !matches!(samples, 1 | 4) {
            return Err(Error::new(format!("{samples} samples a pixel were asked for; expected 1 or 4")));
        }
        let attachments = Attachments { color, depth: DEPTH_FORMAT, samples, reversed_depth: true };
        let fits = |(texture, canvas): &(wgpu::Texture, Canvas)| {
            [texture.width(), texture.height()] == size && canvas.attachments == attachments
        };
        if let Some(kept) = self.canvases.iter().find(|kept| fits(kept)) {
            return Ok(kept.clone());
        }
        let texture =
            gpu.texture("picture", size, color, wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC);
        let canvas = Canvas::around(gpu, whole_view(&texture), size, attachments);
        self.canvases.truncate(2);
        self.canvases.insert(0, (texture, canvas));
        Ok(self.canvases[0].clone())
    }
}

fn check_size(gpu: &Gpu, [width, height]: [u32; 2], format: wgpu::TextureFormat) -> Result<(), Error> {
    let side = gpu.limits.max_texture_dimension_2d;
    let bytes = (u64::from(width) * u64::from(format.block_copy_size(None).unwrap_or(4))).next_multiple_of(256);
    if width.min(height) == 0 || width.max(height) > side || bytes * u64::from(height) > gpu.limits.max_buffer_size {
        let limits = format!("1 to {side} pixels a side, in {} MiB", gpu.limits.max_buffer_size >> 20);
        return Err(Error::new(format!("a picture of {width}x{height} was asked for; {} draws {limits}", gpu.adapter)));
    }
    Ok(())
}
