//! Decodes images, whatever their names and MIME types claim.

pub(crate) mod bc7;
mod common;
#[cfg(feature = "fbx")]
mod dds;
pub(crate) mod encode;
mod header;
#[cfg(feature = "basis")]
mod ktx;
#[cfg(feature = "fbx")]
mod psd;
#[cfg(test)]
mod tests;

use maquette_scene::{Error, Finding, Id, Image, PixelFormat, Pixels, SceneData, Severity};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use common::decode_hdr;
pub use header::{ImageHeader, image_header};

use crate::Limits;
use crate::context::Context;
use crate::limits::{Budget, LIMIT_EXCEEDED, exceeded};
use crate::loader::BlockFormat;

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
            Self::Webp => Some(crate::gltf::codes::WEBP),
            Self::Ktx2 => Some(crate::gltf::codes::BASISU),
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
struct Allowance<'a> {
    limits: &'a Limits,
    budget: &'a Budget,
}

impl Allowance<'_> {
    /// The bytes that `width` by `height` RGBA pixels take, if they are allowed.
    fn rgba(self, width: u32, height: u32) -> Result<usize, Error> {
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

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(cause.to_string().trim())
}

fn rgba(width: u32, height: u32, texels: Vec<u8>) -> Pixels {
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
        Some(Kind::Ktx2) => ktx::decode(bytes, allowance, block_format),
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
    ktx::decode(bytes, Allowance { limits, budget: &Budget::new(limits) }, Some(block_format))
}

/// Whether the image is in a compressed format that its file says it cannot be shown without.
fn is_required(scene: &SceneData, image: Id<Image>) -> bool {
    let extension = scene[image].encoded.as_deref().and_then(Kind::of).and_then(Kind::extension);
    scene.asset.extensions_required.iter().any(|required| Some(required.as_str()) == extension)
}

/// Decodes, on all cores, each image that a material uses and that has no pixels yet.
pub(crate) fn decode_used(scene: &mut SceneData, context: &Context) -> Result<(), Error> {
    decode_wanted(scene, context, |_| true)
}

/// As [`decode_used`], for only some of them.
pub(crate) fn decode_wanted(
    scene: &mut SceneData,
    context: &Context,
    is_wanted: impl Fn(Id<Image>) -> bool,
) -> Result<(), Error> {
    let mut used: Vec<Id<Image>> =
        scene.materials.iter().flat_map(|material| material.textures().map(|(_, texture)| texture.image)).collect();
    used.sort_unstable();
    used.dedup();

    let mut users_of = FxHashMap::<_, Vec<_>>::default();
    for id in used.into_iter().filter(|id| is_wanted(*id)) {
        if let Some(Image { encoded: Some(bytes), pixels: None, .. }) = scene.get(id) {
            users_of.entry((bytes.allocation_id(), bytes.range_in_whole())).or_default().push(id);
        }
    }
    let mut jobs: Vec<_> = users_of.into_iter().map(|((_, range), users)| (range.len(), users)).collect();
    // Threads take the largest first, so that none is left alone with a big one at the end.
    jobs.sort_unstable_by(|a, b| b.cmp(a));
    let run = |(_, users): (usize, Vec<Id<Image>>)| {
        let bytes = scene[users[0]].encoded.as_deref().unwrap_or_default();
        (decode(bytes, &context.limits, context.budget, context.loader.block_format.as_deref()), users)
    };
    let mut decoded: Vec<_> = if jobs.len() > 1 {
        jobs.into_iter().par_bridge().map(run).collect()
    } else {
        jobs.into_iter().map(run).collect()
    };
    decoded.sort_unstable_by_key(|(_, users)| users[0]);

    for (outcome, users) in decoded {
        let place = format!("images[{}]", users[0].index());
        match outcome {
            Ok(pixels) => users.into_iter().for_each(|id| scene[id].pixels = Some(pixels.clone())),
            Err(error) if error.code() == Some(LIMIT_EXCEEDED) => return Err(error.at(place)),
            Err(error) if is_required(scene, users[0]) => {
                return Err(Error::new(format!("cannot be decoded: {error}"))
                    .at(place)
                    .with_code("IMAGE_DATA_INVALID"));
            }
            Err(error) => {
                let image = &scene[users[0]];
                let name =
                    image.path.as_ref().or(image.name.as_ref()).map_or(String::new(), |name| format!(" \"{name}\""));
                let message = format!("cannot decode the image{name}: {error}; materials keep their plain colour");
                scene.findings.push(Finding::new(Severity::Warning, "IMAGE_UNDECODABLE", place, message));
            }
        }
    }
    Ok(())
}
