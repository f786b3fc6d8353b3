//! The peel pass, which records the depths of the see-through surfaces at each pixel, one layer at a time.
//!
//! The glass and blend passes then draw their fragments layer by layer, from the farthest to the nearest, straight into
//! their multisampled targets. Where no two such surfaces can overlap, nothing is peeled.

use glam::Vec4;
use maquette_scene::Error;

use super::context::{Context, Planner};
use crate::draw::batches::DrawState;
use crate::draw::culling::Frustum;
use crate::draw::layers::Layers;
use crate::draw::lists::Draw;
use crate::draw::recorder::DrawQueue;
use crate::pipeline::keys::{Sides, Stage};
use crate::resources::frame_data::{CameraId, LightingInputs};
use crate::resources::targets::PingPong;
use crate::resources::uniforms::CameraUniform;

/// The layers that a texel has room for.
const MAX_RECORDED: usize = 7;

pub(super) struct PeelPass {
    layers: Layers,
    queue: DrawQueue,
    cameras: Vec<CameraId>,
}

impl PeelPass {
    pub fn plan(planner: &mut Planner, camera: &CameraUniform) -> Self {
        let frustum = &Frustum::new(&camera.clip_from_world);
        let placed = planner.lister.visible(frustum, DrawState::is_see_through);
        let layers = Layers::of(&planner.lister, &placed, camera);
        let has =
            |is_kind: fn(&DrawState) -> bool| placed.iter().any(|(batch, _)| is_kind(planner.lister.state(batch)));
        // The last layer is whatever lies behind the others. It is recorded only to tell blended surfaces from glass.
        let is_mixed = layers.count > 1 && has(|state| state.is_glass) && has(DrawState::is_blended);
        let passes = (layers.count - 1 + usize::from(is_mixed)).min(MAX_RECORDED);

        let draws = if passes > 0 { planner.lister.all(frustum, false, DrawState::is_see_through) } else { Vec::new() };
        let queue = planner.queue(&entering_faces(planner, draws), Stage::Peel);
        let mut peel = Self { layers, queue, cameras: Vec::new() };
        if passes > 0 {
            peel.cameras = peel.layer_cameras(planner, camera);
            peel.cameras.truncate(passes);
        }
        peel
    }

    pub fn has_layers(&self) -> bool {
        self.layers.count > 1
    }

    /// A copy of `camera` for each layer, from the nearest to the farthest.
    pub fn layer_cameras(&self, planner: &mut Planner, camera: &CameraUniform) -> Vec<CameraId> {
        let Layers { count, ref depths } = self.layers;
        let range = Vec4::new(0.0, (count - 1) as f32, depths.start, (depths.end - depths.start).recip());
        let for_layer = |layer| CameraUniform { layer: range.with_x(layer as f32), ..*camera };
        (0..count).map(|layer| planner.add_camera(for_layer(layer))).collect()
    }

    /// Records the layers into `inputs`.
    pub fn encode(
        &self,
        context: &mut Context,
        encoder: &mut wgpu::CommandEncoder,
        (kept, size): (&mut PingPong, [u32; 2]),
        inputs: &mut LightingInputs,
    ) -> Result<(), Error> {
        for (turn, &camera) in self.cameras.iter().enumerate() {
            let target = kept.target(context.gpu, turn, size, Stage::Peel.attachments())?;
            let mut pass = target.begin(encoder, Some(wgpu::Color::TRANSPARENT));
            context.bind(&mut pass, camera, &context.lighting(inputs));
            context.meshes.record(&mut pass, &self.queue);
            inputs.layers = target.color;
        }
        Ok(())
    }
}

/// `draws` without the back faces of volumes. The face where light enters a volume accounts for all of it.
pub(super) fn entering_faces(planner: &Planner, mut draws: Vec<Draw>) -> Vec<Draw> {
    let volumes = draws.iter_mut().filter(|draw| planner.lister.batches.states[draw.state as usize].has_volume);
    volumes.for_each(|draw| draw.sides = Sides::Front);
    draws
}
