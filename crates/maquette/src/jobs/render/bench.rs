//! Times the loading of a model, and its frames.

use std::path::Path;
use std::time::Instant;

use maquette_io::Naming;
use maquette_scene::{Error, Finding};
use serde::Serialize;

use super::options::RenderOptions;
use super::picture;
use super::startup::{self, Ready};
use super::values::PictureFormat;
use crate::jobs::guard;
use crate::jobs::settings::invalid;
use crate::jobs::sinks::images::write_color;

/// What [`bench()`] measured. The counts are those of the last frame.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Benchmark {
    /// The adapter's name and API.
    pub adapter: String,
    /// The number of frames that were drawn.
    pub frames: u32,
    /// The time to start the device, load the model meanwhile, and upload its geometry.
    pub load_ms: f64,
    /// The time of the first frame, which also builds the pipelines.
    pub first_frame_ms: f64,
    /// The median time of the other frames.
    pub frame_ms: f64,
    /// The draw calls.
    pub draws: usize,
    /// The pipelines that were built.
    pub pipelines: usize,
    /// The triangles that were drawn.
    pub triangles: u64,
    /// The GPU memory of the vertices, indices and textures.
    pub gpu_bytes: u64,
    /// The flaws that did not stop the job.
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

/// Loads the model at `model` and draws `frames` frames, reading each back. With a clip, each frame advances it by
/// 1/60 s, looping. The last frame is written to `last`, if that is given.
pub fn bench(
    model: impl AsRef<Path>,
    options: &RenderOptions,
    frames: u32,
    last: Option<&Path>,
) -> Result<Benchmark, Error> {
    let (model, milliseconds) = (model.as_ref(), |since: Instant| since.elapsed().as_secs_f64() * 1e3);
    let still = |path| {
        PictureFormat::of(path)
            .filter(|&format| !format.is_movie() && format != PictureFormat::Exr)
            .map(|format| (path, format))
    };
    let last = last.map(|path| still(path).ok_or_else(|| invalid("the last frame must be a .png, .jpg or .webp")));
    let (last, frames, started) = (last.transpose()?, frames.max(1), Instant::now());
    let ready = startup::start(model, options, false, |stage| {
        let clip = stage.clip.map(|clip| &stage.scene()[clip]);
        let (start, length) = clip.map_or((0.0, 0.0), |clip| (clip.start, clip.duration()));
        let first = stage.time.map_or(0.0, |time| time - start);
        let times: Vec<f32> =
            (0..=16).map(|step| start + length * step as f32 / 16.0).filter(|_| length > 0.0).collect();
        let meter = options.is_metered().then(|| stage.meter(&times));
        Ok((stage.viewpoint_for(options, &times)?, meter, [start, length, first]))
    })?;
    let load_ms = milliseconds(started);
    let Ready { mut renderer, mut view, mut stage, plan, mut findings, log } = ready;
    let (viewpoint, meter, [start, length, first]) = plan;
    meter.into_iter().for_each(|meter| _ = meter.expose(&mut view));
    guard::spare_inputs(model, &log.inputs(), last.map(|(path, _)| path.to_owned()))?;

    let (mut times, mut picture) = (Vec::new(), None);
    for frame in 0..frames {
        let (started, played) = (Instant::now(), f64::from(first) + f64::from(frame) / 60.0);
        stage.seek(start + if frame > 0 && length > 0.0 { (played % f64::from(length)) as f32 } else { first });
        view.viewpoint = stage.own_viewpoint().or(Some(viewpoint));
        let drawn =
            picture::draw(
                &mut renderer,
                &stage.figures(),
                &view,
                options,
                &mut |_| std::ops::ControlFlow::Continue(()),
            );
        picture = Some(drawn.map_err(|error| error.in_file(model.display()))?);
        times.push(milliseconds(started));
    }
    if let Some(((path, format), (picture, linear))) = last.zip(picture) {
        write_color(path, Naming::Given, format, &picture, linear.as_ref())?;
    }

    let first_frame_ms = if times.len() > 1 { times.remove(0) } else { times[0] };
    times.sort_by(f64::total_cmp);
    let stats = renderer.stats();
    findings.extend(renderer.take_findings());
    Ok(Benchmark {
        adapter: renderer.adapter().to_string(),
        frames,
        load_ms,
        first_frame_ms,
        frame_ms: times[(times.len() - 1) / 2].midpoint(times[times.len() / 2]),
        draws: stats.draws,
        pipelines: stats.pipelines,
        triangles: stats.triangles,
        gpu_bytes: stats.vertex_bytes + stats.index_bytes + stats.texture_bytes,
        findings,
    })
}
