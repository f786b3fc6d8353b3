//! What may be replaced: the file that the user named, and what an earlier run provably wrote.

use std::fs;

use serde_json::json;

use crate::containers::zip;
use crate::fixture::*;
use crate::rich;

#[test]
fn a_buffer_that_another_model_shares_is_never_replaced() {
    let (folder, mut file) = (Folder::new(), Gltf::triangle());
    let lod = file.text(Some("chair.bin"));
    file.view(&[9; 64]);
    folder.put("chair.gltf", file.text(Some("chair.bin")));
    folder.put("lod1.gltf", lod);
    folder.put("chair.bin", &file.binary);
    folder.put("scene.bin", "another model's");
    folder.put("scene.mtl", "another model's");
    for command in
        ["convert chair.gltf chair.gltf --quantize", "convert chair.gltf scene.gltf", "convert chair.gltf scene.obj"]
    {
        assert_eq!(folder.run(command).code, Some(0), "{command}");
    }
    assert_eq!(folder.read("chair.bin"), file.binary);
    assert_eq!([folder.read("scene.bin"), folder.read("scene.mtl")], [b"another model's"; 2]);
    let _ = ["chair.gltf", "lod1.gltf", "scene.gltf"].map(|name| maquette::load(folder.path(name)).unwrap());
}

#[test]
fn a_folder_render_spares_a_texture_that_has_the_name_of_another_models_picture() {
    let (folder, texture) = (Folder::new(), png(1, 1, |_, _| [9; 4]));
    folder.put("kit/earlier.glb", Gltf::triangle().glb());
    assert_eq!(folder.run("render kit -o kit --size 8x8").code, Some(0));
    folder.put("kit/a.glb", Gltf::triangle().glb());
    folder.put("kit/b.glb", Gltf::textured(json!({ "uri": "a.glb.png" })).glb());
    folder.put("kit/a.glb.png", &texture);
    let outcome = folder.run("render kit -o kit --size 8x8");
    assert_eq!((outcome.code, folder.read("kit/a.glb.png")), (Some(2), texture));
    assert_says(outcome.err, &["a.glb.png", "texture"]);
}

#[test]
fn the_old_model_loads_until_the_new_one_takes_its_place() {
    let folder = Folder::new();
    folder.put("a.glb", Gltf::triangle().glb());
    folder.put("b.glb", rich::model().glb());
    folder.run("convert a.glb out.gltf");
    let old = folder.read("out.gltf");
    folder.run("convert b.glb out.gltf");
    // This is what a kill leaves if it comes after the new buffer, and before the new model.
    folder.put("out.gltf", old);
    assert_eq!(folder.run("diff a.glb out.gltf").code, Some(0));
}

