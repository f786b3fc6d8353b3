//! The path tracer. It runs in compute shaders, on the material code of the rasteriser.

mod film;
mod kernels;
mod lights;
mod materials;
mod parts;
mod sampling;
mod shapes;
mod texels;
mod tracing;
mod vertices;

use std::ops::ControlFlow;

use bytemuck::Zeroable;
use glam::{Mat4, Vec2, Vec3};
use maquette_scene::view::{Background, Figure, LinearPicture, TraceOptions, View, Viewpoint, metered};
use maquette_scene::{Bounds, Error, Finding, Severity, codes};

use self::film::Film;
use self::kernels::{Job, Kernels, PathKey};
use self::lights::{Emitters, Surroundings};
use self::parts::Parts;
use self::shapes::Shapes;
use self::texels::Texels;
pub use self::tracing::Tracing;
use crate::device::gpu::{Gpu, whole_view};
use crate::draw::batches::Resources;
use crate::draw::lists::Frustum;
use crate::passes::frame::{FrameCounts, Setting};
use crate::renderer::Renderer;
use crate::resources::frame_data::{TABLE_WIDTH, table_texture};
use crate::resources::uniforms::Lighting;

/// What one traced picture leaves for the next to reuse.
#[derive(Default)]
pub(crate) struct Tracer {
    kernels: Option<Kernels>,
    shapes: Shapes,
    texels: Option<Texels>,
    surroundings: Option<Surroundings>,
}

impl Tracer {
    /// Drops all that refers to a model.
    pub fn forget_models(&mut self) {
        (self.shapes, self.texels) = Default::default();
    }
}

impl Renderer {
    /// Path-traces `figures`, and returns tone-mapped linear light as [`Renderer::render_linear`] does.
    ///
    /// `progress` is called about ten times a second with the share that is done. If it returns
    /// [`ControlFlow::Break`], the result is an error with the code `CANCELLED`.
    pub fn trace(
        &mut self,
        figures: &[Figure],
        view: &View,
        options: &TraceOptions,
        mut progress: impl FnMut(f32) -> ControlFlow<()>,
    ) -> Result<LinearPicture, Error> {
        let mut tracing = self.start_tracing(figures, view, options)?;
        while !tracing.is_finished() {
            tracing.advance()?;
            if progress(tracing.progress()).is_break() {
                return Err(Error::new("the job was cancelled").with_code(codes::CANCELLED));
            }
        }
        tracing.picture()
    }

    /// Prepares to path-trace `figures` piece by piece. The renderer is free for other work meanwhile.
    pub fn start_tracing(&mut self, figures: &[Figure], view: &View, options: &TraceOptions) -> Result<Tracing, Error> {
        options.validate()?;
        can_trace(&self.gpu)?;
        self.update(figures)?;
        let mut tracer = std::mem::take(&mut self.tracer);
        let view = metered(view, figures);
        let (frame, mut resources) = self.frame_and_resources();
        let (setting, parts) =
            (frame.setting(resources.models, figures, &view, true), Parts::of(figures, &frame.model_of));
        let (frustum, placements) = (Frustum::new(&setting.camera.clip_from_world), &frame.placements);
        let has_mesh_in_view = parts.triangles > 0 && placements.boxes.iter().any(|aabb| frustum.touches(aabb));
        frame.counts = FrameCounts { triangles: parts.triangles, has_mesh_in_view, ..FrameCounts::default() };
        let tracing = tracer.start(&mut resources, &parts, (&view, &setting, placements.bounds), options);
        self.tracer = tracer;
        if parts.leaves_out_lines {
            let message = "points and lines have no surface to trace, so they are left out";
            self.report(Finding::new(Severity::Warning, codes::POINTS_NOT_TRACED, "", message));
        }
        tracing
    }
}

fn can_trace(gpu: &Gpu) -> Result<(), Error> {
    if gpu.has_compute() {
        return Ok(());
    }
    let message = format!(
        "{} has no compute shaders, which path tracing needs. Choose Vulkan as the backend, with your GPU's Vulkan \
         driver or Mesa's software one. On Debian and Ubuntu: apt-get install mesa-vulkan-drivers libvulkan1",
        gpu.adapter
    );
    Err(Error::new(message).with_code(codes::TRACING_UNSUPPORTED))
}

