//! The one rule for what may be replaced, and output that appears whole or not at all.
//!
//! A file is written beside its place and then renamed. If that replaces a file, the new one takes over its
//! permissions. Only a path that the user named is followed through a link, and a file there is the user's own, so
//! its replacement is synced to the disk first.

use std::fs::{self, File, Metadata};
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use maquette_scene::Error;
use tempfile::TempPath;

/// Who chose the path of an [`OutputFile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// The user gave this very path. A symbolic link there is followed, and a device or a pipe is written to.
    Given,
    /// The program made the name up. A symbolic link there is replaced itself, and what it points to is left alone.
    Derived,
}

/// A file that is being written, and is not yet at its path. Dropping it leaves no trace.
///
/// On Linux the file has no name until it is committed, so even a killed process leaves nothing behind.
///
/// ```no_run
/// # use maquette_io::{Naming, OutputFile};
/// OutputFile::with("notes.txt", Naming::Given, |file| file.write_all(b"whole or not at all"))?.commit()?;
/// # Ok::<(), maquette_scene::Error>(())
/// ```
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    file: File,
    temporary: Temporary,
    naming: Naming,
    replaces: bool,
}

#[derive(Debug)]
enum Temporary {
    /// A device or a pipe cannot be replaced, so it is written to directly.
    None,
    Named(TempPath),
    #[cfg(target_os = "linux")]
    Unnamed,
}

fn failed(path: &Path, cause: &io::Error) -> Error {
    Error::new(format!("cannot be written: {cause}")).in_file(path.display())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn beside<T>(path: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    Ok(tempfile::Builder::new().prefix(".maquette-").make_in(folder_of(path), make)?.into_parts())
}

/// On Windows, `TempPath::persist` fails on a path of 260 characters or more, and if the file to replace is open.
fn rename(mut temporary: TempPath, path: &Path) -> io::Result<()> {
    fs::rename(&temporary, path).map(|()| temporary.disable_cleanup(true))
}

/// Gives `file` the permissions of the file that it replaces, and its owner where this process may do that.
fn inherit_access(file: &File, old: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
    }
    if file.metadata()?.permissions() == old.permissions() { Ok(()) } else { file.set_permissions(old.permissions()) }
}

impl OutputFile {
    /// Starts a file that is to appear at `path`.
    pub fn new(path: impl AsRef<Path>, naming: Naming) -> Result<Self, Error> {
        Self::open(path.as_ref(), naming).map_err(|cause| failed(path.as_ref(), &cause))
    }

    /// Starts a file, and has `fill` write its contents.
    pub fn with(
        path: impl AsRef<Path>,
        naming: Naming,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self, Error> {
        let output = Self::new(path, naming)?;
        let mut writer = output.writer()?;
        fill(&mut writer).and_then(|()| writer.flush()).map_err(|cause| output.error(&cause))?;
        Ok(output)
    }

    fn open(path: &Path, naming: Naming) -> io::Result<Self> {
        let existing = if naming == Naming::Given { fs::metadata(path) } else { fs::symlink_metadata(path) };
        let path = match &existing {
            Ok(old) if old.is_file() && naming == Naming::Given => fs::canonicalize(path)?,
            Ok(old) if old.is_file() || old.is_symlink() => path.into(),
            Ok(_) if naming == Naming::Derived => return Err(io::Error::other("it exists, and is not a regular file")),
            Ok(_) => {
                return Ok(Self {
                    path: path.into(),
                    file: File::create(path)?,
                    temporary: Temporary::None,
                    naming,
                    replaces: false,
                });
            }
            Err(_) => fs::metadata(folder_of(path)).map(|_| path.into())?,
        };
        let (file, temporary) = Self::temporary(&path)?;
        let old = existing.ok().filter(Metadata::is_file);
        old.iter().try_for_each(|old| inherit_access(&file, old))?;
        Ok(Self { path, file, temporary, naming, replaces: old.is_some() })
    }

    fn temporary(path: &Path) -> io::Result<(File, Temporary)> {
        #[cfg(target_os = "linux")]
        if let Some(file) = unnamed::create(folder_of(path)) {
            return Ok((file, Temporary::Unnamed));
        }
        beside(path, |name| File::create_new(name)).map(|(file, name)| (file, Temporary::Named(name)))
    }

    /// A buffered writer of the contents. Flush it before [`OutputFile::commit`].
    pub fn writer(&self) -> Result<BufWriter<File>, Error> {
        Ok(BufWriter::with_capacity(1 << 16, self.file.try_clone().map_err(|cause| self.error(&cause))?))
    }

    /// The error for a write to this file that failed.
    pub fn error(&self, cause: &io::Error) -> Error {
        failed(&self.path, cause)
    }

    /// Whether committing replaces a file.
    pub fn replaces(&self) -> bool {
        self.replaces
    }

    /// The number of bytes written so far. It is 0 for a device or a pipe.
    pub fn written(&self) -> u64 {
        self.file.metadata().map_or(0, |file| file.len())
    }

    /// Waits until the contents are on the disk.
    pub(crate) fn sync(&self) -> Result<(), Error> {
        self.file.sync_all().map_err(|cause| self.error(&cause))
    }

    /// Whether the file that it would replace has the same contents.
    pub fn is_identical(&self) -> bool {
        let compare = || -> io::Result<bool> {
            let (old, mut new) = (File::open(&self.path)?, &self.file);
            new.rewind()?;
            let (mut old, mut new) = (BufReader::new(old).bytes(), BufReader::new(new).bytes());
            old.try_fold(true, |same, byte| Ok(same && Some(byte?) == new.next().transpose()?))
        };
        self.replaces
            && fs::metadata(&self.path).is_ok_and(|old| old.len() == self.written())
            && compare().unwrap_or(false)
    }

    /// Puts the file at its path. If that fails, a file that was there stays as it was.
    pub fn commit(self) -> Result<(), Error> {
        if self.naming == Naming::Given { self.commit_synced() } else { self.place() }
    }

    /// As [`OutputFile::commit`], but any file that is replaced counts as the user's own. The new one is on the disk
    /// first, since a power cut could otherwise leave the name with no contents.
    pub fn commit_synced(self) -> Result<(), Error> {
        if self.replaces {
            self.sync()?;
        }
        self.place()
    }

    fn place(self) -> Result<(), Error> {
        let path = &self.path;
        let placed = match self.temporary {
            Temporary::None => Ok(()),
            Temporary::Named(name) => {
                // Another job may be about to replace the same image, which Windows can refuse while it is open.
                drop(self.file);
                rename(name, path)
            }
            // A link cannot replace a file, so one that is there is replaced by renaming.
            #[cfg(target_os = "linux")]
            Temporary::Unnamed => unnamed::link(&self.file, path)
                .or_else(|_| rename(beside(path, |name| unnamed::link(&self.file, name))?.1, path)),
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
        let descriptor = open(folder, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, Mode::from(0o666)).ok()?;
        Some(File::from(descriptor)).filter(|file| handle(file).exists())
    }

    pub fn link(file: &File, name: &Path) -> std::io::Result<()> {
        Ok(linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}
