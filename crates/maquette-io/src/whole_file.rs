//! Output that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use maquette_scene::Error;

/// Writes what `fill` gives to `path`. If anything fails, a file that was there stays as it was.
///
/// On Linux the file has no name until it is complete, so even a killed process leaves nothing behind.
pub fn write_whole(path: impl AsRef<Path>, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let path = path.as_ref();
    let written = match fs::metadata(path) {
        // A device or a pipe cannot be replaced, only written to.
        Ok(existing) if !existing.is_file() => File::create(path).and_then(|file| fill_file(&file, fill)),
        Ok(_) => fs::canonicalize(path).and_then(|target| replace(&target, fill)),
        Err(_) => replace(path, fill),
    };
    written.map_err(|error| Error::new(format!("cannot be written: {error}")).in_file(path.display()))
}

fn fill_file(file: &File, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(1 << 16, file);
    fill(&mut writer)?;
    writer.flush()
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::metadata(folder)?;
    let mut names = tempfile::Builder::new();
    names.prefix(".maquette-");

    #[cfg(target_os = "linux")]
    if let Some((file, link)) = unnamed_file(folder) {
        use rustix::fs::{AtFlags, CWD, linkat};
        fill_file(&file, fill)?;
        let named = names.make_in(folder, |name| Ok(linkat(CWD, &link, CWD, name, AtFlags::SYMLINK_FOLLOW)?))?;
        return Ok(named.persist(path)?);
    }
    let temporary = names.make_in(folder, |name| File::create_new(name))?;
    fill_file(temporary.as_file(), fill)?;
    temporary.persist(path)?;
    Ok(())
}

/// A file in `folder` that has no name yet, and the path through which it can be given one.
#[cfg(target_os = "linux")]
fn unnamed_file(folder: &Path) -> Option<(File, String)> {
    use rustix::fs::{Mode, OFlags, open};
    use std::os::fd::AsRawFd;
    let descriptor = open(folder, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::from(0o666)).ok()?;
    let link = format!("/proc/self/fd/{}", descriptor.as_raw_fd());
    Path::new(&link).exists().then(|| (descriptor.into(), link))
}
