// Evaluates a material at one fragment.

struct Surface {
    position: vec3f,
    pixel: vec2f,
    to_eye: vec3f,
    // The triangle's own normal, on the side of the eye.
    face_normal: vec3f,
    // The interpolated normal, and that with the normal map applied.
    smooth_normal: vec3f,
    normal: vec3f,
    color: vec3f,
    alpha: f32,
    metallic: f32,
    roughness: f32,
    // The dielectric Fresnel reflectance at normal incidence, and at a grazing angle.
    f0: vec3f,
    f90: f32,
    occlusion: f32,
    emissive: vec3f,
#if CLEARCOAT
    coat: f32,
    coat_roughness: f32,
    coat_normal: vec3f,
#endif
#if SHEEN
    sheen: vec3f,
    sheen_roughness: f32,
#endif
#if TRANSMISSION
    transmission: f32,
#endif
#if VOLUME
    // Along each axis of the world.
    thickness: vec3f,
#endif
#if IRIDESCENCE
    iridescence: f32,
    film_nanometres: f32,
#endif
#if ANISOTROPY
    anisotropy: f32,
    along_grain: vec3f,
    across_grain: vec3f,
#endif
#if DIFFUSE_TRANSMISSION
    translucency: f32,
    translucent_color: vec3f,
#endif
}

#if TANGENT_FRAME
// Tangent, bitangent and normal. `side` is -1 on a back face, which turns all three round.
fn tangent_frame(in: Varyings, normal: vec3f, side: f32) -> mat3x3f {
#if TANGENT
    let tangent = renormalize(in.tangent.xyz - normal * dot(normal, in.tangent.xyz));
    let bitangent = cross(normal, tangent) * select(1.0, -1.0, in.tangent.w < 0.0);
#else
    let uv = frame_uv(in);
    let du = vec2f(dpdx(uv.x), dpdy(uv.x));
    let dv = vec2f(dpdx(uv.y), dpdy(uv.y));
    let orientation = select(1.0, -1.0, du.x * dv.y < du.y * dv.x);
    let along_u = safe_normalize(dpdx(in.position) * dv.y - dpdy(in.position) * dv.x) * orientation;
    let along_v = safe_normalize(dpdy(in.position) * du.x - dpdx(in.position) * du.y) * orientation;
    let tangent = renormalize(along_u - normal * dot(normal, along_u));
    // V runs down the image, and a normal map's green runs up.
    let bitangent = cross(normal, tangent) * select(1.0, -1.0, dot(cross(normal, tangent), along_v) > 0.0);
#endif
    return mat3x3f(tangent, bitangent, normal) * side;
}

// A direction in a map turns and mirrors with the map, whose transform has the rows `u` and `v`.
fn in_tangent_frame(direction: vec2f, u: vec4f, v: vec4f) -> vec2f {
    let along_u = u.xy * inverseSqrt(max(dot(u.xy, u.xy), 1e-30));
    let along_v = v.xy * inverseSqrt(max(dot(v.xy, v.xy), 1e-30));
    return (direction.x * along_u - direction.y * along_v) * vec2f(1.0, -1.0);
}

fn mapped_normal(frame: mat3x3f, texel: vec4f, scale: f32, u: vec4f, v: vec4f) -> vec3f {
    var normal = texel.xyz * 2.0 - 1.0;
    // A map of two channels has no blue.
    normal.z = select(normal.z, sqrt(saturate(1.0 - dot(normal.xy, normal.xy))), texel.z == 0.0);
    return renormalize(frame * vec3f(in_tangent_frame(normal.xy * scale, u, v), normal.z + 1e-4));
}
#endif

fn emission(in: Varyings) -> vec3f {
    return material.emissive * material.emissive_strength * map_emissive(in).rgb;
}

