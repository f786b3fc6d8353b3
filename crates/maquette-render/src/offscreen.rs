//! Draws a picture into an offscreen target, and reads it back.

use std::sync::LazyLock;

use half::f16;
use maquette_scene::view::{Background, Figure, LinearPicture, Picture, View};
use maquette_scene::{Error, linear_from_srgb, memory};

use crate::device::readback::Readback;
use crate::passes::frame::Owner;
use crate::renderer::Renderer;
use crate::resources::material::Opacity;

impl Renderer {
    /// Starts to draw `figures`, and returns without waiting for the picture.
    pub fn render(&mut self, figures: &[Figure], view: &View) -> Result<Readback<Picture>, Error> {
        self.update(figures)?;
        // Only an sRGB target blends in linear light. But Mesa's sRGB targets round some colours to the wrong value, so
        // when nothing is blended, the target is a plain one and the shader encodes to sRGB.
        let is_translucent = self.frame.batches.states.iter().any(|state| state.opacity != Opacity::Opaque);
        let blends = is_translucent || view.ground || view.background == Background::Transparent;
        let format = if blends { wgpu::TextureFormat::Rgba8UnormSrgb } else { wgpu::TextureFormat::Rgba8Unorm };
        let (texture, target) = self.offscreen.get(&self.gpu, view.size, format, view.samples)?;
        let mut encoder = self.gpu.encoder();
        self.encode_picture(&mut encoder, (&target, Owner::Renderer), figures, view)?;
        let ([width, height], is_transparent) = (view.size, view.background == Background::Transparent);
        Readback::start(&self.gpu, &self.offscreen.spares, encoder, &texture, move |rows| {
            let mut rgba = rows.to_vec()?;
            if is_transparent {
                rgba.as_chunks_mut().0.iter_mut().for_each(unpremultiply);
            }
            Picture::new(width, height, rgba)
        })
    }

    /// As [`Renderer::render`], with floating-point pixels in linear light and premultiplied alpha.
    ///
    /// The view's exposure and tone curve are applied. With [`ToneMap::None`](crate::ToneMap::None) the pixels are the
    /// exposed radiance, up to 60,000. They have the precision of 16-bit floats.
    pub fn render_linear(&mut self, figures: &[Figure], view: &View) -> Result<Readback<LinearPicture>, Error> {
        self.update(figures)?;
        let format = wgpu::TextureFormat::Rgba16Float;
        let (texture, target) = self.offscreen.get(&self.gpu, view.size, format, view.samples)?;
        let mut encoder = self.gpu.encoder();
        self.encode_picture(&mut encoder, (&target, Owner::Renderer), figures, view)?;
        let [width, height] = view.size;
        Readback::start(&self.gpu, &self.offscreen.spares, encoder, &texture, move |rows| {
            let mut rgba = memory::with_capacity(width as usize * height as usize)?;
            for pixels in rows.iter().map(|row| row.as_chunks::<2>().0.as_chunks::<4>().0) {
                rgba.extend(pixels.iter().map(|pixel| pixel.map(|half| f16::from_le_bytes(half).to_f32())));
            }
            LinearPicture::new(width, height, rgba)
        })
    }
}

/// Divides by alpha in linear light, where the GPU multiplied by it. Otherwise edges would get a dark fringe.
fn unpremultiply([color @ .., alpha]: &mut [u8; 4]) {
    /// The linear light halfway from each sRGB value to the next, and then at each value.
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
