//! Telling formats apart, by name and by contents, and naming the cause of damage.

use maquette::{FileKind, Loader};

use crate::fbx_text::Fbx;
use crate::fixture::*;

#[test]
fn names_tell_models_from_other_files() {
    let kinds = ["a.GLB", "a.vrm", "a.fbx", "a.zip", "a.OBJ", "a.dae", "a.png", "glb"].map(FileKind::of);
    let expected = [FileKind::Model, FileKind::Archive, FileKind::UnsupportedModel, FileKind::Other];
    assert_eq!(kinds, [0, 0, 0, 1, 0, 2, 3, 3].map(|kind| expected[kind]));
}

#[test]
fn the_name_decides_only_where_the_first_bytes_cannot() {
    let folder = Folder::new();
    assert!(Loader::new().load(folder.put("a.obj", Gltf::triangle().glb())).is_ok());
    assert_says(Loader::new().load(folder.put("b.obj", "g cube")).unwrap_err(), &["this OBJ file has no vertices"]);
    assert_says(Loader::new().load(folder.put("b.glb", "g cube")).unwrap_err(), &["starts with \"g cube\""]);
}

#[test]
fn a_glb_that_was_saved_as_text_says_so() {
    let whole = Gltf::with_image(&swatch(5), "image/png").glb();
    let replaced = |from: u8, to: &'static [u8]| {
        whole.iter().flat_map(|byte| if *byte == from { to } else { std::slice::from_ref(byte) }).copied().collect()
    };
    let unpaired = (0..whole.len()).filter(|&at| !whole[at..].starts_with(b"\r\n")).map(|at| whole[at]);
    let cases: [(Vec<u8>, &str); 5] = [
        (unpaired.collect(), "became a line feed"),
        (replaced(b'\n', b"\r\n"), "CR LF"),
        (replaced(0, b" "), "spaces"),
        (String::from_utf8_lossy(&whole).into_owned().into(), "UTF-8"),
        (whole.iter().map(|&byte| char::from(byte)).collect::<String>().into(), "UTF-8"),
    ];
    for (damaged, cause) in cases {
        assert_ne!(errors(damaged.clone()), [""; 0]);
        assert_says(load(damaged).unwrap_err(), &["saved as text", cause]);
    }
    for end in 12..whole.len() - 4 {
        assert!(!load(whole[..end].to_vec()).unwrap_err().to_string().contains("as text"), "cut at {end}");
    }
}

#[test]
fn an_ascii_fbx_that_is_cut_before_its_connections_is_an_error() {
    let mut fbx = Fbx::default();
    let node = fbx.node("Connections", 0, &[]);
    fbx.square(node, &[]);
    let text = fbx.to_text();
    assert_eq!(load(text.clone().into()).unwrap().meshes.len(), 1);
    assert_says(load(text[..text.rfind("Connections").unwrap()].into()).unwrap_err(), &["cut short", "Connections"]);
}
