//! The one place where a scene's tables are checked.
//!
//! What has one obvious meaning is repaired and reported, under the Khronos validator's code where it has one.
//! Anything else is an error. Work is proportional to the tables and to the distinct streams of indices and keys;
//! vertex values are never read.

mod clips;
mod looks;
mod meshes;
mod nodes;
mod report;
mod streams;

use crate::{Error, SceneData, codes};
use report::Report;

pub(crate) fn check(data: &mut SceneData) -> Result<(), Error> {
    let mut report = Report(std::mem::take(&mut data.findings));
    looks::check(data, &mut report)?;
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
