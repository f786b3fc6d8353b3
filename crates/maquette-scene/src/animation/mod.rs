//! Poses, and the clips that change them.
//!
//! Everything that can be animated lives in one array of four-float cells (see [`rig`]), so that a joint's
//! rotation, a morph weight and a light's colour are sampled and mixed by the same loops.

mod action;
mod blending;
mod bounds;
mod deform;
mod mixer;
mod pick;
mod pose;
mod properties;
mod queries;
mod rig;
mod root_motion;
mod tracks;
mod worlds;

pub use action::{Action, Blend, Mask, Repeat};
pub(crate) use deform::Influences;
pub use deform::PosedVertices;
pub use mixer::{Event, Mixer};
pub use pick::Hit;
pub use pose::Pose;
pub(crate) use rig::{Rig, cells_of};
pub use root_motion::{RootMotion, RootStep};
