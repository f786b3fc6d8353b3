//! Hands a batch's models to the worker, and records what becomes of each.

use std::collections::{HashSet, VecDeque};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::Command;

use maquette_io::FileKind;
use maquette_scene::{Error, Severity, codes};
use serde_json::{Value, json};

use super::line::Line;
use super::listing::{self, Entry};
use super::options::{Batch, Task};
use super::page;
use super::process::{Event, Process};
use super::protocol::{Job, Order};
use super::report::{Lines, Report};
use super::results::{Outcome, Summary};
use super::resume::{self, Earlier};
use super::shards::{self, Shards};
use crate::jobs::guard;
use crate::jobs::json::{JSON_VERSION, Json, error_from, findings_from};
use crate::jobs::progress::{Progress, step};
use crate::jobs::settings::refuse_any;
use crate::jobs::written::{Written, folder_of, path_text};

type Listener<'a> = &'a mut dyn FnMut(Progress, Option<&Outcome>) -> ControlFlow<()>;

impl Batch {
    /// Runs the batch. A model that fails, crashes or takes too long is a line of the report, and the rest go on.
    ///
    /// `worker` gives the command that starts a process which calls [`serve_batch`](crate::serve_batch), such as
    /// `maquette worker`, or your own program with an argument for that. It is called again after each crash.
    ///
    /// `progress` gets the [`Outcome`] of each model as it ends, and is called without one a few times a second.
    pub fn run(
        &self,
        worker: impl Fn() -> Command,
        mut progress: impl FnMut(Progress, Option<&Outcome>) -> ControlFlow<()>,
    ) -> Result<Summary, Error> {
        Run::new(self, &mut progress)?.finish(&worker)
    }
}

struct Run<'a> {
    batch: &'a Batch,
    task: Task,
    options: String,
    /// The output folder, which is empty for a check that has none.
    folder: &'a Path,
    report: Option<Report>,
    earlier: Lines,
    entries: Vec<Entry>,
    /// The shards, in a run that writes a WebDataset.
    shards: Option<Shards>,
    progress: Listener<'a>,
    summary: Summary,
    finished: usize,
    /// For each model that lacks textures, their stems.
    missing_images: Vec<Vec<String>>,
}

impl<'a> Run<'a> {
    fn new(batch: &'a Batch, progress: Listener<'a>) -> Result<Self, Error> {
        let (task, folder) = (batch.task.normalised()?, batch.output.as_deref().unwrap_or(Path::new("")));
        let is_converting = matches!(task, Task::Convert(_));
        refuse_any([
            (batch.output.is_none() && !task.format().is_empty(), "many models need a folder for their results"),
            (
                batch.output.is_none() && (batch.resume || batch.page),
                "resuming and the page need a folder for the report",
            ),
            (batch.models_per_shard == 0, "a shard must hold at least one model"),
            (batch.shard.is_some_and(|(index, count)| count == 0 || index > count), "a shard is I of N, as in 1/4"),
            (
                is_converting && batch.list.is_none() && guard::is_same(&batch.input, folder),
                "the output folder must not be the input folder, whose files could be overwritten",
            ),
        ])?;
        let mut summary = Summary::default();
        let entries = match &batch.list {
            Some(names) => listing::listed(names, &batch.input, &mut summary.unread)?,
            None => listing::below(&batch.input, Some(folder).filter(|_| is_converting), &mut summary.unread)?,
        };
        let mut entries = listing::chosen(entries, &batch.only, task.load(), &mut summary.unread);
        if entries.is_empty() {
            return Err(nothing_to_do(batch, &summary));
        }
        listing::name_results(&mut entries, &task.format(), is_converting);
        let report = batch.output.as_deref().map(Report::in_folder).transpose()?;
        summary.report = report.as_ref().map(|report| report.path.clone());
        let earlier = report.as_ref().map(Report::lines).transpose()?.unwrap_or_default();
        let (options, missing_images, mut shards) = (task.fingerprint()?, Vec::new(), None);
        if task.format() == shards::FORMAT {
            shards::assign(&mut entries, batch.models_per_shard);
            shards = Some(Shards::new(folder, &entries, &earlier, batch.overwrite)?);
        }
        let mut run = Self {
            batch,
            task,
            options,
            folder,
            report,
            earlier,
            entries,
            shards,
            progress,
            summary,
            finished: 0,
            missing_images,
        };
        if is_converting {
            run.spare_sources()?;
        } else if !run.task.format().is_empty() {
            run.spare_textures()?;
        }
        if batch.page {
            page::admit(folder)?;
        }
        run.select();
        Ok(run)
    }

