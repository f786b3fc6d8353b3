//! Layouts, topologies, sides and normals.

use glam::Vec3;

use crate::fixtures::*;

#[test]
fn an_interleaved_box_is_uploaded_once_and_looks_like_its_separate_twin() {
    let (interleaved, layout) = interleaved_cube();
    assert_eq!((upload_plan(&interleaved).layout, upload_plan(&interleaved).repacked), (layout, vec![]));

    on_each_backend(|renderer| {
        let mut view = View::new(SIDE, SIDE).with_sun([1.0, -2.0, -1.0], 2.0);
        view.ground = true;
        let [first, second] = [interleaved.clone(), cube()].map(|primitive| {
            let scene = scene(|data| _ = put(data, primitive, matte(RED), Transform::IDENTITY));
            let picture = draw(renderer, &scene, &view);
            assert_eq!((renderer.stats().vertex_bytes, renderer.stats().buffers), (576, 2));
            renderer.remove(&scene);
            picture
        });
        assert!(count(&first, |[r, g, ..]| r / 2 > g) > 1000);
        assert_eq!(first, second);
    });
}

#[test]
fn quantised_attributes_stay_quantised() {
    let shorts: Vec<[i16; 4]> = vec![[-8, -8, 0, 99], [8, -8, 0, 99], [8, 8, 0, 99], [-8, 8, 0, 99]];
    let positions = Stream::new(&Blob::from_values(shorts), 0, 8, 4, Format::new(Component::I16, 3)).unwrap();
    let bytes = Blob::from_values(vec![[0i8, 90, 90, 5]; 4]);
    let normals = Stream::new(&bytes, 0, 4, 4, Format::normalized(Component::I8, 3)).unwrap();
    let primitive = with(
        with(without(square(), Attribute::TexCoord(0)), Attribute::Position, positions),
        Attribute::Normal,
        normals,
    );
    on_each_backend(|renderer| {
        let scene = scene(|data| _ = put(data, primitive.clone(), matte(WHITE), at([0.0; 3], 0.125)));
        let picture = draw(renderer, &scene, &showing(Show::Normals));
        assert_normal(&picture, [0.9, 0.9], Vec3::new(0.0, 1.0, 1.0));
        assert_eq!(count(&picture, |pixel| pixel != BLACK), 32 * 32);
        assert_eq!(renderer.stats().vertex_bytes, (3 * 8 + 6) + (3 * 4 + 3));
    });
}

#[test]
fn every_topology_is_drawn() {
    // The corners lie in the middles of pixels, 32 apart.
    let covered = |renderer: &mut Renderer, topology, indices: &[u8]| {
        let mut primitive = without(square(), Attribute::Normal);
        let indices = Stream::packed(indices.to_vec().into(), Format::new(Component::U8, 1));
        (primitive.topology, primitive.indices) = (topology, Some(indices).filter(|indices| !indices.is_empty()));
        let scene = scene(|data| _ = put(data, primitive, matte(WHITE), at([0.03125, 0.03125, 0.0], 1.0)));
        count(&draw(renderer, &scene, &sunlit()), |pixel| pixel != BLACK)
    };
    on_each_backend(|renderer| {
        assert_eq!(covered(renderer, Topology::TriangleFan, &[]), 1024);
        assert_eq!(covered(renderer, Topology::TriangleStrip, &[0, 1, 3, 2]), 1024);
        assert_eq!(covered(renderer, Topology::Points, &[]), 4);
        for (topology, sides) in [(Topology::Lines, 2), (Topology::LineStrip, 3), (Topology::LineLoop, 4)] {
            assert!(covered(renderer, topology, &[]).abs_diff(32 * sides) <= 2, "{topology:?}");
        }
    });
}

#[test]
fn a_back_face_is_drawn_only_if_double_sided_and_then_faces_the_eye() {
    on_each_backend(|renderer| {
        for double_sided in [false, true] {
            let mut material = matte(WHITE);
            material.double_sided = double_sided;
            let scene = scene(|data| _ = put(data, square(), material, turned(Transform::IDENTITY, Vec3::Y, 180.0)));
            assert_light(&draw(renderer, &scene, &sunlit()), [0.0; 2], [f32::from(u8::from(double_sided)); 3]);
        }
    });
}

#[test]
fn a_mirrored_node_shares_its_mesh_and_keeps_its_front() {
    let leaning = with(square(), Attribute::Normal, Stream::from_floats(vec![[0.6, 0.0, 0.8]; 4]));
    let scene = scene(|data| {
        let mesh = mesh(data, leaning, matte(WHITE));
        data.add(Node::with_mesh(mesh, at([-1.0, 0.0, 0.0], 0.9)));
        data.add(Node::with_mesh(mesh, Transform { scale: [-0.9, 0.9, 0.9], ..at([1.0, 0.0, 0.0], 1.0) }));
    });
    on_each_backend(|renderer| {
        let picture = draw(renderer, &scene, &showing(Show::Normals));
        assert_normal(&picture, [-1.0, 0.0], Vec3::new(0.6, 0.0, 0.8));
        assert_normal(&picture, [1.0, 0.0], Vec3::new(-0.6, 0.0, 0.8));
    });
}

