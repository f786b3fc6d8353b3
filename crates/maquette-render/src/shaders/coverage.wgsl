// A material's alpha test.

// Alpha from here up is drawn as opaque, so that it hides what is behind it. It is just below 254 / 255.
const OPAQUE_ALPHA = 0.995;

#if CUT_MASK
// The share of the pixel that the mask keeps. It tests the full-size image, because a thin wire averages to less than
// the cutoff in a mipmap, and would vanish.
fn mask_coverage(in: Varyings) -> f32 {
    let middle = vec3f(color_uv(in), untextured_color(in).a);
#if ALPHA_TO_COVERAGE
    // The rotated grid of 4x multisampling.
    let one = dpdx(middle) * 0.375 - dpdy(middle) * 0.125;
    let other = dpdx(middle) * 0.125 + dpdy(middle) * 0.375;
    return (is_kept(middle + one) + is_kept(middle - one) + is_kept(middle + other) + is_kept(middle - other)) / 4.0;
#else
    return is_kept(middle);
#endif
}

fn is_kept(uv_and_alpha: vec3f) -> f32 {
    return step(material.alpha_cutoff, uv_and_alpha.z * full_size_alpha(uv_and_alpha.xy));
}
#endif

// Returns the share of the pixel that is kept. It is called after all textures are read, since OpenGL has no
// derivatives in a quad after one of its fragments is discarded.
fn alpha_test(in: Varyings, alpha: f32) -> f32 {
    var kept = 1.0;
#if CUT_MASK
    kept = mask_coverage(in);
    if kept == 0.0 { discard; }
#endif
#if CUT_TRANSLUCENT
    if alpha < OPAQUE_ALPHA { discard; }
#endif
#if CUT_OPAQUE
    if alpha >= OPAQUE_ALPHA { discard; }
#endif
#if CUT_FAINT
    if alpha < 0.1 { discard; }
#endif
#if CUT_INVISIBLE
    if alpha < 0.002 { discard; }
#endif
    return kept;
}
