// A material's base colour.

fn untextured_color(in: Varyings) -> vec4f {
#if SPECULAR_GLOSSINESS
    var color = material.glossy_diffuse;
#else
    var color = material.base_color;
#endif
#if COLOR
    color *= in.color;
#endif
    return color;
}

fn base_color(in: Varyings) -> vec4f {
#if SPECULAR_GLOSSINESS
    return untextured_color(in) * map_glossy_diffuse(in);
#else
    return untextured_color(in) * map_base_color(in);
#endif
}
