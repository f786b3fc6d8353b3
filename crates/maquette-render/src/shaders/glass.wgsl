// Screen-space transmission: the backdrop, which is the scene without its nearest glass, refracted and blurred.

@group(1) @binding(5) var backdrop: texture_2d<f32>;
@group(1) @binding(6) var trilinear: sampler;

fn backdrop_at(position: vec3f, roughness: f32) -> vec4f {
    let clip = this_pass.clip_from_world * vec4f(position, 1.0);
    let uv = clip.xy / max(clip.w, 1e-20) * vec2f(0.5, -0.5) + 0.5;
    // The blur is a share of the picture, from 1/1024 up to all of it, so that it looks the same at any size.
    let size = vec2f(textureDimensions(backdrop));
    let level = max(log2(max(size.x, size.y)) - 10.0 * (1.0 - roughness), 0.0) * saturate(roughness * 20.0);
    // Four taps of a sharper level hide the blocks of the mipmaps.
    let reach = 0.25 * (exp2(level) - 1.0) / size;
    let sharper = max(level - 0.5, 0.0);
    var sum = vec4f(0.0);
    for (var tap = 0u; tap < 4u; tap++) {
        let corner = vec2f(f32(tap & 1u), f32(tap >> 1u)) * 2.0 - 1.0;
        sum += textureSampleLevel(backdrop, trilinear, uv + corner * reach, sharper);
    }
    return sum / 4.0;
}

#if VOLUME
fn path_inside(s: Surface, ior: f32) -> vec3f {
    return refract(-s.to_eye, s.normal, 1.0 / max(ior, 1.0)) * s.thickness;
}
#endif

// The light behind the surface, and how much of it is not the transparent background.
fn seen_through(s: Surface) -> vec4f {
    let roughness = refracted_roughness(s.roughness);
#if DISPERSION
    // KHR_materials_dispersion: the factor is 20 over the Abbe number, and red and blue lie half the spread away.
    let spread = (material.ior - 1.0) * 0.025 * material.dispersion;
    var seen = vec4f(0.0);
    for (var channel = 0; channel < 3; channel++) {
        let texel = backdrop_at(s.position + path_inside(s, material.ior + spread * f32(channel - 1)), roughness);
        seen += texel * vec4f(vec3f(vec3(channel) == vec3(0, 1, 2)), 1.0 / 3.0);
    }
    return seen;
#else
#if VOLUME
    return backdrop_at(s.position + path_inside(s, material.ior), roughness);
#else
    return backdrop_at(s.position, roughness);
#endif
#endif
}
