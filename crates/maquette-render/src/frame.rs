//! One frame, from figures to recorded passes: shadows, the picture behind glass, then the picture itself.

use bytemuck::Zeroable;
use glam::{Mat4, Vec3A, Vec4};
use maquette_scene::{Bounds, Error, Finding, LightKind, Severity};

use crate::backdrop::Backdrop;
use crate::batches::Resources;
use crate::draws::{Frustum, Lister};
use crate::encode::{Canvas, Recorder, Staged, depth_pass};
use crate::frame_data::{FrameData, PassUniform};
use crate::framing::corners;
use crate::ground::{Floor, Ground};
use crate::keys::{LightKinds, Stage};
use crate::lights::{self, LightRecord, Lighting, UNIFORM_LIGHTS};
use crate::placements::{Placements, Presence};
use crate::shadows::{self, ShadowPlan};
use crate::{Environment, Figure, Framing, Renderer, Show, ToneMap, View, Viewpoint};

/// Whose the encoder and the canvas are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Owner {
    /// The canvas is cleared, and the start of the frame may be submitted before its end is recorded.
    Renderer,
    Caller {
        clear: bool,
    },
}

/// A frame's light, as the shaders take it.
struct Light {
    uniform: Lighting,
    records: Vec<LightRecord>,
    environment: Environment,
    kinds: LightKinds,
    shadows: ShadowPlan,
    floor: Option<Floor>,
}

impl Renderer {
    /// Brings models, batches and placements up to date. Gives each figure's model.
    pub(crate) fn follow(&mut self, figures: &[Figure]) -> Result<Vec<usize>, Error> {
        self.gpu.check()?;
        let model_of =
            figures.iter().map(|figure| self.model_of(figure.pose.scene())).collect::<Result<Vec<_>, _>>()?;
        let Self { gpu, layouts, pipelines, models, .. } = self;
        let is_new = self.batches.update(&mut Resources { gpu, layouts, pipelines, models }, figures, &model_of)?;
        if self.placements.update(&self.batches, is_new, &self.models, figures) {
            self.data.forget_table();
        }
        Ok(model_of)
    }

    fn light(&mut self, view: &View, figures: &[Figure], model_of: &[usize]) -> Light {
        let mut lights = lights::gather(view, figures, &self.models, model_of);
        let casting = self.placements.bounds.filter(|_| view.shadows && view.show.is_none());
        let floor = casting.filter(|_| view.ground).map(|bounds| Floor::under(bounds, view.ground_level));
        let largest_side = if self.gpu.adapter.is_software { 2048 } else { 4096 };
        let underside = floor.filter(|_| view.environment.is_some()).map(|floor| floor.underside_from_world());
        let plan = |bounds| {
            shadows::plan(&mut lights, bounds, underside, largest_side.min(self.gpu.limits.max_texture_dimension_2d))
        };
        let shadows = casting.map(plan).unwrap_or_default();
        if shadows.unshadowed > 0 {
            let message = format!(
                "the shadow map has no room for the {} faintest lights; they cast no shadow",
                shadows.unshadowed
            );
            self.report(Finding::new(Severity::Warning, "LIGHTS_WITHOUT_SHADOW", "", message));
        }

        let environment = view.environment.clone().unwrap_or_else(Environment::dark);
        let records: Vec<_> = lights.iter().map(|light| light.record).collect();
        let mut uniform = Lighting {
            environment_tiles: environment.0.tiles,
            ground: floor.map_or(Vec4::ZERO, |floor| floor.uniform()),
            environment_intensity: view.environment_intensity,
            light_count: records.len() as u32,
            first_light_texel: FrameData::first_texel_after(&self.placements.table) as u32,
            shadow_texel: 1.0 / shadows.side.max(1) as f32,
            ..Lighting::zeroed()
        };
        uniform.lights.iter_mut().zip(&records).for_each(|(to, from)| *to = *from);
        uniform.shadow_tiles[..shadows.tiles.len()].copy_from_slice(&shadows.tiles);
        let kinds = LightKinds {
            environment: view.environment.is_some(),
            punctual: !records.is_empty(),
            single: records.len() == 1,
            only_suns: lights.iter().all(|light| light.kind == LightKind::Directional),
            many: records.len() > UNIFORM_LIGHTS,
            shadows: !records.is_empty() && !shadows.tiles.is_empty(),
        };
        Light { uniform, records, environment, kinds, shadows, floor }
    }

