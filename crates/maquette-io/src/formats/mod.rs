//! The model formats, a folder each.

pub(crate) mod cooked;
#[cfg(feature = "fbx")]
pub(crate) mod fbx;
pub(crate) mod gltf;
pub(crate) mod memo;
pub(crate) mod obj;
pub(crate) mod report;
pub(crate) mod sniff;
pub(crate) mod write_images;
