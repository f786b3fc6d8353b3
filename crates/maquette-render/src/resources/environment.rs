//! The atlas that holds the prefiltered environment and the directional albedo table.
//!
//! They are tiles of one texture with one bilinear sampler. That leaves more texture slots to materials, and a software
//! rasteriser compiles it much faster than it compiles cube maps.

use std::sync::Arc;

use glam::{Vec2, Vec3A};
use half::f16;
use half::slice::HalfFloatSliceExt;
use maquette_scene::view::{ENVIRONMENT_MAPS, Environment, OctahedralMap, environment_maps};
use maquette_scene::{Error, memory};

use crate::device::gpu::{Gpu, whole_view};

/// The albedo table, and then the environment's maps.
pub(crate) const ATLAS_TILES: usize = 1 + ENVIRONMENT_MAPS;

pub(crate) struct EnvironmentAtlas {
    /// The maps that it was made from. With none, it holds only the albedo table.
    source: Option<Arc<[OctahedralMap]>>,
    pub view: wgpu::TextureView,
    /// For each tile, the texture coordinates of its centre, and the distance from there to its outermost texel
    /// centres.
    pub tiles: [[f32; 4]; ATLAS_TILES],
}

impl EnvironmentAtlas {
    pub fn holds(&self, environment: Option<&Environment>) -> bool {
        self.source.as_ref().map(Arc::as_ptr) == environment.map(environment_maps).map(Arc::as_ptr)
    }

    pub fn upload(gpu: &Gpu, environment: Option<&Environment>) -> Result<Self, Error> {
        let (source, albedo) = (environment.map(environment_maps).cloned(), albedo_table());
        let maps: Vec<&OctahedralMap> = [&albedo].into_iter().chain(source.iter().flat_map(|maps| &maps[..])).collect();

        // Tiles are stacked in columns that are as tall as the largest tile, which is the environment's first map.
        let height = maps.iter().map(|map| map.side).max().unwrap_or(1);
        let (mut corners, mut width, mut next) = (vec![[0; 2]; maps.len()], 0, [0, 0]);
        for tile in (1..maps.len()).chain([0]) {
            let side = maps[tile].side;
            if next[1] + side > height {
                next = [width, 0];
            }
            corners[tile] = next;
            width = width.max(next[0] + side);
            next[1] += side;
        }

        let (mut texels, mut tiles) = (memory::zeroed::<f16>(4 * width * height)?, [[0.0; 4]; ATLAS_TILES]);
        let mut row_floats = Vec::new();
        for ((map, [x, y]), tile) in maps.iter().zip(corners).zip(&mut tiles) {
            for (row, radiances) in (y..).zip(map.texels.chunks_exact(map.side)) {
                row_floats.clear();
                row_floats.extend(radiances.iter().map(|radiance| radiance.min(Vec3A::splat(65e3)).extend(1.0)));
                texels[4 * (row * width + x)..][..4 * map.side]
                    .convert_from_f32_slice(bytemuck::cast_slice(&row_floats));
            }
            let (size, half) = (Vec2::new(width as f32, height as f32), map.side as f32 / 2.0);
            let (center, half_size) = ((Vec2::new(x as f32, y as f32) + half) / size, (half - 0.5) / size);
            *tile = [center.x, center.y, half_size.x, half_size.y];
        }
        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
        let texture =
            gpu.texture("environment", [width as u32, height as u32], wgpu::TextureFormat::Rgba16Float, usage)?;
        gpu.write_rows(&texture, 0, 0, bytemuck::cast_slice(&texels));
        Ok(Self { source, view: whole_view(&texture), tiles })
    }
}

/// Decodes the table that `build.rs` wrote. It is a plain square of texels, which shares the type of the other tiles.
fn albedo_table() -> OctahedralMap {
    let steps = include_bytes!(concat!(env!("OUT_DIR"), "/albedo.steps")).as_chunks().0;
    let (count, mut bits) = (steps.len() / 3, 1f32.to_bits());
    let mut texels = vec![Vec3A::ZERO; count];
    for (at, &step) in steps.iter().enumerate() {
        bits = bits.wrapping_add_signed(i32::from(i16::from_le_bytes(step)) << 13);
        texels[at % count][at / count] = f32::from_bits(bits);
    }
    OctahedralMap { side: count.isqrt(), texels }
}