    /// Records a picture of the figures that were last followed, whose models are `model_of`.
    pub(crate) fn encode_picture(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        canvas: &Canvas,
        owner: Owner,
        (figures, model_of): (&[Figure], &[usize]),
        view: &View,
    ) -> Result<(), Error> {
        if view.show == Some(Show::Wireframe) && !self.gpu.device.features().contains(wgpu::Features::POLYGON_MODE_LINE)
        {
            return Err(Error::new(format!("{} cannot draw a wireframe", self.gpu.adapter)));
        }
        let light = self.light(view, figures, model_of);
        let attachments = canvas.attachments;
        let mut camera =
            camera(&viewpoint(view, figures), view.aspect(), &self.placements, light.floor, attachments.reversed_depth);
        camera.exposure.x = if view.show.is_some() { 1.0 } else { view.exposure };

        let Self { gpu, layouts, pipelines, models, batches, placements, data, .. } = self;
        let mut lister = Lister { batches, placements, models, instances: Vec::new() };
        let layers = lister.layers(&Frustum::new(&camera.clip_from_world), camera.depth_plane);
        let casters =
            light.shadows.tiles.iter().map(|tile| lister.unordered(&Frustum::new(&tile.tile_from_world), true));
        let casters: Vec<_> = casters.map(|draws| Staged::new(&draws, Stage::Shadow, batches, pipelines)).collect();

        let tone_map = if view.show.is_some() { ToneMap::None } else { view.tone_map };
        let stage = Stage::Color { attachments, lights: light.kinds, tone_map, show: view.show };
        let [mut opaque, glass, blended] =
            [&layers.opaque, &layers.glass, &layers.blended].map(|draws| Staged::new(draws, stage, batches, pipelines));
        let behind = Backdrop::attachments(attachments);
        let behind_glass = layers.behind_glass.as_ref().filter(|_| view.show.is_none()).map(|blended| {
            let stage = Stage::Color { attachments: behind, lights: light.kinds, tone_map: ToneMap::None, show: None };
            [&layers.opaque, blended].map(|draws| Staged::new(draws, stage, batches, pipelines))
        });
        pipelines.build(gpu, layouts);

        let many_lights = if light.kinds.many { bytemuck::cast_slice(&light.records) } else { &[][..] };
        data.write_table(gpu, &placements.table, many_lights)?;
        let tiles =
            light.shadows.tiles.iter().map(|tile| PassUniform { clip_from_world: tile.tile_from_world, ..camera });
        let passes: Vec<_> = [camera, PassUniform { exposure: Vec4::ONE, ..camera }].into_iter().chain(tiles).collect();
        let passes = data.write_passes(gpu, layouts, &passes);
        let shadow_map = (!casters.is_empty()).then(|| data.shadow_map(gpu, light.shadows.side));
        let lighting = data.write_lighting(gpu, layouts, &light.uniform, &light.environment, shadow_map.clone());
        let instances = &data.write_instances(gpu, &lister.instances);
        let mut recorder = Recorder { batches, models, pipelines, instances, draws: 0, triangles: 0 };

        if let Some(shadow_map) = &shadow_map {
            let mut pass = depth_pass(encoder, shadow_map);
            for (index, (tile, draws)) in light.shadows.tiles.iter().zip(&casters).enumerate() {
                pass.set_viewport(tile.area.x, tile.area.y, tile.area.z, tile.area.z, 0.0, 1.0);
                passes.set(&mut pass, 2 + index);
                recorder.record(&mut pass, draws);
            }
        }
        let mut lit = lighting(&layouts.blank);
        let bind = |pass: &mut wgpu::RenderPass, index, lit: &wgpu::BindGroup| {
            passes.set(pass, index);
            pass.set_bind_group(1, lit, &[]);
        };
        let mut ground = light.floor.map(|_| self.ground.get_or_insert_with(|| Ground::new(gpu, layouts)));
        if let Some(ground) = ground.as_ref().filter(|_| light.kinds.environment) {
            ground.encode_sky_map(encoder, |pass| bind(pass, 0, &lit));
        }
        let mut draw_ground = |pass: &mut wgpu::RenderPass, attachments| {
            ground.iter_mut().for_each(|ground| ground.draw(gpu, layouts, pass, attachments, light.kinds));
        };

        if let Some([opaque, blended]) = &behind_glass {
            let kept = self.backdrop.take().filter(|held| held.size == view.size && held.canvas.attachments == behind);
            let backdrop = self.backdrop.insert(kept.unwrap_or_else(|| Backdrop::new(gpu, layouts, view.size, behind)));
            let mut pass = backdrop.canvas.begin(encoder, Some(view.background.clear_color(true)));
            bind(&mut pass, 1, &lit);
            recorder.record(&mut pass, opaque);
            draw_ground(&mut pass, behind);
            recorder.record(&mut pass, blended);
            drop(pass);
            backdrop.encode_mipmaps(gpu, layouts, encoder);
            lit = lighting(&backdrop.whole);
        }

        let background = view.background.clear_color(!attachments.needs_encoding());
        let mut clear = (owner != Owner::Caller { clear: false }).then_some(background);
        // Mesa transforms all of a submission's vertices on one thread before its other threads fill any triangle.
        if owner == Owner::Renderer && gpu.adapter.is_software {
            for share in opaque.take_shares(8) {
                let mut pass = Canvas { resolve: None, ..canvas.clone() }.begin(encoder, clear.take());
                bind(&mut pass, 0, &lit);
                recorder.record(&mut pass, &share);
                drop(pass);
                gpu.queue.submit([
                    std::mem::replace(encoder, gpu.device.create_command_encoder(&Default::default())).finish()
                ]);
            }
        }
        let mut pass = canvas.begin(encoder, clear);
        bind(&mut pass, 0, &lit);
        recorder.record(&mut pass, &opaque);
        recorder.record(&mut pass, &glass);
        draw_ground(&mut pass, attachments);
        recorder.record(&mut pass, &blended);
        let is_blank = layers.opaque.is_empty() && layers.glass.is_empty() && layers.blended.is_empty();
        self.last_frame = (recorder.draws, recorder.triangles, is_blank);
        Ok(())
    }

