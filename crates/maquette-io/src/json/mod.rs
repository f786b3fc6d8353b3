//! JSON, read in one pass straight into a scene's tables.
//!
//! `serde` is not used for reading: this is about twice as fast, names the place of a fault, takes `1.0` for an
//! index as glTF allows, and does not refuse a file for one name that is not UTF-8.

mod parts;
mod reader;
mod value;

pub(crate) use parts::Part;
pub(crate) use reader::{Reader, parse_number};
pub(crate) use value::Value;
