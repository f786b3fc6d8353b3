//! The uniform blocks of a frame. Each has the layout of the WGSL struct that its comment names.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec4};

use super::environment::ATLAS_TILES;

/// The shader's `Pass`: the camera that a pass draws with.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CameraUniform {
    pub clip_from_world: Mat4,
    pub eye: Vec4,
    pub depth_plane: Vec4,
    pub exposure: Vec4,
}

const _: () = assert!(size_of::<CameraUniform>() == 112);

/// The number of lights that the uniform block holds. With more, all are read from the frame table, which is slower.
pub(crate) const UNIFORM_LIGHTS: usize = 16;
/// The number of tiles in the shadow atlas.
pub(crate) const MAX_SHADOW_TILES: usize = 64;

/// The shader's `Light`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LightRecord {
    pub position: Vec4,
    pub power: Vec4,
    pub cone: Vec4,
    pub shadow: Vec4,
}

/// The shader's `ShadowTile`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ShadowTile {
    pub tile_from_world: Mat4,
    pub area: Vec4,
}

/// The shader's `Lighting`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Lighting {
    pub environment_tiles: [[f32; 4]; ATLAS_TILES],
    pub ground: Vec4,
    pub environment_turn: Vec4,
    pub environment_intensity: f32,
    pub light_count: u32,
    pub first_light_texel: u32,
    pub shadow_texel: f32,
    pub lights: [LightRecord; UNIFORM_LIGHTS],
    pub shadow_tiles: [ShadowTile; MAX_SHADOW_TILES],
}

const _: () = assert!(size_of::<Lighting>() == 16 * (11 + 3) + 64 * 16 + 80 * 64);
