//! One model with some of everything, and what must be true of it however it has been stored.

use maquette::{
    AlphaMode, Attribute, CameraProperty, Factor, Filter, Id, Interpolation, LightKind, LightProperty, Pose,
    Projection, Scene, Shading, Slot, Target, UvProperty, Wrap,
};
use serde_json::{Value, json};

use crate::fixture::{Gltf, UNSIGNED_BYTE, UNSIGNED_SHORT, assert_alike, corners, first_texel, png, short_bytes};

pub fn model() -> Gltf {
    let mut file = Gltf::with_image(&png(4, 4, |x, y| [200, 40 * x as u8, 40 * y as u8, 255]), "image/png");
    let attributes = [
        ("NORMAL", file.floats("VEC3", &[0.0, 0.0, 1.0].repeat(3))),
        ("COLOR_0", file.floats("VEC4", &[0.5; 12])),
        ("_HEAT", file.floats("SCALAR", &[1.0, 2.0, 3.0])),
    ];
    attributes.into_iter().for_each(|(name, accessor)| file.primitive()["attributes"][name] = accessor.into());
    file.primitive()["indices"] = file.accessor(&short_bytes(&[0, 1, 2]), UNSIGNED_SHORT, "SCALAR", 3).into();
    file.primitive()["targets"] =
        json!([{ "POSITION": file.floats("VEC3", &[0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]) }]);
    file.primitive()["extensions"] =
        json!({ "KHR_materials_variants": { "mappings": [{ "material": 1, "variants": [0] }] } });
    file.json["meshes"][0]["weights"] = json!([0.25]);
    file.json["meshes"][0]["extras"] = json!({ "targetNames": ["smile"], "note": 1 });

    let joints = file.accessor(&[0, 1, 0, 0].repeat(3), UNSIGNED_BYTE, "VEC4", 3);
    let weights = file.floats("VEC4", &[0.75, 0.25, 0.0, 0.0].repeat(3));
    file.add(
        "meshes",
        json!({ "primitives": [{ "attributes": { "POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights } }] }),
    );
    file.add("meshes", json!({ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 6 }] }));
    let bind = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, -1.0, 0.0, 1.0];
    let (binds, places) = (file.floats("MAT4", &bind.repeat(2)), file.floats("VEC3", &[5.0, 0.0, 0.0, 9.0, 0.0, 0.0]));
    file.add("skins", json!({ "name": "rig", "joints": [3, 2], "inverseBindMatrices": binds, "skeleton": 3 }));
    file.json["nodes"] = json!([
        { "name": "face", "mesh": 0, "extras": { "hp": 3 }, "extensions": { "ACME_tag": { "label": "x", "level": 2 } } },
        { "name": "body", "mesh": 1, "skin": 0 },
        { "name": "knee", "translation": [0, 1, 0] },
        { "name": "hip", "children": [2], "scale": [2, 2, 2] },
        { "name": "trees", "mesh": 2, "extensions": { "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": places } } } },
        { "name": "eye", "camera": 0, "extensions": { "KHR_lights_punctual": { "light": 0 }, "KHR_node_visibility": { "visible": false } } },
    ]);
    file.json["scenes"] = json!([{ "name": "spare", "nodes": [5] }, { "name": "main", "nodes": [0, 1, 3, 4, 5] }]);
    file.json["scene"] = 1.into();
    file.json["asset"]["copyright"] = "© nobody".into();
    file.add("cameras", json!({ "type": "perspective", "perspective": { "yfov": 0.5, "znear": 0.25, "zfar": 50 } }));
    file.add("samplers", json!({ "magFilter": 9728, "minFilter": 9985, "wrapS": 33071, "wrapT": 33648 }));
    file.json["textures"][0]["sampler"] = 0.into();
    file.json["materials"] = json!([
        {
            "name": "paint", "alphaMode": "MASK", "alphaCutoff": 0.25, "doubleSided": true,
            "pbrMetallicRoughness": {
                "metallicFactor": 0.5,
                "baseColorTexture": { "index": 0, "extensions": { "KHR_texture_transform": { "offset": [0.5, 0], "rotation": 1 } } },
            },
            "extensions": { "KHR_materials_clearcoat": { "clearcoatFactor": 0.75, "clearcoatTexture": { "index": 0 } } },
        },
        { "name": "flat", "extensions": { "KHR_materials_unlit": {} } },
    ]);
    file.json["extensions"] = json!({
        "KHR_materials_variants": { "variants": [{ "name": "plain" }] },
        "KHR_lights_punctual": { "lights": [{ "type": "spot", "intensity": 8, "range": 3, "spot": { "outerConeAngle": 0.5 } }] },
    });
    file.json["extensionsUsed"] = json!([
        "ACME_tag",
        "EXT_mesh_gpu_instancing",
        "KHR_animation_pointer",
        "KHR_lights_punctual",
        "KHR_materials_clearcoat",
        "KHR_materials_unlit",
        "KHR_materials_variants",
        "KHR_node_visibility",
        "KHR_texture_transform",
    ]);

    let pointer = |to: &str| -> Value {
        json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": to } } })
    };
    let times = [0.5, 1.5];
    file.animate(json!({ "node": 2, "path": "rotation" }), &times, "VEC4", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.6, 0.8]);
    file.animate(json!({ "node": 0, "path": "weights" }), &times, "SCALAR", &[0.0, 0.0, 1.0, 1.0, 1.0, 0.0]);
    file.animate(pointer("/materials/0/pbrMetallicRoughness/roughnessFactor"), &times, "SCALAR", &[0.0, 1.0]);
    let offset =
        "/materials/0/extensions/KHR_materials_clearcoat/clearcoatTexture/extensions/KHR_texture_transform/offset";
    file.animate(pointer(offset), &times, "VEC2", &[0.0, 0.0, 1.0, 0.0]);
    file.animate(pointer("/extensions/KHR_lights_punctual/lights/0/intensity"), &times, "SCALAR", &[2.0, 4.0]);
    file.animate(pointer("/cameras/0/perspective/yfov"), &times, "SCALAR", &[0.5, 1.0]);
    file.json["animations"][0]["samplers"][1]["interpolation"] = "CUBICSPLINE".into();
    file.json["animations"][0]["name"] = "all".into();
    file
}

