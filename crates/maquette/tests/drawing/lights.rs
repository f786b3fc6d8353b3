//! Punctual lights, the environment and the tone curve.

use std::f32::consts::PI;

use glam::Vec3;

use crate::fixtures::*;

fn wall_with(lights: impl IntoIterator<Item = (Light, Transform)>) -> Scene {
    scene(|data| {
        put(data, square(), matte(WHITE), at([0.0; 3], 2.0));
        for (light, transform) in lights {
            let mut node = Node::default();
            (node.light, node.transform) = (Some(data.add(light)), transform);
            data.add(node);
        }
    })
}

/// The middle of the pixel that holds the origin.
const MIDDLE: [f32; 2] = [0.03125, -0.03125];

fn above_middle(height: f32) -> Transform {
    at([MIDDLE[0], MIDDLE[1], height], 1.0)
}

#[test]
fn a_lux_on_white_gives_one_over_pi_times_the_cosine() {
    let scene = wall_with([(Light::new(LightKind::Directional, 2.0), turned(Transform::IDENTITY, Vec3::X, 60.0))]);
    on_each_backend(|renderer| assert_light(&draw(renderer, &scene, &plain()), MIDDLE, [1.0 / PI; 3]));
}

#[test]
fn a_point_light_falls_off_by_the_square_and_ends_at_its_range() {
    let mut ranged = Light::new(LightKind::Point, PI);
    ranged.range = Some(1.25);
    on_each_backend(|renderer| {
        let picture = draw(renderer, &wall_with([(Light::new(LightKind::Point, PI), above_middle(1.0))]), &plain());
        assert_light(&picture, MIDDLE, [1.0; 3]);
        assert_light(&picture, [MIDDLE[0] + 1.0, MIDDLE[1]], [0.5 * 0.5f32.sqrt(); 3]);
        let picture = draw(renderer, &wall_with([(ranged.clone(), above_middle(1.0))]), &plain());
        assert_light(&picture, MIDDLE, [1.0 - 0.8f32.powi(4); 3]);
        assert_light(&picture, [1.0, 0.0], [0.0; 3]);
    });
}

#[test]
fn a_spot_fades_between_its_two_angles() {
    let (inner_angle, outer_angle) = (0.2f32, 0.7f32);
    let scene = wall_with([(Light::new(LightKind::Spot { inner_angle, outer_angle }, PI), above_middle(1.0))]);
    on_each_backend(|renderer| {
        let picture = draw(renderer, &scene, &plain());
        let cosine = 0.5f32.atan().cos();
        let fade = (cosine - outer_angle.cos()) / (inner_angle.cos() - outer_angle.cos());
        assert_light(&picture, MIDDLE, [1.0; 3]);
        assert_light(&picture, [MIDDLE[0] + 0.5, MIDDLE[1]], [fade * fade * cosine.powi(3); 3]);
        assert_light(&picture, [1.0, 0.0], [0.0; 3]);
    });
}

#[test]
fn a_thousand_lights_add_up() {
    let scene = wall_with((0..1000).map(|_| (Light::new(LightKind::Directional, PI / 2000.0), Transform::IDENTITY)));
    on_each_backend(|renderer| {
        let mut view = plain();
        assert_light(&draw(renderer, &scene, &view), MIDDLE, [0.5; 3]);
        view.shadows = true;
        assert_light(&draw(renderer, &scene, &view), MIDDLE, [0.5; 3]);
        assert_eq!(renderer.take_findings()[0].code, "LIGHTS_WITHOUT_SHADOW");
    });
}

#[test]
fn a_highlight_has_the_height_that_ggx_gives() {
    // Head-on, D = 1 / (pi alpha^2), V = 1/4 and F = 0.04. Bounces between microfacets add a thousandth.
    let shiny = Material::default().with_factor(Factor::BaseColor, &[0.0; 3]).with_factor(Factor::Metallic, &[0.0]);
    let scene = swatch(|_| shiny.with_factor(Factor::Roughness, &[0.5]));
    on_each_backend(|renderer| assert_light(&draw(renderer, &scene, &sunlit()), MIDDLE, [0.04 / 4.0 / 0.0625; 3]));
}

#[test]
fn a_white_surface_neither_gains_nor_loses_light() {
    on_each_backend(|renderer| {
        let view = plain().with_environment(even_light(0.5));
        for (metallic, roughness, degrees) in
            [(1.0, 0.0, 0.0), (1.0, 0.6, 60.0), (1.0, 1.0, 0.0), (0.0, 0.3, 75.0), (0.0, 1.0, 30.0)]
        {
            let material = Material::default()
                .with_factor(Factor::Metallic, &[metallic])
                .with_factor(Factor::Roughness, &[roughness]);
            let scene = scene(|data| _ = put(data, square(), material, turned(Transform::IDENTITY, Vec3::X, degrees)));
            assert_light(&draw(renderer, &scene, &view), MIDDLE, [0.5; 3]);
        }
    });
}