    /// The earlier line that this run's line for `entry` will replace.
    fn earlier_line(&self, entry: &Entry) -> Option<Line> {
        self.earlier.of(&entry.name).find(|line| line.task() == self.task.name() && line.format() == self.task.format())
    }

    /// Whether an earlier run wrote the result of `entry`, and it is unchanged.
    fn is_own(&self, entry: &Entry) -> bool {
        let result = self.folder.join(&entry.place);
        self.earlier_line(entry).is_some_and(|line| line.written(&result).holds(folder_of(&result), &result))
    }

    fn may_replace(&self, entry: &Entry) -> bool {
        self.batch.overwrite || self.is_own(entry)
    }

    /// Fails if a result would replace one of the batch's models, or a file in the input folder that no run wrote.
    fn spare_sources(&self) -> Result<(), Error> {
        let input = self.batch.input.canonicalize().ok().filter(|_| self.batch.list.is_none());
        let models = std::cell::LazyCell::new(|| {
            self.entries.iter().filter_map(|entry| entry.path.canonicalize().ok()).collect::<HashSet<_>>()
        });
        for entry in &self.entries {
            let result = self.folder.join(&entry.place);
            let Ok(real) = result.canonicalize() else { continue };
            if models.contains(&real) {
                return Err(guard::refused(&result, "is one of the models"));
            } else if input.as_ref().is_some_and(|input| real.starts_with(input)) && !self.may_replace(entry) {
                return Err(guard::refused(&result, "no earlier run into this folder wrote"));
            }
        }
        Ok(())
    }

    /// Fails if a picture would replace a file that another of the batch's models reads. A model whose own picture
    /// would do so fails alone, when it is drawn.
    fn spare_textures(&self) -> Result<(), Error> {
        let Ok(input) = self.batch.input.canonicalize() else { return Ok(()) };
        // The models are loaded here only if a file among them that no run wrote has the name of a picture.
        let named = std::cell::LazyCell::new(|| {
            HashSet::<PathBuf>::from_iter(self.entries.iter().filter(|entry| entry.path.is_file()).flat_map(|entry| {
                let own = self.folder.join(&entry.place).canonicalize().ok();
                guard::named_by(&entry.path, self.task.load())
                    .into_iter()
                    .filter(move |file| Some(file) != own.as_ref())
            }))
        });
        for entry in &self.entries {
            let result = self.folder.join(&entry.place);
            let Ok(real) = result.canonicalize() else { continue };
            if real.starts_with(&input) && real.is_file() && !self.is_own(entry) && named.contains(&real) {
                return Err(guard::refused(&result, "is a texture of one of the models"));
            }
        }
        Ok(())
    }

    fn judge(&self, entry: &Entry) -> Earlier {
        let line = self.batch.resume.then(|| self.earlier_line(entry)).flatten();
        let line = line.filter(|line| self.shards.as_ref().is_none_or(|shards| shards.holds(entry, line)));
        line.map_or(Earlier::Stale, |line| resume::judge(&line, &entry.path, self.folder, &self.options, &self.task))
    }

    /// Keeps the entries of this run's share that are not done yet, in the order to work on them. A WebDataset is
    /// shared out by whole shards.
    fn select(&mut self) {
        let (index, count) = self.batch.shard.unwrap_or((1, 1));
        let (all, mut entries) = (std::mem::take(&mut self.entries).into_iter().enumerate(), Vec::new());
        for (_, entry) in all.filter(|(at, entry)| entry.shard.unwrap_or(*at) % count == (index + count - 1) % count) {
            let is_current = matches!(self.judge(&entry), Earlier::Current);
            if let Some(shards) = &mut self.shards {
                shards.expect(&entry, is_current.then(|| self.earlier.fields(&entry.name, shards::FORMAT)).flatten());
            }
            self.summary.skipped += usize::from(is_current);
            entries.extend((!is_current).then_some(entry));
        }
        self.entries = listing::in_working_order(entries);
    }

    fn finish(mut self, worker: &dyn Fn() -> Command) -> Result<Summary, Error> {
        self.batch.output.as_deref().map_or(Ok(()), guard::make_folder)?;
        let worked = self.work(worker).and_then(|()| {
            self.shards
                .iter()
                .flat_map(Shards::numbers)
                .collect::<Vec<_>>()
                .into_iter()
                .try_for_each(|number| self.pack(number))?;
            self.shards.iter().try_for_each(Shards::remove_surplus)
        });
        // A run that could not start leaves the report as it was.
        let report = self.report.as_ref().filter(|_| worked.is_ok() || self.finished > 0);
        let lines = report.map(Report::compact).transpose();
        if let Some(lines) = worked.and(lines)?.filter(|_| self.batch.page) {
            page::write(self.folder, &lines)?;
        }
        if !self.missing_images.is_empty() && self.batch.list.is_none() && self.task.load().root.is_none() {
            let stems = self.missing_images.iter().flatten().map(String::as_str).collect();
            let found = listing::images_among(
                &self.batch.input,
                Some(self.folder).filter(|folder| !guard::is_same(folder, &self.batch.input)),
                &stems,
            );
            let helped = self.missing_images.iter().filter(|stems| stems.iter().any(|stem| found.contains(stem)));
            self.summary.textures_elsewhere = helped.count();
        }
        Ok(self.summary)
    }

