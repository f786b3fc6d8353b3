//! Pixels to PNG or JPEG, and to a smaller size.

use maquette_scene::{Blob, Error, Pixels};

use super::damaged;

/// The first level of RGBA8 `pixels`, halved until neither side is over `largest_side`.
pub(crate) fn shrink(pixels: &Pixels, largest_side: u32, srgb: bool) -> Pixels {
    if pixels.width.max(pixels.height) <= largest_side {
        return pixels.clone();
    }
    let chain = pixels.with_mipmaps(srgb);
    let fits = |level: &usize| <[u32; 2]>::from(chain.level_size(*level)).iter().all(|side| *side <= largest_side);
    let level = (0..chain.levels.len()).find(fits).unwrap_or(chain.levels.len() - 1);
    let mut smaller = chain.clone();
    (smaller.width, smaller.height) = chain.level_size(level);
    smaller.levels.drain(..level);
    smaller
}

/// The first level of RGBA8 `pixels` as a file: a JPEG if `lossy` and they are opaque, and otherwise a PNG.
pub(crate) fn encode(pixels: &Pixels, lossy: bool) -> Result<Blob, Error> {
    let texels = pixels.levels[0].as_chunks::<4>().0;
    let is_opaque = texels.iter().all(|texel| texel[3] == 255);
    let rgb = is_opaque.then(|| texels.iter().map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>().into_flattened());
    let mut file = Vec::new();
    if let Some(rgb) = rgb.as_ref().filter(|_| lossy) {
        let mut encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(&mut file, 92);
        encoder.encode(rgb, pixels.width, pixels.height, image::ExtendedColorType::Rgb8).map_err(damaged)?;
        return Ok(file.into());
    }
    let mut encoder = png::Encoder::new(&mut file, pixels.width, pixels.height);
    encoder.set_color(if is_opaque { png::ColorType::Rgb } else { png::ColorType::Rgba });
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    let mut writer = encoder.write_header().map_err(damaged)?;
    writer
        .write_image_data(rgb.as_deref().unwrap_or(&pixels.levels[0]))
        .and_then(|()| writer.finish())
        .map_err(damaged)?;
    Ok(file.into())
}
