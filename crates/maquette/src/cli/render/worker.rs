//! The process that draws a collection: one device, with models read, decoded and written around it on all cores.
//!
//! It takes a job on each line of standard input, and answers each with a line of standard output.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Mutex, OnceLock, PoisonError};

use maquette::{Error, Loader, Renderer, Severity, View};
use serde_json::{Value, json};

use super::Args;
use super::files::Format;
use super::shoot::{NOTHING_IN_VIEW, Shoot};
use crate::stage::{self, BlockFormat, Stage};
use crate::terminal::{self, error_json};

/// The number of the entry, its model, and its picture. Paths travel whole, even those that are not Unicode.
pub type Job = (usize, OsString, OsString);

/// What all models share. They are loaded while it is still being made.
type Shared = OnceLock<Result<(Mutex<Renderer>, View), Error>>;

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let (block_format, shared) = (BlockFormat::default(), Shared::new());
    let loader = block_format.loader(args.stage.load.loader());
    std::thread::scope(|scope| {
        for _ in 0..args.collection.jobs() {
            scope.spawn(|| {
                while let Some((number, model, picture)) = next_job() {
                    let work = || draw(args, &loader, &shared, model.as_ref(), picture.as_ref());
                    let done = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
                    answer(
                        number,
                        done.unwrap_or_else(|_| Err(Error::new("maquette failed on it").with_code("CRASHED"))),
                    );
                }
            });
        }
        let view = scope.spawn(|| args.stage.view.view());
        let renderer = block_format.open_renderer(&args.stage.view.gpu.options(false));
        let view = view.join().unwrap_or_else(|_| Err(Error::new("the environment could not be made")));
        if let Err(error) = shared.get_or_init(|| Ok((Mutex::new(renderer?), view?))) {
            let _ = terminal::print(&format!("{}\n", json!({ "fatal": error.to_string() })));
            std::process::exit(1);
        }
        let _ = terminal::print("{\"ready\":true}\n");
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

fn draw(args: &Args, loader: &Loader, shared: &Shared, model: &Path, picture: &Path) -> Result<Value, Error> {
    let plan = |stage: &mut Stage| Shoot::plan(stage, &args.shoot, &args.stage, args.format.unwrap_or(Format::Png));
    let (mut stage, shoot, prepared) = stage::load(loader, model, &args.stage, plan)?;
    if let Some(folder) = picture.parent() {
        std::fs::create_dir_all(folder)
            .map_err(|error| Error::new(format!("cannot be made: {error}")).in_file(folder.display()))?;
    }
    let Ok((renderer, view)) = shared.wait() else {
        // The thread that failed to start is ending the process.
        loop {
            std::thread::park();
        }
    };
    let lock = || renderer.lock().unwrap_or_else(PoisonError::into_inner);
    let (scene, mut prepared, mut stats) = (stage.scene().clone(), Some(prepared), None);
    let mut findings = scene.findings.clone();
    let written = shoot.take(&mut stage, view, picture, &indicatif::ProgressBar::hidden(), &mut |draw| {
        let mut renderer = lock();
        prepared.take().map_or(Ok(()), |prepared| renderer.add(prepared))?;
        let drawn = draw(&mut renderer);
        findings.extend(renderer.take_findings());
        stats = Some(renderer.stats());
        drawn
    });
    lock().remove(&scene);

    let written = written.map_err(|error| error.in_file(model.display()))?;
    let below_output = |path: &PathBuf| {
        let inside = args.output.as_ref().and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
        inside.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    };
    findings.dedup();
    let mut warnings: Vec<_> =
        findings.iter().filter(|found| found.severity > Severity::Info).map(ToString::to_string).collect();
    let stats = stats.unwrap_or_default();
    warnings.extend(stats.is_blank.then(|| NOTHING_IN_VIEW.to_owned()));
    let outputs: Vec<_> = written.iter().map(below_output).collect();
    Ok(json!({ "ok": true, "outputs": outputs, "warnings": warnings, "triangles": stats.triangles }))
}
