//! The invisible ground, which catches shadows.

use std::f32::consts::PI;

use glam::Vec3;

use crate::fixtures::*;

fn block() -> Scene {
    scene(|data| _ = put(data, cube(), matte(RED), at([0.0; 3], 0.5)))
}

/// Straight down on the ground, with +X to the right.
fn from_above(background: Background) -> View {
    let above = turned(at([0.0, 9.0, 0.0], 1.0), Vec3::X, -90.0).to_matrix();
    let mut view = plain().seen_from(Viewpoint::new(above, Projection::Orthographic { x_mag: 2.0, y_mag: 2.0 }));
    (view.background, view.shadows, view.ground) = (background, true, true);
    view
}

#[test]
fn it_shows_nothing_but_shadow_on_a_transparent_background() {
    on_each_backend(|renderer| {
        // The shadow keeps 15% of the light, which is 108 of 255 in sRGB.
        let mut sunny = from_above(Background::Transparent).with_sun([1.0, -1.0, 0.0], PI);
        sunny.tone_map = ToneMap::Neutral;
        let picture = draw(renderer, &block(), &sunny);
        assert_eq!([1.0, 1.7, -1.0].map(|x| pixel(&picture, x, 0.0)), [[0, 0, 0, 147], [0; 4], [0; 4]]);

        sunny.ground_level = Some(-2.0);
        let lowered = draw(renderer, &block(), &sunny);
        assert_eq!([0.7, 1.15].map(|x| pixel(&lowered, x, 0.0)), [[0; 4], [0, 0, 0, 147]]);

        let overcast = draw(renderer, &block(), &from_above(Background::Transparent).with_environment(even_light(1.0)));
        // Beside the block, 45% of the sky is hidden. That keeps 62% of the light, which is 206 of 255 in sRGB.
        let darkness = [0.55, 0.8, 1.1, 1.9].map(|x| pixel(&overcast, x, 0.0)[3]);
        assert!(
            darkness.is_sorted_by(|a, b| a > b) && (40..56).contains(&darkness[0]) && darkness[3] == 0,
            "{darkness:?}"
        );
        assert!(pixel(&overcast, 0.0, -0.8)[3].abs_diff(darkness[1]) < 10);
    });
}

#[test]
fn its_shadow_is_as_dark_on_white_as_over_a_white_page() {
    on_each_backend(|renderer| {
        let [white, clear] = [Background::Color([255; 3]), Background::Transparent].map(|background| {
            let mut view = from_above(background).with_environment(even_light(1.0)).with_sun([1.0, -1.0, 0.0], PI);
            view.tone_map = ToneMap::Neutral;
            draw(renderer, &block(), &view)
        });
        for x in [-0.6, 0.6, 1.0] {
            let (on_white, over_page) = (pixel(&white, x, 0.0)[1], 255 - pixel(&clear, x, 0.0)[3]);
            assert!(on_white < 245 && on_white.abs_diff(over_page) <= 2, "{on_white} and {over_page} at {x}");
        }
    });
}

#[test]
fn the_sun_of_an_environment_throws_its_shadow_and_turns_with_it() {
    // The sun stands 45 degrees high over +X, which is the middle of a panorama.
    let is_sun = |at: u32| (127..129).contains(&(at % 256)) && (31..33).contains(&(at / 256));
    let texels = Vec::from_iter((0..256 * 128).map(|at| [if is_sun(at) { 3000.0 } else { 0.1 }; 3]));
    let sunny = Environment::from_panorama(256, 128, &texels).unwrap();
    on_each_backend(|renderer| {
        let mut view = from_above(Background::Transparent).with_environment(sunny.clone());
        for (rotation, side) in [(0.0, -1.0), (PI, 1.0)] {
            view.environment_rotation = rotation;
            let picture = draw(renderer, &block(), &view);
            let [behind, before] = [side, -side].map(|x| pixel(&picture, x, 0.0)[3]);
            // The sun gives 92% of the light, so its shadow keeps 22%, which is 129 of 255 in sRGB.
            assert!(behind.abs_diff(255 - 129) < 8 && before < 20, "{behind} and {before}");
        }
    });
}

#[test]
fn a_long_shadow_fades_before_the_edge_of_the_picture() {
    on_each_backend(|renderer| {
        let picture = draw(renderer, &block(), &from_above(Background::Color([255; 3])).with_sun([4.0, -1.0, 0.0], PI));
        let along = [1.0, 1.6, 1.99].map(|x| pixel(&picture, x, 0.0)[0]);
        assert!(along[0] < 120 && (130..240).contains(&along[1]) && along[2] == 255, "{along:?}");
    });
}
