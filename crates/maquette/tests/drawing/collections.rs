//! `render` on a folder or a list.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use serde_json::Value;
use tempfile::TempDir;

use crate::commands::{command, frames, json, run, sliding_cube};
use crate::fixtures::*;

/// A path that a page must escape, then the start of its text there, and its URL. Windows allows no `<` in a name.
const ODD: [&str; 3] = match cfg!(windows) {
    true => ["b &é/deep/Box.MAQ", "b &amp;é/deep", "b%20%26%C3%A9/deep/Box.MAQ"],
    false => ["b <é>/deep/Box.MAQ", "b &lt;é&gt;/deep", "b%20%3C%C3%A9%3E/deep/Box.MAQ"],
};
const GOOD: [&str; 3] = ["a/Box.glb", "a/Box.gltf", ODD[0]];

fn collection() -> TempDir {
    let folder = TempDir::new().unwrap();
    for name in GOOD {
        let path = folder.path().join("in").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        Writer::new().save(&sliding_cube(), path).unwrap();
    }
    std::fs::write(folder.path().join("in/notes.txt"), "not a model").unwrap();
    folder
}

/// Each line's file and whether it was drawn, sorted, then the lines themselves.
fn report(folder: &Path) -> (Vec<(String, bool)>, Vec<Value>) {
    let text = std::fs::read_to_string(folder.join("out/report.jsonl")).unwrap();
    let mut lines: Vec<Value> = text.lines().map(|line| json(line.as_bytes())).collect();
    lines.sort_by_key(|line| line["file"].to_string());
    assert!(lines.iter().all(|line| line["version"] == 1));
    (lines.iter().map(|line| (line["file"].as_str().unwrap().into(), line["ok"] == true)).collect(), lines)
}

fn all_good_and(others: &[(&str, bool)]) -> Vec<(String, bool)> {
    let mut all: Vec<_> = GOOD
        .iter()
        .map(|&name| (name, true))
        .chain(others.iter().copied())
        .map(|(name, ok)| (name.into(), ok))
        .collect();
    all.sort();
    all
}

#[test]
fn a_bad_model_is_a_line_of_the_report_and_the_rest_are_drawn() {
    let folder = collection();
    std::fs::write(folder.path().join("in/a/Bad.glb"), "glTF\x02").unwrap();
    let output = run(folder.path(), "render in -o out --size 32x32 --page --json", 1);
    assert_eq!(["drawn", "failed"].map(|key| json(&output.stdout)[key].as_u64()), [Some(3), Some(1)]);
    let (files, lines) = report(folder.path());
    assert_eq!(files, all_good_and(&[("a/Bad.glb", false)]));
    assert!(lines[0]["error"]["file"].as_str().unwrap().ends_with("Bad.glb"));
    assert!(GOOD.iter().all(|name| frames(&folder.path().join(format!("out/{name}.png")))[0][16 * 32 + 16][1] < 60));

    let page = std::fs::read_to_string(folder.path().join("out/index.html")).unwrap();
    assert!(page.contains(ODD[1]) && page.contains(&format!("src=\"{}.png\"", ODD[2])));
    assert!(!page.contains("<é>") && !page.contains("&é"));
}

#[test]
fn resuming_draws_only_what_a_kill_left_undone() {
    let folder = collection();
    let (out, line) = (folder.path().join("out"), "render in -o out --size 8x8 --jobs 1 --json");
    run(folder.path(), line, 0);
    let text = std::fs::read(out.join("report.jsonl")).unwrap();
    std::fs::write(out.join("report.jsonl"), &text[..text.len() - 9]).unwrap();
    let picture_of = |line: &[u8]| out.join(json(line)["outputs"][0].as_str().unwrap());
    let pictures: Vec<_> = text.split(|&byte| byte == b'\n').take(2).map(picture_of).collect();
    std::fs::write(&pictures[0], "kept").unwrap();
    std::fs::remove_file(&pictures[1]).unwrap();

    let output = run(folder.path(), &format!("{line} --resume"), 0);
    assert_eq!(["drawn", "skipped"].map(|key| json(&output.stdout)[key].as_u64()), [Some(2), Some(1)]);
    assert_eq!((report(folder.path()).0, std::fs::read(&pictures[0]).unwrap()), (all_good_and(&[]), b"kept".to_vec()));
    assert!(pictures[1].exists());
    // A power cut can leave a picture empty.
    std::fs::write(&pictures[1], "").unwrap();
    assert_eq!(json(&run(folder.path(), &format!("{line} --resume"), 0).stdout)["drawn"], 1);

    run(folder.path(), &format!("{line} --adapter nonesuch"), 1);
    assert_eq!(report(folder.path()).0, all_good_and(&[]));
    assert_eq!(json(&run(folder.path(), &format!("{line} --resume --format jpg"), 0).stdout)["drawn"], 3);
}

