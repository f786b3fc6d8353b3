//! Writes frames as the samples of a WebDataset: a tar file in which the files of one sample lie together.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use maquette_io::{Naming, OutputFile};
use maquette_scene::Error;
use maquette_scene::view::SurfaceSamples;
use serde_json::{Value, json};

use super::dataset::{common_fields, view_fields};
use super::layer_files::LayerFiles;
use super::names::Numbering;
use super::points;
use crate::jobs::render::frame::{Frame, Sequence};

pub(super) struct Shard {
    output: OutputFile,
    tar: tar::Builder<BufWriter<File>>,
}

/// What the samples of one sequence share.
pub(super) struct Samples {
    /// The start of each key. A key ends at the first dot after its last slash, so the model's name may have dots.
    prefix: String,
    numbering: Numbering,
    files: LayerFiles,
    fields: Value,
    /// They go into the first sample.
    points: Option<Arc<SurfaceSamples>>,
}

impl Samples {
    /// `variant` is the safe name of the sequence's variant.
    pub fn new(sequence: &Sequence, files: LayerFiles, variant: Option<String>) -> Self {
        let name = sequence.options.random.name.as_deref().unwrap_or_default();
        // No name can lead out of the folder that the file is unpacked into.
        let parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
        let parts = parts.map(|part| if part == ".." { "__" } else { part }).chain(variant.as_deref());
        let mut fields = common_fields(files.size, sequence.world_from_model);
        (fields["model"], fields["variant"]) = (name.into(), sequence.variant.into());
        let (prefix, points) = (parts.flat_map(|part| [part, "/"]).collect(), sequence.points.clone());
        Self { prefix, numbering: Numbering::new(sequence), files, fields, points }
    }
}

impl Shard {
    pub fn new(path: &Path, naming: Naming) -> Result<Self, Error> {
        let output = OutputFile::new(path, naming)?;
        Ok(Self { tar: tar::Builder::new(output.writer()?), output })
    }

    pub fn add(&mut self, samples: &mut Samples, frame: &Frame) -> Result<(), Error> {
        let (key, mut bytes) = (samples.prefix.clone() + &samples.numbering.of(frame.index), Vec::new());
        let mut add = |ending: &str, fill: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            bytes.clear();
            fill(&mut bytes)?;
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            header.set_mode(0o644);
            self.tar.append_data(&mut header, format!("{key}.{ending}"), &bytes[..])
        };
        let mut fields = view_fields(frame, &samples.files);
        samples.fields.as_object().into_iter().flatten().for_each(|(name, value)| fields[name] = value.clone());
        fields["objects"] = json!(frame.objects);
        let mut write = || {
            for &layer in &samples.files.layers {
                add(&samples.files.ending(layer), &|file| samples.files.encode(frame, layer, file))?;
            }
            samples
                .points
                .take()
                .iter()
                .try_for_each(|all| add("points.npz", &|file| points::write_arrays(file, all)))?;
            add("json", &|file| write!(file, "{fields}"))
        };
        write().map_err(|cause| self.output.error(&cause))
    }

    pub fn finish(self) -> Result<(), Error> {
        self.tar.into_inner().and_then(|mut file| file.flush()).map_err(|cause| self.output.error(&cause))?;
        self.output.commit()
    }
}
