//! Files that are held in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use maquette_scene::Blob;

use super::interface::Source;
use super::path::{join, normalize};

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
