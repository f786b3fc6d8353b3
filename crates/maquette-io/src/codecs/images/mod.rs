//! Decodes images, whatever their names and MIME types claim.

pub(crate) mod bc7;
mod common;
#[cfg(feature = "fbx")]
mod dds;
pub(crate) mod encode;
mod header;
#[cfg(feature = "fbx")]
mod psd;
mod raster;
#[cfg(test)]
mod tests;

use maquette_scene::{Error, PixelFormat, Pixels};

pub use common::decode_hdr;
pub(crate) use header::why_not_an_image;
pub use header::{ImageHeader, image_header};
pub use raster::Raster;

use crate::Limits;
use crate::limits::{Budget, exceeded};
use crate::options::BlockFormat;

/// An image file's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Png,
    Jpeg,
    Webp,
    Ktx2,
    Bmp,
    Tiff,
    Dds,
    Psd,
    Tga,
    /// One that is recognised only so that a warning can name it.
    Other(&'static str),
}

impl Kind {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        Some(match bytes {
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            [0xFF, 0xD8, ..] => Self::Jpeg,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Self::Webp,
            [0xAB, b'K', b'T', b'X', b' ', b'2', b'0', ..] => Self::Ktx2,
            [0xAB, b'K', b'T', b'X', ..] => Self::Other("KTX 1"),
            [b'B', b'M', ..] => Self::Bmp,
            [b'I', b'I', 42, 0, ..] | [b'M', b'M', 0, 42, ..] => Self::Tiff,
            [b'D', b'D', b'S', b' ', ..] => Self::Dds,
            [b'8', b'B', b'P', b'S', ..] => Self::Psd,
            [b'G', b'I', b'F', b'8', ..] => Self::Other("GIF"),
            [0x76, 0x2F, 0x31, 0x01, ..] => Self::Other("OpenEXR"),
            [b'#', b'?', ..] => Self::Other("Radiance HDR"),
            [_, _, _, _, b'f', b't', b'y', b'p', ..] => Self::Other("AVIF or HEIF"),
            _ if bytes.starts_with(b"version https://git-lfs") => Self::Other("a Git LFS pointer"),
            // TGA has no magic number, but few headers are plausible.
            [_, 0 | 1, 1..=3 | 9..=11, _, _, _, _, _, _, _, _, _, _, _, _, _, 8 | 15 | 16 | 24 | 32, ..] => Self::Tga,
            _ => return None,
        })
    }

    /// The glTF extension that lets a texture have this format.
    pub fn extension(self) -> Option<&'static str> {
        match self {
            Self::Webp => Some(crate::formats::gltf::names::WEBP),
            Self::Ktx2 => Some(crate::formats::gltf::names::BASISU),
            _ => None,
        }
    }

    /// Its MIME type, if glTF can hold it.
    pub fn mime_type(self) -> Option<&'static str> {
        match self {
            Self::Png => Some("image/png"),
            Self::Jpeg => Some("image/jpeg"),
            Self::Webp => Some("image/webp"),
            Self::Ktx2 => Some("image/ktx2"),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Png => "PNG",
            Self::Jpeg => "JPEG",
            Self::Webp => "WebP",
            Self::Ktx2 => "KTX2",
            Self::Bmp => "BMP",
            Self::Tiff => "TIFF",
            Self::Dds => "DDS",
            Self::Psd => "PSD",
            Self::Tga => "TGA",
            Self::Other(name) => name,
        }
    }
}

/// Stands between a header's claim of a size and the memory for it.
#[derive(Clone, Copy)]
pub(super) struct Allowance<'a> {
    pub limits: &'a Limits,
    pub budget: &'a Budget,
}

impl Allowance<'_> {
    /// The bytes that `width` by `height` RGBA pixels take, if they are allowed.
    pub fn rgba(self, width: u32, height: u32) -> Result<usize, Error> {
        let pixels = u64::from(width) * u64::from(height);
        if pixels == 0 {
            return Err(Error::new(format!("it is {width} by {height} pixels")));
        }
        if pixels > self.limits.image_pixels {
            let what = format!("pixels in a {width} by {height} image");
            return Err(exceeded(&what, pixels, "image_pixels", self.limits.image_pixels));
        }
        self.budget.spend(pixels.saturating_mul(4))
    }
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(cause.to_string().trim())
}

pub(super) fn rgba(width: u32, height: u32, texels: Vec<u8>) -> Pixels {
    Pixels::new(width, height, PixelFormat::Rgba8, texels)
}

/// RGBA8, or for a Basis image the format that `block_format` gives.
pub(crate) fn decode(
    bytes: &[u8],
    limits: &Limits,
    budget: &Budget,
    block_format: Option<&BlockFormat>,
) -> Result<Pixels, Error> {
    let allowance = Allowance { limits, budget };
    #[cfg(any(not(feature = "basis"), maquette_web))]
    let _ = block_format;
    match Kind::of(bytes) {
        Some(Kind::Png) => common::decode_png(bytes, allowance),
        Some(Kind::Jpeg) => common::decode_jpeg(bytes, allowance),
        #[cfg(all(feature = "basis", not(maquette_web)))]
        Some(Kind::Ktx2) => super::basis::decode(bytes, allowance, block_format),
        #[cfg(feature = "webp")]
        Some(Kind::Webp) => common::decode_as(image::ImageFormat::WebP, bytes, allowance),
        #[cfg(feature = "fbx")]
        Some(Kind::Bmp) => common::decode_as(image::ImageFormat::Bmp, bytes, allowance),
        #[cfg(feature = "fbx")]
        Some(Kind::Tga) => common::decode_as(image::ImageFormat::Tga, bytes, allowance),
        #[cfg(feature = "fbx")]
        Some(Kind::Tiff) => common::decode_as(image::ImageFormat::Tiff, bytes, allowance),
        #[cfg(feature = "fbx")]
        Some(Kind::Dds) => dds::decode(bytes, allowance),
        #[cfg(feature = "fbx")]
        Some(Kind::Psd) => psd::decode(bytes, allowance),
        Some(other) => Err(Error::new(format!("it is {}, which this build does not read", other.name()))),
        None => {
            let start = bytes[..bytes.len().min(8)].escape_ascii();
            Err(Error::new(format!("it starts with \"{start}\", which is no known image format")))
        }
    }
}

/// The browser viewer keeps this apart from [`decode`], in a module of its own.
#[cfg(maquette_web)]
pub(crate) fn decode_ktx2(bytes: &[u8], limits: &Limits, block_format: &BlockFormat) -> Result<Pixels, Error> {
    super::basis::decode(bytes, Allowance { limits, budget: &Budget::new(limits) }, Some(block_format))
}
