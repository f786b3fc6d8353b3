// Turns the sums of samples into their errors, and into a picture.

struct Pixel {
    light: vec4f,
    backdrop: vec3f,
    // That of the mean brightness.
    variance: f32,
}

fn pixel_at(at: u32) -> Pixel {
    let backdrop = backdrop_sums[at];
    let count = max(backdrop.a, 1.0);
    var pixel = Pixel(light_sums[at] / count, backdrop.rgb / count, 0.0);
    let mean = brightness(pixel.light.rgb, pixel.backdrop);
    pixel.variance = max(albedo_sums[at].a / count - mean * mean, 0.0) / max(count - 1.0, 1.0);
    return pixel;
}

#if ERRORS
// For each tile, the noise that would show, from 0 to 1, and the number of its rays.
@group(1) @binding(0) var errors: texture_storage_2d<rgba32float, write>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = group.xy * TILE + place_in_tile(lane);
    if any(tile * TILE >= job.size) { return; }
    var sums = vec3f(0.0);
    for (var step = 0u; step < TILE * TILE; step++) {
        let place = tile * TILE + vec2u(step % TILE, step / TILE);
        if all(place < job.size) {
            let at = place.y * job.size.x + place.x;
            let pixel = pixel_at(at);
            // A display shows about the root of the brightness, and little of what is above one.
            let shown = max(brightness(pixel.light.rgb, pixel.backdrop), 0.0);
            sums += vec3f(pixel.variance / (4.0 * shown * max(shown * shown, 1.0) + 0.08), 1.0, normal_sums[at].a);
        }
    }
    textureStore(errors, tile, vec4f(sqrt(sums.x / sums.y), sums.z, 0.0, 0.0));
}
#else
// Between the denoiser's passes, a pixel is its light over its albedo with its coverage, and its backdrop with its variance.
@group(1) @binding(0) var light_out: texture_storage_2d<rgba32float, write>;
@group(1) @binding(1) var backdrop_out: texture_storage_2d<rgba32float, write>;
@group(1) @binding(2) var light_in: texture_storage_2d<rgba32float, read>;
@group(1) @binding(3) var backdrop_in: texture_storage_2d<rgba32float, read>;

struct Guide {
    albedo: vec3f,
    normal: vec3f,
}

// Light is divided by the albedo while it is filtered, so that textures stay sharp.
fn divisor(guide: Guide) -> vec3f {
    return guide.albedo + 0.02;
}

fn packed(guide: Guide) -> vec4u {
    let albedo = min(guide.albedo, vec3f(6e4));
    return vec4u(pack2x16float(albedo.rg), pack2x16float(vec2f(albedo.b, guide.normal.x)), pack2x16float(guide.normal.yz), 0u);
}

fn unpacked(words: vec4u) -> Guide {
    let middle = unpack2x16float(words.y);
    return Guide(vec3f(unpack2x16float(words.x), middle.x), vec3f(middle.y, unpack2x16float(words.z)));
}

#if MEANS
@group(1) @binding(4) var guides_out: texture_storage_2d<rgba32uint, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) place: vec3u) {
    if any(place.xy >= job.size) { return; }
    let at = place.y * job.size.x + place.x;
    let pixel = pixel_at(at);
    let count = max(backdrop_sums[at].a, 1.0);
    let words = packed(Guide(albedo_sums[at].rgb / count, normal_sums[at].xyz / count));
    textureStore(guides_out, place.xy, words);
    textureStore(light_out, place.xy, vec4f(pixel.light.rgb * this_pass.exposure / divisor(unpacked(words)), pixel.light.a));
    textureStore(backdrop_out, place.xy, vec4f(pixel.backdrop, pixel.variance));
}
#else
@group(1) @binding(4) var guides_in: texture_storage_2d<rgba32uint, read>;
// The distance between the filter's taps, or zero for the last pass, which makes the picture.
@group(1) @binding(5) var<storage> stride: vec4i;

// How many times its variance a difference may be, and still be blurred as noise.
const BLUR = 4.0;

// One pass of an edge-avoiding wavelet filter, which blurs only what differs by no more than the noise explains
// (Dammertz and others 2010, Schied and others 2017).
fn filtered(place: vec2i, guide: Guide, own: Pixel) -> Pixel {
    var sum = own;
    var total = 1.0;
    for (var tap = 0; tap < 8; tap++) {
        let offset = vec2i((tap + tap / 4) % 3, (tap + tap / 4) / 3) - 1;
        let at = clamp(place + offset * stride.x, vec2i(0), vec2i(job.size) - 1);
        let other = unpacked(textureLoad(guides_in, at));
        let light = textureLoad(light_in, at);
        let backdrop = textureLoad(backdrop_in, at);
        let apart = (light.rgb - own.light.rgb) * divisor(guide) + (backdrop.rgb - own.backdrop) * max(this_pass.background.rgb, vec3f(0.02));
        let turned = other.normal - guide.normal;
        let repainted = (other.albedo - guide.albedo) / (max_component(other.albedo + guide.albedo) + 0.1);
        let unlike = dot(apart * apart, LUMINANCE) / (BLUR * (own.variance + backdrop.a) + 1e-9)
            + 30.0 * dot(turned, turned) + 30.0 * dot(repainted, repainted) + 20.0 * abs(light.a - own.light.a);
        let weight = exp(-unlike) * select(0.5, 0.25, offset.x * offset.y != 0);
        sum = Pixel(sum.light + vec4f(light.rgb, own.light.a) * weight, sum.backdrop + backdrop.rgb * weight, sum.variance + backdrop.a * weight * weight);
        total += weight;
    }
    return Pixel(sum.light / total, sum.backdrop / total, sum.variance / (total * total));
}

// Tone-mapped light with premultiplied alpha.
fn developed(pixel: Pixel) -> vec4f {
    let coverage = max(pixel.light.a, 1e-6);
    let color = tone_map(clamp(pixel.light.rgb / coverage, vec3f(0.0), vec3f(6e4))) * coverage;
    let kept = max(pixel.backdrop, vec3f(0.0));
    if job.is_transparent == 0u { return vec4f(color + kept * this_pass.background.rgb, 1.0); }
    // Alpha has no colour, so a tint is added as it would look over white.
    let clear = min(min_component(kept), 1.0);
    let tinted = color + min(kept, vec3f(1.0)) - clear;
#if TONE_NONE
    return vec4f(tinted, 1.0 - clear);
#else
    // Programs blend an 8-bit picture in sRGB, where this alpha gives the ground the same shadow.
    let alpha = mix(1.0 - srgb_from_linear(vec3f(clear)).x, 1.0 - clear, saturate(8.0 * pixel.light.a));
    return vec4f(tinted, saturate(max(select(alpha, 0.0, clear >= 1.0), max_component(tinted))));
#endif
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) place: vec3u) {
    if any(place.xy >= job.size) { return; }
    let guide = unpacked(textureLoad(guides_in, place.xy));
    let backdrop = textureLoad(backdrop_in, place.xy);
    var pixel = Pixel(textureLoad(light_in, place.xy), backdrop.rgb, backdrop.a);
    if stride.x == 0 {
        pixel.light *= vec4f(divisor(guide), 1.0);
        pixel.light = developed(pixel);
    } else {
        pixel = filtered(vec2i(place.xy), guide, pixel);
    }
    textureStore(light_out, place.xy, pixel.light);
    textureStore(backdrop_out, place.xy, vec4f(pixel.backdrop, pixel.variance));
}
#endif
#endif
