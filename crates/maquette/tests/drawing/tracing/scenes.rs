//! The tracer sees the scene that the rasteriser draws.

use super::*;

/// Unlit scenes look the same both ways, apart from the edges.
#[track_caller]
fn assert_as_drawn(renderer: &mut Renderer, figures: &[Figure], view: &View) {
    let mut larger = view.clone();
    larger.size = view.size.map(|side| 4 * side);
    let drawn = renderer.render_linear(figures, &larger).unwrap().wait().unwrap().downsampled(4);
    let traced = trace_figures(renderer, figures, view, &raw(32));
    let apart = traced.rgba.iter().zip(&drawn.rgba).map(|(&a, &b)| (Vec4::from(a) - Vec4::from(b)).abs().max_element());
    let (mean_apart, most) = (apart.clone().sum::<f32>() / drawn.rgba.len() as f32, apart.fold(0.0, f32::max));
    assert!(
        mean(&drawn).max_element() > 0.01 && mean_apart < 0.01 && most < 0.3,
        "{mean_apart} on average, and {most}"
    );
}

#[test]
fn textures_alpha_and_culling_are_as_drawn() {
    let things = scene(|data| {
        let texels = [[255, 0, 0, 255], [0, 128, 0, 0], [20, 60, 255, 255], [200, 200, 200, 100]];
        for (x, wrap) in [(-1.3, Wrap::Repeat), (0.0, Wrap::Mirror), (1.3, Wrap::Clamp)] {
            let mut map = texture(data, 2, &texels);
            (map.sampler.wrap, map.transform.scale, map.transform.offset) = ([wrap; 2], [2.0; 2], [-0.5; 2]);
            let masked = with_alpha(unlit(WHITE).with_texture(Slot::BaseColor, map), AlphaMode::Mask);
            put(data, square(), masked, at([x, 1.3, 0.0], 0.5));
            (map.sampler.magnify, map.sampler.minify) = (Some(Filter::Linear), Some(Filter::Linear));
            put(data, square(), unlit(WHITE).with_texture(Slot::BaseColor, map), at([x, 0.0, 0.0], 0.5));
        }
        put(data, square(), with_alpha(unlit([0.0, 1.0, 1.0, 0.25]), AlphaMode::Blend), at([-1.3, -1.3, 0.0], 0.5));
        put(data, square(), unlit(RED), turned(at([0.0, -1.3, 0.0], 0.5), Vec3::Y, 180.0));
        let colors = Stream::from_floats(vec![RED, GREEN, BLUE, WHITE]);
        put(
            data,
            with(square(), Attribute::Color(0), colors),
            unlit(WHITE),
            stretched([1.3, -1.3, 0.0], [-0.5, 0.5, 0.5]),
        );
    });
    let mut view = plain();
    on_each_backend(|renderer| assert_as_drawn(renderer, &[Figure::new(&Pose::rest(&things))], &view));
    view.background = Background::Transparent;
    on_tracer(|renderer| assert_as_drawn(renderer, &[Figure::new(&Pose::rest(&things))], &view));
}

#[test]
fn shared_shapes_follow_their_instances_changes_and_poses() {
    let many = scene(|data| {
        let ball = mesh(data, sphere(), unlit(GREEN));
        for index in 0..64 {
            let place = [(index % 8) as f32 * 0.45 - 1.6, (index / 8) as f32 * 0.45 - 1.6, 0.0];
            data.add(Node::with_mesh(ball, stretched(place, [if index % 3 == 0 { -0.2 } else { 0.1 }, 0.15, 0.2])));
        }
        put(data, square(), unlit(BLUE), at([0.5, 0.0, 0.0], 1.0));
    });
    let (mut pose, changes) =
        (Pose::rest(&many), [Change::hide(Id::new(9)), Change::material(Id::new(10), unlit(RED))]);
    on_tracer(|renderer| {
        assert_as_drawn(renderer, &[Figure::new(&pose).with_changes(&changes)], &plain());
        pose.set_transform(Id::new(0), at([0.0, 0.0, 1.0], 0.7));
        pose.set_transform(Id::new(64), at([-0.5, 0.3, 0.0], 1.0));
        assert_as_drawn(renderer, &[Figure::new(&pose).with_changes(&changes)], &plain());
    });
}

