// The light that arrives at a point from the environment and from punctual lights, with shadow mapping.

const ALBEDO_TILE = 0u;
const ROUGHEST_TILE = 8u;
const IRRADIANCE_TILE = 10u;

struct Light {
    // A point, or the direction toward a directional light, with w = 0.
    position: vec4f,
    // Colour times intensity, then one over the range.
    power: vec4f,
    // A spot's axis times the scale of its angular falloff, then the offset of that falloff.
    cone: vec4f,
    // Its first shadow tile, its number of cube faces or else 1, its number of cascades, and the growth of a texel's
    // world size with distance.
    shadow: vec4f,
}

struct ShadowTile {
    tile_from_world: mat4x4f,
    // Its corner and its side in texels, then the world size of a texel at the light.
    area: vec4f,
}

// A cone of the environment's light.
struct Source {
    toward: vec3f,
    // The tangent of its half angle.
    spread: f32,
    across: vec3f,
    power: vec3f,
    // How much light a white surface that hid the cone would send back, relative to the others.
    bounce: f32,
}

struct Lighting {
    environment_tiles: array<vec4f, 11>,
    // The middle of the ground, then the half side of its part that has the environment's shadow.
    ground: vec4f,
    // The cosine and the sine of the environment's rotation.
    environment_turn: vec2f,
    // The size of a texel of the shadow atlas.
    shadow_texel: vec2f,
    // The occlusion map's texels for each pixel, then its size.
    occlusion: vec4f,
    // The centre and one over the radius of the sky maps: those of the whole scene, then those near the camera.
    sky: array<vec4f, 2>,
    // The size of a sky map in its atlas, then one over its side in texels.
    sky_tile: vec4f,
    environment_intensity: f32,
    light_count: u32,
    first_light_texel: u32,
    ground_height: f32,
    sources: array<Source, 17>,
    lights: array<Light, 16>,
    shadow_tiles: array<ShadowTile, 64>,
}

@group(1) @binding(0) var<uniform> lighting: Lighting;
@group(1) @binding(1) var environment: texture_2d<f32>;
@group(1) @binding(2) var bilinear: sampler;
#if SHADOWS
@group(1) @binding(3) var shadow_map: texture_depth_2d;
@group(1) @binding(4) var comparison: sampler_comparison;

// The share of light that passes the casters. With coloured glass, the atlas has a copy for each channel.
fn unblocked(uv: vec2f, depth: f32) -> vec3f {
    let first = textureSampleCompareLevel(shadow_map, comparison, uv, depth);
#if TINTED_SHADOWS
    let green = textureSampleCompareLevel(shadow_map, comparison, uv + vec2f(0.0, 1.0 / 3.0), depth);
    return vec3f(first, green, textureSampleCompareLevel(shadow_map, comparison, uv + vec2f(0.0, 2.0 / 3.0), depth));
#else
    return vec3f(first);
#endif
}
#endif

#if OCCLUSION
// A depth whose lowest byte is the bounce, and then a byte for each hidden share.
@group(1) @binding(7) var occlusion_map: texture_2d<u32>;

struct Occlusion {
    // The share of diffuse light that is hidden in each channel, and that of reflections.
    hidden: vec4f,
    // What the occluders would send back if they were white and in the open, as a share of the light on both sides.
    bounce: f32,
}

fn depth_in(texel: vec2u) -> f32 {
    return bitcast<f32>(texel.x & 0xffffff00u);
}

fn plus_texel(sum: Occlusion, texel: vec2u, weight: f32) -> Occlusion {
    let bytes = (vec4u(texel.y) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u);
    return Occlusion(sum.hidden + vec4f(bytes) * weight, sum.bounce + f32(texel.x & 255u) * weight);
}

fn mean_of(sum: Occlusion, total: f32) -> Occlusion {
    let scale = 1.0 / (255.0 * total);
    return Occlusion(sum.hidden * scale, sum.bounce * scale);
}
#endif

fn tile_texel(tile: u32, place: vec2f) -> vec3f {
    let area = lighting.environment_tiles[tile];
    return textureSampleLevel(environment, bilinear, area.xy + area.zw * place, 0.0).rgb;
}

// The albedo of GGX as a scale of F0 and a scale of F90, then the albedo of sheen.
fn albedos(n_dot_v: f32, roughness: f32) -> vec3f {
    return tile_texel(ALBEDO_TILE, vec2f(sqrt(n_dot_v), roughness) * 2.0 - 1.0);
}

#if ENVIRONMENT
fn octahedral(direction: vec3f) -> vec2f {
    let turned = direction.xz * lighting.environment_turn.x + vec2f(-direction.z, direction.x) * lighting.environment_turn.y;
    let flat = turned / max(abs(turned.x) + abs(turned.y) + abs(direction.y), 1e-20);
    let folded = (1.0 - abs(flat.yx)) * select(vec2f(1.0), vec2f(-1.0), flat < vec2f(0.0));
    return select(flat, folded, direction.y < 0.0);
}

