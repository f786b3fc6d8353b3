//! Draws many models, and sees to it that no one of them ends the run.
//!
//! A crash in a decoder or a driver cannot be caught, nor a thread stopped, so the drawing is done by a child process.
//! When that dies or takes too long, each model that it held is tried again alone, which tells which one is to blame.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use maquette::Error;
use serde_json::{Value, json};

use super::files::Format;
use super::listing::{self, Entry};
use super::report::{self, Report};
use super::worker::{self, Job};
use super::{Args, page, resume};
use crate::terminal::{self, JSON_VERSION, error_json};

/// Set for the child, which gets the same arguments.
const WORKER_VARIABLE: &str = "MAQUETTE_RENDER_WORKER";
/// A device that takes longer than this to start never will.
const LONGEST_START: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
#[command(next_help_heading = "Collections")]
#[group(skip)]
pub struct CollectionArgs {
    /// Draw the models that this file lists, one a line and relative to FOLDER if that is given; - is standard input
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    /// Skip the models that the report has as done, and whose pictures are there and newer
    #[arg(long)]
    resume: bool,
    /// Draw only every Nth model, so that N runs with different I draw all
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Give up on a model after this long [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = crate::view_args::positive)]
    time_limit: Option<f32>,
    /// How many models are worked on at once [default: one for each core, from 2 to 16]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Also write index.html, to look through the results
    #[arg(long)]
    page: bool,
}

/// I may count from 0 or from 1: `0/4` and `4/4` are the same shard.
fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers.filter(|&(index, count)| count > 0 && index <= count).ok_or("expected I/N, as in 1/4")
}

impl CollectionArgs {
    pub fn has_list(&self) -> bool {
        self.list.is_some()
    }

    pub fn is_used(&self) -> bool {
        self.resume || self.page || self.shard.is_some() || self.time_limit.is_some() || self.jobs.is_some()
    }

    pub fn jobs(&self) -> usize {
        self.jobs.map_or_else(|| std::thread::available_parallelism().map_or(2, usize::from).clamp(2, 16), usize::from)
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    if std::env::var_os(WORKER_VARIABLE).is_some() {
        return worker::run(args);
    }
    let Some(folder) = &args.output else {
        return Ok(terminal::wrong_usage("many models need a folder to go to: give -o OUTFOLDER"));
    };
    if let Some(misuse) = args.misuse(args.format.unwrap_or(Format::Png)) {
        return Ok(terminal::wrong_usage(misuse));
    }
    let options = &args.collection;
    let mut entries = match (&options.list, &args.input) {
        (Some(list), input) => listing::listed(list, input.as_deref())?,
        (None, input) => listing::below(input.as_deref().unwrap_or(Path::new(".")))?,
    };
    if entries.is_empty() {
        let searched = options.list.as_ref().or(args.input.as_ref()).unwrap_or(folder);
        return Err(Error::new("holds no .glb, .gltf, .fbx, .maq or .zip to draw").in_file(searched.display()));
    }
    if let Some((index, count)) = options.shard {
        entries = entries.into_iter().skip((index + count - 1) % count).step_by(count).collect();
    }

    let mut report = Report::open(folder)?;
    let (picture_options, total) = (resume::picture_options(args.input.as_deref()), entries.len());
    if options.resume {
        resume::drop_done(&mut entries, &report.lines()?, folder, &picture_options);
    }

    let entries = listing::in_working_order(entries);

    let bar = terminal::progress_bar(entries.len(), "models");
    let mut run = Run {
        args,
        folder,
        entries: &entries,
        report,
        bar,
        picture_options,
        is_report_cleared: false,
        failed: 0,
        warned: 0,
    };
    let finished = run.draw_all();
    run.bar.finish_and_clear();
    finished?;
    if options.page {
        page::write(folder, run.report.lines()?)?;
    }
    let (drawn, failed, skipped, report) =
        (entries.len() - run.failed, run.failed, total - entries.len(), folder.join("report.jsonl"));
    if args.json {
        let report = report.to_string_lossy();
        terminal::print_json(
            json!({ "ok": failed == 0, "drawn": drawn, "failed": failed, "skipped": skipped, "report": report }),
        )?;
    } else {
        let counts = format!("{drawn} drawn ({} with warnings), {failed} failed, {skipped} done before", run.warned);
        terminal::summary(&format!("{counts}; see {}\n", terminal::printable(report.display())))?;
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

struct Run<'a> {
    args: &'a Args,
    folder: &'a Path,
    entries: &'a [Entry],
    report: Report,
    bar: indicatif::ProgressBar,
    picture_options: String,
    is_report_cleared: bool,
    failed: usize,
    warned: usize,
}

impl Run<'_> {
    fn draw_all(&mut self) -> Result<(), Error> {
        let limit = self.args.collection.time_limit.unwrap_or(300.0).min(1e9);
        let (mut waiting, mut suspects): (VecDeque<usize>, VecDeque<usize>) =
            ((0..self.entries.len()).collect(), VecDeque::new());
        while !waiting.is_empty() || !suspects.is_empty() {
            let (mut worker, mut is_alone) = (Worker::start()?, false);
            let trouble = loop {
                if worker.held.is_empty() {
                    is_alone = suspects.pop_front().map(|number| worker.give(self.job(number))).is_some();
                }
                while !is_alone
                    && worker.held.len() < self.args.collection.jobs()
                    && let Some(number) = waiting.pop_front()
                {
                    worker.give(self.job(number));
                }
                if worker.held.is_empty() {
                    worker.is_done = true;
                    return Ok(());
                }
                match worker.next_answer(limit)? {
                    Ok((number, line)) => self.record(number, line)?,
                    Err(trouble) => break trouble,
                }
            };
            match Vec::from_iter(std::mem::take(&mut worker.held).into_keys())[..] {
                [number] => {
                    let error = Error::new(trouble).in_file(self.entries[number].path.display());
                    self.record(number, json!({ "ok": false, "error": error_json(&error) }))?;
                }
                ref several => suspects.extend(several),
            }
        }
        Ok(())
    }

    fn job(&self, number: usize) -> Job {
        let entry = &self.entries[number];
        (number, entry.path.clone().into(), self.args.picture_of(self.folder.join(&entry.place)).into())
    }

    fn record(&mut self, number: usize, mut line: Value) -> Result<(), Error> {
        (line["version"], line["file"]) = (JSON_VERSION.into(), self.entries[number].name.as_str().into());
        line["options"] = self.picture_options.as_str().into();
        // Not before there is a result, so that a run which cannot start leaves the last one's report.
        if !std::mem::replace(&mut self.is_report_cleared, true) {
            let redone: HashSet<&str> = self.entries.iter().map(|entry| entry.name.as_str()).collect();
            let keeps_others = self.args.collection.resume || self.args.collection.shard.is_some();
            self.report
                .retain(|line| keeps_others && line["file"].as_str().is_some_and(|file| !redone.contains(file)))?;
        }
        self.report.append(&line)?;
        self.warned += usize::from(report::warnings(&line).next().is_some());
        if line["ok"] != true {
            self.failed += 1;
            let parts: Vec<_> =
                ["file", "place", "message"].into_iter().filter_map(|key| line["error"][key].as_str()).collect();
            self.bar.suspend(|| terminal::error(parts.join(": ")));
        }
        self.bar.suspend(|| {
            terminal::detail(format_args!("{}: {} ms", self.entries[number].name, line["ms"].as_u64().unwrap_or(0)))
        });
        self.bar.inc(1);
        Ok(())
    }
}

struct Worker {
    child: Child,
    answers: Receiver<Value>,
    /// The models that it has been given and has not answered for, each with when that was.
    held: BTreeMap<usize, Instant>,
    /// When its device was up. No model's time runs before that.
    ready: Option<Instant>,
    is_done: bool,
}

impl Worker {
    fn start() -> Result<Self, Error> {
        let child = std::env::current_exe().and_then(|program| {
            let mut command = Command::new(program);
            command.args(std::env::args_os().skip(1)).env(WORKER_VARIABLE, "1");
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()
        });
        let mut child = child.map_err(|error| Error::new(format!("cannot start the process that draws: {error}")))?;
        let (output, (sender, answers)) = (child.stdout.take(), mpsc::channel());
        std::thread::spawn(move || {
            let lines = output.into_iter().flat_map(|output| BufReader::new(output).split(b'\n').map_while(Result::ok));
            // A driver may print lines of its own.
            lines.filter_map(|line| serde_json::from_slice(&line).ok()).try_for_each(|answer| sender.send(answer))
        });
        Ok(Self { child, answers, held: BTreeMap::new(), ready: None, is_done: false })
    }