impl Tracer {
    fn start(
        &mut self,
        Resources { gpu, layouts, models, .. }: &mut Resources,
        parts: &Parts,
        (view, setting, bounds): (&View, &Setting, Option<Bounds>),
        options: &TraceOptions,
    ) -> Result<Tracing, Error> {
        let kernels = self.kernels.get_or_insert_with(|| Kernels::new(gpu));
        let film = Film::new(gpu, kernels, view, options.denoise)?;
        let materials = materials::Materials::of(gpu, models, parts)?;
        let texels = match self.texels.take().filter(|texels| texels.sources == materials.images) {
            Some(texels) => texels,
            None => Texels::pack(gpu, kernels, &materials.images, &mut models[..])?,
        };
        let texels = self.texels.insert(texels);
        let shapes = self.shapes.update(gpu, parts, &materials.looks)?;
        let surroundings = match self.surroundings.take().filter(|held| held.atlas.holds(view.environment.as_ref())) {
            Some(held) => held,
            None => Surroundings::new(gpu, view.environment.as_ref())?,
        };
        let surroundings = self.surroundings.insert(surroundings);
        let ambient = surroundings.mean_radiance * view.environment_intensity;
        let emitters = Emitters::of(&shapes.emitters, &materials.radiances, ambient, bounds);

        let mut table = materials.table(texels, &emitters.densities);
        let mut append = |texels: &[[u32; 4]]| {
            table.extend_from_slice(texels);
            (table.len() - texels.len()) as u32
        };
        let records: Vec<_> = setting.lights.iter().map(|light| light.record).collect();
        let mut lighting = Lighting {
            environment_tiles: surroundings.atlas.tiles,
            environment_turn: Vec2::from_angle(view.environment_rotation),
            environment_intensity: view.environment_intensity,
            first_light_texel: append(bytemuck::cast_slice(&records)),
            ..Zeroable::zeroed()
        };
        setting.ground.inspect(|ground| ground.fill(&mut lighting));
        let Viewpoint { near, far, .. } = setting.viewpoint;
        let job = Job {
            size: view.size,
            seed: options.seed.wrapping_mul(0x9e37_79b1),
            bounces: options.bounces,
            near,
            far: far.min(1e30),
            lens_radius: options.aperture / 2.0,
            focus: options
                .focus
                .or_else(|| (options.aperture > 0.0).then(|| focus(parts.figures, view, setting, bounds)))
                .unwrap_or(1.0),
            root: shapes.root,
            pyramid: append(bytemuck::cast_slice(&surroundings.pyramid)),
            emitters: append(&emitters.texels),
            emitter_count: emitters.texels.len() as u32,
            environment_weight: std::f32::consts::PI * ambient,
            emitter_weight: emitters.irradiance,
            shows_environment: (view.background == Background::Environment).into(),
            casts_shadows: view.shadows.into(),
            is_transparent: (view.background == Background::Transparent).into(),
            light_count: records.len() as u32,
        };
        let frame_table =
            table_texture(gpu, "materials and lights", table.len() as u64, wgpu::TextureUsages::STORAGE_BINDING)?;
        table.resize(table.len().next_multiple_of(TABLE_WIDTH), [0; 4]);
        gpu.write_rows(&frame_table, 0, 0, bytemuck::cast_slice(&table));

        let key = PathKey {
            materials: materials.key,
            stack: shapes.stack,
            texels_width: texels.view.texture().width(),
            has_instances: shapes.has_instances,
            has_environment: view.environment.is_some(),
            has_lights: !records.is_empty(),
            has_emitters: !emitters.texels.is_empty(),
            has_ground: setting.ground.is_some(),
        };
        let uniforms = [bytemuck::bytes_of(&setting.camera), bytemuck::bytes_of(&lighting), bytemuck::bytes_of(&job)];
        let [camera, lighting, job] = uniforms.map(|bytes| kernels::constants(gpu, bytes));
        let view_of = wgpu::BindingResource::TextureView;
        let bilinear = wgpu::BindingResource::Sampler(&layouts.bilinear);
        let groups = [
            gpu.bind(&kernels.pass, [camera?.as_entire_binding(), view_of(&whole_view(&frame_table))]),
            gpu.bind(&kernels.lighting, [lighting?.as_entire_binding(), view_of(&surroundings.atlas.view), bilinear]),
            gpu.bind(&kernels.job, [job?.as_entire_binding(), view_of(&shapes.view), view_of(&texels.view)]),
        ];
        let paths = kernels.paths(gpu, key)?;
        gpu.check().map(|()| Tracing::new(gpu.clone(), paths, groups, film, options))
    }
}

/// The depth of what the middle of the picture shows, or else of the middle of the figures.
fn focus(figures: &[Figure], view: &View, setting: &Setting, bounds: Option<Bounds>) -> f32 {
    let (origin, direction) = setting.viewpoint.ray(view.size, view.size.map(|side| side as f32 / 2.0));
    let depth = |point: Vec3| setting.camera.depth_plane.dot(point.extend(1.0));
    let met = figures.iter().filter_map(|figure| {
        let world_from_scene = Mat4::from_cols_array_2d(&figure.transform);
        let back = world_from_scene.inverse();
        let hit = figure
            .pose
            .pick(back.transform_point3(origin.into()).into(), back.transform_vector3(direction.into()).into())?;
        Some(depth(world_from_scene.transform_point3(hit.position.into())))
    });
    met.reduce(f32::min).or(bounds.map(|bounds| depth(bounds.center().into()))).unwrap_or(1.0).max(1e-6)
}
