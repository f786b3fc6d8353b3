//! The ground pass. The ground is an invisible shadow catcher under the figures.
//!
//! It shows the shadows of punctual lights, and a soft shadow where the figures hide the sky. That one is computed
//! first, into the sky map, from a depth map of the figures' underside in tile 0 of the shadow atlas.

use std::collections::hash_map::Entry;

use glam::camera::rh::proj::directx;
use glam::{Mat4, Vec3, Vec4};
use maquette_scene::view::look_to;
use maquette_scene::{Bounds, Error};
use rustc_hash::FxHashMap;

use super::context::Context;
use crate::device::gpu::whole_view;
use crate::pipeline::fullscreen::{begin_color_pass, bufferless_pipeline};
use crate::pipeline::keys::{Attachments, LightKinds};
use crate::resources::frame_data::CameraId;
use crate::shaders::compose::ground_shader;

/// The shader's `SKY_MAP_SIDE` and `REACH`.
const SKY_MAP_SIDE: u32 = 192;
const REACH: f32 = 3.0;
const SKY_MAP_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R8Unorm;

/// The position and size of the ground.
#[derive(Clone, Copy)]
pub(super) struct GroundPlane {
    center: Vec3,
    /// Half the side of the part that has soft shadow.
    half_side: f32,
    height: f32,
}

impl GroundPlane {
    /// A plane a little below `bounds` or `level`, so that it does not z-fight with a model's flat underside.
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

    pub fn bounds(&self) -> Bounds {
        let half_size = Vec3::new(1.0, 0.0, 1.0) * (REACH * self.half_side);
        Bounds { min: (self.center - half_size).into(), max: (self.center + half_size).into() }
    }

    /// The world-to-clip matrix of an orthographic camera that looks straight up from the ground.
    pub fn underside_from_world(&self) -> Mat4 {
        let half = self.half_side;
        directx::orthographic(-half, half, -half, half, 0.0, self.height)
            * look_to(self.center, Vec3::Y, Vec3::Z).inverse()
    }
}

/// The ground's texture and pipelines, which are kept from frame to frame.
pub(super) struct GroundResources {
    sky_map: wgpu::TextureView,
    sky_group: wgpu::BindGroup,
    sky_pipeline: wgpu::RenderPipeline,
    pipelines: FxHashMap<(Attachments, LightKinds), wgpu::RenderPipeline>,
}

impl GroundResources {
    fn new(&Context { gpu, layouts, .. }: &Context) -> Result<Self, Error> {
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
        let sky_map = whole_view(&gpu.texture("sky map", [SKY_MAP_SIDE; 2], SKY_MAP_FORMAT, usage)?);
        let resources =
            [wgpu::BindingResource::TextureView(&sky_map), wgpu::BindingResource::Sampler(&layouts.bilinear)];
        let sky_group = gpu.bind(&layouts.sampled_texture, resources);
        let text = ground_shader(LightKinds { shadows: true, ..LightKinds::default() }, true)?;
        let groups = [Some(&layouts.pass), Some(&layouts.lighting)];
        let sky_pipeline = bufferless_pipeline(gpu, &text, &groups, SKY_MAP_FORMAT.into(), None);
        Ok(Self { sky_map, sky_group, sky_pipeline, pipelines: FxHashMap::default() })
    }
}

pub(super) struct GroundPass<'a> {
    resources: &'a mut GroundResources,
    lights: LightKinds,
}

impl<'a> GroundPass<'a> {
    /// Computes the sky map, if there is an environment. `lighting` must hold the finished shadow atlas.
    pub fn encode_sky_map(
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        kept: &'a mut Option<GroundResources>,
        (camera, lighting): (CameraId, &wgpu::BindGroup),
        lights: LightKinds,
    ) -> Result<Self, Error> {
        let resources = kept.take().map_or_else(|| GroundResources::new(context), Ok)?;
        if lights.environment {
            let mut pass = begin_color_pass(encoder, &resources.sky_map);
            context.bind(&mut pass, camera, lighting);
            pass.set_pipeline(&resources.sky_pipeline);
            pass.draw(0..3, 0..1);
        }
        Ok(Self { resources: kept.insert(resources), lights })
    }

    /// Draws the ground in `pass`, whose target has `attachments`.
    pub fn draw(
        &mut self,
        &Context { gpu, layouts, .. }: &Context,
        pass: &mut wgpu::RenderPass,
        attachments: Attachments,
    ) -> Result<(), Error> {
        let (GroundResources { pipelines, sky_group, .. }, key) = (&mut *self.resources, (attachments, self.lights));
        let pipeline = match pipelines.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
                let groups = [Some(&layouts.pass), Some(&layouts.lighting), Some(&layouts.sampled_texture)];
                let target = wgpu::ColorTargetState { blend, ..attachments.color.into() };
                let text = ground_shader(self.lights, false)?;
                slot.insert(bufferless_pipeline(gpu, &text, &groups, target, Some(attachments)))
            }
        };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(2, &*sky_group, &[]);
        pass.draw(0..4, 0..1);
        Ok(())
    }
}
