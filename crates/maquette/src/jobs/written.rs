//! Proof that an earlier run wrote a file and that nobody has changed it since. Only such a file is ever deleted.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use maquette_io::Stamp;
use maquette_scene::Error;
use serde::{Deserialize, Serialize};

/// The files that a job wrote into one folder and below, by their paths from it, each with its length and the time that it was written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Written(pub BTreeMap<String, String>);

/// How reports spell a path. Bytes that are not Unicode are escaped, so that different names stay different.
pub(crate) fn path_text(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("%{byte:02X}")));
    }
    if cfg!(windows) { text.replace('\\', "/") } else { text }
}

fn name_of(folder: &Path, path: &Path) -> String {
    path_text(path.strip_prefix(folder).unwrap_or(path))
}

/// Whether `name` leads from `folder` to a place inside it, through no link.
fn stays_inside(folder: &Path, name: &Path) -> bool {
    let mut above = name.ancestors().skip(1).filter(|above| !above.as_os_str().is_empty());
    name.components().all(|part| matches!(part, Component::Normal(_)))
        && !above.any(|above| folder.join(above).is_symlink())
}

/// The folder that the files of the result at `path` are listed from.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

fn proof(path: &Path) -> Option<String> {
    let stamp = Stamp::of(path).filter(|_| !path.is_symlink())?;
    Some(format!("{}:{}", stamp.bytes, stamp.modified))
}

impl Written {
    /// The files at `paths`, as they are now.
    pub fn of<'a>(folder: &Path, paths: impl IntoIterator<Item = &'a Path>) -> Self {
        Self(paths.into_iter().filter_map(|path| Some((name_of(folder, path), proof(path)?))).collect())
    }

    /// Whether the file at `path` is one of these, unchanged.
    pub fn holds(&self, folder: &Path, path: &Path) -> bool {
        self.0.get(&name_of(folder, path)).is_some_and(|recorded| proof(path).as_ref() == Some(recorded))
    }

    /// Files at `paths` that are yet to be written. That proves nothing about their contents.
    pub fn claiming(folder: &Path, paths: &[std::path::PathBuf]) -> Self {
        Self(paths.iter().map(|path| (name_of(folder, path), String::new())).collect())
    }

    pub fn claims(&self, folder: &Path, path: &Path) -> bool {
        self.0.get(&name_of(folder, path)).is_some_and(String::is_empty)
    }

    pub fn shares_a_file_with(&self, other: &Self) -> bool {
        self.0.keys().any(|name| other.0.contains_key(name))
    }

    /// Deletes from `folder` those of these files that `newer` lacks and that are unchanged.
    pub fn remove_stale(&self, folder: &Path, newer: &Self) -> Result<(), Error> {
        let stale = self.0.keys().filter(|name| !newer.0.contains_key(*name) && stays_inside(folder, name.as_ref()));
        for path in stale.map(|name| folder.join(name)).filter(|path| self.holds(folder, path)) {
            match std::fs::remove_file(&path) {
                Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
                    let message = format!("is left from an earlier run, and cannot be removed: {cause}");
                    return Err(Error::new(message).in_file(path.display()));
                }
                _ => {}
            }
            // The subfolders that this leaves empty go too.
            let _ = path.ancestors().skip(1).take_while(|above| *above != folder).try_for_each(std::fs::remove_dir);
        }
        Ok(())
    }
}
