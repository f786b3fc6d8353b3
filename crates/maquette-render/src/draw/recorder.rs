//! Records mesh draws into a render pass, setting only the state that changes.

use std::ops::Range;

use maquette_scene::Topology;

use super::batches::Batches;
use super::lists::Draw;
use crate::pipeline::cache::Pipelines;
use crate::pipeline::keys::{PipelineKey, Stage};
use crate::resources::model::Model;

/// Draws, each with the index of its pipeline for one stage.
pub(crate) struct DrawQueue(Vec<(Draw, usize)>);

/// A chunk with fewer elements than this is not worth a separate submission.
const MIN_CHUNK_ELEMENTS: u64 = 30_000;

impl DrawQueue {
    pub fn new(draws: &[Draw], stage: Stage, batches: &Batches, pipelines: &mut Pipelines) -> Self {
        let mut last = None;
        let mut pipeline = |draw: &Draw| {
            let state = &batches.states[draw.state as usize];
            // Both sides cast shadows, so their winding does not matter.
            let mirrored = draw.mirrored && stage != Stage::Shadow;
            let program = if stage.is_depth_only() { state.shadow_program } else { state.program };
            let key = PipelineKey { program, stage, phase: draw.phase, sides: draw.sides, mirrored };
            last.filter(|&(known, _)| known == key).unwrap_or_else(|| *last.insert((key, pipelines.request(key)))).1
        };
        Self(draws.iter().map(|draw| (draw.clone(), pipeline(draw))).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Splits the draws into about `parts` chunks of equal work. It keeps the last chunk and returns the others.
    pub fn split_off_chunks(&mut self, parts: u64, batches: &Batches) -> Vec<Self> {
        let work = |(draw, _): &(Draw, usize)| draw.elements.len() as u64 * draw.instances.len() as u64;
        let chunk_work = (self.0.iter().map(work).sum::<u64>() / parts).max(MIN_CHUNK_ELEMENTS);
        let (mut chunks, mut taken) = (Vec::new(), 0);
        for draw in std::mem::take(&mut self.0).into_iter().flat_map(|(draw, pipeline)| {
            let is_list = batches.states[draw.state as usize].topology == Topology::Triangles;
            pieces(draw, chunk_work, is_list).map(move |piece| (piece, pipeline))
        }) {
            if taken >= chunk_work {
                chunks.push(Self(std::mem::take(&mut self.0)));
                taken = 0;
            }
            taken += work(&draw);
            self.0.push(draw);
        }
        chunks
    }
}

/// `draw` in pieces of about `work` elements, in the order in which it draws them. Only a list of triangles can be cut
/// inside an instance.
fn pieces(draw: Draw, work: u64, is_list: bool) -> impl Iterator<Item = Draw> {
    let (elements, instances) = (draw.elements.clone(), draw.instances.clone());
    let instances_each = work.div_ceil(elements.len().max(1) as u64).min(instances.len() as u64).max(1) as u32;
    let elements_each =
        if is_list { work.next_multiple_of(3) } else { u64::MAX }.min(elements.len().max(1) as u64) as u32;
    let cut = |all: Range<u32>, each: u32| {
        all.clone().step_by(each as usize).map(move |at| at..at.saturating_add(each).min(all.end))
    };
    cut(instances, instances_each).flat_map(move |instances| {
        let draw = Draw { instances, ..draw.clone() };
        cut(elements.clone(), elements_each).map(move |elements| Draw { elements, ..draw.clone() })
    })
}

/// Records draws, and counts them.
pub(crate) struct MeshRecorder<'a> {
    pub batches: &'a Batches,
    pub models: &'a [Model],
    pub pipelines: &'a Pipelines,
    pub instances: wgpu::Buffer,
    pub draws: usize,
    pub triangles: u64,
}

impl MeshRecorder<'_> {
    /// The caller sets the bind groups of the camera and the lighting first.
    pub fn record(&mut self, pass: &mut wgpu::RenderPass, DrawQueue(draws): &DrawQueue) {
        let (mut set_pipeline, mut set_material, mut set_deltas, mut set_buffers) = (None, None, None, None);
        if !draws.is_empty() {
            pass.set_vertex_buffer(0, self.instances.slice(..));
        }
        for (draw, index) in draws {
            let (state, pipeline) = (&self.batches.states[draw.state as usize], &self.pipelines.built[*index]);
            let model = &self.models[state.model];
            let binding = &model.geometry.bindings[draw.binding as usize];
            if set_pipeline.replace(index) != Some(index) {
                pass.set_pipeline(&pipeline.pipeline);
            }
            if pipeline.has_material && set_material.replace(state.material) != Some(state.material) {
                pass.set_bind_group(2, &self.batches.materials[state.material].bind_group, &[]);
            }
            if pipeline.has_deltas && set_deltas.replace(state.model) != Some(state.model) {
                pass.set_bind_group(3, model.deltas.as_ref(), &[]);
            }
            let buffers = (state.model, draw.binding, &pipeline.buffers);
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
