//! Validates a file against the glTF specification, with the Khronos validator's issue codes.
//!
//! The loader repairs what it can and stops at the first error that it cannot repair. Validation must continue through
//! a broken file, so it works on a generic JSON tree. It shares the loader's tables, accessors and decoders.

mod accessors;
mod animations;
mod data;
pub(crate) mod findings;
mod meshes;
mod nodes;
mod resources;
mod schema;
mod shapes;
mod tables;
pub(crate) mod undefined;

use maquette_scene::{Blob, Error, Finding, Severity, codes};

use super::container;
use crate::context::Context;
use crate::json::{Reader, Value};
use findings::{Findings, brief, object_at};
use tables::Tables;

pub(super) fn validate(file: &Blob, context: &Context, findings: &mut Vec<Finding>) -> Result<(), Error> {
    let chunks = container::split(file, findings);
    let failure = chunks.failure.as_ref().map(|error| Finding::from_error(Severity::Error, error));
    findings.extend(failure.filter(|failure| findings.iter().all(|known| known.code != failure.code)));
    if chunks.json.is_empty() {
        return Ok(());
    }
    let mut out = Findings::default();
    let outcome = validate_json(&chunks.json, chunks.binary, chunks.is_glb, context, &mut out);
    findings.append(&mut out.list);
    outcome
}

fn validate_json(
    text: &[u8],
    binary: Option<Blob>,
    is_glb: bool,
    context: &Context,
    out: &mut Findings,
) -> Result<(), Error> {
    if let Err(cause) = crate::json::check_syntax(text) {
        out.error(codes::INVALID_JSON, "", format_args!("the JSON cannot be parsed: {cause}"));
    }
    let root = match Reader::new(text, &context.limits).value() {
        Ok(root) => root,
        Err(error) if error.code() == Some(codes::LIMIT_EXCEEDED) => return Err(error),
        Err(_) => return Ok(()),
    };
    let list = |key| root.get(key).items();
    let tables = Tables {
        root: &root,
        declared: list("extensionsUsed").iter().filter_map(Value::str).collect(),
        accessors: list("accessors"),
        views: list("bufferViews"),
        meshes: list("meshes"),
        nodes: list("nodes"),
        skins: list("skins"),
    };
    if schema::check(&tables, out) {
        let mut accessors = accessors::Accessors::new(&tables, out);
        let meshes = meshes::check(&tables, &mut accessors, out);
        let joint_counts = nodes::check(&tables, &meshes, &mut accessors, out);
        animations::check(&tables, &meshes, &mut accessors, out);
        let views = resources::views(&tables, is_glb, binary, context, out)?;
        resources::images(&tables, &views, &mut accessors, is_glb, context, out);
        data::check(&tables, &accessors, &views, &joint_counts, context.budget, out)?;
    }
    for finding in &mut out.list {
        finding.name = object_at(&finding.place)
            .and_then(|(table, index)| list(table).get(index)?.get("name").str())
            .map(|name| brief(&name));
    }
    Ok(())
}
