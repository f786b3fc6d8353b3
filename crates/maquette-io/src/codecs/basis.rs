//! KTX2 textures: Basis Universal (ETC1S or UASTC), BC7, or uncompressed 8-bit channels.

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use ktx2::{ColorModel, Format, SupercompressionScheme};
use maquette_scene::memory::TexelBuffer;
use maquette_scene::{Blob, Error, PixelFormat, Pixels, memory};
use ruzstd::io::Read;

use super::images::allowance::{Allowance, check_working_memory, damaged, rgba};
use super::images::blocks;
use crate::codecs::decoders::BlockFormat;

/// The channel ID of an ETC1S slice that holds green, in the Khronos Data Format Specification.
const ETC1S_GGG: u8 = 4;

type ToRgba = fn(&[u8]) -> [u8; 4];

pub(crate) fn decode(bytes: &[u8], allowance: Allowance, block_format: Option<&BlockFormat>) -> Result<Pixels, Error> {
    // The transcoder allocates whatever the header claims, so the container is checked first.
    let container = ktx2::Reader::new(bytes).map_err(damaged)?;
    let header = container.header();
    let (width, height) = (header.pixel_width, header.pixel_height);
    if header.pixel_depth > 1 || header.layer_count > 1 || header.face_count != 1 {
        return Err(damaged("it is a volume, an array or a cube; expected one flat image"));
    }
    let len = allowance.rgba(width, height)?;
    let max_levels = width.max(height).ilog2() + 1;
    if header.level_count > max_levels {
        return Err(damaged(format_args!("it has {} levels; expected at most {max_levels}", header.level_count)));
    }
    let largest = PixelFormat::Bc7.byte_len(width, height).max(len as u64);
    if container.levels().any(|level| level.uncompressed_byte_length > largest) {
        return Err(damaged(format_args!("a level claims more bytes than {width} by {height} pixels take")));
    }
    match header.format.zip(container.levels().next()) {
        Some((format, level)) => decode_plain(format, header.supercompression_scheme, level.data, width, height),
        None => {
            let descriptor = container.basic_dfd().filter(|basic| basic.color_model == Some(ColorModel::ETC1S));
            let second_slice = descriptor.and_then(|basic| basic.sample_information.get(1));
            let is_red_green = second_slice.is_some_and(|sample| sample.channel_type == ETC1S_GGG);
            let inflated = container.levels().map(|level| level.uncompressed_byte_length).max().unwrap_or(0);
            transcode(bytes, &header, inflated, is_red_green, block_format)
        }
    }
}

fn decode_plain(
    format: Format,
    scheme: Option<SupercompressionScheme>,
    stored: &[u8],
    width: u32,
    height: u32,
) -> Result<Pixels, Error> {
    let unpack = |len: usize| match scheme {
        None => {
            let (stored, mut bytes) =
                (stored.get(..len).ok_or_else(|| damaged("it is cut short"))?, TexelBuffer::zeroed(len)?);
            bytes.copy_from_slice(stored);
            Ok(bytes)
        }
        Some(SupercompressionScheme::Zstandard) => {
            let mut bytes = TexelBuffer::zeroed(len)?;
            ruzstd::StreamingDecoder::new(stored).map_err(damaged)?.read_exact(&mut bytes).map_err(damaged)?;
            Ok(bytes)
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
            let blocks = unpack(PixelFormat::Bc7.byte_len(width, height) as usize)?;
            return blocks::decompress(&Pixels::new(width, height, PixelFormat::Bc7, blocks));
        }
        _ => return Err(damaged(format_args!("it holds {format:?}, which is not read"))),
    };
    let stored = unpack(width as usize * height as usize * size)?;
    let mut texels = memory::with_capacity(stored.len() / size)?;
    texels.extend(stored.chunks_exact(size).map(to_rgba));
    Ok(rgba(width, height, texels.into_flattened()))
}

/// `inflated_len` is the size of the largest level without its supercompression.
///
/// A red-green ETC1S image comes out of the transcoder as red, red, red, green. Blocks cannot be swizzled, so it is
/// always transcoded to RGBA8, with the blue of zero that `KHR_texture_basisu` gives it.
fn transcode(
    bytes: &[u8],
    header: &ktx2::Header,
    inflated_len: u64,
    is_red_green: bool,
    block_format: Option<&BlockFormat>,
) -> Result<Pixels, Error> {
    let (width, height, level_count) = (header.pixel_width, header.pixel_height, header.level_count.max(1));
    let failed = |cause| damaged(format_args!("its Basis data is damaged or of another kind ({cause:?})"));
    let transcoder = Transcoder::new(bytes).map_err(failed)?;
    // GPUs take a compressed texture only in whole blocks.
    let whole_blocks = width.is_multiple_of(4) && height.is_multiple_of(4);
    let (format, target) = match block_format.filter(|_| whole_blocks && !is_red_green).and_then(|choose| choose()) {
        Some(PixelFormat::Bc7) => (PixelFormat::Bc7, TargetFormat::Bc7Rgba),
        Some(PixelFormat::Astc4x4) => (PixelFormat::Astc4x4, TargetFormat::Astc4x4Rgba),
        Some(PixelFormat::Etc2Rgba8) => (PixelFormat::Etc2Rgba8, TargetFormat::Etc2Rgba),
        _ => (PixelFormat::Rgba8, TargetFormat::Rgba32),
    };
    let mut pixels = Pixels::new(width, height, format, Blob::default());
    let count = if format == PixelFormat::Rgba8 { 1 } else { level_count };
    let levels = (0..count).map(|level| {
        let (width, height) = pixels.level_size(level as usize);
        let len = transcoder.output_size(level, target).map_err(failed)?;
        if len as u64 != format.byte_len(width, height) {
            return Err(damaged(format_args!("level {level} has the wrong size")));
        }
        let mut texels = TexelBuffer::zeroed(len)?;
        check_working_memory(2 * inflated_len)?;
        transcoder.transcode_into(level, target, DecodeFlags::NONE, &mut texels).map_err(failed)?;
        if is_red_green {
            texels.as_chunks_mut().0.iter_mut().for_each(|texel: &mut [u8; 4]| *texel = [texel[0], texel[3], 0, 255]);
        }
        Ok(texels.into())
    });
    pixels.levels = levels.collect::<Result<_, _>>()?;
    Ok(pixels)
}
