//! The readers and writers of maquette.
//!
//! This crate is a part of `maquette`, which is the supported way to use it.

mod check;
mod codecs;
mod context;
mod formats;
mod image_file;
mod json;
mod limits;
mod loader;
mod memory;
mod options;
mod output;
mod source;
mod used_images;
#[cfg(feature = "web")]
pub mod web;
mod write_options;
mod writer;

pub use codecs::Codec;
pub use codecs::encoders::texture::{TextureEncoding, TextureFormat, TextureUse};
#[cfg(feature = "hdr")]
pub use codecs::images::decode_hdr;
#[cfg(feature = "exr")]
pub use codecs::images::encode_exr;
pub use codecs::images::{ImageDecoder, ImageHeader, Raster, image_header};
pub use formats::table::{FileFormat, FileKind};
pub use limits::Limits;
pub use loader::{Parsed, load};
pub use options::Loader;
pub use output::file::{Naming, OutputFile};
pub use output::model::StagedModel;
#[cfg(feature = "zip")]
pub use source::archive::models_in_archive;
pub use source::{InputLog, Inputs, MemorySource, Source, Stamp, has_image_extension};
pub use used_images::UndecodedImages;
pub use write_options::Writer;
