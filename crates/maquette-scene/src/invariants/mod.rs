//! Validates a scene's tables. This is the only place that does so, and later stages rely on it.
//!
//! A fault with one obvious interpretation is repaired and reported, with the Khronos validator's code if there is one.
//! Any other fault is an error. The work is proportional to the size of the tables and of the distinct index and
//! keyframe streams. Vertex values are never read.

mod appearance;
mod clips;
mod meshes;
mod nodes;
mod report;
mod streams;

use crate::{Error, SceneData, codes};
use report::Report;

pub(crate) fn check(data: &mut SceneData) -> Result<(), Error> {
    let mut report = Report(std::mem::take(&mut data.findings));
    appearance::check(data, &mut report)?;
    meshes::check(data, &mut report)?;
    let parents = nodes::check(data, &mut report)?;
    clips::check(data, &mut report);
    nodes::arrange(data, &parents, &mut report)?;
    if !data.origin.iter().all(|number| number.is_finite()) {
        return Err(Error::new(format!("is {:?}; expected finite numbers", data.origin)).at("origin"));
    }
    data.findings = report.folded();
    if !data.unknown_extensions().is_empty() {
        // Writers copy these from the source, since they keep every index.
        let is_copied = |code: &str| matches!(code, codes::CHANNEL_DROPPED | codes::MESH_PRIMITIVE_NO_POSITION);
        for finding in data.findings.iter_mut().filter(|finding| finding.lost && is_copied(&finding.code)) {
            finding.lost = false;
            finding.message += "; glTF output still has it";
        }
    }
    Ok(())
}
