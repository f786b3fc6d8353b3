// The fragment shader of the opaque, glass and blend passes.

#if SHOW
// One property of the surface in place of its shading. Numbers appear as they would in a texture.
fn debug_value(in: Varyings, s: Surface) -> vec3f {
#paste debug_value
}

fn linear_from_srgb(value: vec3f) -> vec3f {
    return select(pow((value + 0.055) / 1.055, vec3f(2.4)), value / 12.92, value <= vec3f(0.04045));
}
#endif

@fragment
fn fragment(in: Varyings, @builtin(front_facing) front: bool) -> @location(0) vec4f {
#if UNLIT
    let base = base_color(in);
    let alpha = base.a;
#else
    let s = read_surface(in, front);
    let alpha = s.alpha;
#if SHOW
    let shown = debug_value(in, s);
#endif
#endif
#if LAYERED
    let place = layer_place(in);
#endif
    let kept = alpha_test(in, alpha);
#if LAYERED
    if !is_in_layer(place) { discard; }
#endif

#if UNLIT
    let light = vec4f(base.rgb, 1.0);
#else
#if SHOW
    let light = vec4f(shown, 1.0);
#else
    let light = shade(s);
#endif
#endif
    // Kept within what a half float holds.
    var color = tone_map(clamp(light.rgb * this_pass.exposure, vec3f(0.0), vec3f(6e4)));
#if OFF_WHITE
    // With no shading to outline it, white would vanish on a white background, so the palest colours are compressed.
    color *= min(1.0, 0.4 + 0.24 / max(min_component(color), 1e-4));
#endif
    var coverage = 1.0;
#if TRANSMISSION
    // Straight alpha cannot hold a reflection that is brighter than its coverage.
    coverage = saturate(max(light.a, max_component(color)));
    color /= max(coverage, 1e-4);
#endif
#if BLEND
    coverage *= saturate(alpha);
#endif
#if ALPHA_TO_COVERAGE
    return vec4f(encode_output(color, 1.0).rgb, kept);
#else
    return encode_output(color, coverage);
#endif
}
