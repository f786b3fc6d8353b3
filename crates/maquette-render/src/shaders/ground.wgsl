// The ground, which is an invisible shadow catcher.

const GROUND_MAP_SIDE = 256.0;
// The ground map's texels are this much smaller in its middle than on average.
const FINEST = 0.35;
const LUMINANCE = vec3f(0.2126, 0.7152, 0.0722);

// `place` runs from -1 to 1 over the part that has the environment's shadow.
fn on_ground(place: vec2f) -> vec3f {
    return lighting.ground.xyz + vec3f(place.x, 0.0, place.y) * lighting.ground.w;
}

#if GROUND_MAP
// A ray is blocked where it is above the figures' underside and also below their top, as its source sees that.
fn blocked_share(index: u32, start: vec3f, ray: vec3f, phase: f32) -> vec3f {
    let source = lighting.sources[index];
    let below = lighting.sources[SOURCES];
    let stretch = min(lighting.ground_height / max(ray.y, 0.05), 1.5 * lighting.ground.w);
    var near = start;
    var blocked = vec3f(0.0);
    for (var stride = 0u; stride < 6u; stride++) {
        // Short first strides find the thin things that stand on the ground.
        let share = (f32(stride) + phase) / (5.0 + phase);
        let far = start + ray * (stretch * share * share * share);
        let middle = (near + far) / 2.0;
        let under_top = 1.0 - sky_visibility(source, sky_uv(index, source, lighting.sky[0], 0.0, middle), near);
        let over_underside = 1.0 - sky_visibility(below, sky_uv(SOURCES, below, lighting.sky[0], 0.0, middle), far);
        // All rays of a narrow source run along its map, which alone is then exact.
        blocked = max(blocked, under_top * max(max_component(over_underside), saturate(2.0 - 10.0 * source.spread)));
        near = far;
    }
    return blocked;
}

// The share of the environment's light that the figures hide.
@fragment
fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let warped = at.xy * (2.0 / GROUND_MAP_SIDE) - 1.0;
    let start = on_ground(warped * (FINEST + (1.0 - FINEST) * abs(warped)));
    var jitter = first_jitter(vec2u(at.xy));
    var arriving = 1e-9;
    var hidden = vec3f(0.0);
    for (var index = 0u; index < SOURCES; index++) {
        let source = lighting.sources[index];
        // They are sorted from the highest to the lowest.
        if source.toward.y < 0.02 { break; }
        // A bright source gets more rays, or each of them would show as a shadow of its own.
        let power = dot(source.power, LUMINANCE);
        let rays = clamp(ceil(48.0 * power * sqrt(source.toward.y)), 1.0, 12.0);
        for (var taken = 0.0; taken < rays; taken += 1.0) {
            let ray = source_ray(source, jitter);
            let weight = power * saturate(ray.y) / rays;
            arriving += weight;
            hidden += weight * blocked_share(index, start, ray, jitter.along);
            jitter = next_jitter(jitter);
        }
    }
    return vec4f(hidden / arriving, 1.0);
}
#else
@group(2) @binding(0) var ground_map: texture_2d<f32>;
@group(2) @binding(1) var ground_sampler: sampler;

struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) place: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varyings {
    let place = (vec2f(f32(index >> 1u), f32(index & 1u)) * 2.0 - 1.0) * REACH;
    return Varyings(this_pass.clip_from_world * vec4f(on_ground(place), 1.0), place);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4f {
    let up = vec3f(0.0, 1.0, 0.0);
    var arriving = 1e-9;
    var lost = vec3f(0.0);
#if ENVIRONMENT
    let warped = sign(in.place) * (sqrt(FINEST * FINEST + 4.0 * (1.0 - FINEST) * abs(in.place)) - FINEST) / (2.0 - 2.0 * FINEST);
    let across = box_taps((warped.x * 0.5 + 0.5) * GROUND_MAP_SIDE);
    let down = box_taps((warped.y * 0.5 + 0.5) * GROUND_MAP_SIDE);
    var hidden = vec3f(0.0);
    for (var tap = 0u; tap < 9u; tap++) {
        let uv = vec2f(across[0][tap % 3u], down[0][tap / 3u]) / GROUND_MAP_SIDE;
        hidden += across[1][tap % 3u] * down[1][tap / 3u] * textureSampleLevel(ground_map, ground_sampler, uv, 0.0).rgb;
    }
    let sky = PI * dot(environment_diffuse(up), LUMINANCE);
    arriving += sky;
    lost += sky * hidden * (1.0 - smoothstep(0.6, 1.0, length(in.place)));
#endif
#if LIGHTS
    for (var index = 0u; index < lighting.light_count; index++) {
        let light = incident_light(index, on_ground(in.place), up);
        let amount = dot(light.irradiance, LUMINANCE) * saturate(light.toward.y);
        arriving += amount;
        lost += amount * (1.0 - light.visibility);
    }
#endif
    var kept = 1.0 - lost * (GROUND_SHADOW * shadow_fade(in.clip.xy, length(in.place)) / arriving);
    var behind = this_pass.background.rgb;
#if BLENDS_AS_SRGB
    kept = srgb_from_linear(kept);
    behind = srgb_from_linear(behind);
#endif
    // Over the background, this alpha and this colour multiply it by `kept`.
    let alpha = saturate(1.0 - min_component(kept));
    var color = (kept - min_component(kept)) * behind;
#if STORES_LIGHT_OF_SRGB
    color = pow(color / max(alpha, 1e-4), vec3f(2.2)) * alpha;
#endif
    return vec4f(color, alpha);
}
#endif
