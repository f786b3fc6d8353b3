//! GLB, JSON, URIs and archives, as exporters and downloads leave them.

use maquette::{Codec, Loader, MemorySource};
use serde_json::json;

use crate::fixture::{Folder, Gltf, assert_says, codes, corners, crc32, first_texel, glb_of, load, swatch, word_bytes};

fn base64(bytes: &[u8]) -> String {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let digits = bytes.chunks(3).flat_map(|group| {
        let bits = (0..3).fold(0, |bits, at| bits << 8 | usize::from(group.get(at).copied().unwrap_or(0)));
        (0..4).map(move |at| if at <= group.len() { char::from(DIGITS[bits >> (18 - 6 * at) & 63]) } else { '=' })
    });
    digits.collect()
}

/// An archive whose entries are stored as they are.
pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let (mut body, mut directory) = (Vec::new(), Vec::new());
    for (name, bytes) in files {
        let len = bytes.len() as u32;
        let shared =
            [&[20, 0, 0, 0, 0, 0, 0, 0, 33, 0][..], &word_bytes(&[crc32(bytes), len, len, name.len() as u32])].concat();
        let offset = word_bytes(&[body.len() as u32]);
        directory.extend([b"PK\x01\x02\x14\0", &shared[..], &[0; 10], &offset, name.as_bytes()].concat());
        body.extend([b"PK\x03\x04", &shared[..], name.as_bytes(), bytes].concat());
    }
    let end = word_bytes(&[0, files.len() as u32 * 0x10001, directory.len() as u32, body.len() as u32]);
    [&body[..], &directory, b"PK\x05\x06", &end, &[0, 0]].concat()
}

#[test]
fn a_glb_is_not_copied() {
    let bytes = maquette::Blob::from(Gltf::triangle().glb());
    let scene = Loader::new().load_bytes(bytes.clone()).unwrap();
    assert_eq!(scene.meshes[0].primitives[0].positions().unwrap().bytes().allocation_id(), bytes.allocation_id());
    assert_eq!(scene.findings, []);
}

#[test]
fn data_uris_of_any_length_and_spelling_are_decoded() {
    for count in [3, 4, 5, 100_001] {
        let (mut file, numbers) = (Gltf::empty(), (0..3 * count).map(|number| number as f32).collect::<Vec<_>>());
        let positions = file.floats("VEC3", &numbers);
        file.show(json!({ "attributes": { "POSITION": positions } }));
        file.binary.resize(file.binary.len() + count % 3, 0xFF);
        let plain = base64(&file.binary);
        let wrapped =
            plain.as_bytes().chunks(76).map(|line| str::from_utf8(line).unwrap()).collect::<Vec<_>>().join("\n");
        for payload in [plain.trim_end_matches('=').into(), wrapped, plain.replace('/', "_").replace('+', "-"), plain] {
            let scene = load(file.text(Some(&format!("data:application/octet-stream;base64,{payload}")))).unwrap();
            assert_eq!(*scene.meshes[0].primitives[0].positions().unwrap().flat_floats(), numbers);
        }
    }
    assert_says(load(Gltf::triangle().text(Some("data:;base64,AA*A"))).unwrap_err(), &["buffers[0].uri", "base64"]);
}

#[test]
fn parsing_lists_what_finishing_needs() {
    let file = Gltf::textured(json!({ "uri": "maps/a%20b.png" })).requiring("KHR_draco_mesh_compression");
    let parsed = Loader::new().parse(file.text(Some("./model.bin"))).unwrap();
    assert_eq!(parsed.files(), ["maps/a b.png", "model.bin"]);
    assert_eq!(parsed.codecs(), [Codec::Draco]);
    let source = MemorySource::new().with("model.bin", file.binary.clone()).with("maps/a b.png", swatch(9));
    assert_eq!(first_texel(&parsed.finish(&source).unwrap()), Some([9, 20, 30, 255]));
}

