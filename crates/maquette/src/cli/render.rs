//! `maquette render`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use maquette::{Error, Layer, Naming, PictureFormat, RenderJob, RenderOptions, Task, Views};
use serde_json::json;

use crate::cli::args::batch::BatchArgs;
use crate::cli::args::picture::PictureArgs;
use crate::cli::args::value::{named, parsed};
use crate::cli::{batch, terminal, truncation};

const EXAMPLES: &str = "Examples:
  maquette render chair.glb
  maquette render chair.glb -o chair.png --ground --background transparent
  maquette render fox.glb --clip Run -o run.gif
  maquette render chair.glb --spin --variant all -o chair.mp4
  maquette render models -o pictures --size 512x512 --resume --page
  maquette render models -o dataset --views sphere:24 --layers color,depth,mask --unit-box";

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
    /// Draw several numbered views: on a ring, spread over a sphere, or from the six sides
    #[arg(long, value_name = "ring:N|sphere:N|sides", value_parser = parsed::<Views>, help_heading = "Datasets")]
    #[arg(conflicts_with_all = ["eye", "camera", "animate", "turntable", "frames"])]
    views: Option<Views>,
    /// What to write for each view: depth and ids as .npy, and the others as pictures. With this or --views, OUT.json
    /// gets the cameras and the names of the ids
    #[arg(long, value_name = "LAYER,...", value_delimiter = ',', value_parser = named::<Layer>(), help_heading = "Datasets")]
    layers: Vec<Layer>,

    #[command(flatten)]
    batch: BatchArgs,
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let mut options = args.picture.options()?;
    (options.animate, options.turntable, options.fps, options.frames) =
        (args.animate, args.turntable, args.fps, args.frames);
    (options.views, options.layers, options.format) = (args.views, args.layers.clone(), args.format);
    (options.spin, options.bit_depth) = (args.spin, args.bit_depth);
    if let Some(model) = args.batch.single_model(args.input.as_deref())? {
        return render_one(args, model, &options);
    }
    let output = args
        .output
        .as_deref()
        .ok_or_else(|| terminal::wrong_usage("many models need a folder to go to: give -o OUTFOLDER"))?;
    let batch = args.batch.batch(Task::Render(options), args.input.as_deref(), Some(output))?;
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
        args.format.unwrap_or(PictureFormat::Png).append_to(model.file_name().unwrap_or(model.as_os_str()));
    let (output, naming) = match &args.output {
        Some(folder) if folder.is_dir() => (folder.join(default_name), Naming::Derived),
        Some(given) => (given.clone(), Naming::Given),
        None => (default_name, Naming::Derived),
    };
    truncation::guard(model, args.json, 1);
    let mut job = RenderJob::open(model, &options.for_output(&output)?)?;
    terminal::warn(model.display(), job.findings());
    terminal::detail(format_args!("drawing with {}", job.adapter()));
    let bar = terminal::ProgressBar::new("pictures");
    let rendered = job.save(&output, naming, |progress| bar.show(progress));
    drop(bar);
    let rendered = rendered?;
    terminal::warn(model.display(), &rendered.findings[job.findings().len()..]);
    if args.json {
        let outputs: Vec<_> = rendered.outputs.iter().map(|path| path.to_string_lossy()).collect();
        terminal::print_json(&json!({
            "ok": true, "file": model.to_string_lossy(), "outputs": outputs, "adapter": job.adapter().to_string(),
            "metered": rendered.metered, "findings": terminal::findings_json(&rendered.findings),
        }))?;
    }
    // The system takes the memory back faster than dropping it would.
    std::mem::forget(job);
    Ok(ExitCode::SUCCESS)
}
