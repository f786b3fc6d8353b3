//! The surfaces pass: numbers about the nearest surface at each pixel, for picking and for datasets.

use super::context::{Context, Planner};
use crate::draw::culling::Frustum;
use crate::draw::recorder::DrawQueue;
use crate::pipeline::keys::Stage;
use crate::resources::frame_data::CameraId;
use crate::resources::targets::RenderTarget;
use crate::resources::uniforms::CameraUniform;

pub(super) struct SurfacesPass {
    queue: DrawQueue,
    camera: CameraId,
}

impl SurfacesPass {
    pub fn plan(planner: &mut Planner, camera: CameraUniform, stage: Stage) -> Self {
        let draws = planner.lister.all(&Frustum::new(&camera.clip_from_world), false, |_| true);
        Self { queue: planner.queue(&draws, stage), camera: planner.add_camera(camera) }
    }

    pub fn encode(&self, context: &mut Context, encoder: &mut wgpu::CommandEncoder, target: &RenderTarget) {
        let mut pass = target.begin(encoder, Some(wgpu::Color::TRANSPARENT));
        context.cameras.set(&mut pass, self.camera);
        context.meshes.record(&mut pass, &self.queue);
    }
}
