//! Converts one model's file to another format.

pub(crate) mod breakdown;
#[cfg(feature = "render")]
mod budget;
pub(crate) mod clip_options;
mod clips;
mod edits;
mod fallback;
pub(crate) mod job;
pub(crate) mod loaded;
mod lods;
pub(crate) mod options;
pub(crate) mod placing;
mod presets;
pub(crate) mod shrink;
pub(crate) mod shrink_options;
pub(crate) mod staged;
