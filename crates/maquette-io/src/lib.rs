//! The readers and writers of maquette.
//!
//! This crate is a part of `maquette`, which is the supported way to use it.

#[cfg(feature = "zip")]
mod archive;
mod codec;
mod context;
mod cooked;
#[cfg(feature = "fbx")]
mod fbx;
mod gltf;
mod image_file;
mod images;
mod json;
mod limits;
mod loader;
mod memory;
mod options;
#[cfg(maquette_web)]
mod page;
mod sniff;
mod source;
mod used_images;
mod validate;
#[cfg(maquette_web)]
pub mod web;
mod whole_file;
mod write;

pub use codec::Codec;
pub use images::{ImageHeader, Raster, decode_hdr, image_header};
pub use limits::Limits;
pub use loader::{Parsed, load};
pub use options::Loader;
pub use source::{MemorySource, Source};
pub use used_images::UndecodedImages;
pub use validate::advice;
pub use whole_file::write_whole;
pub use write::{FileFormat, Writer};
