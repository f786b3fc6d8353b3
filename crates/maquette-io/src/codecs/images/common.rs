//! PNG, JPEG and Radiance HDR, which every build reads.

use std::io::Cursor;

use image::ImageDecoder;
use maquette_scene::{Error, Pixels};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

use super::{Allowance, damaged, rgba};
use crate::Limits;
use crate::limits::Budget;
use crate::memory::zeroed;

/// Spreads pixels of `N` bytes, which fill the start of `texels`, over all of it as RGBA.
fn widen<const N: usize>(texels: &mut [u8], to_rgba: impl Fn([u8; N]) -> [u8; 4]) {
    // From the end, a run at a time, so that nothing is overwritten before it is read.
    let mut run = [[0; N]; 1024];
    for first in (0..texels.len() / 4).step_by(run.len()).rev() {
        let count = run.len().min(texels.len() / 4 - first);
        run[..count].copy_from_slice(texels[first * N..][..count * N].as_chunks().0);
        let wide = texels[first * 4..][..count * 4].as_chunks_mut().0;
        wide.iter_mut().zip(&run).for_each(|(to, from)| *to = to_rgba(*from));
    }
}

fn widen_channels(texels: &mut [u8], channels: usize) {
    match channels {
        1 => widen(texels, |[grey]| [grey, grey, grey, 255]),
        2 => widen(texels, |[grey, alpha]| [grey, grey, grey, alpha]),
        3 => widen(texels, |[red, green, blue]| [red, green, blue, 255]),
        _ => {}
    }
}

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
    let mut texels = zeroed(len)?;
    let frame = reader.next_frame(&mut texels).map_err(damaged)?;
    widen_channels(&mut texels, frame.color_type.samples());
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
    let output = match decoder.input_colorspace() {
        Some(ColorSpace::YCbCr) => ColorSpace::RGBA,
        Some(ColorSpace::Luma) => ColorSpace::Luma,
        _ => ColorSpace::RGB,
    };
    // The decoder picks its colour conversion while it reads the headers, so it must start again.
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options.jpeg_set_out_colorspace(output));
    let mut texels = zeroed(len)?;
    decoder.decode_into(&mut texels[..len / 4 * output.num_components()]).map_err(damaged)?;
    widen_channels(&mut texels, output.num_components());
    Ok(rgba(width, height, texels))
}

/// The formats that are met too seldom to need a path of their own.
#[cfg(any(feature = "fbx", feature = "webp"))]
pub(super) fn decode_as(format: image::ImageFormat, bytes: &[u8], allowance: Allowance) -> Result<Pixels, Error> {
    let mut reader = image::ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(allowance.limits.image_pixels.saturating_mul(4));
    reader.limits(limits);
    let decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    let len = allowance.rgba(width, height)?;
    // A run covers at most 128 pixels in TGA, and 255 in BMP.
    if matches!(format, image::ImageFormat::Tga | image::ImageFormat::Bmp) && len / 4 / 256 > bytes.len() {
        return Err(damaged(format_args!("{} bytes cannot hold {width} by {height} pixels", bytes.len())));
    }
    allowance.budget.spend(decoder.total_bytes().saturating_sub(len as u64))?;
    let mut texels = image::DynamicImage::from_decoder(decoder).map_err(damaged)?.into_rgba8().into_raw();
    // Many programs write 32-bit TGA and BMP with nothing in the fourth byte.
    if format != image::ImageFormat::WebP && texels.as_chunks::<4>().0.iter().all(|texel| texel[3] == 0) {
        texels.as_chunks_mut::<4>().0.iter_mut().for_each(|texel| texel[3] = 255);
    }
    Ok(rgba(width, height, texels))
}

/// Decodes a Radiance `.hdr` file to its width, its height and linear RGB texels, top row first.
pub fn decode_hdr(bytes: &[u8]) -> Result<(u32, u32, Vec<[f32; 3]>), Error> {
    let unreadable = |cause| Error::new(format!("cannot be read as a Radiance .hdr image: {cause}"));
    let decoder = image::codecs::hdr::HdrDecoder::new_nonstrict(bytes).map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    let limits = Limits { image_pixels: 1 << 28, ..Limits::default() };
    let count = Allowance { limits: &limits, budget: &Budget::new(&limits) }.rgba(width, height)? / 4;
    let mut texels: Vec<[f32; 3]> =
        bytemuck::try_zeroed_vec(count).map_err(|()| Error::new(format!("there is no memory for {count} texels")))?;
    decoder.read_image(bytemuck::cast_slice_mut(&mut texels)).map_err(unreadable)?;
    Ok((width, height, texels))
}