    /// If the child is dead, that shows when its answer is waited for.
    fn give(&mut self, job: Job) {
        self.held.insert(job.0, Instant::now());
        let _ = self.child.stdin.as_mut().map(|input| input.write_all(format!("{}\n", json!(job)).as_bytes()));
    }

    /// A model's number and its line, or the trouble that makes this worker useless. The outer error ends the run.
    fn next_answer(&mut self, seconds: f32) -> Result<Result<(usize, Value), String>, Error> {
        loop {
            let oldest = self.held.values().min().copied().unwrap_or_else(Instant::now);
            let deadline =
                self.ready.map_or(oldest + LONGEST_START, |ready| oldest.max(ready) + Duration::from_secs_f32(seconds));
            let mut line = match self.answers.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) => {
                    return Ok(Err(format!("took longer than the --time-limit of {seconds} s")));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    let status = self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
                    return Ok(Err(format!("ended the process that was drawing it ({status})")));
                }
            };
            let Some(fields) = line.as_object_mut() else { continue };
            if let Some(Value::String(why)) = fields.remove("fatal") {
                return Err(Error::new(why));
            } else if fields.contains_key("ready") {
                self.ready = Some(Instant::now());
            } else if fields.remove("spoils").is_some_and(|spoils| spoils == true) {
                return Ok(Err(line["error"]["message"].as_str().unwrap_or_default().to_owned()));
            } else if let Some((number, given)) =
                fields.remove("number").and_then(|n| self.held.remove_entry(&(n.as_u64()? as usize)))
            {
                line["ms"] = (given.elapsed().as_millis() as u64).into();
                return Ok(Ok((number, line)));
            }
        }
    }
}

impl Drop for Worker {
    /// With its input closed, a worker that is done ends by itself, and its driver saves the shaders that it compiled.
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let ended =
            self.is_done && self.answers.recv_timeout(Duration::from_secs(10)) == Err(RecvTimeoutError::Disconnected);
        if !ended {
            let _ = self.child.kill();
        }
        let _ = self.child.wait();
    }
}
