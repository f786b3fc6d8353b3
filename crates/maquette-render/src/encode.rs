//! Begins passes and records draws, setting only the state that changes.

use maquette_scene::Topology;

use crate::batches::Batches;
use crate::draws::Draw;
use crate::gpu::{Gpu, texture_descriptor, whole_view};
use crate::keys::{Attachments, PipelineKey, Stage};
use crate::model::Model;
use crate::pipelines::Pipelines;

/// What a pass draws into.
#[derive(Clone)]
pub(crate) struct Canvas {
    pub color: wgpu::TextureView,
    pub resolve: Option<wgpu::TextureView>,
    pub depth: wgpu::TextureView,
    pub attachments: Attachments,
}

impl Canvas {
    /// The depth and the samples that are needed to draw into `result`.
    pub fn around(gpu: &Gpu, result: wgpu::TextureView, size: [u32; 2], attachments: Attachments) -> Self {
        let scratch = |label, format| {
            let descriptor = texture_descriptor(label, size, format, wgpu::TextureUsages::RENDER_ATTACHMENT);
            whole_view(
                &gpu.device
                    .create_texture(&wgpu::TextureDescriptor { sample_count: attachments.samples, ..descriptor }),
            )
        };
        let (color, resolve) = match attachments.samples {
            1 => (result, None),
            _ => (scratch("samples", attachments.color), Some(result)),
        };
        Self { color, resolve, depth: scratch("depth", attachments.depth), attachments }
    }

    /// With no `clear` colour, both colour and depth are kept.
    pub fn begin<'a>(&self, encoder: &'a mut wgpu::CommandEncoder, clear: Option<wgpu::Color>) -> wgpu::RenderPass<'a> {
        let farthest = if self.attachments.reversed_depth { 0.0 } else { 1.0 };
        // Discarding would have wgpu clear them again before their next use.
        let store = wgpu::StoreOp::Store;
        let color = wgpu::RenderPassColorAttachment {
            view: &self.color,
            depth_slice: None,
            resolve_target: self.resolve.as_ref(),
            ops: wgpu::Operations { load: clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear), store },
        };
        let depth_ops =
            Some(wgpu::Operations { load: clear.map_or(wgpu::LoadOp::Load, |_| wgpu::LoadOp::Clear(farthest)), store });
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops,
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }
}

pub(crate) fn color_pass<'a>(encoder: &'a mut wgpu::CommandEncoder, view: &wgpu::TextureView) -> wgpu::RenderPass<'a> {
    let color = wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: wgpu::Operations::default(),
    };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() })
}

pub(crate) fn depth_pass<'a>(encoder: &'a mut wgpu::CommandEncoder, view: &wgpu::TextureView) -> wgpu::RenderPass<'a> {
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Store });
    let depth = wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None };
    encoder
        .begin_render_pass(&wgpu::RenderPassDescriptor { depth_stencil_attachment: Some(depth), ..Default::default() })
}

/// Draws, each with the index of its pipeline for one stage.
pub(crate) struct Staged(Vec<(Draw, usize)>);

/// Fewer elements than this are not worth a submission of their own.
const LEAST_SHARE: u64 = 30_000;

impl Staged {
    pub fn new<'a>(
        draws: impl IntoIterator<Item = &'a Draw>,
        stage: Stage,
        batches: &Batches,
        pipelines: &mut Pipelines,
    ) -> Self {
        let mut last = None;
        let mut pipeline = |draw: &Draw| {
            let style = &batches.styles[draw.style as usize];
            // Both sides cast shadows, so their winding does not matter.
            let (program, mirrored) =
                if stage == Stage::Shadow { (style.shadow_program, false) } else { (style.program, draw.mirrored) };
            let key = PipelineKey { program, stage, phase: draw.phase, sides: draw.sides, mirrored };
            last.filter(|&(known, _)| known == key).unwrap_or_else(|| *last.insert((key, pipelines.request(key)))).1
        };
        Self(draws.into_iter().map(|draw| (draw.clone(), pipeline(draw))).collect())
    }

    /// Takes about `parts - 1` even shares of the work off its front, and keeps the last.
    pub fn take_shares(&mut self, parts: u64) -> Vec<Self> {
        let work = |(draw, _): &(Draw, usize)| draw.elements.len() as u64 * draw.instances.len() as u64;
        let share = (self.0.iter().map(work).sum::<u64>() / parts).max(LEAST_SHARE);
        let (mut shares, mut taken) = (Vec::new(), 0);
        for draw in std::mem::take(&mut self.0) {
            if taken >= share {
                shares.push(Self(std::mem::take(&mut self.0)));
                taken = 0;
            }
            taken += work(&draw);
            self.0.push(draw);
        }
        shares
    }
}

/// Records draws, and counts them.
pub(crate) struct Recorder<'a> {
    pub batches: &'a Batches,
    pub models: &'a [Model],
    pub pipelines: &'a Pipelines,
    pub instances: &'a wgpu::Buffer,
    pub draws: usize,
    pub triangles: u64,
}

impl Recorder<'_> {
    /// The pass's and the lighting's groups must be set.
    pub fn record(&mut self, pass: &mut wgpu::RenderPass, Staged(draws): &Staged) {
        let (mut set_pipeline, mut set_look, mut set_deltas, mut set_buffers) = (None, None, None, None);
        if !draws.is_empty() {
            pass.set_vertex_buffer(0, self.instances.slice(..));
        }
        for (draw, index) in draws {
            let (style, pipeline) = (&self.batches.styles[draw.style as usize], &self.pipelines.built[*index]);
            let model = &self.models[style.model];
            let binding = &model.geometry.bindings[draw.binding as usize];
            if set_pipeline.replace(index) != Some(index) {
                pass.set_pipeline(&pipeline.pipeline);
            }
            if pipeline.has_material && set_look.replace(style.look) != Some(style.look) {
                pass.set_bind_group(2, &self.batches.looks[style.look].bind_group, &[]);
            }
            if pipeline.has_deltas && set_deltas.replace(style.model) != Some(style.model) {
                pass.set_bind_group(3, model.deltas.as_ref(), &[]);
            }
            let buffers = (style.model, draw.binding, &pipeline.buffers);
            if set_buffers.replace(buffers) != Some(buffers) {
                for (slot, buffer) in (1..).zip(&pipeline.buffers) {
                    pass.set_vertex_buffer(slot, model.vertices.slice(binding.vertex_runs.start + buffer));
                }
                if let Some((run, format)) = binding.indices {
                    pass.set_index_buffer(model.indices.slice(run), format);
                }
            }
            match binding.indices {
                Some(_) => pass.draw_indexed(draw.elements.clone(), 0, draw.instances.clone()),
                None => pass.draw(draw.elements.clone(), draw.instances.clone()),
            }
            let triangles = match pipeline.topology {
                Topology::Triangles => draw.elements.len() / 3,
                Topology::TriangleStrip => draw.elements.len().saturating_sub(2),
                _ => 0,
            };
            self.draws += 1;
            self.triangles += triangles as u64 * draw.instances.len() as u64;
        }
    }
}
