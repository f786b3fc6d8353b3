//! What every pass is given: a [`Planner`] to list its draws with, and then a [`Context`] to record them with.

use maquette_scene::Error;

use crate::device::gpu::Gpu;
use crate::draw::lists::{Draw, DrawLister};
use crate::draw::recorder::{DrawQueue, MeshRecorder};
use crate::pipeline::cache::{Pipelines, ScreenId};
use crate::pipeline::keys::{ScreenKey, Stage};
use crate::pipeline::layouts::Layouts;
use crate::resources::frame_data::{CameraGroup, CameraId, FrameData, LightingInputs};
use crate::resources::uniforms::{CameraUniform, LightRecord};

/// Collects the draws, pipelines and cameras of all of a frame's passes.
pub(super) struct Planner<'a> {
    pub lister: DrawLister<'a>,
    pipelines: &'a mut Pipelines,
    cameras: Vec<CameraUniform>,
}

impl<'a> Planner<'a> {
    pub fn new(lister: DrawLister<'a>, pipelines: &'a mut Pipelines) -> Self {
        Self { lister, pipelines, cameras: Vec::new() }
    }

    pub fn add_camera(&mut self, camera: CameraUniform) -> CameraId {
        self.cameras.push(camera);
        CameraId(self.cameras.len() - 1)
    }

    /// Requests the pipelines that `draws` need for `stage`.
    pub fn queue(&mut self, draws: &[Draw], stage: Stage) -> DrawQueue {
        DrawQueue::new(draws, stage, self.lister.batches, self.pipelines)
    }

    pub fn screen(&mut self, key: ScreenKey) -> ScreenId {
        self.pipelines.request_screen(key)
    }

    /// Builds the requested pipelines, and uploads the cameras, the instances and the frame table with `table_lights`.
    pub fn finish(
        self,
        gpu: &'a Gpu,
        layouts: &'a mut Layouts,
        data: &mut FrameData,
        table_lights: &[LightRecord],
    ) -> Result<Context<'a>, Error> {
        let Self { lister: DrawLister { batches, placements, models, instances, .. }, pipelines, cameras } = self;
        pipelines.build(gpu, layouts)?;
        data.write_table(gpu, &placements.table, bytemuck::cast_slice(table_lights))?;
        let (cameras, instances) =
            (data.write_cameras(gpu, layouts, &cameras)?, data.write_instances(gpu, &instances)?);
        let meshes = MeshRecorder { batches, models, pipelines, instances, draws: 0, triangles: 0 };
        Ok(Context { gpu, layouts, cameras, meshes })
    }
}

/// Records the commands of a frame whose passes are all planned.
pub(super) struct Context<'a> {
    pub gpu: &'a Gpu,
    pub layouts: &'a Layouts,
    pub cameras: CameraGroup,
    pub meshes: MeshRecorder<'a>,
}

impl Context<'_> {
    /// Sets the two bind groups that every lit draw needs.
    pub fn bind(&self, pass: &mut wgpu::RenderPass, camera: CameraId, lighting: &wgpu::BindGroup) {
        self.cameras.set(pass, camera);
        pass.set_bind_group(1, lighting, &[]);
    }

    /// Draws a pipeline that makes its own vertices: three for the whole target, or four for a quad.
    pub fn draw_screen(&self, pass: &mut wgpu::RenderPass, ScreenId(index): ScreenId, vertices: u32) {
        pass.set_pipeline(&self.meshes.pipelines.screens[index]);
        pass.draw(0..vertices, 0..1);
    }

    pub fn lighting(&self, inputs: &LightingInputs) -> wgpu::BindGroup {
        inputs.bind_group(self.gpu, self.layouts)
    }
}
