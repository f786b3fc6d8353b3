//! Draco, meshopt, quantisation and KTX2.

use maquette::{Attribute, Component, Loader, PixelFormat, Scene, Writer};
use serde_json::{Value, json};

use crate::fixture::*;
use crate::rich;

const DRACO: &str = "KHR_draco_mesh_compression";

/// One face on the three points of [`TRIANGLE`], in Draco's sequential encoding with raw values.
fn draco(face: [u8; 3], positions: &[f32]) -> Vec<u8> {
    let (header, connectivity, attributes) = (b"DRACO\x02\x02\x01\x00\x00\x00", [1, 3, 1], [1, 1, 0, 9, 3, 0, 5, 0]);
    [&header[..], &connectivity, &face, &attributes, &float_bytes(positions)].concat()
}

fn draco_triangle(data: &[u8]) -> Gltf {
    let mut file = Gltf::triangle().requiring(DRACO).with("/accessors/0/bufferView", Value::Null);
    file.primitive()["indices"] =
        file.add("accessors", json!({ "componentType": UNSIGNED_SHORT, "type": "SCALAR", "count": 3 })).into();
    file.primitive()["extensions"] =
        json!({ DRACO: { "bufferView": file.view(data), "attributes": { "POSITION": 5 } } });
    file
}

#[test]
fn draco_data_is_decoded_and_checked_like_plain_data() {
    let sound = draco_triangle(&draco([1, 2, 0], &TRIANGLE));
    assert_eq!(corners(&sound.load(), None), [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 0.0]]);
    assert_eq!(errors(sound.glb()), [""; 0]);

    for damaged in [draco([0, 1, 3], &TRIANGLE), draco([0, 1, 2], &TRIANGLE[..5]), b"DRACO".to_vec()] {
        assert_says(draco_triangle(&damaged).try_load().unwrap_err(), &["meshes[0].primitives[0]"]);
        assert_ne!(errors(draco_triangle(&damaged).glb()), [""; 0]);
    }
    assert_eq!(errors(draco_triangle(&draco([0, 1, 2], &[f32::NAN; 9])).glb()), ["ACCESSOR_INVALID_FLOAT"]);
}

#[test]
fn draco_data_that_is_only_too_large_is_not_called_damaged() {
    let mut limits = maquette::Limits::default();
    limits.decoded_bytes = 100_000;
    // It claims 16,384 faces, and has the bytes for them.
    let large = [&b"DRACO\x02\x02\x01\x00\x00\x00\x80\x80\x01\x03\x01"[..], &[0; 3 << 14]].concat();
    let error = maquette::Loader::new().limits(limits).load_bytes(draco_triangle(&large).glb()).unwrap_err();
    assert_eq!(error.code(), Some("LIMIT_EXCEEDED"), "{error}");
    assert_says(error, &["Draco", "decoded-bytes"]);
}

/// A wavy grid with normals and texture coordinates, and one vertex `stray` metres to the side.
fn grid(stray: f32) -> Scene {
    const SIDE: u16 = 24;
    let places = || (0..SIDE * SIDE).map(|at| [f32::from(at % SIDE) / 23.0, f32::from(at / SIDE) / 23.0]);
    let mut positions: Vec<f32> = places().flat_map(|[u, v]| [3.0 * u, 2.0 * v, (5.0 * u).sin()]).collect();
    positions[0] -= stray;
    let cells = (0..SIDE * (SIDE - 1)).filter(|at| at % SIDE != SIDE - 1);
    let indices: Vec<u16> = cells.flat_map(|at| [at, at + 1, at + SIDE, at + 1, at + SIDE + 1, at + SIDE]).collect();
    let mut file = Gltf::empty();
    let attributes = json!({
        "POSITION": file.floats("VEC3", &positions),
        "NORMAL": file.floats("VEC3", &places().flat_map(|[u, _]| [u.sin(), 0.0, u.cos()]).collect::<Vec<_>>()),
        "TEXCOORD_0": file.floats("VEC2", &places().flatten().collect::<Vec<_>>()),
    });
    let indices = file.accessor(&short_bytes(&indices), UNSIGNED_SHORT, "SCALAR", indices.len());
    file.show(json!({ "attributes": attributes, "indices": indices }));
    file.with("/nodes/0/rotation", json!([0.6, 0, 0, 0.8])).with("/nodes/0/scale", json!([1, 2, 1])).load()
}

