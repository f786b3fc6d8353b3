use maquette::*;
use proptest::prelude::*;

use crate::fixtures::*;

fn moved(count: usize, delta: [f32; 3]) -> Vertices {
    Vertices::new().with(Attribute::Position, Stream::from_floats(vec![delta; count]))
}

#[test]
fn morphing_comes_before_skinning_and_the_meshs_own_node_is_ignored() {
    let Leg { mut data, knee, skin, .. } = leg();
    data.meshes[0].primitives[0].targets = vec![moved(9, [0.0, 1.0, 0.0])];
    data.meshes[0].targets = vec![MorphTarget::default()];
    data[skin].transform = Transform { translation: [50.0; 3], scale: [-1.0; 3], ..Transform::IDENTITY };
    data[knee].transform.rotation = turn(0, 90.0);
    let mut pose = Pose::rest(&data.build().unwrap());
    pose.set_morph_weight(skin, 0, 0.5);
    let found = posed(&pose, skin);
    assert_near([found.positions[0], found.positions[8]].as_flattened(), [0.0, 0.5, 0.0, 1.0, 0.5, 1.0], 1e-6);
    assert_near(found.normals.unwrap()[8], [0.0, -1.0, 0.0], 1e-6);
    assert!(!found.mirrored);
}

#[test]
fn a_thousand_joints_and_eight_weights_that_do_not_add_up() {
    let (mut data, mut triangle) = (SceneData::new(), primitive(vec![[0.0; 3]; 3], vec![0, 1, 2]));
    let root = add_node(&mut data, "root", None, [0.0; 3]);
    let joints = (0..1000).map(|joint| add_node(&mut data, "joint", Some(root), [joint as f32, 0.0, 0.0])).collect();
    add_weights(
        &mut triangle,
        0,
        vec![[0, 1, 2, 3], [10, 5000, 0, 0], [7; 4]],
        vec![[0.5; 4], [0.1, 0.9, 0.0, 0.0], [0.0; 4]],
    );
    add_weights(&mut triangle, 1, vec![[996, 997, 998, 999], [0; 4], [0; 4]], vec![[0.5; 4], [0.0; 4], [0.0; 4]]);
    let node = add_mesh_node(&mut data, triangle);
    data[node].transform.translation = [-4.0, 0.0, 0.0];
    add_skin(&mut data, node, joints, &[[0.0; 3]; 1000]);
    // The second vertex names a joint that is not there, and the third has no weight and stays with its node.
    let found = posed(&Pose::rest(&data.build().unwrap()), node).positions;
    assert_near(found.iter().map(|position| position[0]).collect::<Vec<_>>(), [499.5, 10.0, -4.0], 1e-3);
}

#[test]
fn three_hundred_morph_targets_act_at_once() {
    let (mut data, mut square) = (SceneData::new(), grid(1));
    square.targets = (0..300).map(|target| moved(4, [0.0, 0.0, target as f32])).collect();
    let node = add_mesh_node(&mut data, square);
    data[node].weights = vec![0.5; 300].into();
    let pose = Pose::rest(&data.build().unwrap());
    assert_eq!((posed(&pose, node).positions[0][2], pose.bounds().max[2]), (22_425.0, 22_425.0));
}

#[test]
fn normals_stay_upright_on_a_surface_that_a_joint_stretches_or_mirrors() {
    for (stretch, mirrored) in [(2.0, false), (-2.0, true)] {
        let Leg { mut data, hip, skin, .. } = leg();
        let vertices = &mut data.meshes[0].primitives[0].vertices;
        vertices.insert(Attribute::Normal, Stream::from_floats(vec![[0.6, 0.0, 0.8]; 9]));
        vertices.insert(Attribute::Tangent, Stream::from_floats(vec![[0.8, 0.0, -0.6, 1.0]; 9]));
        data[hip].transform.scale = [stretch, 1.0, 1.0];
        let found = posed(&Pose::rest(&data.build().unwrap()), skin);
        let (normal, tangent) = (0.3f32.hypot(0.8), 1.6f32.hypot(0.6));
        assert_near(found.normals.unwrap()[0], [0.6 / stretch / normal, 0.0, 0.8 / normal], 1e-6);
        assert_near(found.tangents.unwrap()[0], [0.8 * stretch / tangent, 0.0, -0.6 / tangent, stretch / 2.0], 1e-6);
        assert_eq!(found.mirrored, mirrored);
    }
}

