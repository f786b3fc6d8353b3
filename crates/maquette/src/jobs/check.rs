//! Writes a valid copy of a model, and tells what that changed.

use std::path::Path;

use maquette_io::{FileFormat, InputLog, Loader, Naming, Writer};
use maquette_scene::{Error, Finding, Severity};

use super::convert::options::format_of;
use super::guard;
use super::load_options::LoadOptions;
use super::settings::invalid;

/// What [`fix`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fixed {
    /// The flaws that were repaired with nothing left out.
    pub fixed: Vec<Finding>,
    /// The flaws that went away only because something was left out of the copy.
    pub removed: Vec<Finding>,
    /// What is still wrong with the copy.
    pub remaining: Vec<Finding>,
}

/// Writes a valid copy of the model at `input` to `output`, which is a `.glb` or a `.gltf`. The input is never changed.
pub fn fix(input: impl AsRef<Path>, output: impl AsRef<Path>, options: &LoadOptions) -> Result<Fixed, Error> {
    let (input, output, log) = (input.as_ref(), output.as_ref(), InputLog::new());
    let format = format_of(output).filter(|format| matches!(format, FileFormat::Glb | FileFormat::Gltf));
    let format = format.ok_or_else(|| invalid("a repaired copy must be a .glb or a .gltf"))?;
    let loader = options.logging_loader(&log);
    let before = loader.check(input);
    guard::spare_inputs(input, &log.inputs(), [output.to_owned()])?;
    let write = || {
        let scene = loader.decode_images(false).load(input)?;
        guard::spare_inputs(input, &log.inputs(), [output.to_owned()])?;
        let staged = Writer::new().limits(options.limits).stage(format, &scene, None, output, Naming::Given)?;
        guard::unchanged(&log)?;
        Ok((scene.findings.clone(), staged.commit()?))
    };
    let (loading, writing) = write().map_err(|error| guard::explain(error, &log, input))?;
    let remaining = Loader::new().limits(options.limits).check(output);

    let is_gone = |finding: &Finding| {
        (finding.severity > Severity::Info || finding.lost) && !remaining.iter().any(|left| left.code == finding.code)
    };
    let mut changes: Vec<Finding> = loading.into_iter().filter(is_gone).chain(writing).collect();
    // The other flaws went away because the file was written anew. One at a place that lost content went with that.
    for mut finding in before.into_iter().filter(is_gone) {
        if !changes.iter().any(|told| told.code == finding.code) {
            let is_within = |told: &Finding| !told.place.is_empty() && finding.place.starts_with(&told.place);
            finding.lost |= changes.iter().any(|told| told.lost && is_within(told));
            changes.push(finding);
        }
    }
    let (removed, fixed) = changes.into_iter().partition(|change| change.lost);
    Ok(Fixed { fixed, removed, remaining })
}
