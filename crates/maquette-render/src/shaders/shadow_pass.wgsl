// The fragment shader of the shadow pass. Translucent casters are dithered in 4x4 blocks, which the shadow filter averages.

@fragment
fn fragment(in: Varyings) {
    let base = base_color(in);
    var blocked = 1.0;
#if BLEND
    blocked = base.a;
#endif
#if TRANSMISSION
    var tint = base.rgb;
#if VOLUME
    let depth = material.thickness * map_thickness(in).g * dot(in.scale, vec3f(1.0 / 3.0));
    tint *= pow(max(material.attenuation_color, vec3f(1e-20)), vec3f(depth / material.attenuation_distance));
#endif
    // Even clear glass reflects some light away, and bends more.
    let metallic = material.metallic * map_metallic_roughness(in).b;
    blocked *= 1.0 - 0.85 * material.transmission * map_transmission(in).r * (1.0 - metallic) * dot(tint, this_pass.channel.rgb);
#endif
    alpha_test(in, base.a);
    // Each caster shifts the pattern, so that two of them block more than one.
    if blocked < ordered_threshold(vec2u(in.clip.xy) + vec2u(in.placement, in.placement >> 2u)) { discard; }
}
