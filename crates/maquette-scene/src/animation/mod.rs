//! Poses, and the clips that change them.
//!
//! Everything that can be animated lives in one array of four-float cells (see [`rig`]), so that a joint's
//! rotation, a morph weight and a light's colour are sampled and mixed by the same loops.

mod bounds;
mod deform;
mod pick;
mod pose;
mod properties;
mod queries;
mod rig;
mod tracks;
mod worlds;

pub use deform::PosedVertices;
pub use pick::Hit;
pub use pose::Pose;
pub(crate) use rig::Rig;
