//! JSON, read in one pass straight into a scene's tables.
//!
//! `serde_json` is not used for reading. This reader is faster (`benchmarks/src/bin/json.rs` measures by how much),
//! names the place of a fault, takes `1.0` for an index as glTF allows, and accepts names that are not UTF-8.

mod parts;
mod reader;
mod value;

pub(crate) use parts::Part;
pub use reader::NumberParser;
pub(crate) use reader::{Reader, parse_number};
pub(crate) use value::{Value, check_syntax};
