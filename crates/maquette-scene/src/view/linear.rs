//! Filters a picture in linear light, and encodes it as sRGB.

use std::sync::LazyLock;

use glam::Vec4;

use super::picture::{LinearPicture, Picture};
use crate::{linear_from_srgb, parallel};

pub(super) fn srgb_from_linear(light: f32) -> f32 {
    if light <= 0.0031308 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}

/// Straight alpha, with every part from 0 to 1.
fn straight(&[r, g, b, alpha]: &[f32; 4]) -> [f32; 4] {
    let scale = if alpha > 0.0 { alpha.recip() } else { 0.0 };
    [r * scale, g * scale, b * scale, alpha].map(|part| part.clamp(0.0, 1.0))
}

impl LinearPicture {
    /// The mean of each square of `factor` by `factor` pixels. Rows and columns that fill no square are left out.
    #[must_use]
    pub fn downsampled(self, factor: u32) -> Self {
        if factor <= 1 {
            return self;
        }
        let (width, height, side) = (self.width / factor, self.height / factor, factor as usize);
        let row = |y: usize| {
            let mut sums = vec![Vec4::ZERO; width as usize];
            for fine in self.rgba.chunks_exact(self.width.max(1) as usize).skip(y * side).take(side) {
                let squares = sums.iter_mut().zip(fine.chunks_exact(side));
                squares.for_each(|(sum, pixels)| *sum += pixels.iter().map(|&pixel| Vec4::from(pixel)).sum::<Vec4>());
            }
            sums.into_iter().map(|sum| (sum / (side * side) as f32).to_array()).collect::<Vec<_>>()
        };
        Self { width, height, rgba: parallel::map(height as usize, 16, row).concat() }
    }

    /// The picture in 8-bit sRGB with straight alpha.
    pub fn to_picture(&self) -> Picture {
        /// The linear light halfway from each sRGB value to the next.
        static BOUNDARIES: LazyLock<[f32; 255]> =
            LazyLock::new(|| std::array::from_fn(|code| linear_from_srgb((code as f64 + 0.5) / 255.0) as f32));
        let encode = |[r, g, b, alpha]: [f32; 4]| {
            let [r, g, b] = [r, g, b].map(|light| BOUNDARIES.partition_point(|&boundary| boundary < light) as u8);
            [r, g, b, (alpha * 255.0).round() as u8]
        };
        Picture {
            width: self.width,
            height: self.height,
            rgba: self.rgba.iter().map(straight).flat_map(encode).collect(),
        }
    }

    /// The pixels in 16-bit sRGB with straight alpha.
    pub fn to_srgb16(&self) -> Vec<[u16; 4]> {
        let srgb = srgb_from_linear;
        let encode =
            |[r, g, b, a]: [f32; 4]| [srgb(r), srgb(g), srgb(b), a].map(|part| (part * 65535.0).round() as u16);
        self.rgba.iter().map(straight).map(encode).collect()
    }
}
