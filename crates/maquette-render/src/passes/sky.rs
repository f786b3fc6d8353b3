//! The sky pass: a shadow map for each cone of the environment's light, for ambient occlusion and for the ground.
//!
//! The maps do not depend on the camera, so they are drawn again only when something moves. Only where the camera looks
//! at a small part of the scene is there a second set, for that part.

use glam::{Mat4, Vec2, Vec3, Vec3A, Vec4};
use maquette_scene::view::{Environment, LIGHT_SOURCES, LightSource, environment_sources};
use maquette_scene::{Bounds, Error, sort};

use super::context::{Context, Planner};
use super::shadow::{Atlas, ShadowPass};
use crate::device::gpu::Gpu;
use crate::draw::focus::Focus;
use crate::resources::uniforms::{Lighting, ShadowTile, SourceRecord};

/// The shader's `SKY_COLUMNS`, and the rows that one set of maps takes.
const COLUMNS: u32 = 6;
const ROWS: u32 = 3;
/// A cone that is narrower than this is a sun.
const SUN_SPREAD: f32 = 0.15;

/// All that the maps depend on, apart from the figures.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Sky {
    /// The cones from the highest to the lowest, and then the direction straight down.
    sources: [SourceRecord; LIGHT_SOURCES + 1],
    /// The centre and the radius of the whole scene, and of the part near the camera.
    whole: (Vec3, f32),
    near: Option<(Vec3, f32)>,
    side: u32,
    is_tinted: bool,
    has_ground: bool,
}

impl Sky {
    /// `turn` is the cosine and the sine of the environment's rotation.
    pub fn new(
        gpu: &Gpu,
        (environment, turn): (&Environment, Vec2),
        (bounds, focus): (Bounds, &Focus),
        is_tinted: bool,
        has_ground: bool,
    ) -> Self {
        let mut sources = [SourceRecord::default(); LIGHT_SOURCES + 1];
        let down = LightSource { toward: Vec3A::NEG_Y, ..LightSource::default() };
        let cones = environment_sources(environment);
        for (record, source) in sources.iter_mut().zip(cones.iter().chain([&down])) {
            let turned = turn.rotate(Vec2::new(source.toward.z, source.toward.x));
            let toward = Vec3::new(turned.y, source.toward.y, turned.x);
            let across = toward.any_orthonormal_vector().extend(0.0);
            let power = source.power.extend(bounce(source, &cones[..]));
            *record = SourceRecord { toward: toward.extend(source.spread), across, power };
        }
        sort::by(&mut sources[..LIGHT_SOURCES], |a, b| b.toward.y.total_cmp(&a.toward.y));
        // The margin keeps the edges of the maps empty, where lookups from outside land.
        let whole = (bounds.center().into(), (0.52 * Vec3::from(bounds.size()).length()).max(1e-12));
        let near = (2.0 * focus.radius < 0.4 * whole.1).then(|| focus.sphere(2.0 * focus.radius));
        let most = gpu.limits.max_texture_dimension_2d / (2 * 3 * ROWS) / 4 * 4;
        let side = most.min(if gpu.adapter.is_software { 256 } else { 384 });
        Self { sources, whole, near, side, is_tinted, has_ground }
    }

    pub fn fill(&self, uniform: &mut Lighting) {
        let area = |(center, radius): (Vec3, f32)| center.extend(radius.recip());
        // With no second set, every point is too far from its centre to use it.
        uniform.sky = [area(self.whole), self.near.map_or(Vec3::splat(1e18).extend(1.0), area)];
        uniform.sources = self.sources;
        let tile = self.empty_atlas().texel() * self.side as f32;
        uniform.sky_tile = Vec4::new(tile.x, tile.y, 1.0 / self.side as f32, 0.0);
    }

    fn empty_atlas(&self) -> Atlas {
        let rows = if self.near.is_some() { 2 * ROWS } else { ROWS };
        Atlas { size: [COLUMNS * self.side, rows * self.side], is_tinted: self.is_tinted, tiles: Vec::new() }
    }

    fn atlas(&self) -> Atlas {
        let mut atlas = self.empty_atlas();
        for (set, (center, radius)) in (0..).zip([self.whole].into_iter().chain(self.near)) {
            let count = LIGHT_SOURCES + usize::from(set == 0 && self.has_ground);
            for (index, source) in (0..).zip(&self.sources[..count]) {
                let (toward, across) = (source.toward.truncate(), source.across.truncate());
                let row = |axis: Vec3, center: Vec3, radius: f32| axis.extend(-axis.dot(center)) / radius;
                let depth = (Vec4::W - row(toward, self.whole.0, self.whole.1)) / 2.0;
                let rows = Mat4::from_cols(
                    row(across, center, radius),
                    row(toward.cross(across), center, radius),
                    depth,
                    Vec4::W,
                );
                let corner = Vec4::new((index % COLUMNS) as f32, (index / COLUMNS + set * ROWS) as f32, 1.0, 0.0);
                atlas.tiles.push(ShadowTile { tile_from_world: rows.transpose(), area: corner * self.side as f32 });
            }
        }
        atlas
    }
}

/// The power that a white surface would send back if it hid `source` and faced the other way, in the open.
fn bounce(source: &LightSource, all: &[LightSource]) -> f32 {
    let solid_angle = |cone: &LightSource| 1.0 - (1.0 + cone.spread * cone.spread).sqrt().recip();
    // An occluder is as likely as not to be out of the sun, and a wrong guess would show as a glowing patch.
    let wide = all.iter().filter(|other| other.spread > SUN_SPREAD);
    let irradiance: f32 = wide.map(|other| other.power.y * (-other.toward.dot(source.toward)).max(0.0)).sum();
    // Its radiance is the irradiance over π, and the whole sphere is 4π.
    4.0 * irradiance * solid_angle(source) / all.iter().map(solid_angle).sum::<f32>().max(1e-9)
}

pub(super) struct SkyPass(Option<ShadowPass>);

impl SkyPass {
    /// With no `sky`, the maps of the last frame are used.
    pub fn plan(planner: &mut Planner, sky: Option<&Sky>) -> Self {
        // An unlit mesh around the scene is a painted sky, and not a roof.
        let plan = |sky: &Sky| match sky.has_ground {
            true => ShadowPass::plan(planner, &sky.atlas(), |_| true),
            false => ShadowPass::plan(planner, &sky.atlas(), |state| !state.is_unlit && state.topology.has_triangles()),
        };
        Self(sky.map(plan))
    }

    pub fn encode(
        &self,
        context: &mut Context,
        encoder: &mut wgpu::CommandEncoder,
        kept: &mut Option<wgpu::TextureView>,
    ) -> Result<Option<wgpu::TextureView>, Error> {
        match &self.0 {
            Some(pass) => pass.encode(context, encoder, kept),
            None => Ok(kept.clone()),
        }
    }
}
