// What all of the path tracer's kernels share: the picture's settings, and the sums of its samples.

const TILE = 8u;
const LUMINANCE = vec3f(0.2126, 0.7152, 0.0722);

struct Job {
    size: vec2u,
    seed: u32,
    bounces: u32,
    // The distances in front of the camera between which it sees, the radius of its lens, and where that is focused.
    near: f32,
    far: f32,
    lens_radius: f32,
    focus: f32,
    // The address of the BVH's root.
    root: u32,
    // Where the frame table has the pyramid of the environment's brightness, and the emissive triangles.
    pyramid: u32,
    emitters: u32,
    emitter_count: u32,
    // About what irradiance the environment and the emissive triangles give.
    environment_weight: f32,
    emitter_weight: f32,
    shows_environment: u32,
    casts_shadows: u32,
    is_transparent: u32,
    light_count: u32,
}

// It is no uniform, because Mesa compiles a shader that branches on one again for every dispatch.
@group(2) @binding(0) var<storage> job: Job;

// Radiance, then how many samples met a surface.
@group(3) @binding(0) var<storage, read_write> light_sums: array<vec4f>;
// What the background is multiplied by, then the number of samples.
@group(3) @binding(1) var<storage, read_write> backdrop_sums: array<vec4f>;
// The albedo of the first surface, then the square of the brightness.
@group(3) @binding(2) var<storage, read_write> albedo_sums: array<vec4f>;
// The normal of the first surface, then the number of rays.
@group(3) @binding(3) var<storage, read_write> normal_sums: array<vec4f>;

fn brightness(light: vec3f, backdrop: vec3f) -> f32 {
    return dot(light * this_pass.exposure + backdrop * max(this_pass.background.rgb, vec3f(0.02)), LUMINANCE);
}

// Eight neighbours in a row of a workgroup cover four by two pixels, so that their rays stay close together.
fn place_in_tile(lane: u32) -> vec2u {
    return vec2u((lane & 3u) | ((lane >> 2u) & 4u), ((lane >> 2u) & 3u) | ((lane >> 3u) & 4u));
}
