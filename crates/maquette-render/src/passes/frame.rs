//! One frame: plans its passes, and then records them in order.

use bytemuck::Zeroable;
use glam::{Mat4, Vec2, Vec4};
use maquette_scene::view::{Figure, Show, ToneMap, View, Viewpoint};
use maquette_scene::{Error, LightKind, codes};

use super::blend::BlendPass;
use super::context::{Context, Planner};
use super::glass::{Backdrop, GlassPass};
use super::ground::{GroundPass, GroundPlane, GroundResources};
use super::opaque::{Destination, OpaquePass};
use super::shadow::{self, ShadowLayout, ShadowPass};
use super::surfaces::SurfacesPass;
use crate::device::gpu::Gpu;
use crate::draw::batches::{Batches, Resources};
use crate::draw::camera::{fitted_camera, viewpoint_of};
use crate::draw::lights::{self, PlacedLight};
use crate::draw::lists::{DrawLister, Frustum};
use crate::draw::placements::Placements;
use crate::pipeline::keys::{LightKinds, Stage};
use crate::resources::frame_data::FrameData;
use crate::resources::targets::{RenderTarget, clear_color};
use crate::resources::uniforms::{LightRecord, Lighting, UNIFORM_LIGHTS};

/// What one frame leaves for the next to reuse.
#[derive(Default)]
pub(crate) struct FrameState {
    pub batches: Batches,
    placements: Placements,
    /// The index of each figure's model.
    model_of: Vec<usize>,
    data: FrameData,
    shadow_atlas: Option<wgpu::TextureView>,
    backdrop: Option<Backdrop>,
    ground: Option<GroundResources>,
    pub counts: FrameCounts,
}

/// What the last frame drew.
#[derive(Clone, Copy, Default)]
pub(crate) struct FrameCounts {
    pub draws: usize,
    pub triangles: u64,
    pub has_mesh_in_view: bool,
    pub lights_without_shadow: usize,
}

/// Who owns the encoder and the target of a picture.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Owner {
    /// The target is cleared, and the start of the frame may be submitted before its end is recorded.
    Renderer,
    Caller {
        clear: bool,
    },
}

impl FrameState {
    /// Brings the batches and placements up to date with `figures`. Every frame starts with this.
    pub fn update(&mut self, resources: &mut Resources, figures: &[Figure], model_of: Vec<usize>) -> Result<(), Error> {
        let is_new = self.batches.update(resources, figures, &model_of)?;
        if self.placements.update(&self.batches, is_new, resources.models, figures) {
            self.data.invalidate_table();
        }
        self.model_of = model_of;
        Ok(())
    }

    /// Drops all that refers to a model by its index.
    pub fn forget_models(&mut self) {
        (self.batches, self.placements) = Default::default();
    }

    /// Records a picture of `figures`, which must be those of the last [`FrameState::update`].
    pub fn encode_picture(
        &mut self,
        Resources { gpu, layouts, pipelines, models }: Resources,
        encoder: &mut wgpu::CommandEncoder,
        (target, owner): (&RenderTarget, Owner),
        figures: &[Figure],
        view: &View,
    ) -> Result<(), Error> {
        if view.show == Some(Show::Wireframe) && !gpu.device.features().contains(wgpu::Features::POLYGON_MODE_LINE) {
            return Err(
                Error::new(format!("{} cannot draw a wireframe", gpu.adapter)).with_code(codes::WIREFRAME_UNSUPPORTED)
            );
        }
        let Self { batches, placements, data, .. } = self;
        let attachments = target.attachments;
        let mut light = FrameLight::new(gpu, view, lights::gather(view, figures, models, &self.model_of), placements);
        let (viewpoint, ground_bounds) = (viewpoint_of(view, figures), light.ground.map(|ground| ground.bounds()));
        let mut camera =
            fitted_camera(&viewpoint, view.aspect(), placements, ground_bounds, attachments.reversed_depth);
        // A debug view shows its values as they are.
        let (exposure, tone_map) =
            if view.show.is_some() { (1.0, ToneMap::None) } else { (view.exposure, view.tone_map) };
        camera.exposure.x = exposure;
        let stage = Stage::Color { attachments, lights: light.kinds, tone_map, show: view.show };

        let mut planner = Planner::new(DrawLister { batches, placements, models, instances: Vec::new() }, pipelines);
        let (camera_id, frustum) = (planner.add_camera(camera), Frustum::new(&camera.clip_from_world));
        let shadow = ShadowPass::plan(&mut planner, &light.shadows);
        let opaque_draws = OpaquePass::list(&mut planner, &frustum);
        let opaque = OpaquePass::plan(&mut planner, &opaque_draws, camera_id, stage);
        let mut glass = GlassPass::plan(&mut planner, &camera, &opaque_draws, stage);
        let blended = BlendPass::list(&planner, &frustum);
        let blend = BlendPass::plan(&mut planner, blended, camera.depth_plane, stage);
        let context = &mut planner.finish(gpu, layouts, data, if light.kinds.many { &light.records } else { &[] })?;

        let mut inputs = data.write_lighting(gpu, context.layouts, &mut light.uniform, view.environment.as_ref())?;
        if let Some(atlas) = shadow.encode(context, encoder, &mut self.shadow_atlas)? {
            inputs.shadow_atlas = atlas;
        }
        let mut lighting = inputs.bind_group(gpu, context.layouts);
        let mut ground = None;
        if light.ground.is_some() {
            ground = Some(GroundPass::encode_sky_map(
                context,
                encoder,
                &mut self.ground,
                (camera_id, &lighting),
                light.kinds,
            )?);
        }
        if let Some(backdrop) =
            glass.encode_backdrop(context, encoder, &mut self.backdrop, view, &lighting, ground.as_mut())?
        {
            inputs.backdrop = backdrop;
            lighting = inputs.bind_group(gpu, context.layouts);
        }

        let background = clear_color(view.background, !attachments.shader_encodes_srgb());
        let clear = (owner != Owner::Caller { clear: false }).then_some(background);
        let destination = Destination { target, clear, may_submit: owner == Owner::Renderer };
        let mut pass = opaque.encode(context, encoder, destination, &lighting);
        glass.draw(context, &mut pass);
        if let Some(ground) = &mut ground {
            ground.draw(context, &mut pass, attachments)?;
        }
        blend.draw(context, &mut pass);

        let has_mesh_in_view = !(opaque_draws.is_empty() && glass.is_empty() && blend.is_empty());
        self.counts =
            FrameCounts { has_mesh_in_view, lights_without_shadow: light.shadows.unshadowed, ..counts(context) };
        Ok(())
    }

