//! Node trees, clips and materials, and what building a scene repairs or refuses.

use maquette::{Factor, Id, Image, Node, PixelFormat, Pixels, SceneData, Shading, Slot, Transform, Writer};
use serde_json::{Value, json};

use crate::fixture::*;

#[test]
fn parents_come_first_and_keep_their_file_indices() {
    let nodes = json!([{ "mesh": 0, "name": "leaf" }, { "children": [0], "translation": [0, 5, 0] }, { "children": [1], "scale": [2, 2, 2] }]);
    let mut file = Gltf::triangle().with("/nodes", nodes).with("/scenes/0/nodes", json!([2]));
    file.animate(json!({ "node": 0, "path": "translation" }), &[0.0], "VEC3", &[0.0, 0.0, 1.0]);
    let scene = file.load();
    assert_eq!(scene.nodes.iter().map(|node| node.file_index.unwrap()).collect::<Vec<_>>(), [2, 1, 0]);
    assert_eq!(corners(&scene, Some(0.0)), [[0.0, 10.0, 2.0], [2.0, 10.0, 2.0], [0.0, 12.0, 2.0]]);
}

#[test]
fn matrices_keep_their_meaning_even_if_they_mirror_flatten_or_shear() {
    let linear_parts = [
        [0, 2, 0, -3, 0, 0, 0, 0, 1],
        [-1, 0, 0, 0, 1, 0, 0, 0, 1],
        [0, 0, 0, 0, 0, 2, 1, 0, 0],
        [1, 0, 0, 2, 1, 3, 0, 1, -1],
    ];
    for m in linear_parts.map(|part| part.map(f64::from)) {
        let matrix = json!([m[0], m[1], m[2], 0, m[3], m[4], m[5], 0, m[6], m[7], m[8], 0, 7, 8, 9, 1]);
        let expected = [[7.0, 8.0, 9.0], [7.0 + m[0], 8.0 + m[1], 9.0 + m[2]], [7.0 + m[3], 8.0 + m[4], 9.0 + m[5]]];
        let scene = Gltf::triangle().with("/nodes/0/matrix", matrix).load();
        let (written, _) = Writer::new().to_glb(&scene).unwrap();
        assert_alike(&corners(&scene, None), &expected, 1e-5);
        assert_alike(&corners(&load(written.clone()).unwrap(), None), &expected, 1e-5);
        assert_eq!(errors(written), [""; 0]);
    }
}

#[test]
fn without_a_default_scene_the_first_is_shown_or_else_all_roots() {
    let file = Gltf::triangle()
        .with("/nodes", json!([{ "mesh": 0 }, { "mesh": 0 }]))
        .with("/scenes", json!([{ "nodes": [1] }, { "nodes": [0, 1] }]));
    assert_eq!(corners(&file.load(), None).len(), 3);
    assert_eq!(corners(&file.clone().with("/scene", 1.into()).load(), None).len(), 6);
    assert_eq!(corners(&file.with("/scenes", Value::Null).load(), None).len(), 6);
}

#[test]
fn small_schema_faults_load_fail_a_check_and_are_not_written() {
    let parent_and_child = json!([{ "children": [1], "translation": [4, 0, 0] }, { "mesh": 0 }]);
    let tree = Gltf::triangle().with("/nodes", parent_and_child);
    let cases = [
        (
            Gltf::triangle().with("/materials", json!([{ "extensions": { "KHR_materials_unlit": {} } }])),
            "UNDECLARED_EXTENSION",
            0.0,
        ),
        (
            Gltf::triangle().with("/materials", json!([{ "emissiveFactor": [1.0000002, 0, 0] }])),
            "VALUE_NOT_IN_RANGE",
            0.0,
        ),
        (Gltf::triangle().with("/nodes/0/rotation", json!([0, 0, 0, 0.9])), "ROTATION_NON_UNIT", 0.0),
        (tree.clone().with("/scenes/0/nodes", json!([0, 1])), "SCENE_NON_ROOT_NODE", 4.0),
        (tree.with("/scenes/0/nodes", json!([1])), "SCENE_NON_ROOT_NODE", 0.0),
    ];
    for (file, code, x) in cases {
        let scene = file.load();
        assert_eq!((codes(&scene.findings), errors(file.glb())), (vec![code], vec![code.to_owned()]));
        assert_eq!(corners(&scene, None), [[x, 0.0, 0.0], [x + 1.0, 0.0, 0.0], [x, 1.0, 0.0]]);
        assert_eq!(errors(Writer::new().to_glb(&scene).unwrap().0), [""; 0]);
    }
}

