//! `info`, `convert` and `check`, as a user runs them.

use serde_json::{Value, json};

use crate::fixture::*;
use crate::rich;

fn with_model() -> Folder {
    let folder = Folder::new();
    folder.put("a.glb", rich::model().glb());
    folder
}

#[test]
fn info_describes_the_model() {
    let folder = with_model();
    let info = folder.run("info a.glb --json --channels").json();
    assert_eq!((&info["version"], &info["triangles"], &info["copyright"]), (&json!(1), &json!(4), &json!("© nobody")));
    assert_eq!(info["bounds"]["max"], json!([10.0, 1.0, 0.5]));
    let clip = &info["clips"][0];
    assert_eq!([&clip["name"], &clip["start"], &clip["end"]], [&json!("all"), &json!(0.5), &json!(1.5)]);
    assert_eq!(
        (&clip["interpolations"], &clip["linear_by_default"]),
        (&json!({ "LINEAR": 5, "CUBICSPLINE": 1 }), &json!(5))
    );
    assert_eq!([&clip["channels"][0]["node"], &clip["channels"][1]["keys"]], [2, 2]);

    let expected = [
        "[3] \"hip\"\n    [2] \"knee\"",
        "NORMAL      float32x3  stream 1, offset 0, stride 12",
        "rewritten: the GPU has no fans or loops",
        "morph targets (1): smile",
        "4x4 PNG",
        "5 LINEAR (5 only by default)",
        "node 0 \"face\" weights: sampler 1, CUBICSPLINE, 2 keys",
    ];
    assert_says(folder.run("info a.glb --channels").out, &expected);
}

#[test]
fn names_cannot_steer_the_terminal() {
    let folder = Folder::new();
    let file = Gltf::textured(json!({ "uri": "\u{1b}[2J.png" })).with("/nodes/0/name", "\u{1b}[31m".into());
    folder.put("a.glb", file.with("/nodes/0/rotation", json!([0, 0, 0, 0.5])).glb());
    for outcome in ["info a.glb", "check a.glb", "convert a.glb b.glb"].map(|command| folder.run(command)) {
        let said = outcome.out + &outcome.err;
        assert!(said.contains("\\u{1b}") && !said.contains('\u{1b}'), "{said}");
    }
}

#[test]
fn a_failure_is_exit_1_with_json_and_leaves_the_output_alone() {
    let folder = Folder::new();
    folder.put("bad.glb", Gltf::triangle().with("/accessors/0/count", 9.into()).glb());
    folder.put("out.glb", "old");
    for command in ["info bad.glb --json", "convert bad.glb out.glb --json"] {
        let outcome = folder.run(command);
        assert_eq!((outcome.code, &outcome.json()["error"]["place"]), (Some(1), &json!("accessors[0]")));
        assert_says(outcome.err, &["bad.glb: accessors[0]"]);
    }
    assert_eq!(folder.read("out.glb"), b"old");
    for command in ["check bad.glb --json", "check gone.glb --json", "check bad.glb --json --fix new.glb"] {
        let outcome = folder.run(command);
        assert_eq!((outcome.code, &outcome.json()["findings"][0]["severity"]), (Some(1), &json!("error")));
    }
    assert_eq!(folder.names(""), ["bad.glb", "out.glb"]);
}

#[test]
fn a_wrong_command_line_is_exit_2() {
    let folder = with_model();
    let commands = [
        "convert a.glb b.dae",
        "convert a.glb b.glb --clip 0",
        "convert a.glb b.maq --meshopt",
        "check a.glb --fix a.glb",
        "info a.glb --limit x=1",
    ];
    commands.into_iter().for_each(|command| assert_eq!(folder.run(command).code, Some(2), "{command}"));
    assert_eq!(folder.names(""), ["a.glb"]);
}

