//! VRM avatars.

use maquette::{Figure, Framing, Humanoid, Pose, Writer};
use serde_json::{Value, json};

use super::*;
use crate::fixture::*;

/// The file's node 0 is a child of its node 1, so loading changes their order.
fn avatar(extension: &str, bones: Value) -> Gltf {
    let mut file =
        Gltf::triangle().with("/nodes/0/name", json!("thumb")).with("/nodes/0/rotation", json!([0.6, 0, 0, 0.8]));
    file.add("nodes", json!({ "name": "pelvis", "children": [0] }));
    file.add("materials", json!({ "doubleSided": true }));
    file.primitive()["material"] = json!(0);
    file.with("/scenes", json!([{ "nodes": [1] }]))
        .with(&format!("/extensions/{extension}"), json!({ "humanoid": { "humanBones": bones } }))
        .with("/extensionsUsed", json!([extension]))
}

#[test]
fn both_versions_give_their_bones_and_are_seen_from_the_front() {
    let old = avatar(
        "VRM",
        json!([{ "bone": "hips", "node": 1 }, { "bone": "leftThumbProximal", "node": 0 }, { "bone": "jaw", "node": 9 }]),
    );
    let new = avatar("VRMC_vrm", json!({ "hips": { "node": 1 }, "leftThumbMetacarpal": { "node": 0 } }));
    for (file, front) in [(old, -1.0), (new, 1.0)] {
        let folder = Folder::new();
        folder.put("a.vrm", file.glb());
        assert_eq!(folder.run("convert a.vrm b.vrm").code, Some(0));
        for scene in
            [file.load(), loaded(folder.read("b.vrm")), loaded(Writer::new().to_cooked(&file.load()).unwrap().0)]
        {
            let humanoid = Humanoid::of(&scene).unwrap();
            assert_eq!(humanoid.bones.len(), 2);
            assert_eq!(humanoid.bone("hips"), scene.node_named("pelvis"));
            assert_eq!(humanoid.bone("leftThumbMetacarpal"), scene.node_named("thumb"));
            assert!(Framing::of(&[Figure::new(&Pose::rest(&scene))]).best_side()[2] * front > 0.5);
        }
    }
    assert_eq!(Humanoid::of(&Gltf::triangle().load()), None);
}