/// [`model`] without its unknown extension, for the options that renumber things.
pub fn known_model() -> Gltf {
    let mut file = model().with("/nodes/0/extensions", Value::Null);
    file.json["extensionsUsed"].as_array_mut().unwrap().retain(|name| name != "ACME_tag");
    file
}

pub fn assert_intact(scene: &Scene) {
    let face = &scene[scene.node_named("face").unwrap()];
    assert_eq!(face.metadata.extensions().collect::<Vec<_>>(), [("ACME_tag", r#"{"label":"x","level":2}"#)]);
    assert_known_parts_intact(scene);
}

pub fn assert_known_parts_intact(scene: &Scene) {
    let node = |name| &scene[scene.node_named(name).unwrap()];
    assert_eq!(scene.asset.copyright.as_deref(), Some("© nobody"));
    assert_eq!(scene[scene.shown_root_set()].name.as_deref(), Some("main"));
    assert_eq!(node("knee").parent, scene.node_named("hip"));
    assert_eq!(node("face").metadata.extras(), Some(r#"{"hp":3}"#));
    assert!(node("eye").hidden);
    assert_eq!(node("trees").instances.as_ref().unwrap().transform(1).translation, [9.0, 0.0, 0.0]);
    assert_eq!(scene.skins[0].joints, ["hip", "knee"].map(|name| scene.node_named(name).unwrap()));
    assert_eq!(scene.skins[0].skeleton, scene.node_named("hip"));

    let (mesh, paint) = (&scene.meshes[0], &scene.materials[0]);
    assert_eq!((mesh.targets[0].name.as_deref(), mesh.targets[0].weight), (Some("smile"), 0.25));
    assert!(mesh.metadata.extras().unwrap().contains(r#""note":1"#));
    assert_eq!(
        *mesh.primitives[0].vertices.get(&Attribute::from_name("_HEAT")).unwrap().flat_floats(),
        [1.0, 2.0, 3.0]
    );
    assert_eq!(scene.variants[0].name, "plain");
    assert_eq!(scene[mesh.primitives[0].material_for(Some(Id::new(0))).unwrap()].shading, Shading::Unlit);
    assert_eq!((paint.alpha_mode, paint.double_sided), (AlphaMode::Mask, true));
    assert_eq!(
        [Factor::AlphaCutoff, Factor::Metallic, Factor::Clearcoat].map(|factor| paint.scalar(factor)),
        [0.25, 0.5, 0.75]
    );
    let colour = paint.texture(Slot::BaseColor).unwrap();
    assert_eq!((colour.transform.offset, colour.transform.rotation), ([0.5, 0.0], 1.0));
    assert_eq!(colour.sampler.wrap, [Wrap::Clamp, Wrap::Mirror]);
    let filters = [colour.sampler.magnify, colour.sampler.minify, colour.sampler.mipmaps];
    assert_eq!(filters, [Filter::Nearest, Filter::Linear, Filter::Nearest].map(Some));
    assert_eq!(first_texel(scene), Some([200, 0, 0, 255]));
    assert_eq!(
        (scene.cameras[0].projection, scene.cameras[0].far),
        (Projection::Perspective { y_fov: 0.5, aspect: None }, Some(50.0))
    );
    assert_eq!(
        (scene.lights[0].kind, scene.lights[0].range),
        (LightKind::Spot { inner_angle: 0.0, outer_angle: 0.5 }, Some(3.0))
    );

    let clip = &scene.clips[0];
    assert_eq!((clip.name.as_deref(), clip.start, clip.end), (Some("all"), 0.5, 1.5));
    assert_eq!(clip.curves[clip.channels[1].curve].interpolation, Interpolation::CubicSpline);
    let expected = [
        Target::Rotation(scene.node_named("knee").unwrap()),
        Target::Weights(scene.node_named("face").unwrap()),
        Target::Factor(Id::new(0), Factor::Roughness),
        Target::Uv(Id::new(0), Slot::Clearcoat, UvProperty::Offset),
        Target::Light(Id::new(0), LightProperty::Intensity),
        Target::Camera(Id::new(0), CameraProperty::YFov),
    ];
    assert_eq!(clip.targets().collect::<Vec<_>>(), expected);
    let mut pose = Pose::rest(scene);
    pose.sample(Id::new(0), 1.0);
    assert_eq!((pose.light(Id::new(0)).intensity, pose.material(Id::new(0)).scalar(Factor::Roughness)), (3.0, 0.5));

    // A quarter of the morph; then 0.75 of (x, y - 1) and 0.25 of (x, y), doubled; then the two instances.
    let at_rest = [
        [[0.0, 0.0, 0.5], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
        [[0.0, -1.5, 0.0], [2.0, -1.5, 0.0], [0.0, 0.5, 0.0]],
        [[5.0, 0.0, 0.0], [6.0, 0.0, 0.0], [5.0, 1.0, 0.0]],
        [[9.0, 0.0, 0.0], [10.0, 0.0, 0.0], [9.0, 1.0, 0.0]],
    ];
    assert_alike(&corners(scene, None), at_rest.as_flattened(), 1e-4);
    assert_alike(&corners(scene, Some(1.2)), &corners(&model().load(), Some(1.2)), 1e-4);
}

#[test]
fn everything_is_read() {
    let scene = model().load();
    assert_intact(&scene);
    assert_eq!(crate::fixture::codes(&scene.findings), ["UNSUPPORTED_EXTENSION"]);
}