#[test]
fn the_command_line_adds_the_option_that_helps() {
    let (folder, file) = (Folder::new(), Gltf::triangle());
    folder.put("two.zip", crate::containers::zip(&[("a.glb", &file.glb()), ("b.glb", &file.glb())]));
    folder.put("models/a.gltf", file.text(Some("../a.bin")));
    folder.put("rich.glb", rich::model().glb());
    let cases = [
        ("info two.zip", "--entry"),
        ("info models/a.gltf", "--root"),
        ("check models/a.gltf", "--root"),
        ("info rich.glb --limit file-bytes=9", "--limit file-bytes"),
        ("info rich.glb --limit items=1", "--limit items"),
        ("convert rich.glb small.glb --optimize", "--drop-unknown-extensions"),
    ];
    for (command, option) in cases {
        let [text, json] = ["", " --json"].map(|more| folder.run(&format!("{command}{more}")));
        assert_eq!(text.code, Some(1), "{command}");
        [text.err + &text.out, json.out].into_iter().for_each(|said| assert_says(said, &[option]));
    }
    assert_eq!(folder.run("convert rich.glb small.glb --optimize --drop-unknown-extensions").code, Some(0));
}

#[test]
fn convert_poses_an_obj() {
    let folder = with_model();
    assert_eq!(folder.run("convert a.glb b.obj --clip all --time 9").code, Some(0));
    assert_says(String::from_utf8(folder.read("b.obj")).unwrap(), &["o face\nusemtl paint\nv 0 0 2\n"]);
    assert_says(folder.run("convert a.glb c.obj --clip run").err, &["run", "all"]);
}

#[test]
fn a_folder_is_converted_past_a_bad_file_and_shares_its_images() {
    let folder = Folder::new();
    let model = Gltf::textured(json!({ "uri": "../Textures/atlas.png" }));
    folder.put("pack/Textures/atlas.png", swatch(3));
    folder.put("pack/Models/a.glb", model.glb());
    folder.put("pack/Models/b.glb", model.glb());
    folder.put("pack/Models/b.gltf", model.text(Some("b.bin")));
    folder.put("pack/Models/b.bin", &model.binary);
    folder.put("pack/broken.fbx", "<html>");
    let outcome = folder.run("convert pack out --to gltf --root pack --json");
    assert_eq!((outcome.code, &outcome.json()["converted"]), (Some(1), &json!(3)));

    let report = String::from_utf8(folder.read("out/report.jsonl")).unwrap();
    let lines: Vec<Value> = report.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.iter().map(|line| &line["ok"]).collect::<Vec<_>>(), [true, true, true, false]);
    let names = folder.names("out/Models");
    assert_eq!(names.iter().filter(|name| name.ends_with(".png")).count(), 1);
    for name in ["a.gltf", "b.glb.gltf", "b.gltf.gltf"] {
        assert_eq!(first_texel(&maquette::load(folder.path("out/Models").join(name)).unwrap()), Some([3, 20, 30, 255]));
    }
}

#[test]
fn fix_writes_a_valid_file_and_lists_its_changes() {
    let (folder, file) =
        (Folder::new(), Gltf::triangle().with("/nodes/0/rotation", json!([0, 0, 0, 0.5])).with("/samplers", json!([])));
    folder.put("a.gltf", file.text(Some("data.bin")));
    folder.put("data.bin", &file.binary);
    let report = folder.run("check a.gltf");
    assert_eq!(report.code, Some(1));
    assert_says(
        report.out,
        &["error[ROTATION_NON_UNIT]", "--> a.gltf: /nodes/0/rotation", "= help:", "a.gltf: 2 errors"],
    );

    let fixed = folder.run("check a.gltf --fix b.glb --json");
    let changes: Vec<Value> =
        fixed.json()["fixed"].as_array().unwrap().iter().map(|change| change["code"].clone()).collect();
    assert_eq!((fixed.code, changes), (Some(0), vec![json!("ROTATION_NON_UNIT"), json!("EMPTY_ENTITY")]));
    assert_eq!(errors(folder.read("b.glb")), [""; 0]);
}

#[test]
fn convert_never_writes_over_a_file_that_its_input_needs() {
    let (folder, file) = (Folder::new(), Gltf::triangle());
    folder.put("a.gltf", file.text(Some("data.glb")));
    folder.put("data.glb", &file.binary);
    for command in ["convert a.gltf data.glb --quantize", "check a.gltf --fix data.glb"] {
        let refused = folder.run(command);
        assert_eq!((refused.code, folder.names("")), (Some(2), vec!["a.gltf".into(), "data.glb".into()]));
        assert_says(refused.err, &["another name"]);
    }
    assert_eq!((folder.run("convert a.gltf data.gltf").code, folder.read("data.glb")), (Some(0), file.binary));
}

