//! The blend pass: alpha-blended surfaces, drawn once for each depth layer.
//!
//! Within a layer they are sorted back to front by the centres of their bounding boxes.

use std::cmp::Reverse;

use glam::Vec4;

use super::context::{Context, Planner};
use crate::draw::batches::{Batch, DrawState};
use crate::draw::culling::Frustum;
use crate::draw::lists::DrawList;
use crate::draw::recorder::DrawQueue;
use crate::pipeline::keys::{ColorStage, Phase, Sides, Stage};
use crate::resources::frame_data::CameraId;
use crate::resources::material::Opacity;

pub(super) struct BlendPass(DrawQueue);

impl BlendPass {
    /// The placements in `frustum` that have blended fragments, each with its batch.
    pub fn list<'a>(planner: &Planner<'a>, frustum: &Frustum) -> Vec<(&'a Batch, u32)> {
        planner.lister.visible(frustum, DrawState::is_blended)
    }

    /// `depth_plane` gives a point's distance in front of the camera.
    pub fn plan(planner: &mut Planner, mut blended: Vec<(&Batch, u32)>, depth_plane: Vec4, stage: ColorStage) -> Self {
        let lister = &mut planner.lister;
        // Of two placements with the same centre, the smaller is inside the larger and comes first. After that, the
        // file's order decides.
        blended.sort_by_cached_key(|&(_, placement)| {
            let size = lister.placements.volumes.boxes[placement as usize].half_size.element_sum();
            let depth = lister.placements.depth(placement, depth_plane);
            (Reverse(sort_key(depth)), sort_key(size), lister.batches.objects[placement as usize])
        });
        let mut list = DrawList::default();
        for placed @ (batch, _) in blended {
            let is_mixed = lister.state(batch).opacity == Opacity::Mixed;
            let phase = if is_mixed { Phase::TranslucentTexels } else { Phase::Translucent };
            // The back faces of a closed shape lie behind its front faces.
            if lister.sides(batch) == Sides::Both {
                lister.add_placement(&mut list, placed, phase, Sides::Back);
            }
            lister.add_placement(&mut list, placed, phase, Sides::Front);
        }
        Self(planner.queue(&list.draws, Stage::Color(stage)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Draws the fragments in the layer that `camera` names.
    pub fn draw(&self, context: &mut Context, pass: &mut wgpu::RenderPass, camera: CameraId) {
        context.cameras.set(pass, camera);
        context.meshes.record(pass, &self.0);
    }
}

/// An integer that sorts in the same order as `number`.
fn sort_key(number: f32) -> i32 {
    let bits = number.to_bits() as i32;
    if bits < 0 { bits ^ i32::MAX } else { bits }
}
