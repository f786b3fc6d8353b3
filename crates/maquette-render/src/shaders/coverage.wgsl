// A material's base colour, and its alpha test.

// Alpha from here up is drawn as opaque, so that it hides what is behind it. It is just below 254 / 255.
const OPAQUE_ALPHA = 0.995;

fn base_color(in: Varyings) -> vec4f {
#if SPECULAR_GLOSSINESS
    var color = material.glossy_diffuse * map_glossy_diffuse(in);
#else
    var color = material.base_color * map_base_color(in);
#endif
#if COLOR
    color *= in.color;
#endif
    return color;
}

// Called last, since OpenGL has no derivatives in a quad after one of its fragments is discarded.
fn alpha_test(alpha: f32) {
#if CUT_MASK
    if alpha < material.alpha_cutoff { discard; }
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
}
