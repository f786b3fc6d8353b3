// The ground, which is an invisible shadow catcher.

const SKY_MAP_SIDE = 192.0;

struct Varyings {
    @builtin(position) clip: vec4f,
    // From -1 to 1 over the part that has soft shadow.
    @location(0) place: vec2f,
}

fn on_ground(place: vec2f) -> vec3f {
    return lighting.ground.xyz + vec3f(place.x, 0.0, place.y) * lighting.ground.w;
}

#if SKY_MAP
@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varyings {
    let place = vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
    return Varyings(vec4f(place.x, -place.y, 0.0, 1.0), place);
}

// The share of the sky that the model hides. Shadow tile 0 holds the model's underside, and all above that counts as
// solid. Each texel of a 4x4 block marches different rays, and the ground's box filter averages them.
@fragment
fn fragment(in: Varyings) -> @location(0) vec4f {
    let cell = (u32(in.clip.x) & 3u) + 4u * (u32(in.clip.y) & 3u);
    let tile = lighting.shadow_tiles[0];
    let start = (tile.tile_from_world * vec4f(on_ground(in.place), 1.0)).xyz;
    var hidden = 0.0;
    for (var ray = 0u; ray < 12u; ray++) {
        let number = f32(ray * 16u + cell) + 0.5;
        let outward = sqrt(number / 192.0);
        let direction = vec3f(cos(number * 2.39996) * outward, sqrt(1.0 - outward * outward), sin(number * 2.39996) * outward);
        let travel = (tile.tile_from_world * vec4f(direction * lighting.ground.w, 0.0)).xyz;
        var blocked = 0.0;
        for (var stride = 0u; stride < 6u; stride++) {
            let share = (f32(stride) + fract(number * 0.7549)) / 6.0;
            let at = start + travel * (0.7 * share * share + 0.002);
            let uv = (tile.area.xy + (at.xy * vec2f(0.5, -0.5) + 0.5) * tile.area.z) * lighting.shadow_texel;
            let inside = max(abs(at.x), abs(at.y)) < 0.99 && at.z < 1.0;
            let solid = 1.0 - textureSampleCompareLevel(shadow_map, comparison, uv, saturate(at.z));
            // What is far above counts for less, since it is less likely to be solid all the way.
            blocked = max(blocked, select(0.0, solid * (1.0 - 0.7 * share * share), inside));
        }
        hidden += blocked / 12.0;
    }
    return vec4f(hidden);
}
#else
@group(2) @binding(0) var sky_map: texture_2d<f32>;
@group(2) @binding(1) var sky_sampler: sampler;

// How far the ground reaches beyond the soft shadow, for the long shadows of low lights.
const REACH = 3.0;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varyings {
    let place = (vec2f(f32(index >> 1u), f32(index & 1u)) * 2.0 - 1.0) * REACH;
    return Varyings(this_pass.clip_from_world * vec4f(on_ground(place), 1.0), place);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4f {
    let up = vec3f(0.0, 1.0, 0.0);
    let luminance = vec3f(0.2126, 0.7152, 0.0722);
    var arriving = 1e-9;
    var lost = 0.0;
#if ENVIRONMENT
    let across = box_taps((in.place.x * 0.5 + 0.5) * SKY_MAP_SIDE);
    let down = box_taps((in.place.y * 0.5 + 0.5) * SKY_MAP_SIDE);
    var hidden = 0.0;
    for (var tap = 0u; tap < 9u; tap++) {
        let uv = vec2f(across[0][tap % 3u], down[0][tap / 3u]) / SKY_MAP_SIDE;
        hidden += across[1][tap % 3u] * down[1][tap / 3u] * textureSampleLevel(sky_map, sky_sampler, uv, 0.0).r;
    }
    let sky = PI * dot(environment_diffuse(up), luminance);
    arriving += sky;
    lost += sky * hidden * (1.0 - smoothstep(0.55, 1.0, length(in.place)));
#endif
#if LIGHTS
    for (var index = 0u; index < lighting.light_count; index++) {
        let light = incident_light(index, on_ground(in.place), up);
        let amount = dot(light.irradiance, luminance) * saturate(light.toward.y);
        arriving += amount;
        lost += amount * (1.0 - light.visibility);
    }
#endif
    // Never quite black, as light would bounce in from the ground around.
    let darkness = 0.85 * lost / arriving * (1.0 - smoothstep(0.7 * REACH, REACH, length(in.place)));
    return vec4f(0.0, 0.0, 0.0, darkness);
}
#endif
