//! How much work a frame takes.

use crate::fixtures::*;

/// A cell of a grid of `side` by `side` that fills a plain view.
fn cell(index: usize, side: usize) -> Transform {
    let place = |at: usize| (at as f32 + 0.5) / side as f32 * 4.0 - 2.0;
    at([place(index % side), place(index / side), 0.0], 2.0 / side as f32)
}

fn shade(index: usize) -> Material {
    unlit([(index + 1) as f32 / 50.0, 0.0, 1.0, 1.0])
}

#[test]
fn a_hundred_thousand_nodes_take_a_draw_for_each_mesh_and_one_pipeline() {
    let scene = scene(|data| {
        let meshes: Vec<_> = (0..200).map(|index| mesh(data, square(), shade(index % 50))).collect();
        (0..320 * 320).for_each(|index| _ = data.add(Node::with_mesh(meshes[index * 7 % 200], cell(index, 320))));
    });
    on_each_backend(|renderer| {
        assert_eq!(count(&draw(renderer, &scene, &plain()), |[.., blue, _]| blue == 255), 64 * 64);
        let stats = renderer.stats();
        assert_eq!((stats.draws, stats.pipelines, stats.buffers, stats.triangles), (200, 1, 2, 2 * 320 * 320));

        // A tenth of the width is 32 cells, and those that touch its edges count too.
        draw(renderer, &scene, &plain().seen_from(flat_from([0.0, 0.0, 10.0], 0.2)));
        assert!((2 * 32 * 32..=2 * 34 * 34).contains(&renderer.stats().triangles), "{:?}", renderer.stats());
    });
}

/// A software rasteriser gets a long draw in pieces.
#[test]
fn a_long_draw_loses_no_triangle_and_no_instance() {
    let corners = |index: usize| {
        let Transform { translation: [x, y, _], scale: [half, ..], .. } = cell(index, 128);
        [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
            .map(|[u, v]| [x + u * half, y + v * half, 0.0])
    };
    let positions = Stream::from_floats((0..128 * 128).flat_map(corners).collect());
    let grid = Primitive::new(Vertices::new().with(Attribute::Position, positions), None);
    let one_mesh = scene(|data| _ = put(data, grid, unlit(BLUE), Transform::IDENTITY));
    let instances = scene(|data| {
        let mesh = mesh(data, square(), unlit(BLUE));
        (0..128 * 128).for_each(|index| _ = data.add(Node::with_mesh(mesh, cell(index, 128))));
    });
    on_each_backend(|renderer| {
        let mut view = plain();
        view.size = [512, 512];
        for scene in [&one_mesh, &instances] {
            assert_eq!(count(&draw(renderer, scene, &view), |[.., blue, _]| blue == 255), 512 * 512);
            assert_eq!((renderer.stats().draws, renderer.stats().triangles), (1, 2 * 128 * 128));
        }
    });
}

#[test]
fn thousands_of_small_meshes_take_a_draw_for_each_material_and_still_move_one_by_one() {
    let scene = scene(|data| {
        let materials: Vec<_> = (0..50).map(|index| data.add(shade(index))).collect();
        for index in 0..64 * 64 {
            let mut primitive = square();
            primitive.material = Some(materials[index % 50]);
            let mesh = data.add(Mesh::new([primitive]));
            data.add(Node::with_mesh(mesh, cell(index, 64)));
        }
    });
    on_each_backend(|renderer| {
        let whole = draw(renderer, &scene, &plain());
        assert_eq!((renderer.stats().draws, renderer.stats().pipelines), (50, 1));
        for index in [0, 77, 2000, 4095] {
            let red = light_of(whole.pixel(index % 64, 63 - index / 64)[0]);
            assert!((red - (index % 50 + 1) as f32 / 50.0).abs() < 0.009, "cell {index}");
        }

        let mut pose = Pose::rest(&scene);
        pose.set_hidden(Id::new(500), true);
        pose.set_transform(Id::new(900), Transform { scale: [-0.03125, 0.03125, 1.0], ..cell(500, 64) });
        let changes = [Change::material(Id::new(1300), unlit(GREEN))];
        let changed = draw_figures(renderer, &[Figure::new(&pose).with_changes(&changes)], &plain());
        assert_eq!(changed.pixel(900 % 64, 63 - 900 / 64), BLACK);
        assert_eq!(changed.pixel(1300 % 64, 63 - 1300 / 64), [0, 255, 0, 255]);
        assert_eq!(differing(&whole, &changed, 0), 2);

        // Meshes that are out of view do not break a draw up.
        let mut narrow = plain().seen_from(Viewpoint::new(
            at([0.0, 0.0, 1.0], 1.0).to_matrix(),
            Projection::Orthographic { x_mag: 0.5, y_mag: 2.0 },
        ));
        narrow.size = [16, 64];
        let strip = draw(renderer, &scene, &narrow);
        assert_eq!(renderer.stats().draws, 50);
        assert!((0..16 * 64).all(|at| strip.pixel(at % 16, at / 16) == whole.pixel(24 + at % 16, at / 16)));
    });
}

#[test]
fn a_frame_that_is_submitted_in_parts_keeps_its_colour_and_depth() {
    // Each material's squares are a share of their own on a software rasteriser. The nearest are drawn first.
    let scene = scene(|data| {
        for (layer, color) in [RED, GREEN, BLUE].into_iter().enumerate() {
            let mesh = mesh(data, square(), unlit(color));
            data.add(Node::with_mesh(mesh, at([0.0, 0.0, -(layer as f32)], 0.5 * (layer + 1) as f32)));
            (0..6000).for_each(|_| _ = data.add(Node::with_mesh(mesh, at([0.0, 0.0, -5.0], 0.001))));
        }
    });
    on_each_backend(|renderer| {
        for samples in [1, 4] {
            let mut view = plain();
            view.samples = samples;
            let picture = draw(renderer, &scene, &view);
            let seen = [0.0, 0.75, 1.25, 1.75].map(|x| pixel(&picture, x, 0.0));
            assert_eq!(seen, [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], BLACK]);
        }
    });
}
