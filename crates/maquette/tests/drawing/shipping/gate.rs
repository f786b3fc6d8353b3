//! `check` as a gate, and which models a folder run takes.

use std::io::Write;

use super::*;
use crate::commands::{names, said};

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n";

fn check(folder: &Path, rules: &str, more: &str, code: i32) -> std::process::Output {
    std::fs::write(folder.join("rules.toml"), rules).unwrap();
    run(folder, &format!("check --rules rules.toml {more}"), code)
}

#[test]
fn each_budget_passes_at_its_limit_and_fails_past_it() {
    let mut data = worm().edit();
    let mut map = photograph(&mut data, 16, |_| 255);
    map.transform.scale = [2.0; 2];
    data.materials[0].set_texture(Slot::BaseColor, Some(map));
    let kept = folder_with(&data.build().unwrap());
    let (folder, bytes) = (kept.path(), kept.path().join("cube.glb").metadata().unwrap().len());
    for (name, enough, too_little) in [
        ("bytes", &*bytes.to_string(), &*(bytes - 1).to_string()),
        ("triangles", "2304", "\"2.3K\""),
        ("draws", "1", "0"),
        ("joints", "4", "3"),
        ("texture-size", "16", "15"),
        ("gpu-bytes", "\"1 MB\"", "\"10k\""),
        ("max-size", "[0.4, 2, 0.4]", "[1, 1.9, 1]"),
        ("min-size", "[0, 2, 0]", "[0.5, 0, 0]"),
        ("extensions", "[\"KHR_*\"]", "[\"KHR_materials_*\"]"),
    ] {
        check(folder, &format!("\u{feff}[budgets]\r\n{name} = {enough}\r\n"), "cube.glb", 0);
        let findings = json(&check(folder, &format!("[budgets]\n{name} = {too_little}"), "cube.glb --json", 1).stdout)
            ["findings"]
            .take();
        assert!(
            findings[0]["message"].as_str().unwrap().contains(name) && findings[1]["severity"] != "error",
            "{findings}"
        );
    }
}

#[test]
fn a_mistake_in_the_rules_is_named_with_its_line() {
    let folder = folder_with(&worm());
    for (rules, words) in [
        ("[budgets]\nbytes = 1\ntriangels = 5", ["line 3", "triangels"]),
        ("[budgets]\nbytes = \"1,5M\"", ["line 2", "2.5M"]),
        ("\n[severity]\nIMAGE_MISING = \"off\"", ["line 3", "IMAGE_MISING"]),
        ("[severity]\nIMAGE_MISSING = \"fatal\"", ["line 2", "warning"]),
        ("[budgets", ["line 1", "rules.toml"]),
    ] {
        for inputs in ["cube.glb", "."] {
            let message = said(&check(folder.path(), rules, inputs, 2));
            assert!(words.iter().all(|word| message.contains(word)), "{message}");
        }
    }
}

#[test]
fn a_missing_texture_fails_unless_the_rules_say_otherwise_and_is_said_once() {
    let kept = folder_with(&swatch(|_| matte(RED)));
    let folder = kept.path();
    std::fs::create_dir(folder.join("my art")).unwrap();
    std::fs::write(folder.join("my art/m.mtl"), "newmtl m\nmap_Kd gone.png\n").unwrap();
    ["a", "b", "c"].into_iter().for_each(|name| {
        std::fs::write(folder.join(format!("my art/{name}.obj")), format!("mtllib m.mtl\nusemtl m\n{TRIANGLE}"))
            .unwrap()
    });
    run(&folder.join("my art"), "check a.obj", 1);
    let lenient = "[severity]\nimage_missing = \"Warning\"";
    let output = check(folder, lenient, ".", 0);
    assert_eq!(String::from_utf8_lossy(&output.stdout).matches("warning[IMAGE_MISSING]").count(), 1);
    assert!(said(&output).contains("2 more models have IMAGE_MISSING"));
    check(folder, lenient, ". --deny warnings", 1);

    let output = crate::commands::command(folder, "check cube.glb --sarif").arg("my art").output().unwrap();
    let log = json(&output.stdout);
    let results = log["runs"][0]["results"].as_array().unwrap().iter().filter(|result| result["level"] == "error");
    let files: Vec<_> = results
        .map(|result| result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap())
        .collect();
    assert_eq!(
        (output.status.code(), &log["version"], files),
        (Some(1), &"2.1.0".into(), vec!["my%20art/a.obj", "my%20art/b.obj", "my%20art/c.obj"])
    );
}

#[test]
fn a_folder_run_takes_every_model_of_an_archive_and_only_the_formats_asked_for() {
    let kept = TempDir::new().unwrap();
    let (folder, (glb, _)) = (kept.path(), Writer::new().to_glb(&worm()).unwrap());
    std::fs::create_dir(folder.join("in")).unwrap();
    let archives: [(&str, &[&str]); 3] =
        [("pack", &["glb/worm.glb", "obj/worm.obj", "obj/leaf.obj"]), ("one", &["x.obj"]), ("notes", &["read.me"])];
    for (name, entries) in archives {
        let mut zip = zip::ZipWriter::new(std::fs::File::create(folder.join(format!("in/{name}.zip"))).unwrap());
        for entry in entries {
            zip.start_file(entry, zip::write::SimpleFileOptions::DEFAULT).unwrap();
            zip.write_all(if entry.ends_with("glb") { &glb } else { TRIANGLE.as_bytes() }).unwrap();
        }
        zip.finish().unwrap();
    }
    std::fs::write(folder.join("in/loose.glb"), &glb).unwrap();
    let converted =
        |more: &str| json(&run(folder, &format!("convert in --json --resume {more}"), 0).stdout)["converted"].take();
    assert_eq!([converted("all"), converted("all"), converted("some --only .OBJ,stl")], [4, 0, 3]);
    assert_eq!(
        [names(&folder.join("all/pack_zip/glb")), names(&folder.join("all/pack_zip/obj"))],
        [["worm.glb"], ["leaf.glb"]]
    );
    assert_eq!(names(&folder.join("some")), ["one.glb", "pack_zip", "report.jsonl"]);
}

#[test]
fn models_of_one_name_in_an_archive_are_all_taken_and_diff_finds_their_results() {
    let (kept, (glb, _)) = (TempDir::new().unwrap(), Writer::new().to_glb(&swatch(|_| matte(RED))).unwrap());
    let folder = kept.path();
    std::fs::create_dir(folder.join("in")).unwrap();
    let mut zip = zip::ZipWriter::new(std::fs::File::create(folder.join("in/pack.zip")).unwrap());
    for entry in ["box/model.glb", "box/model.obj", "tree/model.obj"] {
        zip.start_file(entry, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut zip, if entry.ends_with("glb") { &glb } else { TRIANGLE.as_bytes() }).unwrap();
    }
    zip.finish().unwrap();
    run(folder, "convert in all --lods 1 --lod-files", 0);
    assert_eq!(json(&run(folder, "diff in all --json", 0).stdout)["models"].as_array().unwrap().len(), 2);
    run(folder, "convert in some --only obj", 0);
    let triangles = |name: &str| Statistics::of(&load(folder.join(name)).unwrap()).triangles;
    assert_eq!(
        ["all/pack_zip/box/model.glb", "some/pack_zip/box/model.glb", "all/pack_zip/tree/model.glb"].map(triangles),
        [2, 1, 1]
    );
}
