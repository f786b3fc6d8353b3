//! The trait through which a model's other files are read.

use std::io;

use maquette_scene::Blob;

/// Gives the bytes of the buffers and images that a model names: a folder, an archive, a game's pack file.
///
/// Paths are relative to the model and use `/`. They hold no `.` and no hidden name, and `..` only at the start, where
/// a source that does not reach so far answers [`io::ErrorKind::PermissionDenied`] or [`io::ErrorKind::NotFound`].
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

    /// Whether its files are separate files on disk, which can change while the model's own file stays the same.
    fn is_on_disk(&self) -> bool {
        false
    }
}

/// The error for a path through a hidden file or folder, such as `.env` or `.git`.
pub(super) fn hidden() -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, "hidden files and folders are never read")
}
