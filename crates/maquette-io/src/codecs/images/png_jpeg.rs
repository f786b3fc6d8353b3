//! PNG and JPEG, which every build reads.

use std::io::Cursor;

use maquette_scene::memory::{self, TexelBuffer};
use maquette_scene::{Error, Pixels};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

use super::allowance::{Allowance, check_working_memory, damaged, rgba};
use super::channels::expand_to_rgba;

pub(super) fn decode_png(bytes: &[u8], allowance: Allowance) -> Result<Pixels, Error> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    let len = allowance.rgba(width, height)?;
    // Deflate packs at most 1,032 bytes in one, and a byte holds at most eight pixels.
    if len / 4 / 8 / 1032 > bytes.len() {
        return Err(damaged(format_args!("{} bytes cannot hold {width} by {height} pixels", bytes.len())));
    }
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut texels = TexelBuffer::zeroed(len)?;
    let frame = reader.next_frame(&mut texels).map_err(damaged)?;
    expand_to_rgba(&mut texels, frame.color_type.samples());
    Ok(rgba(width, height, texels))
}

pub(super) fn decode_jpeg(bytes: &[u8], allowance: Allowance) -> Result<Pixels, Error> {
    let options = DecoderOptions::new_fast().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.info().map_or((0, 0), |info| (info.width.into(), info.height.into()));
    let len = allowance.rgba(width, height)?;
    // Every block of 64 pixels takes at least a bit.
    if len / 4 / 64 / 8 > bytes.len() {
        return Err(damaged(format_args!("{} bytes cannot hold {width} by {height} pixels", bytes.len())));
    }
    // A progressive JPEG is decoded through a 16-bit coefficient for each sample of the whole image.
    let progressive_channels = decoder.info().filter(|info| info.sof.is_progressive()).map(|info| info.components);
    let output = match decoder.input_colorspace() {
        Some(ColorSpace::YCbCr) => ColorSpace::RGBA,
        Some(ColorSpace::Luma) => ColorSpace::Luma,
        _ => ColorSpace::RGB,
    };
    // The decoder picks its colour conversion while it reads the headers, so it must start again.
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options.jpeg_set_out_colorspace(output));
    let mut texels = TexelBuffer::zeroed(len)?;
    let coefficient_bytes = len as u64 / 2 * u64::from(progressive_channels.unwrap_or(0));
    check_working_memory(coefficient_bytes)?;
    memory::prime_heap(coefficient_bytes);
    decoder.decode_into(&mut texels[..len / 4 * output.num_components()]).map_err(damaged)?;
    expand_to_rgba(&mut texels, output.num_components());
    Ok(rgba(width, height, texels))
}