#[test]
fn resuming_takes_options_in_any_spelling_and_draws_a_changed_model_again() {
    let folder = collection();
    let drawn = |options: &str| {
        json(&run(folder.path(), &format!("render in -o out --resume --json {options}"), 0).stdout)["drawn"].clone()
    };
    assert_eq!([drawn("--size 8x8 --samples 1"), drawn("--samples=1 --size 8x8")], [3, 0]);
    let model = std::fs::File::options().write(true).open(folder.path().join("in").join(GOOD[0])).unwrap();
    model.set_modified(std::time::SystemTime::now()).unwrap();
    assert_eq!([drawn("--size 8x8 --samples 1"), drawn("--size 8x8 --samples 4")], [1, 3]);
}

#[test]
fn shards_draw_each_model_once_between_them() {
    let folder = collection();
    run(folder.path(), "render in -o out --size 8x8 --shard 1/2", 0);
    assert_eq!(report(folder.path()).0.len(), 2);
    run(folder.path(), "render in -o out --size 8x8 --shard 2/2", 0);
    assert_eq!(report(folder.path()).0, all_good_and(&[]));
}

#[test]
fn a_list_comes_from_standard_input_and_cannot_lead_out_of_the_output() {
    let folder = collection();
    let mut child = command(&folder.path().join("in/a"), "render --list - -o ../../out --size 8x8")
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all("\u{feff}Box.glb\r\n\r\n\"../a/Box.gltf\"\r\n./Box.glb".as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(report(folder.path()).0, [("../a/Box.gltf".into(), true), ("Box.glb".into(), true)]);
    assert!(folder.path().join("out/__/a/Box.gltf.png").exists());
}

/// Adds a model that takes minutes to draw: 3,000 layers of a picture's size, seen through each other.
#[cfg(target_os = "linux")]
fn add_slow_model(folder: &Path) {
    let fog = scene(|data| {
        let mesh = mesh(data, square(), with_alpha(matte([1.0, 1.0, 1.0, 0.01]), AlphaMode::Blend));
        for layer in 0..3000 {
            let mut node = Node::with_mesh(mesh, at([0.0, 0.0, layer as f32 * 1e-6], 1.0));
            node.light = Some(data.add(Light::new(LightKind::Directional, 0.001)));
            data.add(node);
        }
    });
    Writer::new().save(&fog, folder.join("in/a/Fog.glb")).unwrap();
}

#[cfg(target_os = "linux")]
fn workers_of(parent: u32) -> String {
    std::fs::read_to_string(format!("/proc/{parent}/task/{parent}/children")).unwrap_or_default()
}

#[cfg(target_os = "linux")]
#[test]
fn a_model_that_takes_too_long_is_given_up_on() {
    let folder = collection();
    add_slow_model(folder.path());
    run(folder.path(), "render in -o out --size 128x128 --shadows off --time-limit 8 --jobs 1 --adapter llvmpipe", 1);
    let (files, lines) = report(folder.path());
    assert_eq!(files, all_good_and(&[("a/Fog.glb", false)]));
    assert!(lines[2]["error"]["message"].as_str().unwrap().contains("time limit of 8 s"), "{}", lines[2]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_crash_is_blamed_on_the_model_that_was_being_drawn() {
    let folder = collection();
    add_slow_model(folder.path());
    // The largest is drawn first and then the smallest, so once three are reported, the slow one is being drawn.
    let mut padded = std::fs::OpenOptions::new().append(true).open(folder.path().join("in/a/Box.gltf")).unwrap();
    padded.write_all(&vec![b' '; 4 << 20]).unwrap();
    let mut parent =
        command(folder.path(), "render in -o out --size 128x128 --shadows off --jobs 1 --adapter llvmpipe")
            .spawn()
            .unwrap();
    let lines =
        || std::fs::read_to_string(folder.path().join("out/report.jsonl")).map_or(0, |text| text.lines().count());
    while lines() < 3 && parent.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    assert!(
        std::process::Command::new("sh")
            .arg("-c")
            .arg(format!("kill -KILL {}", workers_of(parent.id())))
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(parent.wait().unwrap().code(), Some(1));
    let (files, lines) = report(folder.path());
    assert_eq!(files, all_good_and(&[("a/Fog.glb", false)]));
    assert!(lines[2]["error"]["message"].as_str().unwrap().contains("SIGKILL"), "{}", lines[2]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_worker_ends_when_its_parent_is_killed() {
    let folder = collection();
    add_slow_model(folder.path());
    let mut parent =
        command(folder.path(), "render in -o out --size 512x512 --shadows off --jobs 4 --adapter llvmpipe")
            .spawn()
            .unwrap();
    let pause = || std::thread::sleep(std::time::Duration::from_millis(50));
    // The slow model is the largest, so it is among the first that the worker is given.
    let is_working = |worker: &str| {
        std::fs::read_to_string(format!("/proc/{worker}/maps")).is_ok_and(|maps| maps.contains("Fog.glb"))
    };
    let worker = loop {
        let worker = workers_of(parent.id()).trim().to_owned();
        if !worker.is_empty() && is_working(&worker) {
            break worker;
        }
        assert!(parent.try_wait().unwrap().is_none());
        pause();
    };
    parent.kill().and_then(|()| parent.wait()).unwrap();
    let has_ended = (0..200).any(|_| {
        pause();
        !is_working(&worker)
    });
    assert!(has_ended && !folder.path().join("out/a/Fog.glb.png").exists());
}
