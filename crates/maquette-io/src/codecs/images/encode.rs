//! Scales textures down, and encodes them as PNG or JPEG.

use maquette_scene::{AlphaUse, Blob, Error, Pixels, mipmapped};

use super::allowance::damaged;
use super::raster::Raster;

/// The first level of RGBA8 `pixels`, halved until neither side is over `largest_side`.
pub(crate) fn shrink(pixels: &Pixels, largest_side: u32, srgb: bool, alpha: AlphaUse) -> Result<Pixels, Error> {
    if pixels.width.max(pixels.height) <= largest_side {
        return Ok(pixels.clone());
    }
    let chain = mipmapped(pixels, srgb, alpha)?;
    let fits = |level: &usize| <[u32; 2]>::from(chain.level_size(*level)).iter().all(|side| *side <= largest_side);
    let level = (0..chain.levels.len()).find(fits).unwrap_or(chain.levels.len() - 1);
    let mut smaller = chain.clone();
    (smaller.width, smaller.height) = chain.level_size(level);
    smaller.levels.drain(..level);
    Ok(smaller)
}

/// The first level of RGBA8 `pixels` as a file: a JPEG if `lossy` and they are opaque, and otherwise a PNG.
pub(crate) fn encode(pixels: &Pixels, lossy: bool) -> Result<Blob, Error> {
    let (raster, mut file) = (Raster::from_rgba([pixels.width, pixels.height], &pixels.levels[0]), Vec::new());
    let written =
        if lossy && raster.is_opaque() { raster.write_jpeg(&mut file) } else { raster.write_small_png(&mut file) };
    written.map(|()| file.into()).map_err(damaged)
}
