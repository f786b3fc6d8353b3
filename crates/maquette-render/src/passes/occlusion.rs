//! The occlusion pass: how much of the environment's light is hidden from each opaque pixel.
//!
//! It draws the depth and the normals of the opaque surfaces, traces 16 rays for each pixel, and averages blocks of 4x4
//! pixels, whose rays differ. The colour passes then read the result.

use glam::Vec4;
use maquette_scene::Error;

use super::context::{Context, Planner};
use crate::device::gpu::Gpu;
use crate::draw::lists::Draw;
use crate::draw::recorder::DrawQueue;
use crate::pipeline::cache::ScreenId;
use crate::pipeline::keys::{Attachments, ScreenKey, Stage};
use crate::resources::frame_data::{CameraId, LightingInputs};
use crate::resources::targets::{PingPong, RenderTarget, kept_texture};

/// A larger picture gets its occlusion at a fraction of its size.
const MAX_TEXELS: u64 = 2_400_000;
const MAX_SOFTWARE_TEXELS: u64 = 600_000;

/// The size of the occlusion map for a picture of `size`.
#[derive(Clone, Copy)]
pub(super) struct OcclusionSize([u32; 2]);

impl OcclusionSize {
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        let most = if gpu.adapter.is_software { MAX_SOFTWARE_TEXELS } else { MAX_TEXELS };
        let step = ((u64::from(size[0]) * u64::from(size[1])) as f32 / most as f32).sqrt().ceil().max(1.0) as u32;
        Self(size.map(|side| side.div_ceil(step)))
    }

    pub fn uniform(self, picture: [u32; 2]) -> Vec4 {
        let [width, height] = self.0.map(|side| side as f32);
        Vec4::new(width / picture[0] as f32, height / picture[1] as f32, width, height)
    }
}

/// The textures that are kept from frame to frame.
#[derive(Default)]
pub(super) struct OcclusionMaps {
    steps: PingPong,
    result: Option<wgpu::TextureView>,
}

pub(super) struct OcclusionPass {
    occluders: DrawQueue,
    camera: CameraId,
    size: OcclusionSize,
    attachments: Attachments,
    trace: ScreenId,
    denoise: ScreenId,
}

impl OcclusionPass {
    /// `opaque` are the picture's opaque draws. `sky` says whether there are sky maps, and whether they are tinted.
    pub fn plan(
        planner: &mut Planner,
        opaque: &[Draw],
        (camera, reversed_depth): (CameraId, bool),
        size: OcclusionSize,
        sky: Option<bool>,
    ) -> Self {
        let (stage, states) = (Stage::Occluders { reversed_depth }, &planner.lister.batches.states);
        let has_faces = |draw: &&Draw| states[draw.state as usize].topology.has_triangles();
        let occluders = planner.queue(&Vec::from_iter(opaque.iter().filter(has_faces).cloned()), stage);
        let attachments = stage.attachments();
        let trace = planner.screen(ScreenKey::Occlusion { attachments, sky: sky.is_some(), tinted: sky == Some(true) });
        Self {
            occluders,
            camera,
            size,
            attachments,
            trace,
            denoise: planner.screen(ScreenKey::Denoise { attachments }),
        }
    }

    /// Returns the occlusion map. `inputs` must have the sky maps as its shadow atlas.
    pub fn encode(
        &self,
        context: &mut Context,
        encoder: &mut wgpu::CommandEncoder,
        kept: &mut OcclusionMaps,
        mut inputs: LightingInputs,
    ) -> Result<wgpu::TextureView, Error> {
        let (gpu, OcclusionSize(size), clear) = (context.gpu, self.size, Some(wgpu::Color::TRANSPARENT));
        let surfaces = kept.steps.target(gpu, 0, size, self.attachments)?;
        let noisy = kept.steps.target(gpu, 1, size, self.attachments)?;
        let color = kept_texture(gpu, &mut kept.result, "occlusion", size, self.attachments.color)?;
        let smooth = RenderTarget { color, ..noisy.clone() };

        let mut pass = surfaces.begin(encoder, clear);
        context.cameras.set(&mut pass, self.camera);
        context.meshes.record(&mut pass, &self.occluders);
        drop(pass);
        inputs.layers = surfaces.color.clone();
        for (source, target, pipeline) in [(&surfaces, &noisy, self.trace), (&noisy, &smooth, self.denoise)] {
            inputs.occlusion = source.color.clone();
            let mut pass = target.begin_with(encoder, clear, false);
            context.bind(&mut pass, self.camera, &context.lighting(&inputs));
            context.draw_screen(&mut pass, pipeline, 3);
        }
        Ok(smooth.color)
    }
}
