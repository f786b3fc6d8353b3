//! Animation: poses, keyframe sampling, clip blending, root motion, IK, CPU skinning and bounding boxes.
//!
//! A pose keeps every animatable value in one array of `Vec4`s, called cells; [`rig`] defines their layout. The same
//! loops therefore sample and blend a joint's rotation, a morph weight and a light's colour.

mod action;
mod blending;
mod bounds;
mod cell_kind;
pub(crate) mod curves;
pub(crate) mod deform;
mod dual_quaternion;
pub(crate) mod ik;
mod influences;
mod mixer;
mod pair;
mod pose;
mod properties;
mod queries;
mod reach;
mod rig;
mod root_motion;
mod tracks;
mod worlds;

pub use action::{Action, Blend, Mask, Repeat};
pub use deform::PosedVertices;
pub use ik::{LookAtIk, TwoBoneIk};
pub(crate) use influences::Influences;
pub use mixer::{Event, Mixer};
pub use pose::Pose;
pub(crate) use rig::cells_of;
pub use root_motion::{RootMotion, RootStep};
