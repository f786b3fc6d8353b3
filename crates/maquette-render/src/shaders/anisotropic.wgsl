// Anisotropic filtering by hand: up to eight taps along the long axis of a pixel's footprint.

fn sample_anisotropic(image: texture_2d<f32>, image_sampler: sampler, uv: vec2f) -> vec4f {
    let size = vec2f(textureDimensions(image));
    let right = dpdx(uv) * size;
    let down = dpdy(uv) * size;
    let long_axis = select(down, right, dot(right, right) > dot(down, down));
    let long_side = max(length(long_axis), 1e-6);
    let short_side = abs(right.x * down.y - right.y * down.x) / long_side;
    let taps = clamp(round(long_side / max(short_side, 1.0)), 1.0, 8.0);
    let level = log2(max(long_side / taps, short_side));
    var sum = vec4f(0.0);
    for (var tap = 0.5; tap < taps; tap += 1.0) {
        sum += textureSampleLevel(image, image_sampler, uv + long_axis / size * (tap / taps - 0.5), level);
    }
    return sum / taps;
}
