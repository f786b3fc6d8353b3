//! `maquette bench`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use maquette::Error;
use serde_json::json;

use crate::render::files;
use crate::stage::StageArgs;
use crate::{paths, startup, terminal};

/// Time the loading of a model, and each frame of it with its read-back
#[derive(clap::Args)]
#[command(after_help = "Example:\n  maquette bench crowd.glb --frames 200 --clip 0 --size 1280x720 --json")]
pub struct Args {
    /// The model
    file: PathBuf,
    /// How many frames to draw. With a clip, each is 1/60 s later than the last
    #[arg(long, value_name = "N", default_value = "100", value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// Write the last frame here
    #[arg(short, long, value_name = "LAST.png", value_parser = files::still_path)]
    output: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    stage: StageArgs,
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let milliseconds = |since: Instant| since.elapsed().as_secs_f64() * 1e3;
    let started = Instant::now();
    let mut ready = startup::start(&args.file, &args.stage, false, |stage| {
        args.output.iter().try_for_each(|output| paths::spare_images(stage.scene(), &args.file, output))?;
        let (start, length) =
            stage.clip.map_or((0.0, 0.0), |clip| (stage.scene()[clip].start, stage.scene()[clip].duration()));
        stage.viewpoint(
            &args.stage.view,
            (0..=16).map(|step| start + length * step as f32 / 16.0).filter(|_| length > 0.0),
        )
    })?;
    let load_ms = milliseconds(started);

    let (start, end) =
        ready.stage.clip.map_or((0.0, 0.0), |clip| (ready.stage.scene()[clip].start, ready.stage.scene()[clip].end));
    let first = args.stage.pose.time().map_or(0.0, |time| (time.min(end) - start).max(0.0));
    let (mut times, mut last) = (Vec::new(), None);
    for frame in 0..args.frames {
        let started = Instant::now();
        let played = f64::from(first) + f64::from(frame) / 60.0;
        ready
            .stage
            .seek(start + if frame > 0 && end > start { played % f64::from(end - start) } else { first.into() } as f32);
        ready.view.viewpoint = ready.stage.own_viewpoint().or(Some(ready.plan));
        let drawing = ready.renderer.render(&ready.stage.figures(), &ready.view);
        last = Some(drawing.and_then(|drawing| drawing.wait()).map_err(|error| error.in_file(args.file.display()))?);
        times.push(milliseconds(started));
    }
    if let Some((path, picture)) = args.output.as_ref().zip(last) {
        files::write_picture(path, &picture)?;
    }

    // The first frame builds pipelines and uploads images, so it stands apart.
    let first_frame_ms = if times.len() > 1 { times.remove(0) } else { times[0] };
    times.sort_by(f64::total_cmp);
    let frame_ms = times[(times.len() - 1) / 2].midpoint(times[times.len() / 2]);
    let (adapter, stats) = (ready.renderer.adapter().to_string(), ready.renderer.stats());
    let gpu_bytes = stats.vertex_bytes + stats.index_bytes + stats.texture_bytes;
    ready.finish(&args.file);
    if args.json {
        terminal::print_json(json!({
            "ok": true, "adapter": adapter, "frames": args.frames, "load_ms": load_ms, "first_frame_ms": first_frame_ms, "frame_ms": frame_ms,
            "draws": stats.draws, "pipelines": stats.pipelines, "triangles": stats.triangles, "gpu_bytes": gpu_bytes,
        }))?;
    } else {
        terminal::print(&format!(
            "adapter      {adapter}\nload         {load_ms:.1} ms, with the device's start\nfirst frame  {first_frame_ms:.1} ms\n\
             frame        {frame_ms:.2} ms, the median\ndraws        {}\npipelines    {}\ntriangles    {}\nGPU memory   {:.1} MiB\n",
            stats.draws,
            stats.pipelines,
            stats.triangles,
            gpu_bytes as f64 / f64::from(1 << 20),
        ))?;
    }
    Ok(ExitCode::SUCCESS)
}
