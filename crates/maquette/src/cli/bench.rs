//! `maquette bench`.

use std::path::PathBuf;
use std::process::ExitCode;

use maquette::{Benchmark, Error};
use serde_json::json;

use crate::cli::args::picture::PictureArgs;
use crate::cli::{terminal, truncation};

/// Measure the time to load a model, and to draw and read back each frame
#[derive(clap::Args)]
#[command(after_help = "Example:\n  maquette bench crowd.glb --frames 200 --clip 0 --size 1280x720 --json")]
pub struct Args {
    /// The model
    file: PathBuf,
    /// How many frames to draw. With a clip, each is 1/60 s later than the last
    #[arg(long, value_name = "N", default_value = "100", value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// Write the last frame here
    #[arg(short, long, value_name = "LAST.png")]
    output: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    picture: PictureArgs,
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    truncation::guard(&args.file, args.json, 1);
    let measured = maquette::bench(&args.file, &args.picture.options()?, args.frames, args.output.as_deref())?;
    terminal::warn(args.file.display(), &measured.findings);
    if args.json {
        let mut fields = json!(measured);
        fields["ok"] = true.into();
        terminal::print_json(&fields)?;
    } else {
        let Benchmark { adapter, load_ms, first_frame_ms, frame_ms, draws, pipelines, triangles, .. } = &measured;
        terminal::print(&format!(
            "adapter      {adapter}\nload         {load_ms:.1} ms, with the device's start\n\
             first frame  {first_frame_ms:.1} ms\nframe        {frame_ms:.2} ms, the median\ndraws        {draws}\n\
             pipelines    {pipelines}\ntriangles    {triangles}\nGPU memory   {:.1} MiB\n",
            measured.gpu_bytes as f64 / f64::from(1 << 20),
        ))?;
    }
    Ok(ExitCode::SUCCESS)
}
