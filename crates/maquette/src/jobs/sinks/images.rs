//! Encodes the shaded picture of one frame.

use std::io::{self, Write};
use std::path::Path;

use maquette_io::{Naming, OutputFile, Raster};
use maquette_scene::Error;
use maquette_scene::view::{LinearPicture, Picture};

use crate::jobs::render::values::PictureFormat;

/// Writes the shaded picture to a file of its own.
pub(crate) fn write_color(
    path: &Path,
    naming: Naming,
    format: PictureFormat,
    picture: &Picture,
    linear: Option<&LinearPicture>,
) -> Result<(), Error> {
    OutputFile::with(path, naming, |file| encode_color(file, format, picture, linear))?.commit()
}

/// Encodes from `linear` if there is that and the format can hold it. Alpha is left out if every pixel is opaque.
pub(crate) fn encode_color(
    file: &mut dyn Write,
    format: PictureFormat,
    picture: &Picture,
    linear: Option<&LinearPicture>,
) -> io::Result<()> {
    let size = [picture.width, picture.height];
    let raster = || Raster::from_rgba(size, &picture.rgba);
    match (format, linear) {
        (PictureFormat::Png, Some(linear)) => {
            let pixels = linear.to_srgb16();
            let has_alpha = pixels.iter().any(|pixel| pixel[3] < u16::MAX);
            let samples = pixels.iter().flat_map(|pixel| &pixel[..3 + usize::from(has_alpha)]).copied();
            write_png16(file, size, if has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb }, samples)
        }
        #[cfg(feature = "exr")]
        (PictureFormat::Exr, Some(linear)) => file.write_all(&maquette_io::encode_exr(size, &linear.rgba)?),
        (PictureFormat::Exr, _) => Err(io::Error::other("an OpenEXR picture needs a bit depth of 16")),
        (PictureFormat::Jpeg, _) => raster().write_jpeg(file),
        (PictureFormat::Webp, _) => raster().write_webp(file),
        _ => raster().write_png(file),
    }
}

pub(super) fn write_png16(
    file: &mut dyn Write,
    [width, height]: [u32; 2],
    kind: png::ColorType,
    samples: impl Iterator<Item = u16>,
) -> io::Result<()> {
    let mut encoder = png::Encoder::new(file, width, height);
    encoder.set_color(kind);
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.set_compression(if kind == png::ColorType::Grayscale {
        png::Compression::Fastest
    } else {
        png::Compression::Fast
    });
    let mut writer = encoder.write_header()?;
    writer.write_image_data(samples.map(u16::to_be_bytes).collect::<Vec<_>>().as_flattened())?;
    Ok(writer.finish()?)
}
