//! Pipelines whose vertex shader makes its own vertices: a full-screen triangle, or the ground's quad.

use super::keys::Attachments;
use crate::device::bind_layout::BindLayout;
use crate::device::gpu::Gpu;
use crate::shaders::compose;

/// A pipeline that draws a triangle strip. With `attachments`, it tests depth and culls back faces.
pub(crate) fn bufferless_pipeline(
    gpu: &Gpu,
    text: &str,
    groups: &[Option<&BindLayout>],
    target: wgpu::ColorTargetState,
    attachments: Option<Attachments>,
) -> wgpu::RenderPipeline {
    let (module, compilation_options) = (&compose::module(gpu, text), wgpu::PipelineCompilationOptions::default());
    gpu.pipeline(
        groups,
        wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: compilation_options.clone(),
                buffers: &[],
            },
            primitive: wgpu::PrimitiveState {
                topology: wgpu::PrimitiveTopology::TriangleStrip,
                cull_mode: attachments.map(|_| wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: attachments.map(|attachments| attachments.depth_state(false)),
            multisample: wgpu::MultisampleState {
                count: attachments.map_or(1, |attachments| attachments.samples),
                ..Default::default()
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options,
                targets: &[Some(target)],
            }),
            multiview_mask: None,
            cache: None,
        },
    )
}

/// Begins a pass that clears `view` and has no depth.
pub(crate) fn begin_color_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
) -> wgpu::RenderPass<'a> {
    let color = wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: wgpu::Operations::default(),
    };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() })
}
