//! Finds the models of a collection.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use maquette::Error;

use crate::paths::{models_below, unreadable, with_slashes};

pub struct Entry {
    /// What the report calls it: its path below the folder, or its line of the list.
    pub name: String,
    pub path: PathBuf,
    /// Its place below the output folder, before the picture's extension is added.
    pub place: PathBuf,
}

pub fn below(folder: &Path) -> Result<Vec<Entry>, Error> {
    let entry = |place: PathBuf| Entry { name: with_slashes(&place), path: folder.join(&place), place };
    Ok(models_below(folder, None)?.into_iter().map(entry).collect())
}

/// Of every 256 models the largest are begun first, so that they are decoded while the device starts and the run does
/// not end with one core still busy. Three of the smallest follow each, so that the largest are not all held at once.
pub fn in_working_order(entries: Vec<Entry>) -> Vec<Entry> {
    let (mut ordered, mut entries) = (Vec::with_capacity(entries.len()), entries.into_iter());
    while entries.len() > 0 {
        let mut together: Vec<_> = entries.by_ref().take(256).collect();
        together.sort_by_cached_key(|entry| entry.path.metadata().map_or(0, |file| file.len()));
        let mut by_size = together.into_iter();
        while let Some(largest) = by_size.next_back() {
            ordered.push(largest);
            ordered.extend(by_size.by_ref().take(3));
        }
    }
    ordered
}

/// The models that `list` names, one a line, relative to `folder` if there is one. `-` is standard input.
pub fn listed(list: &Path, folder: Option<&Path>) -> Result<Vec<Entry>, Error> {
    let mut bytes = Vec::new();
    let read = match list.to_str() {
        Some("-") => std::io::stdin().read_to_end(&mut bytes),
        _ => std::fs::File::open(list).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.map_err(|error| unreadable(list, &error))?;
    let text = decode(&bytes).ok_or_else(|| Error::new("is neither UTF-8 nor UTF-16 text").in_file(list.display()))?;

    let (mut entries, mut names_by_place) = (Vec::new(), BTreeMap::new());
    for line in text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()) {
        // Windows puts quotes around a path that is copied.
        let name = line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(line);
        let path = folder.map_or(name.into(), |folder| folder.join(name));
        let place: PathBuf = Path::new(name).components().filter_map(inside_output).collect();
        let tidy: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
        match names_by_place.insert(place.clone(), tidy.clone()) {
            None => entries.push(Entry { name: name.to_owned(), path, place }),
            Some(earlier) if earlier == tidy => {}
            Some(earlier) => {
                return Err(Error::new(format!("{} and {name} would be drawn to one file", earlier.display()))
                    .in_file(list.display()));
            }
        }
    }
    Ok(entries)
}

/// No line of a list can lead out of the output folder.
fn inside_output(part: Component<'_>) -> Option<&std::ffi::OsStr> {
    match part {
        Component::Normal(name) => Some(name),
        Component::ParentDir => Some("__".as_ref()),
        _ => None,
    }
}

/// PowerShell writes UTF-16, and Notepad may add a byte order mark.
fn decode(bytes: &[u8]) -> Option<String> {
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>()).ok()
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8(rest.to_vec()).ok(),
    }
}
