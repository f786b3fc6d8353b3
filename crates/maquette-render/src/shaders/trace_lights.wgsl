// Draws a direction toward a light, and finds how much of that light arrives.

// The most punctual lights that one sample chooses among.
const LIGHT_CANDIDATES = 16u;

struct LightSample {
    toward: vec3f,
    distance: f32,
    // Radiance over the sample's density.
    weight: vec3f,
    // For each unit of solid angle. It is `FAR` for a punctual light, which no other ray can find.
    density: f32,
    // How often a sample at this place goes to the environment, and to an emissive triangle.
    shares: vec2f,
}

#if ENVIRONMENT
// Each texel of the pyramid has the probabilities of the four quarters of a cell of the octahedral map.
const PYRAMID_LEVELS = 7u;
const PYRAMID_SIDE = 128.0;

fn sharp_environment(direction: vec3f) -> vec3f {
    return tile_texel(1u, octahedral(direction)) * lighting.environment_intensity;
}

// `direction` has a length of one, and lies in a cell that is drawn with `probability`.
fn density_in_cell(direction: vec3f, probability: f32) -> f32 {
    let turned = direction.xz * lighting.environment_turn.x + vec2f(-direction.z, direction.x) * lighting.environment_turn.y;
    let stretch = abs(turned.x) + abs(turned.y) + abs(direction.y);
    return probability * (PYRAMID_SIDE * PYRAMID_SIDE / 4.0) / (stretch * stretch * stretch);
}

fn environment_density(direction: vec3f) -> f32 {
    let cell = vec2u(vec2i(clamp((octahedral(direction) * 0.5 + 0.5) * PYRAMID_SIDE, vec2f(0.0), vec2f(PYRAMID_SIDE - 0.5))));
    let side = 1u << (PYRAMID_LEVELS - 1u);
    let quarters = frame_floats(job.pyramid + side * side / 3u + (cell.y >> 1u) * side + (cell.x >> 1u));
    let row = select(quarters.xy, quarters.zw, (cell.y & 1u) == 1u);
    return density_in_cell(direction, select(row.x, row.y, (cell.x & 1u) == 1u));
}

// A direction and its density. Warping the point level by level keeps the samples evenly spread.
fn toward_environment(numbers: vec2f) -> vec4f {
    var point = numbers;
    var cell = vec2u(0u);
    var probability = 1.0;
    for (var level = 0u; level < PYRAMID_LEVELS; level++) {
        let quarters = frame_floats(job.pyramid + (0x55555555u & ((1u << (2u * level)) - 1u)) + (cell.y << level) + cell.x);
        let rows = quarters.xz + quarters.yw;
        let down = point.y * (rows.x + rows.y);
        let is_lower = down >= rows.x;
        let row = select(quarters.xy, quarters.zw, is_lower);
        let along = point.x * (row.x + row.y);
        let is_right = along >= row.x;
        probability = select(row.x, row.y, is_right);
        point = vec2f(reused(along, select(0.0, row.x, is_right), probability), reused(down, select(0.0, rows.x, is_lower), row.x + row.y));
        cell = 2u * cell + vec2u(u32(is_right), u32(is_lower));
    }
    let place = (vec2f(vec2i(cell)) + point) * (2.0 / PYRAMID_SIDE) - 1.0;
    let y = 1.0 - abs(place.x) - abs(place.y);
    let flat = select(place, (1.0 - abs(place.yx)) * select(vec2f(1.0), vec2f(-1.0), place < vec2f(0.0)), y < 0.0);
    let turned = flat * lighting.environment_turn.x + vec2f(flat.y, -flat.x) * lighting.environment_turn.y;
    let direction = normalize(vec3f(turned.x, y, turned.y));
    return vec4f(direction, density_in_cell(direction, probability));
}
#endif

#if LIGHTS
// One of the punctual lights, chosen by its irradiance at `position`. `density` is the irradiance of them all.
fn toward_punctual(position: vec3f, numbers: vec2f) -> LightSample {
    let stride = (job.light_count + LIGHT_CANDIDATES - 1u) / LIGHT_CANDIDATES;
    var chosen: LightSample;
    var number = numbers.x;
    var total = 0.0;
    for (var index = u32(numbers.y * f32(stride)); index < job.light_count; index += stride) {
        let light = incident_light(index, position, vec3f(0.0));
        let amount = dot(light.irradiance, LUMINANCE);
        total += amount;
        let share = amount / max(total, 1e-30);
        let is_chosen = number < share;
        number = reused(number, select(share, 0.0, is_chosen), select(1.0 - share, share, is_chosen));
        if is_chosen {
            let source = frame_floats(lighting.first_light_texel + 4u * index);
            chosen.toward = light.toward;
            // A light that lies on a surface is not hidden by it.
            chosen.distance = select(FAR, 0.999 * distance(source.xyz, position), source.w > 0.0);
            chosen.weight = light.irradiance / amount;
        }
    }
    chosen.density = total * f32(stride);
    chosen.weight *= chosen.density;
    return chosen;
}
#endif

