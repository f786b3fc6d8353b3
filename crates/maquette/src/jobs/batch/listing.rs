//! Finds the models of a batch, and names their results.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use maquette_io::FileKind;
use maquette_scene::{Error, codes};

use crate::jobs::guard;
use crate::jobs::load_options::LoadOptions;
use crate::jobs::written::path_text;

#[derive(Clone, Default)]
pub(crate) struct Entry {
    /// What the report calls it: its path below the folder, or its line of the list.
    pub name: String,
    pub path: PathBuf,
    /// Its result's path below the output folder.
    pub place: PathBuf,
    /// The number of the WebDataset shard that it belongs to, in a run that writes those.
    pub shard: Option<usize>,
    /// Its path in the archive at `path`, if that is one.
    pub archive_entry: Option<String>,
    /// Whether the user named this very file.
    pub is_listed: bool,
}

/// Calls `visit` with the path, relative to `folder`, of everything below it but not below `except`.
///
/// A subfolder that cannot be read is visited too, with `false`.
fn walk(folder: &Path, except: Option<&Path>, mut visit: impl FnMut(PathBuf, bool)) -> Result<(), Error> {
    let mut waiting = vec![PathBuf::new()];
    while let Some(inside) = waiting.pop() {
        let place = Path::new(".").join(folder).join(&inside);
        if except.is_some_and(|except| guard::is_same(except, &place)) {
            continue;
        }
        match std::fs::read_dir(place).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
            Err(cause) if inside.as_os_str().is_empty() => {
                return Err(Error::new(format!("cannot be read: {cause}"))
                    .with_code(codes::IO_ERROR)
                    .in_file(folder.display()));
            }
            Err(_) => visit(inside, false),
            Ok(entries) => entries.into_iter().for_each(|entry| {
                // Links to folders are not followed, since they can loop or lead outside.
                let (path, is_folder) =
                    (inside.join(entry.file_name()), entry.file_type().is_ok_and(|kind| kind.is_dir()));
                if is_folder {
                    waiting.push(path);
                } else if !entry.file_name().as_encoded_bytes().starts_with(b"._") {
                    // macOS leaves a `._` file of metadata beside each file.
                    visit(path, true);
                }
            }),
        }
    }
    Ok(())
}

/// The models below `folder`, in order. `unread` counts, by extension, the files in formats that are not read.
pub(crate) fn below(
    folder: &Path,
    except: Option<&Path>,
    unread: &mut BTreeMap<String, usize>,
) -> Result<Vec<Entry>, Error> {
    let mut models = Vec::new();
    walk(folder, except, |path, is_readable| match FileKind::of(&path) {
        FileKind::Model | FileKind::Archive => models.push(path),
        _ if !is_readable => models.push(path),
        FileKind::UnsupportedModel => {
            *unread.entry(path.extension().unwrap_or_default().to_string_lossy().to_lowercase()).or_default() += 1;
        }
        _ => {}
    })?;
    models.sort();
    Ok(models
        .into_iter()
        .map(|place| Entry { name: path_text(&place), path: folder.join(&place), place, ..Entry::default() })
        .collect())
}

/// How an image is told from others when it is searched for: by its name up to the last dot, in any letter case.
pub(super) fn image_stem(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_lowercase()
}

/// Those of `stems` that an image below `folder` has.
pub(super) fn images_among(folder: &Path, except: Option<&Path>, stems: &HashSet<&str>) -> HashSet<String> {
    let mut found = HashSet::new();
    let _ = walk(folder, except, |path, _| {
        let stem = image_stem(&path.to_string_lossy());
        if stems.contains(&*stem) && maquette_io::has_image_extension(&path.to_string_lossy()) {
            found.insert(stem);
        }
    });
    found
}

/// The paths in the bytes of a list of models, one a line. It is UTF-8, or UTF-16 with a byte order mark.
pub fn parse_list(bytes: &[u8]) -> Result<Vec<String>, Error> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed || text.contains('\0') {
        return Err(Error::new("is neither UTF-8 text nor UTF-16 text with a byte order mark"));
    }
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    // Windows puts quotes around a path that is copied.
    Ok(lines
        .map(|line| line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(line).into())
        .collect())
}

/// The models that `names` lists, relative to `folder`, each once.
pub(super) fn listed(
    names: &[String],
    folder: &Path,
    unread: &mut BTreeMap<String, usize>,
) -> Result<Vec<Entry>, Error> {
    let (mut entries, mut paths_by_place) = (Vec::new(), BTreeMap::new());
    let mut files = Vec::new();
    for name in names {
        match folder.join(name).is_dir() {
            true => files.extend(below(&folder.join(name), None, unread)?.iter().map(|entry| {
                (path_text(&Path::new(name).join(&entry.place)), Some(Path::new(name).join(&entry.place)))
            })),
            false => files.push((name.clone(), None)),
        }
    }
    for (name, found) in &files {
        let (relative, is_listed) = (found.as_deref().unwrap_or(name.as_ref()), found.is_none());
        let (path, place): (_, PathBuf) =
            (folder.join(relative), relative.components().filter_map(inside_output).collect());
        let tidy: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
        match paths_by_place.insert(place.clone(), tidy.clone()) {
            None => entries.push(Entry { name: name.clone(), path, place, is_listed, ..Entry::default() }),
            Some(earlier) if earlier == tidy => {}
            Some(earlier) => {
                return Err(Error::new(format!(
                    "the list has {} and {name}, whose results would be one file",
                    earlier.display()
                )));
            }
        }
    }
    Ok(entries)
}

