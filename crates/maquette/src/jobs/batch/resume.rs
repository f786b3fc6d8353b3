//! Tells whether an earlier run's result is what this run would make.

use std::path::Path;

use maquette_io::{InputLog, Inputs, Loader, Stamp};

use super::line::Line;
use super::options::Task;

pub(super) enum Earlier {
    Stale,
    Current,
    /// The line is of the first release, which recorded no inputs. The result is current if no input has changed
    /// since this time, which only loading the model can tell.
    CurrentIfOlderThan(i128),
}

/// Whether the line is of the first release, and has options that it got wrong.
fn was_drawn_wrongly(line: &Line) -> bool {
    line.is_of_first_release()
        && (line.has_option("--from") && (line.has_option("--views sphere") || line.has_option("--views sides"))
            || line.has_option("--unit-box") && line.has_option("--animate")
            || line.has_option("--time") && line.is_dataset())
}

/// `folder` holds the report, and `options` is the fingerprint of `task`.
pub(super) fn judge(line: &Line, model: &Path, folder: &Path, options: &str, task: &Task) -> Earlier {
    if !line.ok || line.options.as_deref() != Some(options) || was_drawn_wrongly(line) {
        return Earlier::Stale;
    }
    // A power cut can leave a new file empty. COLMAP's list of points is so when there are none.
    let is_whole = |path: &String, stamp: &Stamp| stamp.bytes > 0 || path.ends_with("points3D.txt");
    let time = |path| Some(Stamp::of(folder.join(path)).filter(|stamp| is_whole(path, stamp))?.modified);
    let written: Option<Vec<i128>> = line.outputs.iter().map(time).collect();
    let is_current = |inputs: Inputs| {
        // From another working directory, the same option may name another file.
        let was_read =
            |path: &Path| inputs.files.keys().any(|read| same_file::is_same_file(read, path).unwrap_or(false));
        task.named_files().into_iter().all(was_read) && task.load().loader().is_current(model, &inputs)
    };
    match (written, &line.inputs) {
        (Some(_), Some(inputs)) if is_current(inputs.for_model(model)) => Earlier::Current,
        (Some(times), None) => times.into_iter().min().map_or(Earlier::Stale, Earlier::CurrentIfOlderThan),
        _ => Earlier::Stale,
    }
}

/// Whether `model`, the files that it names and those in `log` were all there, as they are now, before `time`.
pub(super) fn is_older_than(time: i128, model: &Path, loader: Loader, log: &InputLog) -> bool {
    let is_loaded = loader.log_inputs(log).decode_images(false).load(model).is_ok();
    let inputs = log.inputs();
    is_loaded
        && inputs.searches.is_empty()
        && inputs.files.values().all(|stamp| stamp.is_some_and(|stamp| stamp.changed <= time))
}
