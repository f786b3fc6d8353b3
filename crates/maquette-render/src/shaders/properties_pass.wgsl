// The fragment shader that writes roughness, metalness and emission, for datasets.

@fragment
fn fragment(in: Varyings, @builtin(front_facing) front: bool) -> @location(0) vec4u {
    let s = read_surface(in, front);
    var metallic = s.metallic;
#if SPECULAR_GLOSSINESS
    // The metalness for which a mix of a dielectric and a metal has these diffuse and specular colours.
    let f0 = max_component(s.f0);
    let b = max_component(s.color) * (1.0 - f0) / 0.96 + f0 - 0.08;
    metallic = select((sqrt(max(b * b + 0.16 * (f0 - 0.04), 0.0)) - b) / 0.08, 0.0, f0 <= 0.04);
#endif
    let shares = vec2u(round(saturate(vec2f(s.roughness, metallic)) * 65535.0));
    alpha_test(in, s.alpha);
    return vec4u(bitcast<vec3u>(s.emissive), shares.x | (shares.y << 16u));
}