/// `entries` with each archive replaced by its models, and with only those that have one of the extensions `only`, if there
/// are any. `unread` counts the archives that hold no model.
pub(crate) fn chosen(
    entries: Vec<Entry>,
    only: &[String],
    load: &LoadOptions,
    unread: &mut BTreeMap<String, usize>,
) -> Vec<Entry> {
    let is_wanted = |path: &Path| {
        let has = |wanted: &String| {
            path.extension().is_some_and(|own| own.eq_ignore_ascii_case(wanted.trim().trim_start_matches('.')))
        };
        only.is_empty() || only.iter().any(has)
    };
    let mut chosen = Vec::with_capacity(entries.len());
    for entry in entries {
        let may_open = FileKind::of(&entry.path) == FileKind::Archive
            && load.archive_entry.is_none()
            && admit(&entry, load.root.as_deref()).is_ok();
        let is_taken = |model: &str| is_wanted(&entry.path) || is_wanted(model.as_ref());
        let models = may_open.then(|| models_in(&entry.path, &is_taken)).flatten();
        match models.as_deref() {
            Some([]) if !is_wanted(&entry.path) => {}
            Some([]) if !entry.is_listed => *unread.entry("zip".into()).or_default() += 1,
            Some([model]) => chosen.push(Entry { archive_entry: Some(model.clone()), ..entry }),
            Some(models @ [_, _, ..]) => {
                // The folder `pack` may well lie beside `pack.zip`, so the archive's results get another.
                let mut folder = entry.place.with_extension("").into_os_string();
                folder.push("_zip");
                chosen.extend(models.iter().map(|model| {
                    Entry {
                        name: format!("{}/{model}", entry.name),
                        place: Path::new(&folder)
                            .join(PathBuf::from_iter(Path::new(model).components().filter_map(inside_output))),
                        archive_entry: Some(model.clone()),
                        ..entry.clone()
                    }
                }));
            }
            _ => chosen.extend(is_wanted(&entry.path).then_some(entry)),
        }
    }
    chosen
}

#[cfg(feature = "zip")]
use maquette_io::models_in_archive as models_in;

#[cfg(not(feature = "zip"))]
fn models_in(_: &Path, _: &dyn Fn(&str) -> bool) -> Option<Vec<String>> {
    None
}

/// No line of a list can lead out of the output folder.
fn inside_output(part: Component<'_>) -> Option<&std::ffi::OsStr> {
    match part {
        Component::Normal(name) => Some(name),
        Component::ParentDir => Some("__".as_ref()),
        _ => None,
    }
}

/// Adds `extension` to each entry's place. With `replaces`, it takes the place of the model's own extension, unless
/// two models would then have one name.
pub(super) fn name_results(entries: &mut [Entry], extension: &str, replaces: bool) {
    let key = |path: &Path| path_text(path).to_lowercase();
    let mut claims = HashMap::new();
    for entry in entries.iter().filter(|_| replaces) {
        [key(&entry.place.with_extension("")), key(&entry.place)]
            .into_iter()
            .for_each(|name| *claims.entry(name).or_insert(0) += 1);
    }
    for entry in entries {
        if claims.get(&key(&entry.place.with_extension(""))) == Some(&1) {
            entry.place.set_extension("");
        }
        entry.place.add_extension(extension);
    }
}

/// Fails for an entry that would hang its reader, or that is a link which leads out of its own folder and of `root`.
/// The links of a list are followed, since the user named each.
pub(super) fn admit(entry: &Entry, root: Option<&Path>) -> Result<(), Error> {
    let refuse = |code, why: &str| Err(Error::new(why).with_code(code).in_file(entry.path.display()));
    if !entry.is_listed && entry.path.is_symlink() {
        let folders = [entry.path.with_file_name(".")].into_iter().chain(root.map(Path::to_owned));
        let mut allowed = folders.filter_map(|folder| folder.canonicalize().ok());
        let is_plain = |inside: &Path| inside.iter().all(|name| !name.as_encoded_bytes().starts_with(b"."));
        let is_allowed = |target: PathBuf| allowed.any(|folder| target.strip_prefix(folder).is_ok_and(is_plain));
        if !entry.path.canonicalize().is_ok_and(is_allowed) {
            return refuse(
                codes::LINK_OUTSIDE,
                "is a link that leads to no file inside its own folder, or to a hidden one",
            );
        }
    }
    match entry.path.metadata() {
        Ok(found) if !found.is_file() && !found.is_dir() => refuse(codes::IO_ERROR, "is not a regular file"),
        _ => Ok(()),
    }
}

/// Of every 256 models the largest are begun first, so that they are decoded while the device starts and the run does
/// not end with one core still busy. Three of the smallest follow each, so that the largest are not all held at once.
pub(super) fn in_working_order(entries: Vec<Entry>) -> Vec<Entry> {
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
