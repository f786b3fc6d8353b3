//! Spatial queries on a pose.

#[cfg(feature = "bvh")]
mod bvh;
mod pick;
#[cfg(feature = "bvh")]
pub(crate) mod trees;

#[cfg(feature = "bvh")]
pub use bvh::{Bvh, WideBvh};
pub use pick::Hit;
