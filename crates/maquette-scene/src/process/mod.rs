//! Mesh processing.

mod batch;
mod clips;
mod extensions;
mod gather;
mod glossiness;
mod layout;
mod nodes;
mod normals;
#[cfg(feature = "optimize")]
mod order;
mod prune;
#[cfg(feature = "optimize")]
mod reduce;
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
#[cfg(feature = "optimize")]
pub use reduce::{Reduction, ReductionErrors, Tolerance, fold_constant_textures, texels_needed};
pub use statistics::Statistics;
pub use steps::Processing;
pub use tangents::generate_tangents;
pub use weld::weld;
