//! Removes the frames and layers that an earlier job left at the same output.
//!
//! A job that writes several files lists them in a hidden file beside them, since nothing else could prove later which
//! files are its own. A batch keeps that list in its report instead.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use maquette_io::{Naming, OutputFile};
use maquette_scene::Error;
use serde::{Deserialize, Serialize};

use crate::jobs::written::{Written, path_text};

#[derive(Serialize, Deserialize)]
struct Series {
    /// The name that the files were numbered after, if they are numbered.
    numbered_after: Option<String>,
    written: Written,
}

/// Records that a job for `output` wrote `paths`, and deletes what is left of the series that they replace.
pub(crate) fn replace(output: &Path, paths: &[PathBuf]) -> Result<(), Error> {
    let name: OsString =
        [".".as_ref(), output.file_stem().unwrap_or_default(), ".maquette".as_ref()].into_iter().collect();
    let (list, is_one_file) = (output.with_file_name(name), paths == [output]);
    let old: Option<Series> =
        list.is_file().then(|| serde_json::from_slice(&std::fs::read(&list).ok()?).ok()).flatten();
    if is_one_file && old.is_none() {
        return Ok(());
    }
    let numbered_after = output.file_name().filter(|_| !paths.iter().any(|path| path == output));
    let new = Series {
        numbered_after: numbered_after.map(|name| path_text(name.as_ref())),
        written: Written::of(paths.iter().map(PathBuf::as_path)),
    };
    // A single picture beside a numbered series is a different thing, and leaves the series alone.
    let replaced = old.filter(|old| {
        old.written.shares_a_file_with(&new.written)
            || (new.numbered_after.is_some() && old.numbered_after == new.numbered_after)
    });
    if let Some(old) = replaced {
        old.written.remove_stale(&output.with_file_name(""), &new.written)?;
        let _ = std::fs::remove_file(&list);
    }
    match is_one_file {
        true => Ok(()),
        false => OutputFile::with(list, Naming::Derived, |file| Ok(serde_json::to_writer(file, &new)?))?.commit(),
    }
}
