//! JSON, read in one pass straight into a scene's tables.
//!
//! `serde_json` is not used for reading. This reader is faster (`benchmarks/src/bin/json.rs` measures by how much),
//! names the place of a fault, takes `1.0` for an index as glTF allows, and accepts names that are not UTF-8.

mod parts;
mod reader;
mod value;

pub(crate) use parts::Part;
pub(crate) use reader::{Reader, parse_number};
pub(crate) use value::Value;

/// Checks that `text` is strictly valid JSON, which [`Reader`] does not demand.
pub(crate) fn check_syntax(text: &[u8]) -> Result<(), String> {
    let text = str::from_utf8(text).map_err(|cause| cause.to_string())?;
    serde_json::from_str::<&serde_json::value::RawValue>(text).map(drop).map_err(|cause| cause.to_string())
}
