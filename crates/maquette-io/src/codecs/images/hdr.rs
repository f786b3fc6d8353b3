//! Radiance HDR panoramas.

use image::ImageDecoder;
use maquette_scene::{Error, memory};

use super::allowance::Allowance;
use crate::limits::{Budget, Limits};

/// Decodes a Radiance `.hdr` file to its width, its height and linear RGB texels, top row first.
pub fn decode_hdr(bytes: &[u8]) -> Result<(u32, u32, Vec<[f32; 3]>), Error> {
    let unreadable = |cause| Error::new(format!("cannot be read as a Radiance .hdr image: {cause}"));
    let decoder = image::codecs::hdr::HdrDecoder::new_nonstrict(bytes).map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    let limits = Limits { image_pixels: 1 << 28, ..Limits::default() };
    let count = Allowance { limits: &limits, budget: &Budget::new(&limits) }.rgba(width, height)? / 4;
    let mut texels: Vec<[f32; 3]> = memory::zeroed(count)?;
    decoder.read_image(bytemuck::cast_slice_mut(&mut texels)).map_err(unreadable)?;
    Ok((width, height, texels))
}
