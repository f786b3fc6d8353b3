//! Pipelines, built on first use and shared by everything that differs only in data.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use maquette_scene::{Component, Format, Topology};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::gpu::Gpu;
use crate::group_layout::Layout;
use crate::keys::{Attachments, Phase, PipelineKey, Program, ProgramId, Sides, Stage};
use crate::layouts::{DEPTH_FORMAT, Layouts};
use crate::prepare::geometry::Shape;
use crate::shader::{self, MeshShader};
use crate::{Backend, Show};

pub(crate) const SURFACE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;

#[derive(Clone)]
pub(crate) struct Pipeline {
    pub pipeline: wgpu::RenderPipeline,
    /// Which of a binding's vertex buffers it reads, for slot 1 and up. Slot 0 is the list of placements.
    pub buffers: Vec<usize>,
    pub has_material: bool,
    pub has_deltas: bool,
    pub topology: Topology,
}

#[derive(Default)]
pub(crate) struct Pipelines {
    programs: Vec<Program>,
    program_ids: FxHashMap<Program, ProgramId>,
    indices: FxHashMap<PipelineKey, usize>,
    wanted: Vec<PipelineKey>,
    pub built: Vec<Pipeline>,
    shared: Arc<Shared>,
}

/// What the renderers of one device build only once between them.
#[derive(Default)]
struct Shared {
    modules: MadeOnce<String, wgpu::ShaderModule>,
    pipelines: MadeOnce<(Program, Stage, Phase, Sides, bool), Pipeline>,
}

type MadeOnce<K, V> = Mutex<FxHashMap<K, Arc<OnceLock<V>>>>;

/// Only threads that want the same thing wait for each other.
fn made_once<K: Eq + Hash, V: Clone>(made: &MadeOnce<K, V>, key: K, make: impl FnOnce() -> V) -> V {
    let slot = made.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
    slot.get_or_init(make).clone()
}

impl Pipelines {
    pub fn sibling(&self) -> Self {
        Self { shared: self.shared.clone(), ..Self::default() }
    }

    pub fn program(&mut self, program: Program) -> ProgramId {
        *self.program_ids.entry(program).or_insert_with_key(|program| {
            self.programs.push(program.clone());
            ProgramId(self.programs.len() as u32 - 1)
        })
    }

    /// Where the pipeline will be in `built`, after the next [`Pipelines::build`].
    pub fn request(&mut self, key: PipelineKey) -> usize {
        *self.indices.entry(key).or_insert_with(|| {
            self.wanted.push(key);
            self.built.len() + self.wanted.len() - 1
        })
    }

    /// Builds what was requested, on all cores.
    pub fn build(&mut self, gpu: &Gpu, layouts: &mut Layouts) {
        let with_layout = |key: PipelineKey| {
            let program = &self.programs[key.program.0 as usize];
            (key, program, layouts.material(gpu, program.features.binding_kinds()))
        };
        let jobs: Vec<_> = std::mem::take(&mut self.wanted).into_iter().map(with_layout).collect();
        let (layouts, Shared { modules, pipelines }) = (&*layouts, &*self.shared);
        let work = |(key, program, material): &(PipelineKey, &Program, Layout)| {
            made_once(pipelines, ((*program).clone(), key.stage, key.phase, key.sides, key.mirrored), || {
                let shader = shader::mesh_shader(program, key.stage, key.phase);
                let module = made_once(modules, shader.text.clone(), || shader::module(gpu, &shader.text));
                let lighting = matches!(key.stage, Stage::Color { .. }).then_some(&layouts.lighting);
                let (material, deltas) =
                    (shader.has_fragment.then_some(material), shader.has_deltas.then_some(&layouts.deltas));
                build(gpu, key, &program.shape, &shader, &module, &[Some(&layouts.pass), lighting, material, deltas])
            })
        };
        // OpenGL builds one at a time anyway, and is slow to move from thread to thread.
        if jobs.len() > 1 && gpu.adapter.backend != Backend::Gl {
            self.built.append(&mut jobs.par_iter().with_max_len(1).map(work).collect());
        } else {
            self.built.extend(jobs.iter().map(work));
        }
    }
}

