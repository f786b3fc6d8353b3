//! Writes one layer of one frame: a still picture, or a NumPy array.

use std::path::Path;

use maquette_io::{Naming, OutputFile, Raster};
use maquette_scene::Error;

use crate::jobs::render::values::PictureFormat;

/// The alpha channel is left out if every pixel is opaque.
pub(crate) fn write_rgba(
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
