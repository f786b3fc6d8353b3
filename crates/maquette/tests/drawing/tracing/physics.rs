//! Traced light, against the formulas of physics.

use super::*;

#[test]
fn a_white_furnace_neither_gains_nor_loses_light_for_any_lobe() {
    use Factor::*;
    let rough = |material: Material, roughness| material.with_factor(Roughness, &[roughness]);
    let metal = material(&[(Metallic, &[1.0])]);
    let thin = material(&[(Transmission, &[1.0])]);
    let cases = [
        ("matte", matte(WHITE), 0.005),
        ("smooth plastic", rough(material(&[]), 0.0), 0.01),
        ("rough plastic", rough(material(&[]), 0.6), 0.01),
        ("dense plastic", rough(material(&[(Ior, &[2.4])]), 0.3), 0.01),
        ("mirror", rough(metal.clone(), 0.0), 0.01),
        ("rough metal", rough(metal.clone(), 1.0), 0.015),
        ("half metal", material(&[(Metallic, &[0.5]), (Roughness, &[0.5])]), 0.01),
        ("brushed metal", rough(metal.clone(), 0.4).with_factor(Anisotropy, &[0.7]), 0.04),
        ("iridescent metal", rough(metal, 0.5).with_factor(Iridescence, &[1.0]), 0.02),
        ("coat", material(&[(Clearcoat, &[1.0]), (ClearcoatRoughness, &[0.3])]), 0.01),
        ("sheen", material(&[(SheenColor, &[1.0; 3]), (SheenRoughness, &[0.6])]), 0.015),
        ("translucent", material(&[(DiffuseTransmission, &[0.5])]), 0.015),
        ("thin glass", rough(thin.clone(), 0.0), 0.01),
        ("thin rough glass", rough(thin.clone(), 0.5), 0.01),
        ("soap bubble", rough(thin, 0.0).with_factor(Iridescence, &[1.0]), 0.01),
        ("glass", glass(1.5), 0.01),
        ("rough glass", rough(glass(1.5), 0.5), 0.015),
        ("half glass", glass(1.5).with_factor(Transmission, &[0.5]), 0.015),
        ("diamond", glass(2.4).with_factor(Dispersion, &[0.4]), 0.015),
        ("blended", with_alpha(matte([1.0, 1.0, 1.0, 0.5]), AlphaMode::Blend), 0.01),
    ];
    // They stand far apart in one scene, so that one shader draws them all.
    let place = |index: usize| [300.0 * index as f32, 0.0, 0.0];
    let all = scene(|data| {
        cases
            .iter()
            .enumerate()
            .for_each(|(index, case)| _ = put(data, sphere(), case.1.clone(), at(place(index), 1.0)));
    });
    on_tracer(|renderer| {
        let mut wrong = Vec::new();
        for (index, (name, _, tolerance)) in cases.iter().enumerate() {
            let mut view = furnace([0.0, 0.0, 5.0], 0.8);
            view.viewpoint = view.viewpoint.map(|viewpoint| viewpoint.moved_by(&at(place(index), 1.0).to_matrix()));
            let seen = mean(&trace(renderer, &all, &view, &raw(256)));
            wrong.extend((!seen.abs_diff_eq(Vec3::ONE, *tolerance)).then(|| format!("{name}: {seen}")));
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    });
}

/// The reflectance for unpolarised light, and the cosine of the refracted ray.
fn fresnel(cosine: f32, eta: f32) -> (f32, f32) {
    let inside = (1.0 - (1.0 - cosine * cosine) / (eta * eta)).sqrt();
    let s = (cosine - eta * inside) / (cosine + eta * inside);
    let p = (eta * cosine - inside) / (eta * cosine + inside);
    ((s * s + p * p) / 2.0, inside)
}

fn absorbing(material: Material, color: Vec3) -> Material {
    material.with_factor(Factor::AttenuationColor, &color.to_array()).with_factor(Factor::AttenuationDistance, &[0.2])
}

/// What a stack of slabs lets through, seen against a wide white lamp.
fn transmitted(renderer: &mut Renderer, slabs: &[(Material, f32, f32)], degrees: f32) -> Vec3 {
    let stack = scene(|data| {
        put(data, square(), unlit(WHITE), at([0.0, 0.0, -1.0], 50.0));
        for (material, z, thickness) in slabs {
            put(data, cube(), material.clone(), stretched([0.0, 0.0, *z], [20.0, 20.0, thickness / 2.0]));
        }
    });
    let (sine, cosine) = degrees.to_radians().sin_cos();
    mean(&trace(renderer, &stack, &small([5.0 * sine, 0.0, 5.0 * cosine], 0.1), &raw(256)))
}

#[test]
fn a_slab_follows_fresnel_and_beer() {
    let color = Vec3::new(1.0, 0.7, 0.3);
    on_tracer(|renderer| {
        for (ior, degrees) in [(1.5, 0.0f32), (1.5, 70.0), (2.4, 45.0)] {
            let (reflected, inside) = fresnel(degrees.to_radians().cos(), ior);
            let once = color.powf(0.3 / inside / 0.2);
            let expected = (1.0 - reflected).powi(2) * once / (1.0 - reflected * reflected * once * once);
            let seen = transmitted(renderer, &[(absorbing(glass(ior), color), 0.0, 0.3)], degrees);
            assert_near(seen, expected, 0.006, &format!("an index of {ior} at {degrees} degrees"));
        }
    });
}

#[test]
fn a_liquid_in_glass_refracts_by_the_ratio_of_their_indices() {
    // Without absorption, the odds of being reflected add up over the interfaces.
    let through = |etas: &[f32]| {
        let odds = etas.iter().map(|&eta| fresnel(1.0, eta).0).map(|reflected| reflected / (1.0 - reflected));
        Vec3::splat(1.0 / (1.0 + odds.sum::<f32>()))
    };
    on_tracer(|renderer| {
        let nested = [(glass(2.4), 0.0, 0.6), (glass(1.33), 0.0, 0.3)];
        assert_near(transmitted(renderer, &nested, 0.0), through(&[2.4, 2.4 / 1.33, 2.4 / 1.33, 2.4]), 0.008, "nested");
        let overlapping = [(glass(2.4), 0.14, 0.3), (glass(1.33), -0.14, 0.3)];
        assert_near(transmitted(renderer, &overlapping, 0.0), through(&[2.4, 2.4 / 1.33, 1.33]), 0.008, "overlapping");
        let touching = [(glass(2.4), 0.15, 0.3), (glass(1.33), -0.15, 0.3)];
        assert_near(transmitted(renderer, &touching, 0.0), through(&[2.4, 2.4 / 1.33, 1.33]), 0.008, "touching");
    });
}

#[test]
fn a_dispersive_slab_bends_blue_more_than_red() {
    // Seen at 60 degrees through the slab, the lamp's edge lies where the ray of an index of 1.5 comes out.
    let shift = 2.0 * (60f32.to_radians().sin() / 1.5).asin().tan();
    let slab = scene(|data| {
        put(
            data,
            cube(),
            glass(1.5).with_factor(Factor::Dispersion, &[2.0]),
            stretched([0.0, 0.0, -1.0], [20.0, 20.0, 1.0]),
        );
        put(data, square(), unlit(WHITE), at([5.0 - shift, 0.0, -2.001], 5.0));
    });
    on_tracer(|renderer| {
        let seen = mean(&trace(renderer, &slab, &small([4.33013, 0.0, 2.5], 0.001), &raw(256)));
        assert!(seen.z > 0.7 && seen.x < 0.1, "{seen}");
    });
}

#[test]
fn a_sphere_in_the_sun_follows_lambert() {
    let ball = scene(|data| _ = put(data, sphere(), matte([0.8, 0.4, 0.2, 1.0]), Transform::IDENTITY));
    let (mut view, to_sun) = (small([0.0, 0.0, 5.0], 1.0), Vec3::new(0.6, 0.0, 0.8));
    view.size = [32; 2];
    on_tracer(|renderer| {
        let picture = trace(renderer, &ball, &view.with_sun((-to_sun).into(), PI), &raw(16));
        for (at, pixel) in picture.rgba.iter().enumerate() {
            let [x, y] = [at % 32, at / 32].map(|along| (along as f32 + 0.5) / 16.0 - 1.0);
            if x.hypot(y) < 0.85 {
                let cosine = Vec3::new(x, -y, (1.0 - x * x - y * y).sqrt()).dot(to_sun).max(0.0);
                assert_near(Vec3::from_slice(pixel), Vec3::new(0.8, 0.4, 0.2) * cosine, 0.012, &format!("at {x}, {y}"));
            }
        }
    });
}

#[test]
fn an_emissive_sphere_lights_a_floor_as_a_point_of_its_power_does() {
    let lamp = matte([0.0, 0.0, 0.0, 1.0])
        .with_factor(Factor::Emissive, &[1.0; 3])
        .with_factor(Factor::EmissiveStrength, &[400.0]);
    let floor = |data: &mut SceneData| _ = put(data, square(), matte(WHITE), at([0.0; 3], 10.0));
    let lit = scene(|data| {
        floor(data);
        put(data, sphere(), lamp, at([1.5, 0.0, 2.0], 0.1));
    });
    // The radiance times the squared sine of the sphere's half angle, times the cosine.
    let expected = Vec3::splat(400.0 * (0.1f32 / 2.5).powi(2) * 0.8);
    on_tracer(|renderer| {
        let mut view = small([0.0, 0.0, 5.0], 0.01);
        assert_near(mean(&trace(renderer, &lit, &view, &raw(64))), expected, 0.01, "the sphere");
        // Twenty lights, which are more than one sample chooses among.
        let light = (Light::new(LightKind::Point, 400.0 * PI * 0.01 / 20.0), at([1.5, 0.0, 2.0], 1.0).to_matrix());
        view.lights = vec![light; 20];
        assert_near(mean(&trace(renderer, &scene(floor), &view, &raw(16))), expected, 0.005, "the points");
    });
}

#[test]
fn light_in_a_closed_room_adds_up_over_its_bounces() {
    let mut wall = matte([0.2, 0.5, 0.8, 1.0]).with_factor(Factor::Emissive, &[0.1; 3]);
    wall.double_sided = true;
    let room = scene(|data| _ = put(data, cube(), wall, at([0.0; 3], 6.0)));
    on_tracer(|renderer| {
        let (view, albedo, mut options) = (small([0.0, 0.0, 5.0], 1.0), Vec3::new(0.2, 0.5, 0.8), raw(128));
        assert_near(mean(&trace(renderer, &room, &view, &options)), 0.1 / (1.0 - albedo), 0.01, "all bounces");
        options.bounces = 1;
        assert_near(mean(&trace(renderer, &room, &view, &options)), 0.1 * (1.0 + albedo), 0.003, "one bounce");
    });
}

#[test]
fn a_small_bright_part_of_the_environment_lights_a_surface_with_little_noise() {
    // Four texels on the horizon, at +Z.
    let mut panorama = vec![[0.0; 3]; 256 * 128];
    [63, 64].iter().flat_map(|y| [191, 192].map(|x| y * 256 + x)).for_each(|at| panorama[at] = [1000.0; 3]);
    let head_on = 4.0 * 1000.0 * (TAU / 256.0).powi(2) / PI;
    let mut view =
        small([0.0, 0.0, 5.0], 0.5).with_environment(Environment::from_panorama(256, 128, &panorama).unwrap());
    on_tracer(|renderer| {
        for turn in [0.0f32, 1.0] {
            view.environment_rotation = turn;
            let picture = trace(renderer, &swatch(|_| matte(WHITE)), &view, &raw(64));
            let expected = Vec3::splat(head_on * turn.cos());
            assert_near(mean(&picture), expected, 0.02, "the mean");
            picture.rgba.iter().for_each(|pixel| assert_near(Vec3::from_slice(pixel), expected, 0.1, "a pixel"));
        }
    });
}

#[test]
fn the_ground_darkens_the_background_by_the_sky_that_a_black_sphere_hides() {
    let ball = scene(|data| _ = put(data, sphere(), matte([0.0, 0.0, 0.0, 1.0]), at([0.0, 1.0, 0.0], 0.5)));
    let mut view = small([0.0, 1.0, 5.0], 0.01).with_environment(even_light(1.0));
    (view.ground, view.ground_level, view.background) = (true, Some(0.0), Background::Color([255; 3]));
    on_tracer(|renderer| {
        // The shadow has 85% of its full strength.
        let kept = 1.0 - 0.85 * 0.25;
        assert_near(mean(&trace(renderer, &ball, &view, &raw(128))), Vec3::splat(kept), 0.01, "on white");
        view.background = Background::Transparent;
        let alphas = trace(renderer, &ball, &view, &raw(128)).rgba.into_iter().map(|pixel| pixel[3]);
        assert!((alphas.sum::<f32>() / 64.0 - (1.0 - kept)).abs() < 0.01);
    });
}

#[test]
fn a_lens_blurs_an_edge_by_its_circle_of_confusion() {
    let edge = scene(|data| _ = put(data, square(), unlit(WHITE), at([4.99, 0.0, 0.0], 5.0)));
    let mut view = plain().seen_from(Viewpoint::look_at([0.0, 0.0, 4.0], [0.0; 3], 2.0 * 0.25f32.atan()));
    view.size = [64, 8];
    view.viewpoint.as_mut().unwrap().projection =
        Projection::Perspective { y_fov: 2.0 * (0.25f32 / 8.0).atan(), aspect: None };
    let mut options = raw(256);
    options.aperture = 0.5;
    on_tracer(|renderer| {
        let mut blurred = |focus| {
            options.focus = focus;
            let picture = trace(renderer, &edge, &view, &options);
            picture.rgba[..64].iter().filter(|pixel| (0.004..0.996).contains(&pixel[0])).count()
        };
        assert!(blurred(None) <= 1, "it is focused on the middle");
        // Half a metre across at the edge, of the two that the picture shows.
        assert!((15..=17).contains(&blurred(Some(2.0))));
    });
}
