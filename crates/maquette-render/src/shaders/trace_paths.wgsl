// Follows paths from the camera, and adds what they find to the sums of their pixels.

// The tiles to work on: a tile's column and row, its first sample, and how many to take.
@group(3) @binding(4) var<storage, read> tiles: array<vec4u>;

// The most surfaces that a ray passes because they are masked, blended or thin. It ignores any more.
const MOST_CROSSINGS = 200u;
// The most that light which has bounced adds to one exposed sample. Brighter samples would show as fireflies.
const MOST_INDIRECT = 12.0;
const FAINT_LIGHT = 0.02;

struct Path {
    ray: Ray,
    throughput: vec3f,
    bounces: u32,
    steps: u32,
    // Where the path last scattered, the density of its direction, and the shares of the light sample that it took there.
    last_position: vec3f,
    density: f32,
    shares: vec2f,
    // The greatest roughness so far. Surfaces after it are made nearly as rough, which softens caustics.
    roughness: f32,
    // Whether the path has only passed through surfaces, so that it sees the background and the ground.
    sees_backdrop: bool,
    // The materials of the volumes that it is in, the innermost first.
    media: vec4u,
    // From blue at 0 to red at 1, and below zero while the path carries all colours.
    hue: f32,

    light: vec3f,
    backdrop: vec3f,
    coverage: f32,
    // Once the path has met the ground, the light that it finds goes to `backdrop`, multiplied by this.
    is_on_ground: bool,
    ground_gain: vec3f,
    // What the ground hides, if the environment is shown.
    behind: vec3f,
}

fn start_path(pixel: vec2u, index: u32, stream: u32) -> Path {
    let clip = ((vec2f(pixel) + sobol(index, stream)) * this_pass.pixel - 1.0) * vec2f(1.0, -1.0);
    let view = this_pass.world_from_view;
    var origin = (view * vec4f(clip * (1.0 - this_pass.eye.w), 0.0, 1.0)).xyz;
    // Its length takes the ray one metre deeper.
    var direction = (view * vec4f(clip * this_pass.eye.w, 1.0, 0.0)).xyz;
    if job.lens_radius > 0.0 {
        let numbers = sobol(index, stream + 1u);
        let aside = mat2x3f(normalize(view[0].xyz), normalize(view[1].xyz)) * on_circle(numbers.x) * (job.lens_radius * sqrt(numbers.y));
        origin += aside;
        direction -= aside / job.focus;
    }
    cutaway = vec3f(0.0);
    var path: Path;
    path.ray = Ray(origin + direction * job.near, normalize(direction), min((job.far - job.near) * length(direction), FAR));
    path.throughput = vec3f(1.0);
    path.density = FAR;
    path.sees_backdrop = true;
    path.hue = -1.0;
    return path;
}

// Adds light that reaches the camera after `bounces`.
fn gather(path: ptr<function, Path>, radiance: vec3f, bounces: u32) {
    let light = (*path).throughput * radiance;
    let excess = max_component(light) * this_pass.exposure / MOST_INDIRECT;
    let limited = light / select(1.0, max(excess, 1.0), bounces > 1u);
    (*path).light += select(limited, vec3f(0.0), (*path).is_on_ground);
    (*path).backdrop += limited * (*path).ground_gain;
}

#if ENVIRONMENT
// The share of the environment's light along the path's ray that is not left to light samples.
fn environment_found(path: Path) -> vec3f {
    let direction = path.ray.direction;
    return sharp_environment(direction) * mis_weight(path.density, path.shares.x * environment_density(direction));
}
#endif

#if GROUND
// The ground is an invisible shadow catcher. It is traced as a white matte surface, and darkens the background by the
// difference between the light that it gets and what it would get with no model. In the open, that has no noise.
fn ground_distance(ray: Ray) -> f32 {
    let distance = (lighting.ground.y - ray.origin.y) / ray.direction.y;
    return select(FAR, distance, ray.direction.y < 0.0 && distance > 0.0 && distance < ray.reach);
}

