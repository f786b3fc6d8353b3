//! Tells which frames, layers and levels an earlier job left at the same output, so that only those are replaced or removed.
//!
//! A job that writes several files lists them in a hidden file beside them, since nothing else could prove later which
//! files are its own. The list grows with each frame, so it also holds the frames of a job that was killed.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use maquette_io::{Naming, OutputFile};
use maquette_scene::Error;
use serde::{Deserialize, Serialize};

use crate::jobs::guard;
use crate::jobs::written::{Written, path_text};

/// One line of the list. Outputs that differ only in their extension share a list, as they share their layers' names.
#[derive(Serialize, Deserialize)]
struct Record {
    /// The name of the job's output, and whether the files are numbered after it.
    job: (String, bool),
    written: Written,
}

pub(super) struct Series {
    list: PathBuf,
    job: (String, bool),
    file: Option<File>,
    pub has_several_files: bool,
}

impl Series {
    /// `scope` tells apart the jobs that have one output, such as drawing one variant and drawing all. An output that is a
    /// folder holds its own list.
    pub fn new(output: &Path, (scope, is_numbered): (&str, bool), is_folder: bool, has_several_files: bool) -> Self {
        let name: OsString =
            [".".as_ref(), output.file_stem().unwrap_or_default(), ".maquette".as_ref()].into_iter().collect();
        let job = (path_text(output.file_name().unwrap_or_default().as_ref()) + scope, is_numbered);
        let list = if is_folder { output.join(".maquette") } else { output.with_file_name(name) };
        Self { list, job, file: None, has_several_files }
    }

    /// The folder that the files are listed from.
    pub fn folder(&self) -> &Path {
        self.list.parent().unwrap_or(Path::new(""))
    }

    fn records(&self) -> Option<Vec<Record>> {
        let text = self.list.is_file().then(|| fs::read(&self.list).ok())??;
        Some(text.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect())
    }

    /// Fails if one of `paths` is a file that no earlier job wrote, or that was changed since.
    pub fn admit(&self, paths: &[PathBuf]) -> Result<(), Error> {
        let earlier = Written(self.records().into_iter().flatten().flat_map(|record| record.written.0).collect());
        let is_own = |path: &Path| earlier.holds(self.folder(), path) || earlier.claims(self.folder(), path);
        let foreign =
            paths.iter().find(|path| path.symlink_metadata().is_ok_and(|found| found.is_file()) && !is_own(path));
        foreign.map_or(Ok(()), |path| Err(guard::refused(path, "no earlier run wrote, or which was changed since")))
    }

    /// Lists the files that are about to be written, since a kill may come between writing one and listing it.
    pub fn claim(&mut self, paths: &[PathBuf]) -> Result<(), Error> {
        self.append(&Record { job: self.job.clone(), written: Written::claiming(self.folder(), paths) })
    }

    fn record(&self, paths: &[PathBuf]) -> Record {
        Record { job: self.job.clone(), written: Written::of(self.folder(), paths.iter().map(PathBuf::as_path)) }
    }

    /// Lists files that were just written.
    pub fn add(&mut self, paths: &[PathBuf]) -> Result<(), Error> {
        self.append(&self.record(paths))
    }

    fn append(&mut self, record: &Record) -> Result<(), Error> {
        let line = serde_json::to_string(record).unwrap_or_default();
        let mut append = || -> io::Result<()> {
            if self.file.is_none() {
                if self.list.symlink_metadata().is_ok_and(|found| !found.is_file()) {
                    fs::remove_file(&self.list)?;
                }
                self.file = Some(File::options().append(true).create(true).open(&self.list)?);
            }
            // The line end comes first, since a kill may have left the last line unfinished.
            self.file.iter_mut().try_for_each(|file| file.write_all(format!("\n{line}").as_bytes()))
        };
        append().map_err(|cause| Error::new(format!("cannot be written: {cause}")).in_file(self.list.display()))
    }

    /// Deletes what is left of the jobs that `paths` replace. With `stays_listed`, the list then holds those, if several.
    pub fn finish(mut self, paths: &[PathBuf], stays_listed: bool) -> Result<(), Error> {
        self.file = None;
        let Some(mut records) = self.records() else { return Ok(()) };
        let new = self.record(paths);
        // A single picture beside a numbered series is a different job, and leaves the series alone.
        let sharing = records.iter().filter(|old| old.written.shares_a_file_with(&new.written));
        let replaced: HashSet<_> = sharing.map(|old| old.job.clone()).chain([self.job.clone()]).collect();
        for old in records.extract_if(.., |old| replaced.contains(&old.job)) {
            old.written.remove_stale(self.folder(), &new.written)?;
        }
        records.extend((stays_listed && self.has_several_files).then_some(new));
        if records.is_empty() {
            let _ = fs::remove_file(&self.list);
            return Ok(());
        }
        let fill = |file: &mut dyn Write| {
            records.iter().try_for_each(|record| writeln!(file, "{}", serde_json::to_string(record)?))
        };
        OutputFile::with(&self.list, Naming::Derived, fill)?.commit()
    }
}
