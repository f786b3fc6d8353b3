//! Tells whether an earlier run's result is what this run would make.

use std::path::Path;

use maquette_io::{InputLog, Loader, Stamp};

use super::line::Line;

pub(super) enum Earlier {
    Stale,
    Current,
    /// The line is of the first release, which recorded no inputs. The result is current if no input has changed
    /// since this time, which only loading the model can tell.
    CurrentIfOlderThan(i128),
}

/// `folder` holds the report, and `options` is this run's fingerprint.
pub(super) fn judge(line: &Line, model: &Path, folder: &Path, options: &str, loader: &Loader) -> Earlier {
    if !line.ok || line.options.as_deref() != Some(options) {
        return Earlier::Stale;
    }
    let written: Option<Vec<i128>> =
        line.outputs.iter().map(|path| Some(Stamp::of(folder.join(path))?.modified)).collect();
    match (written, &line.inputs) {
        (Some(_), Some(inputs)) if loader.is_current(model, &inputs.for_model(model)) => Earlier::Current,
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
