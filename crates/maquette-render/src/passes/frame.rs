//! One frame: plans its passes, and then records them in order.

use glam::{Mat4, Vec2, Vec3};
use maquette_scene::view::{Background, Figure, Show, ToneMap, View, Viewpoint};
use maquette_scene::{Bounds, Error, codes};

use super::blend::BlendPass;
use super::context::{Context, Planner};
use super::glass::{Backdrop, GlassPass};
use super::ground::{GroundMap, GroundPass, GroundPlane, background_uniform};
use super::light::FrameLight;
use super::occlusion::{OcclusionMaps, OcclusionPass};
use super::opaque::{Destination, OpaquePass};
use super::peel::PeelPass;
use super::shadow::ShadowPass;
use super::sky::{Sky, SkyPass};
use super::surfaces::SurfacesPass;
use crate::draw::batches::{Batches, Resources};
use crate::draw::camera::{fitted_camera, viewpoint_of};
use crate::draw::culling::Frustum;
use crate::draw::lights::{self, PlacedLight};
use crate::draw::lists::DrawLister;
use crate::draw::placements::Placements;
use crate::draw::points::point_offsets;
use crate::pipeline::keys::{ColorStage, Contrast, LayerTest, ScreenKey, Stage};
use crate::resources::frame_data::FrameData;
use crate::resources::geometry::convexity::Convexity;
use crate::resources::model::Model;
use crate::resources::targets::{PingPong, RenderTarget, clear_color};
use crate::resources::uniforms::CameraUniform;

/// What one frame leaves for the next to reuse.
#[derive(Default)]
pub(crate) struct FrameState {
    pub batches: Batches,
    pub placements: Placements,
    /// The index of each figure's model.
    pub model_of: Vec<usize>,
    data: FrameData,
    shadow_atlas: Option<wgpu::TextureView>,
    sky_atlas: Option<wgpu::TextureView>,
    ground_map: GroundMap,
    /// What the sky atlas and the ground map show, if the figures have not changed since.
    drawn_sky: Option<(Sky, Option<GroundPlane>)>,
    occlusion: OcclusionMaps,
    layers: PingPong,
    backdrop: Option<Backdrop>,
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

/// What a picture has around its figures.
pub(crate) struct Setting {
    #[cfg_attr(not(feature = "trace"), expect(dead_code, reason = "only the path tracer reads it"))]
    pub viewpoint: Viewpoint,
    pub camera: CameraUniform,
    pub ground: Option<GroundPlane>,
    pub lights: Vec<PlacedLight>,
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
        let has_moved = self.placements.update(&self.batches, is_new, resources.models, figures);
        if has_moved {
            self.data.invalidate_table();
        }
        if has_moved || self.batches.has_new_uniforms {
            self.drawn_sky = None;
        }
        self.model_of = model_of;
        Ok(())
    }

    /// Drops all that refers to a model by its index.
    pub fn forget_models(&mut self) {
        (self.batches, self.placements) = Default::default();
    }

