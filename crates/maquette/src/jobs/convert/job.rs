//! Loads, changes and writes one model, without ever losing a file of the user's.

use std::io::Read;
use std::path::{Path, PathBuf};

use maquette_io::{FileFormat, InputLog, Naming, StagedModel};
use maquette_scene::{Error, Finding, Processing, Scene, Statistics, codes};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::edits;
use super::options::ConvertOptions;
use crate::jobs::guard;
use crate::jobs::json::Json;

/// What a conversion did. It serialises to the fields of a report's line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Converted {
    /// The model's file, and then the buffers, material libraries and images beside it.
    pub outputs: Vec<PathBuf>,
    /// What could not be read, and what had to be changed or left out.
    pub findings: Vec<Finding>,
    /// The geometry before the conversion and as it was written, if an option changed it.
    pub statistics: Option<[Statistics; 2]>,
    /// The size of the model's file with all the files that it names.
    pub input_bytes: u64,
    /// The size of all outputs.
    pub output_bytes: u64,
}

impl Serialize for Converted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = json!({
            "input_bytes": self.input_bytes, "output_bytes": self.output_bytes, "findings": Json(&self.findings[..]),
        });
        for (key, statistics) in ["before", "after"].into_iter().zip(self.statistics.iter().flatten()) {
            let Statistics { vertices, indices, triangles, draws, geometry_bytes, .. } = statistics;
            fields[key] = json!({
                "vertices": vertices, "indices": indices, "triangles": triangles, "draws": draws,
                "cache_misses_per_triangle": (f64::from(statistics.cache_misses_per_triangle) * 1e4).round() / 1e4,
                "geometry_bytes": geometry_bytes,
            });
        }
        fields.serialize(serializer)
    }
}

/// Converts the model at `input` to `output`, whose extension gives the format.
///
/// It never replaces a file that the model needs. `output` may be `input` itself, unless something would be lost.
pub fn convert(
    input: impl AsRef<Path>,
    output: impl AsRef<Path>,
    options: &ConvertOptions,
) -> Result<Converted, Error> {
    let (input, output) = (input.as_ref(), output.as_ref());
    let destination =
        Destination { path: output, format: options.format_for(output)?, naming: Naming::Given, may_replace: true };
    convert_logged(input, destination, options, &InputLog::new())
}

#[derive(Clone, Copy)]
pub(crate) struct Destination<'a> {
    pub path: &'a Path,
    pub format: FileFormat,
    pub naming: Naming,
    /// Whether a different file that is already at the path may be replaced.
    pub may_replace: bool,
}

pub(crate) fn convert_logged(
    input: &Path,
    output: Destination,
    options: &ConvertOptions,
    log: &InputLog,
) -> Result<Converted, Error> {
    let convert = || {
        let is_in_place = output.naming == Naming::Given && guard::is_same(input, output.path);
        // Windows cannot replace a file that is mapped.
        let loader = if is_in_place { options.load.unmapped() } else { options.load.clone() }.logging_loader(log);
        // The writer decodes only the images that it must. Converting materials needs them all as RGBA.
        let scene = match options.metallic_roughness {
            true => loader.clone().block_format(|| None).load(input)?,
            false => loader.clone().decode_images(false).load(input)?,
        };
        let input_bytes = log.inputs().files.values().flatten().map(|stamp| stamp.bytes).sum();
        let before = (options.geometry_processing() != Processing::default()).then(|| Statistics::of(&scene));
        let (scene, pose) = edits::for_format(scene, output.format, options, &loader)?;
        if !is_in_place {
            guard::spare_inputs(input, &log.inputs(), [output.path.to_owned()])?;
        }
        let staged = options.writer().stage(output.format, &scene, pose.as_ref(), output.path, output.naming)?;
        if is_in_place {
            refuse_loss(input, output.format, &scene, &staged)?;
        } else if !output.may_replace && staged.file().replaces() && !staged.file().is_identical() {
            return Err(guard::refused(output.path, "no earlier run into this folder wrote"));
        }
        guard::unchanged(log)?;
        let outputs = [output.path].into_iter().chain(staged.companions()).map(Path::to_owned).collect();
        let output_bytes = staged.bytes();
        let findings = scene.findings.iter().cloned().chain(staged.commit()?).collect();
        // Quantising happens in the writer, so only the written file shows its effect.
        let written = || options.load.loader().decode_images(false).load(output.path).ok();
        let after = || (options.quantize && output.path.is_file()).then(written).flatten().unwrap_or(scene);
        let statistics = before.map(|before| [before, Statistics::of(&after())]);
        Ok(Converted { outputs, findings, statistics, input_bytes, output_bytes })
    };
    convert().map_err(|error| guard::explain(error, log, input))
}

/// Fails if writing over the only copy of a model would lose something that no option asked to remove.
fn refuse_loss(input: &Path, format: FileFormat, scene: &Scene, staged: &StagedModel) -> Result<(), Error> {
    let lost = scene.findings.iter().chain(staged.findings()).find(|finding| finding.lost);
    let why = match lost {
        Some(finding) => finding.to_string(),
        None if !format.holds_all_clips() => {
            format!("maquette keeps only a part of what a .{} can hold", format.extension())
        }
        None if format_by_contents(input) != Some(format) => {
            format!("it is not a .{} file, whatever its name", format.extension())
        }
        None => return Ok(()),
    };
    let message = format!("was not rewritten in place, since that would lose data ({why}); write to another name");
    Err(Error::new(message).with_code(codes::WOULD_LOSE_DATA))
}

fn format_by_contents(path: &Path) -> Option<FileFormat> {
    let mut start = Vec::new();
    std::fs::File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start)).ok()?;
    FileFormat::sniff(&start)
}
