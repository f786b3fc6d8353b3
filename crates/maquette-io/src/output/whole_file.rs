//! Output that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use maquette_scene::Error;
use tempfile::NamedTempFile;

/// Writes what `fill` gives to `path`. If anything fails, a file that was there stays as it was.
///
/// On Linux the file has no name until it is complete, so even a killed process leaves nothing behind.
pub fn write_whole(path: impl AsRef<Path>, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    Staged::new(path.as_ref(), fill)?.commit()
}

/// A file that is written but not yet in its place. Dropping it leaves no trace.
pub(crate) struct Staged {
    path: PathBuf,
    contents: Contents,
}

enum Contents {
    /// A device or a pipe cannot be replaced, only written to.
    Delivered,
    Named(NamedTempFile),
    #[cfg(target_os = "linux")]
    Unnamed(File),
}

fn failed(path: &Path, cause: &io::Error) -> Error {
    Error::new(format!("cannot be written: {cause}")).in_file(path.display())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn beside<T>(path: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".maquette-").make_in(folder_of(path), make)
}

impl Staged {
    pub fn new(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Self, Error> {
        Self::stage(path, fill).map_err(|cause| failed(path, &cause))
    }

    fn stage(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Self> {
        let fill = |file: &File| {
            let mut writer = BufWriter::with_capacity(1 << 16, file);
            fill(&mut writer).and_then(|()| writer.flush())
        };
        let path = match fs::metadata(path) {
            Ok(existing) if existing.is_file() => fs::canonicalize(path)?,
            Ok(_) => {
                return fill(&File::create(path)?).map(|()| Self { path: path.into(), contents: Contents::Delivered });
            }
            Err(_) => fs::metadata(folder_of(path)).map(|_| path.into())?,
        };
        #[cfg(target_os = "linux")]
        if let Some(file) = unnamed::create(folder_of(&path)) {
            return fill(&file).map(|()| Self { path, contents: Contents::Unnamed(file) });
        }
        let file = beside(&path, |name| File::create_new(name))?;
        fill(file.as_file()).map(|()| Self { path, contents: Contents::Named(file) })
    }

    pub fn commit(self) -> Result<(), Error> {
        let path = &self.path;
        let placed = match self.contents {
            Contents::Delivered => Ok(()),
            Contents::Named(file) => file.into_temp_path().persist(path).map_err(io::Error::from),
            // A link cannot replace a file, so one that is there is replaced by renaming.
            #[cfg(target_os = "linux")]
            Contents::Unnamed(file) => unnamed::link(&file, path)
                .or_else(|_| Ok(beside(path, |name| unnamed::link(&file, name))?.persist(path)?)),
        };
        placed.map_err(|cause| failed(path, &cause))
    }
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    /// `None` where the file system has no unnamed files, or there is no way to name one later.
    pub fn create(folder: &Path) -> Option<File> {
        let descriptor = open(folder, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::from(0o666)).ok()?;
        Some(File::from(descriptor)).filter(|file| handle(file).exists())
    }

    pub fn link(file: &File, name: &Path) -> std::io::Result<()> {
        Ok(linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}