    /// The camera, the ground and the lights of a picture of `figures`, which must be those of the last update.
    pub fn setting(&self, models: &[Model], figures: &[Figure], view: &View, reversed_depth: bool) -> Setting {
        let casters = self.placements.bounds.filter(|_| view.ground && view.shadows && view.show.is_none());
        let ground = casters.map(|bounds| GroundPlane::under(bounds, view.ground_level));
        let (viewpoint, ground_bounds) = (viewpoint_of(view, figures), ground.map(|plane| plane.bounds()));
        let mut camera = fitted_camera(&viewpoint, view.size, &self.placements, ground_bounds, reversed_depth);
        camera.background = background_uniform(&camera, casters.unwrap_or(Bounds::EMPTY), view.background);
        camera.exposure = view.exposure;
        Setting { viewpoint, camera, ground, lights: lights::gather(view, figures, models, &self.model_of) }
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
        let attachments = target.attachments;
        let Setting { mut camera, ground: plane, lights, .. } =
            self.setting(models, figures, view, attachments.reversed_depth);
        let Self { batches, placements, data, .. } = self;
        let mut light = FrameLight::new(gpu, (view, &camera), lights, (batches, placements), plane);
        // A debug view shows its values as they are.
        let tone_map;
        (camera.exposure, tone_map) =
            if view.show.is_some() { (1.0, ToneMap::None) } else { (view.exposure, view.tone_map) };
        let contrast = if tone_map == ToneMap::None { Contrast::None } else { contrast(view, batches, placements) };
        let stage = ColorStage {
            attachments,
            lights: light.kinds,
            tone_map,
            show: view.show,
            layers: LayerTest::None,
            contrast,
        };
        let background = (owner != Owner::Caller { clear: false }).then_some(view.background);
        let wanted_sky = light.sky.map(|sky| (sky, plane));
        let new_sky = light.sky.filter(|_| self.drawn_sky.take() != wanted_sky);

        let mut planner = Planner::new(DrawLister::new(batches, placements, models), pipelines);
        let (camera_id, frustum) = (planner.add_camera(camera), Frustum::new(&camera.clip_from_world));
        let shadow = ShadowPass::plan(&mut planner, &light.shadows.atlas, |_| true);
        let sky = SkyPass::plan(&mut planner, new_sky.as_ref());
        let ground_map = new_sky.and(plane).map(|_| planner.screen(ScreenKey::GroundMap { tinted: light.is_tinted }));
        planner.lister.point_offsets = point_offsets(batches.points, placements.bounds, &camera, view);
        let opaque_draws = OpaquePass::list(&mut planner, &frustum);
        let occlusion = light.occlusion.map(|size| {
            let sky = light.sky.map(|_| light.is_tinted);
            OcclusionPass::plan(&mut planner, &opaque_draws, (camera_id, attachments.reversed_depth), size, sky)
        });
        let peel = PeelPass::plan(&mut planner, &camera);
        let opaque = OpaquePass::plan(&mut planner, &opaque_draws, camera_id, stage, background);
        let mut glass = GlassPass::plan(&mut planner, (&camera, view), (&opaque_draws, stage), &peel, plane.is_some());
        let ground = plane.map(|_| GroundPass::plan(&mut planner, stage, view.background));
        let (blended, layer_cameras) = (BlendPass::list(&planner, &frustum), peel.layer_cameras(&mut planner, &camera));
        let layers = if peel.has_layers() { LayerTest::OneLayer } else { LayerTest::None };
        let blend = BlendPass::plan(&mut planner, blended, camera.depth_plane, ColorStage { layers, ..stage });
        let context = &mut planner.finish(gpu, layouts, data, if light.kinds.many { &light.records } else { &[] })?;

        let mut inputs = data.write_lighting(gpu, context.layouts, &mut light.uniform, view.environment.as_ref())?;
        let mut with_sky = inputs.clone();
        if let Some(atlas) = sky.encode(context, encoder, &mut self.sky_atlas)? {
            with_sky.shadow_atlas = atlas;
        }
        if let Some(pipeline) = ground_map {
            self.ground_map.encode(context, encoder, (pipeline, camera_id), &with_sky)?;
        }
        if let Some(occlusion) = occlusion {
            inputs.occlusion = occlusion.encode(context, encoder, &mut self.occlusion, with_sky)?;
        }
        (context.meshes.draws, context.meshes.triangles) = (0, 0);
        if let Some(atlas) = shadow.encode(context, encoder, &mut self.shadow_atlas)? {
            inputs.shadow_atlas = atlas;
        }
        peel.encode(context, encoder, (&mut self.layers, view.size), &mut inputs)?;
        glass.encode_backdrop(context, encoder, (&mut self.backdrop, view), &self.ground_map, &mut inputs)?;

        let clear = background.map(|background| clear_color(background, !attachments.shader_encodes_srgb()));
        let destination = Destination { target, clear, may_submit: owner == Owner::Renderer };
        let mut pass = opaque.encode(context, encoder, destination, &context.lighting(&inputs));
        glass.draw(context, &mut pass);
        ground.inspect(|ground| ground.draw(context, &mut pass, &self.ground_map));
        layer_cameras.iter().rev().for_each(|&camera| blend.draw(context, &mut pass, camera));

        self.drawn_sky = wanted_sky.or(self.drawn_sky);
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
        (stage, target, crop): (Stage, &RenderTarget, Mat4),
        figures: &[Figure],
        view: &View,
    ) -> Result<Viewpoint, Error> {
        let Self { batches, placements, data, .. } = self;
        let viewpoint = viewpoint_of(view, figures);
        let mut camera = fitted_camera(&viewpoint, view.size, placements, None, true);
        let point_offsets = point_offsets(batches.points, placements.bounds, &camera, view);
        camera.clip_from_world = crop * camera.clip_from_world;
        camera.pixel *= Vec2::new(crop.x_axis.x, crop.y_axis.y);

        let mut planner =
            Planner::new(DrawLister { point_offsets, ..DrawLister::new(batches, placements, models) }, pipelines);
        let surfaces = SurfacesPass::plan(&mut planner, camera, stage);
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

/// What would vanish against the view's background if it were white.
fn contrast(view: &View, batches: &Batches, placements: &Placements) -> Contrast {
    if !matches!(view.background, Background::Color(color) if color.iter().all(|&code| code >= 230)) {
        return Contrast::None;
    }
    let size = placements.bounds.map_or(Vec3::ONE, |bounds| bounds.size().into());
    let is_thin = batches.objects.len() == 1 || size.min_element() <= 0.01 * size.max_element();
    if is_thin && batches.batches.iter().all(|batch| batch.convexity == Convexity::Flat) {
        Contrast::AlsoPlanes
    } else if batches.states.iter().any(|state| !state.topology.has_triangles()) {
        Contrast::PointsAndLines
    } else {
        Contrast::None
    }
}
