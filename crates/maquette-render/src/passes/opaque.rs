//! The opaque pass: every fragment that needs neither blending nor the picture behind it. It begins the render pass
//! that the glass, the ground and the blended surfaces are then drawn in.

use maquette_scene::view::Background;

use super::context::{Context, Planner};
use crate::draw::culling::Frustum;
use crate::draw::lists::Draw;
use crate::draw::recorder::DrawQueue;
use crate::pipeline::cache::ScreenId;
use crate::pipeline::keys::{ColorStage, ScreenKey, Stage};
use crate::resources::frame_data::CameraId;
use crate::resources::targets::RenderTarget;

/// The number of submissions that a software rasteriser gets the opaque draws in.
const SOFTWARE_SUBMISSIONS: u64 = 16;

pub(super) struct OpaquePass {
    queue: DrawQueue,
    camera: CameraId,
    /// What is drawn over the whole target afterwards.
    finish: Option<ScreenId>,
}

/// A render target, and how to begin drawing into it.
pub(super) struct Destination<'a> {
    pub target: &'a RenderTarget,
    /// The colour to clear to, or `None` to keep the target's colour and depth.
    pub clear: Option<wgpu::Color>,
    /// Whether the encoder is the renderer's own, so that its commands may be submitted before the frame is complete.
    pub may_submit: bool,
}

impl OpaquePass {
    /// The opaque draws in `frustum`. They are listed apart from `plan`, because the glass pass draws them too.
    pub fn list(planner: &mut Planner, frustum: &Frustum) -> Vec<Draw> {
        planner.lister.unblended(frustum, false)
    }

    /// `background` is what the target is cleared to, if it is.
    pub fn plan(
        planner: &mut Planner,
        draws: &[Draw],
        camera: CameraId,
        stage: ColorStage,
        background: Option<Background>,
    ) -> Self {
        let ColorStage { attachments, tone_map, lights, .. } = stage;
        let has_cut_outs = || planner.lister.batches.states.iter().any(|state| state.is_masked);
        let finish = match background {
            Some(Background::Environment) if lights.environment => {
                Some(ScreenKey::Background { attachments, tone_map })
            }
            // Alpha to coverage leaves a cut-out's coverage in the alpha of each sample that it keeps.
            Some(Background::Transparent) if attachments.samples > 1 && has_cut_outs() => {
                Some(ScreenKey::Solid { attachments })
            }
            _ => None,
        };
        Self { queue: planner.queue(draws, Stage::Color(stage)), camera, finish: finish.map(|key| planner.screen(key)) }
    }

    /// Records the draws, and returns the open render pass with the camera and `lighting` bound.
    pub fn encode<'e>(
        mut self,
        context: &mut Context,
        encoder: &'e mut wgpu::CommandEncoder,
        Destination { target, mut clear, may_submit }: Destination,
        lighting: &wgpu::BindGroup,
    ) -> wgpu::RenderPass<'e> {
        // The pieces of a draw count as one.
        let draws = context.meshes.draws + self.queue.len();
        // Mesa transforms all of a submission's vertices on one thread before its other threads fill any triangle.
        if !cfg!(target_family = "wasm") && may_submit && context.gpu.adapter.is_software {
            for chunk in self.queue.split_off_chunks(SOFTWARE_SUBMISSIONS, context.meshes.batches) {
                let mut pass = RenderTarget { resolve: None, ..target.clone() }.begin(encoder, clear.take());
                context.bind(&mut pass, self.camera, lighting);
                context.meshes.record(&mut pass, &chunk);
                drop(pass);
                context.gpu.queue.submit([std::mem::replace(encoder, context.gpu.encoder()).finish()]);
            }
        }
        let mut pass = target.begin(encoder, clear);
        context.bind(&mut pass, self.camera, lighting);
        context.meshes.record(&mut pass, &self.queue);
        context.meshes.draws = draws;
        self.finish.into_iter().for_each(|pipeline| context.draw_screen(&mut pass, pipeline, 3));
        pass
    }
}
