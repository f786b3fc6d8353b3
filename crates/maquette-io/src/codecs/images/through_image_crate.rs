//! WebP, BMP, TGA and TIFF, which the `image` crate decodes. That crate is slow to compile, so only they depend on it.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, codecs};
use maquette_scene::memory::TexelBuffer;
use maquette_scene::{Error, Pixels};

use super::allowance::{Allowance, check_working_memory, damaged, rgba};
use super::channels::expand_to_rgba;
use super::kind::Kind;

#[cfg(feature = "legacy-images")]
fn open_legacy(kind: Kind, bytes: &[u8]) -> image::ImageResult<Box<dyn ImageDecoder + '_>> {
    Ok(match kind {
        Kind::Bmp => Box::new(codecs::bmp::BmpDecoder::new(Cursor::new(bytes))?),
        Kind::Tga => Box::new(codecs::tga::TgaDecoder::new(Cursor::new(bytes))?),
        _ => Box::new(codecs::tiff::TiffDecoder::new(Cursor::new(bytes))?),
    })
}

/// The width and height in the header, if this build reads the format.
pub(super) fn size(kind: Kind, bytes: &[u8]) -> Option<(u32, u32)> {
    match kind {
        #[cfg(feature = "webp")]
        Kind::Webp => Some(codecs::webp::WebPDecoder::new(Cursor::new(bytes)).ok()?.dimensions()),
        #[cfg(feature = "legacy-images")]
        Kind::Bmp | Kind::Tga | Kind::Tiff => Some(open_legacy(kind, bytes).ok()?.dimensions()),
        _ => None,
    }
}

#[cfg(feature = "legacy-images")]
pub(super) fn decode_legacy(kind: Kind, bytes: &[u8], allowance: Allowance) -> Result<Pixels, Error> {
    decode(kind, open_legacy(kind, bytes).map_err(damaged)?, bytes, allowance)
}

#[cfg(feature = "webp")]
pub(super) fn decode_webp(bytes: &[u8], allowance: Allowance) -> Result<Pixels, Error> {
    let decoder = codecs::webp::WebPDecoder::new(Cursor::new(bytes)).map_err(damaged)?;
    decode(Kind::Webp, Box::new(decoder), bytes, allowance)
}

fn decode(
    kind: Kind,
    mut decoder: Box<dyn ImageDecoder + '_>,
    bytes: &[u8],
    allowance: Allowance,
) -> Result<Pixels, Error> {
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(allowance.limits.image_pixels.saturating_mul(4));
    decoder.set_limits(limits).map_err(damaged)?;
    let ((width, height), color, stored_len) = (decoder.dimensions(), decoder.color_type(), decoder.total_bytes());
    let len = allowance.rgba(width, height)?;
    // A run covers at most 128 pixels in TGA, and 255 in BMP.
    if matches!(kind, Kind::Tga | Kind::Bmp) && len / 4 / 256 > bytes.len() {
        return Err(damaged(format_args!("{} bytes cannot hold {width} by {height} pixels", bytes.len())));
    }
    allowance.budget.spend(stored_len.saturating_sub(len as u64))?;
    // The decoders hold up to one more copy of the image while they work.
    let mut texels;
    if color.bytes_per_pixel() == color.channel_count() {
        texels = TexelBuffer::zeroed(len)?;
        check_working_memory(len as u64)?;
        decoder.read_image(&mut texels[..stored_len as usize]).map_err(damaged)?;
        expand_to_rgba(&mut texels, color.channel_count().into());
    } else {
        check_working_memory(stored_len.saturating_add(stored_len.max(len as u64)))?;
        let converted = DynamicImage::from_decoder(decoder).map_err(damaged)?.into_rgba8();
        texels = TexelBuffer::zeroed(len)?;
        texels.copy_from_slice(&converted);
    }
    // Many programs write 32-bit TGA and BMP with zero in every alpha byte, and mean the image to be opaque.
    if kind != Kind::Webp && texels.as_chunks::<4>().0.iter().all(|texel| texel[3] == 0) {
        texels.as_chunks_mut::<4>().0.iter_mut().for_each(|texel| texel[3] = 255);
    }
    Ok(rgba(width, height, texels))
}