    /// Records what lies at each pixel of the part of the view that `crop` blows up to fill the canvas.
    pub(crate) fn encode_surfaces(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        canvas: &Canvas,
        crop: Mat4,
        figures: &[Figure],
        view: &View,
    ) -> Result<Viewpoint, Error> {
        self.follow(figures)?;
        let viewpoint = viewpoint(view, figures);
        let mut camera = camera(&viewpoint, view.aspect(), &self.placements, None, true);
        camera.clip_from_world = crop * camera.clip_from_world;

        let Self { gpu, layouts, pipelines, models, batches, placements, data, .. } = self;
        let mut lister = Lister { batches, placements, models, instances: Vec::new() };
        let draws = lister.unordered(&Frustum::new(&camera.clip_from_world), false);
        let draws = Staged::new(&draws, Stage::Surface, batches, pipelines);
        pipelines.build(gpu, layouts);
        data.write_table(gpu, &placements.table, &[])?;
        let passes = data.write_passes(gpu, layouts, &[camera]);
        let instances = &data.write_instances(gpu, &lister.instances);

        let mut pass = canvas.begin(encoder, Some(wgpu::Color::TRANSPARENT));
        passes.set(&mut pass, 0);
        let mut recorder = Recorder { batches, models, pipelines, instances, draws: 0, triangles: 0 };
        recorder.record(&mut pass, &draws);
        self.last_frame = (recorder.draws, recorder.triangles, recorder.draws == 0);
        Ok(viewpoint)
    }
}

fn viewpoint(view: &View, figures: &[Figure]) -> Viewpoint {
    view.viewpoint.unwrap_or_else(|| {
        let mut framing = Framing::of(figures);
        let side = framing.best_side();
        if view.ground && view.shadows {
            framing.include_ground();
        }
        framing.viewpoint(side, Some(Framing::Y_FOV), view.aspect())
    })
}

/// The camera's numbers, with its clip planes as close to what is in view as they can be.
fn camera(
    viewpoint: &Viewpoint,
    aspect: f32,
    placements: &Placements,
    floor: Option<Floor>,
    reversed_depth: bool,
) -> PassUniform {
    let world_from_camera = Mat4::from_cols_array_2d(&viewpoint.world_from_camera);
    let camera_from_world = world_from_camera.inverse();
    let depth_plane = -camera_from_world.row(2);
    let depths = |bounds: Bounds| {
        let depths = corners(bounds).map(|corner| depth_plane.dot(corner.extend(1.0)));
        depths.clone().fold(f32::INFINITY, f32::min)..depths.fold(f32::NEG_INFINITY, f32::max)
    };
    let mut content = depths(placements.bounds.unwrap_or(Bounds::EMPTY));
    if content.start < 0.01 * content.end && viewpoint.has_perspective() {
        // The camera is among the things, so it matters which of them are in view.
        let frustum = Frustum::new(&(viewpoint.clip_from_camera(aspect, 1.0..2.0, false) * camera_from_world));
        let forward = Vec3A::from_vec4(depth_plane);
        let shown =
            placements.extents.iter().zip(&placements.presences).filter(|(_, presence)| **presence != Presence::Hidden);
        let in_view = shown.map(|(extent, _)| extent).filter(|extent| frustum.touches(extent));
        let nearest =
            in_view.map(|extent| forward.dot(extent.center) + depth_plane.w - forward.abs().dot(extent.reach));
        // What surrounds the camera would bring the plane to nothing, and cost all precision. It stops at a share of
        // the far one, unless that would cut something that lies wholly in front.
        let surrounding = 2e-5 * content.end;
        content.start = nearest.map(|depth| if depth > 0.0 { depth } else { surrounding }).fold(content.end, f32::min);
    }
    if let Some(floor) = floor {
        let ground = depths(floor.bounds());
        let [x, y] = viewpoint.half_extent(aspect);
        let under_eye = (world_from_camera.w_axis.y - floor.level()).abs() / (1.0 + x * x + y * y).sqrt();
        let nearest = if viewpoint.has_perspective() { ground.start.max(under_eye) } else { ground.start };
        content = content.start.min(nearest)..content.end.max(ground.end);
    }
    let clip_from_camera = viewpoint.clip_from_camera(aspect, viewpoint.clip_range(content), reversed_depth);
    let eye = if viewpoint.has_perspective() { world_from_camera.w_axis } else { world_from_camera.z_axis };
    PassUniform { clip_from_world: clip_from_camera * camera_from_world, eye, depth_plane, exposure: Vec4::ONE }
}
