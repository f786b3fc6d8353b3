//! Light from all around.
//!
//! Everything that shading looks up is a tile of one texture, read with one bilinear sampler. That leaves texture slots
//! to materials, and a software rasteriser compiles it far sooner than cube maps.

mod octahedral;
mod prefilter;
mod studio;

use std::f32::consts::{PI, TAU};
use std::fmt;
use std::sync::{Arc, LazyLock};

use glam::{Vec2, Vec3A};
use half::f16;
use maquette_scene::Error;

use octahedral::Map;

/// The albedo table, a map for each roughness, and the irradiance.
pub(crate) const TILES: usize = prefilter::ROUGHNESS_STEPS + 2;

/// Light that arrives from all directions, blurred for every roughness. Cloning shares it.
#[derive(Clone)]
pub struct Environment(pub(crate) Arc<Atlas>);

pub(crate) struct Atlas {
    pub size: [u32; 2],
    pub texels: Vec<[f16; 4]>,
    /// For each tile, the texture coordinates of its middle, then from there to its outermost texel centres.
    pub tiles: [[f32; 4]; TILES],
}

impl Environment {
    /// The built-in neutral studio. It is made on first use, in a few milliseconds.
    pub fn studio() -> Self {
        // Not a `LazyLock`: the maps are made on rayon's threads, which could steal a job that waits for this one.
        static STUDIO: std::sync::OnceLock<Environment> = std::sync::OnceLock::new();
        if STUDIO.get().is_none() {
            let _ = STUDIO.set(Self::pack(prefilter::prefilter(Map::from_directions(257, studio::radiance()), 64)));
        }
        STUDIO.wait().clone()
    }

    /// From a panorama of linear RGB radiance, top row first. Its middle is +X, and three quarters across is +Z.
    pub fn from_panorama(width: u32, height: u32, radiance: &[[f32; 3]]) -> Result<Self, Error> {
        let (width, height) = (width as usize, height as usize);
        if radiance.is_empty() || width.checked_mul(height) != Some(radiance.len()) {
            return Err(Error::new(format!("a panorama of {width}x{height} was given {} texels", radiance.len())));
        }
        // A NaN becomes zero.
        let texel = |x: usize, y: usize| {
            Vec3A::from(radiance[y * width + x % width].map(|v| if v > 0.0 { v.min(1e9) } else { 0.0 }))
        };
        let seen_along = |direction: Vec3A| {
            let x = (1.5 + direction.z.atan2(direction.x) / TAU) * width as f32 - 0.5;
            let y = (direction.y.clamp(-1.0, 1.0).acos() / PI * height as f32 - 0.5).max(0.0);
            let row = |y: usize| texel(x as usize, y).lerp(texel(x as usize + 1, y), x.fract());
            row((y as usize).min(height - 1)).lerp(row((y as usize + 1).min(height - 1)), y.fract())
        };
        let cells = if width > 2048 { 1024 } else { 512 };
        // Enough samples that no texel of the panorama is skipped, for it may be the sun.
        let across = (2 * width).div_ceil(3 * cells).min(8);
        let sharp = Map::from_places(cells + 1, |place| {
            let offset = |step: usize| ((step as f32 + 0.5) / across as f32 - 0.5) * 2.0 / cells as f32;
            let places = (0..across * across).map(|i| place + Vec2::new(offset(i % across), offset(i / across)));
            let seen = places.map(|place| seen_along(octahedral::unfold(place).normalize()));
            seen.sum::<Vec3A>() / (across * across) as f32
        });
        Ok(Self::pack(prefilter::prefilter(sharp, 256)))
    }

    /// The albedo table alone, for pictures with no environment.
    pub(crate) fn dark() -> Self {
        static DARK: LazyLock<Environment> = LazyLock::new(|| Environment::pack(Vec::new()));
        DARK.clone()
    }

    fn pack(mut maps: Vec<Map>) -> Self {
        maps.insert(0, albedo_table());

        // Columns as tall as the largest tile, filled with the largest first.
        let mut order: Vec<usize> = (0..maps.len()).collect();
        order.sort_by_key(|&tile| std::cmp::Reverse(maps[tile].side));
        let height = maps[order[0]].side;
        let (mut corners, mut width, mut next) = (vec![[0; 2]; maps.len()], 0, [0, height]);
        for tile in order {
            if next[1] + maps[tile].side > height {
                next = [width, 0];
                width += maps[tile].side;
            }
            corners[tile] = next;
            next[1] += maps[tile].side;
        }

        let size = [width as u32, height as u32];
        let mut atlas = Atlas { size, texels: vec![[f16::ZERO; 4]; width * height], tiles: [[0.0; 4]; TILES] };
        for (tile, (map, [x, y])) in maps.iter().zip(corners).enumerate() {
            for (row, texels) in map.texels.chunks_exact(map.side).enumerate() {
                let halves = texels.iter().map(|t| t.min(Vec3A::splat(65e3)).extend(1.0).to_array().map(f16::from_f32));
                atlas.texels[(y + row) * width + x..].iter_mut().zip(halves).for_each(|(to, from)| *to = from);
            }
            let (size, half) = (Vec2::new(width as f32, height as f32), map.side as f32 / 2.0);
            let (middle, reach) = ((Vec2::new(x as f32, y as f32) + half) / size, (half - 0.5) / size);
            atlas.tiles[tile] = [middle.x, middle.y, reach.x, reach.y];
        }
        Self(Arc::new(atlas))
    }
}

/// Unpacks what `build.rs` wrote.
fn albedo_table() -> Map {
    let steps = include_bytes!(concat!(env!("OUT_DIR"), "/albedo.steps")).as_chunks().0;
    let (count, mut bits) = (steps.len() / 3, 1f32.to_bits());
    let mut texels = vec![Vec3A::ZERO; count];
    for (at, &step) in steps.iter().enumerate() {
        bits = bits.wrapping_add_signed(i32::from(i16::from_le_bytes(step)) << 13);
        texels[at % count][at / count] = f32::from_bits(bits);
    }
    Map { side: count.isqrt(), texels }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment").finish_non_exhaustive()
    }
}