#[test]
fn a_skinned_mesh_is_traced_where_each_frame_puts_it() {
    let mut pose = Pose::rest(&scene(|data| crate::deformation::puppet(data, unlit(WHITE), Transform::IDENTITY)));
    on_tracer(|renderer| {
        for x in [0.0, 0.9, -0.7] {
            pose.set_transform(Id::new(1), turned(at([x, 0.0, 0.0], 0.8), Vec3::Z, 40.0 * x));
            assert_as_drawn(renderer, &[Figure::new(&pose)], &plain());
        }
    });
}

#[test]
fn a_normal_map_turns_the_light_as_drawn_with_and_without_vertex_normals() {
    let tilted = scene(|data| {
        let bumpy =
            matte(WHITE).with_texture(Slot::Normal, texture(data, 2, &[[190, 128, 240, 255], [128, 60, 235, 255]]));
        put(data, square(), bumpy.clone(), at([-1.0, 1.0, 0.0], 0.75));
        put(data, without(square(), Attribute::Normal), bumpy.clone(), at([1.0, 1.0, 0.0], 0.75));
        put(data, square(), bumpy, stretched([-1.0, -1.0, 0.0], [-0.75, 0.75, 0.75]));
    });
    let view = plain().with_sun([-0.5, -0.4, -0.77], PI);
    on_tracer(|renderer| assert_as_drawn(renderer, &[Figure::new(&Pose::rest(&tilted))], &view));
}

#[test]
fn points_are_left_out_with_a_warning() {
    let mut dots = square();
    dots.topology = Topology::Points;
    let cloud = scene(|data| _ = put(data, dots, unlit(WHITE), Transform::IDENTITY));
    on_tracer(|renderer| {
        assert_eq!(mean(&trace(renderer, &cloud, &plain(), &raw(1))), Vec3::ZERO);
        assert!(renderer.take_findings().iter().any(|finding| finding.code == codes::POINTS_NOT_TRACED));
    });
}

#[test]
fn a_pick_through_the_bvh_finds_what_testing_every_triangle_does() {
    let build = || {
        scene(|data| {
            put(data, sphere(), unlit(WHITE), turned(stretched([0.3, 0.0, 0.0], [-1.0, 0.5, 2.0]), Vec3::X, 30.0));
            let mut swelling = sphere();
            swelling.targets = vec![Vertices::new().with(Attribute::Position, swelling.positions().unwrap().clone())];
            put(data, swelling, unlit(WHITE), at([0.0, 0.6, 1.5], 0.4));
        })
    };
    let posed = |scene: &Scene, weight| {
        let mut pose = Pose::rest(scene);
        pose.set_morph_weight(Id::new(1), 0, weight);
        pose
    };
    let (kept, mut nodes) = (build(), [0; 2]);
    for weight in [0.0, 1.0] {
        let pose = posed(&kept, weight);
        for step in 0..40 {
            let (origin, direction) =
                ([0.1, 0.2, 6.0], [0.12 * (step as f32).sin(), 0.2 * (1.7 * step as f32).cos(), -1.0]);
            // The first ray into a new scene tests every triangle.
            let hit = posed(&build(), weight).pick(origin, direction);
            assert_eq!(pose.pick(origin, direction), hit);
            hit.inspect(|hit| nodes[hit.node.index()] += 1);
        }
    }
    assert!(nodes.iter().all(|&hits| hits > 10), "{nodes:?}");
}

#[test]
fn light_gets_in_through_the_culled_faces_that_the_camera_looks_through() {
    let outlined = scene(|data| {
        put(data, square(), matte(WHITE), Transform::IDENTITY);
        put(data, square(), unlit([0.0, 0.0, 0.0, 1.0]), turned(at([0.0, 0.0, 0.1], 1.5), Vec3::Y, 180.0));
    });
    let view = small([0.0, 0.0, 5.0], 0.5).with_sun([0.0, 0.0, -1.0], PI);
    on_tracer(|renderer| {
        assert_near(mean(&trace(renderer, &outlined, &view, &raw(4))), Vec3::ONE, 0.01, "the lit square")
    });
}

#[test]
fn any_number_of_masked_layers_lets_the_background_through() {
    let gap = with_alpha(unlit([1.0, 0.0, 0.0, 0.0]), AlphaMode::Mask);
    let cards = scene(|data| {
        (0..300).for_each(|layer| _ = put(data, square(), gap.clone(), at([0.0, 0.0, -0.01 * layer as f32], 1.0)))
    });
    let mut view = small([0.0, 0.0, 5.0], 0.5);
    view.background = Background::Color([0, 255, 0]);
    on_tracer(|renderer| assert_eq!(mean(&trace(renderer, &cards, &view, &raw(1))), Vec3::Y));
}
