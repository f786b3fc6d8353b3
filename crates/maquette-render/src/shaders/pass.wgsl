// Bind group 0, which every pass has: its camera, and the frame table.

const PI = 3.14159265;
const TABLE_WIDTH = 2048u;

struct Pass {
    clip_from_world: mat4x4f,
    // A point for a perspective camera; for an orthographic one, the direction toward it, with w = 0.
    eye: vec4f,
    // The plane through the camera that gives the distance in front of it.
    depth_plane: vec4f,
    exposure: f32,
}

@group(0) @binding(0) var<uniform> this_pass: Pass;
// Placements, joint matrices, morph weights and lights. Unlike a uniform buffer, a texture can be large on every back end.
@group(0) @binding(1) var frame_table: texture_2d<u32>;

fn table_place(index: u32) -> vec2u {
    return vec2u(index % TABLE_WIDTH, index / TABLE_WIDTH);
}

fn frame_integers(index: u32) -> vec4u {
    return textureLoad(frame_table, table_place(index), 0);
}

fn frame_floats(index: u32) -> vec4f {
    return bitcast<vec4f>(frame_integers(index));
}

fn max_component(v: vec3f) -> f32 {
    return max(v.x, max(v.y, v.z));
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