    /// Records the surfaces pass, and returns its viewpoint. `crop` maps a part of the view's clip space onto `target`.
    pub fn encode_surfaces(
        &mut self,
        Resources { gpu, layouts, pipelines, models }: Resources,
        encoder: &mut wgpu::CommandEncoder,
        (target, crop): (&RenderTarget, Mat4),
        figures: &[Figure],
        view: &View,
    ) -> Result<Viewpoint, Error> {
        let Self { batches, placements, data, .. } = self;
        let viewpoint = viewpoint_of(view, figures);
        let mut camera = fitted_camera(&viewpoint, view.aspect(), placements, None, true);
        camera.clip_from_world = crop * camera.clip_from_world;

        let mut planner = Planner::new(DrawLister { batches, placements, models, instances: Vec::new() }, pipelines);
        let surfaces = SurfacesPass::plan(&mut planner, camera);
        let context = &mut planner.finish(gpu, layouts, data, &[])?;
        surfaces.encode(context, encoder, target);
        self.counts = counts(context);
        Ok(viewpoint)
    }
}

fn counts(Context { meshes, .. }: &Context) -> FrameCounts {
    let (draws, triangles) = (meshes.draws, meshes.triangles);
    FrameCounts { draws, triangles, has_mesh_in_view: draws > 0, lights_without_shadow: 0 }
}

/// A frame's lights, shadow tiles and ground, in the form that the shaders read.
struct FrameLight {
    uniform: Lighting,
    records: Vec<LightRecord>,
    kinds: LightKinds,
    shadows: ShadowLayout,
    ground: Option<GroundPlane>,
}

impl FrameLight {
    fn new(gpu: &Gpu, view: &View, mut lights: Vec<PlacedLight>, placements: &Placements) -> Self {
        let casters = placements.bounds.filter(|_| view.shadows && view.show.is_none());
        let ground = casters.filter(|_| view.ground).map(|bounds| GroundPlane::under(bounds, view.ground_level));
        let underside = ground.filter(|_| view.environment.is_some()).map(|ground| ground.underside_from_world());
        let max_side = gpu.limits.max_texture_dimension_2d.min(if gpu.adapter.is_software { 2048 } else { 4096 });
        let shadows =
            casters.map(|bounds| shadow::assign_tiles(&mut lights, bounds, underside, max_side)).unwrap_or_default();

        let records: Vec<_> = lights.iter().map(|light| light.record).collect();
        let mut uniform = Lighting {
            ground: ground.map_or(Vec4::ZERO, |ground| ground.uniform()),
            environment_turn: Vec2::from_angle(view.environment_rotation).extend(0.0).extend(0.0),
            environment_intensity: view.environment_intensity,
            light_count: records.len() as u32,
            first_light_texel: FrameData::first_texel_after(&placements.table) as u32,
            shadow_texel: 1.0 / shadows.side.max(1) as f32,
            ..Lighting::zeroed()
        };
        uniform.lights.iter_mut().zip(&records).for_each(|(to, from)| *to = *from);
        uniform.shadow_tiles[..shadows.tiles.len()].copy_from_slice(&shadows.tiles);
        let kinds = LightKinds {
            environment: view.environment.is_some(),
            punctual: !records.is_empty(),
            single: records.len() == 1,
            only_directional: lights.iter().all(|light| light.kind == LightKind::Directional),
            many: records.len() > UNIFORM_LIGHTS,
            shadows: !records.is_empty() && !shadows.tiles.is_empty(),
        };
        Self { uniform, records, kinds, shadows, ground }
    }
}
