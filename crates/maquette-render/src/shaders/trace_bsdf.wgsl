// Draws the direction in which a path goes on. The value of the opaque lobes is the rasteriser's `from_direction`.

// What a path meets at one surface. A material that is partly glass is either all glass or none, by chance.
struct Bsdf {
    s: Surface,
    r: SurfaceTerms,
    frame: mat3x3f,
    alpha: vec2f,
    // How often each lobe is drawn from: the specular one or the glass, the coat, diffuse reflection, and diffuse
    // transmission.
    odds: vec4f,
    // About what the surface sends on, which guides the denoiser.
    albedo: vec3f,
#if TRANSMISSION
    // The surface as glass, before its base was taken out of `s`.
    is_glass: bool,
    is_thin: bool,
    tint: vec3f,
    // The index of refraction behind the surface over that in front of it.
    eta: f32,
    // What the specular factors multiply the reflectance by at normal incidence, and at a grazing angle.
    specular: vec4f,
    film: vec4f,
    // How much of its roughness blurs what is seen through thin glass.
    blur: f32,
#endif
}

struct Scattered {
    direction: vec3f,
    weight: vec3f,
    // `FAR` if no light sample could have given this direction.
    density: f32,
    // How much the lobe spreads light.
    roughness: f32,
}

// KHR_materials_ior lets zero stand for an index without end.
fn refractive_index() -> f32 {
    return select(material.ior, 1e4, material.ior < 1.0);
}

// What a material's volume absorbs for each metre, and its index of refraction. Address zero has air.
fn medium_at(address: u32) -> vec4f {
    return frame_floats(address + 1u);
}

// The reflectance of a dielectric for unpolarised light.
fn fresnel(cosine: f32, eta: f32) -> f32 {
    let inside = sqrt(max(eta * eta - 1.0 + cosine * cosine, 0.0));
    let across = (cosine - inside) / max(cosine + inside, 1e-9);
    let along = (eta * eta * cosine - inside) / max(eta * eta * cosine + inside, 1e-9);
    return select(0.5 * (across * across + along * along), 1.0, inside == 0.0);
}

#if TRANSMISSION
fn glass_reflectance(b: Bsdf, cosine: f32) -> vec3f {
    let bare = fresnel(cosine, b.eta);
    let head_on = fresnel(1.0, b.eta);
    let grazing = saturate((bare - head_on) / (1.0 - head_on));
    let scaled = mix(min(b.specular.rgb * head_on, b.specular.aaa), b.specular.aaa, grazing);
    return select(mix(scaled, b.film.rgb, b.film.a), vec3f(1.0), bare >= 1.0);
}

fn is_glass(s: Surface, choice: f32) -> bool {
    return choice < s.transmission * (1.0 - s.metallic);
}
#endif

// A mapped or interpolated normal may face away from the eye, which would turn the surface black.
fn facing_eye(normal: vec3f, to_eye: vec3f) -> vec3f {
    return renormalize(normal + to_eye * max(0.02 - dot(normal, to_eye), 0.0));
}

