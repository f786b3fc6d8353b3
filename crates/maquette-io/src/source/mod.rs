//! Where the files that a model names come from.

#[cfg(feature = "zip")]
pub(crate) mod archive;
mod folder;
mod search;

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use maquette_scene::Blob;

pub(crate) use folder::{Access, Folder, read_file};
pub(crate) use search::Search;

/// Gives the bytes of the buffers and images that a model names: a folder, an archive, a game's pack file.
///
/// Paths are relative to the model and use `/`. They hold no `.`, and `..` only at the start, where a source
/// that does not reach so far answers [`io::ErrorKind::PermissionDenied`] or [`io::ErrorKind::NotFound`].
pub trait Source: Sync {
    /// The file at `path`. One longer than `max_bytes` should be refused before it is read.
    fn read(&self, path: &str, max_bytes: u64) -> io::Result<Blob>;

    /// The names in `folder` (empty for the model's own), those of folders ending in `/`.
    ///
    /// It is used to find textures that were moved or renamed. By default nothing is listed.
    fn list(&self, folder: &str) -> Vec<String> {
        let _ = folder;
        Vec::new()
    }
}

/// Files that are in memory already.
#[derive(Clone, Debug, Default)]
pub struct MemorySource(BTreeMap<String, Blob>);

impl MemorySource {
    /// No files yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds or replaces the file at `path`, which is relative to the model.
    pub fn insert(&mut self, path: &str, bytes: impl Into<Blob>) {
        self.0.insert(normalize(path), bytes.into());
    }

    /// [`MemorySource::insert`], for a chain of calls.
    #[must_use]
    pub fn with(mut self, path: &str, bytes: impl Into<Blob>) -> Self {
        self.insert(path, bytes);
        self
    }
}

impl Source for MemorySource {
    fn read(&self, path: &str, _: u64) -> io::Result<Blob> {
        self.0.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &str) -> Vec<String> {
        list_keys(&self.0, folder)
    }
}

/// [`Source::list`] for files that are kept by their whole paths.
pub(crate) fn list_keys<T>(files: &BTreeMap<String, T>, folder: &str) -> Vec<String> {
    let prefix = join(folder, "");
    let inside = files.range(prefix.clone()..).map_while(|(path, _)| path.strip_prefix(&prefix));
    let names: BTreeSet<&str> = inside.filter_map(|rest| rest.split_inclusive('/').next()).collect();
    names.into_iter().filter(|name| *name != "../").map(String::from).collect()
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

/// `path` as a [`Source`] takes it. Backslashes count as separators on every system.
pub(crate) fn normalize(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// Whether `path` starts with a root, a drive letter or a scheme such as `https:`.
pub(crate) fn is_absolute(path: &str) -> bool {
    let is_scheme = |stem: &str| stem.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    path.starts_with(['/', '\\']) || path.split_once(':').is_some_and(|(stem, _)| is_scheme(stem))
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// `name` up to its last dot.
pub(crate) fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
