//! `maquette pick`.

use std::path::PathBuf;
use std::process::ExitCode;

use maquette::{Error, Picked, RenderJob};
use serde_json::json;

use crate::cli::args::picture::PictureArgs;
use crate::cli::{terminal, truncation};

/// Report the object at a pixel of the rendered picture
#[derive(clap::Args)]
#[command(after_help = "Example:\n  maquette pick robot.glb 400 300 --clip Wave --time 0.5")]
pub struct Args {
    /// The model
    file: PathBuf,
    /// Pixels from the left
    x: u32,
    /// Pixels from the top
    y: u32,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    picture: PictureArgs,
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    truncation::guard(&args.file, args.json, 1);
    let mut job = RenderJob::open(&args.file, &args.picture.options()?)?;
    terminal::warn(args.file.display(), job.findings());
    terminal::detail(format_args!("drawing with {}", job.adapter()));
    let hit = job.pick([args.x, args.y])?;
    match (args.json, hit) {
        (true, hit) => terminal::print_json(&json!({ "ok": true, "hit": hit })),
        (false, Some(hit)) => terminal::print(&as_text(&hit)),
        (false, None) => terminal::print("nothing\n"),
    }?;
    // The process is about to exit, and the operating system frees the memory faster than the destructors would.
    std::mem::forget(job);
    Ok(ExitCode::SUCCESS)
}

fn as_text(hit: &Picked) -> String {
    let item = |index: Option<usize>, name: &Option<String>| {
        let name = name.as_ref().map_or(String::new(), |name| format!(" \"{}\"", terminal::printable(name)));
        index.map_or("none".to_owned(), |index| format!("{index}{name}"))
    };
    let vector = |numbers: [f64; 3]| numbers.map(|number| format!("{number:.6}")).join(", ");
    let lines = [
        ("node", item(Some(hit.node), &hit.node_name)),
        ("mesh", item(hit.mesh, &hit.mesh_name)),
        ("primitive", hit.primitive.to_string()),
        ("material", item(hit.material, &hit.material_name)),
        ("instance", hit.instance.to_string()),
        ("triangle", item(hit.triangle, &None)),
        ("position", vector(hit.position)),
        ("normal", vector(hit.normal.map(f64::from))),
    ];
    lines.map(|(key, value)| format!("{key:<10} {value}\n")).concat()
}
