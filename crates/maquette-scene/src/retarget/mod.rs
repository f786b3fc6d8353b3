//! Retargeting: playing the motion of one skeleton on another.
//!
//! `reference` finds the pose that a skeleton was built in. `humanoid` finds its human bones, by `names` or by `shape`,
//! and `bone_map` pairs two skeletons. `stance` relates a humanoid's reference pose to a T-pose. `plan` makes the
//! constants of a retargeting, which `solver` applies to a pose, with `feet` keeping planted feet still. `join` adds
//! clips to a character, either with `copying` for an identical skeleton or with `baking`.

mod baking;
mod body;
mod bone_map;
mod copying;
mod feet;
mod geometry;
mod humanoid;
mod join;
pub(crate) mod names;
mod plan;
mod reference;
mod shape;
mod solver;
mod stance;

pub use bone_map::BoneMap;
pub use humanoid::Humanoid;
pub use solver::Retargeting;
