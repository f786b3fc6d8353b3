//! Runs over a folder: what they resume, what they leave, and what they survive.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::fixture::*;
use crate::rich;

fn report(folder: &Folder, inner: &str) -> Vec<Value> {
    let text = String::from_utf8(folder.read(&format!("{inner}/report.jsonl"))).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn files(lines: &[Value]) -> Vec<&str> {
    lines.iter().map(|line| line["file"].as_str().unwrap()).collect()
}

/// A panorama of one colour, two pixels by one.
fn panorama(level: u8) -> Vec<u8> {
    [&b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 2\n"[..], &[level, level, level, 128].repeat(2)].concat()
}

/// Replaces a file by one that claims to be a day old, as unpacking an archive does.
fn put_old(folder: &Folder, name: &str, bytes: impl AsRef<[u8]>) {
    let file = File::options().write(true).open(folder.put(name, bytes)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(86_400)).unwrap();
}

#[test]
fn resuming_redoes_a_model_when_any_input_changes_or_appears() {
    let (folder, file) = (Folder::new(), Gltf::textured(json!({ "uri": "wood.png" })));
    folder.put("in/a/m.gltf", file.text(Some("m.bin")));
    folder.put("in/a/m.bin", &file.binary);
    folder.put("in/b/other.glb", Gltf::triangle().glb());
    folder.put("sky.hdr", panorama(100));
    let redone = || {
        let drawn = folder.run("render in -o drawn --size 8x8 --environment sky.hdr --resume --json").json();
        [&drawn["drawn"], &folder.run("convert in converted --resume --json").json()["converted"]]
            .map(|count| count.as_u64())
    };
    assert_eq!([redone(), redone()], [[Some(2); 2], [Some(0); 2]]);
    let changes = [
        ("in/a/textures/wood.png", swatch(1), [1, 1]),
        ("in/a/wood.png", swatch(2), [1, 1]),
        ("in/a/wood.png", swatch(3), [1, 1]),
        ("in/a/m.bin", file.binary.clone(), [1, 1]),
        ("in/b/other.glb", rich::model().glb(), [1, 1]),
        ("sky.hdr", panorama(200), [2, 0]),
        ("in/a/unrelated.png", swatch(4), [0, 0]),
    ];
    for (name, bytes, expected) in changes {
        put_old(&folder, name, bytes);
        assert_eq!(redone(), expected.map(Some), "{name}");
    }
    fs::remove_file(folder.path("in/a/wood.png")).unwrap();
    assert_eq!([redone(), redone()], [[Some(1); 2], [Some(0); 2]]);
}

#[test]
fn resuming_goes_by_the_values_of_the_options() {
    let folder = Folder::new();
    folder.put("in/a.glb", Gltf::triangle().glb());
    let drawn =
        |options: &str| folder.run(&format!("render in -o out --resume --json {options}")).json()["drawn"].clone();
    let spellings = ["--size 8x8 --layers mask,color", "--size 8 --fps 25.0 --format png --layers color --layers mask"];
    assert_eq!(spellings.map(drawn), [1, 0]);
    assert_eq!(report(&folder, "out")[0]["options"], "--layers color,mask --size 8x8");
}

#[test]
fn a_line_of_the_first_release_is_not_resumed_once_a_texture_is_newer() {
    let folder = Folder::new();
    folder.put("in/a.glb", Gltf::textured(json!({ "uri": "wood.png" })).glb());
    let done = r#"{"file":"a.glb","findings":[],"ms":9,"ok":true,"options":"--size 8x8","outputs":["a.glb.png"],"triangles":1,"version":1}"#;
    folder.put("out/report.jsonl", format!("{done}\n"));
    let drawn_at = folder.path("in/a.glb").metadata().unwrap().modified().unwrap() + Duration::from_millis(20);
    File::options().write(true).open(folder.put("out/a.glb.png", "stale")).unwrap().set_modified(drawn_at).unwrap();
    std::thread::sleep(Duration::from_millis(50));
    folder.put("in/wood.png", swatch(1));
    assert_eq!(folder.run("render in -o out --size 8x8 --resume --json").json()["drawn"], 1);
    assert_eq!(report(&folder, "out").len(), 1);
}

#[test]
fn a_second_run_keeps_other_lines_and_removes_its_own_stale_files() {
    let folder = Folder::new();
    let _ = ["one/a.glb", "two/b.glb"].map(|name| folder.put(name, rich::model().glb()));
    folder.run("render one -o out --size 8x8 --views ring:3 --layers color,depth");
    folder.run("convert two out");
    folder.run("render two -o out --size 8x8");
    assert_eq!(files(&report(&folder, "out")), ["a.glb", "b.glb", "b.glb"]);

    folder.put("out/a.glb.002.png", "retouched by hand");
    folder.run("render one -o out --size 8x8 --views sphere:1");
    let expected = ["a.glb.000.png", "a.glb.002.png", "a.glb.json", "b.glb", "b.glb.png", "report.jsonl"];
    assert_eq!(folder.names("out"), expected);
    assert_eq!(report(&folder, "out").len(), 3);
}

#[test]
fn fewer_frames_of_one_model_leave_none_of_the_earlier_ones() {
    let folder = Folder::new();
    folder.put("a.glb", rich::model().glb());
    let pictures = |options: &str| {
        assert_eq!(folder.run(&format!("render a.glb -o new/run.png --size 8x8{options}")).code, Some(0));
        folder.names("new").into_iter().filter(|name| !name.starts_with('.')).collect::<Vec<_>>()
    };
    assert_eq!(pictures(" --animate --frames 10 --layers color,mask").len(), 21);
    assert_eq!(pictures(" --animate --frames 2"), ["run.000.png", "run.001.png"]);
    assert_eq!(pictures(""), ["run.000.png", "run.001.png", "run.png"]);
}

#[test]
fn two_runs_at_once_leave_one_line_for_each_model() {
    let folder = Folder::new();
    let names: Vec<_> = (0..12).map(|number| format!("m{number:02}.glb")).collect();
    names.iter().for_each(|name| drop(folder.put(&format!("in/{name}"), Gltf::triangle().glb())));
    for (command, inner) in [("render in -o drawn --size 8x8", "drawn"), ("convert in converted", "converted")] {
        let codes = std::thread::scope(|scope| {
            [0, 1].map(|_| scope.spawn(|| folder.run(command).code)).map(|run| run.join().unwrap())
        });
        assert_eq!((codes, files(&report(&folder, inner))), ([Some(0); 2], names.iter().map(String::as_str).collect()));
    }
}

#[cfg(unix)]
#[test]
fn a_failed_write_costs_the_report_no_line() {
    let folder = Folder::new();
    (0..12).for_each(|number| drop(folder.put(&format!("in/m{number}.glb"), Gltf::triangle().glb())));
    folder.run("render in -o out --size 1x1");
    let before = folder.read("out/report.jsonl");
    // Files may grow to 512 bytes: enough for a picture, but not for the report.
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" render in -o out --size 1x1 --shard 1/12";
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", script, env!("CARGO_BIN_EXE_maquette")]).current_dir(folder.path(""));
    let said = limited.env("MESA_SHADER_CACHE_DISABLE", "true").output().unwrap();
    assert_says(String::from_utf8_lossy(&said.stderr), &["report.jsonl", "cannot be written"]);
    assert_eq!(folder.read("out/report.jsonl"), before);
}

#[cfg(unix)]
#[test]
fn a_pipe_is_a_failed_line_and_unread_formats_are_counted() {
    let folder = Folder::new();
    folder.put("in/a.glb", Gltf::triangle().glb());
    let _ = ["b.dae", "c.DAE", "d.blend", "notes.txt"].map(|name| folder.put(&format!("in/{name}"), "text"));
    assert!(std::process::Command::new("mkfifo").arg(folder.path("in/p.glb")).status().unwrap().success());
    for command in ["convert in out", "check in -o out", "render in -o out --size 8x8"] {
        let counts = folder.run(&format!("{command} --json")).json();
        assert_eq!([&counts["failed"], &counts["unread"]], [1, 3], "{command}");
        let outcome = folder.run(command);
        assert_says(outcome.err + &outcome.out, &["p.glb: is not a regular file", "1 .blend, 2 .dae"]);
    }
}

#[test]
fn check_takes_a_folder() {
    let folder = Folder::new();
    folder.put("in/good.glb", Gltf::triangle().glb());
    folder.put("in/bad.glb", Gltf::triangle().with("/nodes/0/rotation", json!([0, 0, 0, 0.5])).glb());
    let outcome = folder.run("check in --json");
    let errors: Vec<_> = outcome.json()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|found| found["severity"] == "error")
        .cloned()
        .collect();
    let bad = json!(std::path::Path::new("in").join("bad.glb"));
    assert_eq!((outcome.code, errors.len(), &errors[0]["file"]), (Some(1), 1, &bad));
    assert_eq!(folder.names(""), ["in"]);
    folder.run("check in -o out");
    assert_eq!(report(&folder, "out").iter().map(|line| &line["ok"]).collect::<Vec<_>>(), [false, true]);
}

/// A model whose mapped buffer is cut short after it is loaded, while the command waits for a file of clips in a pipe.
#[cfg(unix)]
#[test]
fn an_input_that_is_cut_short_is_an_error_and_not_a_signal() {
    use std::io::Write;
    let (folder, mut file) = (Folder::new(), rich::model());
    let positions = file.floats("VEC3", &vec![0.5; 3 << 16]);
    file.show(json!({ "attributes": { "POSITION": positions }, "mode": 0 }));
    assert!(std::process::Command::new("mkfifo").arg(folder.path("clips.glb")).status().unwrap().success());
    for command in ["convert in/a.glb out.glb", "convert in out --jobs 1"] {
        let model = folder.put("in/a.glb", file.glb());
        let outcome = std::thread::scope(|scope| {
            let running = scope.spawn(|| folder.run(&format!("{command} --json --animations clips.glb")));
            let mut pipe = File::options().write(true).open(folder.path("clips.glb")).unwrap();
            File::options().write(true).open(model).unwrap().set_len(16).unwrap();
            pipe.write_all(&rich::model().glb()).unwrap();
            drop(pipe);
            running.join().unwrap()
        });
        assert_eq!((outcome.code, &outcome.json()["ok"]), (Some(1), &json!(false)), "{command}");
        assert_says(outcome.err, &["a.glb", "cut short"]);
    }
    assert_eq!((folder.path("out.glb").exists(), folder.names("out")), (false, vec!["report.jsonl".into()]));
    assert_eq!(report(&folder, "out")[0]["error"]["code"], "INPUT_CHANGED");
}

#[test]
fn the_frames_of_an_interrupted_job_and_of_another_format_are_removed_too() {
    use std::ops::ControlFlow;
    let (folder, mut options) = (Folder::new(), maquette::RenderOptions::default());
    let model = folder.put("a.glb", rich::model().glb());
    (options.size, options.animate, options.frames) = ([8; 2], true, Some(10));
    let stop = |progress: maquette::Progress| {
        if progress.done == 5 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    assert!(maquette::render_file(model, folder.path("new/run.png"), &options, stop).is_err());
    let pictures = |output: &str, frames: u32| {
        folder.run(&format!("render a.glb -o new/{output} --size 8x8 --animate --frames {frames}"));
        folder.names("new").into_iter().filter(|name| !name.starts_with('.')).collect::<Vec<_>>()
    };
    assert_eq!(pictures("run.jpg", 2).len(), 7);
    assert_eq!(pictures("run.png", 1), ["run.000.jpg", "run.000.png", "run.001.jpg"]);
    assert_eq!(pictures("run.jpg", 1), ["run.000.jpg", "run.000.png"]);
}

#[test]
fn a_line_of_the_first_release_does_not_vouch_for_a_picture_that_was_edited_since() {
    let folder = Folder::new();
    folder.put("in/a.glb", Gltf::triangle().glb());
    let outputs = ["a.glb.000.png", "a.glb.001.png", "a.glb.002.png"];
    let line = json!({ "file": "a.glb", "ok": true, "options": "--views ring:3", "outputs": outputs, "version": 1 });
    outputs.iter().for_each(|name| put_old(&folder, &format!("out/{name}"), "drawn"));
    put_old(&folder, "out/report.jsonl", format!("{line}\n"));
    folder.put("out/a.glb.002.png", "retouched by hand");
    folder.run("render in -o out --size 8x8 --views ring:1");
    assert_eq!(folder.names("out"), ["a.glb.000.png", "a.glb.002.png", "a.glb.json", "report.jsonl"]);
}

#[cfg(unix)]
#[test]
fn resuming_notices_another_file_behind_the_same_name() {
    let folder = Folder::new();
    folder.put("in/a.glb", Gltf::textured(json!({ "uri": "wood.png" })).glb());
    let _ = [("one/sky.hdr", panorama(100)), ("two/sky.hdr", panorama(200)), ("wood.png", swatch(1))]
        .map(|(name, bytes)| folder.put(name, bytes));
    let drawn = |inside: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_maquette"));
        command.args("render ../in -o ../out --size 8x8 --environment sky.hdr --resume --json".split(' '));
        let said = command.current_dir(folder.path(inside)).output().unwrap();
        serde_json::from_slice::<Value>(&said.stdout).unwrap()["drawn"].clone()
    };
    std::os::unix::fs::symlink("../wood.png", folder.path("in/wood.png")).unwrap();
    assert_eq!(drawn("one"), 1);
    fs::remove_file(folder.path("in/wood.png")).unwrap();
    folder.put("in/wood.png", swatch(2));
    assert_eq!(["one", "one", "two", "two"].map(drawn), [1, 0, 1, 0]);
}
