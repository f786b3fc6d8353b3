//! A zip archive that holds a model and its files.

use std::collections::BTreeMap;
use std::io::{self, Cursor};

use maquette_scene::{Blob, Error, codes};
use zip::ZipArchive;

use super::interface::Source;
use super::memory::list_keys;
use super::path::{file_name, fold, join, normalize};
use super::zip_entries::{entries, unpack};
use crate::formats::format::Holds;
use crate::formats::table::{FileKind, Kind};
use crate::limits::Budget;
use crate::{Limits, Loader};

/// The archive as its model sees it. All of it is within reach, and nothing else.
pub(crate) struct Archive<'a> {
    zip: ZipArchive<Cursor<Blob>>,
    entries: BTreeMap<String, usize>,
    model: String,
    limits: Limits,
    budget: &'a Budget,
}

impl<'a> Archive<'a> {
    pub fn open(bytes: &Blob, loader: &Loader, budget: &'a Budget) -> Result<Self, Error> {
        let zip = ZipArchive::new(Cursor::new(bytes.clone()))
            .map_err(|cause| Error::new(format!("this zip archive is damaged or cut short: {cause}")))?;
        let entries = entries(&zip);
        let model = choose_model(&entries, loader.archive_entry.as_deref())?;
        Ok(Self { zip, entries, model, limits: loader.limits, budget })
    }

    pub fn model_name(&self) -> &str {
        file_name(&self.model)
    }

    pub fn model(&self) -> Result<Blob, Error> {
        let bytes = self.read(self.model_name(), self.limits.file_bytes).map_err(|error| {
            error.downcast().unwrap_or_else(|error| Error::new(format!("cannot be unpacked: {error}")))
        })?;
        match Kind::sniff(&bytes, self.model_name())? {
            Kind::Zip => Err(Error::new("is another archive; unpack the outer one first")),
            _ => Ok(bytes),
        }
    }

    /// Says which of the archive's files `error` is about.
    pub fn name_in(&self, error: Error) -> Error {
        error.at(format!("({})", self.model))
    }

    fn resolve(&self, path: &str) -> String {
        normalize(&join(self.model.rsplit_once('/').map_or("", |(folder, _)| folder), path))
    }
}

/// A download often holds one model in several formats, and a USD stage has its other layers in folders below. The file
/// with the lowest rank is the one to load.
fn rank(path: &str) -> (Option<Holds>, usize) {
    let holds = Kind::of_model(path).map(Kind::holds);
    (holds, if holds == Some(Holds::OneClip) { path.matches('/').count() } else { 0 })
}

/// The paths of the different models in the zip archive at `path` that are wanted, or `None` if it cannot be read. Of the
/// files whose paths differ only in the names of formats, as `FBX/tree.fbx` and `OBJ/tree.obj` do, it gives the one that
/// holds most.
pub fn models_in_archive(path: &std::path::Path, is_wanted: &dyn Fn(&str) -> bool) -> Option<Vec<String>> {
    let zip = ZipArchive::new(io::BufReader::new(std::fs::File::open(path).ok()?)).ok()?;
    let is_model = |path: &String| Kind::of_model(path).is_some() && is_wanted(path);
    let all: Vec<String> = entries(&zip).into_keys().filter(is_model).collect();
    let is_format = |word: &str| FileKind::Model.extensions().any(|known| known.eq_ignore_ascii_case(word));
    let stem = |path: &str| {
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        let names_format = |folder: &str| folder.split(|letter: char| !letter.is_alphanumeric()).any(is_format);
        let folders = folders.split('/').filter(|folder| !folder.is_empty() && !names_format(folder));
        folders.chain([name.rsplit_once('.').map_or(name, |(stem, _)| stem)]).map(fold).collect::<Vec<_>>()
    };
    let mut best = BTreeMap::new();
    for path in &all {
        best.entry(stem(path)).and_modify(|known: &mut (_, _)| *known = rank(path).min(*known)).or_insert(rank(path));
    }
    let top_stage = all.iter().map(|path| rank(path)).filter(|(holds, _)| *holds == Some(Holds::OneClip)).min();
    let is_layer = |path: &str| top_stage.is_some_and(|top| rank(path).0 == top.0 && rank(path) != top);
    Some(all.iter().filter(|path| best[&stem(path)] == rank(path) && !is_layer(path)).cloned().collect())
}

fn choose_model(entries: &BTreeMap<String, usize>, wanted: Option<&str>) -> Result<String, Error> {
    let models: Vec<&str> = entries.keys().map(String::as_str).filter(|path| Kind::of_model(path).is_some()).collect();
    let wanted = wanted.map(normalize);
    if let Some(exact) = wanted.as_ref().filter(|wanted| entries.contains_key(*wanted)) {
        return Ok(exact.clone());
    }
    let named = |spell: fn(&str) -> String| -> Vec<&str> {
        let is_called = |path: &str, wanted: &str| [path, file_name(path)].map(spell).contains(&spell(wanted));
        models.iter().copied().filter(|path| wanted.as_ref().is_none_or(|wanted| is_called(path, wanted))).collect()
    };
    let mut fitting = Some(named(str::to_owned)).filter(|exact| !exact.is_empty()).unwrap_or_else(|| named(fold));
    if wanted.is_none() {
        let best = fitting.iter().map(|path| rank(path)).min();
        fitting.retain(|path| Some(rank(path)) == best);
    }
    let more = if models.len() > 50 { ", ..." } else { "" };
    let listed = models[..models.len().min(50)].join(", ") + more;
    let message = match (&fitting[..], &wanted) {
        ([only], _) => return Ok((*only).into()),
        ([], None) => {
            let known = FileKind::Model.extensions().collect::<Vec<_>>().join(", .");
            format!("none of the {} files in this archive is a model (.{known})", entries.len())
        }
        ([], Some(wanted)) => format!("this archive has no {wanted}; its models are {listed}"),
        _ => format!("this archive holds {} models, so one must be chosen: {listed}", models.len()),
    };
    Err(Error::new(message).with_code(codes::ARCHIVE_MODEL_UNCLEAR))
}

impl Source for Archive<'_> {
    fn read(&self, path: &str, _: u64) -> io::Result<Blob> {
        let index = *self.entries.get(&self.resolve(path)).ok_or(io::ErrorKind::NotFound)?;
        unpack(&self.zip, index, &self.limits, self.budget)
    }

    fn list(&self, folder: &str) -> Vec<String> {
        list_keys(&self.entries, &self.resolve(folder))
    }
}
