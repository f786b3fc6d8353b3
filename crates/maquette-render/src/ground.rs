//! The unseen ground that catches a model's shadow.

use glam::camera::rh::proj::directx;
use glam::{Mat4, Vec3, Vec4};
use maquette_scene::Bounds;
use rustc_hash::FxHashMap;

use crate::encode::color_pass;
use crate::gpu::{Gpu, whole_view};
use crate::keys::{Attachments, LightKinds};
use crate::layouts::Layouts;
use crate::pipelines::plain_pipeline;
use crate::shader::ground_shader;
use crate::viewpoint::facing;

/// The shader's `SKY_MAP_SIDE` and `REACH`.
const SKY_MAP_SIDE: u32 = 192;
const REACH: f32 = 3.0;
const SKY_MAP_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R8Unorm;

/// Where the ground lies.
#[derive(Clone, Copy)]
pub(crate) struct Floor {
    center: Vec3,
    /// Half the side of the part that has soft shadow.
    half_side: f32,
    height: f32,
}

impl Floor {
    /// A little below `bounds`, so that it does not flicker against a model's flat underside.
    pub fn under(mut bounds: Bounds, level: Option<f32>) -> Self {
        bounds.min[1] = level.filter(|level| level.is_finite()).unwrap_or(bounds.min[1]);
        let size = Vec3::from(bounds.size());
        let footprint = size.x.hypot(size.z);
        let half_side = (0.95 * footprint + 0.15 * size.y).max(1e-12);
        let gap = 1e-3 * half_side;
        Self { center: Vec3::from(bounds.center()).with_y(bounds.min[1] - gap), half_side, height: size.y + 2.0 * gap }
    }

    pub fn uniform(&self) -> Vec4 {
        self.center.extend(self.half_side)
    }

    pub fn level(&self) -> f32 {
        self.center.y
    }

    pub fn bounds(&self) -> Bounds {
        let reach = Vec3::new(1.0, 0.0, 1.0) * (REACH * self.half_side);
        Bounds { min: (self.center - reach).into(), max: (self.center + reach).into() }
    }

    /// Looks straight up from the ground.
    pub fn underside_from_world(&self) -> Mat4 {
        let half = self.half_side;
        directx::orthographic(-half, half, -half, half, 0.0, self.height)
            * facing(self.center, Vec3::Y, Vec3::Z).inverse()
    }
}

pub(crate) struct Ground {
    sky_map: wgpu::TextureView,
    sky_group: wgpu::BindGroup,
    sky_pipeline: wgpu::RenderPipeline,
    pipelines: FxHashMap<(Attachments, LightKinds), wgpu::RenderPipeline>,
}

impl Ground {
    pub fn new(gpu: &Gpu, layouts: &Layouts) -> Self {
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
        let sky_map = whole_view(&gpu.texture("hidden sky", [SKY_MAP_SIDE; 2], SKY_MAP_FORMAT, usage));
        let resources =
            [wgpu::BindingResource::TextureView(&sky_map), wgpu::BindingResource::Sampler(&layouts.bilinear)];
        let text = ground_shader(LightKinds { shadows: true, ..LightKinds::default() }, true);
        let groups = [Some(&layouts.pass), Some(&layouts.lighting)];
        let sky_pipeline = plain_pipeline(gpu, &text, &groups, SKY_MAP_FORMAT.into(), None);
        Self {
            sky_group: gpu.bind(&layouts.picture, resources),
            sky_map,
            sky_pipeline,
            pipelines: FxHashMap::default(),
        }
    }

    /// Works out how much sky each point has lost. `bind` sets the pass's and the lighting's groups.
    pub fn encode_sky_map(&self, encoder: &mut wgpu::CommandEncoder, bind: impl FnOnce(&mut wgpu::RenderPass)) {
        let mut pass = color_pass(encoder, &self.sky_map);
        bind(&mut pass);
        pass.set_pipeline(&self.sky_pipeline);
        pass.draw(0..3, 0..1);
    }

    pub fn draw(
        &mut self,
        gpu: &Gpu,
        layouts: &Layouts,
        pass: &mut wgpu::RenderPass,
        attachments: Attachments,
        lights: LightKinds,
    ) {
        let pipeline = self.pipelines.entry((attachments, lights)).or_insert_with(|| {
            let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
            let groups = [Some(&layouts.pass), Some(&layouts.lighting), Some(&layouts.picture)];
            let target = wgpu::ColorTargetState { blend, ..attachments.color.into() };
            plain_pipeline(gpu, &ground_shader(lights, false), &groups, target, Some(attachments))
        });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(2, &self.sky_group, &[]);
        pass.draw(0..4, 0..1);
    }
}
