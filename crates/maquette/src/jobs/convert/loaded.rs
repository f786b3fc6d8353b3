//! Converts a model that is already in memory.

use std::path::{Path, PathBuf};

use maquette_io::{FileFormat, Inputs, Naming};
use maquette_scene::{Error, Finding, Scene};

use super::edits;
use super::options::ConvertOptions;
use crate::jobs::guard;
use crate::jobs::settings::invalid;

/// `scene` with the changes that `options` ask for. Those that happen as a file is written, such as quantising, are
/// not made.
pub fn edit_scene(scene: &Scene, options: &ConvertOptions) -> Result<Scene, Error> {
    options.validate(options.format.unwrap_or(FileFormat::Glb))?;
    edits::apply(scene.clone(), options, &options.load.loader())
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
    let (changed, pose) = edits::for_format(scene.clone(), format, options, &options.load.loader())?;
    let staged = options.writer().stage(format, &changed, pose.as_ref(), output, Naming::Given)?;
    Ok([new_findings(scene, &changed), staged.commit()?].concat())
}

/// As [`save_scene`], but gives the file's bytes. [`ConvertOptions::format`] must be GLB, `.maq` or USDZ.
pub fn encode_scene(scene: &Scene, options: &ConvertOptions) -> Result<(Vec<u8>, Vec<Finding>), Error> {
    let (format, writer) = (options.format.unwrap_or(FileFormat::Glb), options.writer());
    options.validate(format)?;
    let (changed, _) = edits::for_format(scene.clone(), format, options, &options.load.loader())?;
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
