// KHR_materials_pbrSpecularGlossiness, in the terms of the metallic-roughness model.

fn read_glossiness(in: Varyings, s: ptr<function, Surface>) {
    let glossy = map_specular_glossiness(in);
    (*s).metallic = 0.0;
    (*s).roughness = 1.0 - material.glossiness * glossy.a;
    (*s).f0 = material.glossy_specular * glossy.rgb;
    (*s).f90 = 1.0;
}
