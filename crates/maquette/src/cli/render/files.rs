//! Writes still pictures and arrays.

use std::path::{Path, PathBuf};

use maquette::{Error, Picture};
use maquette_io::{Raster, write_whole};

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
pub fn write_rgba(path: &Path, format: Format, size: [u32; 2], rgba: &[u8]) -> Result<(), Error> {
    let raster = Raster::from_rgba(size, rgba);
    write_whole(path, |file| match format {
        Format::Jpg => raster.write_jpeg(file),
        Format::Webp => raster.write_webp(file),
        _ => raster.write_png(file),
    })
}

pub fn write_grey(path: &Path, size: [u32; 2], values: &[u8]) -> Result<(), Error> {
    write_whole(path, |file| Raster::from_grey(size, values).write_png(file))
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
