//! No command, option, choice or JSON field that is recorded in `interface/` is lost or changed.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::fixture::{Folder, Gltf, assert_says};
use crate::{REPOSITORY, rich};

/// `RECORD=1` adds what is new. A line goes only by hand, as docs/contributing.md says.
fn hold_to(name: &str, present: &BTreeSet<String>) {
    let path = Path::new(REPOSITORY).join("interface").join(name);
    let recorded: BTreeSet<String> = fs::read_to_string(&path).unwrap().lines().map(String::from).collect();
    let lost: Vec<_> = recorded.difference(present).collect();
    assert!(lost.is_empty(), "users rely on these, which are gone or changed: {lost:#?}");
    if std::env::var_os("RECORD").is_some() {
        fs::write(path, present.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
    } else {
        let new: Vec<_> = present.difference(&recorded).collect();
        assert!(new.is_empty(), "if these are to be kept for good, run this test with RECORD=1: {new:#?}");
    }
}

/// Each command; and for each option its names, whether it takes a value, its choices and its default.
pub fn options() -> BTreeSet<String> {
    let folder = Folder::new();
    let overview = folder.run("--help").out;
    let listed = overview.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap().lines();
    let commands = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let mut lines = BTreeSet::new();
    for command in commands.filter(|command| *command != "help") {
        lines.insert(command.to_owned());
        let help = folder.run(&format!("{command} -h")).out;
        for entry in help.replace("\n      --", "\n  --").split("\n  -").skip(1) {
            let entry = format!("-{}", entry.split("\n\n").next().unwrap());
            let usage = entry.split("  ").next().unwrap().trim();
            let entry = entry.split_whitespace().collect::<Vec<_>>().join(" ");
            let noted = |label| entry.split(label).nth(1).map(|rest: &str| rest.split(']').next().unwrap());
            for name in usage.split([' ', ',']).filter(|word| word.starts_with('-')) {
                let option = format!("{command} {}", name.trim_end_matches('.'));
                lines.insert(format!("{option} takes {}", if usage.contains('<') { "a value" } else { "nothing" }));
                let choices = noted("[possible values: ").into_iter().flat_map(|choices| choices.split(", "));
                lines.extend(choices.map(|choice| format!("{option} may be {choice}")));
                // Those of several words are descriptions, which may be reworded.
                lines.extend(
                    noted("[default: ")
                        .filter(|default| !default.contains(' '))
                        .map(|default| format!("{option} defaults to {default}")),
                );
                lines.insert(option);
            }
        }
    }
    lines
}

#[test]
fn options_stay() {
    hold_to("options.txt", &options());
}

fn add_fields(path: &str, value: &Value, lines: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "text",
        Value::Array(items) => {
            items.iter().for_each(|item| add_fields(&format!("{path}[]"), item, lines));
            "list"
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| add_fields(&format!("{path}.{key}"), field, lines));
            "object"
        }
    };
    lines.insert(format!("{path}: {kind}"));
}

#[test]
fn json_fields_stay() {
    let folder = Folder::new();
    let flawed = rich::model().with("/nodes/2/rotation", json!([0, 0, 0, 0.5]));
    folder.put("in/a.glb", flawed.glb());
    folder.put("known.glb", rich::known_model().with("/nodes/2/rotation", json!([0, 0, 0, 0.5])).glb());
    folder.put("in/bad.glb", Gltf::triangle().with("/accessors/0/count", 9.into()).glb());
    folder.put("b.glb", rich::model().with("/nodes/0/translation", json!([0, 3, 0])).glb());
    folder.put("c.glb", Gltf::triangle().with("/nodes/0/name", "only".into()).glb());
    let runs = [
        ("failure", "info in/bad.glb"),
        ("info", "info in/a.glb --channels"),
        ("check", "check in/a.glb"),
        ("check --fix", "check in/a.glb --fix fixed.glb"),
        ("check FOLDER", "check in"),
        ("convert", "convert known.glb small.glb --optimize"),
        ("convert FOLDER", "convert in converted"),
        ("convert --preset", "convert known.glb shipped.glb --preset web --max-bytes 1M"),
        ("diff FOLDER", "diff in converted"),
        ("diff", "diff in/a.glb b.glb --pictures"),
        ("render", "render in/a.glb --size 32x32 --views ring:1 --layers color,depth,ids -o set.png"),
        ("render FOLDER", "render in -o drawn --size 32x32"),
        ("pick", "pick c.glb 10 20 --size 32x32"),
        ("bench", "bench c.glb --frames 2 --size 32x32"),
    ];
    let mut lines = BTreeSet::new();
    for (name, command) in runs {
        add_fields(&format!("{name} $"), &folder.run(&format!("{command} --json")).json(), &mut lines);
    }
    let files = [
        ("dataset", "set.json"),
        ("convert report", "converted/report.jsonl"),
        ("render report", "drawn/report.jsonl"),
    ];
    for (name, file) in files {
        for value in serde_json::Deserializer::from_slice(&folder.read(file)).into_iter() {
            add_fields(&format!("{name} $"), &value.unwrap(), &mut lines);
        }
    }
    hold_to("json.txt", &lines);
}

#[test]
fn a_version_1_report_is_resumed() {
    let folder = Folder::new();
    ["in/a.glb", "in/b.glb"].into_iter().for_each(|name| _ = folder.put(name, Gltf::triangle().glb()));
    let done = r#"{"file":"a.glb","findings":[],"ms":9,"ok":true,"options":"--size 8x8","outputs":["a.glb.png"],"triangles":1,"version":1}"#;
    folder.put("out/report.jsonl", format!("{done}\n"));
    folder.put("out/a.glb.png", "as it was");
    let counts = folder.run("-q render in -o out --size 8x8 --resume --json").json();
    assert_eq!([&counts["skipped"], &counts["drawn"]], [1, 1]);
    assert!(
        folder.read("out/report.jsonl").starts_with(done.as_bytes()) && folder.read("out/a.glb.png") == b"as it was"
    );
}

#[test]
fn quiet_keeps_only_errors_and_verbose_adds_notes() {
    let folder = Folder::new();
    folder.put("a.glb", Gltf::textured(json!({ "uri": "gone.png" })).glb());
    let [usual, quiet] = ["convert a.glb b.glb", "convert a.glb b.glb --quiet"].map(|command| folder.run(command));
    assert_says(usual.err + &usual.out, &["warning: a.glb", "wrote b.glb"]);
    assert_eq!((quiet.code, quiet.err + &quiet.out), (Some(0), String::new()));
    assert_says(folder.run("-q info gone.glb").err, &["error: gone.glb"]);
    assert_says(folder.run("render a.glb --size 8x8 -v").err, &["note: drawing with"]);
    assert!(!folder.run("render a.glb --size 8x8").err.contains("note:"));
}

#[test]
fn completions_and_man_pages_hold_the_options() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_says(folder.run(&format!("completions {shell}")).out, &["convert", "max-texture-size"]);
    }
    assert_eq!(folder.run("man pages").code, Some(0));
    assert_says(String::from_utf8_lossy(&folder.read("pages/maquette.1")), &["maquette\\-render(1)"]);
    assert_says(String::from_utf8_lossy(&folder.read("pages/maquette-render.1")), &["\\-\\-ground", "\\-\\-quiet"]);
}
