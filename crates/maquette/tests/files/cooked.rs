//! The cooked format.

use maquette::{Attribute, Blob, Loader, PixelFormat, Topology, Writer, upload_plan};
use serde_json::json;

use crate::fixture::*;
use crate::rich;

fn cook(file: &Gltf) -> Vec<u8> {
    Writer::new().to_cooked(&file.load()).unwrap().0
}

/// Lets a test change the tables and still get past their checksum.
pub fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    let end = u64::from_le_bytes(bytes[24..32].try_into().unwrap()) as usize;
    let sum = crc32(bytes.get(48..end).unwrap_or_default());
    bytes[32..36].copy_from_slice(&sum.to_le_bytes());
    bytes
}

#[test]
fn everything_survives_cooking() {
    rich::assert_intact(&load(cook(&rich::model())).unwrap());
}

/// The file is `rich::model` as the first release cooked it. It must never be made again.
#[test]
fn a_version_1_file_still_opens() {
    rich::assert_intact(&load(include_bytes!("version-1.maq").to_vec()).unwrap());
}

#[test]
fn a_cooked_file_is_ready_to_upload_from_where_it_lies() {
    let mut file = Gltf::with_image(&png(8, 4, |_, _| [128, 128, 255, 255]), "image/png")
        .with("/materials/0/normalTexture", json!({ "index": 0 }));
    file.primitive()["attributes"]["NORMAL"] = file.floats("VEC3", &[0.0, 0.0, 1.0].repeat(3)).into();
    file.primitive()["attributes"]["COLOR_0"] = file.accessor(&[255; 9], UNSIGNED_BYTE, "VEC3", 3).into();
    let indices = file.accessor(&[0, 1, 2], UNSIGNED_BYTE, "SCALAR", 3);
    file.show(json!({ "attributes": { "POSITION": 0 }, "indices": indices, "mode": 6 }));
    let bytes = Blob::from(cook(&file));
    let scene = Loader::new().load_bytes(bytes.clone()).unwrap();

    assert!(scene.meshes[0].primitives[0].vertices.get(&Attribute::Tangent).is_some());
    assert_eq!(scene.meshes[1].primitives[0].topology, Topology::Triangles);
    let levels = &scene.images[0].pixels.as_ref().unwrap().levels;
    assert_eq!(levels.iter().map(|level| level.len()).collect::<Vec<_>>(), [128, 32, 8, 4]);
    for primitive in scene.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let plan = upload_plan(primitive);
        assert_eq!((plan.repacked.len(), plan.repacked_indices), (0, None));
        for part in plan.vertex_buffers(primitive).iter().chain(levels) {
            assert_eq!((part.allocation_id(), part.range_in_whole().start % 4), (bytes.allocation_id(), 0));
        }
    }
}

#[test]
fn compressed_textures_stay_close_and_open_without_bc7() {
    let texel =
        |x: u32, y: u32| [4 * x as u8, (2 * x + y) as u8, 255 - 3 * x as u8, if y < 32 { 255 } else { 2 * x as u8 }];
    let scene = Gltf::with_image(&png(64, 64, texel), "image/png").load();
    let (bytes, _) = Writer::new().compress_textures(true).to_cooked(&scene).unwrap();
    let stored = load(bytes.clone()).unwrap().images[0].pixels.clone().unwrap();
    assert_eq!((stored.format, stored.levels[0].len(), stored.levels.len()), (PixelFormat::Bc7, 64 * 64, 7));

    let plain = Loader::new().block_format(|| None).load_bytes(bytes).unwrap().images[0].pixels.clone().unwrap();
    for (at, found) in (0..).zip(plain.levels[0].chunks(4)) {
        let expected = texel(at % 64, at / 64);
        assert!(
            found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 3),
            "{found:?} for {expected:?}"
        );
        assert_eq!(found[3] == 255, expected[3] == 255);
    }
}

#[test]
fn a_damaged_or_newer_file_says_so() {
    let whole = cook(&rich::model());
    let changed = |at: usize, byte: u8| [&whole[..at], &[byte], &whole[at + 1..]].concat();
    assert_says(load(changed(8, 2)).unwrap_err(), &["version 2", "newer"]);
    assert_says(load(changed(900, !whole[900])).unwrap_err(), &["damaged", "checksum"]);
    assert_says(load(whole[..whole.len() - 1].to_vec()).unwrap_err(), &["damaged", &whole.len().to_string()]);
    assert_eq!(errors(changed(whole.len() - 20, !whole[whole.len() - 20])), ["COOKED_FILE_DAMAGED"]);
}

#[test]
fn an_unknown_section_is_skipped_unless_it_is_required() {
    let mut bytes = cook(
        &Gltf::triangle()
            .with("/cameras", json!([{ "type": "perspective", "perspective": { "yfov": 1, "znear": 1 } }])),
    );
    let section = bytes.windows(4).position(|tag| tag == b"CAMR").unwrap();
    bytes[section..section + 4].copy_from_slice(b"NEWS");
    assert_says(load(with_checksum(bytes.clone())).unwrap_err(), &["NEWS", "newer"]);
    bytes[section + 4] = 0;
    assert_eq!(corners(&load(with_checksum(bytes)).unwrap(), None).len(), 3);
}