/// A pipeline with no vertex buffers that draws a strip.
pub(crate) fn plain_pipeline(
    gpu: &Gpu,
    text: &str,
    groups: &[Option<&Layout>],
    target: wgpu::ColorTargetState,
    attachments: Option<Attachments>,
) -> wgpu::RenderPipeline {
    let (module, compilation_options) = (&shader::module(gpu, text), wgpu::PipelineCompilationOptions::default());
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
                // What has a depth is the ground, which is not seen from below.
                cull_mode: attachments.map(|_| wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: attachments.map(|attachments| attachments.depth_state(false)),
            multisample: wgpu::MultisampleState {
                count: attachments.map_or(1, |held| held.samples),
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

fn build(
    gpu: &Gpu,
    key: &PipelineKey,
    shape: &Shape,
    shader: &MeshShader,
    module: &wgpu::ShaderModule,
    groups: &[Option<&Layout>],
) -> Pipeline {
    let whole_number = |shader_location| {
        vec![wgpu::VertexAttribute { format: wgpu::VertexFormat::Uint32, offset: 0, shader_location }]
    };
    let mut slots = vec![(4, wgpu::VertexStepMode::Instance, whole_number(shader::PLACEMENT_LOCATION))];
    let mut buffers = Vec::new();
    for (buffer, &stride) in shape.layout.strides.iter().enumerate() {
        let inside = shader.inputs.iter().filter(|(_, placed)| placed.buffer == buffer);
        let attribute = |(location, placed): &(u32, maquette_scene::AttributeLayout)| wgpu::VertexAttribute {
            format: vertex_format(placed.format),
            offset: placed.offset as u64,
            shader_location: *location,
        };
        let attributes: Vec<_> = inside.map(attribute).collect();
        if !attributes.is_empty() {
            slots.push((stride as u64, wgpu::VertexStepMode::Vertex, attributes));
            buffers.push(buffer);
        }
    }
    if shape.pooled {
        slots.push((4, wgpu::VertexStepMode::Vertex, whole_number(shader::MEMBER_LOCATION)));
        buffers.push(shape.layout.strides.len());
    }
    let slots: Vec<_> = (slots.iter())
        .map(|&(array_stride, step_mode, ref attributes)| {
            Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
        })
        .collect();

    let own = |reversed_depth| Attachments { color: SURFACE_FORMAT, depth: DEPTH_FORMAT, samples: 1, reversed_depth };
    let (attachments, show) = match key.stage {
        Stage::Color { attachments, show, .. } => (attachments, show),
        Stage::Shadow => (own(false), None),
        Stage::Surface => (own(true), None),
    };
    let blend = key.phase.blends().then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
    let target = [Some(wgpu::ColorTargetState { blend, ..attachments.color.into() })];
    let targets = if key.stage == Stage::Shadow { &[][..] } else { &target };
    let as_lines = show == Some(Show::Wireframe) && shape.topology.has_triangles();
    let compilation_options = wgpu::PipelineCompilationOptions::default();
    let pipeline = gpu.pipeline(
        groups,
        wgpu::RenderPipelineDescriptor {
            label: Some("mesh"),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: compilation_options.clone(),
                buffers: &slots,
            },
            primitive: wgpu::PrimitiveState {
                topology: match shape.topology {
                    Topology::Points => wgpu::PrimitiveTopology::PointList,
                    Topology::Lines => wgpu::PrimitiveTopology::LineList,
                    Topology::LineStrip | Topology::LineLoop => wgpu::PrimitiveTopology::LineStrip,
                    Topology::Triangles | Topology::TriangleFan => wgpu::PrimitiveTopology::TriangleList,
                    Topology::TriangleStrip => wgpu::PrimitiveTopology::TriangleStrip,
                },
                strip_index_format: shape.strip_indices,
                front_face: if key.mirrored { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
                cull_mode: match key.sides {
                    Sides::Front => Some(wgpu::Face::Back),
                    Sides::Back => Some(wgpu::Face::Front),
                    Sides::Both => None,
                },
                polygon_mode: if as_lines { wgpu::PolygonMode::Line } else { wgpu::PolygonMode::Fill },
                ..Default::default()
            },
            depth_stencil: Some(attachments.depth_state(!key.phase.blends())),
            multisample: wgpu::MultisampleState { count: attachments.samples, ..Default::default() },
            fragment: shader.has_fragment.then_some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options,
                targets,
            }),
            multiview_mask: None,
            cache: None,
        },
    );
    Pipeline {
        pipeline,
        buffers,
        has_material: shader.has_fragment,
        has_deltas: shader.has_deltas,
        topology: shape.topology,
    }
}

/// Three 8- or 16-bit numbers are fetched as four.
pub(crate) fn vertex_format(format: Format) -> wgpu::VertexFormat {
    use wgpu::VertexFormat::*;
    let by_width = match (format.component, format.normalized) {
        (Component::I8, false) => [Sint8, Sint8x2, Sint8x4, Sint8x4],
        (Component::I8, true) => [Snorm8, Snorm8x2, Snorm8x4, Snorm8x4],
        (Component::U8, false) => [Uint8, Uint8x2, Uint8x4, Uint8x4],
        (Component::U8, true) => [Unorm8, Unorm8x2, Unorm8x4, Unorm8x4],
        (Component::I16, false) => [Sint16, Sint16x2, Sint16x4, Sint16x4],
        (Component::I16, true) => [Snorm16, Snorm16x2, Snorm16x4, Snorm16x4],
        (Component::U16, false) => [Uint16, Uint16x2, Uint16x4, Uint16x4],
        (Component::U16, true) => [Unorm16, Unorm16x2, Unorm16x4, Unorm16x4],
        (Component::U32, _) => [Uint32, Uint32x2, Uint32x3, Uint32x4],
        _ => [Float32, Float32x2, Float32x3, Float32x4],
    };
    by_width[usize::from(format.width.clamp(1, 4)) - 1]
}
