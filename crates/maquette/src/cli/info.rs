//! `maquette info`.

mod describe;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use maquette::Error;

use crate::load_args::{LoadArgs, load_mapped};
use crate::terminal;

/// How many of each thing the text lists, unless all are asked for.
const SHORT_LIST: usize = 24;

/// Show what a model holds: nodes, meshes and their layouts, materials, textures, skins and clips
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  maquette info fox.glb --channels\n  maquette info hero.fbx --json")]
pub struct Args {
    /// A .glb, .gltf, .fbx, .maq or .zip
    file: PathBuf,
    /// Print one JSON object, which lists everything
    #[arg(long)]
    pub json: bool,
    /// List everything, however long
    #[arg(long)]
    all: bool,
    /// List each clip's channels too
    #[arg(long)]
    channels: bool,
    #[command(flatten)]
    load: LoadArgs,
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let scene = load_mapped(&args.load.loader().decode_images(false), &args.file)?;
    terminal::warn(args.file.display(), &scene.findings);
    let most = if args.json || args.all { usize::MAX } else { SHORT_LIST };
    let mut description = describe::scene(&scene, most, args.channels);
    description["file"] = args.file.display().to_string().into();
    if args.json {
        terminal::print_json(description)?;
    } else {
        terminal::print(&text::of(&scene, &description, most))?;
    }
    Ok(ExitCode::SUCCESS)
}