#[test]
fn bounds_are_tight_around_turned_instances_and_leave_out_what_is_hidden() {
    let mut data = SceneData::new();
    let node = add_mesh_node(&mut data, primitive(vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], vec![0, 1, 2]));
    let mut instances = Instances::default();
    instances.translations = Some(Stream::from_floats(vec![[0.0; 3], [0.0, 0.0, 9.0]]));
    (data[node].instances, data[node].transform.rotation) = (Some(Box::new(instances)), turn(2, 45.0));
    let hidden = add_mesh_node(&mut data, cube());
    let mut pose = Pose::rest(&data.build().unwrap());
    pose.set_hidden(hidden, true);
    let half = 0.5f32.sqrt();
    assert_near([pose.bounds().min, pose.bounds().max].as_flattened(), [-half, 0.0, 0.0, half, half, 9.0], 1e-6);
}

proptest! {
    #![proptest_config(crate::sampling::seeded())]

    #[test]
    fn the_cheap_box_holds_the_tight_one_which_touches_the_vertices(
        angles in prop::array::uniform2(-180f32..180.0), far in prop::array::uniform3(-50f32..50.0),
        shares in prop::array::uniform9(0f32..1.0), weight in -2f32..2.0,
    ) {
        let Leg { mut data, hip, knee, skin } = leg();
        let square = &mut data.meshes[0].primitives[0];
        add_weights(square, 0, vec![[0, 1, 0, 0]; 9], shares.map(|share| [share, 1.0 - share, 0.0, 0.0]).to_vec());
        let deltas = Stream::from_floats(shares.map(|share| [share, -share, 0.5]).to_vec());
        square.targets = vec![Vertices::new().with(Attribute::Position, deltas)];
        data.meshes[0].targets = vec![MorphTarget::default()];
        let mut pose = Pose::rest(&data.build().unwrap());
        pose.set_morph_weight(skin, 0, weight);
        pose.set_transform(hip, Transform { translation: far, rotation: turn(1, angles[0]), scale: [1.0, 2.0, 3.0] });
        pose.set_transform(knee, Transform { rotation: turn(0, angles[1]), ..pose.transform(knee) });
        let exact = Bounds::of_stream(&Stream::from_floats(posed(&pose, skin).positions));
        let (cheap, both) = (pose.node_bounds(skin), pose.node_bounds(skin).union(exact));
        prop_assert_eq!(pose.bounds(), exact);
        assert_near([both.min, both.max].as_flattened(), [cheap.min, cheap.max].as_flattened(), 1e-4);
    }
}

#[test]
fn morph_targets_move_colours_and_texture_coordinates_in_posed_output() {
    let surface = |uv: [f32; 2], color: [f32; 3]| {
        let uvs = Vertices::new().with(Attribute::TexCoord(0), Stream::from_floats(vec![uv; 3]));
        uvs.with(Attribute::Color(0), Stream::from_floats(vec![color; 3]))
    };
    let positions = Stream::from_floats(vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
    let mut primitive =
        Primitive::new(surface([0.25, 0.5], [1.0, 0.0, 0.75]).with(Attribute::Position, positions), None);
    primitive.targets.push(surface([0.5, -0.5], [-1.0, 1.0, 1.0]));
    let (mut data, mut mesh) = (SceneData::new(), Mesh::new([primitive]));
    mesh.targets.push(MorphTarget::default());
    let mesh = data.add(mesh);
    let node = data.add(Node::with_mesh(mesh, Transform::IDENTITY));
    let scene = data.build().unwrap();
    let (mut pose, primitive) = (Pose::rest(&scene), &scene[mesh].primitives[0]);
    pose.set_morph_weight(node, 0, 0.5);
    assert_eq!(pose.posed_uvs(node, primitive, 0).unwrap()[0], [0.5, 0.25]);
    assert_eq!(pose.posed_colors(node, primitive).unwrap()[0], [0.5, 0.5, 1.0, 1.0]);

    let folder = tempfile::tempdir().unwrap();
    Writer::new().save_obj(&pose, folder.path().join("posed.obj")).unwrap();
    assert!(std::fs::read_to_string(folder.path().join("posed.obj")).unwrap().contains("\nvt 0.5 0.75\n"));
}
