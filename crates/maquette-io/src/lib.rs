//! The readers and writers of maquette.
//!
//! This crate is a part of `maquette`, which is the supported way to use it.

mod context;
#[cfg(feature = "fbx")]
mod fbx;
mod gltf;
mod images;
mod json;
mod limits;
mod loader;
mod sniff;
mod source;
mod whole_file;

pub use images::decode_hdr;
pub use limits::Limits;
pub use loader::{Codec, Loader, Parsed, load};
pub use source::{MemorySource, Source};
pub use whole_file::write_whole;