fn ground_gain(position: vec3f, pixel: vec2u) -> vec3f {
    var open = vec3f(1e-9);
#if ENVIRONMENT
    open += environment_diffuse(vec3f(0.0, 1.0, 0.0));
#endif
#if LIGHTS
    for (var index = 0u; index < job.light_count; index++) {
        let light = incident_light(index, position, vec3f(0.0));
        open += light.irradiance * (saturate(light.toward.y) / PI);
    }
#endif
    let away = length(position.xz - lighting.ground.xz) / lighting.ground.w;
    let fade = shadow_fade(vec2f(pixel) + 0.5, away);
    return GROUND_SHADOW * fade / max(open, vec3f(0.3 * dot(open, LUMINANCE)));
}

fn white_matte(position: vec3f, to_eye: vec3f) -> Surface {
    var s: Surface;
    s.position = position;
    s.to_eye = to_eye;
    s.face_normal = vec3f(0.0, 1.0, 0.0);
    s.normal = s.face_normal;
    s.color = vec3f(1.0);
    s.roughness = 1.0;
    return s;
}
#endif

#if MEDIA
// The volumes that a path is in after it has crossed a surface of `crossed`.
fn media_beyond(media: vec4u, crossed: u32, enters: bool) -> vec4u {
    let is_met = media == vec4u(crossed);
    let moves_up = vec4(is_met.x, any(is_met.xy), any(is_met.xyz), any(is_met));
    return select(select(media, vec4u(media.yzw, 0u), moves_up), vec4u(crossed, media.xyz), enters);
}

// A medium's index of refraction for the path's hue, by the formula of KHR_materials_dispersion.
fn index_for_hue(address: u32, hue: f32) -> f32 {
    var index = medium_at(address).a;
#if DISPERSION
    let nanometres = mix(430.0, 670.0, hue);
    let dispersion = select(frame_floats(address).z, 0.0, hue < 0.0);
    index += (index - 1.0) * dispersion / 20.0 * (523655.0 / (nanometres * nanometres) - 1.5168);
#endif
    return max(index, 1.0);
}
#endif

struct Guides {
    albedo: vec3f,
    normal: vec3f,
    rays: f32,
}

