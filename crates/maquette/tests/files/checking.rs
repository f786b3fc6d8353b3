//! The specification's rules. Each faulty file is a sound one with one change.

use maquette::{Loader, MemorySource, Severity, advice};
use serde_json::{Value, json};

use crate::fixture::*;
use crate::rich;

#[track_caller]
fn assert_breaks(bytes: Vec<u8>, code: &str) {
    let found = errors(bytes);
    assert!(found.iter().any(|found| found == code), "expected {code}, but found {found:?}");
    assert!(advice(code).is_some(), "{code} has no advice");
}

#[test]
fn a_sound_file_has_no_errors() {
    assert_eq!(errors(rich::model().glb()), [""; 0]);
    assert_eq!(Loader::new().check_from(Gltf::triangle().glb(), &MemorySource::new()), []);
}

#[test]
fn each_rule_about_the_json_is_held() {
    let mut file = rich::model();
    let (first, times) = (file.primitive().clone(), file.json["animations"][0]["samplers"][0]["input"].clone());
    let light = "/extensions/KHR_lights_punctual/lights/0";
    let cases: &[(&str, Value, &str)] = &[
        ("/asset/version", json!("3.0"), "UNKNOWN_ASSET_MAJOR_VERSION"),
        ("/asset/version", json!("2"), "PATTERN_MISMATCH"),
        ("/asset/minVersion", json!("2.1"), "ASSET_MIN_VERSION_GREATER_THAN_VERSION"),
        ("/extensionsRequired", json!(["ACME_other"]), "UNUSED_EXTENSION_REQUIRED"),
        ("/extensionsUsed/0", json!("KHR_mesh_quantization"), "NON_REQUIRED_EXTENSION"),
        ("/extensionsUsed/0", json!(3), "ARRAY_TYPE_MISMATCH"),
        ("/nodes/0/extensions/KHR_materials_unlit", json!({}), "UNEXPECTED_EXTENSION_OBJECT"),
        ("/nodes/0/name", json!(3), "TYPE_MISMATCH"),
        ("/nodes/0/mesh", json!(-1), "INVALID_INDEX"),
        ("/nodes/0/mesh", json!("0"), "TYPE_MISMATCH"),
        ("/accessors/0/type", json!("VEC5"), "MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_INVALID_FORMAT"),
        ("/nodes/0/scale", json!([1, 1]), "ARRAY_LENGTH_NOT_IN_LIST"),
        ("/nodes/0/weights", json!([1, 1]), "NODE_WEIGHTS_INVALID"),
        ("/nodes/0/children", json!([2]), "NODE_PARENT_OVERRIDE"),
        ("/nodes/0/skin", json!(0), "NODE_SKIN_WITH_NON_SKINNED_MESH"),
        ("/nodes/2/children", json!([3]), "NODE_LOOP"),
        ("/nodes/2/skin", json!(0), "UNSATISFIED_DEPENDENCY"),
        ("/nodes/2/matrix", json!([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]), "NODE_MATRIX_TRS"),
        (
            "/nodes/2/matrix",
            json!([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]),
            "ANIMATION_CHANNEL_TARGET_NODE_MATRIX",
        ),
        ("/nodes/0/matrix", json!([1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]), "NODE_MATRIX_NON_TRS"),
        ("/scenes/0/nodes", json!([5, 5]), "DUPLICATE_ELEMENTS"),
        ("/scenes/0/nodes", json!([]), "EMPTY_ENTITY"),
        ("/scenes/0/nodes", json!([1]), "NODE_SKIN_NO_SCENE"),
        ("/skins/0/joints", json!([3, 0]), "SKIN_NO_COMMON_ROOT"),
        ("/skins/0/joints", json!([3]), "ACCESSOR_JOINTS_INDEX_OOB"),
        ("/skins/0/joints", json!([3, 2, 0]), "INVALID_IBM_ACCESSOR_COUNT"),
        ("/skins/0/inverseBindMatrices", json!(0), "SKIN_IBM_INVALID_FORMAT"),
        ("/skins/0/inverseBindMatrices", json!(0), "ACCESSOR_USAGE_OVERRIDE"),
        ("/accessors/0/count", json!(4), "ACCESSOR_TOO_LONG"),
        ("/accessors/0/count", json!(2), "MESH_PRIMITIVE_UNEQUAL_ACCESSOR_COUNT"),
        ("/accessors/0/count", json!(2), "MESH_PRIMITIVE_MORPH_TARGET_INVALID_ATTRIBUTE_COUNT"),
        ("/accessors/0/count", json!(null), "UNDEFINED_PROPERTY"),
        ("/accessors/0/normalized", json!(true), "ACCESSOR_NORMALIZED_INVALID"),
        ("/accessors/0/min", json!(null), "MESH_PRIMITIVE_POSITION_ACCESSOR_WITHOUT_BOUNDS"),
        ("/accessors/0/min/0", json!(-1), "ACCESSOR_MIN_MISMATCH"),
        ("/accessors/0/max/0", json!(0.5), "ACCESSOR_ELEMENT_OUT_OF_MAX_BOUND"),
        ("/accessors/0/componentType", json!(5122), "MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_INVALID_FORMAT"),
        (&format!("/accessors/{}/max", first["indices"]), json!([70000]), "INVALID_GL_VALUE"),
        (&format!("/accessors/{times}/max"), json!(null), "ANIMATION_SAMPLER_INPUT_ACCESSOR_WITHOUT_BOUNDS"),
        ("/bufferViews/0/byteOffset", json!(2), "ACCESSOR_TOTAL_OFFSET_ALIGNMENT"),
        ("/bufferViews/0/byteLength", json!(99999), "BUFFER_VIEW_TOO_LONG"),
        ("/bufferViews/0/byteStride", json!(8), "ACCESSOR_SMALL_BYTESTRIDE"),
        ("/bufferViews/0/byteStride", json!(14), "VALUE_MULTIPLE_OF"),
        ("/bufferViews/0/target", json!(34963), "BUFFER_VIEW_TARGET_OVERRIDE"),
        ("/meshes/0/weights", json!([0, 0]), "MESH_INVALID_WEIGHTS_COUNT"),
        (
            "/meshes/0/primitives",
            json!([first, { "attributes": { "POSITION": 0 } }]),
            "MESH_PRIMITIVES_UNEQUAL_TARGETS_COUNT",
        ),
        ("/meshes/0/primitives/0/targets/0/TANGENT", json!(0), "MESH_PRIMITIVE_MORPH_TARGET_NO_BASE_ACCESSOR"),
        (
            "/meshes/0/primitives/0/extensions/KHR_materials_variants/mappings",
            json!([{ "material": 0, "variants": [0] }, { "material": 1, "variants": [0] }]),
            "KHR_MATERIALS_VARIANTS_NON_UNIQUE_VARIANT",
        ),
        ("/meshes/1/primitives/0/attributes/WEIGHTS_0", json!(null), "MESH_PRIMITIVE_JOINTS_WEIGHTS_MISMATCH"),
        ("/meshes/2/primitives/0/indices", json!(0), "MESH_PRIMITIVE_INDICES_ACCESSOR_INVALID_FORMAT"),
        ("/materials/0/extensions/KHR_materials_clearcoat/clearcoatFactor", json!(2), "VALUE_NOT_IN_RANGE"),
        ("/images/0/mimeType", json!("image/jpeg"), "IMAGE_MIME_TYPE_INVALID"),
        ("/images/0", json!({ "uri": "gone.png" }), "IO_ERROR"),
        ("/images/0", json!({ "uri": "data:image/png;base64,iVBORw0KGgoAAAAN" }), "IMAGE_UNEXPECTED_EOS"),
        (
            "/images/0",
            json!({ "uri": "https://example.invalid/a", "mimeType": "image/webp" }),
            "TEXTURE_INVALID_IMAGE_MIME_TYPE",
        ),
        ("/images/0", json!({}), "ONE_OF_MISMATCH"),
        ("/cameras/0/perspective/zfar", json!(0.1), "CAMERA_ZFAR_LEQUAL_ZNEAR"),
        (&format!("{light}/spot/innerConeAngle"), json!(0.6), "KHR_LIGHTS_PUNCTUAL_LIGHT_SPOT_ANGLES"),
        ("/animations/0/channels/0/sampler", json!(40), "UNRESOLVED_REFERENCE"),
        ("/animations/0/channels/0/target/path", json!("scale"), "ANIMATION_SAMPLER_OUTPUT_ACCESSOR_INVALID_FORMAT"),
        ("/animations/0/channels/1/target", json!({ "node": 2, "path": "rotation" }), "ANIMATION_DUPLICATE_TARGETS"),
        ("/animations/0/channels/1/target/node", json!(1), "ANIMATION_CHANNEL_TARGET_NODE_WEIGHTS_NO_MORPHS"),
        ("/animations/0/channels/2/target/node", json!(1), "KHR_ANIMATION_POINTER_ANIMATION_CHANNEL_TARGET_NODE"),
        ("/animations/0/samplers/1/interpolation", json!("STEP"), "ANIMATION_SAMPLER_OUTPUT_ACCESSOR_INVALID_COUNT"),
    ];
    cases
        .iter()
        .for_each(|(pointer, value, code)| assert_breaks(file.clone().with(pointer, value.clone()).glb(), code));
}