#if EMITTERS
// The density in solid angle of light samples on an emissive triangle that is `distance` away along `direction`.
fn emitter_density(in: Varyings, direction: vec3f, distance: f32) -> f32 {
    return in.emitter_density * distance * distance / max(abs(dot(safe_normalize(in.across), direction)), 1e-9);
}

// An emitter's texel has its triangle, its instance, and the probability of it and of all before it.
fn toward_emitter(position: vec3f, choice: f32, numbers: vec2f) -> LightSample {
    var first = 0u;
    for (var count = job.emitter_count; count > 1u; count -= count >> 1u) {
        let middle = first + (count >> 1u);
        first = select(first, middle, choice >= frame_floats(job.emitters + middle - 1u).z);
    }
    let emitter = frame_integers(job.emitters + first);
    let in = varyings_at(emitter.x, emitter.y, sqrt(numbers.x) * vec2f(1.0 - numbers.y, numbers.y));
    var chosen: LightSample;
    chosen.toward = safe_normalize(in.position - position);
    let length = distance(in.position, position);
    chosen.distance = 0.999 * length - 4.0 * in.clearance;
    chosen.density = emitter_density(in, chosen.toward, length);
    var radiance = emission(in);
#if SEE_THROUGH
    radiance *= presence(in, base_color(in).a);
#endif
    chosen.weight = radiance / max(chosen.density, 1e-20);
    return chosen;
}
#endif

fn sample_light(position: vec3f, choice: f32, numbers: vec2f) -> LightSample {
    var chosen: LightSample;
    var amounts = vec3f(job.environment_weight, job.emitter_weight, 0.0);
#if LIGHTS
    chosen = toward_punctual(position, numbers);
    amounts.z = chosen.density;
    chosen.density = FAR;
#endif
    // These amounts ignore shadows, so no kind of light that is there at all gets few samples.
    amounts = sign(amounts) * (0.2 + amounts / max(amounts.x + amounts.y + amounts.z, 1e-30));
    let shares = amounts / max(amounts.x + amounts.y + amounts.z, 1e-30);
    var share = shares.z;
#if ENVIRONMENT
    if choice < shares.x {
        let drawn = toward_environment(numbers);
        chosen = LightSample(drawn.xyz, FAR, sharp_environment(drawn.xyz) / drawn.w, drawn.w, vec2f(0.0));
        share = shares.x;
    }
#endif
#if EMITTERS
    if choice >= shares.x && choice < shares.x + shares.y {
        chosen = toward_emitter(position, reused(choice, shares.x, shares.y), numbers);
        share = shares.y;
    }
#endif
    chosen.weight /= max(share, 1e-9);
    chosen.density *= share;
    chosen.shares = shares.xy;
    return chosen;
}

// The share of a light sample that reaches `start`.
//
// Glass that turns light blocks it, and the paths that refract find that light instead. They cannot find a punctual
// light, so that passes straight through, less what the glass reflects and absorbs.
fn transmittance(start: vec3f, light: LightSample) -> vec3f {
    var ray = Ray(start, light.toward, light.distance);
#if SEE_THROUGH
    var passed = vec3f(1.0);
    for (var crossed = 0u; crossed < MOST_CROSSINGS; crossed++) {
        let hit = intersect(ray, false, true);
        if hit.triangle == 0u { return passed; }
        if (hit.flags & LETS_LIGHT_THROUGH) == 0u { return vec3f(0.0); }
        let in = varyings_at(hit.triangle, hit.instance, hit.weights);
        let base = base_color(in);
        let normal = safe_normalize(in.across);
        let cosine = dot(normal, ray.direction);
        var through = vec3f(0.0);
#if TRANSMISSION
        if (in.flags & IS_PANE) != 0u || light.density > 1e20 {
            let glass = material.transmission * map_transmission(in).r * (1.0 - material.metallic * map_metallic_roughness(in).b);
            let kept = glass * (1.0 - material.specular * fresnel(abs(cosine), refractive_index()));
            let has_volume = (in.flags & HAS_VOLUME) != 0u;
            let depth = select(0.0, hit.distance, has_volume && cosine > 0.0);
            through = select(base.rgb, sqrt(base.rgb), has_volume) * kept * exp(-depth * medium_at(in.material).rgb);
        }
#endif
        passed *= mix(vec3f(1.0), through, presence(in, base.a));
        if max_component(passed) < 1e-3 { break; }
        ray = Ray(in.position + normal * (sign(cosine) * in.clearance), ray.direction, ray.reach - hit.distance);
    }
    return passed;
#else
    return vec3f(f32(intersect(ray, false, true).triangle == 0u));
#endif
}
