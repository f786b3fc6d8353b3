// A triangle that covers the target at the farthest depth.

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    let corner = vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
#if REVERSED_DEPTH
    return vec4f(corner, 0.0, 1.0);
#else
    return vec4f(corner, 1.0, 1.0);
#endif
}
