//! Where the files that a model names come from, and which of them it may read.

#[cfg(feature = "zip")]
pub(crate) mod archive;
pub(crate) mod fetch;
pub(crate) mod files;
pub(crate) mod folder;
pub(crate) mod inputs;
mod interface;
mod memory;
mod path;
mod search;
#[cfg(feature = "zip")]
pub(crate) mod zip_entries;

pub(crate) use folder::{Access, Folder, evict, read_file};
pub use inputs::{InputLog, Inputs, Stamp};
pub use interface::Source;
pub use memory::MemorySource;
#[cfg(feature = "usd")]
pub(crate) use memory::list_keys;
pub(crate) use path::{beside, file_name, is_absolute, normalize, stem};
pub use search::has_image_extension;
