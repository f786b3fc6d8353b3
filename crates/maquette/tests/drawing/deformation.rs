//! Skinning and morphing on the GPU, held against the same on the CPU.

use glam::{Quat, Vec3};

use crate::fixtures::*;

/// Repeatable numbers from -1 to 1.
fn noise(seed: usize) -> f32 {
    (seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29).wrapping_mul(0x2545_f491_4f6c_dd1d) >> 40)
        as f32
        / (1 << 23) as f32
        - 1.0
}

fn noises(seed: usize) -> Vec3 {
    Vec3::from_array(std::array::from_fn(|axis| noise(3 * seed + axis)))
}

/// A cube with twelve weights a vertex, which do not sum to one, on 1,000 stretched joints, and with 300 active morph
/// targets. Its first face has no weights at all.
fn tangle() -> Scene {
    let mut primitive = cube();
    for set in 0..3 {
        let seed = |vertex: usize, lane: usize| 100 * vertex + 4 * set + lane;
        let joints: Vec<[u16; 4]> =
            (0..24).map(|v| std::array::from_fn(|lane| (noise(seed(v, lane)).abs() * 999.0) as u16)).collect();
        let weights = (0..24)
            .map(|v| std::array::from_fn::<_, 4, _>(|lane| if v < 4 { 0.0 } else { noise(seed(v, lane) + 50).abs() }));
        primitive.vertices.insert(
            Attribute::Joints(set as u8),
            Stream::packed(Blob::from_values(joints), Format::new(Component::U16, 4)),
        );
        primitive.vertices.insert(Attribute::Weights(set as u8), Stream::from_floats(weights.collect()));
    }
    let deltas = |seed: usize| {
        Stream::from_floats((0..24).map(|vertex| (noises(seed + vertex) * 0.04).into()).collect::<Vec<[f32; 3]>>())
    };
    let target = |index: usize| {
        Vertices::new().with(Attribute::Position, deltas(48 * index)).with(Attribute::Normal, deltas(48 * index + 24))
    };
    primitive.targets = (0..300).map(target).collect();
    scene(|data| {
        let node = put(data, primitive, matte(WHITE), at([0.3, 0.0, 0.0], 0.8));
        let mut skin = Skin::default();
        for joint in 0..1000 {
            let mut node = Node::default();
            let (rotation, scale) =
                (Quat::from_scaled_axis(noises(joint) * 0.7), Vec3::new(1.2, 0.5, 0.9) + noises(joint + 1000) * 0.3);
            node.transform = Transform {
                translation: (noises(joint + 2000) * 0.5).into(),
                rotation: rotation.into(),
                scale: scale.into(),
            };
            skin.joints.push(data.add(node));
        }
        data[node].skin = Some(data.add(skin));
        data[node].weights = (0..300).map(|target| 0.6 + 0.4 * noise(target)).collect();
    })
}

/// What the CPU makes of `pose`, as meshes that nothing deforms.
fn frozen(pose: &Pose) -> Scene {
    let primitive = &pose.scene().meshes[0].primitives[0];
    scene(|data| {
        for posed in pose.posed_vertices(Id::new(0), primitive) {
            let still = with(cube(), Attribute::Position, Stream::from_floats(posed.positions));
            put(
                data,
                with(still, Attribute::Normal, Stream::from_floats(posed.normals.unwrap())),
                matte(WHITE),
                Transform::IDENTITY,
            );
        }
    })
}

#[test]
fn the_gpu_deforms_as_the_cpu_does() {
    let rest = Pose::rest(&tangle());
    let mut moved = rest.clone();
    moved.set_morph_weight(Id::new(0), 299, 9.0);
    on_each_backend(|renderer| {
        for eye in [[6.0, 4.0, 7.0], [-5.0, -6.0, -4.0]] {
            let mut view = showing(Show::Normals).seen_from(flat_from(eye, 2.0));
            view.size = [128; 2];
            let [first, second] = [&rest, &moved].map(|pose| {
                let deformed = draw_figures(renderer, &[Figure::new(pose)], &view);
                assert!(count(&deformed, |pixel| pixel != BLACK) > 2000);
                assert!(differing(&deformed, &draw(renderer, &frozen(pose), &view), 2) <= 3);
                deformed
            });
            assert!(differing(&first, &second, 2) > 500);
        }
    });
}

#[test]
fn the_gpu_blends_dual_quaternions_as_the_cpu_does() {
    let mut data = tangle().edit();
    let shares = (0..24).map(|vertex| (1.5 * noise(vertex).abs()).min(1.0));
    data.meshes[0].primitives[0].vertices.insert(Attribute::DualQuaternion, Stream::from_scalars(shares.collect()));
    for (joint, node) in data.nodes.iter_mut().enumerate().skip(1) {
        node.transform.rotation =
            (Quat::from_array(node.transform.rotation) * Quat::from_scaled_axis(noises(joint + 3000) * 2.0)).into();
    }
    let mut linear = data.clone();
    linear.meshes[0].primitives[0].vertices.remove(&Attribute::DualQuaternion);
    let (pose, linear) = (Pose::rest(&data.build().unwrap()), linear.build().unwrap());
    assert_eq!(
        pose.node_bounds(Id::new(0)).union(frozen(&pose).primitive_bounds(Id::new(0))[0]),
        pose.node_bounds(Id::new(0))
    );
    on_each_backend(|renderer| {
        let mut view = showing(Show::Normals).seen_from(flat_from([6.0, 4.0, 7.0], 2.0));
        view.size = [128; 2];
        let deformed = draw_figures(renderer, &[Figure::new(&pose)], &view);
        let unlike = differing(&deformed, &draw(renderer, &frozen(&pose), &view), 2);
        assert!(unlike <= 3, "{unlike}");
        assert!(differing(&deformed, &draw(renderer, &linear, &view), 2) > 500);
    });
}

