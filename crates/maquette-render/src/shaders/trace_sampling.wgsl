// Low-discrepancy numbers, and directions drawn from them.

fn hashed(value: u32) -> u32 {
    var bits = (value ^ (value >> 16u)) * 0x21f0aaadu;
    bits = (bits ^ (bits >> 15u)) * 0x735a2d97u;
    return bits ^ (bits >> 15u);
}

// A permutation in which each bit depends only on those below it: Owen scrambling, on reversed bits.
fn scrambled(reversed: u32, seed: u32) -> u32 {
    var bits = reversed ^ (reversed * 0x3d20adeau);
    bits = (bits + seed) * ((seed >> 16u) | 1u);
    bits ^= bits * 0x05526c56u;
    return bits ^ (bits * 0x53a22864u);
}

// A point of the first two dimensions of Sobol's sequence, shuffled and scrambled by `stream` (Burley 2020).
// `reversed_index` is the sample's number with its bits reversed.
fn sobol(reversed_index: u32, stream: u32) -> vec2f {
    let seed = hashed(stream);
    let index = reverseBits(scrambled(reversed_index, seed));
    // The second dimension's matrix is Pascal's triangle.
    var second = index ^ ((index >> 1u) & 0x55555555u);
    second ^= (second >> 2u) & 0x33333333u;
    second ^= (second >> 4u) & 0x0f0f0f0fu;
    second ^= (second >> 8u) & 0x00ff00ffu;
    second ^= second >> 16u;
    let bits = reverseBits(vec2u(scrambled(index, seed * 0x9e3779b1u + 1u), scrambled(second, seed * 0x85ebca6bu + 2u)));
    return vec2f(vec2i(bits >> vec2u(8u))) / 16777216.0;
}

// What is left of a uniform number after it has chosen the interval from `start` that is `length` long.
fn reused(number: f32, start: f32, length: f32) -> f32 {
    return clamp((number - start) / max(length, 1e-20), 0.0, 0.9999999);
}

fn on_circle(turn: f32) -> vec2f {
    return vec2f(cos(2.0 * PI * turn), sin(2.0 * PI * turn));
}

// An orthonormal basis whose third axis is `normal` (Duff and others 2017).
fn basis_around(normal: vec3f) -> mat3x3f {
    let side = select(1.0, -1.0, normal.z < 0.0);
    let lean = normal.xy / (side + normal.z);
    let tangent = vec3f(1.0 - side * normal.x * lean.x, -side * normal.x * lean.y, -side * normal.x);
    return mat3x3f(tangent, cross(normal, tangent), normal);
}

// A visible normal of GGX, from a spherical cap (Dupuy and Benyoub 2023). `around` is a point of the unit circle.
fn visible_normal(frame: mat3x3f, to_eye: vec3f, alpha: vec2f, around: vec2f, height: f32) -> vec3f {
    let stretched = renormalize((to_eye * frame) * vec3f(alpha, 1.0));
    let z = (1.0 - height) * (1.0 + stretched.z) - stretched.z;
    let half = vec3f(around * sqrt(saturate(1.0 - z * z)), z) + stretched;
    return renormalize(frame * (half * vec3f(alpha, 1.0)));
}

// The density of the directions that `visible_normal` mirrors the eye into.
fn reflection_density(frame: mat3x3f, to_eye: vec3f, half: vec3f, alpha: vec2f) -> f32 {
    let seen = to_eye * frame;
    let stretched = (half * frame) / vec3f(alpha, 1.0);
    let root = max(dot(stretched, stretched), 1e-6);
    return 1.0 / (2.0 * PI * alpha.x * alpha.y * root * root * max(seen.z + length(seen * vec3f(alpha, 1.0)), 1e-6));
}

// Veach's power heuristic: the weight of a sample of density `own`, which another way would draw with density `other`.
fn mis_weight(own: f32, other: f32) -> f32 {
    let ratio = min(other / max(own, 1e-20), 1e15);
    return 1.0 / (1.0 + ratio * ratio);
}
