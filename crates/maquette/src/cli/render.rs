//! `maquette render`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use maquette::{Error, Layout, Naming, PictureFormat, RenderJob, RenderOptions, Task};
use serde_json::json;

use crate::cli::args::batch::BatchArgs;
use crate::cli::args::dataset::DatasetArgs;
use crate::cli::args::picture::PictureArgs;
use crate::cli::args::value::named;
use crate::cli::{batch, terminal, truncation};

const EXAMPLES: &str = "Examples:
  maquette render chair.glb
  maquette render chair.glb -o chair.png --ground --background transparent
  maquette render fox.glb --clip Run -o run.gif
  maquette render chair.glb --spin --variant all -o chair.mp4
  maquette render models -o pictures --size 512x512 --resume --page
  maquette render models -o dataset --views sphere:24 --layers color,depth,mask --unit-box
  maquette render models -o shards --views random:24 --environments skies --random-turn --layout webdataset";

/// Draw a model, or every model below a folder
#[derive(clap::Args)]
#[command(mut_arg("time_limit", |arg| arg.help("Give up on a model after this long [default: 300]")))]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A model, or a folder of them
    #[arg(value_name = "FILE|FOLDER", required_unless_present = "list")]
    input: Option<PathBuf>,
    /// The picture: .png, .jpg, .webp or .exr, or a movie: .gif, .apng, .mp4 or .webm [default: FILE's name plus .png]. For many models, a folder
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The format, where no file name gives one, or animated-webp for a .webp that moves [default: png]
    #[arg(long, value_parser = named::<PictureFormat>())]
    format: Option<PictureFormat>,
    /// The bits of each colour in a PNG
    #[arg(long, value_name = "8|16", default_value = "8")]
    bit_depth: u32,
    /// Also replace frames, layers and shards that no earlier run wrote, and shards that hold other models
    #[arg(long)]
    overwrite: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    picture: PictureArgs,

    /// Draw the whole clip: as numbered pictures, or as one movie, for which --clip is enough
    #[arg(long, conflicts_with_all = ["rest", "time"], help_heading = "Motion")]
    animate: bool,
    /// Move the camera once around the model, which is the default for a movie with no clip
    #[arg(long, conflicts_with_all = ["eye", "camera"], help_heading = "Motion")]
    turntable: bool,
    /// Turn the model once in front of the camera, under lights that stay where they are
    #[arg(long, conflicts_with_all = ["turntable", "views"], help_heading = "Motion")]
    spin: bool,
    /// The frames a second
    #[arg(long, value_name = "N", default_value = "25", help_heading = "Motion")]
    fps: f32,
    /// The number of frames [default: the clip's length, or 4 seconds, times --fps]
    #[arg(long, value_name = "N", help_heading = "Motion")]
    frames: Option<u32>,

    #[command(flatten)]
    dataset: DatasetArgs,
    /// The models in each shard of a WebDataset
    #[arg(long, value_name = "N", default_value = "100", help_heading = "Many models")]
    models_per_shard: usize,
    #[command(flatten)]
    batch: BatchArgs,
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let mut options = args.picture.options()?;
    (options.animate, options.turntable, options.fps, options.frames) =
        (args.animate, args.turntable, args.fps, args.frames);
    (options.spin, options.bit_depth, options.format) = (args.spin, args.bit_depth, args.format);
    options.overwrite = args.overwrite;
    args.dataset.apply(&mut options);
    if let Some(model) = args.batch.single_model(args.input.as_deref())? {
        return render_one(args, model, &options);
    }
    let output = args
        .output
        .as_deref()
        .ok_or_else(|| terminal::wrong_usage("many models need a folder to go to: give -o OUTFOLDER"))?;
    let mut batch = args.batch.batch(Task::Render(options), args.input.as_deref(), Some(output))?;
    (batch.models_per_shard, batch.overwrite) = (args.models_per_shard, args.overwrite);
    let summary = batch::run(&batch, |outcome| {
        terminal::warn(
            outcome.model.display(),
            outcome.findings.iter().filter(|finding| terminal::is_substitution(finding)),
        );
    })?;
    batch::conclude(&summary, "drawn", args.json, json!({}))
}

fn render_one(args: &Args, model: &Path, options: &RenderOptions) -> Result<ExitCode, Error> {
    let default_name =
        Path::new(model.file_name().unwrap_or(model.as_os_str())).with_added_extension(options.extension());
    let takes_folder = matches!(options.layout, Layout::Nerfstudio | Layout::Colmap);
    let (output, naming) = match &args.output {
        Some(folder) if folder.is_dir() && !takes_folder => (folder.join(default_name), Naming::Derived),
        Some(given) => (given.clone(), Naming::Given),
        None => (default_name, Naming::Derived),
    };
    truncation::guard(model, args.json, 1);
    let mut job = RenderJob::open(model, &options.for_output(&output)?)?;
    terminal::warn(model.display(), job.findings());
    terminal::detail(format_args!("drawing with {}", job.adapter()));
    let bar = if options.trace { terminal::ProgressBar::percent() } else { terminal::ProgressBar::new("pictures") };
    let rendered = job.save(&output, naming, |progress| bar.show(progress));
    drop(bar);
    let rendered = rendered?;
    terminal::warn(model.display(), &rendered.findings[job.findings().len()..]);
    if args.json {
        let outputs: Vec<_> = rendered.outputs.iter().map(|path| path.to_string_lossy()).collect();
        terminal::print_json(&json!({
            "ok": true, "file": model.to_string_lossy(), "outputs": outputs, "adapter": job.adapter().to_string(),
            "metered": rendered.metered, "coverage": rendered.coverage, "brightness": rendered.brightness,
            "findings": terminal::findings_json(&rendered.findings),
        }))?;
    }
    // The system takes the memory back faster than dropping it would.
    std::mem::forget(job);
    Ok(ExitCode::SUCCESS)
}
