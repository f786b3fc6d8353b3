//! Writes one layer of one frame: a still picture, or a NumPy array.

use std::path::Path;

use maquette_io::{Naming, OutputFile, Raster};
use maquette_scene::Error;
use maquette_scene::view::{LinearPicture, Picture};

use crate::jobs::render::values::PictureFormat;
use crate::jobs::settings::invalid;

/// Writes the shaded picture, from `linear` if there is that and the format can hold it.
pub(crate) fn write_color(
    path: &Path,
    naming: Naming,
    format: PictureFormat,
    picture: &Picture,
    linear: Option<&LinearPicture>,
) -> Result<(), Error> {
    let size = [picture.width, picture.height];
    let file = match (format, linear) {
        (PictureFormat::Png, Some(linear)) => OutputFile::with(path, naming, |file| write_png16(file, linear)),
        #[cfg(feature = "exr")]
        (PictureFormat::Exr, Some(linear)) => {
            OutputFile::with(path, naming, |file| file.write_all(&maquette_io::encode_exr(size, &linear.rgba)?))
        }
        (PictureFormat::Exr, _) => Err(invalid("an OpenEXR picture needs a bit depth of 16")),
        _ => return write_rgba(path, naming, format, size, &picture.rgba),
    };
    file?.commit()
}

fn write_png16(file: &mut dyn std::io::Write, linear: &LinearPicture) -> std::io::Result<()> {
    let (pixels, mut encoder) = (linear.to_srgb16(), png::Encoder::new(file, linear.width, linear.height));
    let has_alpha = pixels.iter().any(|pixel| pixel[3] < u16::MAX);
    encoder.set_color(if has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.set_compression(png::Compression::Fast);
    let samples = pixels.iter().flat_map(|pixel| &pixel[..3 + usize::from(has_alpha)]);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&samples.flat_map(|sample| sample.to_be_bytes()).collect::<Vec<_>>())?;
    Ok(writer.finish()?)
}

/// The alpha channel is left out if every pixel is opaque.
pub(super) fn write_rgba(
    path: &Path,
    naming: Naming,
    format: PictureFormat,
    size: [u32; 2],
    rgba: &[u8],
) -> Result<(), Error> {
    let raster = Raster::from_rgba(size, rgba);
    let file = OutputFile::with(path, naming, |file| match format {
        PictureFormat::Jpeg => raster.write_jpeg(file),
        PictureFormat::Webp => raster.write_webp(file),
        _ => raster.write_png(file),
    });
    file?.commit()
}

pub(super) fn write_grey(path: &Path, size: [u32; 2], values: &[u8]) -> Result<(), Error> {
    OutputFile::with(path, Naming::Derived, |file| Raster::from_grey(size, values).write_png(file))?.commit()
}

/// Rows of four-byte numbers in NumPy's format, version 1. `kind` is NumPy's name for them, such as `<f4`.
pub(super) fn write_npy(
    path: &Path,
    [width, height]: [u32; 2],
    kind: &str,
    numbers: impl Iterator<Item = [u8; 4]>,
) -> Result<(), Error> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({height}, {width}), }}");
    // With the ten bytes before it, the header fills 128 bytes, so that the data is aligned.
    let header = [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:<117}\n").as_bytes()].concat();
    let numbers: Vec<[u8; 4]> = numbers.collect();
    let fill =
        |file: &mut dyn std::io::Write| file.write_all(&header).and_then(|()| file.write_all(numbers.as_flattened()));
    OutputFile::with(path, Naming::Derived, fill)?.commit()
}
