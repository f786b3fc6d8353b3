//! `maquette info`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use maquette::{DescribeOptions, Description, Error, Facts, Task, describe};
use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::args::batch::BatchArgs;
use crate::cli::args::load::LoadArgs;
use crate::cli::{batch, info_text, terminal, truncation};

/// The most items of each list that the text output shows without `--all`.
const SHORT_LIST: usize = 24;

/// List a model's nodes, meshes and their vertex layouts, materials, textures, skins and clips, or sum up each
/// model below a folder
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  maquette info fox.glb --channels\n  maquette info hero.fbx --json\n  maquette info models -o facts"
)]
pub struct Args {
    #[arg(help = format!("A {}, or a folder of them", crate::cli::args::formats::read()))]
    #[arg(value_name = "FILE|FOLDER", required_unless_present = "list")]
    input: Option<PathBuf>,
    /// With a folder or a list, write report.jsonl to this folder instead of printing a line for each model
    #[arg(short, long, value_name = "OUTFOLDER")]
    output: Option<PathBuf>,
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
    #[command(flatten)]
    batch: BatchArgs,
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
    let Some(file) = args.batch.single_model(args.input.as_deref())? else { return run_batch(args) };
    if args.output.is_some() {
        return Err(terminal::wrong_usage("--output is for a folder or a --list"));
    }
    truncation::guard(file, args.json, 1);
    let scene = args.load.options()?.loader().decode_images(false).load(file)?;
    terminal::warn(file.display(), &scene.findings);
    let mut options = DescribeOptions::default();
    (options.most, options.channels) = ((!args.json && !args.all).then_some(SHORT_LIST), args.channels);
    let (file, description) = (file.display().to_string(), describe(&scene, &options));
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

fn run_batch(args: &Args) -> Result<ExitCode, Error> {
    if args.all || args.channels {
        return Err(terminal::wrong_usage("--all and --channels are for one model"));
    }
    let batch =
        args.batch.batch(Task::Describe(args.load.options()?), args.input.as_deref(), args.output.as_deref())?;
    let mut models = Vec::new();
    let summary = batch::run(&batch, |outcome| models.extend(args.output.is_none().then(|| outcome.clone())))?;
    models.sort_by_key(batch::path_of);
    let mut fields = json!({});
    if args.json && args.output.is_none() {
        let entry = |outcome: &maquette::Outcome| {
            let (file, error) =
                (batch::path_of(outcome).display().to_string(), outcome.error.as_ref().map(maquette::Json));
            json!({ "file": file, "ok": outcome.ok, "model": outcome.facts, "error": error })
        };
        fields["models"] = models.iter().map(entry).collect();
    } else if models.iter().any(|outcome| outcome.ok) {
        let rows = models.iter().filter_map(|outcome| Some(row(outcome.facts.as_ref()?, &batch::path_of(outcome))));
        terminal::print(&rows.fold(HEADING.to_owned(), |text, row| text + &row))?;
    }
    batch::conclude(&summary, "described", args.json, fields)
}

const HEADING: &str = " triangles materials textures joints clips  largest side  file\n";

fn row(&Facts { triangles, materials, textures, joints, clips, ref bounds, .. }: &Facts, model: &Path) -> String {
    let side = bounds.as_ref().map_or(0.0, |bounds| bounds.size.into_iter().fold(0.0, f64::max));
    let name = terminal::printable(model.display());
    format!("{triangles:>10} {materials:>9} {textures:>8} {joints:>6} {clips:>5} {side:>11.3} m  {name}\n")
}
