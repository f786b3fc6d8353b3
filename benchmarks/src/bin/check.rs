//! Times `maquette check` beside the Khronos validator, as whole processes.

use std::path::Path;
use std::process::Command;

use maquette_benchmarks::{least_times, paths, time_process};

fn main() {
    let paths = paths(3, "check MAQUETTE NODE_MODULES MODEL... (after `npm install gltf-validator`)");
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scripts/khronos-validate.cjs");
    println!("| model | validator, ms | maquette, ms | ratio |\n|---|---|---|---|");
    for model in &paths[2..] {
        let peer = || time_process(Command::new("node").arg(&script).arg(model).env("NODE_PATH", &paths[1]));
        let ours = || time_process(Command::new(&paths[0]).args(["check", "--json"]).arg(model));
        let [peer, ours] = least_times(5, [&peer, &ours]);
        println!(
            "| {} | {peer:.0} | {ours:.1} | {:.1}x |",
            model.file_name().unwrap_or_default().display(),
            peer / ours
        );
    }
}
