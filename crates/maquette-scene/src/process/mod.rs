//! Mesh processing.

mod batch;
mod extensions;
mod gather;
mod glossiness;
mod join_clips;
mod layout;
mod normals;
#[cfg(feature = "optimize")]
mod order;
mod prune;
mod share;
mod statistics;
mod steps;
mod tangents;
mod weights;
mod weld;

pub use layout::Arrangement;
pub use normals::{generate_morph_normals, generate_normals};
#[cfg(feature = "optimize")]
pub use order::{StripJoin, triangle_strips};
pub use statistics::Statistics;
pub use steps::Processing;
pub use tangents::generate_tangents;
pub use weld::weld;