#[test]
fn a_byte_order_mark_is_reported_and_never_written() {
    let file = Gltf::triangle();
    let text = [b"\xEF\xBB\xBF", &file.text(Some("a.bin"))[..]].concat();
    let scene = Loader::new().load_from(text, &MemorySource::new().with("a.bin", file.binary)).unwrap();
    assert_says(&scene.findings[0], &["byte order mark"]);
    let folder = Folder::new();
    maquette::Writer::new().save(&scene, folder.path("out.gltf")).unwrap();
    assert_eq!(folder.read("out.gltf")[0], b'{');
}

#[test]
fn harmless_slips_in_a_glb_are_warnings() {
    let file = Gltf::triangle();
    let (text, whole) = (file.padded_text(), file.glb());
    let with_length = |len: usize| [&whole[..8], &word_bytes(&[len as u32]), &whole[12..]].concat();
    let ragged = [&text[..], b" "].concat();
    let mut uncounted_padding = glb_of(&[(b"JSON", &[&ragged[..], b"   "].concat()), (b"BIN\0", &file.binary)]);
    uncounted_padding[12..16].copy_from_slice(&word_bytes(&[ragged.len() as u32]));
    let cases = [
        (glb_of(&[(b"JSON", &text), (b"XTRA", &[1; 4]), (b"BIN\0", &file.binary)]), "GLB_UNKNOWN_CHUNK_TYPE"),
        (glb_of(&[(b"JSON", &ragged), (b"BIN\0", &file.binary)]), "GLB_CHUNK_LENGTH_UNALIGNED"),
        (uncounted_padding, "GLB_CHUNK_LENGTH_UNALIGNED"),
        (glb_of(&[(b"JSON", &[&text[..], &[0; 4]].concat()), (b"BIN\0", &file.binary)]), "INVALID_JSON"),
        (with_length(whole.len() + 8), "GLB_LENGTH_MISMATCH"),
        (with_length(whole.len() - 8), "GLB_LENGTH_MISMATCH"),
        (with_length(0), "GLB_LENGTH_MISMATCH"),
        ([&whole[..], b"trailing"].concat(), "GLB_EXTRA_DATA"),
    ];
    for (bytes, code) in cases {
        let scene = load(bytes).unwrap();
        assert_eq!((codes(&scene.findings), corners(&scene, None).len()), (vec![code], 3));
    }
}

#[test]
fn truncation_states_both_sizes() {
    let whole = Gltf::triangle().glb();
    let error = load(whole[..whole.len() - 10].to_vec()).unwrap_err();
    assert_says(error, &["cut short", &whole.len().to_string(), &(whole.len() - 10).to_string()]);
}

#[test]
fn json_faults_name_their_place() {
    let error = Gltf::triangle().with("/accessors/0/count", "three".into()).try_load().unwrap_err();
    assert_eq!(error.place(), Some("accessors[0].count"));
    assert_says(error, &["expected a whole number", "\"three\"", "line 1"]);
    assert_says(
        load(b"{\"asset\": {\"version\": \"2.0\"},\n \"nodes\": [{".to_vec()).unwrap_err(),
        &["nodes[0]", "line 2", "cut short"],
    );
}

