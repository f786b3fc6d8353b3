//! GLB, glTF and OBJ.

use std::io;

use maquette::{Attribute, Loader, Pose, Writer};
use maquette::{Naming, OutputFile};
use serde_json::json;

use crate::fixture::*;
use crate::rich;

#[test]
fn everything_survives_glb_and_gltf() {
    let (scene, folder) = (rich::model().load(), Folder::new());
    for name in ["a.glb", "a b#1.gltf"] {
        assert_eq!(Writer::new().save(&scene, folder.path(name)).unwrap(), []);
        rich::assert_intact(&maquette::load(folder.path(name)).unwrap());
        assert!(
            Loader::new().check(folder.path(name)).iter().all(|finding| finding.severity < maquette::Severity::Error)
        );
    }
    let buffer = folder.names("").into_iter().find(|name| name.ends_with(".bin")).unwrap();
    assert_eq!(buffer, format!("a_b_1-{:08x}.bin", crc32(&folder.read(&buffer))));
    assert_says(String::from_utf8(folder.read("a b#1.gltf")).unwrap(), &[&format!(r#""uri":"{buffer}""#)]);
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    for write in [Writer::to_glb, Writer::to_cooked] {
        let (first, second) = (rich::model().load(), rich::model().load());
        assert!(write(&Writer::new(), &first).unwrap().0 == write(&Writer::new(), &second).unwrap().0);
    }
}

#[test]
fn equal_times_are_shared_and_unused_samplers_follow_the_used_ones() {
    let mut file = rich::known_model();
    file.json["animations"][0]["channels"].as_array_mut().unwrap().truncate(3);
    let written = json_of(&Writer::new().to_glb(&file.load()).unwrap().0);
    let (samplers, unused) = written["animations"][0]["samplers"].as_array().unwrap().split_at(3);
    assert_eq!(unused.len() + 3, file.json["animations"][0]["samplers"].as_array().unwrap().len());
    assert_eq!(
        samplers.iter().map(|sampler| &sampler["interpolation"]).collect::<Vec<_>>(),
        ["LINEAR", "CUBICSPLINE", "LINEAR"]
    );
    assert!(samplers.iter().all(|sampler| sampler["input"] == samplers[0]["input"]));
}

#[test]
fn nothing_is_lost_in_silence() {
    let mut file = Gltf::triangle();
    file.add("animations", json!({ "name": "Take 001", "channels": [], "samplers": [] }));
    let (written, findings) = Writer::new().to_glb(&file.load()).unwrap();
    assert_eq!((codes(&findings), findings[0].lost), (vec!["CLIP_DROPPED"], true));
    assert_says(&findings[0], &["Take 001"]);
    assert_eq!(errors(written), [""; 0]);
}

#[test]
fn what_gltf_forbids_is_mended_without_changing_the_pose() {
    let (joints, whole) =
        ([0, 1, 0, 0].repeat(3).try_into().unwrap(), [0.5, 0.5, 0.0, 0.0].repeat(3).try_into().unwrap());
    let with = |name: &str, shape: &str, numbers: &[f32]| {
        let mut file = Gltf::triangle();
        file.primitive()["attributes"][name] = file.floats(shape, numbers).into();
        file
    };
    let animated = |times: &[f32], rotations: &[f32]| {
        let mut file = Gltf::triangle();
        file.animate(json!({ "node": 0, "path": "rotation" }), times, "VEC4", rotations);
        file
    };
    let apart =
        Gltf::skinned(joints, whole).with("/nodes/1/children", json!(null)).with("/scenes/0/nodes", json!([0, 1, 2]));
    let anisotropic = json!([{ "extensions": { "KHR_materials_anisotropy": { "anisotropyStrength": 1 } } }]);
    let cases = [
        // Too light; unweighted; and repeated, negative and missing joints.
        Gltf::skinned(
            [0, 1, 0, 0, 0, 0, 0, 0, 1, 1, 0, 9],
            [0.2, 0.2, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.3, 0.3, -1.0, 0.4],
        ),
        Gltf::skinned(joints, whole).with("/skins/0/joints", json!([2, 2])),
        Gltf::skinned(joints, whole).with("/skins/0/skeleton", 2.into()),
        Gltf::skinned(joints, whole).with("/scenes/0/nodes", json!([0])),
        Gltf::skinned(joints, whole).with("/meshes/0/primitives/0/attributes", json!({ "POSITION": 0 })),
        apart,
        with("NORMAL", "VEC3", &[0.0, 0.0, 2.0, 0.0, 0.0, 0.0, f32::NAN, 1.0, 0.0]),
        with("TANGENT", "VEC4", &[1.0, 0.0, 0.0, 0.0].repeat(3)),
        with("COLOR_0", "VEC3", &[1.5; 9]),
        with("COLOR_1", "VEC3", &[0.5; 9]),
        with("TEXCOORD_2", "VEC2", &[0.5; 6]),
        with("HEAT", "SCALAR", &[0.5; 3]),
        Gltf::with_image(&swatch(0), "image/png")
            .with("/materials/0/pbrMetallicRoughness/baseColorTexture/texCoord", 1.into()),
        Gltf::triangle()
            .requiring("KHR_materials_anisotropy")
            .with("/materials", anisotropic)
            .with("/meshes/0/primitives/0/material", 0.into()),
        animated(&[0.0, 1.0, 1.0, 2.0], &[0.0, 0.6, 0.0, 0.8].repeat(4)),
        animated(&[0.0], &[0.0, 1.2, 0.0, 1.6]),
        animated(&[-1.0], &[0.0, 0.6, 0.0, 0.8]),
        animated(&[0.0], &[0.0, 0.6, 0.0, 0.8].repeat(3))
            .with("/animations/0/samplers/0/interpolation", "CUBICSPLINE".into()),
    ];
    for (number, file) in cases.iter().enumerate() {
        assert_ne!(errors(file.glb()), [""; 0], "case {number}");
        let scene = file.load();
        let (written, _) = Writer::new().to_glb(&scene).unwrap();
        assert_eq!(errors(written.clone()), [""; 0], "case {number}");
        let time = (!scene.clips.is_empty()).then_some(0.5);
        assert_alike(&corners(&load(written).unwrap(), time), &corners(&scene, time), 1e-5);
    }
}

#[test]
fn a_morph_target_that_moves_little_is_sparse() {
    let mut file = Gltf::empty();
    let (positions, mut deltas) = (file.floats("VEC3", &[1.0; 300]), [0.0; 300]);
    deltas[151] = -2.0;
    let target = file.floats("VEC3", &deltas);
    file.show(json!({ "attributes": { "POSITION": positions }, "targets": [{ "POSITION": target }], "mode": 0 }));
    let (written, _) = Writer::new().to_glb(&file.load()).unwrap();
    assert_eq!((&json_of(&written)["accessors"][1]["sparse"]["count"], errors(written.clone())), (&json!(1), vec![]));
    assert_eq!(
        *load(written).unwrap().meshes[0].primitives[0].targets[0].get(&Attribute::Position).unwrap().flat_floats(),
        deltas
    );
}

#[test]
fn textures_are_halved_to_the_size_asked_for() {
    let scene = Gltf::with_image(&png(64, 16, |_, _| [10, 20, 30, 255]), "image/png").load();
    let writer = Writer::new().max_texture_size(20);
    for written in [writer.to_glb(&scene), writer.to_cooked(&scene)] {
        let scene = load(written.unwrap().0).unwrap();
        let pixels = scene.images[0].pixels.as_ref().unwrap();
        assert_eq!((pixels.width, pixels.height, first_texel(&scene)), (16, 4, Some([10, 20, 30, 255])));
    }
}

#[test]
fn an_obj_has_world_space_triangles_that_face_outwards() {
    let mut file = Gltf::with_image(&swatch(5), "image/png");
    file.primitive()["attributes"]["NORMAL"] = file.floats("VEC3", &[0.0, 0.0, 1.0].repeat(3)).into();
    file.show(json!({ "attributes": { "POSITION": 0 }, "mode": 3 }));
    let file = file
        .with("/nodes/0", json!({ "mesh": 0, "name": "a\nv 9 9 9", "scale": [-2, 1, 1] }))
        .with("/materials/0/name", "oak wood".into())
        .with("/images/0/name", "../../up".into());
    let folder = Folder::new();
    let findings = Writer::new().save_obj(&Pose::rest(&file.load()), folder.path("out.obj")).unwrap();
    assert_eq!(codes(&findings), ["NOT_TRIANGLES"]);

    let text = String::from_utf8(folder.read("out.obj")).unwrap().replace("-0 ", "0 ");
    let expected = "\no a_v_9_9_9\nusemtl oak_wood\nv 0 0 0\nv -2 0 0\nv 0 1 0\nvt 0 1\nvt 1 1\nvt 0 0\n\
                    vn 0 0 1\nvn 0 0 1\nvn 0 0 1\nf 1/1/1 3/3/3 2/2/2\n";
    let names = folder.names("");
    assert_says(text, &[&format!("mtllib {}{expected}", names[0])]);
    assert_eq!((names.len(), folder.read(&names[2])), (3, swatch(5)));
    assert_says(
        String::from_utf8(folder.read(&names[0])).unwrap(),
        &["newmtl oak_wood\n", &format!("map_Kd {}\n", names[2])],
    );
}

#[test]
fn a_failed_write_leaves_everything_as_it_was() {
    let folder = Folder::new();
    let path = folder.put("kept.glb", "old");
    let failure = OutputFile::with(&path, Naming::Given, |out| {
        out.write_all(&[0; 1 << 20]).and(Err(io::ErrorKind::StorageFull.into()))
    });
    assert_says(failure.unwrap_err(), &["kept.glb", "cannot be written"]);
    assert_eq!((folder.read("kept.glb"), folder.names("").len()), (b"old".to_vec(), 1));
    OutputFile::with(&path, Naming::Given, |out| out.write_all(b"new")).unwrap().commit().unwrap();
    assert_eq!((folder.read("kept.glb"), folder.names("").len()), (b"new".to_vec(), 1));

    folder.put("out/a.gltf/in-the-way", "");
    assert!(Writer::new().save(&rich::model().load(), folder.path("out/a.gltf")).is_err());
    assert_eq!(folder.names("out"), ["a.gltf"]);
}

#[test]
fn written_uris_are_escaped() {
    let (folder, scene) = (Folder::new(), Gltf::triangle().load());
    Writer::new().save(&scene, folder.path("dé 100%.gltf")).unwrap();
    let json: serde_json::Value = serde_json::from_slice(&folder.read("dé 100%.gltf")).unwrap();
    assert!(json["buffers"][0]["uri"].as_str().unwrap().starts_with("d%C3%A9_100_-"));
    assert_eq!(corners(&maquette::load(folder.path("dé 100%.gltf")).unwrap(), None), corners(&scene, None));
}

#[test]
fn three_hundred_morph_targets_keep_their_names() {
    let (mut file, names) = (Gltf::triangle(), Vec::from_iter((0..300).map(|index| format!("shape {index}"))));
    file.primitive()["targets"] = vec![json!({ "POSITION": 0 }); 300].into();
    let scene = file.with("/meshes/0/extras", json!({ "targetNames": names })).load();
    for (bytes, _) in [Writer::new().to_glb(&scene).unwrap(), Writer::new().to_cooked(&scene).unwrap()] {
        let scene = load(bytes).unwrap();
        assert_eq!(Vec::from_iter(scene.meshes[0].targets.iter().flat_map(|target| target.name.clone())), names);
    }
}
