//! See-through surfaces that overlap: blended ones in any order, and glass behind glass.

use glam::Vec3;

use crate::fixtures::*;

fn half(color: [f32; 4]) -> Material {
    with_alpha(unlit([color[0], color[1], color[2], 0.5]), AlphaMode::Blend)
}

fn glass(color: [f32; 4]) -> Material {
    matte(color).with_factor(Factor::Roughness, &[0.0]).with_factor(Factor::Transmission, &[1.0])
}

/// One primitive of squares, each with its own Z and colour.
fn stack(layers: &[(f32, [f32; 4])]) -> Primitive {
    let corners = square().positions().unwrap().floats::<3>().into_owned();
    let positions = layers.iter().flat_map(|&(z, _)| corners.iter().map(move |&[x, y, _]| [x, y, z])).collect();
    let colors = layers.iter().flat_map(|&(_, color)| [color; 4]).collect();
    let indices = (0..layers.len() as u32).flat_map(|at| [0, 1, 2, 0, 2, 3].map(|corner| 4 * at + corner)).collect();
    let vertices = Vertices::new().with(Attribute::Position, Stream::from_floats(positions));
    Primitive::new(vertices.with(Attribute::Color(0), Stream::from_floats(colors)), Some(Stream::from_indices(indices)))
}

#[test]
fn the_triangles_of_one_primitive_blend_by_depth_in_any_order() {
    let (near, middle, far) = ((1.0, RED), (0.0, GREEN), (-1.0, BLUE));
    on_each_backend(|renderer| {
        for (layers, samples) in [([near, middle, far], 1), ([far, middle, near], 1), ([middle, near, far], 4)] {
            let scene = scene(|data| _ = put(data, stack(&layers), half(WHITE), Transform::IDENTITY));
            let mut view = plain();
            view.samples = samples;
            assert_light(&draw(renderer, &scene, &view), [0.3, 0.1], [0.5, 0.25, 0.125]);
        }
    });
}

#[test]
fn surfaces_that_cross_are_each_in_front_on_one_side() {
    let scene = scene(|data| {
        put(data, square(), half(RED), turned(Transform::IDENTITY, Vec3::Y, 30.0));
        put(data, square(), half(BLUE), turned(Transform::IDENTITY, Vec3::Y, -30.0));
    });
    on_each_backend(|renderer| {
        let picture = draw(renderer, &scene, &plain());
        assert_light(&picture, [-0.5, 0.0], [0.5, 0.0, 0.25]);
        assert_light(&picture, [0.5, 0.0], [0.25, 0.0, 0.5]);
    });
}

#[test]
fn no_layer_is_lost_where_there_are_more_than_can_be_ordered() {
    let layers = Vec::from_iter((0..12).map(|at| (at as f32 / -6.0, [1.0, 1.0, 1.0, 0.2])));
    let scene = scene(|data| _ = put(data, stack(&layers), half(WHITE), Transform::IDENTITY));
    let expected = [1.0 - 0.9f32.powi(12); 3];
    on_each_backend(|renderer| assert_light(&draw(renderer, &scene, &plain()), [0.3, 0.1], expected));
}

#[test]
fn glass_shows_the_glass_behind_it() {
    let scene = scene(|data| {
        put(data, square(), glass([1.0, 0.5, 1.0, 1.0]), at([0.0, 0.0, 1.0], 1.5));
        put(data, square(), glass([1.0, 1.0, 0.25, 1.0]), at([0.0; 3], 1.0));
        put(data, square(), glass([0.5, 1.0, 1.0, 1.0]), at([0.0, 0.0, -1.0], 0.5));
        put(data, square(), unlit(WHITE), at([0.0, 0.0, -3.0], 2.0));
    });
    on_each_backend(|renderer| {
        let picture = draw(renderer, &scene, &plain());
        assert_light(&picture, [1.25, 0.0], [1.0, 0.5, 1.0]);
        assert_light(&picture, [0.75, 0.0], [1.0, 0.5, 0.25]);
        assert_light(&picture, [0.25, 0.0], [0.5, 0.5, 0.25]);
    });
}

#[test]
fn tinted_glass_keeps_its_hue_on_a_transparent_background() {
    on_each_backend(|renderer| {
        let mut view = plain();
        view.background = Background::Transparent;
        let [red, green, blue, alpha] =
            pixel(&draw(renderer, &swatch(|_| glass([0.1, 0.8, 0.1, 1.0])), &view), 0.0, 0.0);
        assert!(green > 200 && red < 60 && blue < 60 && (200..250).contains(&alpha), "{red} {green} {blue} {alpha}");
    });
}
