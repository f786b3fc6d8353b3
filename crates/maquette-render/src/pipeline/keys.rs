//! The keys of the pipeline cache: everything in which one mesh pipeline can differ from another.

use maquette_scene::view::{Show, ToneMap};
use maquette_scene::{Topology, VertexLayout};

use super::features::Features;

/// The format of the target of [`Stage::Surface`].
pub(crate) const SURFACE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;

/// The properties of a primitive's geometry that select its pipeline.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VertexShape {
    pub layout: VertexLayout,
    pub topology: Topology,
    /// The index format of a strip, which its pipeline must state.
    pub strip_indices: Option<wgpu::IndexFormat>,
    pub pooled: bool,
    pub morphed: bool,
    /// Whether any morph target is stored sparsely, so that the shader must search for a vertex's delta.
    pub sparse_morphs: bool,
    pub more_joints: bool,
}

/// The part of a pipeline key that comes from the model, as opposed to the pass.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Program {
    pub shape: VertexShape,
    pub features: Features,
    pub skinned: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ProgramId(pub u32);

/// Which fragments of a material a draw keeps.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    /// All of them, with no blending.
    Whole,
    /// The fragments of a blended material where alpha is one. They are drawn as opaque.
    OpaqueTexels,
    /// The other fragments of such a material, blended.
    TranslucentTexels,
    /// All fragments of a blended material whose alpha is below one everywhere.
    Translucent,
}

impl Phase {
    pub fn blends(self) -> bool {
        matches!(self, Self::TranslucentTexels | Self::Translucent)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sides {
    Front,
    Back,
    Both,
}

/// The formats and the sample count of a render target.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Attachments {
    pub color: wgpu::TextureFormat,
    pub depth: wgpu::TextureFormat,
    pub samples: u32,
    pub reversed_depth: bool,
}

impl Attachments {
    /// Whether the shader must encode to sRGB, because the target stores sRGB values in a linear format.
    pub fn shader_encodes_srgb(&self) -> bool {
        use wgpu::TextureFormat::{Bgra8Unorm, Rgb10a2Unorm, Rgba8Unorm};
        matches!(self.color, Rgba8Unorm | Bgra8Unorm | Rgb10a2Unorm)
    }

    pub fn depth_state(&self, writes: bool) -> wgpu::DepthStencilState {
        // With "or equal", the later of two surfaces in one plane shows, as a decal should.
        let compare =
            if self.reversed_depth { wgpu::CompareFunction::GreaterEqual } else { wgpu::CompareFunction::LessEqual };
        wgpu::DepthStencilState {
            format: self.depth,
            depth_write_enabled: Some(writes),
            depth_compare: Some(compare),
            stencil: wgpu::StencilState::default(),
            bias: wgpu::DepthBiasState::default(),
        }
    }
}

/// The kinds of light that a shader is built for.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct LightKinds {
    pub environment: bool,
    pub punctual: bool,
    /// With exactly one light the shader has no loop, in which a software rasteriser would gather each uniform per
    /// lane.
    pub single: bool,
    pub only_directional: bool,
    /// There are more lights than the uniform block holds, so they are read from the frame table.
    pub many: bool,
    pub shadows: bool,
}

/// What a mesh pipeline writes: shaded colour, shadow depth, or the surface data for picking and datasets.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Stage {
    Color { attachments: Attachments, lights: LightKinds, tone_map: ToneMap, show: Option<Show> },
    Shadow,
    Surface,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PipelineKey {
    pub program: ProgramId,
    pub stage: Stage,
    pub phase: Phase,
    pub sides: Sides,
    pub mirrored: bool,
}
