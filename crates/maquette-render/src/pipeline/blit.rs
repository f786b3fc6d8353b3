//! Copies one texture into another of any size and format, with filtering.

use super::fullscreen::{begin_color_pass, bufferless_pipeline};
use super::layouts::Layouts;
use crate::device::gpu::Gpu;
use crate::shaders::compose::BLIT;

pub(crate) struct Blit(wgpu::RenderPipeline);

impl Blit {
    pub fn new(gpu: &Gpu, layouts: &Layouts, target: wgpu::TextureFormat) -> Self {
        Self(bufferless_pipeline(gpu, BLIT, &[Some(&layouts.sampled_texture)], target.into(), None))
    }

    /// Fills `target` from the mipmaps of `source` that are nearest to it in size.
    pub fn encode(
        &self,
        gpu: &Gpu,
        layouts: &Layouts,
        encoder: &mut wgpu::CommandEncoder,
        source: &wgpu::TextureView,
        target: &wgpu::TextureView,
    ) {
        let source = [wgpu::BindingResource::TextureView(source), wgpu::BindingResource::Sampler(&layouts.trilinear)];
        let mut pass = begin_color_pass(encoder, target);
        pass.set_pipeline(&self.0);
        pass.set_bind_group(0, &gpu.bind(&layouts.sampled_texture, source), &[]);
        pass.draw(0..3, 0..1);
    }
}
