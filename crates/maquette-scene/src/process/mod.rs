//! Mesh processing.

mod gather;
mod tangents;

pub use tangents::generate_tangents;
