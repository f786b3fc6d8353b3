//! What a batch and its worker say to each other, as one line of JSON for each message.
//!
//! The worker reads an [`Order`] and then [`Job`]s from standard input, and writes [`Answer`]s to standard output.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::jobs::settings::Changes;

#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    /// The version of the library that runs the batch.
    pub version: String,
    pub task: String,
    pub options: Changes,
    pub jobs: usize,
    /// The output folder. Paths travel whole, even those that are not Unicode.
    pub folder: OsString,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    pub number: usize,
    pub model: OsString,
    /// The model's path in its archive, if it is in one.
    pub archive_entry: Option<String>,
    /// Whether the user allowed files to be replaced that no run wrote.
    pub overwrite: bool,
    /// The model's path below the input folder, which its random cameras and light depend on.
    pub name: String,
    /// The result's path below the output folder.
    pub place: OsString,
    /// Whether a converted model may replace a file that is there.
    pub may_replace: bool,
    /// Skips the model if none of its inputs has changed since this time.
    pub unless_older_than: Option<i128>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    /// The worker has started, with its device if it needs one.
    Ready,
    /// It cannot start, for this error.
    Fatal(Value),
    /// The fields of the job's line in the report.
    Done(usize, Value),
    Skipped(usize),
    /// A job failed with this error, after which the process cannot be trusted with other models.
    Spoilt(Value),
}
