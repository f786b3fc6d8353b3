//! Image-based lighting, prefiltered for the split-sum approximation.

mod octahedral;
mod packed;
mod prefilter;
mod sources;
mod studio;

use std::f32::consts::{PI, TAU};
use std::fmt;
use std::sync::Arc;

use glam::{Vec2, Vec3A};

use crate::Error;

pub use octahedral::OctahedralMap;
pub use packed::{pack_environment, unpack_environment};
pub use sources::{LIGHT_SOURCES, LightSource};

/// The number of maps in an [`Environment`]: one for each step of roughness, and then the irradiance.
pub const ENVIRONMENT_MAPS: usize = prefilter::ROUGHNESS_STEPS + 1;

/// Light that arrives from all directions, prefiltered for every roughness. Clones share their data.
#[derive(Clone)]
pub struct Environment(Arc<[OctahedralMap]>, Arc<[LightSource; LIGHT_SOURCES]>);

/// The radiance for roughness 0, 1/8 and so on to 1, and then the irradiance divided by π.
pub fn environment_maps(environment: &Environment) -> &Arc<[OctahedralMap]> {
    &environment.0
}

/// The environment as a few cones of light, which cast its shadows.
pub fn environment_sources(environment: &Environment) -> &[LightSource; LIGHT_SOURCES] {
    &environment.1
}

impl Environment {
    fn prefiltered(sharp: OctahedralMap, detail: usize) -> Self {
        let (maps, sources) = prefilter::prefilter(sharp, detail);
        Self(maps.into(), Arc::new(sources))
    }

    /// The built-in neutral studio. It is made on first use, in a few milliseconds.
    pub fn studio() -> Self {
        // Not a `LazyLock`: the maps are made on rayon's threads, which could steal a job that waits for this one.
        static STUDIO: std::sync::OnceLock<Environment> = std::sync::OnceLock::new();
        if STUDIO.get().is_none() {
            let _ = STUDIO.set(Self::prefiltered(OctahedralMap::from_directions(257, studio::radiance()), 64));
        }
        STUDIO.wait().clone()
    }

    /// Prefilters an equirectangular panorama of linear RGB radiance, top row first.
    ///
    /// The middle column of the panorama is +X, and the column three quarters across is +Z.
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
        // There are enough samples that no texel of the panorama is skipped, because any one of them may be the sun.
        let across = (2 * width).div_ceil(3 * cells).min(8);
        let sharp = OctahedralMap::from_coordinates(cells + 1, |uv| {
            let offset = |step: usize| ((step as f32 + 0.5) / across as f32 - 0.5) * 2.0 / cells as f32;
            let uvs = (0..across * across).map(|i| uv + Vec2::new(offset(i % across), offset(i / across)));
            let seen = uvs.map(|uv| seen_along(octahedral::unfold(uv).normalize()));
            seen.sum::<Vec3A>() / (across * across) as f32
        });
        Ok(Self::prefiltered(sharp, 256))
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment").finish_non_exhaustive()
    }
}
