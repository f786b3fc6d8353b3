//! The path tracer. It runs in compute shaders, on the material code of the rasteriser.

mod film;
mod kernels;
mod lights;
mod materials;
mod parts;
mod sampling;
mod shapes;
mod texels;
pub(crate) mod tracer;
mod tracing;
#[cfg(test)]
pub(crate) mod variants;
mod vertices;

use std::ops::ControlFlow;

use maquette_scene::view::{Figure, LinearPicture, TraceOptions, View, metered};
use maquette_scene::{Error, Finding, Severity, codes};

use self::kernels::{STORAGE_BUFFERS, STORAGE_TEXTURES};
use self::parts::Parts;
pub use self::tracing::Tracing;
use crate::device::gpu::Gpu;
use crate::draw::culling::Frustum;
use crate::passes::frame::FrameCounts;
use crate::renderer::Renderer;

impl Renderer {
    /// Path-traces `figures`, and returns tone-mapped linear light as [`Renderer::render_linear`] does.
    ///
    /// `progress` is called about ten times a second with the share that is done. If it returns
    /// [`ControlFlow::Break`], the result is an error with the code `CANCELLED`.
    pub fn trace(
        &mut self,
        figures: &[Figure],
        view: &View,
        options: &TraceOptions,
        mut progress: impl FnMut(f32) -> ControlFlow<()>,
    ) -> Result<LinearPicture, Error> {
        let mut tracing = self.start_tracing(figures, view, options)?;
        while !tracing.is_finished() {
            tracing.advance()?;
            if progress(tracing.progress()).is_break() {
                return Err(Error::new("the job was cancelled").with_code(codes::CANCELLED));
            }
        }
        tracing.picture()
    }

    /// Prepares to path-trace `figures` piece by piece. The renderer is free for other work meanwhile.
    pub fn start_tracing(&mut self, figures: &[Figure], view: &View, options: &TraceOptions) -> Result<Tracing, Error> {
        options.validate()?;
        can_trace(&self.gpu)?;
        self.update(figures)?;
        let mut tracer = std::mem::take(&mut self.tracer);
        let view = metered(view, figures);
        let (frame, mut resources) = self.frame_and_resources();
        let (setting, parts) =
            (frame.setting(resources.models, figures, &view, true), Parts::of(figures, &frame.model_of));
        let (frustum, placements) = (Frustum::new(&setting.camera.clip_from_world), &frame.placements);
        let has_mesh_in_view = parts.triangles > 0 && placements.volumes.boxes.iter().any(|aabb| frustum.touches(aabb));
        frame.counts = FrameCounts { triangles: parts.triangles, has_mesh_in_view, ..FrameCounts::default() };
        let tracing = tracer.start(&mut resources, &parts, (&view, &setting, placements.bounds), options);
        self.tracer = tracer;
        if parts.leaves_out_lines {
            let message = "points and lines have no surface to trace, so they are left out";
            self.report(Finding::new(Severity::Warning, codes::POINTS_NOT_TRACED, "", message));
        }
        tracing
    }
}

fn can_trace(gpu: &Gpu) -> Result<(), Error> {
    // Direct3D 12 binds only two of each at feature level 11.0 with resource binding tier 1.
    let binds_enough = gpu.limits.max_storage_textures_per_shader_stage >= STORAGE_TEXTURES
        && gpu.limits.max_storage_buffers_per_shader_stage >= STORAGE_BUFFERS;
    let lack = match gpu.has_compute() {
        true if binds_enough => return Ok(()),
        true => format!("cannot bind {STORAGE_TEXTURES} storage textures and {STORAGE_BUFFERS} storage buffers"),
        false => "has no compute shaders".to_owned(),
    };
    let advice = match cfg!(target_os = "linux") {
        true => {
            "Choose Vulkan as the backend, with your GPU's Vulkan driver or Mesa's software one. On Debian and Ubuntu: \
             apt-get install mesa-vulkan-drivers libvulkan1"
        }
        false => "Choose another backend or adapter.",
    };
    let message = format!("{} {lack}, which path tracing needs. {advice}", gpu.adapter);
    Err(Error::new(message).with_code(codes::TRACING_UNSUPPORTED))
}
