//! `maquette render`.

mod collection;
mod dataset;
pub mod files;
mod listing;
mod movie;
mod page;
mod report;
mod resume;
mod shoot;
mod worker;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use maquette::{Background, Error};
use serde_json::json;

use crate::stage::{Stage, StageArgs};
use crate::{paths, startup, terminal};
use files::Format;
use shoot::{Shoot, ShootArgs};

const EXAMPLES: &str = "Examples:
  maquette render chair.glb
  maquette render chair.glb -o chair.png --ground --background transparent
  maquette render fox.glb --clip Run -o run.gif
  maquette render models -o pictures --size 512x512 --resume --page
  maquette render models -o dataset --views sphere:24 --layers color,depth,mask --unit-box";

/// Draw a model, or every model below a folder
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A model, or a folder of them
    #[arg(value_name = "FILE|FOLDER", required_unless_present = "list")]
    input: Option<PathBuf>,
    /// The picture: .png, .jpg, .webp, .gif or .apng [default: FILE's name plus .png]. For many models, a folder
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The format, where no file name gives one [default: png]
    #[arg(long)]
    format: Option<Format>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    stage: StageArgs,
    #[command(flatten)]
    shoot: ShootArgs,
    #[command(flatten)]
    collection: collection::CollectionArgs,
}

impl Args {
    /// `path` with the format's extension added.
    fn picture_of(&self, path: impl AsRef<Path>) -> PathBuf {
        let mut name = path.as_ref().as_os_str().to_owned();
        name.push(format!(".{}", self.format.unwrap_or(Format::Png).extension()));
        name.into()
    }

    /// What is wrong with writing in `format`, that the parser cannot see.
    fn misuse(&self, format: Format) -> Option<&'static str> {
        if format == Format::Jpg && self.stage.view.background == Background::Transparent {
            return Some("a JPEG cannot be transparent; write a .png or a .webp");
        }
        self.shoot.misuse(format, &self.stage)
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let Some(input) = args.input.as_ref().filter(|input| !input.is_dir() && !args.collection.has_list()) else {
        return collection::run(args);
    };
    if args.collection.is_used() {
        return Ok(terminal::wrong_usage(
            "--resume, --shard, --page, --jobs and --time-limit are for a folder or a --list",
        ));
    }
    let default_name = args.picture_of(input.file_name().unwrap_or(input.as_os_str()));
    let output = match &args.output {
        Some(folder) if folder.is_dir() => folder.join(default_name),
        given => given.clone().unwrap_or(default_name),
    };
    let Some(format) = Format::of(&output).or(args.format) else {
        return Ok(terminal::wrong_usage(format_args!(
            "{} does not end in .png, .jpg, .webp, .gif or .apng",
            output.display()
        )));
    };
    if paths::is_same(input, &output) || paths::is_same(input, &output.with_extension("json")) {
        return Ok(terminal::wrong_usage("that would write over the model; give the output another name"));
    }
    if args.format.is_some_and(|asked| asked != format) {
        return Ok(terminal::wrong_usage(format_args!("--format is not what {} ends in", output.display())));
    }
    if let Some(misuse) = args.misuse(format) {
        return Ok(terminal::wrong_usage(misuse));
    }

    let plan = |stage: &mut Stage| {
        let shoot = Shoot::plan(stage, &args.shoot, &args.stage, format)?;
        shoot.spare_images(stage, input, &output).map(|()| shoot)
    };
    let mut ready = startup::start(input, &args.stage, args.shoot.is_one_picture(format), plan)?;
    let bar = if ready.plan.len() > 1 {
        terminal::progress_bar(ready.plan.len(), "pictures")
    } else {
        indicatif::ProgressBar::hidden()
    };
    let renderer = &mut ready.renderer;
    let written = ready.plan.take(&mut ready.stage, &ready.view, &output, &bar, &mut |draw| draw(renderer));
    bar.finish_and_clear();
    let (written, adapter) = (written.map_err(|error| error.in_file(input.display()))?, renderer.adapter().to_string());
    let blankness = shoot::blankness(ready.renderer.stats());
    terminal::warn(input.display(), blankness.as_slice());
    let findings = terminal::findings_json(ready.finish(input).iter().chain(&blankness));
    if args.json {
        let outputs: Vec<_> = written.iter().map(|path| path.to_string_lossy()).collect();
        terminal::print_json(
            json!({ "ok": true, "file": input.to_string_lossy(), "outputs": outputs, "findings": findings, "adapter": adapter }),
        )?;
    }
    Ok(ExitCode::SUCCESS)
}