// Takes the path to its next surface and scatters it there. Returns whether it goes on.
fn advance(path: ptr<function, Path>, guides: ptr<function, Guides>, pixel: vec2u, index: u32, pixel_stream: u32) -> bool {
    let ray = (*path).ray;
    let stream = pixel_stream + 2u + 4u * (*path).steps;
    (*path).steps++;
    // The camera sees what the rasteriser's would. For all other rays a triangle has two sides.
    var hit = intersect(ray, (*path).bounces == 0u, false);
    (*guides).rays += 1.0;
    if (*path).bounces == 0u && hit.triangle != 0u && nearest_culled < 0.9999 * hit.distance { cutaway = ray.direction; }
    if (*path).steps > job.bounces + MOST_CROSSINGS { hit.triangle = 0u; }
    var meets_ground = false;
#if GROUND
    let to_ground = ground_distance(ray);
    meets_ground = (*path).sees_backdrop && (*path).media.x == 0u && to_ground < hit.distance;
#endif
    if hit.triangle == 0u || meets_ground {
        var beyond = vec3f(0.0);
#if ENVIRONMENT
        beyond = environment_found(*path);
#endif
        if (*path).sees_backdrop {
            (*path).backdrop = (*path).throughput;
            (*path).behind = beyond;
        } else {
            gather(path, beyond, (*path).bounces);
        }
        if !meets_ground { return false; }
    }

    var in = varyings_at(hit.triangle, hit.instance, hit.weights);
    in.to_eye = -ray.direction;
    let is_front = dot(in.across, ray.direction) < 0.0;
    var s = read_surface(in, is_front);
#if GLOSSINESS
    if (in.flags & IS_GLOSSY) != 0u { read_glossiness(in, &s); }
#endif
#if GROUND
    if meets_ground {
        let position = ray.origin + ray.direction * to_ground;
        s = white_matte(position, in.to_eye);
        in.flags = 0u;
        in.clearance = 0.0;
        in.bulge = vec3f(0.0);
        (*path).is_on_ground = true;
        (*path).ground_gain = ground_gain(position, pixel);
        (*path).bounces = 0u;
        if (*path).ground_gain.x == 0.0 { return false; }
    }
#endif
    var chances = vec2f(0.0);
    var is_absent = false;
#if SEE_THROUGH
    chances = sobol(index, stream + 3u);
    let present = presence(in, s.alpha);
    is_absent = chances.x >= present;
    chances.x = reused(chances.x, 0.0, present);
#endif
    var eta = 0.0;
#if MEDIA
    let media = (*path).media;
    (*path).throughput *= exp(-min(hit.distance, 1e20) * medium_at(media.x).rgb);
    let has_volume = (in.flags & HAS_VOLUME) != 0u;
    let beyond = media_beyond(media, in.material, is_front);
    if has_volume && !is_absent {
#if DISPERSION
        if material.dispersion > 0.0 && (*path).hue < 0.0 {
            let hue = sobol(index, pixel_stream - 1u).x;
            let ends = saturate(vec2f(3.0 * hue - 1.5, 1.5 - 3.0 * hue));
            (*path).throughput *= 3.0 * vec3f(ends.x, 1.0 - ends.x - ends.y, ends.y);
            (*path).hue = hue;
        }
#endif
        eta = index_for_hue(beyond.x, (*path).hue) / index_for_hue(select(in.material, media.x, is_front), (*path).hue);
        // Where volumes overlap, the one that was entered last fills the overlap, and hides the other's surface.
        if !is_front && media.x != in.material && any(media == vec4u(in.material)) {
            is_absent = true;
            (*path).media = beyond;
        }
    }
#endif
    if is_absent {
        (*path).ray = Ray(s.position - s.face_normal * in.clearance, ray.direction, ray.reach - hit.distance);
        return true;
    }

    let is_unlit = (in.flags & IS_UNLIT) != 0u;
    let b = bsdf_of(s, chances.x, eta, min(0.6 * (*path).roughness, 0.3));
    var emitted = select(s.emissive * b.r.under_coat, s.color, is_unlit);
    if (*path).coverage == 0.0 && !(*path).is_on_ground {
        (*path).coverage = 1.0;
        (*guides).albedo += select(b.albedo, vec3f(0.0), is_unlit) + emitted * this_pass.exposure;
        (*guides).normal += s.normal;
    }
#if EMITTERS
    emitted *= mis_weight((*path).density, (*path).shares.y * emitter_density(in, ray.direction, distance(s.position, (*path).last_position)));
#endif
    gather(path, emitted, (*path).bounces);
    if is_unlit || (*path).bounces >= job.bounces { return false; }

    let choices = sobol(index, stream);
    let light = sample_light(s.position, choices.x, sobol(index, stream + 1u));
    let is_punctual = light.density > 1e20;
    let value = evaluate(b, light.toward);
    var lit = value.rgb * mis_weight(light.density, value.a);
#if LIGHTS
#if TRANSMISSION
    lit += select(vec3f(0.0), glow(b, light.toward), is_punctual);
#endif
#endif
    lit *= light.weight;
    // Russian roulette spares most shadow rays for light that would hardly show, as on smooth glass.
    let worth = min(max_component(lit * (*path).throughput) * this_pass.exposure / FAINT_LIGHT, 1.0);
    lit = select(vec3f(0.0), lit / worth, fract(choices.y * 53.0) < worth);
#if GROUND
    if meets_ground && (light.distance >= FAR || is_punctual) {
        (*path).backdrop -= (*path).throughput * lit * (*path).ground_gain;
    }
#endif
    if max_component(lit) > 0.0 {
        // From the flat triangle, a light that its normals face could be hidden by its neighbours.
        let rises = is_front && is_punctual && dot(light.toward, s.normal) > 0.0;
        let side = select(sign(dot(light.toward, s.face_normal)), 1.0, rises);
        let start = s.position + s.face_normal * (side * in.clearance) + select(vec3f(0.0), in.bulge, rises);
        if job.casts_shadows != 0u || !is_punctual {
            lit *= transmittance(start, light);
            (*guides).rays += 1.0;
        }
        gather(path, lit, (*path).bounces + 1u);
    }

    var next = scatter(b, choices.y, sobol(index, stream + 2u));
    let crosses = dot(next.direction, s.face_normal) < 0.0;
    var is_refracted = false;
#if TRANSMISSION
    is_refracted = crosses && b.is_glass;
#endif
#if MEDIA
    (*path).media = select(media, beyond, crosses && has_volume);
#endif
    (*path).throughput *= next.weight;
    if is_refracted && (in.flags & IS_PANE) != 0u {
        // Light samples pass a pane too, so the path goes on as it came.
        (*path).ray = Ray(s.position - s.face_normal * in.clearance, ray.direction, ray.reach - hit.distance);
        return true;
    }
    (*path).ray = Ray(s.position + s.face_normal * select(in.clearance, -in.clearance, crosses), next.direction, FAR);
    (*path).last_position = s.position;
    (*path).density = next.density;
    (*path).shares = light.shares;
    (*path).roughness = max((*path).roughness, next.roughness);
    (*path).sees_backdrop &= is_refracted;
    (*path).bounces++;
#if GROUND
#if ENVIRONMENT
    if meets_ground {
        (*path).backdrop -= (*path).throughput * environment_found(*path) * (*path).ground_gain;
    }
#endif
#endif
    // Russian roulette ends dim paths, and in time bright ones, and makes up for it with those that go on.
    let carried = max_component((*path).throughput);
    let survival = select(min(select(carried, 4.0 * carried, (*path).bounces < 3u), 1.0), f32(carried > 0.0), (*path).bounces < 2u);
    (*path).throughput /= max(survival, 1e-20);
    return fract(choices.x * 61.0) < survival;
}