fn component(scene: &Scene, attribute: Attribute) -> Component {
    scene.meshes[0].primitives[0].vertices.get(&attribute).unwrap().format().component
}

#[test]
fn quantised_and_compressed_output_is_smaller_and_looks_the_same() {
    let scene = grid(0.0);
    let write = |quantize, meshopt| Writer::new().quantize(quantize).meshopt(meshopt).to_glb(&scene).unwrap().0;
    let (plain, lossless, smallest) = (write(false, false), write(false, true), write(true, true));
    assert!(
        smallest.len() * 2 < write(true, false).len() && lossless.len() < plain.len(),
        "{} {}",
        smallest.len(),
        plain.len()
    );
    assert_eq!(json_of(&smallest)["extensionsRequired"], json!(["EXT_meshopt_compression", "KHR_mesh_quantization"]));
    assert_eq!(errors(smallest.clone()), [""; 0]);
    assert_alike(&corners(&load(lossless).unwrap(), None), &corners(&scene, None), 0.0);

    let quantised = load(smallest).unwrap();
    assert_alike(&corners(&quantised, None), &corners(&scene, None), 1e-4);
    let stored =
        [Attribute::Position, Attribute::Normal, Attribute::TexCoord(0)].map(|name| component(&quantised, name));
    assert_eq!(stored, [Component::U16, Component::I8, Component::U16]);
}

#[test]
fn skins_morphs_and_instances_survive_compression() {
    let (bytes, _) = Writer::new().quantize(true).meshopt(true).to_glb(&rich::known_model().load()).unwrap();
    assert_eq!(errors(bytes.clone()), [""; 0]);
    rich::assert_known_parts_intact(&load(bytes).unwrap());
}

#[test]
fn a_wild_position_is_reported_and_does_not_ruin_the_rest() {
    let scene = grid(1e6);
    let (bytes, findings) = Writer::new().quantize(true).to_glb(&scene).unwrap();
    assert_eq!(codes(&findings), ["WILD_VALUES"]);
    assert_eq!(corners(&load(bytes).unwrap(), None), corners(&scene, None));
}

/// A triangle whose positions are `stream`, which is meshopt's encoding of three vertices of 12 bytes.
fn meshopt_triangle(extension: &str, stream: &[u8], filter: &str) -> Gltf {
    let mut file = Gltf::triangle().requiring(extension);
    let view = file.view(stream);
    let mut source = file.json["bufferViews"][view].clone();
    [source["byteStride"], source["count"], source["mode"], source["filter"]] =
        [12.into(), 3.into(), "ATTRIBUTES".into(), filter.into()];
    file.json["bufferViews"] = json!([{ "buffer": 1, "byteLength": 36, "extensions": { extension: source } }]);
    file.with("/buffers", json!([{ "byteLength": 36, "extensions": { extension: { "fallback": true } } }]))
}

#[test]
fn the_khr_extension_has_a_newer_encoding_and_filters_apply() {
    // Version 1: control bits of 2 say that a byte never changes, and the tail holds the first vertex and its modes.
    let repeat = |vertex: [u32; 3]| [&[0xA1, 0xAA, 0xAA, 0xAA][..], &[0; 9], &word_bytes(&vertex), &[0; 3]].concat();
    let extension = "KHR_meshopt_compression";
    let plain = meshopt_triangle(extension, &repeat([1.5f32, 2.0, -3.0].map(f32::to_bits)), "NONE");
    assert_eq!(corners(&plain.load(), None), [[1.5, 2.0, -3.0]; 3]);
    // A signed 24-bit mantissa under a signed 8-bit exponent.
    let exponential = meshopt_triangle(extension, &repeat([0xFF00_0003, 0x0200_0005, 0x00FF_FFFF]), "EXPONENTIAL");
    assert_eq!(corners(&exponential.load(), None), [[1.5, 20.0, -1.0]; 3]);

    assert_eq!(
        errors(meshopt_triangle(extension, &repeat([f32::NAN.to_bits(); 3]), "NONE").glb()),
        ["ACCESSOR_INVALID_FLOAT"]
    );
    let damaged = meshopt_triangle(extension, &repeat([0; 3])[..20], "NONE");
    assert_says(damaged.try_load().unwrap_err(), &["bufferViews[0]", "meshopt"]);
    assert_eq!(errors(damaged.glb()), ["MESHOPT_DATA_INVALID"]);
}

