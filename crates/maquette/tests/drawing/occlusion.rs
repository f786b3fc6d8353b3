//! Ambient occlusion, and the shadows that the environment casts on a model.

use glam::Vec3;

use crate::fixtures::*;

/// Dark, so that little light bounces.
const SLATE: [f32; 4] = [0.25, 0.25, 0.25, 1.0];

/// Even light in which an open [`SLATE`] surface has a radiance of one.
fn overcast() -> View {
    let mut view = plain().with_environment(even_light(4.0));
    view.shadows = true;
    view
}

/// A wall, and a second one of `material` that leaves it at a right angle along x = 0.
fn corner(material: impl FnOnce(&mut SceneData) -> Material) -> Scene {
    scene(|data| {
        let material = material(data);
        put(data, square(), material, at([0.0; 3], 2.0));
        put(data, square(), matte(SLATE), turned(at([0.0, 0.0, 1.0], 1.0), Vec3::Y, 90.0));
    })
}

#[test]
fn a_crease_is_darker_than_an_open_wall_unless_shadows_are_off() {
    let scene = corner(|_| matte(SLATE));
    on_each_backend(|renderer| {
        let mut view = overcast();
        let picture = draw(renderer, &scene, &view);
        // In the crease, half of the sky is hidden.
        let outward = [0.1, 0.6, 1.8].map(|x| light(&picture, x, 0.0)[0]);
        assert!(outward.is_sorted() && (0.5..0.72).contains(&outward[0]) && outward[2] > 0.85, "{outward:?}");
        view.shadows = false;
        assert_light(&draw(renderer, &scene, &view), [0.1, 0.0], [1.0; 3]);
    });
}

#[test]
fn a_convex_shape_hides_nothing_from_itself_at_any_scale() {
    on_each_backend(|renderer| {
        for scale in [1e-3, 1.0, 1e3] {
            let place = turned(at([0.0; 3], scale), Vec3::new(0.6, 0.8, 0.0), 35.0);
            let scene = scene(|data| _ = put(data, cube(), matte(SLATE), place));
            let mut view = overcast().seen_from(flat_from([0.0, 0.0, 10.0 * scale], 2.0 * scale));
            view.exposure = 0.5;
            let occluded = draw(renderer, &scene, &view);
            view.shadows = false;
            assert_eq!(differing(&occluded, &draw(renderer, &scene, &view), 2), 0, "{scale}");
        }
    });
}

#[test]
fn a_thing_far_in_front_leaves_no_halo() {
    let scene = scene(|data| {
        put(data, square(), matte(SLATE), at([0.0; 3], 2.0));
        put(data, square(), matte(RED), at([0.0, 0.0, 6.0], 0.3));
    });
    on_each_backend(|renderer| assert_light(&draw(renderer, &scene, &overcast()), [0.4, 0.0], [1.0; 3]));
}

#[test]
fn walls_that_the_camera_does_not_see_darken_a_room() {
    let mut walls = matte(SLATE);
    walls.double_sided = true;
    let room = scene(|data| _ = put(data, cube(), walls, at([0.0; 3], 3.0)));
    on_each_backend(|renderer| {
        let inside = light(&draw(renderer, &room, &overcast().seen_from(flat_from([0.0, 0.0, 1.0], 2.0))), 0.0, 0.0);
        assert!((0.1..0.25).contains(&inside[0]), "{inside:?}");
    });
}

#[test]
fn a_crease_that_the_occlusion_map_holds_is_not_darkened_twice() {
    let scene = corner(|data| matte(SLATE).with_texture(Slot::Occlusion, texture(data, 1, &[[102; 4]])));
    // The map leaves 40% of the light, and what bounces makes that 45%, both in the crease and in the open.
    on_each_backend(|renderer| {
        let picture = draw(renderer, &scene, &overcast());
        [0.1, 1.8].into_iter().for_each(|x| assert_light(&picture, [x, 0.0], [0.45; 3]));
    });
}

#[test]
fn occlusion_follows_what_moves() {
    let mut pose = Pose::rest(&corner(|_| matte(SLATE)));
    on_each_backend(|renderer| {
        assert!(light(&draw_figures(renderer, &[Figure::new(&pose)], &overcast()), 0.6, 0.0)[0] < 0.9);
        let mut moved = pose.clone();
        moved.set_transform(Id::new(1), at([0.0, 0.0, -1.0], 1.0));
        assert_light(&draw_figures(renderer, &[Figure::new(&moved)], &overcast()), [0.6, 0.0], [1.0; 3]);
    });
    pose.set_hidden(Id::new(1), true);
    on_each_backend(|renderer| {
        assert_light(&draw_figures(renderer, &[Figure::new(&pose)], &overcast()), [0.1, 0.0], [1.0; 3]);
    });
}
