//! Render pipelines: what tells them apart, how each is built, and their cache.

pub(crate) mod blit;
pub(crate) mod cache;
pub(crate) mod features;
pub(crate) mod fullscreen;
pub(crate) mod keys;
pub(crate) mod layouts;
pub(crate) mod mesh;
