//! Loads, changes and writes one model, without ever losing a file of the user's.

use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use maquette_io::{FileFormat, InputLog, Naming, OutputFile, StagedModel};
use maquette_scene::{Error, Finding, Processing, Scene, Severity, Statistics, codes};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::breakdown::Breakdown;
use super::options::ConvertOptions;
use super::shrink::Losses;
use super::staged::{Destination, Staged};
use super::{edits, fallback};
use crate::jobs::guard;
use crate::jobs::json::Json;
use crate::jobs::progress::{Callback, Progress, no_progress};
use crate::jobs::settings::Settings;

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
    /// Where the bytes went before and after, if a lossy step was asked for.
    pub bytes: Option<[Breakdown; 2]>,
    /// The errors of those steps.
    pub losses: Option<Losses>,
    /// The size of the model's file with all the files that it names.
    pub input_bytes: u64,
    /// The size of all outputs but the levels of detail and the clips that are files of their own.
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
        self.bytes.iter().for_each(|[before, after]| fields["bytes"] = json!({ "before": before, "after": after }));
        self.losses.iter().for_each(|losses| fields["losses"] = json!(losses));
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
    convert_with_progress(input, output, options, no_progress)
}

/// As [`convert`], and tells `progress` of each texture that is encoded and each candidate of a budget.
pub fn convert_with_progress(
    input: impl AsRef<Path>,
    output: impl AsRef<Path>,
    options: &ConvertOptions,
    mut progress: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Converted, Error> {
    let (input, output) = (input.as_ref(), output.as_ref());
    let destination =
        Destination { path: output, format: options.format_for(output)?, naming: Naming::Given, may_replace: true };
    convert_logged(input, destination, options, &InputLog::new(), &mut progress)
}

pub(crate) fn convert_logged(
    input: &Path,
    output: Destination,
    options: &ConvertOptions,
    log: &InputLog,
    progress: Callback,
) -> Result<Converted, Error> {
    let mut convert = || {
        let (is_in_place, whole) =
            (output.naming == Naming::Given && guard::is_same(input, output.path), options.without_preset());
        // Windows cannot replace a file that is mapped.
        let loader = if is_in_place { options.load.unmapped() } else { options.load.clone() }.logging_loader(log);
        // The writer decodes only the images that it must. These steps need them all as RGBA.
        let shrink = &whole.shrink;
        let source = match whole.metallic_roughness
            || shrink.encodes_textures()
            || shrink.fold_textures
            || shrink.has_budget()
        {
            true => loader.clone().block_format(|| None).load(input)?,
            false => loader.clone().decode_images(false).load(input)?,
        };
        let input_bytes = log.inputs().files.values().flatten().map(|stamp| stamp.bytes).sum();
        let before = (shrink.is_used() || options.geometry_processing() != Processing::default())
            .then(|| Statistics::of(&source));
        let bytes_before = shrink.is_used().then(|| Breakdown::of(&source, input, input_bytes));
        let alternatives = fallback::alternatives(options, &source)
            .into_iter()
            .map(|other| (other, source.clone()))
            .collect::<Vec<_>>();
        let label = input.file_stem().unwrap_or_default().to_string_lossy();
        options.clips.bone_map.iter().for_each(|path| log.add_file(path));
        let mut stage = |source, options: &ConvertOptions| {
            Staged::new(
                edits::for_format(source, output.format, options, (&loader, &label), progress)?,
                output,
                options,
            )
        };
        if !is_in_place {
            guard::spare_inputs(input, &log.inputs(), [output.path.to_owned()])?;
        }
        let (mut staged, must_shrink) = (stage(source, options)?, options.shrink.preset.is_some() && shrink.lods == 0);
        for (other, source) in alternatives {
            if staged.model.bytes() > input_bytes {
                staged = std::cmp::min_by_key(staged, stage(source, &other)?, |staged| staged.model.bytes());
            }
        }
        let (outputs, output_bytes, losses) = (staged.outputs(), staged.model.bytes(), staged.edited.losses);
        let is_larger = must_shrink && output_bytes > input_bytes;
        if is_larger && let Some(kept) = keep_input(input, output, options, log)? {
            return Ok(kept);
        }
        // Adding clips or textures has read more files, and a level has a name of its own.
        let own_files = outputs.iter().filter(|path| !staged.model.companions().any(|companion| companion == *path));
        guard::spare_inputs(
            input,
            &log.inputs(),
            own_files.filter(|path| path.extension() == output.path.extension()).skip(is_in_place.into()).cloned(),
        )?;
        if is_in_place {
            if options.clips.clips_only && !options.clips.split {
                return Err(Error::new(
                    "was not rewritten in place, since that would lose its meshes; write to another name",
                )
                .with_code(codes::WOULD_LOSE_DATA));
            }
            refuse_loss(input, output.format, &staged.edited.scene, &staged.model)?;
        }
        refuse_foreign(output, staged.model.file())?;
        guard::unchanged(log)?;
        let scene = staged.edited.scene.clone();
        let mut findings: Vec<_> = scene.findings.iter().cloned().chain(staged.commit()?).collect();
        let message = format!(
            "no result was as small as the input, which cannot be kept as it is: it has {output_bytes} bytes, from {input_bytes}"
        );
        findings.extend(is_larger.then(|| Finding::new(Severity::Warning, codes::OUTPUT_LARGER, "", message)));
        // Quantising and compressing happen in the writer, so only the written file shows their effect.
        let is_reread = (options.quantize || shrink.is_used()) && output.path.is_file() && before.is_some();
        let after = is_reread
            .then(|| options.load.loader().decode_images(false).load(output.path).ok())
            .flatten()
            .unwrap_or(scene);
        Ok(Converted {
            outputs,
            findings,
            statistics: before.map(|before| [before, Statistics::of(&after)]),
            bytes: bytes_before.map(|before| [before, Breakdown::of(&after, output.path, output_bytes)]),
            losses: shrink.is_used().then_some(losses),
            input_bytes,
            output_bytes,
        })
    };
    convert().map_err(|error| guard::explain(error, log, input))
}

fn refuse_foreign(output: Destination, file: &OutputFile) -> Result<(), Error> {
    if output.may_replace || !file.replaces() || file.is_identical() {
        return Ok(());
    }
    Err(guard::refused(output.path, "no earlier run into this folder wrote"))
}

/// Copies the input, if only a preset was asked for and the input is a valid GLB that holds all its data.
fn keep_input(
    input: &Path,
    output: Destination,
    options: &ConvertOptions,
    log: &InputLog,
) -> Result<Option<Converted>, Error> {
    let (format, overwrite, load) = (options.format, options.overwrite, options.load.clone());
    let mut satisfied = ConvertOptions { format, overwrite, load, ..ConvertOptions::default() };
    // The input has all its names, and is smaller than a result that fitted the budget.
    (satisfied.shrink.preset, satisfied.shrink.keep_names, satisfied.shrink.max_bytes) =
        (options.shrink.preset, options.shrink.keep_names, options.shrink.max_bytes);
    let is_unchanged = options.changes() == satisfied.changes();
    let is_whole = output.format == FileFormat::Glb
        && format_by_contents(input) == Some(FileFormat::Glb)
        && log.inputs().files.len() == 1;
    if !is_unchanged
        || !is_whole
        || options.load.loader().check(input).iter().any(|finding| finding.severity == Severity::Error)
    {
        return Ok(None);
    }
    let file = OutputFile::with(output.path, output.naming, |file| {
        std::io::copy(&mut std::fs::File::open(input)?, file).map(drop)
    })?;
    refuse_foreign(output, &file)?;
    guard::unchanged(log)?;
    let (bytes, message) = (file.written(), "the input is smaller than any result of the preset, so it was copied");
    file.commit()?;
    Ok(Some(Converted {
        outputs: vec![output.path.into()],
        findings: vec![Finding::new(Severity::Info, codes::INPUT_KEPT, "", message)],
        statistics: None,
        bytes: None,
        losses: None,
        input_bytes: bytes,
        output_bytes: bytes,
    }))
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
