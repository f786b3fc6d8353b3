//! `report.jsonl`: a line for each model, appended as it ends.
//!
//! Several runs may share one report, so each change locks it. Lines are only ever appended, until a run ends and
//! replaces the whole file by one without the obsolete lines. So no failure can cost a line that was there.

use std::collections::HashMap;
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use maquette_io::{Naming, OutputFile, Stamp};
use maquette_scene::Error;
use same_file::Handle;
use serde_json::Value;

use super::line::Line;
use crate::jobs::guard;

pub(super) struct Report {
    pub path: PathBuf,
}

/// A report's current lines, as text, by the model that they are about.
#[derive(Default)]
pub(super) struct Lines {
    by_file: HashMap<String, Vec<String>>,
    /// Lines that are JSON but not a batch's. They are kept as they are.
    foreign: Vec<String>,
    /// See [`Line::reported_at`].
    reported_at: Option<i128>,
    /// Whether any line is of a release after the first.
    is_upgraded: bool,
}

impl Lines {
    fn read(file: &mut File) -> io::Result<Self> {
        let mut lines = Self::default();
        file.rewind()?;
        for text in BufReader::new(file).split(b'\n') {
            let Ok(text) = String::from_utf8(text?) else { continue };
            match serde_json::from_str::<Line>(&text) {
                Ok(line) => {
                    lines.is_upgraded |= !line.is_of_first_release();
                    let earlier = lines.by_file.entry(line.file.clone()).or_default();
                    earlier
                        .retain(|old| !serde_json::from_str::<Line>(old).is_ok_and(|old| old.is_superseded_by(&line)));
                    earlier.push(text);
                }
                // What a kill left unfinished is dropped.
                Err(cause) if cause.is_eof() || text.starts_with("{\"") && !cause.is_data() => {}
                Err(_) => lines.foreign.push(text),
            }
        }
        Ok(lines)
    }

    pub fn of(&self, file: &str) -> impl Iterator<Item = Line> + use<'_> {
        let lines = self.by_file.get(file).into_iter().flatten().filter_map(|text| serde_json::from_str(text).ok());
        lines.map(|mut line: Line| {
            line.reported_at = self.reported_at.filter(|_| !self.is_upgraded);
            line
        })
    }

    /// The whole of the line for `file` that has this `format`.
    pub fn fields(&self, file: &str, format: &str) -> Option<Value> {
        let mut lines = self.by_file.get(file)?.iter().filter_map(|text| serde_json::from_str(text).ok());
        lines.find(|line: &Value| line["format"] == format)
    }

    pub fn all(&self) -> impl Iterator<Item = Line> {
        self.by_file.keys().flat_map(|file| self.of(file))
    }

    /// The lines of all models, in order of path.
    pub fn sorted(&self) -> impl Iterator<Item = &String> {
        let mut files: Vec<_> = self.by_file.iter().collect();
        files.sort_unstable_by_key(|&(file, _)| Path::new(file));
        files.into_iter().flat_map(|(_, lines)| lines)
    }
}

impl Report {
    pub fn in_folder(folder: &Path) -> Result<Self, Error> {
        let path = folder.join("report.jsonl");
        match path.symlink_metadata() {
            Ok(found) if !found.is_file() => Err(guard::refused(&path, "is not a regular file")),
            _ => Ok(Self { path }),
        }
    }

    fn locked<T>(&self, work: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T, Error> {
        let open = || loop {
            let file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(&self.path)?;
            // Some network file systems have no locks, and one run alone needs none.
            let _ = file.lock();
            // Another run may have replaced the file while this one waited for the lock.
            if Handle::from_file(file.try_clone()?)? == Handle::from_path(&self.path)? {
                return Ok(file);
            }
        };
        let failed = |cause: io::Error| Error::new(format!("cannot be written: {cause}")).in_file(self.path.display());
        open().and_then(|mut file| work(&mut file)).map_err(|cause| cause.downcast().unwrap_or_else(failed))
    }

    pub fn lines(&self) -> Result<Lines, Error> {
        let Some(stamp) = Stamp::of(&self.path) else { return Ok(Lines::default()) };
        Ok(Lines { reported_at: Some(stamp.modified), ..self.locked(Lines::read)? })
    }

    pub fn append(&self, line: &Value) -> Result<(), Error> {
        self.locked(|file| {
            let (length, mut last) = (file.seek(SeekFrom::End(0))?, [b'\n']);
            if length > 0 {
                file.seek(SeekFrom::End(-1))?;
                file.read_exact(&mut last)?;
            }
            let start = if last == [b'\n'] { "" } else { "\n" };
            file.write_all(format!("{start}{line}\n").as_bytes()).inspect_err(|_| drop(file.set_len(length)))
        })
    }

    /// Leaves one line for each result, in order of path, and gives those lines.
    pub fn compact(&self) -> Result<Lines, Error> {
        self.locked(|file| {
            let lines = Lines::read(file)?;
            let fill = |out: &mut dyn Write| {
                lines.foreign.iter().chain(lines.sorted()).try_for_each(|line| writeln!(out, "{line}"))
            };
            // On a network drive or on FAT, Windows cannot replace a file that is open, as this one is for its lock.
            if cfg!(windows) {
                let mut text = Vec::new();
                fill(&mut text).and_then(|()| rewrite(file, &text))?;
            } else {
                let new = OutputFile::with(&self.path, Naming::Derived, fill).map_err(io::Error::other)?;
                new.commit_synced().map_err(io::Error::other)?;
            }
            Ok(lines)
        })
    }
}

/// Leaves only `text` in `file`, which holds at least those lines. A copy at the end keeps them safe meanwhile.
fn rewrite(file: &mut File, text: &[u8]) -> io::Result<()> {
    let length = file.seek(SeekFrom::End(0))?;
    file.write_all(&[b"\n", text].concat())
        .and_then(|()| file.sync_all())
        .inspect_err(|_| drop(file.set_len(length)))?;
    file.rewind()?;
    file.write_all(text)?;
    file.sync_all()?;
    file.set_len(text.len() as u64)
}