#[test]
fn a_far_model_keeps_its_millimetres_through_every_format() {
    // Z-up to Y-up above the place on the globe, as in 3D Tiles.
    let nodes = json!([
        { "matrix": [1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1], "children": [1, 2] },
        { "mesh": 0, "translation": [4_000_000.123, 500_000.456, 4_900_000.789] },
        { "mesh": 0, "translation": [4_000_003.124, 500_000.456, 4_900_000.789] },
    ]);
    let scene = Gltf::triangle().with("/nodes", nodes).load();
    let at = |x: f64| {
        [[x, 4_900_000.789, -500_000.456], [x + 1.0, 4_900_000.789, -500_000.456], [x, 4_900_000.789, -500_001.456]]
    };
    let (glb, cooked) = (Writer::new().to_glb(&scene).unwrap().0, Writer::new().to_cooked(&scene).unwrap().0);
    for scene in [load(glb).unwrap(), load(cooked).unwrap(), scene] {
        assert!(scene.nodes.iter().flat_map(|node| node.transform.translation).all(|number| number.abs() < 10.0));
        assert_alike(&corners(&scene, None), &[at(4_000_000.123), at(4_000_003.124)].concat(), 1e-5);
    }
    assert_eq!(Gltf::triangle().with("/nodes/0/translation", json!([900, 0, 0])).load().origin, [0.0; 3]);
}

#[test]
fn the_keys_of_a_far_node_move_with_the_origin() {
    let mut file = Gltf::triangle().with("/nodes/0/translation", json!([1e6, 0, 0]));
    file.animate(json!({ "node": 0, "path": "translation" }), &[0.0, 1.0], "VEC3", &[1e6, 0.0, 0.0, 1e6, 4.0, 0.0]);
    let scene = file.load();
    assert!(scene.origin[0] >= 1e6);
    for scene in [load(Writer::new().to_glb(&scene).unwrap().0).unwrap(), scene] {
        assert_eq!(corners(&scene, Some(0.5))[0], [1e6, 2.0, 0.0]);
    }
}

#[test]
fn a_channel_that_cannot_be_used_is_dropped_and_the_rest_plays() {
    let (scale, six) = (json!({ "node": 0, "path": "scale" }), [1.0; 6]);
    let with = |target: &Value, times: [f32; 2], values: &[f32]| {
        let mut file = Gltf::triangle();
        file.animate(json!({ "node": 0, "path": "translation" }), &[1.0, 3.0], "VEC3", &[0.0, 0.0, 0.0, 8.0, 0.0, 0.0]);
        file.animate(target.clone(), &times, "VEC3", values);
        file
    };
    let faulty = [
        with(&json!({ "node": 9, "path": "scale" }), [0.0, 9.0], &six),
        with(&json!({ "node": 0, "path": "weights" }), [0.0, 9.0], &six),
        with(&json!({ "node": 0, "path": "translation" }), [0.0, 9.0], &six),
        with(&json!({ "node": 0, "path": "colour" }), [0.0, 9.0], &six),
        with(&scale, [0.0, f32::NAN], &six),
        with(&scale, [0.0, 9.0], &[f32::INFINITY; 6]),
        with(&scale, [0.0, 9.0], &[1.0; 9]),
        with(&scale, [0.0, 9.0], &six).with("/animations/0/channels/1/sampler", 7.into()),
        with(&scale, [0.0, 9.0], &six).with("/animations/0/channels/1/sampler", (-2).into()),
        with(&scale, [0.0, 9.0], &six).with("/animations/0/samplers/1/output", 99.into()),
    ];
    for scene in faulty.iter().map(Gltf::load) {
        assert_says(scene.findings.last().unwrap(), &["animations[0].channels[1]", "dropped"]);
        assert_eq!((scene.clips[0].channels.len(), scene.clips[0].start, scene.clips[0].end), (1, 1.0, 3.0));
        assert_eq!(corners(&scene, Some(2.0))[1], [5.0, 0.0, 0.0]);
    }
    assert_eq!(with(&scale, [0.0, 9.0], &six).load().findings, []);
}

