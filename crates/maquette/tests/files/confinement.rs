//! What a model may read: only what lies in its own folder, and only what it needs.

use serde_json::{Value, json};

use crate::containers::zip;
use crate::fixture::*;

const SECRET: &[u8] = b"the secret of another user, which is long enough to be a triangle's buffer";

fn holds(haystack: &[u8], needle: &[u8]) -> bool {
    haystack.windows(needle.len()).any(|window| window == needle)
}

fn textured(uri: &str) -> Vec<u8> {
    Gltf::textured(json!({ "uri": uri })).glb()
}

/// The red of the texture that converting `model` embeds, and what the command said.
fn embedded(folder: &Folder, model: &str, options: &str) -> (Option<u8>, String) {
    let said = folder.run(&format!("convert {model} out.glb{options}")).err;
    let written = maquette::load(folder.path("out.glb")).unwrap();
    (written.images.first().and_then(|_| first_texel(&written)).map(|texel| texel[0]), said)
}

#[test]
fn each_model_of_a_folder_reads_only_its_own_folder() {
    let folder = Folder::new();
    folder.put("uploads/a/notes.txt", SECRET);
    folder.put("uploads/a/diffuse.png", swatch(7));
    folder.put("uploads/b/m.gltf", Gltf::triangle().text(Some("../a/notes.txt")));
    let _ =
        ["c/one.glb", "d/two.glb"].map(|name| folder.put(&format!("uploads/{name}"), textured("C:/art/diffuse.png")));
    let outcome = folder.run("convert uploads out --json");
    assert_eq!((outcome.code, &outcome.json()["failed"]), (Some(1), &json!(1)));
    assert!(!folder.path("out/b/m.glb").exists() && !holds(&folder.read("out/c/one.glb"), &swatch(7)));
    assert_eq!(outcome.err.matches("--root uploads").count(), 1, "{}", outcome.err);

    let widened = folder.run("convert uploads out --root uploads");
    assert!(holds(&folder.read("out/c/one.glb"), &swatch(7)));
    assert_says(widened.err, &["one.glb", "used \"../a/diffuse.png\""]);
}

#[cfg(unix)]
#[test]
fn a_folder_run_follows_no_link_out_of_a_models_folder() {
    let folder = Folder::new();
    folder.put("private/plan.glb", Gltf::triangle().glb());
    folder.put("uploads/a/own.glb", Gltf::triangle().glb());
    folder.put("uploads/b/own.glb", Gltf::triangle().glb());
    for (link, target) in [("outside", "../../private/plan.glb"), ("neighbour", "../a/own.glb"), ("alias", "own.glb")] {
        std::os::unix::fs::symlink(target, folder.path(&format!("uploads/b/{link}.glb"))).unwrap();
    }
    assert_says(
        folder.run("convert uploads out").err,
        &["outside.glb: is a link", "neighbour.glb: is a link", "--root"],
    );
    assert_eq!(folder.names("out/b"), ["alias.glb", "own.glb"]);
    assert_eq!(folder.run("convert uploads out --root .").code, Some(0));
}

#[test]
fn only_used_images_are_searched_for_and_only_in_usual_places() {
    let (folder, mut unused) = (Folder::new(), Gltf::triangle());
    unused.add("images", json!({ "uri": "/x/passport.png" }));
    folder.put("unused.glb", unused.glb());
    folder.put("used.glb", textured("/x/passport.png"));
    folder.put("tax/2025/passport.png", swatch(7));
    // The uploader chooses the model's name, so a folder of that name proves nothing.
    folder.put("used/passport.png", swatch(7));
    assert_eq!(embedded(&folder, "used.glb", "").0, None);
    assert_eq!(embedded(&folder, "used.glb", " --textures tax").0, Some(7));

    folder.put("Textures/4k/passport.png", swatch(8));
    let (red, said) = embedded(&folder, "used.glb", "");
    assert_eq!(red, Some(8));
    assert_says(said, &["used \"Textures/4k/passport.png\""]);
    assert_eq!(folder.run("convert unused.glb out.glb").code, Some(0));
    assert!(!holds(&folder.read("out.glb"), &swatch(8)) && !holds(&folder.read("out.glb"), &swatch(7)));
}

#[test]
fn an_archive_is_searched_by_the_same_rule() {
    let (folder, model) = (Folder::new(), textured("C:/art/wood.png"));
    folder.put("other.zip", zip(&[("b/m.glb", &model), ("a/wood.png", &swatch(1))]));
    folder.put(
        "store.zip",
        zip(&[("source/m.glb", &model), ("a/wood.png", &swatch(1)), ("textures/wood.png", &swatch(2))]),
    );
    folder.put("hidden.zip", zip(&[("m.glb", &textured(".git/wood.png")), (".git/wood.png", &swatch(3))]));
    assert_eq!(
        ["other.zip", "store.zip", "hidden.zip"].map(|name| embedded(&folder, name, "").0),
        [None, Some(2), None]
    );
}

#[test]
fn an_accent_matches_however_it_is_encoded() {
    let folder = Folder::new();
    folder.put(
        "mac.zip",
        zip(&[("m.glb", &textured("d\u{e9}cor/caf\u{e9}.png")), ("de\u{301}cor/cafe\u{301}.png", &swatch(4))]),
    );
    assert_eq!(embedded(&folder, "mac.zip", ""), (Some(4), String::new()));
    folder.put("two.zip", zip(&[("cafe\u{301}.glb", &textured("a.png")), ("b.glb", b""), ("a.png", &swatch(5))]));
    assert_eq!(embedded(&folder, "two.zip", " --entry caf\u{e9}.glb").0, Some(5));
}

#[test]
fn what_is_embedded_as_an_image_is_one() {
    let folder = Folder::new();
    for text in [
        SECRET,
        b"BMW service history, which starts as a bitmap does",
        b"#? a script, which starts as a panorama does",
        b"\0\0\0\x18ftypmp42\xFF a home video, which starts as an AVIF does",
    ] {
        let mut file = Gltf::triangle();
        file.add("images", json!({ "uri": "notes.txt" }));
        folder.put("m.glb", file.glb());
        folder.put("notes.txt", text);
        for output in ["out.maq", "out.glb"] {
            assert_says(folder.run(&format!("convert m.glb {output}")).err, &["notes.txt"]);
            assert!(!holds(&folder.read(output), text), "{output}");
        }
    }
}

#[test]
fn hidden_files_and_folders_are_refused() {
    let folder = Folder::new();
    let _ = ["proj/.env", ".ssh/key"].map(|name| folder.put(name, SECRET));
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut uris = vec!["proj/.env", "proj/%2Eenv", ".ssh/key", "proj\\.env", "PROJ/.ENV"];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("proj/.env", folder.path("plain.bin")).unwrap();
        uris.push("plain.bin");
    }
    for uri in uris {
        folder.put("m.gltf", Gltf::triangle().text(Some(uri)));
        let refused = folder.run("convert m.gltf out.glb --root . --json");
        assert_eq!((refused.code, &refused.json()["ok"]), (Some(1), &Value::Bool(false)), "{uri}");
        assert_says(refused.err, &["hidden"]);
    }
    // The user's own path to a model may well be hidden.
    let file = Gltf::triangle();
    folder.put(".cache/m.gltf", file.text(Some("m.bin")));
    folder.put(".cache/m.bin", &file.binary);
    assert_eq!(folder.run("convert .cache/m.gltf out.glb").code, Some(0));
}
