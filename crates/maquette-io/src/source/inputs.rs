//! A record of the files that shaped a result, to tell later whether the result is stale.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::UNIX_EPOCH;

use maquette_scene::Error;

/// A file's length and times, which change when it is written or replaced. It prints as `bytes:modified:changed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stamp {
    /// The file's length.
    pub bytes: u64,
    /// When its contents were last written, in nanoseconds since 1970. Copying tools often set this back.
    pub modified: i128,
    /// When it was last written, renamed or replaced, which no tool can set back. Where the system does not record
    /// that, it equals `modified`.
    pub changed: i128,
}

impl Stamp {
    /// The stamp of the regular file at `path`, or `None` if there is none.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        Self::from_metadata(&path.as_ref().metadata().ok()?)
    }

    pub(crate) fn from_metadata(file: &Metadata) -> Option<Self> {
        let modified = match file.modified().ok()?.duration_since(UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        };
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            i128::from(file.ctime()) * 1_000_000_000 + i128::from(file.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed = modified;
        file.is_file().then_some(Self { bytes: file.len(), modified, changed })
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.bytes, self.modified, self.changed)
    }
}

impl FromStr for Stamp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let (bytes, times) = text.split_once(':')?;
            let (modified, changed) = times.split_once(':')?;
            Some(Self { bytes: bytes.parse().ok()?, modified: modified.parse().ok()?, changed: changed.parse().ok()? })
        };
        parse().ok_or_else(|| Error::new("expected bytes:modified:changed"))
    }
}

/// What a load read from disk, and what it looked for in vain. [`Loader::is_current`](crate::Loader::is_current) tells
/// whether another load would read the same.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inputs {
    /// Each file that was asked for, as it was just before it was read, or `None` if it could not be read.
    pub files: BTreeMap<PathBuf, Option<Stamp>>,
    /// Each stated path that led to a search, with the path that the search gave.
    pub searches: BTreeMap<String, Option<String>>,
}

impl Inputs {
    /// The first file that is no longer as it was read.
    pub fn changed_file(&self) -> Option<&Path> {
        self.files.iter().find(|(path, stamp)| stamp.is_some() && Stamp::of(path) != **stamp).map(|(path, _)| &**path)
    }
}

/// Collects the [`Inputs`] of the loads of a [`Loader`](crate::Loader::log_inputs), also of those that fail. Clones
/// share one record.
#[derive(Clone, Debug, Default)]
pub struct InputLog(Arc<Mutex<Inputs>>);

/// A new log that starts with these inputs.
impl From<Inputs> for InputLog {
    fn from(inputs: Inputs) -> Self {
        Self(Arc::new(Mutex::new(inputs)))
    }
}

impl InputLog {
    /// An empty log.
    pub fn new() -> Self {
        Self::default()
    }

    /// What has been logged so far.
    pub fn inputs(&self) -> Inputs {
        self.lock().clone()
    }

    /// Logs a file that the caller is about to read itself.
    pub fn add_file(&self, path: impl AsRef<Path>) {
        self.add_stamp(path.as_ref(), Stamp::of(&path));
    }

    /// The first stamp counts, so that a change between two reads of one file shows.
    pub(crate) fn add_stamp(&self, path: &Path, stamp: Option<Stamp>) {
        self.lock().files.entry(path.into()).or_insert(stamp);
    }

    pub(crate) fn add_search(&self, stated: &str, found: Option<String>) {
        self.lock().searches.insert(stated.into(), found);
    }

    fn lock(&self) -> MutexGuard<'_, Inputs> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
