//! Puts all that a traced picture needs on the GPU, and keeps what the next one can reuse.

use bytemuck::Zeroable;
use glam::{Mat4, Vec2, Vec3};
use maquette_scene::view::{Background, Figure, TraceOptions, View, Viewpoint};
use maquette_scene::{Bounds, Error};

use super::film::Film;
use super::kernels::{self, Job, Kernel, Kernels, PathKey};
use super::lights::{Emitters, Surroundings};
use super::materials::Materials;
use super::parts::Parts;
use super::shapes::Shapes;
use super::texels::Texels;
use super::tracing::Tracing;
use crate::device::gpu::whole_view;
use crate::draw::batches::Resources;
use crate::passes::frame::Setting;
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

    pub(super) fn start(
        &mut self,
        Resources { gpu, layouts, models, .. }: &mut Resources,
        parts: &Parts,
        (view, setting, bounds): (&View, &Setting, Option<Bounds>),
        options: &TraceOptions,
    ) -> Result<Tracing, Error> {
        let kernels = self.kernels.get_or_insert_with(|| Kernels::new(gpu));
        let film = Film::new(gpu, kernels, view, options.denoise)?;
        let materials = Materials::of(gpu, models, parts)?;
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

        let mut table = materials.table(&texels.places, &emitters.densities);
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
        let (paths, _) = kernels.get(gpu, Kernel::Paths(key))?;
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
