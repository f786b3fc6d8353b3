//! The models in a folder, which the viewer steps through.

use std::path::{Path, PathBuf};

use maquette::{Error, FileKind};

/// The models beside an open file, and its place among them.
#[derive(Default)]
pub struct Neighbours {
    pub files: Vec<PathBuf>,
    pub index: usize,
}

impl Neighbours {
    /// `file` counts as a model whatever its name, and also if it has been deleted.
    pub fn of(file: &Path) -> Self {
        let mut files = models_in(file.parent().unwrap_or(Path::new("")));
        let place = files.binary_search_by_key(&natural_key(file), |other| natural_key(other));
        let index = place.unwrap_or_else(|index| {
            files.insert(index, file.to_owned());
            index
        });
        Self { files, index }
    }

    /// The file that is `count` places further on. It wraps around at either end.
    pub fn step(&self, count: isize) -> Option<&Path> {
        let index = (self.index as isize + count).checked_rem_euclid(self.files.len() as isize)? as usize;
        Some(&*self.files[index]).filter(|_| index != self.index)
    }
}

/// `path` if it is a file, or the first model in it if it is a folder.
pub fn model_at(path: &Path) -> Result<PathBuf, Error> {
    let found = match path.metadata() {
        Ok(found) if found.is_file() => Ok(path.to_owned()),
        Ok(found) if found.is_dir() => {
            models_in(path).into_iter().next().ok_or("is a folder with no model in it".into())
        }
        Ok(_) => Err("is not a file".to_owned()),
        Err(error) => Err(format!("cannot be read: {error}")),
    };
    found.map_err(|why| Error::new(why).in_file(path.display()))
}

/// The models and archives directly in `folder`, in the order of their names. Hidden files are left out.
fn models_in(folder: &Path) -> Vec<PathBuf> {
    let listing = std::fs::read_dir(if folder.as_os_str().is_empty() { Path::new(".") } else { folder });
    let names = listing.into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut files: Vec<PathBuf> = (names.filter(|name| !name.as_encoded_bytes().starts_with(b".")))
        .filter(|name| matches!(FileKind::of(name), FileKind::Model | FileKind::Archive))
        .map(|name| folder.join(name))
        .filter(|path| path.is_file())
        .collect();
    files.sort_by_cached_key(|path| natural_key(path));
    files
}

/// Sorts file names as a file manager does: without regard to case, and `take2` before `take10`.
fn natural_key(path: &Path) -> (Vec<u8>, Vec<u8>) {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let runs = name.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).flat_map(|run| {
        let zeros = if run[0].is_ascii_digit() { 20usize.saturating_sub(run.len()) } else { 0 };
        std::iter::repeat_n(b'0', zeros).chain(run.iter().map(u8::to_ascii_lowercase))
    });
    (runs.collect(), name.to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn models_are_in_natural_order_and_wrap_around() {
        let folder = tempfile::TempDir::new().unwrap();
        for name in ["take10.fbx", "Take2.glb", "take1.zip", "notes.txt", ".hidden.glb"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        std::fs::create_dir(folder.path().join("folder.glb")).unwrap();
        let step = |from: &str, count| Neighbours::of(&folder.path().join(from)).step(count).map(Path::to_owned);
        let expected =
            ["take10.fbx", "take1.zip", "take10.fbx", "Take2.glb"].map(|name| Some(folder.path().join(name)));
        assert_eq!(
            [step("Take2.glb", 1), step("take10.fbx", 1), step("take1.zip", -1), step("take3.gone", -1)],
            expected
        );
        assert_eq!(model_at(folder.path()), Ok(folder.path().join("take1.zip")));
        assert!(model_at(&folder.path().join("folder.glb")).unwrap_err().message().contains("no model"));
    }
}
