//! The files that are written beside a model, and their names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use maquette_scene::Blob;

use crate::source::{file_name, stem};

/// Collects the buffers, material libraries and images of one model. Nothing is written until the model is.
#[derive(Default)]
pub(crate) struct Companions {
    model: PathBuf,
    images: BTreeMap<String, Blob>,
    pub files: Vec<(PathBuf, Vec<Blob>)>,
}

impl Companions {
    pub fn new(model: &Path) -> Self {
        Self { model: model.into(), ..Self::default() }
    }

    /// Adds a file that belongs to this model alone, and returns its name. There may be several with one extension.
    pub fn add(&mut self, extension: &str, parts: Vec<Blob>) -> String {
        let number = if self.files.is_empty() { String::new() } else { format!("{}.", self.files.len()) };
        let path = self.model.with_extension(number + extension);
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.files.push((path, parts));
        name
    }

    /// Adds an image, and returns its name. Whatever `given_name` holds, the result is a plain name in this folder.
    pub fn add_image(&mut self, given_name: &str, extension: &str, bytes: &Blob) -> String {
        let checksum = format!("-{:08x}", crc32fast::hash(bytes));
        let plain = stem(file_name(given_name)).trim_end_matches(&checksum).chars().take(48);
        let plain: String = plain.map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect();
        let base = if plain.is_empty() { "image" } else { &plain };
        let mut name = format!("{base}{checksum}.{extension}");
        for attempt in 2.. {
            let on_disk = || {
                let path = self.model.with_file_name(&name);
                path.symlink_metadata().is_err()
                    || path.is_file() && std::fs::read(path).is_ok_and(|held| held == **bytes)
            };
            if self.images.get(&name).map_or_else(on_disk, |held| **held == **bytes) {
                break;
            }
            name = format!("{base}{checksum}-{attempt}.{extension}");
        }
        self.images.insert(name.clone(), bytes.clone());
        name
    }

    pub fn images(&self) -> impl Iterator<Item = (PathBuf, &[u8])> {
        self.images.iter().map(|(name, bytes)| (self.model.with_file_name(name), &**bytes))
    }
}
