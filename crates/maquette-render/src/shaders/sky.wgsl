// The sky maps: a shadow map for each cone of the environment's light, and one that looks up from below.

const SOURCES = 16u;
const SKY_COLUMNS = 6u;

// Where a point lies in a source's map. `area` is the centre of what it covers, then one over its radius.
fn sky_uv(index: u32, source: Source, area: vec4f, first_row: f32, point: vec3f) -> vec2f {
    let offset = (point - area.xyz) * (0.5 * area.w);
    let place = vec2f(dot(offset, source.across), -dot(offset, cross(source.toward, source.across)));
    let tile = vec2f(f32(index % SKY_COLUMNS), f32(index / SKY_COLUMNS) + first_row);
    return (tile + 0.5 + clamp(place, vec2f(-0.49), vec2f(0.49))) * lighting.sky_tile.xy;
}

// The share of light that gets from a source to a point at `uv` in its map.
fn sky_visibility(source: Source, uv: vec2f, point: vec3f) -> vec3f {
    return unblocked(uv, saturate(0.5 - 0.5 * dot(point - lighting.sky[0].xyz, source.toward) * lighting.sky[0].w));
}

// Each texel of a 4x4 block takes another ray in each source's cone, and a filter of that size averages them.
struct Jitter {
    turn: vec2f,
    radius2: f32,
    along: f32,
}

fn first_jitter(texel: vec2u) -> Jitter {
    let rank = ordered_threshold(texel);
    return Jitter(vec2f(cos(rank * 38.3994), sin(rank * 38.3994)), rank, fract(rank * 7.0));
}

fn next_jitter(last: Jitter) -> Jitter {
    let turn = last.turn * -0.7373689 + vec2f(-last.turn.y, last.turn.x) * 0.6754903;
    return Jitter(turn, fract(last.radius2 + 0.4142136), fract(last.along + 0.7548777));
}

fn source_ray(source: Source, jitter: Jitter) -> vec3f {
    let aside = jitter.turn * (source.spread * sqrt(jitter.radius2));
    return renormalize(source.toward + source.across * aside.x + cross(source.toward, source.across) * aside.y);
}
