//! Direct OpenGL calls, for what wgpu's OpenGL back end does wrongly, slowly or not at all.

pub(crate) mod bindings;
pub(crate) mod errors;
pub(crate) mod upload;
