//! Turns a height map, as FBX and OBJ use for bump mapping, into a normal map.

use glam::Vec3;
use maquette_scene::{Error, Id, Image, PixelFormat, Pixels, SceneData, TextureRef, Wrap, memory};
use rustc_hash::FxHashMap;

use crate::limits::Budget;

/// How far white stands above black, as a share of the image's longer side. No format states this.
const RELIEF: f32 = 0.01;

/// The normal map of each bump image, so that it is made only once.
#[derive(Default)]
pub(crate) struct NormalMaps(FxHashMap<Id<Image>, Id<Image>>);

impl NormalMaps {
    /// The decoded image of `bump` if it is a normal map already, and otherwise one that is made from its heights.
    pub fn of(&mut self, bump: &TextureRef, data: &mut SceneData, budget: &Budget) -> Result<Id<Image>, Error> {
        if let Some(&known) = self.0.get(&bump.image) {
            return Ok(known);
        }
        let mut id = bump.image;
        if let Some(heights) = data[id].pixels.as_ref().filter(|pixels| !is_normal_map(pixels)) {
            let mut image = Image::from_pixels(normal_map(heights, bump.sampler.wrap, budget)?);
            image.name = data[id].name.as_ref().map(|name| format!("{name} as normals"));
            id = data.add(image);
        }
        self.0.insert(bump.image, id);
        Ok(id)
    }
}

/// Whether the mean of RGBA8 `pixels` is near (0.5, 0.5, 1), as a normal map's is and a height map's is not.
fn is_normal_map(pixels: &Pixels) -> bool {
    let texels = pixels.levels[0].as_chunks::<4>().0;
    let blueness = texels.iter().map(|&[r, g, b, _]| 2 * i64::from(b) - i64::from(r) - i64::from(g)).sum::<i64>();
    blueness > 64 * texels.len() as i64
}

/// The tangent-space normal map of RGBA8 `heights`. `wrap` decides what lies beyond the edges.
fn normal_map(heights: &Pixels, wrap: [Wrap; 2], budget: &Budget) -> Result<Pixels, Error> {
    let (texels, size) = (heights.levels[0].as_chunks::<4>().0, [heights.width, heights.height].map(|n| n as usize));
    let mut normals: Vec<u8> =
        memory::zeroed(budget.spend(PixelFormat::Rgba8.byte_len(heights.width, heights.height))?)?;
    let neighbours = |at: usize, axis: usize| match wrap[axis] {
        Wrap::Repeat => [at.checked_sub(1).unwrap_or(size[axis] - 1), if at + 1 < size[axis] { at + 1 } else { 0 }],
        _ => [at.saturating_sub(1), (at + 1).min(size[axis] - 1)],
    };
    let height = |x: usize, y: usize| texels[y * size[0] + x][..3].iter().map(|&part| f32::from(part)).sum::<f32>();
    // A central difference spans two texels, and a height is the sum of three bytes.
    let slope = RELIEF * size[0].max(size[1]) as f32 / (2.0 * 3.0 * 255.0);
    for (y, row) in normals.as_chunks_mut::<4>().0.chunks_exact_mut(size[0]).enumerate() {
        let [above, below] = neighbours(y, 1);
        for (x, texel) in row.iter_mut().enumerate() {
            let [left, right] = neighbours(x, 0);
            let (across, up) = (height(right, y) - height(left, y), height(x, above) - height(x, below));
            let normal = Vec3::new(-across * slope, -up * slope, 1.0).normalize() * 127.5 + 128.0;
            *texel = [normal.x as u8, normal.y as u8, normal.z as u8, u8::MAX];
        }
    }
    Ok(Pixels::new(heights.width, heights.height, PixelFormat::Rgba8, normals))
}
