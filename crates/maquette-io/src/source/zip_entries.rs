//! Lists and unpacks the files of a zip archive.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};

use maquette_scene::Blob;
use zip::ZipArchive;

use super::path::{file_name, normalize};
use crate::Limits;
use crate::limits::Budget;

/// The index of each file of an archive, by its path.
pub(crate) fn entries<R: Read + std::io::Seek>(zip: &ZipArchive<R>) -> BTreeMap<String, usize> {
    let mut entries = BTreeMap::new();
    for (index, raw) in zip.file_names_raw().enumerate() {
        // Many archivers write UTF-8 without setting the flag for it.
        let name = str::from_utf8(raw).ok().map(Into::into).or_else(|| zip.name_for_index(index)?.ok());
        let Some(path) = name.filter(|name| !name.ends_with(['/', '\\'])).map(|name| normalize(&name)) else {
            continue;
        };
        // macOS adds a resource fork of the same name for each file.
        if !path.starts_with("../") && !path.starts_with("__MACOSX/") && !file_name(&path).starts_with("._") {
            entries.entry(path).or_insert(index);
        }
    }
    entries
}

/// The bytes of one file of an archive.
pub(crate) fn unpack(
    zip: &ZipArchive<Cursor<Blob>>,
    index: usize,
    limits: &Limits,
    budget: &Budget,
) -> io::Result<Blob> {
    let mut zip = zip.clone();
    let file = zip.by_index(index)?;
    let stated = file.size();
    let len = limits.allow_file(stated).and_then(|()| budget.spend(stated)).map_err(io::Error::other)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len)?;
    // One byte more, so that the checksum is reached, and an entry that lies about its size is caught.
    if file.take(stated.saturating_add(1)).read_to_end(&mut bytes)? != len {
        return Err(io::Error::other(format!("it does not unpack to the {stated} bytes that the archive states")));
    }
    Ok(bytes.into())
}
