//! Chooses the decoder for an image.

use maquette_scene::{Error, Pixels};

use super::allowance::Allowance;
use super::kind::Kind;
use super::png_jpeg::ImageDecoder;
use crate::codecs::decoders::BlockFormat;
use crate::limits::{Budget, Limits};

/// Decodes to RGBA8, or a Basis image to the format that `block_format` returns.
#[cfg_attr(not(feature = "basis"), expect(unused_variables))]
pub(crate) fn decode(
    bytes: &[u8],
    limits: &Limits,
    budget: &Budget,
    block_format: Option<&BlockFormat>,
) -> Result<Pixels, Error> {
    let allowance = Allowance { limits, budget };
    match Kind::of(bytes) {
        #[cfg(feature = "basis")]
        Some(Kind::Ktx2) => crate::codecs::basis::decode(bytes, allowance, block_format),
        #[cfg(feature = "webp")]
        Some(Kind::Webp) => super::through_image_crate::decode_webp(bytes, allowance),
        _ => decode_classic(bytes, allowance),
    }
}

/// A decoder for `bytes`, if they are a PNG or a JPEG.
pub(crate) fn open<'a>(bytes: &'a [u8], allowance: Allowance) -> Result<Option<ImageDecoder<'a>>, Error> {
    match Kind::of(bytes) {
        Some(Kind::Png) => ImageDecoder::png(bytes, allowance).map(Some),
        Some(Kind::Jpeg) => ImageDecoder::jpeg(bytes, allowance).map(Some),
        _ => Ok(None),
    }
}

/// As [`decode`], without the formats that only extensions of glTF use.
pub(crate) fn decode_classic(bytes: &[u8], allowance: Allowance) -> Result<Pixels, Error> {
    match Kind::of(bytes) {
        Some(Kind::Png) => ImageDecoder::png(bytes, allowance)?.read_all(),
        Some(Kind::Jpeg) => ImageDecoder::jpeg(bytes, allowance)?.read_all(),
        #[cfg(feature = "legacy-images")]
        Some(kind @ (Kind::Bmp | Kind::Tga | Kind::Tiff)) => {
            super::through_image_crate::decode_legacy(kind, bytes, allowance)
        }
        #[cfg(feature = "legacy-images")]
        Some(Kind::Dds) => super::dds::decode(bytes, allowance),
        #[cfg(feature = "legacy-images")]
        Some(Kind::Psd) => super::psd::decode(bytes, allowance),
        Some(other) => Err(Error::new(format!("it is {}, which this build does not read", other.name()))),
        None => {
            let start = bytes[..bytes.len().min(8)].escape_ascii();
            Err(Error::new(format!("it starts with \"{start}\", which is no known image format")))
        }
    }
}
