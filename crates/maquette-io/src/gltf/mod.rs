//! Reads glTF 2.0 and GLB.
//!
//! [`parse`] goes through the JSON once and keeps, in a [`Document`], whatever must wait for the buffers.
//! [`Document::finish`] fetches those and turns accessor indices into views of them. Whether ids and indices are
//! in range is left to the scene's constructor.

pub(crate) mod accessors;
pub(crate) mod buffers;
mod clips;
pub(crate) mod codes;
mod common;
mod document;
#[cfg(feature = "draco")]
pub(crate) mod draco;
pub(crate) mod glb;
mod materials;
pub(crate) mod meshes;
#[cfg(feature = "meshopt")]
pub(crate) mod meshopt;
mod nodes;
pub(crate) mod pointer;
pub(crate) mod recentre;
mod small_tables;
pub(crate) mod uri;

pub(crate) use document::{Document, parse};
