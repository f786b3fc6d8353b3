//! Spatial queries on a pose.

mod pick;

pub use pick::Hit;