#[test]
fn json_is_read_as_exporters_write_it() {
    let text = [
        &br#"{"asset":{"version":2.0},"scene":0.0,"nodes":[{"name":"\u00e9\ud83d\ude00\n\"","mesh":-1,"camera":null,"#
            [..],
        br#""translation":[1e2,-0.000123456789012345678,12.5E-1],"extras":{"a":[NaN,"]"]}},{"name":"#,
        b"\"caf\xE9\"}],\"scenes\":[{\"nodes\":[0,1]}]}",
    ];
    let scene = load(text.concat()).unwrap();
    assert_eq!(scene.nodes[0].name.as_deref(), Some("é😀\n\""));
    assert_eq!(scene.nodes[0].transform.translation, [100.0, -0.000_123_456_79, 1.25]);
    assert_eq!(scene.nodes[0].metadata.extras(), Some(r#"{"a":[NaN,"]"]}"#));
    assert_eq!(scene.nodes[1].name.as_deref(), Some("caf\u{FFFD}"));
}

#[test]
fn what_cannot_be_read_is_named() {
    assert_says(Gltf::triangle().requiring("ACME_magic").try_load().unwrap_err(), &["ACME_magic", "export it without"]);
    let optional = Gltf::triangle().with("/extensionsUsed", json!(["ACME_magic"])).load();
    assert_says(&optional.findings[0], &["ACME_magic"]);
    let cases: [(&[u8], &str); 7] = [
        (br#"{"nodes": {"box": {}}, "asset": {"version": "1.0"}}"#, "glTF 1.0"),
        (b"glTF\x01\0\0\0\x14\0\0\0\0\0\0\0\0\0\0\0", "GLB version 1"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"\n<!DOCTYPE html><html>", "web page"),
        (b"\xFF\xFE{\0", "UTF-16"),
        (br#"{"name": "package"}"#, "not glTF"),
        (b"", "empty"),
    ];
    cases.into_iter().for_each(|(bytes, what)| assert_says(load(bytes.to_vec()).unwrap_err(), &[what]));
}

#[test]
fn references_resolve_inside_an_archive() {
    let file = Gltf::textured(json!({ "uri": "../Textures/wood.png" }));
    let (text, image) = (file.text(Some("a.bin")), swatch(4));
    let entries = [
        ("pack/source/a.gltf", &text),
        ("pack/source/a.bin", &file.binary),
        ("pack/textures/Wood.PNG", &image),
        ("__MACOSX/._a.gltf", &image),
    ];
    let scene = load(zip(&entries.map(|(name, bytes)| (name, &bytes[..])))).unwrap();
    assert_eq!(first_texel(&scene), Some([4, 20, 30, 255]));
    assert_eq!(scene.images[0].path.as_deref(), Some("../textures/Wood.PNG"));
}

#[test]
fn an_fbx_in_an_archive_finds_its_texture_there() {
    let mut fbx = crate::fbx_text::Fbx::default();
    let node = fbx.node("crate", crate::fbx_text::ROOT, &[]);
    fbx.square(node, &[]);
    let material = fbx.material(node, "wood", &[]);
    fbx.texture(material, "DiffuseColor", r"C:\Users\artist\wood.tga", &[]);
    let archive = zip(&[("crate/source/Crate.FBX", fbx.to_text().as_bytes()), ("crate/textures/wood.png", &swatch(9))]);
    let scene = load(archive).unwrap();
    assert_eq!((first_texel(&scene), corners(&scene, None).len()), (Some([9, 20, 30, 255]), 6));
    assert_eq!(scene.images[0].path.as_deref(), Some("../textures/wood.png"));
}

#[test]
fn a_binary_file_that_was_handled_as_text_says_so() {
    let (cooked, _) = maquette::Writer::new().to_cooked(&Gltf::triangle().load()).unwrap();
    let fbx = b"Kaydara FBX Binary  \0\x1A\0\xE8\x1C\0\0";
    let damaged = [
        [&b"\xEF\xBB\xBF"[..], &Gltf::triangle().glb()].concat(),
        String::from_utf8_lossy(&cooked).into_owned().into_bytes(),
        fbx.map(|byte| if byte == 0 { b' ' } else { byte }).to_vec(),
    ];
    for (bytes, kind) in damaged.into_iter().zip(["GLB", "cooked file", "binary FBX"]) {
        assert_says(load(bytes).unwrap_err(), &[kind, "as text"]);
    }
}

#[test]
fn several_models_in_an_archive_are_listed() {
    let named = |name: &str| Gltf::triangle().with("/nodes/0/name", name.into()).glb();
    let archive = zip(&[("a/one.glb", &named("one")), ("two.glb", &named("two"))]);
    assert_says(load(archive.clone()).unwrap_err(), &["a/one.glb, two.glb", "must be chosen"]);
    assert!(Loader::new().archive_entry("one.glb").load_bytes(archive).unwrap().node_named("one").is_some());
    assert_says(load(zip(&[("readme.txt", b"hello")])).unwrap_err(), &["none of the 1 files"]);
    assert_says(load(zip(&[("a.glb", &zip(&[("b.glb", &named("deep"))]))])).unwrap_err(), &["another archive"]);
}
