// The fragment shader that records what ambient occlusion needs: depth, the smooth normal and the triangle's own.

// An octahedral direction in 16 bits.
fn packed_direction(direction: vec3f) -> u32 {
    let flat = direction.xy / max(dot(abs(direction), vec3f(1.0)), 1e-20);
    let folded = (1.0 - abs(flat.yx)) * select(vec2f(1.0), vec2f(-1.0), flat < vec2f(0.0));
    let bytes = vec2u(select(flat, folded, direction.z < 0.0) * 127.0 + 127.5);
    return bytes.x | (bytes.y << 8u);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec2u {
    let to_eye = this_pass.eye.xyz - in.position * this_pass.eye.w;
    let across = cross(safe_normalize(dpdx(in.position)), safe_normalize(dpdy(in.position)));
    let face = select(across, -across, dot(across, to_eye) < 0.0);
#if NORMAL
    let normal = select(in.normal, -in.normal, dot(in.normal, face) < 0.0) + face * 1e-4;
#else
    let normal = face;
#endif
#if MATERIAL
    alpha_test(in, base_color(in).a);
#endif
    return vec2u(bitcast<u32>(view_depth(in.position)), packed_direction(normal) | (packed_direction(face) << 16u));
}