#[test]
fn each_rule_about_values_is_held() {
    let file = rich::model();
    let accessor = |pointer: &str| file.json.pointer(pointer).unwrap().as_u64().unwrap() as usize;
    let [skinned, plain] = ["/meshes/1/primitives/0/attributes", "/meshes/0/primitives/0/attributes"];
    // The accessor, a byte offset into it, and what is written there.
    let cases = [
        (0, 0, float_bytes(&[f32::NAN]), "ACCESSOR_INVALID_FLOAT"),
        (accessor(&format!("{plain}/NORMAL")), 8, float_bytes(&[0.9]), "ACCESSOR_VECTOR3_NON_UNIT"),
        (accessor(&format!("{plain}/COLOR_0")), 0, float_bytes(&[1.1]), "ACCESSOR_NON_CLAMPED"),
        (accessor("/meshes/0/primitives/0/indices"), 0, short_bytes(&[3]), "ACCESSOR_INDEX_OOB"),
        (accessor(&format!("{skinned}/JOINTS_0")), 1, vec![0], "ACCESSOR_JOINTS_INDEX_DUPLICATE"),
        (accessor(&format!("{skinned}/WEIGHTS_0")), 0, float_bytes(&[0.7501]), "ACCESSOR_WEIGHTS_NON_NORMALIZED"),
        (accessor(&format!("{skinned}/WEIGHTS_0")), 8, float_bytes(&[-0.1]), "ACCESSOR_WEIGHTS_NEGATIVE"),
        (accessor("/skins/0/inverseBindMatrices"), 12, float_bytes(&[1.0]), "ACCESSOR_INVALID_IBM"),
        (accessor("/animations/0/samplers/0/input"), 0, float_bytes(&[-1.0]), "ACCESSOR_ANIMATION_INPUT_NEGATIVE"),
        (accessor("/animations/0/samplers/0/input"), 0, float_bytes(&[1.5]), "ACCESSOR_ANIMATION_INPUT_NON_INCREASING"),
        (
            accessor("/animations/0/samplers/0/output"),
            0,
            float_bytes(&[1.0]),
            "ACCESSOR_ANIMATION_SAMPLER_OUTPUT_NON_NORMALIZED_QUATERNION",
        ),
    ];
    for (index, offset, bytes, code) in cases {
        let view = accessor(&format!("/accessors/{index}/bufferView"));
        let mut spoilt = file.clone();
        spoilt.binary[accessor(&format!("/bufferViews/{view}/byteOffset")) + offset..][..bytes.len()]
            .copy_from_slice(&bytes);
        assert_breaks(spoilt.glb(), code);
    }

    for (indices, code) in [
        (&[1, 1][..], "ACCESSOR_SPARSE_INDICES_NON_INCREASING"),
        (&[1, 3], "ACCESSOR_SPARSE_INDEX_OOB"),
        (&[0, 1, 2, 3], "ACCESSOR_SPARSE_COUNT_OUT_OF_RANGE"),
    ] {
        let mut file = Gltf::triangle();
        let parts = [
            json!({ "bufferView": file.view(indices), "componentType": UNSIGNED_BYTE }),
            json!({ "bufferView": file.view(&[0; 48]) }),
        ];
        assert_breaks(
            file.with(
                "/accessors/0/sparse",
                json!({ "count": indices.len(), "indices": parts[0], "values": parts[1] }),
            )
            .glb(),
            code,
        );
    }
}