    fn work(&mut self, worker: &dyn Fn() -> Command) -> Result<(), Error> {
        let order = Order {
            version: env!("CARGO_PKG_VERSION").into(),
            task: self.task.name().into(),
            options: self.task.changes(),
            jobs: self.batch.job_count(),
            folder: self.folder.into(),
        };
        let (mut waiting, mut suspects) = (VecDeque::from_iter(0..self.entries.len()), VecDeque::new());
        while !waiting.is_empty() || !suspects.is_empty() {
            let (mut process, mut is_alone) = (Process::start(worker(), &order)?, false);
            let trouble = loop {
                if process.held.is_empty() {
                    is_alone =
                        suspects.pop_front().map(|number| self.give(&mut process, number)).transpose()?.is_some();
                }
                while !is_alone
                    && process.held.len() < order.jobs
                    && let Some(number) = waiting.pop_front()
                {
                    self.give(&mut process, number)?;
                }
                if process.held.is_empty() && waiting.is_empty() && suspects.is_empty() {
                    return Ok(());
                }
                match process.next_event(self.batch.time_limit)? {
                    Event::Tick => self.tell(None)?,
                    Event::Ready => process.held.keys().try_for_each(|&number| self.retract(number))?,
                    Event::Done(number, line) => self.record(number, line)?,
                    Event::Skipped => self.skip()?,
                    Event::Trouble(error) => break error,
                }
            };
            let held: Vec<usize> = process.held.keys().copied().collect();
            drop(process);
            match held[..] {
                [number] => self.fail(number, trouble)?,
                _ => suspects.extend(held),
            }
        }
        Ok(())
    }

    fn give(&mut self, process: &mut Process, number: usize) -> Result<(), Error> {
        let entry = &self.entries[number];
        if let Err(error) = listing::admit(entry, self.task.load().root.as_deref()) {
            return self.fail(number, error);
        }
        let job = Job {
            number,
            model: entry.path.clone().into(),
            archive_entry: entry.archive_entry.clone(),
            overwrite: self.batch.overwrite,
            name: path_text(&entry.place.with_extension("")),
            place: self.shards.as_ref().and_then(|shards| shards.piece(entry)).unwrap_or(entry.place.clone()).into(),
            may_replace: self.may_replace(entry),
            unless_older_than: self.unless_older_than(entry),
        };
        if process.is_ready() {
            self.retract(number)?;
        }
        process.give(&job);
        Ok(())
    }

    fn unless_older_than(&self, entry: &Entry) -> Option<i128> {
        if let Earlier::CurrentIfOlderThan(time) = self.judge(entry) { Some(time) } else { None }
    }

    /// Withdraws a model's earlier line before its files are replaced, so that after a kill that line cannot vouch for
    /// files of two runs. With the same options nothing needs withdrawing, since whatever made it stale still does.
    fn retract(&self, number: usize) -> Result<(), Error> {
        let entry = &self.entries[number];
        // Datasets in different formats share the names of their other layers.
        let shares_names =
            |line: &Line| line.format() == self.task.format() || line.is_dataset() && self.task.is_dataset();
        let is_at_risk = |line: &Line| {
            line.ok
                && line.task() == self.task.name()
                && line.options.as_ref() != Some(&self.options)
                && shares_names(line)
        };
        let result = self.folder.join(&entry.place);
        let withdrawn: Vec<_> =
            self.earlier.of(&entry.name).filter(is_at_risk).map(|line| line.written(&result)).collect();
        // A shard is replaced whole.
        if withdrawn.is_empty() || self.shards.is_some() {
            return Ok(());
        }
        let written = Written(withdrawn.into_iter().flat_map(|written| written.0).collect());
        let error = Error::new("the run ended before this model did").with_code(codes::INTERRUPTED);
        self.append(
            entry,
            &mut json!({ "ok": false, "error": Json(&error.in_file(entry.path.display())), "written": written }),
        )
    }

