//! Converts a model that is already in memory.

use std::path::{Path, PathBuf};

use maquette_io::{FileFormat, Inputs, Naming};
use maquette_scene::{Error, Finding, Scene};

use super::edits::{self, Edited};
use super::options::ConvertOptions;
use super::staged::{Destination, Staged};
use crate::jobs::guard;
use crate::jobs::progress::no_progress;
use crate::jobs::settings::invalid;

/// The name that tidying gives a clip with a default name, where no file has a better one.
const UNNAMED: &str = "clip";

/// `scene` with the changes that `options` ask for. Those that happen as a file is written, such as quantising, are
/// not made.
pub fn edit_scene(scene: &Scene, options: &ConvertOptions) -> Result<Scene, Error> {
    options.validate(options.format.unwrap_or(FileFormat::Glb))?;
    if options.shrink.lods > 0 || options.clips.split {
        return Err(invalid("levels of detail and files of single clips are made as a file is written"));
    }
    Ok(edits::apply(scene.clone(), options, (&options.load.loader(), UNNAMED), &mut no_progress)?.scene)
}

/// Changes `scene` as `options` ask, and writes it to `output`, whose extension gives the format. It returns what had
/// to be changed or left out.
///
/// `source` is the file that the scene was loaded from, with what an [`InputLog`](crate::InputLog) recorded of that.
/// None of those files is replaced.
pub fn save_scene(
    scene: &Scene,
    output: impl AsRef<Path>,
    options: &ConvertOptions,
    source: Option<&(PathBuf, Inputs)>,
) -> Result<Vec<Finding>, Error> {
    let output = output.as_ref();
    let format = options.format_for(output)?;
    source.into_iter().try_for_each(|(model, inputs)| guard::spare_inputs(model, inputs, [output.to_owned()]))?;
    let label = source.and_then(|(model, _)| model.file_stem()).map_or(UNNAMED.into(), |stem| stem.to_string_lossy());
    let edited = edits::for_format(scene.clone(), format, options, (&options.load.loader(), &label), &mut no_progress)?;
    let staged =
        Staged::new(edited, Destination { path: output, format, naming: Naming::Given, may_replace: true }, options)?;
    source.into_iter().try_for_each(|(model, inputs)| guard::spare_inputs(model, inputs, staged.outputs()))?;
    let changes = new_findings(scene, &staged.edited.scene);
    Ok([changes, staged.commit()?].concat())
}

/// As [`save_scene`], but gives the file's bytes. [`ConvertOptions::format`] must be GLB, `.maq` or USDZ.
pub fn encode_scene(scene: &Scene, options: &ConvertOptions) -> Result<(Vec<u8>, Vec<Finding>), Error> {
    let format = options.format.unwrap_or(FileFormat::Glb);
    options.validate(format)?;
    if options.shrink.lod_files || options.clips.split {
        return Err(invalid("levels of detail and clips cannot be files of their own in memory"));
    }
    let Edited { scene: changed, writer, .. } =
        edits::for_format(scene.clone(), format, options, (&options.load.loader(), UNNAMED), &mut no_progress)?;
    let (bytes, findings) = match format {
        FileFormat::Glb => writer.to_glb(&changed),
        FileFormat::Cooked => writer.to_cooked(&changed),
        FileFormat::Usdz => writer.to_usdz(&changed),
        _ => Err(invalid("only glb, maq and usdz can be written to memory")),
    }?;
    Ok((bytes, [new_findings(scene, &changed), findings].concat()))
}

fn new_findings(before: &Scene, after: &Scene) -> Vec<Finding> {
    after.findings.iter().filter(|finding| !before.findings.contains(finding)).cloned().collect()
}
