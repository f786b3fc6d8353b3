//! The lists of formats in the help, which come from the library's table.

use maquette::{FileFormat, FileKind};

fn listed(extensions: impl Iterator<Item = &'static str>, prefix: &str) -> String {
    let mut names: Vec<String> = extensions.map(|extension| format!("{prefix}{extension}")).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}

/// The extensions that can be read, as in ".glb, .fbx or .zip".
pub fn read() -> String {
    listed(FileKind::Model.extensions().chain(FileKind::Archive.extensions()), ".")
}

/// The extensions that can be written, each after `prefix`.
pub fn written(prefix: &str) -> String {
    listed(FileFormat::ALL.iter().map(|format| format.extension()), prefix)
}