fn environment_radiance(direction: vec3f, roughness: f32) -> vec3f {
    let level = roughness * f32(ROUGHEST_TILE);
    let sharper = min(u32(level), ROUGHEST_TILE - 1u);
    let place = octahedral(direction);
    let blended = mix(tile_texel(sharper + 1u, place), tile_texel(sharper + 2u, place), level - f32(sharper));
    return blended * lighting.environment_intensity;
}

// What a white matte surface would reflect.
fn environment_diffuse(normal: vec3f) -> vec3f {
    return tile_texel(IRRADIANCE_TILE, octahedral(normal)) * lighting.environment_intensity;
}
#endif

// Three bilinear taps that add up to a box four texels wide around `at`: their positions, then their weights.
// Every fourth texel gets the same total weight, so the box wipes out any pattern that repeats every four.
fn box_taps(at: f32) -> mat2x3f {
    let first = floor(at - 2.0);
    let part = at - 2.0 - first;
    return mat2x3f(first + vec3f(0.5 + 1.0 / (2.0 - part), 3.0, 4.5), vec3f(2.0 - part, 2.0, part) / 4.0);
}

#if SHADOWS
fn visibility(light: Light, position: vec3f, face_normal: vec3f, toward: vec3f, distance: f32) -> vec3f {
    var tile = u32(light.shadow.x);
    if light.shadow.y > 1.0 {
        let size = abs(toward);
        let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
        tile += 2u * axis + u32(toward[axis] > 0.0);
    }
#if CASCADES
    // The finest cascade that holds the point. The last one holds everything.
    let last = tile + u32(light.shadow.z) - 1u;
    for (; tile < last; tile++) {
        let place = (lighting.shadow_tiles[tile].tile_from_world * vec4f(position, 1.0)).xy;
        if max(abs(place.x), abs(place.y)) < 0.97 { break; }
    }
#endif
    let area = lighting.shadow_tiles[tile].area;
    // Normal offset bias, large enough that the whole filter clears the surface's plane. It is in texels, so it suits any scale.
    let cosine = dot(face_normal, toward);
    let lift = (area.w + light.shadow.w * distance) * (0.75 + 3.6 * sqrt(saturate(1.0 - cosine * cosine)));
    let lifted = position + face_normal * select(lift, -lift, cosine < 0.0);
    let clip = lighting.shadow_tiles[tile].tile_from_world * vec4f(lifted, 1.0);
    let place = clip.xyz / clip.w;
    if clip.w <= 0.0 || max(abs(place.x), abs(place.y)) > 1.0 {
        return vec3f(1.0);
    }
    let at = area.xy + clamp((place.xy * vec2f(0.5, -0.5) + 0.5) * area.z, vec2f(3.0), vec2f(area.z - 3.0));
    let across = box_taps(at.x);
    let down = box_taps(at.y);
    var lit = vec3f(0.0);
    for (var tap = 0u; tap < 9u; tap++) {
        let uv = vec2f(across[0][tap % 3u], down[0][tap / 3u]) * lighting.shadow_texel;
        lit += across[1][tap % 3u] * down[1][tap / 3u] * unblocked(uv, min(place.z, 1.0));
    }
    return lit;
}
#endif

#if LIGHTS
struct IncidentLight {
    toward: vec3f,
    // On a surface that faces the light, with nothing in between.
    irradiance: vec3f,
    visibility: vec3f,
}

fn incident_light(index: u32, position: vec3f, face_normal: vec3f) -> IncidentLight {
#if MANY_LIGHTS
    let first = lighting.first_light_texel + 4u * index;
    let light = Light(frame_floats(first), frame_floats(first + 1u), frame_floats(first + 2u), frame_floats(first + 3u));
#else
#if ONE_LIGHT
    let light = lighting.lights[0];
#else
    let light = lighting.lights[index];
#endif
#endif
    var out: IncidentLight;
#if ONLY_DIRECTIONAL
    let distance2 = 1.0;
    out.toward = light.position.xyz;
    out.irradiance = light.power.rgb;
#else
    let offset = light.position.xyz - position * light.position.w;
    let distance2 = max(dot(offset, offset), 1e-20);
    out.toward = offset * inverseSqrt(distance2);
    // KHR_lights_punctual: the window that ends the range, and the fade between a spot's two angles.
    let reach2 = distance2 * light.power.w * light.power.w;
    let cone = saturate(light.cone.w - dot(light.cone.xyz, out.toward));
    out.irradiance = light.power.rgb * (saturate(1.0 - reach2 * reach2) * cone * cone / distance2);
#endif
    out.visibility = vec3f(1.0);
#if SHADOWS
    if light.shadow.y > 0.0 {
        out.visibility = visibility(light, position, face_normal, out.toward, sqrt(distance2));
    }
#endif
    return out;
}
#endif
