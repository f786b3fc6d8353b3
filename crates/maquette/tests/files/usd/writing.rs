//! A written USDZ reads back as the scene that it was made from.

use maquette::{AlphaMode, Attribute, Factor, Slot};
use serde_json::json;

use super::animation::{RIG, timed};
use super::materials::{DIFFUSE, image, sampled_uvs, textured_layer};
use super::*;
use crate::fixture::{Gltf, assert_alike, assert_says, first_texel};
use crate::meshes::{assert_near, at_corners, load_with, material, primitives};

#[track_caller]
fn assert_poses_alike(scene: &Scene, times: &[f32]) -> Scene {
    let written = loaded(usdz(scene).0);
    for time in times.iter().copied().map(Some).chain([None]) {
        assert_alike(&corners(&written, time), &corners(scene, time), 2e-3);
    }
    written
}

#[test]
fn a_package_has_a_binary_layer_first_and_aligned_entries() {
    let scene = Gltf::with_image(&image(), "image/png").load();
    let package = usdz(&scene).0;
    let [(layer, first, usdc), (texture, second, png)] = entries(&package)[..] else { panic!("expected two entries") };
    assert_eq!((layer, texture, first % 64, second % 64), ("model.usdc", "textures/image.png", 0, 0));
    assert_eq!((&usdc[..8], png), (&b"PXR-USDC"[..], &image()[..]));
    assert_eq!(package, usdz(&scene).0);
}

#[test]
fn linear_step_and_spline_keys_are_followed() {
    let linear = [0.0, 0.0, 0.0, 1.0, 2.0, 3.0];
    let spline = [[0.0; 3], [0.0; 3], [4.0; 3], [-2.0; 3], [1.0; 3], [0.0; 3]];
    for (interpolation, values) in [("LINEAR", &linear[..]), ("STEP", &linear), ("CUBICSPLINE", spline.as_flattened())]
    {
        let mut file = Gltf::triangle()
            .with("/nodes/0/rotation", json!([0.6, 0, 0, 0.8]))
            .with("/nodes/0/scale", json!([1, -2, 1]));
        file.animate(json!({ "node": 0, "path": "translation" }), &[0.25, 1.3], "VEC3", values);
        let file = file.with("/animations/0/samplers/0/interpolation", interpolation.into());
        assert_poses_alike(&file.load(), &[0.0, 0.6, 1.29, 1.3]);
    }
}

