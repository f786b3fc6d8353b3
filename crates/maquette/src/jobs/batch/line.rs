//! One line of a report: what a later run needs to know of an earlier result.

use std::collections::BTreeMap;
use std::path::Path;

use maquette_io::{Inputs, Stamp};
use serde::{Deserialize, Serialize};

use crate::jobs::written::{Written, folder_of, path_text};

/// The fields of a line that a batch reads back. Those that the first release did not write are optional.
#[derive(Deserialize)]
pub(super) struct Line {
    pub file: String,
    pub ok: bool,
    task: Option<String>,
    format: Option<String>,
    pub options: Option<String>,
    #[serde(default)]
    pub outputs: Vec<String>,
    output: Option<String>,
    output_bytes: Option<u64>,
    pub inputs: Option<RecordedInputs>,
    written: Option<Written>,
    /// The offset and the length of the model's samples in its WebDataset shard.
    pub shard_range: Option<[u64; 2]>,
    /// When the first release last wrote the report, if no later one has written it since.
    #[serde(skip)]
    pub reported_at: Option<i128>,
}

impl Line {
    pub fn is_of_first_release(&self) -> bool {
        self.task.is_none()
    }

    pub fn has_option(&self, start: &str) -> bool {
        self.options.as_ref().is_some_and(|options| options.contains(start))
    }

    pub fn is_dataset(&self) -> bool {
        ["--views", "--layers", "--cameras", "--joints", "--points"].iter().any(|name| self.has_option(name))
    }

    pub fn task(&self) -> &str {
        self.task.as_deref().unwrap_or(if self.options.is_some() { "render" } else { "convert" })
    }

    /// The extension of the results.
    pub fn format(&self) -> &str {
        let stated = || {
            self.options.as_ref()?.split("--format ").nth(1)?.split(' ').next().map(|name| name.trim_start_matches('.'))
        };
        let named = || self.output.as_ref()?.rsplit('.').next();
        let format = self.format.as_deref().or_else(stated).or_else(named);
        format.map_or(
            if self.task() == "render" { "png" } else { "glb" },
            |name| if name == "jpeg" { "jpg" } else { name },
        )
    }

    /// Whether a later line makes this one obsolete: it is the same task's result for the same model, and either in
    /// the same format or written over one of this line's files.
    pub fn is_superseded_by(&self, later: &Self) -> bool {
        (&self.file, self.task()) == (&later.file, later.task())
            && (self.format() == later.format() || self.shares_a_file_with(later))
    }

    fn shares_a_file_with(&self, later: &Self) -> bool {
        let names = |line: &Self| line.written.as_ref().map(|written| written.0.keys().cloned().collect::<Vec<_>>());
        let own = names(self)
            .unwrap_or_else(|| self.outputs.iter().filter_map(|path| Some(path.rsplit('/').next()?.into())).collect());
        later.written.as_ref().is_some_and(|written| own.iter().any(|name| written.0.contains_key(name)))
    }

    /// The files that this line proves to be a batch's own, in the folder of `result`.
    pub fn written(&self, result: &Path) -> Written {
        if let Some(written) = &self.written {
            return written.clone();
        }
        // The first release recorded no times. It proves a picture by a name that starts with the model's whole name,
        // if it is no newer than the report, and a converted model by its size.
        let stamp = |name: &String| Stamp::of(result.with_file_name(name));
        let is_older = |name: &String| stamp(name).zip(self.reported_at).map(|(stamp, time)| stamp.modified <= time);
        let prefix = format!("{}.", self.file.rsplit(['/', '\\']).next().unwrap_or_default());
        let name = |path: &String| path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        let pictures =
            self.outputs.iter().map(name).filter(|name| name.starts_with(&prefix) && is_older(name) == Some(true));
        let has_size =
            |name: &String| stamp(name).map(|stamp| stamp.bytes) == self.output_bytes && is_older(name) != Some(false);
        let paths: Vec<_> = pictures
            .chain(self.output.iter().map(name).filter(has_size))
            .map(|name| result.with_file_name(name))
            .collect();
        Written::of(folder_of(result), paths.iter().map(|path| &**path))
    }
}

/// [`Inputs`] as a report holds them. Paths are relative to the model's folder where they can be, so that a run can be
/// resumed from another working directory.
#[derive(Serialize, Deserialize)]
pub(super) struct RecordedInputs {
    model: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    files: BTreeMap<String, Option<String>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub searches: BTreeMap<String, Option<String>>,
}

impl RecordedInputs {
    pub fn new(model: &Path, mut inputs: Inputs) -> Self {
        let text = |stamp: Option<Stamp>| stamp.map(|stamp| stamp.to_string());
        let (own, folder) = (inputs.files.remove(model).flatten(), model.parent().unwrap_or(Path::new("")));
        let recorded = |path: &Path| match path.strip_prefix(folder) {
            Ok(inside) => path_text(inside),
            Err(_) => path_text(&std::path::absolute(path).unwrap_or_else(|_| path.into())),
        };
        let files = inputs.files.into_iter().map(|(path, stamp)| (recorded(&path), text(stamp))).collect();
        Self { model: text(own), files, searches: inputs.searches }
    }

    pub fn for_model(&self, model: &Path) -> Inputs {
        let stamp = |text: &Option<String>| text.as_ref().and_then(|text| text.parse().ok());
        let (mut inputs, folder) = (Inputs::default(), model.parent().unwrap_or(Path::new("")));
        inputs.files.extend(self.files.iter().map(|(path, text)| (folder.join(path), stamp(text))));
        inputs.files.insert(model.into(), stamp(&self.model));
        inputs.searches.clone_from(&self.searches);
        inputs
    }
}
