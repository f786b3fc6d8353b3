// Shades a fragment with the environment, the punctual lights and what is seen through it.

#if ENVIRONMENT
fn from_environment(s: Surface, r: SurfaceTerms, shares: vec4f) -> vec3f {
    let light = ambient(s);
    var base = r.diffuse * light.diffuse;
#if DIFFUSE_TRANSMISSION
    base += s.translucency * s.translucent_color * r.transmittance * environment_diffuse(-s.normal) * s.occlusion;
#endif
#if TRANSMISSION
    base *= 1.0 - s.transmission;
#endif
    var color = shares.rgb * light.reflected + shares.a * base;
#if SHEEN
    color = color * r.under_sheen + s.sheen * albedos(r.n_dot_v, s.sheen_roughness).z * light.diffuse;
#endif
#if CLEARCOAT
    color = mix(light.on_coat, color, r.under_coat);
#endif
    return color;
}
#endif

// Radiance toward the eye, then how much of a transparent background the surface covers.
fn shade(s: Surface) -> vec4f {
    let r = surface_terms(s);
    let shares = split(s, r, reflectance(s.f0, s.f90, r.albedo), reflectance(s.color, 1.0, r.albedo));
    var color = s.emissive * r.under_coat;
    var coverage = 1.0;
#if ENVIRONMENT
    color += from_environment(s, r, shares);
#endif
#if TRANSMISSION
    let passed = s.color * r.transmittance * (s.transmission * shares.a * r.under_sheen * r.under_coat);
    let behind = seen_through(s);
    // Alpha has no colour. The part of a tint that it cannot hold is added as it would look over white.
    color += passed * behind.rgb + (1.0 - behind.a) * (passed - min_component(passed));
    coverage -= (1.0 - behind.a) * min_component(passed);
#endif
#if LIGHTS
#if ONE_LIGHT
    {
        const index = 0u;
#else
    for (var index = 0u; index < lighting.light_count; index++) {
#endif
        let light = incident_light(index, s.position, s.face_normal);
        color += light.irradiance * light.visibility * from_direction(s, r, light.toward);
    }
#endif
    return vec4f(color, coverage);
}