#[test]
fn an_obj_warns_of_vertex_colours_only_where_there_are_some() {
    let (folder, mut file) = (Folder::new(), Gltf::triangle());
    folder.put("plain.glb", file.glb());
    file.primitive()["attributes"]["COLOR_0"] = file.floats("VEC3", &TRIANGLE).into();
    folder.put("painted.glb", file.glb());
    let [plain, painted] = ["plain", "painted"].map(|name| folder.run(&format!("convert {name}.glb {name}.obj")));
    assert_eq!((plain.code, plain.err.as_str(), painted.code), (Some(0), "", Some(0)));
    assert_says(painted.err, &["warning", "meshes[0]", "vertex colours"]);
}

#[test]
fn no_command_writes_over_what_it_reads() {
    let (folder, model) = (Folder::new(), rich::model().glb());
    let kept = ["p/m/x.glb", "p/m/m/x.glb", "q/x.glb", "q/sub/x.glb", "walk.glb"];
    kept.into_iter().for_each(|name| _ = folder.put(name, &model));
    for command in ["convert p/m p", "convert q q/sub", "convert q/x.glb walk.glb --animations walk.glb"] {
        let outcome = folder.run(command);
        assert_eq!(outcome.code, Some(2), "{command}");
        assert_says(outcome.err, &["would write over"]);
    }
    assert!(kept.into_iter().all(|name| folder.read(name) == model));
    assert_eq!([0, 1].map(|_| folder.run("convert q q/out").code), [Some(0); 2]);

    folder.put("art/chair.glb", Gltf::textured(json!({ "uri": "chair.png" })).glb());
    folder.put("art/chair.png", swatch(5));
    for command in ["render", "bench"] {
        assert_says(folder.run(&format!("{command} art/chair.glb -o art/chair.png")).err, &["is one of its textures"]);
    }
    assert_eq!(folder.read("art/chair.png"), swatch(5));

    let numbered = [
        ("a.001.png", "render art/chair.glb -o art/a.png --views ring:2"),
        ("b.normals.png", "render art/chair.glb -o art/b.png --layers normals"),
        ("chair.glb.png", "render art -o art"),
    ];
    for (texture, command) in numbered {
        folder.put("art/chair.glb", Gltf::textured(json!({ "uri": texture })).glb());
        folder.put(&format!("art/{texture}"), swatch(5));
        assert_says(folder.run(command).err, &["is one of its textures"]);
        assert_eq!(folder.read(&format!("art/{texture}")), swatch(5));
    }
}

#[test]
fn an_fbx_whose_texture_is_cut_short_is_drawn_in_its_plain_colour() {
    let (folder, mut file) = (Folder::new(), crate::fbx_text::Fbx::default());
    let node = file.node("sign", 0, &[]);
    file.square(node, &[]);
    let material = file.material(node, "red", &[crate::fbx_text::vector("DiffuseColor", [1.0, 0.0, 0.0])]);
    file.texture(material, "DiffuseColor", "sign.png", &[]);
    folder.put("sign.fbx", file.to_text());
    folder.put("sign.png", &png(64, 64, |x, y| [x as u8, (x * y) as u8, 0, 255])[..200]);
    let said = folder.run("render sign.fbx --size 9x9 --show base-color --json").json();
    assert_eq!(
        said["findings"].as_array().unwrap().iter().map(|found| &found["code"]).collect::<Vec<_>>(),
        ["IMAGE_UNDECODABLE"]
    );
    let mut rgb = [0; 9 * 9 * 3];
    let decoder = png::Decoder::new(std::io::Cursor::new(folder.read("sign.fbx.png")));
    decoder.read_info().unwrap().next_frame(&mut rgb).unwrap();
    assert_eq!(rgb[40 * 3..][..3], [255, 0, 0]);
}