#[test]
fn each_rule_about_the_container_is_held() {
    let file = Gltf::triangle();
    let (text, binary, whole) = (&file.padded_text()[..], &file.binary[..], file.glb());
    assert_breaks(glb_of(&[(b"BIN\0", binary), (b"JSON", text)]), "GLB_UNEXPECTED_FIRST_CHUNK");
    assert_breaks(glb_of(&[(b"JSON", text), (b"XTRA", b""), (b"BIN\0", binary)]), "GLB_UNEXPECTED_BIN_CHUNK");
    assert_breaks(glb_of(&[(b"JSON", text), (b"BIN\0", binary), (b"BIN\0", binary)]), "GLB_DUPLICATE_CHUNK");
    assert_breaks(glb_of(&[(b"JSON", text), (b"BIN\0", &binary[4..])]), "BUFFER_BYTE_LENGTH_MISMATCH");
    assert_breaks(glb_of(&[(b"JSON", text)]), "BUFFER_MISSING_GLB_DATA");
    assert_breaks(glb_of(&[(b"JSON", b"")]), "GLB_EMPTY_CHUNK");
    assert_breaks(glb_of(&[(b"JSON", b"{,} ")]), "INVALID_JSON");
    assert_breaks(whole[..whole.len() - 8].to_vec(), "GLB_UNEXPECTED_END_OF_CHUNK_DATA");
    assert_breaks(whole[..8].to_vec(), "GLB_UNEXPECTED_END_OF_HEADER");
}

#[test]
fn a_finding_says_where_and_what_and_repeats_are_folded() {
    let nodes: Vec<Value> =
        (0..1000).map(|index| json!({ "name": format!("bolt {index}"), "rotation": [0, 0, 0, 0.5] })).collect();
    let findings =
        Loader::new().check_from(Gltf::empty().with("/nodes", nodes.into()).text(None), &MemorySource::new());
    let first = &findings[0];
    assert_eq!(
        (first.severity, &*first.code, &*first.pointer().unwrap(), first.name.as_deref()),
        (Severity::Error, "ROTATION_NON_UNIT", "/nodes/0/rotation", Some("bolt 0"))
    );
    assert_says(&first.message, &["length 0.5"]);
    let counts: Vec<usize> =
        findings.iter().filter(|finding| finding.code == first.code).map(|finding| finding.count).collect();
    assert_eq!(counts, [1, 1, 998]);
}

#[test]
fn an_object_that_is_only_named_has_no_pointer() {
    let pointer = |place| maquette::Finding::new(Severity::Info, "ANY", place, "").pointer();
    assert_eq!([pointer("nodes[3].scale"), pointer("Light \"a.b\"")], [Some("/nodes/3/scale".to_owned()), None]);
}
