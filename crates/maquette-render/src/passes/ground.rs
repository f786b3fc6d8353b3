//! The ground pass. The ground is an invisible shadow catcher under the figures.
//!
//! It shows the shadows of punctual lights, and that of the environment. That one is traced through the sky maps first,
//! into the ground map.

use glam::{Vec2, Vec3, Vec4};
use maquette_scene::view::{Background, ToneMap, corners};
use maquette_scene::{Bounds, Error};

use super::context::{Context, Planner};
use crate::pipeline::cache::ScreenId;
use crate::pipeline::fullscreen::begin_color_pass;
use crate::pipeline::keys::{ColorStage, GROUND_MAP_FORMAT, LightKinds, ScreenKey};
use crate::resources::frame_data::{CameraId, LightingInputs};
use crate::resources::targets::{clear_color, kept_texture};
use crate::resources::uniforms::{CameraUniform, Lighting};

/// The shader's `GROUND_MAP_SIDE` and `REACH`.
const GROUND_MAP_SIDE: u32 = 256;
const REACH: f32 = 3.0;

/// The position and size of the ground.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct GroundPlane {
    center: Vec3,
    /// Half the side of the part that has the environment's shadow.
    half_side: f32,
    /// That of the figures' top above the ground.
    height: f32,
}

impl GroundPlane {
    /// A plane a little below `bounds` or `level`, so that it does not z-fight with a model's flat underside.
    pub fn under(mut bounds: Bounds, level: Option<f32>) -> Self {
        bounds.min[1] = level.filter(|level| level.is_finite()).unwrap_or(bounds.min[1]);
        let size = Vec3::from(bounds.size());
        let half_side = (0.9 * size.x.hypot(size.z) + 0.7 * size.y.abs()).max(1e-12);
        let gap = 7e-4 * half_side;
        Self { center: Vec3::from(bounds.center()).with_y(bounds.min[1] - gap), half_side, height: size.y + 2.0 * gap }
    }

    pub fn fill(&self, uniform: &mut Lighting) {
        (uniform.ground, uniform.ground_height) = (self.center.extend(self.half_side), self.height);
    }

    pub fn bounds(&self) -> Bounds {
        let half_size = Vec3::new(1.0, 0.0, 1.0) * (REACH * self.half_side);
        Bounds { min: (self.center - half_size).into(), max: (self.center + half_size).into() }
    }
}

/// The shader's `Pass::background`. The shadow fades at the picture's edge unless the figures themselves cross it by far.
pub(super) fn background_uniform(camera: &CameraUniform, figures: Bounds, background: Background) -> Vec4 {
    let extent = |corner: Vec3| {
        let clip = camera.clip_from_world * corner.extend(1.0);
        Vec2::new(clip.x, clip.y).abs().max_element() / clip.w.max(1e-30)
    };
    let fade = (5.0 - corners(figures).map(extent).fold(0.0, f32::max)).clamp(0.0, 1.0);
    match (background, clear_color(background, true)) {
        (Background::Color(_), color) => Vec4::new(color.r as f32, color.g as f32, color.b as f32, fade),
        (Background::Transparent, _) => Vec3::ONE.extend(fade),
        _ => Vec3::splat(0.3).extend(0.0),
    }
}

/// The share of the environment's light that is hidden from the ground. It is kept from frame to frame.
#[derive(Default)]
pub(super) struct GroundMap(Option<wgpu::TextureView>);

impl GroundMap {
    /// `inputs` must have the sky maps as its shadow atlas.
    pub fn encode(
        &mut self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        (pipeline, camera): (ScreenId, CameraId),
        inputs: &LightingInputs,
    ) -> Result<(), Error> {
        let map = kept_texture(context.gpu, &mut self.0, "ground", [GROUND_MAP_SIDE; 2], GROUND_MAP_FORMAT)?;
        let mut pass = begin_color_pass(encoder, &map);
        context.bind(&mut pass, camera, &context.lighting(inputs));
        context.draw_screen(&mut pass, pipeline, 3);
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(super) struct GroundPass(ScreenId);

impl GroundPass {
    pub fn plan(planner: &mut Planner, stage: ColorStage, background: Background) -> Self {
        let ColorStage { attachments, lights, tone_map, .. } = stage;
        let holds_radiance = tone_map == ToneMap::None && !attachments.color.is_srgb();
        let for_srgb_blending = background == Background::Transparent && !holds_radiance;
        let lights = LightKinds { occlusion: false, ..lights };
        Self(planner.screen(ScreenKey::Ground { attachments, lights, for_srgb_blending }))
    }

    pub fn draw(&self, context: &Context, pass: &mut wgpu::RenderPass, GroundMap(map): &GroundMap) {
        let Context { gpu, layouts, .. } = context;
        let map = wgpu::BindingResource::TextureView(map.as_ref().unwrap_or(&layouts.blank));
        let group = gpu.bind(&layouts.sampled_texture, [map, wgpu::BindingResource::Sampler(&layouts.bilinear)]);
        pass.set_bind_group(2, &group, &[]);
        context.draw_screen(pass, self.0, 4);
    }
}