// `choice` decides between glass and the rest, and `eta` is the relative index of refraction of a volume, or else zero.
fn bsdf_of(surface: Surface, choice: f32, eta: f32, least_roughness: f32) -> Bsdf {
    var b: Bsdf;
    var s = surface;
    s.normal = facing_eye(s.normal, s.to_eye);
    s.roughness = clamp(s.roughness, least_roughness, 1.0);
    b.frame = basis_around(s.normal);
    b.alpha = vec2f(max(s.roughness * s.roughness, MIN_ALPHA));
#if ANISOTROPY
    s.along_grain = renormalize(s.along_grain - s.normal * dot(s.normal, s.along_grain) + b.frame[0] * 1e-4);
    s.across_grain = cross(s.normal, s.along_grain);
    b.frame = mat3x3f(s.along_grain, s.across_grain, s.normal);
    b.alpha.x = mix(b.alpha.y, 1.0, s.anisotropy * s.anisotropy);
#endif
#if CLEARCOAT
    s.coat_normal = facing_eye(s.coat_normal, s.to_eye);
    s.coat_roughness = max(s.coat_roughness, least_roughness);
#endif
    var glass = 0.0;
#if TRANSMISSION
    b.is_glass = is_glass(s, choice);
    b.is_thin = eta == 0.0;
    b.blur = refracted_roughness(1.0);
    b.eta = select(eta, refractive_index(), b.is_thin);
    b.tint = select(sqrt(s.color), s.color, b.is_thin);
    b.specular = vec4f(s.f0 / max(fresnel(1.0, refractive_index()), 1e-9), s.f90);
    s.metallic = select(s.metallic / max(1.0 - s.transmission * (1.0 - s.metallic), 1e-9), 0.0, b.is_glass);
    s.transmission = 0.0;
#endif
    var r = surface_terms(s);
#if ANISOTROPY
    // The table has no grain. This roughness loses about as much light between its facets.
    r.albedo = albedos(r.n_dot_v, sqrt(sqrt(dot(b.alpha, b.alpha) / 2.0)));
#endif
#if TRANSMISSION
    if b.is_glass {
        glass = 1.0;
        s.color = vec3f(0.0);
        s.f0 = vec3f(0.0);
        s.f90 = 0.0;
        r.diffuse = vec3f(0.0);
#if IRIDESCENCE
        b.film = vec4f(r.film_on_dielectric, s.iridescence);
        s.iridescence = 0.0;
#endif
#if DIFFUSE_TRANSMISSION
        s.translucency = 0.0;
#endif
    }
#endif
    let shares = split(s, r, reflectance(s.f0, s.f90, r.albedo), reflectance(s.color, 1.0, r.albedo));
    r.under_specular = max(shares.a, 0.0);
#if IRIDESCENCE
    // A film's reflectance has no gain for light that bounces among the facets.
    r.film_on_dielectric /= r.albedo.x + r.albedo.y;
    r.film_on_metal /= r.albedo.x + r.albedo.y;
#endif
    b.albedo = shares.rgb + r.diffuse * r.under_specular + glass;
    b.odds = vec4f(max_component(shares.rgb) + glass, 0.0, max_component(r.diffuse) * r.under_specular, 0.0);
#if DIFFUSE_TRANSMISSION
    b.odds.w = s.translucency * max_component(s.translucent_color) * r.under_specular;
    b.albedo += s.translucency * s.translucent_color * r.under_specular;
#endif
#if SHEEN
    b.odds = b.odds * r.under_sheen + vec4f(0.0, 0.0, 1.0 - r.under_sheen, 0.0);
    b.albedo += s.sheen * (1.0 - r.under_sheen);
#endif
#if CLEARCOAT
    b.odds = b.odds * r.under_coat + vec4f(0.0, 1.0 - r.under_coat, 0.0, 0.0);
#endif
    // A faint lobe may mirror something bright, so it gets more than its share.
    b.odds = sqrt(max(b.odds, vec4f(1e-12, 0.0, 0.0, 0.0)));
    b.odds /= dot(b.odds, vec4f(1.0));
    b.s = s;
    b.r = r;
    return b;
}

// The reflectance toward the eye times the cosine, then the density with which `scatter` gives that direction.
// It leaves out light that passes through glass.
fn evaluate(b: Bsdf, to_light: vec3f) -> vec4f {
    let cosine = dot(b.s.normal, to_light);
    let half = renormalize(to_light + b.s.to_eye);
    var value = from_direction(b.s, b.r, to_light);
    var mirrored = select(0.0, reflection_density(b.frame, b.s.to_eye, half, b.alpha), cosine > 0.0);
#if TRANSMISSION
    if b.is_glass {
        let reflected = glass_reflectance(b, dot(half, b.s.to_eye));
        value += reflected * (mirrored * b.r.under_sheen * b.r.under_coat);
        mirrored *= reflection_odds(reflected);
    }
#endif
    var density = b.odds.x * mirrored + select(-b.odds.w, b.odds.z, cosine > 0.0) * cosine / PI;
#if CLEARCOAT
    density += select(0.0, b.odds.y, cosine > 0.0) * reflection_density(basis_around(b.s.coat_normal), b.s.to_eye, half, coat_alpha(b));
#endif
    return vec4f(value, density);
}