#[test]
fn keys_out_of_order_are_sorted() {
    let mut file = Gltf::triangle();
    file.animate(
        json!({ "node": 0, "path": "translation" }),
        &[2.0, 0.0, 1.0],
        "VEC3",
        &[6.0, 0.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0],
    );
    assert_eq!(corners(&file.load(), Some(1.5))[0], [4.0, 0.0, 0.0]);
}

#[test]
fn every_factor_and_slot_survives_a_round_trip() {
    let mut data = Gltf::with_image(&swatch(1), "image/png").load().edit();
    let (material, texture) = (&mut data.materials[0], maquette::TextureRef::new(Id::new(0)));
    (material.shading, material.alpha_mode) = (Shading::SpecularGlossiness, maquette::AlphaMode::Mask);
    for (row, &factor) in (1u8..).zip(Factor::ALL) {
        material.set_factor(factor, &[f32::from(row) / 64.0 + if factor.info().range[1] > 1.0 { 1.0 } else { 0.0 }; 4]);
    }
    Slot::ALL.iter().for_each(|&slot| material.set_texture(slot, Some(texture)));
    let scene = data.build().unwrap();
    for written in [Writer::new().to_glb(&scene), Writer::new().to_cooked(&scene)] {
        let (bytes, _) = written.unwrap();
        assert_eq!(load(bytes.clone()).unwrap().materials, scene.materials);
        assert_eq!(errors(bytes), [""; 0]);
    }
}

#[test]
fn building_refuses_what_later_stages_could_not_trust() {
    let refusal = |spoil: fn(&mut SceneData)| {
        let mut data = Gltf::triangle().load().edit();
        spoil(&mut data);
        data.build().unwrap_err()
    };
    assert_says(refusal(|data| data.nodes[0].parent = Some(Id::new(0))), &["nodes[0]", "its own ancestor"]);
    assert_says(
        refusal(|data| _ = data.add(Node::with_mesh(Id::new(5), Transform::IDENTITY))),
        &["nodes[1].mesh", "meshes[5]"],
    );
    assert_says(
        refusal(|data| data.meshes[0].primitives[0].material = Some(Id::new(0))),
        &["materials[0]", "there are 0"],
    );
    let short_image =
        |data: &mut SceneData| _ = data.add(Image::from_pixels(Pixels::new(2, 2, PixelFormat::Rgba8, vec![0; 15])));
    assert_says(refusal(short_image), &["images[0]", "15 bytes", "takes 16"]);

    let mut data = Gltf::triangle().load().edit();
    data.nodes[0].transform.scale[1] = f32::NAN;
    assert_eq!(data.build().unwrap().nodes[0].transform, Transform::IDENTITY);
}

