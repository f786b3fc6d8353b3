//! The tables from which the shader draws directions toward the environment and toward emissive triangles.

use glam::{Vec2, Vec3, Vec3A};
use maquette_scene::view::{Environment, OctahedralMap, environment_maps};
use maquette_scene::{Bounds, Error};

use super::shapes::Emitter;
use crate::device::gpu::Gpu;
use crate::resources::environment::EnvironmentAtlas;

/// The shader's `PYRAMID_SIDE`.
const PYRAMID_SIDE: usize = 128;
const LUMINANCE: Vec3A = Vec3A::new(0.2126, 0.7152, 0.0722);

pub(super) struct Surroundings {
    pub atlas: EnvironmentAtlas,
    /// The probabilities of the four quarters of each cell, from the whole map down.
    pub pyramid: Vec<[f32; 4]>,
    pub mean_radiance: f32,
}

impl Surroundings {
    pub fn new(gpu: &Gpu, environment: Option<&Environment>) -> Result<Self, Error> {
        let (pyramid, mean_radiance) =
            environment.map(|environment| pyramid(&environment_maps(environment)[0])).unwrap_or_default();
        Ok(Self { atlas: EnvironmentAtlas::upload(gpu, environment)?, pyramid, mean_radiance })
    }
}

/// The pyramid of `map`, and its mean luminance.
fn pyramid(map: &OctahedralMap) -> (Vec<[f32; 4]>, f32) {
    let step = (map.side - 1) / PYRAMID_SIDE;
    let cell = |index: usize| {
        let (x, y) = (index % PYRAMID_SIDE, index / PYRAMID_SIDE);
        // The texels on a cell's border are filtered into both sides of it.
        let share = |along: usize| if along == 0 || along == step { 0.5 } else { 1.0 } / step as f32;
        let row = |down: usize| {
            let texels = &map.texels[(y * step + down) * map.side + x * step..][..=step];
            texels.iter().enumerate().map(|(along, texel)| texel.dot(LUMINANCE) * share(along)).sum::<f32>()
                * share(down)
        };
        let place = ((Vec2::new(x as f32, y as f32) + 0.5) * (2.0 / PYRAMID_SIDE as f32) - 1.0).abs();
        let height = 1.0 - place.element_sum();
        let on_octahedron = (place + height.min(0.0)).extend(height);
        ((0..=step).map(row).sum::<f32>(), on_octahedron.length().powi(-3))
    };
    let cells: Vec<(f32, f32)> = (0..PYRAMID_SIDE * PYRAMID_SIDE).map(cell).collect();
    let solid_angle: f32 = cells.iter().map(|(_, solid_angle)| solid_angle).sum();
    let mean = cells.iter().map(|(radiance, solid_angle)| radiance * solid_angle).sum::<f32>() / solid_angle;
    // Paths find the dim parts by themselves, so light samples favour the rest (Karlík and others 2019).
    let favoured =
        |&(radiance, solid_angle): &(f32, f32)| (radiance - 0.7 * mean).max(0.02 * mean + 1e-20) * solid_angle;
    let total: f32 = cells.iter().map(favoured).sum();
    let (mut level, mut levels): (Vec<f32>, _) =
        (cells.iter().map(|cell| favoured(cell) / total).collect(), Vec::new());
    while level.len() > 1 {
        let side = level.len().isqrt();
        let corners = (0..side * side / 4).map(|index| 2 * (index / (side / 2) * side + index % (side / 2)));
        let quarters: Vec<_> = corners.map(|at| [at, at + 1, at + side, at + side + 1].map(|at| level[at])).collect();
        level = quarters.iter().map(|quarters| quarters.iter().sum()).collect();
        levels.insert(0, quarters);
    }
    (levels.concat(), mean)
}

/// The emissive triangles that light samples are drawn from, in proportion to their power.
pub(super) struct Emitters {
    pub texels: Vec<[u32; 4]>,
    /// For each material, the probability of a sample for each unit of area.
    pub densities: Vec<f32>,
    /// About what they give a surface among the figures.
    pub irradiance: f32,
}

impl Emitters {
    /// A material that is no brighter than the `ambient` radiance is left to the paths that meet it.
    pub fn of(triangles: &[Emitter], radiances: &[f32], ambient: f32, bounds: Option<Bounds>) -> Self {
        let sampled = |material: usize| if radiances[material] > ambient { radiances[material] } else { 0.0 };
        let power = |emitter: &Emitter| f64::from(sampled(emitter.material)) * f64::from(emitter.area);
        let (total, mut so_far) = (triangles.iter().map(power).sum::<f64>().max(f64::MIN_POSITIVE), 0.0);
        let texels = triangles.iter().filter(|emitter| power(emitter) > 0.0).map(|emitter| {
            so_far += power(emitter);
            [emitter.triangle, emitter.instance, ((so_far / total) as f32).to_bits(), 0]
        });
        let texels: Vec<_> = texels.collect();
        let density = |material| if texels.is_empty() { 0.0 } else { (f64::from(sampled(material)) / total) as f32 };
        let reach = bounds.map_or(1.0, |bounds| Vec3::from(bounds.size()).length() / 4.0);
        Self {
            densities: (0..radiances.len()).map(density).collect(),
            irradiance: total as f32 / (reach * reach).max(1e-30),
            texels,
        }
    }
}
