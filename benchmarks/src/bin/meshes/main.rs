//! Times reading OBJ, STL and PLY files of 200 MB, beside tobj, stl_io, ply-rs-bw and trimesh.
//!
//! Each reading has a process of its own, so that it pays for its page faults and its peak memory can be measured.

mod files;
mod readers;

use std::path::Path;
use std::process::Command;

use maquette_benchmarks::{Reading, fastest_readings, paths};

fn main() {
    let paths = paths(2, "meshes FOLDER PYTHON [FILE_NAME...] (after `pip install trimesh`; the files go in FOLDER)");
    if paths[0] == Path::new("--read") {
        return println!("{}", readers::read(&paths[1].to_string_lossy(), &paths[2]).to_json());
    }
    let (folder, python, chosen) = (&paths[0], &paths[1], &paths[2..]);
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("peers/import-model.py");
    let this = std::env::current_exe().expect("the program has a path");

    println!("| file | triangles | reader | ms | CPU ms | ratio | peak MB | peak / scene |");
    println!("|---|---|---|---|---|---|---|---|");
    for file in files::ALL.iter().filter(|file| chosen.is_empty() || chosen.iter().any(|name| name == file.name)) {
        let path = file.generate(folder).expect("the file can be written");
        let names = [&["maquette", "maquette, read"], file.peers].concat();
        let mut commands = Vec::from_iter(names.iter().map(|&name| {
            let mut command = Command::new(if name == "trimesh" { python } else { &this });
            command.arg(if name == "trimesh" { &script } else { Path::new("--read") }).arg(name).arg(&path);
            command
        }));
        let readings = fastest_readings(3, &mut commands);
        let ours = &readings[0];
        let mut start = format!("{} | {:.1}M", file.name, ours.triangles as f64 / 1e6);
        for (name, Reading { ms, cpu_ms, peak_bytes, scene_bytes, triangles }) in names.iter().zip(&readings) {
            assert_eq!(*triangles, ours.triangles, "{name} read another mesh from {}", file.name);
            let (ratio, peak) = (ms / ours.ms, *peak_bytes as f64);
            let share = scene_bytes.map_or(String::new(), |scene| format!("{:.2}", peak / scene as f64));
            println!("| {start} | {name} | {ms:.0} | {cpu_ms:.0} | {ratio:.1}x | {:.0} | {share} |", peak / 1e6);
            start = "|".into();
        }
    }
}
