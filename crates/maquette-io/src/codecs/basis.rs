//! KTX2 textures: Basis Universal (ETC1S or UASTC), or plain bytes.

use std::borrow::Cow;

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use ktx2::{Format, SupercompressionScheme};
use maquette_scene::{Blob, Error, PixelFormat, Pixels};

use ruzstd::io::Read;

use super::images::{Allowance, bc7, damaged, rgba};
use crate::memory::zeroed;
use crate::options::BlockFormat;

type ToRgba = fn(&[u8]) -> [u8; 4];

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
    match header.format.zip(container.levels().next()) {
        Some((format, level)) => plain(format, header.supercompression_scheme, level.data, width, height),
        None => basis(bytes, width, height, header.level_count.max(1), block_format),
    }
}

fn plain(
    format: Format,
    scheme: Option<SupercompressionScheme>,
    stored: &[u8],
    width: u32,
    height: u32,
) -> Result<Pixels, Error> {
    let unpack = |len: usize| match scheme {
        None => stored.get(..len).map(Cow::Borrowed).ok_or_else(|| damaged("it is cut short")),
        Some(SupercompressionScheme::Zstandard) => {
            let mut bytes = zeroed(len)?;
            ruzstd::StreamingDecoder::new(stored).map_err(damaged)?.read_exact(&mut bytes).map_err(damaged)?;
            Ok(Cow::Owned(bytes))
        }
        Some(other) => Err(damaged(format_args!("it is compressed with {other:?}, which is not read"))),
    };
    let (size, to_rgba): (usize, ToRgba) = match format {
        Format::R8_UNORM | Format::R8_SRGB => (1, |texel| [texel[0], texel[0], texel[0], 255]),
        Format::R8G8_UNORM | Format::R8G8_SRGB => (2, |texel| [texel[0], texel[1], 0, 255]),
        Format::R8G8B8_UNORM | Format::R8G8B8_SRGB => (3, |texel| [texel[0], texel[1], texel[2], 255]),
        Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SRGB => (4, |texel| [texel[0], texel[1], texel[2], texel[3]]),
        Format::B8G8R8A8_UNORM | Format::B8G8R8A8_SRGB => (4, |texel| [texel[2], texel[1], texel[0], texel[3]]),
        Format::BC7_UNORM_BLOCK | Format::BC7_SRGB_BLOCK => {
            let blocks = unpack(PixelFormat::Bc7.byte_len(width, height) as usize)?.into_owned();
            return bc7::decompress(&Pixels::new(width, height, PixelFormat::Bc7, blocks));
        }
        _ => return Err(damaged(format_args!("it holds {format:?}, which is not read"))),
    };
    let texels: Vec<[u8; 4]> =
        unpack(width as usize * height as usize * size)?.chunks_exact(size).map(to_rgba).collect();
    Ok(rgba(width, height, texels.into_flattened()))
}

fn basis(
    bytes: &[u8],
    width: u32,
    height: u32,
    level_count: u32,
    block_format: Option<&BlockFormat>,
) -> Result<Pixels, Error> {
    let failed = |cause| damaged(format_args!("its Basis data is damaged or of another kind ({cause:?})"));
    let transcoder = Transcoder::new(bytes).map_err(failed)?;
    // GPUs take a compressed texture only in whole blocks.
    let whole_blocks = width.is_multiple_of(4) && height.is_multiple_of(4);
    let (format, target) = match block_format.filter(|_| whole_blocks).and_then(|choose| choose()) {
        Some(PixelFormat::Bc7) => (PixelFormat::Bc7, TargetFormat::Bc7Rgba),
        Some(PixelFormat::Astc4x4) => (PixelFormat::Astc4x4, TargetFormat::Astc4x4Rgba),
        Some(PixelFormat::Etc2Rgba8) => (PixelFormat::Etc2Rgba8, TargetFormat::Etc2Rgba),
        _ => (PixelFormat::Rgba8, TargetFormat::Rgba32),
    };
    let mut pixels = Pixels::new(width, height, format, Blob::default());
    let count = if format == PixelFormat::Rgba8 { 1 } else { level_count };
    let levels = (0..count).map(|level| {
        let texels = transcoder.transcode(level, target, DecodeFlags::NONE).map_err(failed)?;
        let (width, height) = pixels.level_size(level as usize);
        let is_whole = texels.len() as u64 == format.byte_len(width, height);
        if is_whole { Ok(texels.into()) } else { Err(damaged(format_args!("level {level} has the wrong size"))) }
    });
    pixels.levels = levels.collect::<Result<_, _>>()?;
    Ok(pixels)
}