#[test]
fn tables_that_are_long_enough_for_several_cores_keep_their_links() {
    const COUNT: usize = 20_000;
    let mut file = Gltf::empty();
    for index in 0..COUNT {
        let [points, deltas] = [1.0, -1.0].map(|sign| file.floats("VEC3", &[sign * index as f32; 9]));
        let primitive = json!({ "attributes": { "POSITION": points }, "targets": [{ "POSITION": deltas }] });
        file.add("meshes", json!({ "primitives": [primitive] }));
        let below = Vec::from_iter(index.checked_sub(1));
        let instancing = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": points } } });
        file.add("nodes", json!({ "mesh": index, "children": below, "extensions": instancing }));
    }
    let scene = file.load();
    assert_eq!((scene.nodes.len(), codes(&scene.findings)), (COUNT, vec!["UNDECLARED_EXTENSION"]));
    for node in &scene.nodes {
        let index = node.file_index.unwrap();
        assert_eq!(node.parent.map_or(COUNT as u32, |parent| scene[parent].file_index.unwrap()), index + 1);
        let primitive = &scene[node.mesh.unwrap()].primitives[0];
        let copies = node.instances.as_ref().unwrap().translations.as_ref();
        let streams = [primitive.positions(), primitive.targets[0].get(&maquette::Attribute::Position), copies];
        assert_eq!(
            streams.map(|stream| stream.unwrap().get::<1>(0)[0]),
            [1.0, -1.0, 1.0].map(|sign| sign * index as f32)
        );
    }
}

#[test]
fn one_flawed_mesh_among_thousands_is_treated_as_it_is_alone() {
    let mut file = Gltf::triangle();
    let [sound, past_the_end, restart] =
        [2, 3, 255].map(|last| file.accessor(&[0, 1, last], UNSIGNED_BYTE, "SCALAR", 3));
    let (signed, short) = (file.accessor(&[0, 1, 2], BYTE, "SCALAR", 3), file.floats("VEC3", &[0.0; 6]));
    let many_points = file.floats("VEC3", &[0.0; 900]);
    let mesh = |primitive| json!({ "primitives": [primitive] });
    for flawed in [
        json!({ "attributes": { "POSITION": 0 }, "indices": past_the_end }),
        json!({ "attributes": { "POSITION": many_points }, "indices": restart }),
        json!({ "attributes": { "POSITION": 0 }, "indices": signed }),
        json!({ "attributes": { "POSITION": 0 }, "material": 0 }),
        json!({ "attributes": { "POSITION": 0, "NORMAL": short } }),
        json!({ "attributes": { "POSITION": 0 }, "targets": [{ "POSITION": short }] }),
        json!({ "attributes": { "NORMAL": 0 } }),
    ] {
        let [alone, among] = [0, 5000].map(|others| {
            let mut meshes = vec![mesh(flawed.clone())];
            meshes.extend(vec![mesh(json!({ "attributes": { "POSITION": 0 }, "indices": sound })); others]);
            file.clone().with("/meshes", meshes.into()).try_load().map(|scene| scene.findings.clone())
        });
        assert!(alone == among && alone != Ok(Vec::new()), "{flawed}: {alone:?}, {among:?}");
    }
}

#[test]
fn of_nodes_with_one_name_or_none_the_right_one_moves() {
    let nodes = json!([{ "mesh": 0, "name": "twin" }, { "mesh": 0, "name": "twin" }, { "mesh": 0 }]);
    let mut file = Gltf::triangle().with("/nodes", nodes).with("/scenes/0/nodes", json!([0, 1, 2]));
    file.animate(json!({ "node": 1, "path": "translation" }), &[0.0, 1.0], "VEC3", &[0.0, 0.0, 0.0, 5.0, 0.0, 0.0]);
    for scene in [file.load(), load(maquette::Writer::new().to_glb(&file.load()).unwrap().0).unwrap()] {
        let mut pose = maquette::Pose::rest(&scene);
        pose.sample(maquette::Id::new(0), 1.0);
        let found = scene.nodes.iter().zip(pose.worlds()).map(|(node, world)| (node.name.as_deref(), world[3][0]));
        assert_eq!(Vec::from_iter(found), [(Some("twin"), 0.0), (Some("twin"), 5.0), (None, 0.0)]);
    }
}
