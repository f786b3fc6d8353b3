//! All that one pipeline differs from another in.

use crate::features::Features;
use crate::prepare::geometry::Shape;
use crate::{Show, ToneMap};

/// What a pipeline needs to know of a model.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Program {
    pub shape: Shape,
    pub features: Features,
    pub skinned: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ProgramId(pub u32);

/// Which fragments of a material a draw is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    Whole,
    /// Those of a blended material whose alpha is one. They are drawn as opaque.
    SolidParts,
    /// The rest of such a material.
    TranslucentParts,
    /// All of a blended material that is solid nowhere.
    Translucent,
}

impl Phase {
    pub fn blends(self) -> bool {
        matches!(self, Self::TranslucentParts | Self::Translucent)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sides {
    Front,
    Back,
    Both,
}

/// The attachments of a pass.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Attachments {
    pub color: wgpu::TextureFormat,
    pub depth: wgpu::TextureFormat,
    pub samples: u32,
    pub reversed_depth: bool,
}

impl Attachments {
    /// Whether the target stores sRGB codes without making them itself.
    pub fn needs_encoding(&self) -> bool {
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
    /// One light needs no loop, whose every read a software rasteriser would gather lane by lane.
    pub single: bool,
    pub only_suns: bool,
    pub many: bool,
    pub shadows: bool,
}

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
