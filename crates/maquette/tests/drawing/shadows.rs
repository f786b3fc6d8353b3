//! Where shadows fall, and how dark they are.

use std::f32::consts::PI;

use glam::Vec3;

use crate::deformation::puppet;
use crate::fixtures::*;

/// A small square at this place throws its shadow on the middle of the wall under [`slanting_sun`].
fn caster_place(scale: f32) -> Transform {
    at([-scale, 0.0, scale], 0.4 * scale)
}

/// It gives the wall a radiance of one.
fn slanting_sun() -> View {
    let mut view = plain().with_sun([1.0, 0.0, -1.0], PI * 2f32.sqrt());
    view.shadows = true;
    view
}

fn wall_behind(caster: impl FnOnce(&mut SceneData)) -> Scene {
    scene(|data| {
        caster(data);
        put(data, square(), matte(WHITE), at([0.0; 3], 2.0));
    })
}

#[test]
fn an_opaque_caster_throws_a_black_shadow_of_its_own_size() {
    let rigid = wall_behind(|data| _ = put(data, square(), matte(RED), caster_place(1.0)));
    let skinned = wall_behind(|data| puppet(data, matte(RED), caster_place(1.0)));
    let morphed = wall_behind(|data| {
        let mut primitive = square();
        primitive
            .targets
            .push(Vertices::new().with(Attribute::Position, Stream::from_floats(vec![[0.0, -5.0, 0.0]; 4])));
        let node = put(data, primitive, matte(RED), at([-1.0, 1.0, 1.0], 0.4));
        data[node].weights = [0.5].into();
    });
    on_each_backend(|renderer| {
        for scene in [&rigid, &skinned, &morphed] {
            let picture = draw(renderer, scene, &slanting_sun());
            [[0.0, 0.0], [0.33, 0.33], [-0.33, -0.33]]
                .into_iter()
                .for_each(|point| assert_light(&picture, point, [0.0; 3]));
            [[0.47, 0.0], [0.0, -0.47], [1.5, 1.5]]
                .into_iter()
                .for_each(|point| assert_light(&picture, point, [1.0; 3]));
        }
        let mut view = slanting_sun();
        view.shadows = false;
        assert_light(&draw(renderer, &rigid, &view), [0.0; 2], [1.0; 3]);
    });
}

#[test]
fn a_masked_caster_throws_a_cut_out_shadow() {
    let scene = wall_behind(|data| {
        let halves = texture(data, 1, &[[255; 4], [255, 255, 255, 100]]);
        put(
            data,
            square(),
            with_alpha(matte(RED), AlphaMode::Mask).with_texture(Slot::BaseColor, halves),
            caster_place(1.0),
        );
    });
    on_each_backend(|renderer| {
        let picture = draw(renderer, &scene, &slanting_sun());
        assert_light(&picture, [0.0, 0.2], [0.0; 3]);
        assert_light(&picture, [0.0, -0.2], [1.0; 3]);
    });
}

#[test]
fn a_translucent_caster_throws_an_even_lighter_shadow() {
    let blended = |alpha| with_alpha(matte([1.0, 0.0, 0.0, alpha]), AlphaMode::Blend);
    let glass = matte(WHITE).with_factor(Factor::Transmission, &[1.0]);
    on_each_backend(|renderer| {
        for (material, passed) in [(blended(0.25), 0.75), (blended(0.75), 0.25), (glass.clone(), 0.875)] {
            let picture = draw(
                renderer,
                &wall_behind(|data| _ = put(data, square(), material, caster_place(1.0))),
                &slanting_sun(),
            );
            [[0.0, 0.0], [0.13, 0.2], [-0.21, 0.07]]
                .into_iter()
                .for_each(|point| assert_light(&picture, point, [passed; 3]));
        }
    });
}

#[test]
fn spots_and_point_lights_throw_shadows_away_from_themselves() {
    let scene = wall_behind(|data| {
        [[0.5, 0.0], [-0.5, 0.0], [0.0, 0.5], [0.0, -0.5]]
            .into_iter()
            .for_each(|[x, y]| _ = put(data, square(), matte(RED), at([x, y, 0.5], 0.1)));
    });
    on_each_backend(|renderer| {
        for kind in [LightKind::Point, LightKind::Spot { inner_angle: 0.9, outer_angle: 1.0 }] {
            let mut view = plain();
            view.lights.push((Light::new(kind, PI), at([0.0, 0.0, 1.0], 1.0).to_matrix()));
            let unshadowed = draw(renderer, &scene, &view);
            view.shadows = true;
            let picture = draw(renderer, &scene, &view);
            // Each shadow lies across the seam between two of a point light's faces.
            for [x, y] in [[0.9, 0.0], [1.1, 0.0], [-1.1, 0.1], [0.1, 1.1], [0.0, -0.9], [0.0, -1.1]] {
                assert!(light(&unshadowed, x, y)[0] > 0.25);
                assert_light(&picture, [x, y], [0.0; 3]);
            }
            assert!((100..250).contains(&differing(&unshadowed, &picture, 2)), "{kind:?}");
        }
    });
}

#[test]
fn a_lit_surface_has_no_acne_at_any_scale_or_slant() {
    on_each_backend(|renderer| {
        for scale in [1e-4, 1.0, 1e4] {
            let scene = scene(|data| {
                _ = put(data, cube(), matte(WHITE), turned(at([0.0; 3], scale), Vec3::ONE.normalize(), 25.0))
            });
            for toward in [[0.3, 0.2, 1.0], [1.0, -0.4, 0.3], [-0.2, 1.0, 0.4]] {
                let mut view = plain()
                    .seen_from(flat_from([0.0, 0.0, 10.0 * scale], 2.0 * scale))
                    .with_sun((-Vec3::from(toward)).into(), 2.0);
                view.lights.push((
                    Light::new(LightKind::Point, 4.0 * scale * scale),
                    at((Vec3::from(toward) * 3.0 * scale).into(), 1.0).to_matrix(),
                ));
                let unshadowed = draw(renderer, &scene, &view);
                view.shadows = true;
                assert!(count(&unshadowed, |[red, ..]| red > 60) > 200);
                assert_eq!(differing(&unshadowed, &draw(renderer, &scene, &view), 2), 0, "{scale}, {toward:?}");
            }
        }
    });
}

#[test]
fn coloured_glass_throws_a_shadow_of_its_colour() {
    let amber = matte([1.0, 0.5, 0.0, 1.0]).with_factor(Factor::Transmission, &[1.0]);
    let scene = wall_behind(|data| _ = put(data, square(), amber, caster_place(1.0)));
    on_each_backend(|renderer| {
        let picture = draw(renderer, &scene, &slanting_sun());
        assert_light(&picture, [0.0; 2], [0.875, 0.4375, 0.0]);
        assert_light(&picture, [1.5, 1.5], [1.0; 3]);
    });
}

#[test]
fn a_shadow_keeps_its_edge_on_a_wall_a_thousand_times_its_size() {
    let scene = scene(|data| {
        put(data, square(), matte(RED), caster_place(1.0));
        put(data, square(), matte(WHITE), at([0.0; 3], 400.0));
    });
    on_each_backend(|renderer| {
        let mut view = slanting_sun();
        for viewpoint in [flat_from([0.0, 0.0, 10.0], 2.0), Viewpoint::look_at([0.0, 0.0, 10.0], [0.0; 3], 0.3948)] {
            view = view.seen_from(viewpoint);
            let picture = draw(renderer, &scene, &view);
            assert_light(&picture, [0.25, 0.25], [0.0; 3]);
            assert_light(&picture, [0.55, 0.0], [1.0; 3]);
        }
    });
}
