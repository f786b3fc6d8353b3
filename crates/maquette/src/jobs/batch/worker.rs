//! The process that does a batch's work.

use std::io::{BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};

use maquette_io::{FileFormat, InputLog, Naming};
use maquette_scene::{Error, Severity, codes};
use serde_json::{Value, json};

use super::line::RecordedInputs;
use super::options::Task;
use super::protocol::{Answer, Job, Order};
use super::resume;
use crate::jobs::convert::job::convert_logged;
use crate::jobs::convert::options::ConvertOptions;
use crate::jobs::convert::staged::Destination;
use crate::jobs::describe::facts::Facts;
use crate::jobs::gate::Gate;
use crate::jobs::guard;
use crate::jobs::json::Json;
use crate::jobs::progress::no_progress;
use crate::jobs::written::{Written, folder_of, path_text};

/// Serves a [`Batch`](crate::Batch) on standard input and output, until the batch ends or its process dies.
///
/// Call this, and nothing else, in the process that [`Batch::run`](crate::Batch::run) starts, and exit with what it
/// returns. The command `maquette worker` does that.
pub fn serve_batch() -> ExitCode {
    let worker = match Worker::from_order() {
        Ok(worker) => worker,
        Err(error) => fail(&error),
    };
    let ((sender, jobs), unanswered) = (mpsc::channel::<Job>(), AtomicUsize::new(0));
    let jobs = Mutex::new(jobs);
    std::thread::scope(|scope| {
        let (worker, jobs, unanswered) = (&worker, &jobs, &unanswered);
        let take_jobs = move |seat| {
            while let Some(job) = jobs.lock().ok().and_then(|jobs| jobs.recv().ok()) {
                let answer = worker.answer(seat, &job);
                unanswered.fetch_sub(1, Ordering::SeqCst);
                tell(&answer);
            }
        };
        let threads: Vec<_> = (0..worker.jobs).map(|seat| scope.spawn(move || take_jobs(seat))).collect();
        scope.spawn(move || {
            for job in std::io::stdin().lock().lines().map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
                unanswered.fetch_add(1, Ordering::SeqCst);
                drop(sender.send(job));
            }
            // The batch closes the pipe only when all is answered, so it has died.
            if unanswered.load(Ordering::SeqCst) > 0 {
                exit_at_once();
            }
        });
        worker.start().unwrap_or_else(|error| fail(&error));
        tell(&Answer::Ready);
        // A scope does not wait for thread-local destructors, and a driver's would race with its exit handlers.
        threads.into_iter().for_each(|thread| _ = thread.join());
    });
    ExitCode::SUCCESS
}

fn tell(answer: &Answer) {
    let line = serde_json::to_string(answer).unwrap_or_default();
    // The line end in front parts it from anything that a driver has printed.
    let _ = writeln!(std::io::stdout().lock(), "\n{line}");
}

fn fail(error: &Error) -> ! {
    tell(&Answer::Fatal(json!(Json(error))));
    exit_at_once()
}

/// Ends the process without running exit handlers, which can hang while other threads are inside a driver.
fn exit_at_once() -> ! {
    #[cfg(unix)]
    // SAFETY: `_exit` has no preconditions.
    unsafe {
        libc::_exit(1)
    }
    #[cfg(not(unix))]
    std::process::exit(1)
}

struct Worker {
    task: Task,
    jobs: usize,
    folder: PathBuf,
    /// The inputs that every model shares, as they were before the worker read them.
    shared_inputs: InputLog,
    #[cfg(feature = "render")]
    device: super::rendering::Device,
}

impl Worker {
    fn from_order() -> Result<Self, Error> {
        let line = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        let order: Order =
            serde_json::from_str(&line).map_err(|_| Error::new("the worker got no order from a batch"))?;
        if order.version != env!("CARGO_PKG_VERSION") {
            return Err(Error::new(format!(
                "the worker is maquette {}, and the batch {}",
                env!("CARGO_PKG_VERSION"),
                order.version
            )));
        }
        let task = Task::from_changes(&order.task, &order.options)?;
        let shared_inputs = match &task {
            #[cfg(feature = "render")]
            Task::Render(options) => {
                // A few threads keep less for themselves than the shared blocks come to.
                if order.jobs > 4 {
                    maquette_scene::recycling::start();
                }
                crate::jobs::render::startup::options_log(options)
            }
            Task::Check(options) => {
                let log = InputLog::new();
                options.rules.iter().for_each(|path| log.add_file(path));
                log
            }
            _ => InputLog::new(),
        };
        Ok(Self {
            task,
            jobs: order.jobs,
            folder: order.folder.into(),
            shared_inputs,
            #[cfg(feature = "render")]
            device: <_>::default(),
        })
    }

