//! Keeps a job from writing over its own inputs, and from trusting inputs that changed under it.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use maquette_io::{InputLog, Inputs};
use maquette_scene::{Error, codes};

use super::load_options::LoadOptions;

/// Whether both exist, and are the same file or folder.
pub(crate) fn is_same(first: &Path, second: &Path) -> bool {
    first.canonicalize().is_ok_and(|first| second.canonicalize().is_ok_and(|second| first == second))
}

/// The error for an output that would replace `path`. `what` says what that file is.
pub(crate) fn refused(path: &Path, what: &str) -> Error {
    let message = format!("the output would write over {}, which {what}; give it another name", path.display());
    Error::new(message).with_code(codes::OUTPUT_REFUSED)
}

/// Fails if one of `outputs` is `model` or another of the files that were read for it.
pub(crate) fn spare_inputs(
    model: &Path,
    inputs: &Inputs,
    outputs: impl IntoIterator<Item = PathBuf>,
) -> Result<(), Error> {
    let read =
        LazyCell::new(|| inputs.files.keys().filter_map(|path| path.canonicalize().ok()).collect::<HashSet<_>>());
    match outputs.into_iter().find(|output| output.canonicalize().is_ok_and(|real| read.contains(&real))) {
        Some(output) if is_same(&output, model) => Err(refused(&output, "is the model")),
        Some(output) => Err(refused(&output, "is one of its textures or other inputs")),
        None => Ok(()),
    }
}

/// The real paths of the files that loading `model` reads.
pub(crate) fn named_by(model: &Path, options: &LoadOptions) -> Vec<PathBuf> {
    let log = InputLog::new();
    let _ = options.unmapped().logging_loader(&log).decode_images(false).load(model);
    log.inputs().files.keys().filter_map(|path| path.canonicalize().ok()).collect()
}

/// Fails if a file has changed since it was read, since a mapped file then gave a mixture of old and new bytes.
pub(crate) fn unchanged(log: &InputLog) -> Result<(), Error> {
    let Some(path) = log.inputs().changed_file().map(Path::to_owned) else { return Ok(()) };
    let error = Error::new("was changed or cut short by another program while it was being read");
    Err(error.with_code(codes::INPUT_CHANGED).in_file(path.display()))
}

/// Replaces the error of a failed job by its real cause, if that is an input that changed.
pub(crate) fn explain(error: Error, log: &InputLog, model: &Path) -> Error {
    unchanged(log).err().unwrap_or(error).in_file(model.display())
}

pub(crate) fn make_folder(folder: &Path) -> Result<(), Error> {
    let failed = |cause| Error::new(format!("cannot be made: {cause}")).in_file(folder.display());
    std::fs::create_dir_all(folder).map_err(failed)
}
