//! Rows of 8-bit pixels as a PNG, JPEG or WebP file, for textures and rendered pictures alike.

use std::borrow::Cow;
use std::io::{self, Write};

use image::ExtendedColorType;
use png::{ColorType, DeflateCompression};

/// An image to be encoded. Its alpha is left out where all is opaque.
pub struct Raster<'a> {
    size: [u32; 2],
    kind: ColorType,
    bytes: Cow<'a, [u8]>,
}

impl<'a> Raster<'a> {
    /// From four bytes a pixel.
    pub fn from_rgba(size: [u32; 2], rgba: &'a [u8]) -> Self {
        // No early exit, so that the loop is vectorised.
        let alpha = rgba.as_chunks::<4>().0.iter().fold(u8::MAX, |all, pixel| all & pixel[3]);
        let whole = Self { size, kind: ColorType::Rgba, bytes: rgba.into() };
        if alpha == u8::MAX { whole.without_alpha() } else { whole }
    }

    /// From one byte a pixel.
    pub fn from_grey(size: [u32; 2], values: &'a [u8]) -> Self {
        Self { size, kind: ColorType::Grayscale, bytes: values.into() }
    }

    pub(crate) fn is_opaque(&self) -> bool {
        self.kind != ColorType::Rgba
    }

    fn without_alpha(self) -> Self {
        if self.is_opaque() {
            return self;
        }
        let rgb: Vec<[u8; 3]> = self.bytes.as_chunks::<4>().0.iter().map(|&[r, g, b, _]| [r, g, b]).collect();
        Self { size: self.size, kind: ColorType::Rgb, bytes: rgb.into_flattened().into() }
    }

    /// As quickly as it can be written.
    pub fn write_png(self, file: &mut dyn Write) -> io::Result<()> {
        self.write_png_with(file, |encoder| encoder.set_compression(png::Compression::Fast))
    }

    /// Slower and smaller, for a texture, which is written once and shipped many times.
    pub(crate) fn write_small_png(self, file: &mut dyn Write) -> io::Result<()> {
        self.write_png_with(file, |encoder| encoder.set_deflate_compression(DeflateCompression::Level(2)))
    }

    fn write_png_with(self, file: &mut dyn Write, tune: fn(&mut png::Encoder<&mut dyn Write>)) -> io::Result<()> {
        let mut encoder = png::Encoder::new(file, self.size[0], self.size[1]);
        encoder.set_color(self.kind);
        tune(&mut encoder);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.bytes)?;
        Ok(writer.finish()?)
    }

    /// At quality 92. JPEG has no alpha.
    pub fn write_jpeg(self, file: &mut dyn Write) -> io::Result<()> {
        let opaque = self.without_alpha();
        image::codecs::jpeg::JpegEncoder::new_with_quality(file, 92)
            .encode(&opaque.bytes, opaque.size[0], opaque.size[1], opaque.color_type())
            .map_err(io::Error::other)
    }

    /// Without loss.
    #[cfg(feature = "webp")]
    pub fn write_webp(self, file: &mut dyn Write) -> io::Result<()> {
        image::codecs::webp::WebPEncoder::new_lossless(file)
            .encode(&self.bytes, self.size[0], self.size[1], self.color_type())
            .map_err(io::Error::other)
    }

    fn color_type(&self) -> ExtendedColorType {
        match self.kind {
            ColorType::Grayscale => ExtendedColorType::L8,
            ColorType::Rgb => ExtendedColorType::Rgb8,
            _ => ExtendedColorType::Rgba8,
        }
    }
}
