// The fragment shader of the surfaces pass: the placement, depth, normal and base colour, for picking and for datasets.

@fragment
fn fragment(in: Varyings, @builtin(front_facing) front: bool) -> @location(0) vec4u {
    let s = read_surface(in, front);
    let depth = view_depth(s.position);
    let normal = vec3u(round(saturate(s.normal * 0.5 + 0.5) * vec3f(2046.0, 2046.0, 1022.0)));
    let color = vec3u(round(srgb_from_linear(saturate(s.color)) * 255.0));
    alpha_test(in, s.alpha);
    return vec4u(
        in.placement + 1u,
        bitcast<u32>(depth),
        normal.x | (normal.y << 11u) | (normal.z << 22u),
        color.r | (color.g << 8u) | (color.b << 16u) | 0xff000000u,
    );
}
