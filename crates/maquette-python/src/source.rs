//! Where a model is read from.

use std::collections::HashMap;
use std::path::PathBuf;

use maquette::{Blob, Error, Finding, Gate, Loader, MemorySource, Scene};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

#[derive(FromPyObject)]
pub enum Source {
    /// The model's bytes, which are not copied, and those of the files that it names.
    Memory(PyBackedBytes, HashMap<String, PyBackedBytes>),
    File(PathBuf),
}

fn in_memory(files: HashMap<String, PyBackedBytes>) -> MemorySource {
    files.into_iter().fold(MemorySource::new(), |source, (name, bytes)| source.with(&name, Blob::new(bytes)))
}

impl Source {
    pub fn path(&self) -> Option<PathBuf> {
        if let Self::File(path) = self { Some(path.clone()) } else { None }
    }

    /// `name` is the file name of a model in memory, or empty.
    pub fn load(self, loader: &Loader, name: &str) -> Result<Scene, Error> {
        match self {
            Self::Memory(bytes, files) => loader.load_named(name, Blob::new(bytes), &in_memory(files)),
            Self::File(path) => loader.load(path),
        }
    }

    pub fn check(self, gate: &Gate) -> Vec<Finding> {
        match self {
            Self::Memory(bytes, files) => gate.check_from(Blob::new(bytes), &in_memory(files)),
            Self::File(path) => gate.check(path),
        }
    }
}
