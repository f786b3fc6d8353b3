//! Times a whole process that converts a USDZ to GLB, beside Blender's import of it with no start-up.

use std::path::Path;
use std::process::Command;

use maquette_benchmarks::{Reading, paths};

fn main() {
    let paths = paths(3, "usdz MAQUETTE PYTHON MODEL.usdz... (after `pip install bpy`)");
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("peers/import-model.py");
    let scratch = tempfile::tempdir().expect("there is a temporary folder");
    println!("| model | MB | Blender, ms | CPU ms | maquette, ms | CPU ms | ratio |\n|---|---|---|---|---|---|---|");
    for model in &paths[2..] {
        let round = |_| {
            let peer = Reading::printed_by(Command::new(&paths[1]).arg(&script).arg("blender").arg(model));
            let glb = scratch.path().join("out.glb");
            let ours = Reading::of_process(Command::new(&paths[0]).arg("convert").arg(model).arg(&glb));
            std::fs::remove_file(glb).expect("the GLB was written");
            [peer, ours]
        };
        let fastest = (0..5).map(round).reduce(|a, b| [a[0].faster(b[0]), a[1].faster(b[1])]);
        let [peer, ours] = fastest.expect("there is a round");
        println!(
            "| {} | {:.2} | {:.0} | {:.0} | {:.1} | {:.1} | {:.1}x |",
            model.file_name().unwrap_or_default().display(),
            model.metadata().map_or(0, |file| file.len()) as f64 / 1e6,
            peer.ms,
            peer.cpu_ms,
            ours.ms,
            ours.cpu_ms,
            peer.ms / ours.ms
        );
    }
}
