//! Writes still pictures and arrays.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use image::ExtendedColorType;
use maquette::{Error, Picture};
use maquette_io::write_whole;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Png,
    #[value(alias = "jpeg")]
    Jpg,
    Webp,
    Gif,
    Apng,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        clap::ValueEnum::from_str(path.extension()?.to_str()?, true).ok()
    }

    pub fn extension(self) -> &'static str {
        ["png", "jpg", "webp", "gif", "apng"][self as usize]
    }

    pub fn is_movie(self) -> bool {
        matches!(self, Self::Gif | Self::Apng)
    }
}

pub fn still_path(text: &str) -> Result<PathBuf, &'static str> {
    Format::of(Path::new(text))
        .filter(|format| !format.is_movie())
        .map(|_| text.into())
        .ok_or("expected a .png, .jpg or .webp")
}

/// In the format that `path` names.
pub fn write_picture(path: &Path, picture: &Picture) -> Result<(), Error> {
    write_rgba(path, Format::of(path).unwrap_or(Format::Png), [picture.width, picture.height], &picture.rgba)
}

/// Alpha is left out where all is opaque.
pub fn write_rgba(path: &Path, format: Format, [width, height]: [u32; 2], rgba: &[u8]) -> Result<(), Error> {
    let pixels = rgba.as_chunks::<4>().0;
    let is_opaque = format == Format::Jpg || pixels.iter().fold(u8::MAX, |all, pixel| all & pixel[3]) == u8::MAX;
    let (bytes, kind, png_kind) = if is_opaque {
        let rgb: Vec<[u8; 3]> = pixels.iter().map(|&[r, g, b, _]| [r, g, b]).collect();
        (Cow::Owned(rgb.into_flattened()), ExtendedColorType::Rgb8, png::ColorType::Rgb)
    } else {
        (Cow::Borrowed(rgba), ExtendedColorType::Rgba8, png::ColorType::Rgba)
    };
    write_whole(path, |file| match format {
        Format::Jpg => image::codecs::jpeg::JpegEncoder::new_with_quality(file, 92)
            .encode(&bytes, width, height, kind)
            .map_err(io::Error::other),
        Format::Webp => image::codecs::webp::WebPEncoder::new_lossless(file)
            .encode(&bytes, width, height, kind)
            .map_err(io::Error::other),
        _ => encode_png(file, [width, height], png_kind, &bytes),
    })
}

pub fn write_grey(path: &Path, size: [u32; 2], values: &[u8]) -> Result<(), Error> {
    write_whole(path, |file| encode_png(file, size, png::ColorType::Grayscale, values))
}

pub fn png_encoder(
    file: &mut dyn Write,
    [width, height]: [u32; 2],
    kind: png::ColorType,
) -> png::Encoder<'static, &mut dyn Write> {
    let mut encoder = png::Encoder::new(file, width, height);
    encoder.set_color(kind);
    encoder.set_compression(png::Compression::Fast);
    encoder
}

fn encode_png(file: &mut dyn Write, size: [u32; 2], kind: png::ColorType, bytes: &[u8]) -> io::Result<()> {
    let mut writer = png_encoder(file, size, kind).write_header()?;
    writer.write_image_data(bytes)?;
    Ok(writer.finish()?)
}

/// Rows of four-byte numbers in NumPy's format, version 1. `kind` is NumPy's name for them, such as `<f4`.
pub fn write_npy(
    path: &Path,
    [width, height]: [u32; 2],
    kind: &str,
    numbers: impl Iterator<Item = [u8; 4]>,
) -> Result<(), Error> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({height}, {width}), }}");
    // With the ten bytes before it, the header fills 128, so that the data is aligned.
    let mut bytes = [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:<117}\n").as_bytes()].concat();
    bytes.extend(numbers.flatten());
    write_whole(path, |file| file.write_all(&bytes))
}
