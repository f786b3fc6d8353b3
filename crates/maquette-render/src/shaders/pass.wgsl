// Bind group 0, which every pass has: its camera, and the frame table.

const PI = 3.14159265;
const TABLE_WIDTH = 2048u;

struct Pass {
    clip_from_world: mat4x4f,
    // A point for a perspective camera; for an orthographic one, the direction toward it, with w = 0.
    eye: vec4f,
    // The plane through the camera that gives the distance in front of it.
    depth_plane: vec4f,
    // Takes clip-space X and Y and the distance in front of the camera to the world.
    world_from_view: mat4x4f,
    // The linear colour that is assumed behind the ground, then how much its shadow fades at the picture's edge.
    background: vec4f,
    // The weights of the colour channels that a shadow map is drawn for.
    channel: vec4f,
    // The depth layer that is drawn and the last one, then the start of their range and one over its length.
    layer: vec4f,
    // A pixel's size in normalised device coordinates, and in the world where clip-space W is one.
    pixel: vec2f,
    pixel_in_world: f32,
    exposure: f32,
}

@group(0) @binding(0) var<uniform> this_pass: Pass;
// Placements, joint matrices, morph weights and lights. Unlike a uniform buffer, a texture can be large on every back end.
#if TRACED
@group(0) @binding(1) var frame_table: texture_storage_2d<rgba32uint, read>;
#else
@group(0) @binding(1) var frame_table: texture_2d<u32>;
#endif

fn table_place(index: u32) -> vec2u {
    return vec2u(index % TABLE_WIDTH, index / TABLE_WIDTH);
}

fn frame_integers(index: u32) -> vec4u {
#if TRACED
    return textureLoad(frame_table, table_place(index));
#else
    return textureLoad(frame_table, table_place(index), 0);
#endif
}

fn frame_floats(index: u32) -> vec4f {
    return bitcast<vec4f>(frame_integers(index));
}

fn max_component(v: vec3f) -> f32 {
    return max(v.x, max(v.y, v.z));
}

fn min_component(v: vec3f) -> f32 {
    return min(v.x, min(v.y, v.z));
}

fn view_depth(position: vec3f) -> f32 {
    return dot(this_pass.depth_plane, vec4f(position, 1.0));
}

// Clip-space W at a distance in front of the camera.
fn clip_w(depth: f32) -> f32 {
    return select(1.0, depth, this_pass.eye.w > 0.0);
}

// A texel's rank in its 4x4 block, from 0 to 1. Neighbours get ranks that are far apart (Bayer's matrix).
fn ordered_threshold(texel: vec2u) -> f32 {
    let mixed = texel.x ^ texel.y;
    let rank = ((mixed & 1u) << 3u) | ((texel.y & 1u) << 2u) | (mixed & 2u) | ((texel.y & 2u) >> 1u);
    return (f32(rank) + 0.5) / 16.0;
}

// `normalize` for a vector that may be zero, or so short that its square is.
fn safe_normalize(v: vec3f) -> vec3f {
    let scaled = v / max(max_component(abs(v)), 1e-30);
    return scaled * inverseSqrt(max(dot(scaled, scaled), 1e-12));
}

// `normalize` for a vector that is about one long, or else zero.
fn renormalize(v: vec3f) -> vec3f {
    return v * inverseSqrt(max(dot(v, v), 1e-20));
}
