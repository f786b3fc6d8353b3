//! Framing and clip planes.

use crate::fixtures::*;

#[test]
fn a_model_of_any_size_anywhere_fills_the_picture_and_stays_inside_it() {
    on_each_backend(|renderer| {
        let mut view = View::new(96, 64);
        view.background = Background::Transparent;
        let mut picture =
            |place, scale| draw(renderer, &scene(|data| _ = put(data, cube(), matte(RED), at(place, scale))), &view);
        let usual = picture([0.0; 3], 1.0);
        let row_is_used = |y: u32| (0..96).any(|x| usual.pixel(x, y)[3] > 0);
        assert_eq!([0, 5, 58, 63].map(row_is_used), [false, true, true, false]);
        for (place, scale) in [([0.0; 3], 1e-6), ([0.0; 3], 1e7), ([300.0, -200.0, 100.0], 1.0)] {
            assert!(differing(&usual, &picture(place, scale), 3) <= 4, "{scale} at {place:?}");
        }
    });
}

#[test]
fn close_surfaces_do_not_flicker_under_a_camera_with_extreme_planes() {
    let scene = scene(|data| {
        put(data, square(), unlit(GREEN), turned(at([0.0, 0.0, 0.002], 40.0), glam::Vec3::Y, 30.0));
        put(data, square(), unlit(RED), turned(at([0.0; 3], 39.0), glam::Vec3::Y, 30.0));
        let mut node = Node::default();
        node.camera =
            Some(data.add(Camera::new(Projection::Perspective { y_fov: 0.3, aspect: None }, 1e-6, Some(1e12))));
        node.transform = at([0.0, 0.0, 100.0], 7.0);
        data.add(node);
    });
    on_each_backend(|renderer| {
        let view = plain().seen_from(Viewpoint::of_node(&Pose::rest(&scene), Id::new(2)).unwrap());
        assert_eq!(count(&draw(renderer, &scene, &view), |pixel| pixel == [0, 255, 0, 255]), 64 * 64);
    });
}

#[test]
fn a_cameras_own_planes_clip() {
    let scene = scene(|data| {
        for (z, x, color) in [(3.0, -1.0, RED), (0.0, 0.0, GREEN), (-3.0, 1.0, BLUE)] {
            put(data, square(), unlit(color), at([x, 0.0, z], 0.5));
        }
    });
    on_each_backend(|renderer| {
        let mut viewpoint = flat_from([0.0, 0.0, 10.0], 2.0);
        (viewpoint.near, viewpoint.far) = (8.0, 12.0);
        let picture = draw(renderer, &scene, &plain().seen_from(viewpoint));
        assert_eq!([-1.0, 0.0, 1.0].map(|x| pixel(&picture, x, 0.0)), [BLACK, [0, 255, 0, 255], BLACK]);
    });
}

#[test]
fn something_flat_is_seen_from_its_front() {
    let scene = scene(|data| _ = put(data, square(), unlit(RED), turned(Transform::IDENTITY, glam::Vec3::Y, 180.0)));
    on_each_backend(|renderer| {
        assert!(count(&draw(renderer, &scene, &View::new(SIDE, SIDE)), |[_, green, ..]| green < 99) > 3000)
    });
}

#[test]
fn an_empty_scene_is_its_background_and_a_wrong_view_an_error() {
    let empty = scene(|_| {});
    on_each_backend(|renderer| {
        assert_eq!(count(&draw(renderer, &empty, &View::new(5, 3)), |pixel| pixel == [0xff, 0xff, 0xff, 255]), 15);
        for size in [[0, 4], [1 << 20, 4]] {
            let error = renderer.render(&[], &View::new(size[0], size[1])).err().unwrap();
            assert!(error.message().contains(&format!("{}x4", size[0])), "{error}");
        }
    });
}

#[test]
fn something_close_shows_inside_a_vast_sky() {
    let scene = scene(|data| {
        let mut sky = unlit(BLUE);
        sky.double_sided = true;
        put(data, cube(), sky, at([0.0; 3], 1e5));
        put(data, cube(), unlit(RED), at([0.0; 3], 0.05));
    });
    let view = plain().seen_from(Viewpoint::look_at([0.0, 0.0, 0.5], [0.0; 3], 0.6));
    on_each_backend(|renderer| assert_light(&draw(renderer, &scene, &view), [0.0; 2], [1.0, 0.0, 0.0]));
}

#[test]
fn an_open_surface_that_faces_away_is_seen_from_its_front() {
    let scene = scene(|data| _ = put(data, square(), unlit(RED), turned(Transform::IDENTITY, glam::Vec3::Y, 220.0)));
    on_each_backend(|renderer| {
        assert!(count(&draw(renderer, &scene, &View::new(SIDE, SIDE)), |[_, green, ..]| green < 99) > 3000)
    });
}

#[test]
fn a_shape_that_is_open_at_the_front_is_still_seen_from_the_front() {
    let mut open = cube();
    let kept =
        open.elements().chunks(6).enumerate().filter(|(face, _)| *face != 4).flat_map(|face| face.1.to_vec()).collect();
    open.indices = Some(Stream::from_indices(kept));
    let pose = Pose::rest(&scene(|data| _ = put(data, open, unlit(RED), Transform::IDENTITY)));
    let [x, _, z] = Framing::of(&[Figure::new(&pose)]).best_side();
    assert!(x > 0.0 && z > x, "{x}, {z}");
}
