// The terms of the reflectance models. `alpha` is roughness squared.

// Smoother than this, a punctual light's highlight falls between pixels.
const MIN_ALPHA = 0.002;

fn schlick(f0: vec3f, f90: f32, cosine: f32) -> vec3f {
    let away = 1.0 - cosine;
    let squared = away * away;
    return f0 + (f90 - f0) * (squared * squared * away);
}

// Distribution times height-correlated visibility: glTF 2.0, appendix B.
fn ggx(n_dot_l: f32, n_dot_v: f32, n_dot_h: f32, alpha: f32) -> f32 {
    let a2 = max(alpha * alpha, MIN_ALPHA * MIN_ALPHA);
    let root = (1.0 - n_dot_h * n_dot_h) + n_dot_h * n_dot_h * a2;
    let masking = n_dot_l * sqrt(mix(n_dot_v * n_dot_v, 1.0, a2)) + n_dot_v * sqrt(mix(n_dot_l * n_dot_l, 1.0, a2));
    return a2 / (2.0 * PI * root * root * max(masking, 1e-6));
}

// Light that bounces among microfacets more than once, as a gain on the first bounce (Fdez-Agüera 2019).
fn scattering_gain(f0: vec3f, f90: f32, albedo: vec3f) -> vec3f {
    let mean_fresnel = f0 + (f90 - f0) / 21.0;
    return 1.0 / (1.0 - mean_fresnel * (1.0 - albedo.x - albedo.y));
}

fn reflectance(f0: vec3f, f90: f32, albedo: vec3f) -> vec3f {
    return (f0 * albedo.x + f90 * albedo.y) * scattering_gain(f0, f90, albedo);
}

#if TRANSMISSION
// Roughness blurs nothing at an index of refraction of 1, and has its full effect from 1.5.
fn refracted_roughness(roughness: f32) -> f32 {
    return roughness * saturate(material.ior * 2.0 - 2.0);
}
#endif

#if ANISOTROPY
// KHR_materials_anisotropy: the grain only ever makes a surface rougher along it.
fn ggx_anisotropic(s: Surface, to_light: vec3f, half: vec3f, n_dot_l: f32, n_dot_v: f32) -> f32 {
    let across = max(s.roughness * s.roughness, MIN_ALPHA);
    let along = mix(across, 1.0, s.anisotropy * s.anisotropy);
    let stretched = vec3f(dot(s.along_grain, half) / along, dot(s.across_grain, half) / across, dot(s.normal, half));
    let root = max(dot(stretched, stretched), 1e-6);
    let seen = length(vec3f(along * dot(s.along_grain, s.to_eye), across * dot(s.across_grain, s.to_eye), n_dot_v));
    let lit = length(vec3f(along * dot(s.along_grain, to_light), across * dot(s.across_grain, to_light), n_dot_l));
    return 1.0 / (2.0 * PI * along * across * root * root * max(n_dot_l * seen + n_dot_v * lit, 1e-6));
}
#endif

#if SHEEN
// Estevez and Kulla 2017, with their fit of the shadowing. The albedo table integrates the same.
fn sheen_fit(x: f32, smoothness: f32) -> f32 {
    let k = mix(vec4f(21.5473, 3.82987, 0.19823, -1.9776), vec4f(25.3245, 3.32435, 0.16801, -1.27393), smoothness);
    return k.x / (1.0 + k.y * pow(max(x, 1e-6), k.z)) + k.w * x + mix(-4.32054, -4.85967, smoothness);
}

fn sheen_lambda(cosine: f32, smoothness: f32) -> f32 {
    let nearer_end = sheen_fit(min(cosine, 1.0 - cosine), smoothness);
    return exp(select(2.0 * sheen_fit(0.5, smoothness) - nearer_end, nearer_end, cosine < 0.5));
}

fn charlie(n_dot_l: f32, n_dot_v: f32, n_dot_h: f32, roughness: f32) -> f32 {
    let alpha = max(roughness * roughness, 0.0049);
    let smoothness = (1.0 - alpha) * (1.0 - alpha);
    let distribution = (2.0 + 1.0 / alpha) * pow(max(1.0 - n_dot_h * n_dot_h, 1e-6), 0.5 / alpha) / (2.0 * PI);
    let shadowing = 1.0 + sheen_lambda(n_dot_v, smoothness) + sheen_lambda(n_dot_l, smoothness);
    return distribution / max(shadowing * 4.0 * n_dot_v * n_dot_l, 1e-4);
}
#endif

#if IRIDESCENCE
// The eye's response to a path difference in nanometres, from Gaussian fits in Fourier space (Belcour and Barla 2017).
fn film_response(path: f32, shift: vec3f) -> vec3f {
    let phase = 2.0 * PI * path * 1e-3;
    let variance = vec4f(4.3278e-3, 9.3046e-3, 6.6121e-3, 4.5282e-3);
    let lobes = vec4f(5.4856, 4.4201, 5.2481, 0.9747) * sqrt(2.0 * PI * variance)
        * cos(vec4f(1.681, 1.7953, 2.2084, 2.2399) * phase + shift.xyzx) * exp(-phase * phase * variance);
    let rgb_from_xyz = mat3x3f(3.2404542, -0.969266, 0.0556434, -1.5371385, 1.8760108, -0.2040259, -0.4985314, 0.041556, 1.0572252);
    return rgb_from_xyz * vec3f(lobes.x + lobes.w, lobes.yz) / 1.0685;
}

// What a thin film over a base of `base_f0` reflects, summed to the second order as KHR_materials_iridescence has it.
fn thin_film(base_f0: vec3f, cosine: f32, nanometres: f32) -> vec3f {
    let film_ior = material.iridescence_ior;
    let inner_cosine = sqrt(max(1.0 - (1.0 - cosine * cosine) / (film_ior * film_ior), 0.0));
    let top_amplitude = (film_ior - 1.0) / (film_ior + 1.0);
    let top = schlick(vec3f(top_amplitude * top_amplitude), 1.0, cosine);
    let base_amplitude = sqrt(min(base_f0, vec3f(0.9999)));
    let base_ior = (1.0 + base_amplitude) / (1.0 - base_amplitude);
    let bottom_amplitude = (base_ior - film_ior) / (base_ior + film_ior);
    let bottom = schlick(bottom_amplitude * bottom_amplitude, 1.0, inner_cosine);

    let path = 2.0 * film_ior * nanometres * inner_cosine;
    let shift = PI + select(vec3f(0.0), vec3f(PI), base_ior < vec3f(film_ior));
    let round_trip = clamp(top * bottom, vec3f(1e-5), vec3f(0.9999));
    let through = (1.0 - top) * (1.0 - top) * bottom / (1.0 - round_trip);
    let first = (through - (1.0 - top)) * sqrt(round_trip);
    let waves = first * (film_response(path, shift) + sqrt(round_trip) * film_response(2.0 * path, 2.0 * shift));
    return saturate(top + through + 2.0 * waves);
}
#endif
