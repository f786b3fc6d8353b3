//! The keys of the pipeline cache: everything in which one mesh pipeline can differ from another.

use maquette_scene::view::{Show, ToneMap};
use maquette_scene::{Topology, VertexLayout};

use super::features::Features;
use super::layouts::DEPTH_FORMAT;

/// The format of the target of [`Stage::Surface`] and [`Stage::Properties`].
pub(crate) const SURFACE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;
/// The format of the target of [`Stage::Peel`].
const LAYERS_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;
/// The format of the targets of [`Stage::Occluders`] and of the passes that compute occlusion from it.
const OCCLUSION_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rg32Uint;
pub(crate) const GROUND_MAP_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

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
    /// Whether any morph target moves colours or texture coordinates.
    pub morphs_paint: bool,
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
    pub cascades: bool,
    /// Coloured glass casts shadows, so each shadow map has a copy for each channel.
    pub tinted_shadows: bool,
    /// There is an occlusion map for the picture.
    pub occlusion: bool,
}

/// Which fragments of see-through surfaces a draw keeps.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum LayerTest {
    None,
    /// Those in the depth layer that the camera names.
    OneLayer,
    /// Those of them that are not in front of the nearest glass, or part of it.
    BehindGlass,
}

/// What is kept from being as pale as a white background.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Contrast {
    None,
    PointsAndLines,
    /// The whole scene is flat, so that no shading outlines it.
    AlsoPlanes,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ColorStage {
    pub attachments: Attachments,
    pub lights: LightKinds,
    pub tone_map: ToneMap,
    pub show: Option<Show>,
    pub layers: LayerTest,
    pub contrast: Contrast,
}

/// What a mesh pipeline writes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Stage {
    Color(ColorStage),
    Shadow,
    /// The data for picking and datasets.
    Surface,
    /// Roughness, metalness and emission, for datasets.
    Properties,
    /// Depth and normals, for ambient occlusion.
    Occluders {
        reversed_depth: bool,
    },
    /// The next depth layer of see-through surfaces.
    Peel,
}

impl Stage {
    /// Whether it needs a material only to know where there is a surface.
    pub fn is_depth_only(self) -> bool {
        !matches!(self, Self::Color(_)) && !self.is_data()
    }

    /// Whether it writes numbers about the nearest surface.
    pub fn is_data(self) -> bool {
        matches!(self, Self::Surface | Self::Properties)
    }

    /// A shadow pass has only the depth attachment.
    pub fn attachments(self) -> Attachments {
        let (color, reversed_depth) = match self {
            Self::Color(color) => return color.attachments,
            Self::Shadow => (SURFACE_FORMAT, false),
            Self::Surface | Self::Properties => (SURFACE_FORMAT, true),
            Self::Occluders { reversed_depth } => (OCCLUSION_FORMAT, reversed_depth),
            Self::Peel => (LAYERS_FORMAT, true),
        };
        Attachments { color, depth: DEPTH_FORMAT, samples: 1, reversed_depth }
    }
}

/// A pipeline that draws no mesh. Each is described by the pass of its name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum ScreenKey {
    Occlusion {
        attachments: Attachments,
        sky: bool,
        tinted: bool,
    },
    Denoise {
        attachments: Attachments,
    },
    GroundMap {
        tinted: bool,
    },
    /// With `for_srgb_blending`, its alpha is meant for a viewer that blends sRGB values, as browsers do.
    Ground {
        attachments: Attachments,
        lights: LightKinds,
        for_srgb_blending: bool,
    },
    Background {
        attachments: Attachments,
        tone_map: ToneMap,
    },
    Solid {
        attachments: Attachments,
    },
}

impl ScreenKey {
    /// The ground map has no depth attachment.
    pub fn attachments(self) -> Option<Attachments> {
        match self {
            Self::GroundMap { .. } => None,
            Self::Occlusion { attachments, .. }
            | Self::Denoise { attachments }
            | Self::Ground { attachments, .. }
            | Self::Background { attachments, .. }
            | Self::Solid { attachments } => Some(attachments),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PipelineKey {
    pub program: ProgramId,
    pub stage: Stage,
    pub phase: Phase,
    pub sides: Sides,
    pub mirrored: bool,
}
