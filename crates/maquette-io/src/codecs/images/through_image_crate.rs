//! WebP, BMP, TGA and TIFF, which the `image` crate decodes. That crate is slow to compile, so only they depend on it.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use maquette_scene::memory::TexelBuffer;
use maquette_scene::{Error, Pixels};

use super::allowance::{Allowance, check_working_memory, damaged, rgba};
use super::channels::expand_to_rgba;
use super::kind::Kind;

fn reader(kind: Kind, bytes: &[u8]) -> ImageReader<Cursor<&[u8]>> {
    let format = match kind {
        Kind::Bmp => ImageFormat::Bmp,
        Kind::Tga => ImageFormat::Tga,
        Kind::Tiff => ImageFormat::Tiff,
        _ => ImageFormat::WebP,
    };
    ImageReader::with_format(Cursor::new(bytes), format)
}

/// The width and height in the header.
pub(super) fn size(kind: Kind, bytes: &[u8]) -> Option<(u32, u32)> {
    reader(kind, bytes).into_dimensions().ok()
}

pub(super) fn decode(kind: Kind, bytes: &[u8], allowance: Allowance) -> Result<Pixels, Error> {
    let (mut reader, mut limits) = (reader(kind, bytes), image::Limits::no_limits());
    limits.max_alloc = Some(allowance.limits.image_pixels.saturating_mul(4));
    reader.limits(limits);
    let decoder = reader.into_decoder().map_err(damaged)?;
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
