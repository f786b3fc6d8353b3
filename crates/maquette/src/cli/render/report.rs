//! `report.jsonl`: a line for each model, appended as it ends. Shards may share one, so each change locks it.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use maquette::Error;
use serde_json::Value;

pub struct Report {
    file: File,
    path: PathBuf,
}

impl Report {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join("report.jsonl");
        let file = std::fs::create_dir_all(folder)
            .and_then(|()| OpenOptions::new().read(true).write(true).create(true).truncate(false).open(&path));
        Ok(Self { file: file.map_err(|error| unwritable(&path, &error))?, path })
    }

    fn locked<T>(&mut self, work: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T, Error> {
        // Some network file systems have no locks, and one run alone needs none.
        let _ = self.file.lock();
        let done = work(&mut self.file);
        let _ = self.file.unlock();
        done.map_err(|error| unwritable(&self.path, &error))
    }

    pub fn append(&mut self, line: &Value) -> Result<(), Error> {
        self.locked(|file| file.seek(io::SeekFrom::End(0)).and_then(|_| file.write_all(format!("{line}\n").as_bytes())))
    }

    pub fn lines(&mut self) -> Result<Vec<Value>, Error> {
        self.locked(read).map(|(lines, _)| lines)
    }

    /// Drops the lines that `keep` refuses and any that a kill left unfinished.
    pub fn retain(&mut self, keep: impl Fn(&Value) -> bool) -> Result<(), Error> {
        self.locked(|file| {
            let (mut lines, length) = read(file)?;
            lines.retain(keep);
            let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
            if text.len() != length {
                file.set_len(0)?;
                file.rewind()?;
                file.write_all(text.as_bytes())?;
            }
            Ok(())
        })
    }
}

/// The findings in a report's line that are more than notes.
pub fn warnings(line: &Value) -> impl Iterator<Item = &Value> {
    line["findings"].as_array().into_iter().flatten().filter(|finding| finding["severity"] != "info")
}

/// The whole lines, and the length of the file.
fn read(file: &mut File) -> io::Result<(Vec<Value>, usize)> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok((bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect(), bytes.len()))
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::new(format!("cannot be written: {error}")).in_file(path.display())
}
