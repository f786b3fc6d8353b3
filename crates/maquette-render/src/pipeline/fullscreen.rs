//! Pipelines whose vertex shader makes its own vertices: a full-screen triangle, or the ground's quad.

use maquette_scene::Error;

use super::keys::{Attachments, GROUND_MAP_FORMAT, ScreenKey};
use super::layouts::Layouts;
use crate::device::bind_layout::BindLayout;
use crate::device::gpu::Gpu;
use crate::shaders::compose;

pub(super) fn screen_pipeline(gpu: &Gpu, layouts: &Layouts, key: ScreenKey) -> Result<wgpu::RenderPipeline, Error> {
    let (text, attachments) = (compose::screen_shader(key)?, key.attachments());
    let mut target: wgpu::ColorTargetState = attachments.map_or(GROUND_MAP_FORMAT, |known| known.color).into();
    let mut groups = [Some(&layouts.pass), Some(&layouts.lighting), None];
    let mut depth = attachments.map(|attachments| (attachments, attachments.depth_state(false)));
    match key {
        ScreenKey::Ground { .. } => {
            target.blend = Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
            groups[2] = Some(&layouts.sampled_texture);
        }
        ScreenKey::Background { .. } | ScreenKey::GroundMap { .. } => {}
        // These run only where a surface has been drawn, so that the background costs nothing.
        ScreenKey::Occlusion { .. } | ScreenKey::Denoise { .. } | ScreenKey::Solid { .. } => {
            depth.iter_mut().for_each(|(_, state)| state.depth_compare = Some(wgpu::CompareFunction::NotEqual));
        }
    }
    if matches!(key, ScreenKey::Solid { .. }) {
        target.write_mask = wgpu::ColorWrites::ALPHA;
    }
    Ok(bufferless_pipeline(gpu, &text, &groups, target, depth))
}

/// A pipeline that draws a triangle strip. With `depth`, it tests depth and culls back faces.
pub(crate) fn bufferless_pipeline(
    gpu: &Gpu,
    text: &str,
    groups: &[Option<&BindLayout>],
    target: wgpu::ColorTargetState,
    depth: Option<(Attachments, wgpu::DepthStencilState)>,
) -> wgpu::RenderPipeline {
    let (attachments, depth_stencil) = depth.unzip();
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
            depth_stencil,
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
