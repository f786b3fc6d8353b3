//! `maquette info`.

use std::path::PathBuf;
use std::process::ExitCode;

use maquette::{DescribeOptions, Description, Error, describe};
use serde::Serialize;
use serde_json::Value;

use crate::cli::args::load::LoadArgs;
use crate::cli::{info_text, terminal, truncation};

/// The most items of each list that the text output shows without `--all`.
const SHORT_LIST: usize = 24;

/// List a model's nodes, meshes and their vertex layouts, materials, textures, skins and clips
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  maquette info fox.glb --channels\n  maquette info hero.fbx --json")]
pub struct Args {
    #[arg(help = format!("A {}", crate::cli::args::formats::read()))]
    file: PathBuf,
    /// Print one JSON object, which lists everything
    #[arg(long)]
    pub json: bool,
    /// Do not truncate long lists
    #[arg(long)]
    all: bool,
    /// List each clip's channels too
    #[arg(long)]
    channels: bool,
    #[command(flatten)]
    load: LoadArgs,
}

#[derive(Serialize)]
struct Printed {
    ok: bool,
    file: String,
    #[serde(flatten)]
    description: Description,
    findings: Value,
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    truncation::guard(&args.file, args.json, 1);
    let scene = args.load.options()?.loader().decode_images(false).load(&args.file)?;
    terminal::warn(args.file.display(), &scene.findings);
    let mut options = DescribeOptions::default();
    (options.most, options.channels) = ((!args.json && !args.all).then_some(SHORT_LIST), args.channels);
    let (file, description) = (args.file.display().to_string(), describe(&scene, &options));
    if args.json {
        terminal::print_json(&Printed {
            ok: true,
            file,
            description,
            findings: terminal::findings_json(&scene.findings),
        })?;
    } else {
        terminal::print(&info_text::of(&file, &scene, &description, options.most.unwrap_or(usize::MAX)))?;
    }
    Ok(ExitCode::SUCCESS)
}