// A lane starts its next path as soon as one ends, so that it does not wait for its neighbours' longer ones.
@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = tiles[group.x];
    let pixel = tile.xy * TILE + place_in_tile(lane);
    if any(pixel >= job.size) { return; }
    let at = pixel.y * job.size.x + pixel.x;
    let stream = hashed(hashed(at) + job.seed);
    var light = vec4f(0.0);
    var backdrop = vec4f(0.0);
    var squares = 0.0;
    var guides: Guides;
    var path: Path;
    var sample = tile.z;
    var is_alive = false;
    loop {
        let index = reverseBits(sample);
        if !is_alive { path = start_path(pixel, index, stream); }
        is_alive = advance(&path, &guides, pixel, index, stream);
        if !is_alive {
            if job.shows_environment != 0u {
                path.light += path.backdrop * path.behind;
                path.backdrop = vec3f(0.0);
                path.coverage = 1.0;
            }
            let seen = brightness(path.light, path.backdrop);
            // The comparison fails for what is not a number, as from a degenerate triangle.
            if abs(seen) < 1e18 {
                light += vec4f(path.light, path.coverage);
                backdrop += vec4f(path.backdrop, 1.0);
                squares += seen * seen;
            }
            sample++;
            if sample == tile.z + tile.w { break; }
        }
    }
    light_sums[at] += light;
    backdrop_sums[at] += backdrop;
    albedo_sums[at] += vec4f(guides.albedo, squares);
    normal_sums[at] += vec4f(guides.normal, guides.rays);
}