/// A square that follows one joint, which is node 1.
pub fn puppet(data: &mut SceneData, material: Material, joint: Transform) {
    let joints = Stream::packed(vec![0; 16].into(), Format::new(Component::U8, 4));
    let bound = with(
        with(square(), Attribute::Joints(0), joints),
        Attribute::Weights(0),
        Stream::from_floats(vec![[1.0, 0.0, 0.0, 0.0]; 4]),
    );
    let node = put(data, bound, material, at([50.0, 0.0, 0.0], 1.0));
    let (mut skin, mut bone) = (Skin::default(), Node::default());
    bone.transform = joint;
    skin.joints.push(data.add(bone));
    data[node].skin = Some(data.add(skin));
}

#[test]
fn culling_follows_the_joints_and_not_the_node() {
    let mut pose = Pose::rest(&scene(|data| puppet(data, unlit(WHITE), Transform::IDENTITY)));
    on_each_backend(|renderer| {
        assert_eq!(count(&draw_figures(renderer, &[Figure::new(&pose)], &plain()), |pixel| pixel != BLACK), 32 * 32);
    });
    pose.set_transform(Id::new(1), at([0.0, 30.0, 0.0], 1.0));
    on_each_backend(|renderer| {
        draw_figures(renderer, &[Figure::new(&pose)], &plain());
        assert_eq!(renderer.stats().draws, 0);
    });
}

#[test]
fn a_crowd_shares_its_geometry_and_takes_one_draw() {
    let scene = scene(|data| puppet(data, unlit(WHITE), Transform::IDENTITY));
    // Each stands on a pixel of its own: its joint gives the column, and its place in the world the row.
    let poses = Vec::from_iter((0..1024).map(|index| {
        let mut pose = Pose::rest(&scene);
        pose.set_transform(Id::new(1), at([(index % 32) as f32 / 8.0 - 1.96875, 0.0, 0.0], 0.03));
        pose
    }));
    let row = |index: usize| at([0.0, (index / 32) as f32 / 8.0 - 1.96875, 0.0], 1.0).to_matrix();
    let figures = Vec::from_iter(poses.iter().enumerate().map(|(index, pose)| Figure::new(pose).at(row(index))));
    on_each_backend(|renderer| {
        assert_eq!(count(&draw_figures(renderer, &figures, &plain()), |pixel| pixel != BLACK), 1024);
        assert_eq!((renderer.stats().draws, renderer.stats().models, renderer.stats().index_bytes), (1, 1, 12));
    });
}

#[test]
fn many_sparse_morph_targets_stay_sparse_on_the_gpu() {
    // Only the last four of the vertices are drawn. Expanded, the targets would take 160 MB.
    const VERTICES: u32 = 20_000;
    let corners = [[-1.0, -1.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 0.0], [-1.0, 0.0, 0.0]];
    let positions = Stream::from_floats([vec![[0.0; 3]; VERTICES as usize - 4], corners.to_vec()].concat());
    let indices = Stream::from_indices([0, 1, 2, 0, 2, 3].map(|corner| VERTICES - 4 + corner).to_vec());
    let mut primitive = Primitive::new(Vertices::new().with(Attribute::Position, positions), Some(indices));
    primitive.targets = Vec::from_iter((0..500).map(|target| {
        // Target 300 moves the right edge by a metre. Every target also moves two vertices that are not drawn.
        let step = if target == 300 { [1.0, 0.0, 0.0] } else { [0.0, 1.0, 0.0] };
        let deltas = Stream::from_floats(vec![[9.0; 3], [9.0; 3], step, step]);
        let moved = vec![target, target + 700, VERTICES - 3, VERTICES - 2];
        Vertices::new().with(Attribute::Position, Stream::from_sparse(VERTICES, moved, &deltas).unwrap())
    }));
    let scene = scene(|data| _ = put(data, primitive, unlit(WHITE), Transform::IDENTITY));
    let mut pose = Pose::rest(&scene);
    pose.set_morph_weight(Id::new(0), 300, 1.0);
    on_each_backend(|renderer| {
        let picture = draw_figures(renderer, &[Figure::new(&pose)], &plain());
        assert_eq!((count(&picture, |pixel| pixel != BLACK), pixel(&picture, 0.9, -0.5)), (32 * 16, [255; 4]));
        assert!(renderer.stats().texture_bytes < 1 << 20, "{:?}", renderer.stats());
    });
}

#[test]
fn morph_targets_move_colours_and_texture_coordinates() {
    let mut primitive = with(square(), Attribute::Color(0), Stream::from_floats(vec![WHITE; 4]));
    let target = Vertices::new().with(Attribute::Color(0), Stream::from_floats(vec![[-1.0, 0.0, 0.0, 0.0]; 4]));
    primitive.targets.push(target.with(Attribute::TexCoord(0), Stream::from_floats(vec![[1.0, 0.0]; 4])));
    let mut pose = Pose::rest(&scene(|data| {
        let halves = texture(data, 2, &[[255, 255, 0, 255], [255, 0, 255, 255]]);
        put(data, primitive, unlit(WHITE).with_texture(Slot::BaseColor, halves), Transform::IDENTITY);
    }));
    pose.set_morph_weight(Id::new(0), 0, 0.5);
    on_each_backend(|renderer| {
        assert_light(&draw_figures(renderer, &[Figure::new(&pose)], &plain()), [-0.5, 0.0], [0.5, 0.0, 1.0]);
    });
}
