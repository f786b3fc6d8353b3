//! KTX2 textures in Basis Universal, ETC1S or UASTC.

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use maquette_scene::{Blob, Error, PixelFormat, Pixels};

use super::{Allowance, damaged, rgba};
use crate::loader::BlockFormat;

pub(super) fn decode(bytes: &[u8], allowance: Allowance, block_format: Option<&BlockFormat>) -> Result<Pixels, Error> {
    // The transcoder allocates whatever the header claims, so the container is checked first.
    let container = ktx2::Reader::new(bytes).map_err(damaged)?;
    let header = container.header();
    let (width, height) = (header.pixel_width, header.pixel_height);
    if header.pixel_depth > 1 || header.layer_count > 1 || header.face_count != 1 {
        return Err(damaged("it is a volume, an array or a cube; expected one flat image"));
    }
    let len = allowance.rgba(width, height)?;
    let most_levels = width.max(height).ilog2() + 1;
    if header.level_count > most_levels {
        return Err(damaged(format_args!("it has {} levels; expected at most {most_levels}", header.level_count)));
    }
    let largest = PixelFormat::Bc7.byte_len(width, height).max(len as u64);
    if container.levels().any(|level| level.uncompressed_byte_length > largest) {
        return Err(damaged(format_args!("a level claims more bytes than {width} by {height} pixels take")));
    }
    let is_rgba = matches!(header.format, Some(ktx2::Format::R8G8B8A8_SRGB | ktx2::Format::R8G8B8A8_UNORM));
    if let Some(level) = container.levels().next().filter(|level| is_rgba && level.data.len() == len) {
        return Ok(rgba(width, height, level.data.to_vec()));
    }

    let failed = |cause| damaged(format_args!("its Basis data is damaged or of another kind ({cause:?})"));
    let transcoder = Transcoder::new(bytes).map_err(failed)?;
    // GPUs take a compressed texture only in whole blocks.
    let whole_blocks = width % 4 == 0 && height % 4 == 0;
    let (format, target) = match block_format.filter(|_| whole_blocks).and_then(|choose| choose()) {
        Some(PixelFormat::Bc7) => (PixelFormat::Bc7, TargetFormat::Bc7Rgba),
        Some(PixelFormat::Astc4x4) => (PixelFormat::Astc4x4, TargetFormat::Astc4x4Rgba),
        Some(PixelFormat::Etc2Rgba8) => (PixelFormat::Etc2Rgba8, TargetFormat::Etc2Rgba),
        _ => (PixelFormat::Rgba8, TargetFormat::Rgba32),
    };
    let mut pixels = Pixels::new(width, height, format, Blob::default());
    let count = if format == PixelFormat::Rgba8 { 1 } else { header.level_count.max(1) };
    let levels = (0..count).map(|level| {
        let texels = transcoder.transcode(level, target, DecodeFlags::NONE).map_err(failed)?;
        let (width, height) = pixels.level_size(level as usize);
        let is_whole = texels.len() as u64 == format.byte_len(width, height);
        if is_whole { Ok(texels.into()) } else { Err(damaged(format_args!("level {level} has the wrong size"))) }
    });
    pixels.levels = levels.collect::<Result<_, _>>()?;
    Ok(pixels)
}
