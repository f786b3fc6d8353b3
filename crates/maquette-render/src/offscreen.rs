//! Pictures that are drawn with no window, and read back.

use std::sync::LazyLock;

use maquette_scene::Error;

use crate::encode::Canvas;
use crate::frame::Owner;
use crate::gpu::{Gpu, whole_view};
use crate::layouts::DEPTH_FORMAT;
use crate::look::Solidity;
use crate::pipelines::Attachments;
use crate::readback::Spares;
use crate::view::linear_from_srgb;
use crate::{Background, Figure, Readback, Renderer, View};

/// Pixels in sRGB with straight alpha, top row first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Picture {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Red, green, blue and alpha, a byte each.
    pub rgba: Vec<u8>,
}

impl Picture {
    /// The pixel `x` from the left and `y` from the top.
    ///
    /// # Panics
    /// If it is outside the picture.
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        assert!(x < self.width, "column {x} of {}", self.width);
        self.rgba.as_chunks().0[y as usize * self.width as usize + x as usize]
    }
}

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

impl Renderer {
    /// Starts to draw `figures`, and returns without waiting for the picture.
    pub fn render(&mut self, figures: &[Figure], view: &View) -> Result<Readback<Picture>, Error> {
        let model_of = self.follow(figures)?;
        // Only an sRGB target blends as light does. But Mesa's rounds colours a code off, so where nothing is seen
        // through, the shader encodes them.
        let is_translucent = self.batches.styles.iter().any(|style| style.solidity != Solidity::Everywhere);
        let blends = is_translucent || view.ground || view.background == Background::Transparent;
        let format = if blends { wgpu::TextureFormat::Rgba8UnormSrgb } else { wgpu::TextureFormat::Rgba8Unorm };
        let (texture, canvas) = self.offscreen.canvas(&self.gpu, view.size, format, view.samples)?;
        let mut encoder = self.gpu.device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
        self.encode_picture(&mut encoder, &canvas, Owner::Renderer, (figures, &model_of), view)?;
        let ([width, height], is_transparent) = (view.size, view.background == Background::Transparent);
        Readback::start(&self.gpu, &self.offscreen.spares, encoder, &texture, move |mut rgba| {
            if is_transparent {
                rgba.as_chunks_mut().0.iter_mut().for_each(straighten);
            }
            Picture { width, height, rgba }
        })
    }
}

/// Divides by alpha in linear light, where the GPU multiplied by it. Otherwise edges would get a dark fringe.
fn straighten([color @ .., alpha]: &mut [u8; 4]) {
    /// The light halfway from each code to the next, then at each code.
    static LIGHT: LazyLock<[[f32; 256]; 2]> = LazyLock::new(|| {
        [0.5, 0.0].map(|half| std::array::from_fn(|code| linear_from_srgb((code as f64 + half) / 255.0) as f32))
    });
    if !matches!(*alpha, 0 | u8::MAX) {
        for code in color {
            let light = LIGHT[1][usize::from(*code)] * 255.0 / f32::from(*alpha);
            *code = LIGHT[0][..255].partition_point(|&boundary| boundary < light) as u8;
        }
    }
}
