//! Limits, and files that are damaged by machine.

use maquette::{Id, Limits, Loader, MemorySource, Pose, Writer};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::fixture::*;
use crate::{containers, cooked, rich};

#[test]
fn each_limit_refuses_and_names_its_option() {
    type Lower = fn(&mut Limits);
    let cases: [(Lower, &str); 7] = [
        (|limits| limits.file_bytes = 100, "file-bytes"),
        (|limits| limits.decoded_bytes = 63, "decoded-bytes"),
        (|limits| limits.image_pixels = 15, "image-pixels"),
        (|limits| limits.items = 5, "items"),
        (|limits| limits.nesting = 1, "nesting"),
        (|limits| limits.placed_primitives = 3, "placed-primitives"),
        (|limits| limits.placed_elements = 11, "placed-elements"),
    ];
    for (lower, name) in cases {
        let mut limits = Limits::default();
        lower(&mut limits);
        assert_says(
            Loader::new().limits(limits).load_bytes(rich::model().glb()).unwrap_err(),
            &[&format!("`{name}` limit")],
        );
        let checked = Loader::new().limits(limits).check_from(rich::model().glb(), &MemorySource::new());
        // `check` leaves most images as they are stored, so it takes no memory for their pixels.
        assert!(name == "decoded-bytes" || checked[0].code == "LIMIT_EXCEEDED", "{name}: {checked:?}");
    }
    let mut limits = Limits::default();
    limits.decoded_bytes = 100;
    assert_says(
        Loader::new().limits(limits).load_bytes(containers::zip(&[("a.glb", &Gltf::triangle().glb())])).unwrap_err(),
        &["decoded-bytes"],
    );
}

#[test]
fn small_files_cannot_ask_for_much() {
    let zeros = json!({ "componentType": FLOAT, "type": "VEC3", "count": u32::MAX });
    assert_says(Gltf::triangle().with("/accessors/0", zeros).try_load().unwrap_err(), &["accessors[0]", "limit"]);

    let no_indices = json!({ "componentType": UNSIGNED_SHORT, "type": "SCALAR", "count": u32::MAX });
    let mut file = Gltf::triangle();
    file.primitive()["indices"] = file.add("accessors", no_indices).into();
    assert_says(file.try_load().unwrap_err(), &["accessors[1]", "limit"]);

    let mut wide = Gltf::triangle();
    (0..2000).for_each(|number| wide.primitive()["attributes"][format!("_{number}")] = 0.into());
    assert_says(wide.try_load().unwrap_err(), &["2001 attributes"]);

    let mut huge = swatch(0);
    huge[16..24].copy_from_slice(&[60_000u32.to_be_bytes(); 2].concat());
    let sum = crc32(&huge[12..29]).to_be_bytes();
    huge[29..33].copy_from_slice(&sum);
    assert_says(Gltf::with_image(&huge, "image/png").try_load().unwrap_err(), &["images[0]", "60000 by 60000"]);

    let nested = format!(r#"{{"asset":{{"version":"2.0"}},"extras":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    assert_says(load(nested.clone().into_bytes()).unwrap_err(), &["nesting"]);
    assert_eq!(errors(nested.into_bytes()), ["LIMIT_EXCEEDED"]);

    let square = Gltf::triangle().with("/nodes", vec![json!({ "mesh": 0 }); 6000].into());
    let square = square.with("/meshes/0/primitives", vec![json!({ "attributes": { "POSITION": 0 } }); 6000].into());
    assert_says(square.try_load().unwrap_err(), &["36000000", "placed-primitives"]);
}

#[test]
fn what_is_named_many_times_is_stored_and_written_once() {
    let mut file = Gltf::empty();
    let (positions, indices) =
        (file.floats("VEC3", &[0.5; 9000]), file.accessor(&[1; 9000], UNSIGNED_BYTE, "SCALAR", 9000));
    file.show(json!({}));
    let file = file.with(
        "/meshes/0/primitives",
        vec![json!({ "attributes": { "POSITION": positions }, "indices": indices }); 2000].into(),
    );
    let mut limits = Limits::default();
    // The primitives take 0.6 MB, and their data would take 90 MB if it were charged for each.
    limits.decoded_bytes = 1_000_000;
    let scene = Loader::new().limits(limits).load_bytes(file.glb()).unwrap();
    assert_eq!(json_of(&Writer::new().to_glb(&scene).unwrap().0)["accessors"].as_array().unwrap().len(), 2);
    assert!(Writer::new().to_cooked(&scene).unwrap().0.len() < 300_000);
}

#[test]
fn one_accessor_as_many_morph_targets_stays_one_through_processing() {
    let mut file = Gltf::empty();
    let positions = file.floats("VEC3", &TRIANGLE.repeat(100));
    file.show(
        json!({ "attributes": { "POSITION": positions }, "targets": vec![json!({ "POSITION": positions }); 50] }),
    );
    let mut processing = maquette::Processing::default();
    (processing.weld, processing.normals) = (true, Some(0.0));
    let scene = file.load().process(&processing).unwrap();
    let primitive = &scene.meshes[0].primitives[0];
    let streams = primitive.targets.iter().flat_map(|target| target.iter()).map(|(_, stream)| stream.identity());
    assert_eq!((primitive.vertices.len(), streams.collect::<std::collections::HashSet<_>>().len()), (3, 2));
}

#[test]
fn a_deep_chain_of_nodes_needs_no_deep_stack() {
    let chain =
        (0..50_000).map(|index| if index == 0 { json!({ "mesh": 0 }) } else { json!({ "children": [index - 1] }) });
    let file = Gltf::triangle().with("/nodes", chain.collect()).with("/scenes/0/nodes", json!([49_999]));
    let (written, _) = Writer::new().to_glb(&file.load()).unwrap();
    assert_eq!((errors(written.clone()).len(), corners(&load(written).unwrap(), None).len()), (0, 3));
}

/// Whatever loads must pose, and must come out as a valid GLB and a cooked file that hold as much.
fn exercise(bytes: Vec<u8>) {
    let mut limits = Limits::default();
    limits.decoded_bytes = 1 << 22;
    let (loader, is_cooked) = (Loader::new().limits(limits), bytes.starts_with(b"\x89MAQ"));
    let findings = loader.check_from(bytes.clone(), &MemorySource::new());
    let Ok(scene) = loader.load_bytes(bytes) else { return assert_ne!(findings, []) };
    let mut pose = Pose::rest(&scene);
    (0..scene.clips.len()).for_each(|clip| pose.sample(Id::new(clip), 0.9));
    pose.bounds();
    // Loading a cooked file does not read its glTF source, or compare the scene with it, so damage there shows only now.
    if is_cooked && let Err(error) = Writer::new().to_glb(&scene) {
        match error.code() {
            Some("EXTENSION_BLOCKS_CHANGE") => return assert_says(error, &["removing or reordering"]),
            code => {
                return assert_eq!(
                    (code, codes(&findings)),
                    (Some("COOKED_FILE_DAMAGED"), vec!["COOKED_FILE_DAMAGED"])
                );
            }
        }
    }
    let (glb, cooked) = (Writer::new().to_glb(&scene).unwrap().0, Writer::new().to_cooked(&scene).unwrap().0);
    // With an unknown extension, broken objects that maquette does not use must stay as they are.
    if scene.unknown_extensions().is_empty()
        || findings.iter().all(|finding| finding.severity < maquette::Severity::Error)
    {
        assert_eq!(errors(glb.clone()), [""; 0]);
    }
    assert!(corners(&load(glb).unwrap(), None).len() >= corners(&scene, None).len());
    assert_eq!(corners(&load(cooked).unwrap(), None).len(), corners(&scene, None).len());
}

fn samples() -> [Vec<u8>; 6] {
    let (glb, scene) = (rich::known_model().glb(), rich::known_model().load());
    let (unknown, cooked) = (rich::model(), |scene: &maquette::Scene| Writer::new().to_cooked(scene).unwrap().0);
    let packed = Writer::new().quantize(true).meshopt(true).to_glb(&scene).unwrap().0;
    [containers::zip(&[("a.glb", &glb)]), glb, packed, unknown.glb(), cooked(&scene), cooked(&unknown.load())]
}

#[test]
fn no_truncation_passes_unnoticed() {
    for whole in samples() {
        for end in 0..whole.len() {
            assert!(
                load(whole[..end].to_vec())
                    .ok()
                    .is_none_or(|scene| scene.findings.iter().any(|finding| finding.code != "UNSUPPORTED_EXTENSION")),
                "{end} of {}",
                whole.len()
            );
        }
    }
}

/// The JSON pointer of every value below `value`.
fn pointers(value: &Value, own: &str, all: &mut Vec<String>) {
    let members = value.as_object().into_iter().flatten().map(|(key, member)| (key.clone(), member));
    for (key, inner) in
        members.chain(value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item)))
    {
        all.push(format!("{own}/{key}"));
        pointers(inner, &format!("{own}/{key}"), all);
    }
}

