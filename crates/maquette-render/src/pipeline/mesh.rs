//! Builds the render pipeline for one kind of mesh draw.

use maquette_scene::view::Show;
use maquette_scene::{Component, Format, Topology};

use super::keys::{PipelineKey, Sides, Stage, VertexShape};
use crate::device::bind_layout::BindLayout;
use crate::device::gpu::Gpu;
use crate::shaders::compose::{self, MeshShader};

/// A cut-out's alpha chooses its samples, and must not make an opaque picture transparent.
const KEEP_GREATER_ALPHA: wgpu::BlendState = wgpu::BlendState {
    color: wgpu::BlendComponent::REPLACE,
    alpha: wgpu::BlendComponent {
        src_factor: wgpu::BlendFactor::One,
        dst_factor: wgpu::BlendFactor::One,
        operation: wgpu::BlendOperation::Max,
    },
};

#[derive(Clone)]
pub(crate) struct Pipeline {
    pub pipeline: wgpu::RenderPipeline,
    /// Which of a binding's vertex buffers it reads, for slot 1 and up. Slot 0 is the list of placements.
    pub buffers: Vec<usize>,
    pub has_material: bool,
    pub has_deltas: bool,
    pub topology: Topology,
}

pub(super) fn build(
    gpu: &Gpu,
    key: &PipelineKey,
    shape: &VertexShape,
    shader: &MeshShader,
    module: &wgpu::ShaderModule,
    groups: &[Option<&BindLayout>],
) -> Pipeline {
    let one_u32 = |shader_location| {
        vec![wgpu::VertexAttribute { format: wgpu::VertexFormat::Uint32, offset: 0, shader_location }]
    };
    let mut slots = vec![(4, wgpu::VertexStepMode::Instance, one_u32(compose::PLACEMENT_LOCATION))];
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
        slots.push((4, wgpu::VertexStepMode::Vertex, one_u32(compose::MEMBER_LOCATION)));
        buffers.push(shape.layout.strides.len());
    }
    let slots: Vec<_> = (slots.iter())
        .map(|&(array_stride, step_mode, ref attributes)| {
            Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
        })
        .collect();

    let attachments = key.stage.attachments();
    let show = if let Stage::Color(color) = key.stage { color.show } else { None };
    let blend = match shader.has_alpha_to_coverage {
        true => Some(KEEP_GREATER_ALPHA),
        false => key.phase.blends().then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
    };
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
            multisample: wgpu::MultisampleState {
                count: attachments.samples,
                alpha_to_coverage_enabled: shader.has_alpha_to_coverage,
                ..Default::default()
            },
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
        has_material: shader.has_material,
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
