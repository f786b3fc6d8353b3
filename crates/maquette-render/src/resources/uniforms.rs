//! The uniform blocks of a frame. Each has the layout of the WGSL struct that its comment names.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3, Vec4};
use maquette_scene::view::LIGHT_SOURCES;

use super::environment::ATLAS_TILES;

/// The shader's `Pass`: the camera that a pass draws with.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CameraUniform {
    pub clip_from_world: Mat4,
    pub eye: Vec4,
    pub depth_plane: Vec4,
    pub world_from_view: Mat4,
    pub background: Vec4,
    pub channel: Vec4,
    pub layer: Vec4,
    pub pixel: Vec2,
    pub pixel_in_world: f32,
    pub exposure: f32,
}

impl CameraUniform {
    pub fn clip_w(&self, point: Vec3) -> f32 {
        self.clip_from_world.row(3).dot(point.extend(1.0))
    }
}

const _: () = assert!(size_of::<CameraUniform>() == 224);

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

/// The shader's `Source`.
#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SourceRecord {
    /// With the spread as its fourth number.
    pub toward: Vec4,
    pub across: Vec4,
    pub power: Vec4,
}

/// The shader's `Lighting`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Lighting {
    pub environment_tiles: [[f32; 4]; ATLAS_TILES],
    pub ground: Vec4,
    pub environment_turn: Vec2,
    pub shadow_texel: Vec2,
    pub occlusion: Vec4,
    pub sky: [Vec4; 2],
    pub sky_tile: Vec4,
    pub environment_intensity: f32,
    pub light_count: u32,
    pub first_light_texel: u32,
    pub ground_height: f32,
    pub sources: [SourceRecord; LIGHT_SOURCES + 1],
    pub lights: [LightRecord; UNIFORM_LIGHTS],
    pub shadow_tiles: [ShadowTile; MAX_SHADOW_TILES],
}

const _: () = assert!(size_of::<Lighting>() == 16 * (11 + 7) + 48 * 17 + 64 * 16 + 80 * 64);
