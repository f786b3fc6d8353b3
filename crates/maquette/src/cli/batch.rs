//! Runs a batch with a progress bar, and prints its summary.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use maquette::{Batch, Error, Outcome, Summary, codes};
use serde_json::{Value, json};

use crate::cli::{advice, program, terminal};

/// Runs `batch` with this program as its worker. `tell` prints what it should of each model.
pub fn run(batch: &Batch, mut tell: impl FnMut(&Outcome)) -> Result<Summary, Error> {
    let (executable, arguments) = program::get()?;
    let worker = || {
        let mut command = Command::new(&executable);
        command.args(arguments).arg("worker");
        command
    };
    // Advice on missing textures waits for the end, when it is known whether the input folder has them.
    terminal::hold_back(advice::MISSING_IMAGE);
    let (bar, mut lacks_images) = (terminal::ProgressBar::new("models"), false);
    let summary = batch.run(worker, |progress, outcome| {
        if let Some(outcome) = outcome {
            lacks_images |= outcome.findings.iter().any(|finding| finding.code == codes::IMAGE_MISSING);
            bar.suspend(|| {
                tell(outcome);
                outcome.error.iter().for_each(terminal::error);
                terminal::detail(format_args!("{}: {} ms", outcome.model.display(), outcome.ms));
            });
        }
        let _ = bar.show(progress);
        ControlFlow::Continue(())
    });
    drop(bar);
    match summary.as_ref().map_or(0, |summary| summary.textures_elsewhere) {
        0 if lacks_images => terminal::help(advice::MISSING_IMAGE),
        0 => {}
        count => terminal::help(format_args!(
            "the missing textures of {count} of the models lie elsewhere in the input; --root {} lets them be used",
            batch.input.display()
        )),
    }
    summary
}

/// The model's file, with its path in that if it is one of an archive's.
pub fn path_of(outcome: &Outcome) -> PathBuf {
    outcome.archive_entry.iter().fold(outcome.model.clone(), |archive, entry| archive.join(entry))
}

/// Prints the summary, in which `verb` names the models that succeeded. `fields` are added to its JSON.
pub fn conclude(summary: &Summary, verb: &str, as_json: bool, mut fields: Value) -> Result<ExitCode, Error> {
    let Summary { done, warned, failed, skipped, .. } = *summary;
    let (unread, report) =
        (summary.unread.values().sum::<usize>(), summary.report.as_ref().map(|path| path.display().to_string()));
    if as_json {
        let counts =
            [("ok", json!(failed == 0)), (verb, json!(done)), ("failed", json!(failed)), ("skipped", json!(skipped))];
        counts
            .into_iter()
            .chain([("unread", json!(unread)), ("report", json!(report))])
            .for_each(|(key, value)| fields[key] = value);
        terminal::print_json(&fields)?;
    } else {
        let mut text = format!("{done} {verb} ({warned} with warnings), {failed} failed, {skipped} done before");
        if unread > 0 {
            let kinds: Vec<_> =
                summary.unread.iter().map(|(extension, count)| format!("{count} .{extension}")).collect();
            text += &format!(", {unread} skipped in formats that are not read ({})", kinds.join(", "));
        }
        text.extend(report.map(|report| format!("; see {report}")));
        terminal::summary(&(terminal::printable(text) + "\n"))?;
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
