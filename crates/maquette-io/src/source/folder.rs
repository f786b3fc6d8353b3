//! Files on disk, kept inside one folder.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use maquette_scene::Blob;

use super::inputs::{InputLog, Stamp};
use super::interface::{Source, hidden};
use super::path::is_hidden;
use crate::limits::exceeded;

/// How bytes get from a file into memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// Chosen only by a caller who has promised that the files do not change.
    Map,
}

/// Below this, mapping costs more than copying.
const SMALLEST_MAPPED: u64 = 128 << 10;

/// One core cannot copy as fast as memory can, so a large file is read in parts of this size on all of them.
#[cfg(unix)]
const PART: usize = 2 << 20;

/// A file's bytes, which start at an offset into a vector.
#[cfg(target_os = "linux")]
struct Shifted(Vec<u8>, usize);

#[cfg(target_os = "linux")]
impl AsRef<[u8]> for Shifted {
    fn as_ref(&self) -> &[u8] {
        &self.0[self.1..]
    }
}

/// Reads into memory that has not been cleared, since one core would do that while the others waited.
///
/// The bytes start on a page. A large block from `malloc` starts 16 bytes into one, and there the kernel's copy has less
/// than half its speed on AMD's processors.
#[cfg(target_os = "linux")]
fn read_in_parts(file: &File, len: usize) -> io::Result<Blob> {
    const PAGE: usize = 4096;
    let (mut bytes, failure) = (Vec::<u8>::new(), OnceLock::new());
    bytes.try_reserve_exact(len.saturating_add(PAGE))?;
    let start = bytes.as_ptr().addr().wrapping_neg() % PAGE;
    bytes.resize(start, 0);
    let room = &mut bytes.spare_capacity_mut()[..len];
    crate::memory::prefer_huge_pages(room);
    let parts = room.chunks_mut(if len < 4 * PART { len } else { PART }).enumerate();
    maquette_scene::parallel::for_each(parts, |(index, part)| {
        let mut filled = 0;
        while filled < part.len() {
            match rustix::io::pread(file, &mut part[filled..], (index * PART + filled) as u64) {
                Ok(([], _)) => return drop(failure.set(io::Error::from(io::ErrorKind::UnexpectedEof))),
                Ok((read, _)) => filled += read.len(),
                Err(rustix::io::Errno::INTR) => {}
                Err(error) => return drop(failure.set(error.into())),
            }
        }
    });
    failure.into_inner().map_or(Ok(()), Err)?;
    // SAFETY: the parts cover the `len` bytes from `start`, and each was read to its end.
    unsafe { bytes.set_len(start + len) };
    Ok(Blob::new(Shifted(bytes, start)))
}

#[cfg(all(unix, not(target_os = "linux")))]
fn read_in_parts(file: &File, len: usize) -> io::Result<Blob> {
    use rayon::prelude::*;
    use std::os::unix::fs::FileExt;
    let mut bytes = crate::memory::zeroed(len).map_err(io::Error::other)?;
    let parts = bytes.par_chunks_mut(PART).enumerate();
    parts.try_for_each(|(index, part)| file.read_exact_at(part, (index * PART) as u64))?;
    Ok(bytes.into())
}

/// If `file` is mapped, takes the pages of `part` out of the process's memory. They come back if they are read again.
///
/// A reader that converts all of a large file calls this as it goes, so that it never holds the file beside the scene.
pub(crate) fn evict(file: &Blob, part: &[u8]) {
    #[cfg(target_os = "linux")]
    if let Some(FileMapping(map)) = file.owner()
        && let Some(offset) = part.as_ptr().addr().checked_sub(map.as_ptr().addr())
        && part.len() >= SMALLEST_MAPPED as usize
        && offset + part.len() <= map.len()
    {
        // A fault can map a whole folio of the page cache, and so bring back a neighbour that was evicted before.
        const LARGEST_FOLIO: usize = 2 << 20;
        let start = offset - offset % LARGEST_FOLIO;
        let end = (offset + part.len()).next_multiple_of(LARGEST_FOLIO).min(map.len());
        // SAFETY: this is a shared, read-only mapping of a file that does not change, so its bytes stay the same.
        let _ = unsafe { map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, end - start) };
    }
    let _ = (file, part);
}