#[test]
fn skins_with_other_binds_and_unweighted_vertices_share_one_skeleton() {
    let weights = [1.0, 0.0, 0.0, 0.0, 0.25, 0.75, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    let mut file = Gltf::skinned([0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0], weights);
    let binds = [2.0, 5.0].map(|x| glam::Mat4::from_translation(glam::vec3(x, 0.0, 0.0)).to_cols_array());
    let binds = file.floats("MAT4", binds.as_flattened());
    file.add("skins", json!({ "joints": [1, 2], "inverseBindMatrices": binds }));
    file.add("nodes", json!({ "mesh": 0, "skin": 1 }));
    file.animate(
        json!({ "node": 1, "path": "rotation" }),
        &[0.0, 1.0],
        "VEC4",
        &[0.0, 0.0, 0.0, 1.0, 0.0, 0.6, 0.0, 0.8],
    );
    let written = assert_poses_alike(&file.with("/scenes/0/nodes", json!([0, 1, 3])).load(), &[0.4, 1.0]);
    assert_eq!(written.skins[0].joints, written.skins[1].joints);
}

#[test]
fn morph_targets_keep_their_names_and_weights() {
    assert_poses_alike(&loaded(timed(RIG)), &[0.5, 1.5]);
    let mut file =
        Gltf::triangle().with("/meshes/0/weights", json!([0.5])).with("/nodes/0/translation", json!([3, 0, 0]));
    file.primitive()["targets"] =
        json!([{ "POSITION": file.floats("VEC3", &[0.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0]) }]);
    file.animate(json!({ "node": 0, "path": "weights" }), &[0.0, 1.0], "SCALAR", &[0.0, 1.0]);
    let written =
        assert_poses_alike(&file.with("/meshes/0/extras", json!({ "targetNames": ["jaw open"] })).load(), &[0.25]);
    assert_eq!(written.meshes[0].targets[0].name.as_deref(), Some("jaw open"));
}

#[test]
fn instances_shear_and_any_names_survive() {
    let mut file = Gltf::triangle().requiring("EXT_mesh_gpu_instancing").with("/nodes/0/name", "1. Tür/door".into());
    let offsets = file.floats("VEC3", &[0.0, 0.0, 1.0, 0.0, 0.0, 2.0]);
    let file = file.with(
        "/nodes/0/extensions",
        json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": offsets } } }),
    );
    let file = file.with("/nodes/0/matrix", json!([1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]));
    let written = assert_poses_alike(&file.load(), &[]);
    assert!(written.node_named("1. Tür/door").is_some());
    assert_eq!(written.meshes.len(), 1, "the instances share their arrays, and so their mesh");
}

#[test]
fn materials_keep_their_factors_textures_and_transforms() {
    let surface = format!(
        "{DIFFUSE} float inputs:opacity.connect = </M/T.outputs:a> float inputs:opacityThreshold = 0.25
        float inputs:roughness.connect = </M/T.outputs:g> float inputs:metallic.connect = </M/T.outputs:b>
        float inputs:occlusion.connect = </M/T.outputs:r> color3f inputs:emissiveColor = (3, 0, 0) float inputs:ior = 1.25"
    );
    let text = textured_layer(&surface, "token inputs:wrapS = \"mirror\" float4 inputs:scale = (1, 0.5, 0.25, 0.75)");
    let scene = load_with(text, &[("maps/a.png", &image())]).unwrap();
    let written = loaded(usdz(&scene).0);
    let (before, after) = (material(&scene, 0), material(&written, 0));
    Factor::ALL.iter().for_each(|&factor| assert_near(after.factor(factor), before.factor(factor)));
    assert_near(&sampled_uvs(&written), &sampled_uvs(&scene));
    let slots = Vec::from_iter(after.textures().map(|(slot, texture)| (slot, texture.sampler.wrap[0])));
    assert_eq!(
        slots,
        [Slot::BaseColor, Slot::MetallicRoughness, Slot::Occlusion].map(|slot| (slot, maquette::Wrap::Mirror))
    );
    assert_eq!((after.alpha_mode, written.images.len()), (AlphaMode::Mask, 1));
}

#[test]
fn a_normal_scale_is_baked_and_vertex_colors_are_tinted() {
    let file = Gltf::with_image(&image(), "image/png");
    let mut file = file.with("/materials/0", json!({ "normalTexture": { "index": 0, "scale": 0 }, "pbrMetallicRoughness": { "baseColorFactor": [0.5, 1, 1, 1] } }));
    file.primitive()["attributes"]["COLOR_0"] =
        file.floats("VEC3", &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]).into();
    let written = loaded(usdz(&file.load()).0);
    assert_eq!(first_texel(&written), Some([128, 128, 0, 255]));
    assert_near(&at_corners::<3>(primitives(&written)[0], Attribute::Color(0))[0], &[0.5, 0.0, 0.0]);
}

#[test]
fn one_clip_is_written_and_losses_are_named() {
    let mut file = Gltf::triangle().requiring("KHR_materials_sheen");
    file.add("materials", json!({ "extensions": { "KHR_materials_sheen": { "sheenColorFactor": [1, 1, 1] } } }));
    file.primitive()["material"] = 0.into();
    file.show(json!({ "attributes": { "POSITION": 0 }, "mode": 0 }));
    file.animate(json!({ "node": 0, "path": "translation" }), &[0.0, 1.0], "VEC3", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
    let mut second = file.json["animations"][0].clone();
    second["samplers"][0]["output"] = file.floats("VEC3", &[0.0, 0.0, 0.0, 5.0, 0.0, 0.0]).into();
    file.add("animations", second);
    assert_says(told(&usdz(&file.load()).1), &["CLIP_DROPPED", "only clip 0", "NOT_TRIANGLES", "sheen was left out"]);

    let folder = Folder::new();
    folder.put("a.glb", file.glb());
    assert_eq!(folder.run("convert a.glb a.usdz --clip 1").code, Some(0));
    assert_eq!(places(&loaded(folder.read("a.usdz")), Some(1.0)), [5.0]);
}
