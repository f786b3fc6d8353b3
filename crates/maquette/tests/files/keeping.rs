//! What conversion keeps: names and extras everywhere, and every index while there is an unknown extension.

use maquette::{
    Arrangement, Attribute, Component, Id, Loader, MemorySource, Mixer, Pose, Processing, Scene, Severity, Target,
    Writer,
};
use serde_json::{Value, json};

use crate::fbx_text::{self, Fbx};
use crate::fixture::*;
use crate::rich;

fn glb(scene: &Scene) -> Vec<u8> {
    let (bytes, findings) = Writer::new().to_glb(scene).unwrap();
    assert!(findings.iter().all(|finding| !finding.lost), "{findings:?}");
    assert_eq!(errors(bytes.clone()), [""; 0]);
    bytes
}

/// The model written as a GLB: directly, by way of a `.gltf`, and by way of a `.maq`.
fn conversions(file: &Gltf) -> [Vec<u8>; 3] {
    let (scene, folder) = (file.load(), Folder::new());
    let by_way_of = |name| {
        Writer::new().save(&scene, folder.path(name)).unwrap();
        glb(&maquette::load(folder.path(name)).unwrap())
    };
    [glb(&scene), by_way_of("a.gltf"), by_way_of("a.maq")]
}

fn binary_of(glb: &[u8]) -> &[u8] {
    &glb[28 + u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize..]
}

