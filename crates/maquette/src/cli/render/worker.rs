//! The process that draws a collection: one device, with models read, decoded and written around it on all cores.
//!
//! It takes a job on each line of standard input, and answers each with a line of standard output.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::mpsc::Receiver;
use std::sync::{Mutex, OnceLock, PoisonError};

use maquette::{Error, Loader, Renderer, View};
use maquette_render::{PreparedImage, UploadedImages};
use serde_json::{Value, json};

use super::Args;
use super::files::Format;
use super::shoot::{self, Shoot};
use crate::paths;
use crate::stage::Stage;
use crate::startup::{self, BlockFormat, Loaded};
use crate::terminal::{self, error_json};

/// The number of the entry, its model, and its picture. Paths travel whole, even those that are not Unicode.
pub type Job = (usize, OsString, OsString);

/// A renderer for each job, or one that they take turns at, and the view. Models are loaded while it is being made.
type Shared = OnceLock<(Vec<Mutex<Renderer>>, View)>;

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let (block_format, shared) = (BlockFormat::default(), Shared::new());
    let loader = block_format.loader(args.stage.load.loader());
    std::thread::scope(|scope| {
        let start_job = |seat| {
            let (loader, shared) = (&loader, &shared);
            scope.spawn(move || {
                while let Some((number, model, picture)) = next_job() {
                    let work = || draw(args, loader, shared, seat, model.as_ref(), picture.as_ref());
                    let done = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
                    answer(
                        number,
                        done.unwrap_or_else(|_| Err(Error::new("maquette failed on it").with_code("CRASHED"))),
                    );
                }
            })
        };
        let jobs: Vec<_> = (0..args.collection.jobs()).map(start_job).collect();
        let view = scope.spawn(|| args.stage.view.view());
        let renderer = block_format.open_renderer(&args.stage.view.gpu.options(false));
        let view = view.join().unwrap_or_else(|_| Err(Error::new("the environment could not be made")));
        let (first, view) = renderer.and_then(|renderer| Ok((renderer, view?))).unwrap_or_else(|error| {
            let _ = terminal::print(&format!("{}\n", json!({ "fatal": error.to_string() })));
            std::process::exit(1)
        });
        let siblings: Vec<_> = (1..args.collection.jobs()).map_while(|_| first.sibling()).collect();
        let _ = shared.set((siblings.into_iter().chain([first]).map(Mutex::new).collect(), view));
        let _ = terminal::print("{\"ready\":true}\n");
        // A scope does not wait for thread-local destructors, and a driver's would race with its exit handlers.
        jobs.into_iter().for_each(|job| _ = job.join());
    });
    std::mem::forget(shared);
    Ok(ExitCode::SUCCESS)
}

fn next_job() -> Option<Job> {
    serde_json::from_str(&std::io::stdin().lines().next()?.ok()?).ok()
}

fn answer(number: usize, done: Result<Value, Error>) {
    let mut line = done.unwrap_or_else(|error| {
        // After either, the device cannot be trusted with other models.
        let spoils = matches!(error.code(), Some("GPU_FAILED" | "CRASHED"));
        json!({ "ok": false, "error": error_json(&error), "spoils": spoils })
    });
    line["number"] = number.into();
    let _ = terminal::print(&format!("{line}\n"));
}

fn draw(
    args: &Args,
    loader: &Loader,
    shared: &Shared,
    seat: usize,
    model: &Path,
    picture: &Path,
) -> Result<Value, Error> {
    let plan = |stage: &mut Stage| {
        let shoot = Shoot::plan(stage, &args.shoot, &args.stage, args.format.unwrap_or(Format::Png))?;
        shoot.spare_images(stage, model, picture).map(|()| shoot)
    };
    let lock = || {
        let (renderers, _) = shared.wait();
        renderers[seat % renderers.len()].lock().unwrap_or_else(PoisonError::into_inner)
    };
    let upload = |images: Receiver<PreparedImage>| {
        let mut uploaded = UploadedImages::default();
        images.into_iter().for_each(|image| lock().upload_image(image, &mut uploaded));
        uploaded
    };
    let Loaded { mut stage, plan: shoot, prepared, mut findings } =
        startup::load(loader, model, &args.stage, plan, upload)?;
    picture.parent().map_or(Ok(()), paths::make_folder)?;
    let (view, mut prepared, mut stats) = (&shared.wait().1, Some(prepared), None);
    let written = shoot.take(&mut stage, view, picture, &indicatif::ProgressBar::hidden(), &mut |draw| {
        let mut renderer = lock();
        prepared.take().map_or(Ok(()), |prepared| renderer.add(prepared))?;
        let drawn = draw(&mut renderer);
        findings.extend(renderer.take_findings());
        stats = Some(renderer.stats());
        drawn
    });
    stage.figures().iter().for_each(|figure| _ = lock().remove(figure.pose.scene()));

    let written = written.map_err(|error| error.in_file(model.display()))?;
    let below_output = |path: &PathBuf| {
        paths::with_slashes(args.output.as_ref().and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path))
    };
    let stats = stats.unwrap_or_default();
    findings.dedup();
    let findings = terminal::findings_json(findings.iter().chain(&shoot::blankness(stats)));
    let outputs: Vec<_> = written.iter().map(below_output).collect();
    Ok(json!({ "ok": true, "outputs": outputs, "findings": findings, "triangles": stats.triangles }))
}