fn read_surface(in: Varyings, front: bool) -> Surface {
    var s: Surface;
    s.position = in.position;
#if TRACED
    s.to_eye = in.to_eye;
    let across = in.across;
#else
    s.pixel = in.clip.xy;
    s.to_eye = safe_normalize(this_pass.eye.xyz - in.position * this_pass.eye.w);
    // Where the triangle has no area, as for a line, it faces the eye.
    let across = cross(dpdx(in.position), dpdy(in.position)) + s.to_eye * 1e-29;
#endif
    s.face_normal = safe_normalize(select(across, -across, dot(across, s.to_eye) < 0.0));
    let side = select(-1.0, 1.0, front);
#if NORMAL
    // A vertex normal of no length gives way to the face's.
    let front_normal = renormalize(in.normal + s.face_normal * (side * 1e-5));
#else
    let front_normal = s.face_normal * side;
#endif
    s.smooth_normal = front_normal * side;
    s.normal = s.smooth_normal;
#if TANGENT_FRAME
    let frame = tangent_frame(in, front_normal, side);
#endif

#if CLEARCOAT
    s.coat = material.clearcoat * map_clearcoat(in).r;
    s.coat_roughness = material.clearcoat_roughness * map_clearcoat_roughness(in).g;
#if MAP_CLEARCOAT_NORMAL
    s.coat_normal = mapped_normal(frame, map_clearcoat_normal(in), material.clearcoat_normal_scale, material.clearcoat_normal_u, material.clearcoat_normal_v);
#else
    s.coat_normal = s.normal;
#endif
#endif
#if MAP_NORMAL
    s.normal = mapped_normal(frame, map_normal(in), material.normal_scale, material.normal_u, material.normal_v);
#endif

    let base = base_color(in);
    s.color = base.rgb;
    s.alpha = base.a;
#if SPECULAR_GLOSSINESS
    read_glossiness(in, &s);
#else
    let packed = map_metallic_roughness(in);
    s.metallic = material.metallic * packed.b;
    s.roughness = material.roughness * packed.g;
#if CUSTOM_SPECULAR
    let bare = (material.ior - 1.0) / (material.ior + 1.0);
    s.f90 = material.specular * map_specular(in).a;
    s.f0 = min(bare * bare * material.specular_color * map_specular_color(in).rgb, vec3f(1.0)) * s.f90;
#else
    s.f0 = vec3f(0.04);
    s.f90 = 1.0;
#endif
#endif
    s.occlusion = mix(1.0, map_occlusion(in).r, material.occlusion_strength);
    s.emissive = emission(in);

#if SHEEN
    s.sheen = material.sheen_color * map_sheen_color(in).rgb;
    s.sheen_roughness = material.sheen_roughness * map_sheen_roughness(in).a;
#endif
#if TRANSMISSION
    s.transmission = material.transmission * map_transmission(in).r;
#endif
#if VOLUME
    s.thickness = material.thickness * map_thickness(in).g * in.scale;
#endif
#if IRIDESCENCE
    s.film_nanometres = mix(material.iridescence_thinnest, material.iridescence_thickest, map_iridescence_thickness(in).g);
    s.iridescence = select(0.0, material.iridescence * map_iridescence(in).r, s.film_nanometres > 0.0);
#endif
#if ANISOTROPY
#if MAP_ANISOTROPY
    let grain_texel = map_anisotropy(in);
    let grain = vec3f(in_tangent_frame(grain_texel.rg * 2.0 - 1.0, material.anisotropy_u, material.anisotropy_v), grain_texel.b);
#else
    let grain = vec3f(1.0, 0.0, 1.0);
#endif
    let turn = vec2f(cos(material.anisotropy_rotation), sin(material.anisotropy_rotation));
    s.anisotropy = material.anisotropy * grain.z;
    s.along_grain = renormalize(frame * vec3f(turn.x * grain.x - turn.y * grain.y, turn.y * grain.x + turn.x * grain.y, 0.0));
    s.across_grain = cross(frame[2], s.along_grain);
#endif
#if DIFFUSE_TRANSMISSION
    s.translucency = material.diffuse_transmission * map_diffuse_transmission(in).a;
    s.translucent_color = material.diffuse_transmission_color * map_diffuse_transmission_color(in).rgb;
#endif
    return s;
}
