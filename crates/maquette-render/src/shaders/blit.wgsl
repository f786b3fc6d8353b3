// Resamples a texture to the size of the render target.

@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var trilinear: sampler;

struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varyings {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return Varyings(vec4f((uv - 0.5) * vec2f(2.0, -2.0), 0.0, 1.0), uv);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4f {
    return textureSample(source, trilinear, in.uv);
}