#[test]
fn a_mirror_sees_the_panorama_the_right_way_round() {
    // Red around +X, which is the middle; green around +Z, three quarters across; blue around +Y, the top.
    let texel = |at: usize| match (at % 64, at / 64) {
        (_, ..4) => [0.0, 0.0, 1.0],
        (28..36, 12..20) => [1.0, 0.0, 0.0],
        (44..52, 12..20) => [0.0, 1.0, 0.0],
        _ => [0.0; 3],
    };
    let view =
        plain().with_environment(Environment::from_panorama(64, 32, &Vec::from_iter((0..64 * 32).map(texel))).unwrap());
    on_each_backend(|renderer| {
        for (axis, degrees, seen) in
            [(Vec3::Y, 45.0, RED), (Vec3::Y, 0.0, GREEN), (Vec3::X, -45.0, BLUE), (Vec3::Y, -45.0, [0.0; 4])]
        {
            let mirror = Material::default().with_factor(Factor::Roughness, &[0.0]);
            let scene = scene(|data| _ = put(data, square(), mirror, turned(Transform::IDENTITY, axis, degrees)));
            assert_light(&draw(renderer, &scene, &view), MIDDLE, [seen[0], seen[1], seen[2]]);
        }
        let mirror = swatch(|_| Material::default().with_factor(Factor::Roughness, &[0.0]));
        for (angle, seen) in [(-PI / 2.0, [1.0, 0.0, 0.0]), (PI / 2.0, [0.0; 3]), (2.0 * PI, [0.0, 1.0, 0.0])] {
            let mut view = view.clone();
            view.environment_rotation = angle;
            assert_light(&draw(renderer, &mirror, &view), MIDDLE, seen);
        }
    });
}

#[test]
fn metal_with_no_lights_is_not_black() {
    let scene = scene(|data| {
        let mesh = data.add(Mesh::new([without(cube(), Attribute::Normal)]));
        data.add(Node::with_mesh(mesh, Transform::IDENTITY));
    });
    on_each_backend(|renderer| {
        assert_eq!(count(&draw(renderer, &scene, &View::new(SIDE, SIDE)), |[red, ..]| red < 120), 0)
    });
}

#[test]
fn the_neutral_curve_is_the_one_that_khronos_specifies() {
    on_each_backend(|renderer| {
        let mut view = plain();
        view.tone_map = ToneMap::Neutral;
        // Below the knee it takes 0.04 off, less in the toe. (2, 1, 0.5) is compressed and desaturated.
        let cases = [
            ([0.6, 0.4, 0.2], [0.56, 0.36, 0.16]),
            ([0.5, 0.04, 0.3], [0.47, 0.01, 0.27]),
            ([2.0, 1.0, 0.5], [0.96, 0.5341, 0.3211]),
        ];
        for (radiance, expected) in cases {
            let glow = matte([0.0; 4]).with_factor(Factor::Emissive, &radiance.map(|value| value / 2.0));
            assert_light(
                &draw(renderer, &swatch(|_| glow.with_factor(Factor::EmissiveStrength, &[2.0])), &view),
                MIDDLE,
                expected,
            );
        }
    });
}

#[test]
fn a_figure_is_lit_alike_by_its_own_lights_at_any_size() {
    let pose = Pose::rest(&wall_with([(Light::new(LightKind::Point, 1.0), above_middle(1.0))]));
    on_each_backend(|renderer| {
        let shrunk = [Figure::new(&pose).at(at([0.0; 3], 0.1).to_matrix())];
        let picture = draw_figures(renderer, &shrunk, &plain().seen_from(flat_from([0.0, 0.0, 1.0], 0.2)));
        assert_light(&picture, MIDDLE, [1.0 / PI; 3]);
    });
}

#[test]
fn the_environment_can_be_the_background() {
    let sky_and_soil = [[[0.0, 0.0, 0.5]; 64], [[0.25, 0.0, 0.0]; 64]].concat();
    let environment = Environment::from_panorama(16, 8, &sky_and_soil).unwrap();
    on_each_backend(|renderer| {
        let mut view = plain().with_environment(environment.clone());
        (view.background, view.viewpoint) =
            (Background::Environment, Some(Viewpoint::look_at([0.0, 0.0, 10.0], [0.0; 3], 2.0)));
        let picture = draw(renderer, &swatch(|_| unlit(GREEN)), &view);
        assert_light(&picture, [0.0, 1.8], [0.0, 0.0, 0.5]);
        assert_light(&picture, [0.0, -1.8], [0.25, 0.0, 0.0]);
        assert_light(&picture, [0.0; 2], [0.0, 1.0, 0.0]);
    });
}