#[test]
fn normals_stay_square_to_a_stretched_surface_and_are_flat_where_missing() {
    on_each_backend(|renderer| {
        for primitive in [square(), without(square(), Attribute::Normal)] {
            let scene = scene(|data| {
                let mut parent = Node::default();
                parent.transform.scale = [1.0, 1.0, 3.0];
                let parent = data.add(parent);
                let child = put(data, primitive, matte(WHITE), turned(Transform::IDENTITY, Vec3::Y, 45.0));
                data[child].parent = Some(parent);
            });
            assert_normal(&draw(renderer, &scene, &showing(Show::Normals)), [0.2, 0.3], Vec3::new(3.0, 0.0, 1.0));
        }
    });
}

#[test]
fn vertex_colours_multiply_and_their_alpha_counts_only_when_blending() {
    let colored = with(square(), Attribute::Color(0), Stream::from_floats(vec![[0.5, 1.0, 0.2, 0.25]; 4]));
    on_each_backend(|renderer| {
        for (mode, alpha) in [(AlphaMode::Opaque, 1.0), (AlphaMode::Blend, 0.25)] {
            let material = with_alpha(matte([1.0, 0.5, 1.0, 1.0]), mode);
            let scene = scene(|data| _ = put(data, colored.clone(), material, Transform::IDENTITY));
            assert_light(&draw(renderer, &scene, &sunlit()), [0.0; 2], [0.5, 0.5, 0.2].map(|value| value * alpha));
        }
    });
}

#[test]
fn four_samples_soften_an_edge_that_one_leaves_hard() {
    let scene = scene(|data| _ = put(data, square(), unlit(WHITE), turned(Transform::IDENTITY, Vec3::Z, 20.0)));
    on_each_backend(|renderer| {
        let mut view = plain();
        let is_between = |[red, ..]: [u8; 4]| red != 0 && red != 255;
        assert_eq!(count(&draw(renderer, &scene, &view), is_between), 0);
        view.samples = 4;
        assert!(count(&draw(renderer, &scene, &view), is_between) > 60);
    });
}

#[test]
fn instances_of_a_node_and_hidden_nodes_follow_the_file() {
    let scene = scene(|data| {
        let copied = put(data, square(), unlit(RED), at([0.0, 1.0, 0.0], 0.5));
        let mut instances = Instances::default();
        instances.translations = Some(Stream::from_floats(vec![[-2.0, 0.0, 0.0], [2.0, 0.0, 0.0]]));
        instances.scales = Some(Stream::from_floats(vec![[1.0; 3], [-1.0, 1.0, 1.0]]));
        data[copied].instances = Some(Box::new(instances));
        let hidden = put(data, square(), unlit(GREEN), at([0.0, -1.0, 0.0], 0.5));
        data[hidden].hidden = true;
    });
    on_each_backend(|renderer| {
        let picture = draw(renderer, &scene, &plain());
        [-1.0, 1.0].into_iter().for_each(|x| assert_light(&picture, [x, 1.0], [1.0, 0.0, 0.0]));
        assert_eq!(count(&picture, |pixel| pixel != BLACK), 2 * 16 * 16);
    });
}

#[test]
fn a_model_on_a_wide_floor_is_not_darkened_as_a_plane_is() {
    let scene = scene(|data| {
        put(data, square(), unlit(RED), at([0.0, 0.0, -1.0], 1000.0));
        put(data, cube(), unlit(WHITE), at([0.0; 3], 0.5));
    });
    on_each_backend(|renderer| {
        let picture = draw(renderer, &scene, &View::new(SIDE, SIDE).seen_from(flat_from([0.0, 0.0, 10.0], 2.0)));
        assert!(pixel(&picture, 0.0, 0.0)[0] > 235);
    });
}

#[test]
fn white_planes_lines_and_points_show_on_the_default_background() {
    on_each_backend(|renderer| {
        for topology in [Topology::Triangles, Topology::Lines, Topology::Points] {
            let mut primitive = without(square(), Attribute::Normal);
            primitive.topology = topology;
            let scene = scene(|data| _ = put(data, primitive, unlit(WHITE), Transform::IDENTITY));
            let picture = draw(renderer, &scene, &View::new(SIDE, SIDE));
            assert_eq!(picture.pixel(0, 0), [255; 4]);
            assert!(count(&picture, |[red, ..]| red < 230) >= 4, "{topology:?}");
        }
    });
}