    fn start(&self) -> Result<(), Error> {
        match &self.task {
            #[cfg(feature = "render")]
            Task::Render(options) => self.device.open(options, self.jobs),
            _ => Ok(()),
        }
    }

    fn answer(&self, seat: usize, job: &Job) -> Answer {
        let (model, log) = (Path::new(&job.model), || InputLog::from(self.shared_inputs.inputs()));
        let work = || {
            let is_older = |time| resume::is_older_than(time, model, self.task.load().loader(), &log());
            if job.unless_older_than.is_some_and(is_older) {
                return Ok(Answer::Skipped(job.number));
            }
            let log = log();
            let mut line = self.work(seat, job, &log).map_err(|error| guard::explain(error, &log, model))?;
            line["inputs"] = json!(RecordedInputs::new(model, log.inputs()));
            Ok(Answer::Done(job.number, line))
        };
        let crashed = |_| Err(Error::new("maquette failed on it").with_code(codes::CRASHED));
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(crashed).unwrap_or_else(|error: Error| match error.code() {
            // Memory may have run out only because of the other models in flight, so this one is tried again alone.
            Some(codes::GPU_FAILED | codes::CRASHED | codes::OUT_OF_MEMORY) => Answer::Spoilt(json!(Json(&error))),
            _ => Answer::Done(job.number, json!({ "ok": false, "error": Json(&error) })),
        })
    }

    /// Does the task, and gives the fields of the model's line.
    #[cfg_attr(not(feature = "render"), expect(unused_variables))]
    fn work(&self, seat: usize, job: &Job, log: &InputLog) -> Result<Value, Error> {
        let (model, result) = (Path::new(&job.model), self.folder.join(&job.place));
        let below_folder = |path: &PathBuf| path_text(path.strip_prefix(&self.folder).unwrap_or(path));
        let for_entry = job.archive_entry.as_deref().map(|entry| self.task.for_archive_entry(entry));
        let (mut line, outputs, own) = match for_entry.as_ref().unwrap_or(&self.task) {
            #[cfg(feature = "render")]
            Task::Render(options) => {
                self.refuse_linked_folder(&result)?;
                let mut options = options.clone();
                (options.random.name, options.rest_if_static) = (Some(job.name.clone()), true);
                let (rendered, facts) = self.device.render(seat, model, &result, &options, log)?;
                let rounded = |share: Option<f32>| share.map(|share| (f64::from(share) * 1e4).round() / 1e4);
                let mut line = json!({
                    "findings": Json(&rendered.findings[..]), "triangles": rendered.triangles, "model": facts,
                    "coverage": rounded(rendered.coverage), "brightness": rounded(rendered.brightness),
                });
                rendered.metered.into_iter().for_each(|metered| line["metered"] = json!(metered));
                (line, rendered.outputs, usize::MAX)
            }
            Task::Convert(options) => {
                self.refuse_linked_folder(&result)?;
                result.parent().map_or(Ok(()), guard::make_folder)?;
                let format = options.format.unwrap_or(FileFormat::Glb);
                let output =
                    Destination { path: &result, format, naming: Naming::Derived, may_replace: job.may_replace };
                let converted = convert_logged(
                    model,
                    output,
                    &ConvertOptions { overwrite: job.overwrite, ..options.clone() },
                    log,
                    &mut no_progress,
                )?;
                let mut line = json!(converted);
                line["output"] = below_folder(&result).into();
                // The companion files may be shared with other models, so they never count as this model's own.
                (line, converted.outputs, 1)
            }
            Task::Describe(options) => {
                let scene = options.logging_loader(log).decode_images(false).load(model)?;
                let facts = Facts::of(&scene);
                guard::unchanged(log)?;
                return Ok(json!({ "ok": true, "findings": Json(&scene.findings[..]), "model": facts }));
            }
            Task::Check(options) => {
                let findings = Gate::new(options)?.check_logged(model, log);
                guard::unchanged(log)?;
                let is_sound = findings.iter().all(|finding| finding.severity != Severity::Error);
                return Ok(json!({ "ok": is_sound, "findings": Json(&findings[..]) }));
            }
        };
        line["ok"] = true.into();
        line["outputs"] = outputs.iter().map(below_folder).collect();
        line["written"] = json!(Written::of(folder_of(&result), outputs.iter().take(own).map(PathBuf::as_path)));
        Ok(line)
    }

    /// A link at the name of a subfolder would lead the result out of the output folder.
    fn refuse_linked_folder(&self, result: &Path) -> Result<(), Error> {
        let mut folders = result.ancestors().skip(1).take_while(|folder| *folder != self.folder);
        let Some(link) = folders.find(|folder| folder.is_symlink()) else { return Ok(()) };
        let message = format!("its result would be written through the link {}", link.display());
        Err(Error::new(message).with_code(codes::OUTPUT_REFUSED))
    }
}
