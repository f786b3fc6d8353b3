//! The jobs that go from files to files, and the command line. Their results are JSON.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use maquette::{Batch, CheckOptions, ConvertOptions, Gate, Json, LoadOptions, Outcome, RenderOptions, Rendered, Task};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::errors::{invalid, raise};
use crate::options::{Words, parse};
use crate::source::Source;
use crate::work;

fn text(path: &Path) -> Value {
    path.to_string_lossy().into()
}

fn texts(paths: &[PathBuf]) -> Value {
    paths.iter().map(|path| text(path)).collect()
}

pub fn rendered_json(rendered: &Rendered) -> String {
    let fields = json!({
        "outputs": texts(&rendered.outputs), "findings": Json(&rendered.findings[..]), "triangles": rendered.triangles,
        "metered": rendered.metered, "objects": rendered.objects, "world_from_model": rendered.world_from_model,
        "coverage": rendered.coverage, "brightness": rendered.brightness,
    });
    fields.to_string()
}

#[pyfunction]
pub fn check(py: Python, source: Source, options: Words) -> PyResult<String> {
    let options: CheckOptions = parse(&options)?;
    work::compute(py, None, move |_| Ok(json!(Json(&source.check(&Gate::new(&options)?)[..])).to_string()))
}

#[pyfunction]
pub fn fix(py: Python, input: PathBuf, output: PathBuf, options: Words) -> PyResult<String> {
    let options: LoadOptions = parse(&options)?;
    work::compute(py, None, move |_| {
        let done = maquette::fix(input, output, &options)?;
        let [fixed, removed, remaining] = [&done.fixed, &done.removed, &done.remaining].map(|list| Json(&list[..]));
        Ok(json!({ "fixed": fixed, "removed": removed, "remaining": remaining }).to_string())
    })
}

#[pyfunction]
pub fn convert(py: Python, input: PathBuf, output: PathBuf, options: Words) -> PyResult<String> {
    let options: ConvertOptions = parse(&options)?;
    let draws = options.shrink.max_bytes.is_some() || options.shrink.max_triangles.is_some();
    let job = move |control: &work::Control| {
        let converted = maquette::convert_with_progress(input, output, &options, control.progress())?;
        let mut fields = json!(converted);
        fields["outputs"] = texts(&converted.outputs);
        Ok(fields.to_string())
    };
    if draws { work::draw(py, None, job) } else { work::compute(py, None, job) }
}

#[pyfunction]
pub fn render_file(
    py: Python,
    model: PathBuf,
    output: PathBuf,
    options: Words,
    listener: Option<Bound<PyAny>>,
) -> PyResult<String> {
    let options: RenderOptions = parse(&options)?;
    work::draw(py, listener.as_ref(), move |control| {
        maquette::render_file(model, output, &options, control.progress()).map(|rendered| rendered_json(&rendered))
    })
}

#[pyfunction]
pub fn render_sprites(
    py: Python,
    model: PathBuf,
    output: PathBuf,
    options: Words,
    listener: Option<Bound<PyAny>>,
) -> PyResult<String> {
    let options: maquette::SpriteOptions = parse(&options)?;
    work::draw(py, listener.as_ref(), move |control| {
        let sheet = maquette::render_sprites_file(model, &output, &options, control.progress())?;
        let fields = json!({
            "outputs": texts(&[output.clone(), output.with_extension("json")]), "count": sheet.sprites.len(), "size": sheet.size,
            "pivot": sheet.pivot, "pixels_per_metre": sheet.pixels_per_metre, "findings": Json(&sheet.findings[..]),
        });
        Ok(fields.to_string())
    })
}

/// The fields of a [`Batch`] but its task.
#[derive(FromPyObject)]
pub struct Plan {
    input: PathBuf,
    list: Option<Vec<String>>,
    output: Option<PathBuf>,
    resume: bool,
    shard: Option<(usize, usize)>,
    time_limit: Option<f64>,
    jobs: Option<usize>,
    page: bool,
    overwrite: bool,
    models_per_shard: Option<usize>,
    only: Vec<String>,
}

/// `program` is the executable and the arguments that start the `maquette` command.
#[pyfunction]
pub fn run_batch(
    py: Python,
    task: &str,
    options: Words,
    plan: Plan,
    program: (OsString, Vec<OsString>),
    listener: Option<Bound<PyAny>>,
) -> PyResult<String> {
    let task = match task {
        "render" => Task::Render(parse(&options)?),
        "convert" => Task::Convert(parse(&options)?),
        "check" => Task::Check(parse(&options)?),
        "describe" => Task::Describe(parse(&options)?),
        _ => return Err(raise(invalid(format!("there is no task called {task}")))),
    };
    let mut batch = Batch::new(task, plan.input, "");
    (batch.list, batch.output, batch.resume, batch.shard) = (plan.list, plan.output, plan.resume, plan.shard);
    (batch.jobs, batch.page, batch.overwrite) = (plan.jobs, plan.page, plan.overwrite);
    batch.only = plan.only;
    batch.models_per_shard = plan.models_per_shard.unwrap_or(batch.models_per_shard);
    batch.time_limit = plan.time_limit.map_or(batch.time_limit, |seconds| Duration::try_from_secs_f64(seconds).ok());
    let worker = move || {
        let mut command = Command::new(&program.0);
        command.args(&program.1).arg("worker");
        command
    };
    work::compute(py, listener.as_ref(), move |control| {
        let summary =
            batch.run(worker, |progress, outcome| control.tell(progress, json!(outcome.map(outcome_json))))?;
        let fields = json!({
            "done": summary.done, "warned": summary.warned, "failed": summary.failed, "skipped": summary.skipped,
            "unread": summary.unread, "report": summary.report.as_deref().map(text),
        });
        Ok(fields.to_string())
    })
}

fn outcome_json(outcome: &Outcome) -> Value {
    json!({
        "model": text(&outcome.archive_entry.iter().fold(outcome.model.clone(), |archive, entry| archive.join(entry))), "ok": outcome.ok, "error": outcome.error.as_ref().map(Json),
        "findings": Json(&outcome.findings[..]), "outputs": texts(&outcome.outputs), "ms": outcome.ms,
        "facts": outcome.facts,
    })
}

/// Runs the `maquette` command on this thread, and returns its exit code.
#[pyfunction]
pub fn command(py: Python, program: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    let code = py.detach(|| maquette::cli::run(program, arguments));
    (0..=u8::MAX).find(|&number| ExitCode::from(number) == code).unwrap_or(1)
}

#[pyfunction]
pub fn quiet_driver_variable() -> Option<(&'static str, &'static str)> {
    maquette::cli::quiet_driver_variable()
}