/// A mapping that [`read_file`] made. A caller's own mapping may be private or anonymous, and must not be evicted.
struct FileMapping(memmap2::Mmap);

impl AsRef<[u8]> for FileMapping {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

pub(crate) fn read_file(path: &Path, access: Access, max_bytes: u64) -> io::Result<Blob> {
    let too_large = |len| io::Error::other(exceeded("bytes in the file", len, "file_bytes", max_bytes));
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.len() > max_bytes {
        return Err(too_large(metadata.len()));
    }
    if access == Access::Map && metadata.is_file() && metadata.len() >= SMALLEST_MAPPED {
        // SAFETY: `Access::Map` comes only from the `unsafe` loaders, whose callers keep the files unchanged.
        if let Ok(map) = unsafe { memmap2::Mmap::map(&file) } {
            return Ok(Blob::new(FileMapping(map)));
        }
    }
    #[cfg(unix)]
    if metadata.is_file() && metadata.len() >= if cfg!(target_os = "linux") { SMALLEST_MAPPED } else { 4 * PART as u64 }
    {
        return read_in_parts(&file, usize::try_from(metadata.len()).map_err(io::Error::other)?);
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(metadata.len()).map_err(io::Error::other)?)?;
    // A pipe has no length to check beforehand.
    file.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes { Err(too_large(bytes.len() as u64)) } else { Ok(bytes.into()) }
}

/// A folder and what lies below it, or below a wider root. Links are followed only as far as that.
pub(crate) struct Folder {
    base: PathBuf,
    root: Option<PathBuf>,
    access: Access,
    log: Option<InputLog>,
    /// The base and the root with links resolved. Most GLBs name no file, and never need them.
    real: OnceLock<[Option<PathBuf>; 2]>,
}

impl Folder {
    pub fn new(base: &Path, root: Option<&Path>, access: Access, log: Option<InputLog>) -> Self {
        Self { base: base.into(), root: root.map(Into::into), access, log, real: OnceLock::new() }
    }

    fn resolve(&self, path: &str) -> io::Result<PathBuf> {
        let real = self.real.get_or_init(|| {
            let root = self.root.as_ref().and_then(|root| fs::canonicalize(root).ok());
            [fs::canonicalize(Path::new(".").join(&self.base)).ok(), root]
        });
        let confined = |place: PathBuf| {
            let Some(inside) = real.iter().flatten().find_map(|allowed| place.strip_prefix(allowed).ok()) else {
                return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it lies outside the model's folder"));
            };
            // A link with a plain name may lead to a hidden file.
            if inside.iter().any(|name| is_hidden(name.as_encoded_bytes())) { Err(hidden()) } else { Ok(place) }
        };
        let mut place = real[0].clone().ok_or(io::ErrorKind::NotFound)?;
        for part in path.split('/').filter(|part| !part.is_empty()) {
            if part == ".." {
                place.pop();
            } else {
                place.push(part);
            }
        }
        // Checked before the disk is asked too, so that the answer never tells what exists outside.
        confined(fs::canonicalize(confined(place)?)?)
    }
}

impl Source for Folder {
    fn read(&self, path: &str, max_bytes: u64) -> io::Result<Blob> {
        let found = self.resolve(path).and_then(|place| Ok((fs::metadata(&place)?, place)));
        // A refused path outside the folder is not logged, so that the log never tells what exists there.
        let is_refused = found.as_ref().is_err_and(|cause| cause.kind() == io::ErrorKind::PermissionDenied);
        if let Some(log) = self.log.as_ref().filter(|_| !(is_refused && path.starts_with("../"))) {
            let stamp = found.as_ref().ok().and_then(|(metadata, _)| Stamp::from_metadata(metadata));
            log.add_stamp(&self.base.join(path), stamp);
        }
        let (metadata, place) = found?;
        // Opening a pipe would wait for ever.
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        read_file(&place, self.access, max_bytes)
    }

    fn is_on_disk(&self) -> bool {
        true
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.resolve(folder).and_then(fs::read_dir).into_iter().flatten().flatten();
        let named = entries.filter_map(|entry| {
            let slash = if entry.file_type().ok()?.is_dir() { "/" } else { "" };
            Some(entry.file_name().into_string().ok()? + slash)
        });
        named.collect()
    }
}
