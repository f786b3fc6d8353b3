//! What the renderer keeps on the GPU, and the work that prepares it.

pub(crate) mod bands;
pub(crate) mod environment;
pub(crate) mod frame_data;
pub(crate) mod geometry;
pub(crate) mod image_uses;
pub(crate) mod images;
pub(crate) mod material;
pub(crate) mod model;
pub(crate) mod prepared;
pub(crate) mod targets;
pub(crate) mod uniforms;