fn odd_value() -> impl Strategy<Value = Value> {
    let odd = [
        json!(null),
        json!(-1),
        json!(0.5),
        json!(u32::MAX),
        json!(1e39),
        json!(""),
        json!([]),
        json!({}),
        json!(5121),
        json!("VEC4"),
    ];
    prop_oneof![(0..24).prop_map(Value::from), (0..4).prop_map(Value::from), proptest::sample::select(odd.to_vec())]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn changed_bytes_are_survived(changes in proptest::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        for (number, mut bytes) in samples().into_iter().enumerate() {
            changes.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
            exercise(if number >= 4 { cooked::with_checksum(bytes) } else { bytes });
        }
    }

    #[test]
    fn changed_values_are_survived(changes in proptest::collection::vec((any::<prop::sample::Index>(), odd_value()), 1..4)) {
        // The second keeps its source for a name, and the third for an unknown extension.
        for mut file in [rich::known_model(), rich::known_model().with("/accessors/0/name", "a".into()), rich::model()] {
            for (place, value) in &changes {
                let mut all = Vec::new();
                pointers(&file.json, "", &mut all);
                *file.json.pointer_mut(place.get(&all).as_str()).unwrap() = value.clone();
                exercise(file.glb());
            }
        }
    }

    #[test]
    fn any_float_and_any_name_survive_a_round_trip(scale in any::<[f32; 3]>(), name in any::<String>()) {
        let mut data = Gltf::triangle().load().edit();
        (data.nodes[0].transform.scale, data.nodes[0].name) = (scale, Some(name.clone()));
        let read = load(Writer::new().to_glb(&data.build().unwrap()).unwrap().0).unwrap();
        prop_assert_eq!((read.nodes[0].transform.scale, read.nodes[0].name.clone()), (scale, Some(name)));
    }
}