/// A 4x4 texture of one level. `model` is the colour model of its data format descriptor.
fn ktx2(vulkan_format: u32, model: u32, level: &[u8]) -> Vec<u8> {
    let len = level.len() as u32;
    let header = [vulkan_format, 1, 4, 4, 0, 0, 1, 1, 0, 104, 44, 0, 0, 0, 0, 0, 0, 160, 0, len, 0, len, 0];
    let descriptor =
        [44, 0, 2 | 40 << 16, model | 1 << 8 | 2 << 16, 0x0303, 16, 0, 127 << 16 | 3 << 24, 0, 0, u32::MAX, 0, 0, 0];
    [b"\xABKTX 20\xBB\r\n\x1A\n", &word_bytes(&header)[..], &word_bytes(&descriptor), level].concat()
}

fn with_ktx2(bytes: &[u8]) -> Gltf {
    let texture = json!({ "extensions": { "KHR_texture_basisu": { "source": 0 } } });
    Gltf::with_image(bytes, "image/ktx2").requiring("KHR_texture_basisu").with("/textures/0", texture)
}

#[test]
fn basis_becomes_the_gpus_own_format_or_else_rgba() {
    // UASTC's mode 8: five bits that name it, and then one colour for the block.
    let block = (0x17 | u128::from(u32::from_le_bytes([200, 100, 50, 255])) << 5).to_le_bytes();
    let file = with_ktx2(&ktx2(0, 166, &block));
    assert_eq!(first_texel(&file.load()), Some([200, 100, 50, 255]));
    for format in [PixelFormat::Bc7, PixelFormat::Astc4x4, PixelFormat::Etc2Rgba8] {
        let scene = Loader::new().block_format(move || Some(format)).load_bytes(file.glb()).unwrap();
        let pixels = scene.images[0].pixels.as_ref().unwrap();
        assert_eq!((pixels.format, pixels.levels[0].len()), (format, 16));
        assert_eq!(first_texel(&load(Writer::new().to_glb(&scene).unwrap().0).unwrap()), Some([200, 100, 50, 255]));
    }
    assert_says(with_ktx2(&ktx2(0, 166, &block)[..165]).try_load().unwrap_err(), &["images[0]"]);

    let never = Loader::new().block_format(|| panic!("no Basis image was met"));
    assert!(never.load_bytes(Gltf::with_image(&swatch(0), "image/png").glb()).is_ok());
}

#[test]
fn ktx2_may_hold_plain_bytes() {
    let scene = Gltf::with_image(&ktx2(23, 1, &[1, 2, 3].repeat(16)), "image/ktx2").load();
    assert_eq!(first_texel(&scene), Some([1, 2, 3, 255]));
    assert_eq!(json_of(&Writer::new().to_glb(&scene).unwrap().0)["images"][0]["mimeType"], "image/png");
}

#[test]
fn a_wild_uv_does_not_ruin_the_others() {
    for (last, is_quantised) in [(1.0, true), (1e9, false)] {
        let (mut file, uvs) = (Gltf::triangle(), [0.123, 0.456, 0.789, 0.0, 0.5, last]);
        file.primitive()["attributes"]["TEXCOORD_0"] = file.floats("VEC2", &uvs).into();
        let scene = load(Writer::new().quantize(true).to_glb(&file.load()).unwrap().0).unwrap();
        let found = scene.meshes[0].primitives[0].vertices.get(&maquette::Attribute::TexCoord(0)).unwrap();
        assert_eq!(found.format().normalized, is_quantised);
        assert!(found.flat_floats().iter().zip(uvs).all(|(found, given)| (found - given).abs() < 1e-5));
    }
}
