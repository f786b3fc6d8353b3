// The fragment shader of the shadow pass. Translucent casters are dithered in 4x4 blocks, which the shadow filter averages.

fn ordered_threshold(texel: vec2u) -> f32 {
    let mixed = texel.x ^ texel.y;
    let rank = ((mixed & 1u) << 3u) | ((texel.y & 1u) << 2u) | (mixed & 2u) | ((texel.y & 2u) >> 1u);
    return (f32(rank) + 0.5) / 16.0;
}

@fragment
fn fragment(in: Varyings) {
    let base = base_color(in);
    var blocked = 1.0;
#if BLEND
    blocked = base.a;
#endif
#if TRANSMISSION
    // Even clear glass reflects some light away, and bends more.
    let metallic = material.metallic * map_metallic_roughness(in).b;
    let passed = material.transmission * map_transmission(in).r * (1.0 - metallic) * dot(base.rgb, vec3f(0.85 / 3.0));
    blocked *= 1.0 - passed;
#endif
    alpha_test(base.a);
    // Each caster shifts the pattern, so that two of them block more than one.
    if blocked < ordered_threshold(vec2u(in.clip.xy) + vec2u(in.placement, in.placement >> 2u)) { discard; }
}
