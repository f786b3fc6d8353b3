// The environment's light at a surface, less what the model hides and plus what it sends back.

#if ENVIRONMENT
fn mirror_direction(s: Surface) -> vec3f {
#if ANISOTROPY
    // KHR_materials_anisotropy: bend the normal toward the one that a cylinder along the grooves would have.
    let on_groove = cross(cross(s.across_grain, s.to_eye), s.across_grain);
    let kept = 1.0 - s.anisotropy * (1.0 - s.roughness);
    return reflect(-s.to_eye, renormalize(mix(on_groove, s.normal, kept * kept * kept * kept)));
#else
    return reflect(-s.to_eye, s.normal);
#endif
}

#if OCCLUSION
// The hidden shares of light, from those texels around the fragment that lie on its surface.
fn hidden_light(s: Surface) -> Occlusion {
    let depth = view_depth(s.position);
    let pixel = this_pass.pixel_in_world * clip_w(depth) / lighting.occlusion.x;
    let per_tolerance = max(dot(s.face_normal, s.to_eye), 0.15) / (2.0 * pixel);
    var sum: Occlusion;
#if SEE_THROUGH
    // The map does not hold this surface. It shares the occlusion of one that is close behind it.
    var total = 1e-4;
#else
    var total = 1e-12;
#endif
    for (var tap = 0; tap < 5; tap++) {
        let offset = vec2f(f32(i32(tap == 1) - i32(tap == 2)), f32(i32(tap == 3) - i32(tap == 4)));
        let at = clamp(s.pixel * lighting.occlusion.xy + offset, vec2f(0.0), lighting.occlusion.zw - 0.5);
        let texel = textureLoad(occlusion_map, vec2u(at), 0).xy;
        let apart = (depth_in(texel) - depth) * per_tolerance;
        let weight = 1.0 / (1.0 + apart * apart * apart * apart);
        sum = plus_texel(sum, texel, weight);
        total += weight;
    }
    return mean_of(sum, total);
}


// What an occluder reflects of the light that it would get in the open. It is taken to have nearly this surface's
// colour, and to be hidden about as much. The factors here and below are fitted to path-traced pictures.
fn occluder_albedo(color: vec3f, hidden: vec3f) -> vec3f {
    let albedo = saturate(color) * 0.93 + 0.02;
    return albedo * (1.0 - 0.7 * hidden) / (1.0 - 0.5 * albedo * hidden);
}

// The occlusion map and the rays find the same creases, so only the darker of the two counts.
fn darker(in_the_open: vec3f, traced: vec3f, baked: vec3f) -> vec3f {
    return min(traced, max(traced, in_the_open) * baked);
}
#endif

struct Ambient {
    // What a white matte surface would reflect.
    diffuse: vec3f,
    reflected: vec3f,
#if CLEARCOAT
    on_coat: vec3f,
#endif
}

fn ambient(s: Surface) -> Ambient {
    var mirror = mirror_direction(s);
#if MAP_NORMAL
#if OCCLUSION
    // A normal map cannot turn a reflection into the surface itself.
    mirror = renormalize(mirror - s.smooth_normal * min(dot(mirror, s.smooth_normal), 0.0));
#endif
#endif
    // The peak of a very rough lobe leans from the mirror direction to the normal. This is the fit of
    // Lagarde and de Rousiers (2014), without its term for the last degrees before grazing.
    let lean = saturate(0.298475 * log(39.4115 - 39.0029 * s.roughness * s.roughness));
    var light: Ambient;
    light.diffuse = environment_diffuse(s.normal);
    light.reflected = environment_radiance(mix(s.normal, mirror, lean), s.roughness);
#if CLEARCOAT
    light.on_coat = environment_radiance(reflect(-s.to_eye, s.coat_normal), s.coat_roughness);
#endif
#if OCCLUSION
    let traced = hidden_light(s);
    // The share that is left keeps a closed room from being black.
    let hidden = traced.hidden * vec4f(0.92, 0.92, 0.92, 0.85);
    let albedo = occluder_albedo(s.color, hidden.rgb);
    let on_both_sides = light.diffuse + environment_diffuse(-s.normal);
    let bounced = albedo * mix(traced.bounce * on_both_sides, hidden.rgb * light.diffuse, 0.3);
    let occluder = albedo * on_both_sides * 0.35;
    // Light also bounces in the creases that the model's own occlusion map holds.
    let baked = s.occlusion / (1.0 - 0.75 * saturate(s.color) * (1.0 - s.occlusion));
    let sharp = mix(light.reflected, occluder, hidden.a);
    let blurred = light.reflected * (1.0 - hidden.rgb) + bounced;
    light.diffuse = darker(light.diffuse, light.diffuse * (1.0 - hidden.rgb) + bounced, baked);
    light.reflected = darker(light.reflected, mix(sharp, blurred, s.roughness * s.roughness), baked);
#if CLEARCOAT
    light.on_coat = darker(light.on_coat, mix(light.on_coat, occluder, hidden.a), baked);
#endif
#else
    light.diffuse *= s.occlusion;
    light.reflected *= s.occlusion;
#if CLEARCOAT
    light.on_coat *= s.occlusion;
#endif
#endif
#if MAP_NORMAL
    // Where the map tilts the normal, a wide lobe lies partly below the surface.
    let tilt = 1.0 - dot(s.normal, s.smooth_normal);
    light.reflected *= saturate(1.0 - tilt * s.roughness);
#if OCCLUSION
    light.diffuse *= saturate(1.0 - 0.7 * tilt);
#endif
#endif
    return light;
}
#endif
