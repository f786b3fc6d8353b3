//! Decides how a frame is lit and shadowed, and puts that in the form that the shaders read.

use bytemuck::Zeroable;
use glam::Vec2;
use maquette_scene::LightKind;
use maquette_scene::view::View;

use super::ground::GroundPlane;
use super::occlusion::OcclusionSize;
use super::shadow_layout::{ShadowLayout, assign_tiles};
use super::sky::Sky;
use crate::device::gpu::Gpu;
use crate::draw::batches::{Batches, DrawState};
use crate::draw::focus::Focus;
use crate::draw::lights::PlacedLight;
use crate::draw::placements::Placements;
use crate::pipeline::keys::LightKinds;
use crate::resources::frame_data::FrameData;
use crate::resources::uniforms::{CameraUniform, LightRecord, Lighting, UNIFORM_LIGHTS};

/// The sky maps draw the scene 16 times. With more triangles than this, occlusion does without them.
const MAX_SKY_TRIANGLES: u64 = 8_000_000;
const MAX_SOFTWARE_SKY_TRIANGLES: u64 = 400_000;

pub(super) struct FrameLight {
    pub uniform: Lighting,
    pub records: Vec<LightRecord>,
    pub kinds: LightKinds,
    pub shadows: ShadowLayout,
    pub sky: Option<Sky>,
    /// Whether glass colours the shadows in the sky maps.
    pub is_tinted: bool,
    pub occlusion: Option<OcclusionSize>,
}

impl FrameLight {
    pub fn new(
        gpu: &Gpu,
        (view, camera): (&View, &CameraUniform),
        mut lights: Vec<PlacedLight>,
        (batches, placements): (&Batches, &Placements),
        ground: Option<GroundPlane>,
    ) -> Self {
        let mut uniform = Lighting {
            environment_turn: Vec2::from_angle(view.environment_rotation),
            environment_intensity: view.environment_intensity,
            light_count: lights.len() as u32,
            first_light_texel: FrameData::first_texel_after(&placements.table) as u32,
            ..Lighting::zeroed()
        };
        let is_tinted = batches.states.iter().any(|state| state.glass.is_tinted);
        let (mut shadows, mut sky, mut occlusion) = (ShadowLayout::default(), None, None);
        if let Some(bounds) = placements.bounds.filter(|_| view.shadows && view.show.is_none()) {
            let (focus, is_software) = (Focus::new(camera, placements, bounds), gpu.adapter.is_software);
            let most = gpu.limits.max_texture_dimension_2d / if is_tinted { 3 } else { 1 };
            shadows = assign_tiles(&mut lights, bounds, &focus, most.min(if is_software { 2048 } else { 4096 }));
            shadows.atlas.is_tinted = is_tinted;
            uniform.shadow_texel = shadows.atlas.texel();
            uniform.shadow_tiles[..shadows.atlas.tiles.len()].copy_from_slice(&shadows.atlas.tiles);

            if let Some(environment) = &view.environment {
                let turned = (environment, uniform.environment_turn);
                let maps = Sky::new(gpu, turned, (bounds, &focus), is_tinted, ground.is_some());
                maps.fill(&mut uniform);
                let is_occluded = |state: &DrawState| !state.is_unlit && state.topology.has_triangles();
                occlusion = batches.states.iter().any(is_occluded).then(|| OcclusionSize::new(gpu, view.size));
                let is_small =
                    batches.triangles <= if is_software { MAX_SOFTWARE_SKY_TRIANGLES } else { MAX_SKY_TRIANGLES };
                sky = (ground.is_some() || (occlusion.is_some() && is_small)).then_some(maps);
            }
        }
        uniform.occlusion = occlusion.map(|size| size.uniform(view.size)).unwrap_or_default();
        ground.inspect(|ground| ground.fill(&mut uniform));

        let records: Vec<_> = lights.iter().map(|light| light.record).collect();
        uniform.lights.iter_mut().zip(&records).for_each(|(to, from)| *to = *from);
        let has_shadows = !shadows.atlas.tiles.is_empty();
        let kinds = LightKinds {
            environment: view.environment.is_some(),
            punctual: !records.is_empty(),
            single: records.len() == 1,
            only_directional: lights.iter().all(|light| light.kind == LightKind::Directional),
            many: records.len() > UNIFORM_LIGHTS,
            shadows: has_shadows,
            cascades: shadows.has_cascades,
            tinted_shadows: has_shadows && is_tinted,
            occlusion: occlusion.is_some(),
        };
        Self { uniform, records, kinds, shadows, sky, is_tinted, occlusion }
    }
}
