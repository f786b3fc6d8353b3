// Tone mapping, and encoding for the render target.

#if TONE_NEUTRAL
// Khronos PBR Neutral: colours below the knee lose only the 4% that a dielectric's highlight adds.
fn tone_map(radiance: vec3f) -> vec3f {
    let least = min_component(radiance);
    let color = radiance - select(0.04, least - 6.25 * least * least, least < 0.08);
    let peak = max(max_component(color), 0.76);
    let compressed = 1.0 - 0.0576 / (peak - 0.52);
    return mix(vec3f(compressed), color * (compressed / peak), 1.0 / (0.15 * (peak - compressed) + 1.0));
}
#endif

#if TONE_ACES
// Narkowicz's fit of the ACES curve, at the exposure that the original has.
fn tone_map(radiance: vec3f) -> vec3f {
    let x = radiance * 0.6;
    return saturate(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14));
}
#endif

#if TONE_NONE
fn tone_map(radiance: vec3f) -> vec3f {
    return radiance;
}
#endif

// A fit in the fourth root, within 0.03 of a code. Three `pow`s take a tenth of a software rasteriser's frame.
fn srgb_from_linear(color: vec3f) -> vec3f {
    let root = sqrt(sqrt(saturate(color)));
    let curve = (((0.0775569 * root - 0.3248279) * root + 1.1120477) * root + 0.2005067) * root - 0.0652287;
    return select(curve, color * 12.92, color <= vec3f(0.0031308));
}

// `color` is tone-mapped linear light, and is not yet premultiplied by `alpha`.
fn encode_output(color: vec3f, alpha: f32) -> vec4f {
#if ENCODE_SRGB
    return vec4f(srgb_from_linear(color) * alpha, alpha);
#else
    return vec4f(color * alpha, alpha);
#endif
}