    fn fail(&mut self, number: usize, error: Error) -> Result<(), Error> {
        let error = error.in_file(self.entries[number].path.display());
        self.record(number, json!({ "ok": false, "error": Json(&error) }))
    }

    fn skip(&mut self) -> Result<(), Error> {
        (self.summary.skipped, self.finished) = (self.summary.skipped + 1, self.finished + 1);
        self.tell(None)
    }

    fn complete(&self, entry: &Entry, line: &mut Value) {
        (line["version"], line["file"]) = (JSON_VERSION.into(), entry.name.as_str().into());
        (line["task"], line["format"]) = (self.task.name().into(), self.task.format().into());
        line["options"] = self.options.as_str().into();
    }

    /// Completes `line`, removes the files that it makes stale, and appends it to the report.
    fn append(&self, entry: &Entry, line: &mut Value) -> Result<(), Error> {
        self.complete(entry, line);
        let Some(report) = &self.report else { return Ok(()) };
        let result = self.folder.join(&entry.place);
        let new: Line = serde::Deserialize::deserialize(&*line)
            .map_err(|cause| Error::new(format!("the worker's answer is damaged: {cause}")))?;
        let mut old = Written::default();
        for earlier in self.earlier.of(&entry.name).filter(|earlier| earlier.is_superseded_by(&new)) {
            old.0.append(&mut earlier.written(&result).0);
        }
        if new.ok {
            old.remove_stale(folder_of(&result), &new.written(&result))?;
        } else if !old.0.is_empty() {
            // A failure leaves the earlier files, and passes on the proof that they are a batch's own.
            line["written"] = json!(old);
        }
        report.append(line)
    }

    fn pack(&mut self, shard: usize) -> Result<(), Error> {
        let (Some(shards), Some(report)) = (&mut self.shards, &self.report) else { return Ok(()) };
        shards.pack(shard, |line| report.append(line))
    }

    /// Reports a model of a WebDataset: at once if it failed, and otherwise when its shard is written.
    fn add_to_shard(&mut self, number: usize, shard: usize, line: &mut Value) -> Result<(), Error> {
        self.complete(&self.entries[number], line);
        self.shards.iter_mut().for_each(|shards| shards.take(&self.entries[number], line));
        self.report.iter().filter(|_| line["ok"] != true).try_for_each(|report| report.append(line))?;
        self.pack(shard)
    }

    fn record(&mut self, number: usize, mut line: Value) -> Result<(), Error> {
        match self.entries[number].shard {
            Some(shard) => self.add_to_shard(number, shard, &mut line)?,
            None => self.append(&self.entries[number], &mut line)?,
        }
        let outputs = line["outputs"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let outcome = Outcome {
            model: self.entries[number].path.clone(),
            archive_entry: self.entries[number].archive_entry.clone(),
            ok: line["ok"] == true,
            error: line.get("error").map(error_from),
            findings: findings_from(&line["findings"]),
            facts: serde::Deserialize::deserialize(&line["model"]).ok(),
            outputs: outputs.map(|path| self.folder.join(path)).collect::<Vec<PathBuf>>(),
            ms: line["ms"].as_u64().unwrap_or(0),
        };
        *if outcome.ok { &mut self.summary.done } else { &mut self.summary.failed } += 1;
        self.summary.warned +=
            usize::from(outcome.ok && outcome.findings.iter().any(|found| found.severity > Severity::Info));
        if outcome.findings.iter().any(|found| found.code == codes::IMAGE_MISSING) {
            let searches = line["inputs"]["searches"].as_object().into_iter().flatten();
            self.missing_images.push(
                searches.filter(|(_, found)| found.is_null()).map(|(stated, _)| listing::image_stem(stated)).collect(),
            );
        }
        self.finished += 1;
        self.tell(Some(&outcome))
    }

    fn tell(&mut self, outcome: Option<&Outcome>) -> Result<(), Error> {
        step(&mut |progress| (self.progress)(progress, outcome), self.finished, self.entries.len())
    }
}

fn nothing_to_do(batch: &Batch, summary: &Summary) -> Error {
    if !batch.only.is_empty() {
        let error = Error::new(format!("no model ends in {}", batch.only.join(" or ")));
        return if batch.list.is_some() { error } else { error.in_file(batch.input.display()) };
    } else if batch.list.is_some() {
        return Error::new("the list names no model");
    }
    let known: Vec<_> = FileKind::Model.extensions().chain(FileKind::Archive.extensions()).collect();
    let unread: String =
        summary.unread.iter().map(|(extension, count)| format!("; its {count} .{extension} cannot be read")).collect();
    Error::new(format!("holds no model (.{}){unread}", known.join(", ."))).in_file(batch.input.display())
}
