//! Encodes rows of 8-bit pixels as PNG, JPEG or WebP, for textures and rendered pictures alike.

use std::borrow::Cow;
use std::io::{self, Write};

use jpeg_encoder::SamplingFactor;
use png::{ColorType, DeflateCompression};

/// An image to be encoded. The alpha channel is left out if every pixel is opaque.
pub struct Raster<'a> {
    size: [u32; 2],
    kind: ColorType,
    bytes: Cow<'a, [u8]>,
}

impl<'a> Raster<'a> {
    /// An image of RGBA pixels.
    pub fn from_rgba(size: [u32; 2], rgba: &'a [u8]) -> Self {
        // No early exit, so that the loop is vectorised.
        let alpha = rgba.as_chunks::<4>().0.iter().fold(u8::MAX, |all, pixel| all & pixel[3]);
        let whole = Self { size, kind: ColorType::Rgba, bytes: rgba.into() };
        if alpha == u8::MAX { whole.without_alpha() } else { whole }
    }

    /// An image of grey pixels.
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
        // Each pixel is copied whole, and the next one overwrites its alpha.
        let pixels = self.bytes.as_chunks::<4>().0;
        let mut rgb = vec![0; 3 * pixels.len() + 1];
        pixels.iter().enumerate().for_each(|(at, pixel)| rgb[3 * at..][..4].copy_from_slice(pixel));
        rgb.pop();
        Self { size: self.size, kind: ColorType::Rgb, bytes: rgb.into() }
    }

    /// Writes a PNG with the fastest compression.
    pub fn write_png(self, file: &mut dyn Write) -> io::Result<()> {
        self.write_png_with(file, |encoder| encoder.set_compression(png::Compression::Fast))
    }

    /// Writes a somewhat larger PNG in half the time, by not choosing a filter for each row.
    pub fn write_png_in_haste(self, file: &mut dyn Write) -> io::Result<()> {
        self.write_png_with(file, |encoder| encoder.set_compression(png::Compression::Fastest))
    }

    /// Writes a smaller PNG more slowly. That suits a texture, which is written once and downloaded many times.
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

    /// Writes a JPEG of quality 92, and drops any alpha.
    pub fn write_jpeg(self, file: &mut dyn Write) -> io::Result<()> {
        self.write_jpeg_with(file, 92, true)
    }

    /// Without `keeps_chroma`, the colour planes have half the size.
    pub(crate) fn write_jpeg_with(self, file: &mut dyn Write, quality: u8, keeps_chroma: bool) -> io::Result<()> {
        let opaque = self.without_alpha();
        let [Ok(width), Ok(height)] = opaque.size.map(u16::try_from) else {
            return Err(io::Error::other("a JPEG can be at most 65535 pixels wide and high"));
        };
        let rows = JpegRows { bytes: &opaque.bytes, width, height, is_grey: opaque.kind == ColorType::Grayscale };
        let mut encoder = jpeg_encoder::Encoder::new(file, quality);
        encoder.set_sampling_factor(if keeps_chroma { SamplingFactor::F_1_1 } else { SamplingFactor::F_2_2 });
        encoder.encode_image(rows).map_err(io::Error::other)
    }

    /// Writes a lossless WebP.
    #[cfg(feature = "webp")]
    pub fn write_webp(self, file: &mut dyn Write) -> io::Result<()> {
        let color = match self.kind {
            ColorType::Grayscale => image::ExtendedColorType::L8,
            ColorType::Rgb => image::ExtendedColorType::Rgb8,
            _ => image::ExtendedColorType::Rgba8,
        };
        let encoder = image::codecs::webp::WebPEncoder::new_lossless(file);
        encoder.encode(&self.bytes, self.size[0], self.size[1], color).map_err(io::Error::other)
    }
}

/// Feeds grey or RGB rows to the JPEG encoder. Its `encode` would compile the whole encoder for nine pixel formats.
struct JpegRows<'a> {
    bytes: &'a [u8],
    width: u16,
    height: u16,
    is_grey: bool,
}

impl jpeg_encoder::ImageBuffer for JpegRows<'_> {
    fn get_jpeg_color_type(&self) -> jpeg_encoder::JpegColorType {
        if self.is_grey { jpeg_encoder::JpegColorType::Luma } else { jpeg_encoder::JpegColorType::Ycbcr }
    }

    fn width(&self) -> u16 {
        self.width
    }

    fn height(&self) -> u16 {
        self.height
    }

    fn fill_buffers(&self, y: u16, [luma, blue, red, _]: &mut [Vec<u8>; 4]) {
        let row_len = usize::from(self.width) * if self.is_grey { 1 } else { 3 };
        let row = &self.bytes[usize::from(y) * row_len..][..row_len];
        if self.is_grey {
            return luma.extend_from_slice(row);
        }
        let pixels = row.as_chunks::<3>().0.iter().map(|&[r, g, b]| jpeg_encoder::rgb_to_ycbcr(r, g, b));
        luma.extend(pixels.clone().map(|pixel| pixel.0));
        blue.extend(pixels.clone().map(|pixel| pixel.1));
        red.extend(pixels.map(|pixel| pixel.2));
    }
}
