// glTF's layers: clearcoat over sheen, over either metal or a specular layer on a diffuse base.

// The terms that are the same for every light.
struct SurfaceTerms {
    n_dot_v: f32,
    albedo: vec3f,
    // The share of light that the base scatters back, and what its volume lets through.
    diffuse: vec3f,
    transmittance: vec3f,
    // What the layers above let through to metal and base.
    under_sheen: f32,
    under_coat: f32,
#if TRACED
    // What the specular layer lets through, by its albedo. Unlike the Fresnel term of one direction, that conserves energy.
    under_specular: f32,
#endif
#if IRIDESCENCE
    film_on_dielectric: vec3f,
    film_on_metal: vec3f,
#endif
}

fn facing(normal: vec3f, to_eye: vec3f) -> f32 {
    return clamp(dot(normal, to_eye), 1e-4, 1.0);
}

fn surface_terms(s: Surface) -> SurfaceTerms {
    var r: SurfaceTerms;
    r.n_dot_v = facing(s.normal, s.to_eye);
    r.albedo = albedos(r.n_dot_v, s.roughness);
    r.diffuse = s.color;
    r.transmittance = vec3f(1.0);
    r.under_sheen = 1.0;
    r.under_coat = 1.0;
#if VOLUME
    // Beer's law.
    let depth = length(refract(-s.to_eye, s.normal, 1.0 / max(material.ior, 1.0)) * s.thickness);
    r.transmittance = pow(max(material.attenuation_color, vec3f(1e-20)), vec3f(depth / material.attenuation_distance));
#endif
#if DIFFUSE_TRANSMISSION
    r.diffuse *= 1.0 - s.translucency;
#endif
#if SHEEN
    r.under_sheen = 1.0 - max_component(s.sheen) * albedos(r.n_dot_v, s.sheen_roughness).z;
#endif
#if CLEARCOAT
    let coat_albedo = albedos(facing(s.coat_normal, s.to_eye), s.coat_roughness);
    r.under_coat = 1.0 - s.coat * reflectance(vec3f(0.04), 1.0, coat_albedo).x;
#endif
#if IRIDESCENCE
    r.film_on_dielectric = thin_film(s.f0, r.n_dot_v, s.film_nanometres);
    r.film_on_metal = thin_film(s.color, r.n_dot_v, s.film_nanometres);
#endif
    return r;
}

// Mixes the dielectric and metal Fresnel terms. RGB is the specular weight, and alpha the weight left for the base layer.
fn split(s: Surface, r: SurfaceTerms, bare_dielectric: vec3f, bare_metal: vec3f) -> vec4f {
#if IRIDESCENCE
    let dielectric = mix(bare_dielectric, r.film_on_dielectric, s.iridescence);
    let metal = mix(bare_metal, r.film_on_metal, s.iridescence);
#else
    let dielectric = bare_dielectric;
    let metal = bare_metal;
#endif
    return vec4f(mix(dielectric, metal, s.metallic), (1.0 - s.metallic) * (1.0 - max_component(dielectric)));
}

// The reflectance toward the eye of light from one direction, times the cosine.
fn from_direction(s: Surface, r: SurfaceTerms, to_light: vec3f) -> vec3f {
    let cosine = dot(s.normal, to_light);
    let n_dot_l = saturate(cosine);
    // Light from behind meets the same microfacets as its mirror image in front.
    let in_front = to_light - s.normal * (2.0 * min(cosine, 0.0));
    let half = renormalize(in_front + s.to_eye);
    let n_dot_h = saturate(dot(s.normal, half));
    let v_dot_h = saturate(dot(s.to_eye, half));

    let dielectric = schlick(s.f0, s.f90, v_dot_h) * scattering_gain(s.f0, s.f90, r.albedo);
    let metal = schlick(s.color, 1.0, v_dot_h) * scattering_gain(s.color, 1.0, r.albedo);
    let shares = split(s, r, dielectric, metal);
#if ANISOTROPY
    let highlight = ggx_anisotropic(s, to_light, half, n_dot_l, r.n_dot_v);
#else
    let highlight = ggx(n_dot_l, r.n_dot_v, n_dot_h, s.roughness * s.roughness);
#endif
    var base = r.diffuse * (n_dot_l / PI);
#if DIFFUSE_TRANSMISSION
    base += s.translucency * s.translucent_color * r.transmittance * (saturate(-cosine) / PI);
#endif
#if TRANSMISSION
    let behind = saturate(-cosine);
    let glow = ggx(behind, r.n_dot_v, n_dot_h, s.roughness * refracted_roughness(s.roughness)) * behind;
    base = mix(base, s.color * r.transmittance * glow, s.transmission);
#endif
#if TRACED
    var color = shares.rgb * (highlight * n_dot_l) + r.under_specular * base;
#else
    var color = shares.rgb * (highlight * n_dot_l) + max(shares.a, 0.0) * base;
#endif
#if SHEEN
    color = color * r.under_sheen + s.sheen * (charlie(n_dot_l, r.n_dot_v, n_dot_h, s.sheen_roughness) * n_dot_l);
#endif
#if CLEARCOAT
    let coat_dot_l = saturate(dot(s.coat_normal, to_light));
    let coat_dot_h = saturate(dot(s.coat_normal, renormalize(to_light + s.to_eye)));
    let gloss = ggx(coat_dot_l, facing(s.coat_normal, s.to_eye), coat_dot_h, s.coat_roughness * s.coat_roughness);
    color = color * r.under_coat + s.coat * schlick(vec3f(0.04), 1.0, v_dot_h) * (gloss * coat_dot_l);
#endif
    return color;
}