#[test]
fn a_report_is_no_proof_that_a_model_is_ours() {
    let (folder, source) = (Folder::new(), rich::known_model().glb());
    folder.put("k/Hero.glb", Gltf::triangle().glb());
    folder.put("k/hand/Hero.glb", &source);
    assert_eq!(folder.run("render k/hand -o k/hand --size 8x8").code, Some(0));
    assert_eq!((folder.run("convert k k/hand").code, folder.read("k/hand/Hero.glb")), (Some(2), source.clone()));

    // A result that has been edited since is the user's too.
    assert_eq!([0, 1].map(|_| folder.run("convert k out --quantize").code), [Some(0); 2]);
    folder.put("out/Hero.glb", &source);
    let refused = folder.run("convert k out");
    assert_eq!((refused.code, folder.read("out/Hero.glb")), (Some(1), source.clone()));
    assert_says(refused.err, &[&format!("out{}Hero.glb", std::path::MAIN_SEPARATOR), "--overwrite"]);
    assert_eq!(folder.run("convert k out --overwrite").code, Some(0));
    assert_ne!(folder.read("out/Hero.glb"), source);
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_only_at_a_name_that_the_user_gave() {
    let folder = Folder::new();
    let _ = ["m.glb", "in/m.glb", "in/a/m.glb"].map(|name| folder.put(name, Gltf::triangle().glb()));
    let thesis = folder.put("home/thesis.txt", "years of work");
    let _ = ["drawn", "converted"].map(|name| fs::create_dir(folder.path(name)).unwrap());
    for link in [
        "m.glb.png",
        "out.bin",
        "out.mtl",
        "set.000.png",
        "set.json",
        "drawn/m.glb.png",
        "converted/m.glb",
        "given.glb",
    ] {
        std::os::unix::fs::symlink(&thesis, folder.path(link)).unwrap();
    }
    std::os::unix::fs::symlink(folder.path("home"), folder.path("converted/a")).unwrap();
    let commands = [
        "render m.glb --size 8x8",
        "convert m.glb out.gltf",
        "convert m.glb out.obj",
        "render m.glb --size 8x8 --views ring:1 -o set.png",
        "render in -o drawn --size 8x8",
        "convert in converted",
    ];
    for command in commands {
        folder.run(command);
        assert_eq!(
            (folder.read("home/thesis.txt"), folder.names("home").len()),
            (b"years of work".to_vec(), 1),
            "{command}"
        );
    }
    assert!(folder.read("m.glb.png").starts_with(b"\x89PNG"));
    folder.run("convert m.glb given.glb");
    assert!(folder.read("home/thesis.txt").starts_with(b"glTF") && folder.path("given.glb").is_symlink());
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    folder.put("a.glb", Gltf::triangle().glb());
    for (command, name) in [("convert a.glb b.glb", "b.glb"), ("render a.glb --size 8x8", "a.glb.png")] {
        fs::set_permissions(folder.put(name, "old"), fs::Permissions::from_mode(0o600)).unwrap();
        assert_eq!(folder.run(command).code, Some(0));
        assert_eq!(folder.path(name).metadata().unwrap().permissions().mode() & 0o777, 0o600, "{command}");
    }
}

#[test]
fn an_output_may_have_a_path_of_more_than_260_characters() {
    let folder = Folder::new();
    folder.put("a.glb", Gltf::triangle().glb());
    let name = format!("{0}/{0}/{0}/b.glb", "long".repeat(25));
    fs::create_dir_all(folder.path(&name).parent().unwrap()).unwrap();
    let converted = folder.run(&format!("convert a.glb {name}"));
    assert_eq!(converted.code, Some(0), "{}", converted.err);
    assert!(folder.read(&name).starts_with(b"glTF"));
}

#[test]
fn an_output_may_be_open_in_another_program() {
    let folder = Folder::new();
    folder.put("a.glb", Gltf::triangle().glb());
    let open = fs::File::open(folder.put("b.glb", "old")).unwrap();
    let converted = folder.run("convert a.glb b.glb");
    assert_eq!(converted.code, Some(0), "{}", converted.err);
    assert!(folder.read("b.glb").starts_with(b"glTF") && std::io::read_to_string(open).unwrap() == "old");
}

#[test]
fn a_model_is_not_rewritten_in_place_if_anything_would_be_lost() {
    let folder = Folder::new();
    folder.put("textures/wood.png", swatch(1));
    let linked = Gltf::textured(json!({ "uri": "../textures/wood.png" })).glb();
    let archive = zip(&[("m.glb", &Gltf::triangle().glb()), ("licence.txt", b"keep me")]);
    for model in [&archive, &linked] {
        folder.put("models/a.glb", model);
        let refused = folder.run("convert models/a.glb models/a.glb --json");
        assert_eq!((refused.code, &refused.json()["error"]["code"]), (Some(1), &json!("WOULD_LOSE_DATA")));
        assert_eq!((&folder.read("models/a.glb"), folder.names("models").len()), (model, 1));
    }
    assert_eq!(folder.run("convert models/a.glb models/a.glb --root .").code, Some(0));
    assert!(first_texel(&maquette::load(folder.path("models/a.glb")).unwrap()).is_some());
}

#[test]
fn a_file_that_merely_has_the_name_of_a_companion_is_refused() {
    let folder = Folder::new();
    folder.put("in/m.glb", Gltf::triangle().glb());
    let mine = ["package.json", "site/index.html"].map(|name| folder.put(name, "{\"mine\": true}"));
    for command in ["render in/m.glb -o package.png --views ring:1 --size 8x8", "render in -o site --page --size 8x8"] {
        assert_eq!(folder.run(command).code, Some(2), "{command}");
    }
    assert_eq!(mine.map(|path| fs::read_to_string(path).unwrap()), ["{\"mine\": true}"; 2]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_unicode_gives_a_gltf_that_loads() {
    use std::os::unix::ffi::OsStrExt;
    let (folder, scene) = (Folder::new(), Gltf::triangle().load());
    let path = folder.path("").join(std::ffi::OsStr::from_bytes(b"caf\xE9.gltf"));
    maquette::Writer::new().save(&scene, &path).unwrap();
    assert_eq!(maquette::load(path).unwrap().meshes.len(), 1);
}

#[test]
fn the_printed_sizes_are_those_of_all_files_as_they_were_written() {
    let (folder, file) = (Folder::new(), Gltf::textured(json!({ "uri": "wood.png" })));
    folder.put("in/a.gltf", file.text(Some("a.bin")));
    folder.put("in/a.bin", &file.binary);
    folder.put("in/wood.png", swatch(1));
    fs::create_dir(folder.path("out")).unwrap();
    let said = folder.run("convert in/a.gltf out/a.gltf --weld --quantize --json").json();
    let size = |inner: &str| {
        folder.names(inner).iter().map(|name| folder.read(&format!("{inner}/{name}")).len()).sum::<usize>()
    };
    assert_eq!([&said["input_bytes"], &said["output_bytes"]], [size("in"), size("out")]);
    let written = maquette::Statistics::of(&maquette::load(folder.path("out/a.gltf")).unwrap()).geometry_bytes;
    assert!(said["after"]["geometry_bytes"] == written && said["before"]["geometry_bytes"].as_u64() > Some(written));
}

#[test]
fn fix_calls_a_removal_a_removal() {
    let folder = Folder::new();
    folder.put(
        "a.glb",
        Gltf::textured(json!({ "uri": "gone.png" })).with("/nodes/0/rotation", json!([0, 0, 0, 0.5])).glb(),
    );
    let said = folder.run("check a.glb --fix b.glb --json").json();
    let codes = |key: &str| {
        said[key].as_array().unwrap().iter().map(|found| found["code"].as_str().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!((codes("fixed"), codes("removed").contains(&"IMAGE_MISSING")), (vec!["ROTATION_NON_UNIT"], true));
    assert_says(folder.run("check a.glb --fix b.glb").out, &["removed[IMAGE_MISSING]", "fixed[ROTATION_NON_UNIT]"]);
}