#if CLEARCOAT
fn coat_alpha(b: Bsdf) -> vec2f {
    return vec2f(max(b.s.coat_roughness * b.s.coat_roughness, MIN_ALPHA));
}
#endif

#if TRANSMISSION
fn reflection_odds(reflected: vec3f) -> f32 {
    return (reflected.r + reflected.g + reflected.b) / 3.0;
}

// How rough thin glass spreads a punctual light that is behind it.
fn glow(b: Bsdf, to_light: vec3f) -> vec3f {
    let cosine = dot(b.s.normal, to_light);
    let half = renormalize(to_light - b.s.normal * (2.0 * cosine) + b.s.to_eye);
    let spread = reflection_density(b.frame, b.s.to_eye, half, vec2f(max(b.alpha.y * b.blur, MIN_ALPHA)));
    let passed = (1.0 - glass_reflectance(b, dot(half, b.s.to_eye))) * b.tint * (b.r.under_sheen * b.r.under_coat);
    return select(vec3f(0.0), passed * spread, b.is_glass && b.is_thin && cosine < 0.0);
}
#endif

fn scatter(b: Bsdf, choice: f32, numbers: vec2f) -> Scattered {
    let to_eye = b.s.to_eye;
    let around = on_circle(numbers.x);
    var frame = b.frame;
    var alpha = b.alpha;
#if CLEARCOAT
    if choice >= b.odds.x {
        frame = basis_around(b.s.coat_normal);
        alpha = coat_alpha(b);
    }
#endif
    let half = visible_normal(frame, to_eye, alpha, around, numbers.y);
    var out = Scattered(reflect(-to_eye, half), vec3f(0.0), FAR, sqrt(alpha.y));
    var side = 1.0;
    if choice >= b.odds.x + b.odds.y {
        side = select(1.0, -1.0, choice >= 1.0 - b.odds.w);
        out.direction = b.frame * vec3f(around * sqrt(numbers.y), side * sqrt(1.0 - numbers.y));
        out.roughness = 1.0;
    }
    let value = evaluate(b, out.direction);
    // A facet that mirrors the eye to below the horizon has no part in the light from there.
    out.weight = select(vec3f(0.0), value.rgb / max(value.a, 1e-12), side * dot(out.direction, b.s.normal) > 0.0);
    out.density = value.a;
#if TRANSMISSION
    if b.is_glass && choice < b.odds.x {
        let reflected = glass_reflectance(b, dot(half, to_eye));
        let odds = reflection_odds(reflected);
        let under_layers = b.r.under_sheen * b.r.under_coat / b.odds.x;
        if choice >= odds * b.odds.x {
            side = -1.0;
            let spread = renormalize(mix(b.s.normal, half, b.blur));
            let turned = select(refract(-to_eye, half, 1.0 / b.eta), reflect(reflect(-to_eye, spread), b.s.normal), b.is_thin);
            out = Scattered(renormalize(turned), (1.0 - reflected) * b.tint * (under_layers / (1.0 - odds)), FAR, out.roughness);
        } else if dot(out.direction, b.s.normal) <= 0.0 {
            // It meets another facet, which sends it back out.
            out = Scattered(reflect(out.direction, b.s.normal), reflected * (under_layers / odds), FAR, out.roughness);
        }
    }
#endif
    // A shading normal can send the path through the triangle when it should not, or the other way round.
    if side * dot(out.direction, b.s.face_normal) < 0.0 {
        out.direction = reflect(out.direction, b.s.face_normal);
        out.density = FAR;
        // Light from below the triangle would come off the surface next to this bump.
        out.weight *= select(saturate(b.albedo), vec3f(1.0), side < 0.0);
    }
    return out;
}
