//! The files that are written beside a model, and their names.
//!
//! Each is named after its contents, so it never replaces a file: another model may share the old one, and the model
//! that is being replaced still loads until the moment that it is.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use maquette_scene::Blob;

use crate::source::{file_name, stem};

/// Collects the buffers, material libraries and images of one model.
#[derive(Default)]
pub(crate) struct Companions {
    model: PathBuf,
    files: BTreeMap<String, Vec<Blob>>,
}

/// Whether `reader` gives exactly the bytes of `parts`.
fn holds(mut reader: impl Read, parts: &[Blob]) -> bool {
    let mut buffer = vec![0; 1 << 16];
    let mut chunks = parts.iter().flat_map(|part| part.chunks(1 << 16));
    chunks.all(|chunk| reader.read_exact(&mut buffer[..chunk.len()]).is_ok() && buffer[..chunk.len()] == *chunk)
        && reader.read(&mut buffer).is_ok_and(|more| more == 0)
}

impl Companions {
    pub fn new(model: &Path) -> Self {
        Self { model: model.into(), ..Self::default() }
    }

    /// Adds a file that is named after the model, and returns its name.
    pub fn add(&mut self, extension: &str, parts: Vec<Blob>) -> String {
        let model_stem = self.model.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.add_named(&model_stem, extension, parts)
    }

    /// Adds an image, and returns its name. Whatever `given_name` holds, that is a plain name in the model's folder.
    pub fn add_image(&mut self, given_name: &str, extension: &str, bytes: &Blob) -> String {
        let given = Some(stem(file_name(given_name))).filter(|given| !given.is_empty());
        self.add_named(given.unwrap_or("image"), extension, vec![bytes.clone()])
    }

    fn add_named(&mut self, given: &str, extension: &str, parts: Vec<Blob>) -> String {
        let mut hasher = crc32fast::Hasher::new();
        parts.iter().for_each(|part| hasher.update(part));
        let checksum = format!("-{:08x}", hasher.finalize());
        let plain = given.trim_end_matches(&checksum).chars().take(48);
        let base: String = plain.map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect();
        let is_usable = |name: &String| match (self.files.get(name), self.model.with_file_name(name)) {
            (Some(held), _) => held.iter().map(|part| &**part).eq(parts.iter().map(|part| &**part)),
            (None, path) => path.symlink_metadata().map_or(true, |found| {
                found.is_file() && File::open(&path).is_ok_and(|file| holds(BufReader::new(file), &parts))
            }),
        };
        let numbers = std::iter::once(String::new()).chain((2u64..).map(|attempt| format!("-{attempt}")));
        let mut names = numbers.map(|number| format!("{base}{checksum}{number}.{extension}"));
        let name = names.find(is_usable).unwrap_or_default();
        self.files.insert(name.clone(), parts);
        name
    }

    /// Each file's path and contents. One that is there already has those contents.
    pub fn into_files(self) -> Vec<(PathBuf, Vec<Blob>)> {
        self.files.into_iter().map(|(name, parts)| (self.model.with_file_name(name), parts)).collect()
    }
}
