//! What a batch tells its caller.

use std::collections::BTreeMap;
use std::path::PathBuf;

use maquette_scene::{Error, Finding};

use crate::jobs::describe::facts::Facts;

/// What became of one model of a batch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The model's file.
    pub model: PathBuf,
    /// Its path in that file, if that is an archive.
    pub archive_entry: Option<String>,
    /// Whether the task succeeded. A check fails if one of its findings is an error.
    pub ok: bool,
    /// Why the task could not be done.
    pub error: Option<Error>,
    /// The flaws that were found.
    pub findings: Vec<Finding>,
    /// What the model holds, if it was drawn or described.
    pub facts: Option<Facts>,
    /// The files that were written.
    pub outputs: Vec<PathBuf>,
    /// The time that it took, in milliseconds.
    pub ms: u64,
}

/// The counts of a finished batch.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The models that succeeded.
    pub done: usize,
    /// How many of those had warnings.
    pub warned: usize,
    /// The models that failed.
    pub failed: usize,
    /// The models that were skipped because an earlier run had done them.
    pub skipped: usize,
    /// The number of files with each extension that look like models, but are in a format that is not read.
    pub unread: BTreeMap<String, usize>,
    /// The models that lack a texture which lies elsewhere in the input folder. With that folder as
    /// [`LoadOptions::root`](crate::LoadOptions::root), they would find it.
    pub textures_elsewhere: usize,
    /// The report's file.
    pub report: Option<PathBuf>,
}
