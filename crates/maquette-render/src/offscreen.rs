//! Pictures that are drawn with no window, and read back.

use std::sync::LazyLock;

use maquette_scene::{Error, linear_from_srgb};

use crate::frame::Owner;
use crate::look::Solidity;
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
    /// A picture of the caller's own pixels, such as those read back from a frame of their own.
    pub fn new(width: u32, height: u32, rgba: Vec<u8>) -> Result<Self, Error> {
        let (found, expected) = (rgba.len(), u128::from(width) * u128::from(height) * 4);
        if found as u128 != expected {
            return Err(Error::new(format!("{width}x{height} pixels take {expected} bytes, and not {found}")));
        }
        Ok(Self { width, height, rgba })
    }

    /// The pixel `x` from the left and `y` from the top.
    ///
    /// # Panics
    /// If it is outside the picture.
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        assert!(x < self.width, "column {x} of {}", self.width);
        self.rgba.as_chunks().0[y as usize * self.width as usize + x as usize]
    }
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
