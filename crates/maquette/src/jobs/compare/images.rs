//! Tells whether two textures show the same, whatever their file formats and resolutions.

use std::cell::OnceCell;

use maquette_io::Loader;
use maquette_scene::{Id, Image, PixelFormat, Pixels, Scene};

/// Images are compared as grids of this many cells a side, which hides compression noise and resizing.
const GRID: u32 = 16;
/// The most that a cell's mean may differ in a channel, in levels of 255.
const TOLERANCE: f32 = 12.0;

/// The images of both models, each decoded at most once, and only if its bytes differ from the other model's.
pub(super) struct Images<'a> {
    scenes: [&'a Scene; 2],
    decoded: [Vec<OnceCell<Option<Pixels>>>; 2],
}

/// Whether the image has contents, and is not merely named.
pub(super) fn is_present(image: &Image) -> bool {
    image.encoded.is_some() || image.pixels.is_some()
}

/// The mean colour of each cell of a grid of `cells`, from the mipmap level that is nearest in size to `size`.
fn cell_means(pixels: &Pixels, size: [u32; 2], cells: [u32; 2], srgb: bool) -> Vec<[f32; 4]> {
    // The writer shrinks images through their mipmaps, so the larger image is brought down in the same way.
    let chain = (pixels.width > size[0] || pixels.height > size[1]).then(|| pixels.with_mipmaps(srgb));
    let pixels = chain.as_ref().unwrap_or(pixels);
    let is_large_enough =
        |&level: &usize| pixels.level_size(level).0 >= size[0] && pixels.level_size(level).1 >= size[1];
    let level = (0..pixels.levels.len()).rfind(is_large_enough).unwrap_or(0);
    let (width, height) = pixels.level_size(level);
    let mut sums = vec![([0u64; 4], 0u64); (cells[0] * cells[1]) as usize];
    for (y, row) in pixels.levels[level].as_chunks::<4>().0.chunks(width as usize).enumerate() {
        let first = y * cells[1] as usize / height as usize * cells[0] as usize;
        for (x, texel) in row.iter().enumerate() {
            let (sum, count) = &mut sums[first + x * cells[0] as usize / width as usize];
            (*sum, *count) = (std::array::from_fn(|lane| sum[lane] + u64::from(texel[lane])), *count + 1);
        }
    }
    sums.into_iter().map(|(sum, count)| sum.map(|lane| lane as f32 / count.max(1) as f32)).collect()
}

impl<'a> Images<'a> {
    pub fn new(scenes: [&'a Scene; 2]) -> Self {
        Self { scenes, decoded: scenes.map(|scene| vec![OnceCell::new(); scene.images.len()]) }
    }

    /// The image shrunk to at most 256 pixels a side, so that many can be kept.
    fn pixels(&self, (side, id): (usize, Id<Image>), srgb: bool) -> Option<&Pixels> {
        let decode = || {
            let image = &self.scenes[side][id];
            let own = image.pixels.clone().filter(|pixels| pixels.format == PixelFormat::Rgba8);
            let chain = own.or_else(|| Loader::new().decode_image(image).ok())?.with_mipmaps(srgb);
            let is_small = |&level: &usize| <[u32; 2]>::from(chain.level_size(level)).iter().all(|side| *side <= 256);
            let level = (0..chain.levels.len()).find(is_small)?;
            let (width, height) = chain.level_size(level);
            Some(Pixels::new(width, height, PixelFormat::Rgba8, chain.levels[level].to_vec()))
        };
        self.decoded[side][id.index()].get_or_init(decode).as_ref()
    }

    /// Each image is given by its model and its id.
    pub fn are_alike(&self, images: [(usize, Id<Image>); 2], srgb: bool) -> bool {
        let [a, b] = images.map(|(side, id)| self.scenes[side][id].encoded.as_deref());
        if images[0] == images[1] || (a.is_some() && a == b) {
            return true;
        }
        let [Some(a), Some(b)] = images.map(|image| self.pixels(image, srgb)) else { return false };
        let size = [a.width.min(b.width), a.height.min(b.height)];
        let [a, b] = [a, b].map(|pixels| cell_means(pixels, size, size.map(|side| side.min(GRID)), srgb));
        a.as_flattened().iter().zip(b.as_flattened()).all(|(a, b)| (a - b).abs() <= TOLERANCE)
    }
}
