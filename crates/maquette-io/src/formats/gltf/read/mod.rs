//! Reads glTF 2.0 and GLB.
//!
//! [`parse`] goes through the JSON once and keeps, in a `Document`, whatever must wait for the buffers.
//! Its `finish` fetches those and turns accessor indices into views of them. Whether ids and indices are
//! in range is left to the scene's constructor.

pub(crate) mod accessors;
pub(crate) mod buffers;
mod clips;
pub(crate) mod common;
mod document;
pub(crate) mod materials;
pub(crate) mod meshes;
mod nodes;
mod recentre;
mod small_tables;
mod source;

pub(crate) use document::parse;