/// Gives every object that may have them extras with its own JSON pointer, and a name where glTF allows one.
fn label(json: &mut Value, pointer: &str, labels: &mut Vec<String>) {
    let last = pointer.rsplit('/').next().unwrap();
    match json {
        Value::Array(items) if last != "targets" => {
            items.iter_mut().enumerate().for_each(|(index, item)| label(item, &format!("{pointer}/{index}"), labels));
        }
        Value::Object(members) if !matches!(last, "attributes" | "extras") => {
            members.iter_mut().for_each(|(key, member)| label(member, &format!("{pointer}/{key}"), labels));
            if last != "extensions" {
                members.entry("extras").or_insert(json!({}))["at"] = pointer.into();
                labels.push(format!(r#""at":"{pointer}""#));
            }
            if pointer.matches('/').count() == 2 && last.parse::<u32>().is_ok() && !members.contains_key("name") {
                members.insert("name".into(), pointer.into());
                labels.push(format!(r#""name":"{pointer}""#));
            }
        }
        _ => {}
    }
}

#[test]
fn every_name_and_extra_survives() {
    let (mut file, mut labels) = (rich::known_model(), Vec::new());
    file.json["materials"][0]["extensions"]["KHR_materials_sheen"] = json!({});
    file.add("extensionsUsed", "KHR_materials_sheen".into());
    file.add("textures", json!({ "source": 0 }));
    label(&mut file.json, "", &mut labels);
    assert!(labels.len() > 150);
    for (route, written) in conversions(&file).into_iter().enumerate() {
        let json = json_of(&written);
        let text = json.to_string();
        // In a .gltf, the image is a file and has no view.
        let image_view = format!("/bufferViews/{}\"", file.json["images"][0]["bufferView"]);
        let lost = labels.iter().filter(|label| !(text.contains(*label) || route == 1 && label.ends_with(&image_view)));
        assert_eq!(lost.collect::<Vec<_>>(), [""; 0], "route {route}");

        // Each is on the object that it was on.
        let at = |table: &str, reference: &Value| json[table][reference.as_u64().unwrap() as usize].clone();
        let normals = at("accessors", &json["meshes"][0]["primitives"][0]["attributes"]["NORMAL"]);
        let source_index = &file.json["meshes"][0]["primitives"][0]["attributes"]["NORMAL"];
        assert_eq!(normals["name"], format!("/accessors/{source_index}"));
        let source_view = &file.json["accessors"][source_index.as_u64().unwrap() as usize]["bufferView"];
        assert_eq!(at("bufferViews", &normals["bufferView"])["name"], format!("/bufferViews/{source_view}"));
        assert_eq!(json["animations"][0]["channels"][3]["extras"]["at"], "/animations/0/channels/3");
        assert_eq!(corners(&load(written).unwrap(), Some(1.2)).len(), 12);
    }
}

#[test]
fn names_follow_their_objects_through_processing() {
    let mut file = rich::known_model();
    file.json["materials"].as_array_mut().unwrap().insert(1, json!({ "name": "unused" }));
    file.primitive()["extensions"]["KHR_materials_variants"]["mappings"][0] =
        json!({ "material": 2, "variants": [0], "name": "m" });
    let file = file.with("/textures/0/name", "skin".into()).with("/accessors/0/name", "points".into());
    let json = json_of(&glb(&file.load().process(&Processing::optimize()).unwrap()));
    let primitive = &json["meshes"][0]["primitives"][0];
    assert_eq!(
        primitive["extensions"]["KHR_materials_variants"]["mappings"],
        json!([{ "material": 1, "variants": [0], "name": "m" }])
    );
    assert_eq!(json["accessors"][primitive["attributes"]["POSITION"].as_u64().unwrap() as usize]["name"], "points");
    assert_eq!(json["textures"][0]["name"], "skin");
}

/// A model whose unknown extensions refer to nodes, an image, a texture, an accessor and a view that nothing else uses.
fn with_unknown_extensions() -> Gltf {
    let mut file = rich::model();
    let (edges, table) = (file.accessor(&[0b10_10_01], UNSIGNED_BYTE, "SCALAR", 1), file.view(b"oak elm ash"));
    let thumbnail = file.view(&swatch(9));
    file.add("images", json!({ "bufferView": thumbnail, "mimeType": "image/png" }));
    file.add("textures", json!({ "source": 1, "sampler": 0 }));
    file.json["meshes"][0]["primitives"].as_array_mut().unwrap().insert(
        0,
        json!({
            "attributes": { "_ONLY": 0 }, "targets": [{ "_ONLY": 0 }],
        }),
    );
    let extensions = [
        (
            "/extensions/VRMC_vrm",
            json!({ "meta": { "thumbnailImage": 1 }, "humanoid": { "humanBones": { "hips": { "node": 3 } } } }),
        ),
        (
            "/extensions/EXT_structural_metadata",
            json!({ "propertyTables": [{ "properties": { "kind": { "values": table } } }] }),
        ),
        ("/meshes/0/primitives/1/extensions/EXT_mesh_primitive_edge_visibility", json!({ "visibility": edges })),
        ("/materials/0/extensions/VRMC_materials_mtoon", json!({ "shade": { "index": 1 } })),
        ("/textures/0/extensions/ACME_texture", json!({ "other": 1 })),
        ("/accessors/0/extensions/ACME_unit", json!({ "unit": "m" })),
    ];
    for (pointer, value) in extensions {
        file.add("extensionsUsed", pointer.rsplit('/').next().into());
        file = file.with(pointer, value);
    }
    let pointer = json!({ "KHR_animation_pointer": { "pointer": "/nodes/0/extensions/ACME_tag/level" } });
    file.animate(json!({ "path": "pointer", "extensions": pointer }), &[0.5, 1.5], "SCALAR", &[1.0, 2.0]);
    file.json["animations"][0]["channels"].as_array_mut().unwrap().rotate_right(1);
    file
}

/// Asserts that `found` has everything that `expected` has, in the same places.
#[track_caller]
fn assert_contains(found: &Value, expected: &Value, pointer: &str) {
    match expected {
        Value::Object(members) => {
            members.iter().for_each(|(key, member)| assert_contains(&found[key], member, &format!("{pointer}/{key}")))
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(at, item)| assert_contains(&found[at], item, &format!("{pointer}/{at}"))),
        Value::Number(number) => {
            assert_eq!(found.as_f64().map(|n| n as f32), number.as_f64().map(|n| n as f32), "{pointer}")
        }
        _ => assert_eq!(found, expected, "{pointer}"),
    }
}

#[test]
fn unknown_extensions_keep_every_index_and_the_data_behind_it() {
    let mut file = with_unknown_extensions();
    file.json["extensionsUsed"].as_array_mut().unwrap().sort_by_key(Value::to_string);
    assert_eq!(errors(file.glb()), [""; 0]);
    assert!(file.load().findings.iter().all(|finding| !finding.lost));
    for written in conversions(&file) {
        assert_contains(&json_of(&written), &file.json, "");
        assert!(binary_of(&written) == file.binary);
    }
}

#[test]
fn a_repair_under_an_unknown_extension_only_appends() {
    let mut file =
        Gltf::skinned([0, 1, 0, 0].repeat(3).try_into().unwrap(), [0.2, 0.2, 0.0, 0.0].repeat(3).try_into().unwrap())
            .with("/extensions/VRMC_vrm", json!({ "hips": 2 }))
            .with("/extensionsUsed", json!(["VRMC_vrm"]))
            .with("/accessors/0/max", json!([7, 7, 7]))
            .with("/bufferViews/1/target", 34963.into());
    let spare = file.floats("SCALAR", &[42.0]);
    let written = glb(&file.load());
    let json = json_of(&written);
    let attributes = &json["meshes"][0]["primitives"][0]["attributes"];
    assert_eq!(
        (&attributes["POSITION"], &attributes["JOINTS_0"], &attributes["WEIGHTS_0"]),
        (&json!(0), &json!(1), &json!(spare + 1))
    );
    assert_contains(&json["accessors"][spare], &file.json["accessors"][spare], "");
    assert!(binary_of(&written).starts_with(&file.binary));
    assert_alike(&corners(&load(written).unwrap(), None), &corners(&file.load(), None), 1e-6);
}

#[test]
fn a_second_buffer_keeps_its_index_under_an_unknown_extension() {
    let mut file = Gltf::triangle()
        .with("/extensions/ACME_blob", json!({ "in": 1 }))
        .with("/extensionsUsed", json!(["ACME_blob"]));
    file.add("buffers", json!({ "byteLength": 3, "uri": "data:application/octet-stream;base64,AQID" }));
    for written in conversions(&file) {
        assert_eq!(json_of(&written)["buffers"][1], file.json["buffers"][0]);
    }
}

#[test]
fn a_change_that_cannot_keep_the_indices_is_refused() {
    let scene = with_unknown_extensions().load();
    let mut without_clips = scene.clone().edit();
    without_clips.clips.clear();
    let cases = [
        (Writer::new(), scene.clone().process(&Processing::optimize()).unwrap(), "processing"),
        (Writer::new(), without_clips.build().unwrap(), "clips"),
        (Writer::new().quantize(true), scene.clone(), "quantisation"),
        (Writer::new().meshopt(true), scene.clone(), "meshopt"),
        (Writer::new().max_texture_size(2), scene.clone(), "images"),
    ];
    let mut dropping = Processing::default();
    dropping.drop_unknown_extensions = true;
    for (writer, scene, change) in cases {
        for error in [writer.to_glb(&scene).unwrap_err(), writer.to_cooked(&scene).unwrap_err()] {
            assert_eq!(error.code(), Some("EXTENSION_BLOCKS_CHANGE"));
            assert_says(error, &["VRMC_vrm", change]);
        }
        let plain = scene.process(&dropping).unwrap();
        assert!(plain.findings.iter().any(|finding| finding.code == "EXTENSION_DROPPED" && finding.lost));
        let written = writer.to_glb(&plain).unwrap().0;
        assert!(!["VRMC", "ACME"].iter().any(|prefix| json_of(&written).to_string().contains(prefix)));
        assert_eq!(errors(written), [""; 0]);
    }
    assert!(Writer::new().max_texture_size(4).to_glb(&scene).is_ok());
}

#[test]
fn a_version_1_file_does_not_guess_what_its_extensions_refer_to() {
    let (written, findings) = Writer::new().to_glb(&load(include_bytes!("version-1.maq").to_vec()).unwrap()).unwrap();
    assert_eq!(codes(&findings), ["EXTENSION_DROPPED"]);
    rich::assert_known_parts_intact(&load(written).unwrap());
}

#[test]
fn the_attributes_of_gaussian_splats_keep_their_names_and_are_valid() {
    let mut file = Gltf::triangle().with("/meshes/0/primitives/0/mode", 0.into());
    file.primitive()["attributes"]["KHR_gaussian_splatting:SCALE"] = file.floats("VEC3", &[0.5; 9]).into();
    assert_eq!(errors(file.glb()), ["MESH_PRIMITIVE_INVALID_ATTRIBUTE"]);
    file.primitive()["extensions"] = json!({ "KHR_gaussian_splatting": { "kernel": "ellipse" } });
    file.add("extensionsUsed", "KHR_gaussian_splatting".into());
    assert_eq!(errors(file.glb()), [""; 0]);
    for written in conversions(&file) {
        assert_eq!(json_of(&written)["meshes"][0]["primitives"], file.json["meshes"][0]["primitives"]);
    }
}

#[test]
fn an_optional_webp_keeps_its_fallback_and_stays_optional() {
    let mut webp = Vec::new();
    image::codecs::webp::WebPEncoder::new_lossless(&mut webp)
        .encode(&[7, 20, 30, 255], 1, 1, image::ExtendedColorType::Rgba8)
        .unwrap();
    let mut file = Gltf::with_image(&swatch(5), "image/png").with("/extensionsUsed", json!(["EXT_texture_webp"]));
    let view = file.view(&webp);
    file.add("images", json!({ "bufferView": view, "mimeType": "image/webp" }));
    file.json["textures"][0]["extensions"] = json!({ "EXT_texture_webp": { "source": 1 } });
    let optimized = glb(&file.load().process(&Processing::optimize()).unwrap());
    for written in conversions(&file).into_iter().chain([optimized]) {
        let json = json_of(&written);
        assert_eq!((&json["textures"], &json["extensionsRequired"]), (&file.json["textures"], &Value::Null));
        let images = &load(written).unwrap().images;
        assert_eq!([0, 1].map(|index| images[index].encoded.as_deref().unwrap()), [&swatch(5), &webp]);
    }
}

fn pointer(to: &str) -> Value {
    json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": to } } })
}

#[test]
fn a_pointer_to_one_morph_weight_is_played_mixed_and_written() {
    let mut file = Gltf::triangle().with("/meshes/0/weights", json!([0.25, 0.5, 0.75]));
    file.primitive()["targets"] = vec![json!({ "POSITION": 0 }); 3].into();
    file.add("extensionsUsed", "KHR_animation_pointer".into());
    file.animate(json!({ "node": 0, "path": "weights" }), &[0.0], "SCALAR", &[1.0, 0.0, 0.0]);
    let whole = file.json["animations"].as_array_mut().unwrap().remove(0);
    file.json["animations"] = Value::Null;
    file.animate(pointer("/nodes/0/weights/1"), &[0.0, 2.0], "SCALAR", &[0.0, 2.0]);
    file.add("animations", whole);
    for written in conversions(&file).into_iter().chain([file.glb()]) {
        let (scene, node) = (load(written).unwrap(), Id::new(0));
        assert_eq!(Vec::from_iter(scene.clips[0].targets()), [Target::Weight(node, 1)]);
        let mut pose = Pose::rest(&scene);
        pose.sample(Id::new(1), 0.0);
        assert_eq!(pose.morph_weights(node), [1.0, 0.0, 0.0]);
        pose.sample(Id::new(0), 1.0);
        assert_eq!(pose.morph_weights(node), [0.25, 1.0, 0.75]);

        let mut mixer = Mixer::new(&scene);
        let (single, whole) = (mixer.add(Id::new(0)), mixer.add(Id::new(1)));
        mixer.play(whole);
        mixer.crossfade(single, 2.0);
        mixer.update(1.0, &mut pose);
        assert_eq!(pose.morph_weights(node), [0.625, 0.5, 0.375]);
    }
}

#[test]
fn a_pointer_that_is_not_played_is_still_written() {
    let mut file = Gltf::triangle()
        .with("/extras", json!({ "glow": 0 }))
        .with("/extensionsUsed", json!(["KHR_animation_pointer"]));
    file.animate(pointer("/extras/glow"), &[0.0, 1.0], "SCALAR", &[0.0, 1.0]);
    for written in conversions(&file) {
        assert_eq!(json_of(&written)["animations"], file.json["animations"]);
    }
}

#[test]
fn repairs_keep_the_layout_and_the_formats() {
    let mut file =
        Gltf::skinned([0, 1, 0, 0].repeat(3).try_into().unwrap(), [0.2, 0.2, 0.0, 0.0].repeat(3).try_into().unwrap());
    file.primitive()["attributes"]["NORMAL"] = file.floats("VEC3", &[0.0, 0.0, 2.0].repeat(3)).into();
    let mut processing = Processing::default();
    processing.arrangement = Some(Arrangement::Interleaved);
    let scene = load(glb(&file.load().process(&processing).unwrap())).unwrap();
    let vertices = &scene.meshes[0].primitives[0].vertices;
    assert_eq!(vertices.layout().strides, [12 + 12 + 4 + 16]);
    assert_eq!(vertices.get(&Attribute::Joints(0)).unwrap().format().component, Component::U8);
    assert_eq!(vertices.get(&Attribute::Weights(0)).unwrap().get(0), [0.5, 0.5, 0.0, 0.0]);
}

#[test]
fn no_skin_is_left_unused() {
    let joints = [0, 1, 0, 0].repeat(3).try_into().unwrap();
    let mut some_unweighted = [0.0; 12];
    some_unweighted[0] = 1.0;
    let cases = [([0.5, 0.5, 0.0, 0.0].repeat(3).try_into().unwrap(), true), (some_unweighted, false)];
    for (weights, quantize) in cases {
        let scene = Gltf::skinned(joints, weights).load();
        let written = load(Writer::new().quantize(quantize).to_glb(&scene).unwrap().0).unwrap();
        assert_eq!(written.skins.len(), 1);
        assert_alike(&corners(&written, None), &corners(&scene, None), 1e-4);
    }
}

#[test]
fn an_obj_leaves_out_hidden_gltf_nodes_and_coarser_fbx_levels() {
    let objects = |scene: &Scene| {
        let folder = Folder::new();
        Writer::new().save(scene, folder.path("a.obj")).unwrap();
        let text = String::from_utf8(folder.read("a.obj")).unwrap();
        text.lines().filter_map(|line| line.strip_prefix("o ")).collect::<Vec<_>>().join(" ")
    };
    let hidden = json!({ "KHR_node_visibility": { "visible": false } });
    let nodes = json!([{ "name": "shown", "mesh": 0, "children": [1] }, { "extensions": hidden, "children": [2] }, { "mesh": 0 }]);
    assert_eq!(objects(&Gltf::triangle().requiring("KHR_node_visibility").with("/nodes", nodes).load()), "shown");

    let mut fbx = Fbx::default();
    let group = fbx.object("Model", "group", "LodGroup", &[], "");
    let attribute = fbx.object("NodeAttribute", "group", "LodGroup", &[], "");
    fbx.connect(group, 0);
    fbx.connect(attribute, group);
    for (name, parent, visibility) in [("fine", group, 1.0), ("coarse", group, 1.0), ("invisible", 0, 0.0)] {
        let node = fbx.node(name, parent, &[fbx_text::number("Visibility", visibility)]);
        fbx.square(node, &[]);
    }
    let cooked = load(Writer::new().to_cooked(&fbx.load()).unwrap().0).unwrap();
    assert_eq!([objects(&fbx.load()), objects(&cooked)], ["fine invisible"; 2]);
}

#[test]
fn a_removal_is_told_from_a_repair_with_the_same_code() {
    let with = |name: &str, shape: &str, numbers: &[f32]| {
        let mut file = Gltf::triangle();
        file.primitive()["attributes"][name] = file.floats(shape, numbers).into();
        let scene = file.load();
        let all = scene.findings.iter().cloned().chain(Writer::new().to_glb(&scene).unwrap().1);
        all.map(|finding| (finding.code.into_owned(), finding.lost)).collect::<Vec<_>>()
    };
    let (format, length) = ("MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_INVALID_FORMAT", "ACCESSOR_VECTOR3_NON_UNIT");
    assert_eq!(with("TEXCOORD_0", "VEC3", &[0.5; 9]), [(format.into(), false)]);
    assert_eq!(with("TEXCOORD_0", "SCALAR", &[0.5; 3]), [(format.into(), true)]);
    assert_eq!(with("NORMAL", "VEC3", &[2.0; 9]), [(length.into(), false)]);
    assert_eq!(with("NORMAL", "VEC3", &[0.0; 9]), [(length.into(), true)]);
}

#[test]
fn check_keeps_a_loading_finding_whose_code_the_validator_used_elsewhere() {
    // No rule says that a pointer's target must exist, but loading has to drop the channel.
    let mut file = Gltf::triangle().with("/scene", 5.into()).with("/extensionsUsed", json!(["KHR_animation_pointer"]));
    file.animate(pointer("/materials/3/alphaCutoff"), &[0.0], "SCALAR", &[0.5]);
    let findings = Loader::new().check_from(file.glb(), &MemorySource::new());
    let unresolved = findings.iter().filter(|finding| finding.code == "UNRESOLVED_REFERENCE");
    assert_eq!(
        Vec::from_iter(unresolved.map(|finding| (finding.severity, &*finding.place))),
        [(Severity::Error, "scene"), (Severity::Warning, "animations[0].channels[0]")]
    );
}

#[test]
fn malformed_json_that_loading_skips_does_not_stop_writing() {
    let file =
        Gltf::triangle().with("/accessors/0/name", "points".into()).with("/accessors/0/min", json!([777, 777, 777]));
    for file in [file.clone(), file.with("/extensionsUsed", json!(["ACME_tag"]))] {
        let text = String::from_utf8(file.padded_text()).unwrap().replace("777", "NaN");
        let scene = load(glb_of(&[(b"JSON", text.as_bytes()), (b"BIN\0", &file.binary)])).unwrap();
        let accessor = &json_of(&glb(&scene))["accessors"][0];
        assert_eq!((&accessor["name"], &accessor["min"]), (&json!("points"), &json!([0, 0, 0])));
    }
}

#[test]
fn undefined_properties_and_unused_data_survive() {
    let places =
        ["", "/asset", "/scenes/0", "/nodes/0", "/meshes/0", "/meshes/0/primitives/0", "/skins/0", "/images/0"];
    let parts = ["/accessors/0", "/materials/0", "/textures/0", "/animations/0", "/animations/0/channels/0/target"];
    for place in places.into_iter().chain(parts).chain(["/materials/0/pbrMetallicRoughness", "/bufferViews/0"]) {
        let file = rich::known_model().with(&format!("{place}/sku"), json!({ "id": "A-17" }));
        for written in conversions(&file) {
            assert_eq!(json_of(&written).to_string().matches(r#""sku":{"id":"A-17"}"#).count(), 1, "{place}");
        }
    }

    type Addition = fn(&mut Gltf);
    let additions: [(Addition, &[u8]); 4] = [
        (|file| _ = file.view(b"a view that nothing names"), b"a view that nothing names"),
        (|file| _ = file.accessor(b"an unused accessor", UNSIGNED_BYTE, "SCALAR", 18), b"an unused accessor"),
        (
            |file| {
                let (input, output) = (file.floats("SCALAR", &[7.0]), file.accessor(b"keys", UNSIGNED_BYTE, "VEC4", 1));
                file.json["animations"][0]["samplers"]
                    .as_array_mut()
                    .unwrap()
                    .push(json!({ "input": input, "output": output }));
            },
            b"keys",
        ),
        (
            |file| file.json["materials"][0]["occlusionTexture"] = json!({ "index": file.add("textures", json!({})) }),
            b"occlusionTexture",
        ),
    ];
    for (add, kept) in additions {
        let mut file = rich::known_model();
        add(&mut file);
        for written in conversions(&file) {
            assert!(written.windows(kept.len()).any(|bytes| bytes == kept), "{}", kept.escape_ascii());
            let count = |json: &Value| json["animations"][0]["samplers"].as_array().unwrap().len();
            assert_eq!(count(&json_of(&written)), count(&file.json));
        }
    }
}

#[test]
fn unused_data_that_is_not_valid_is_reported_as_lost() {
    let mut file = Gltf::triangle();
    file.accessor(&float_bytes(&[f32::NAN]), FLOAT, "SCALAR", 1);
    let (written, findings) = Writer::new().to_glb(&file.load()).unwrap();
    assert_eq!((findings.len(), findings[0].lost, &*findings[0].place), (1, true, "accessors[1]"));
    assert_eq!(errors(written), [""; 0]);
}

#[test]
fn a_file_that_only_an_unknown_extension_names_is_reported() {
    let file = Gltf::triangle()
        .with(
            "/extensions/ACME_audio",
            json!({ "clips": [{ "uri": "hum.mp3" }, { "uri": "data:audio/mpeg;base64," }] }),
        )
        .with("/extensionsUsed", json!(["ACME_audio"]));
    let (_, findings) = Writer::new().to_glb(&file.load()).unwrap();
    assert_eq!((codes(&findings), findings[0].count), (vec!["EXTENSION_FILE_NOT_COPIED"], 1));
    assert_says(&findings[0], &["ACME_audio", "hum.mp3"]);
}

#[test]
fn a_version_1_file_keeps_an_extension_that_holds_no_number() {
    let mut data = load(include_bytes!("version-1.maq").to_vec()).unwrap().edit();
    data.for_each_metadata(&mut |metadata| metadata.retain_extensions(&|_| false));
    data.metadata.add_extension("ACME_tag", r#"{"label":"x"}"#);
    assert_eq!(json_of(&glb(&data.build().unwrap()))["extensions"]["ACME_tag"], json!({ "label": "x" }));
}
