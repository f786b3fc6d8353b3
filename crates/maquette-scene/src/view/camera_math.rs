//! Geometry that cameras, lights and framing share.

use glam::{Mat4, Vec3};

use crate::Bounds;

/// The local-to-world transform at `position` whose -Z is `forward` and whose +Y is closest to `up`.
///
/// It stays valid when the vectors are zero, tiny or parallel.
pub fn look_to(position: Vec3, forward: Vec3, up: Vec3) -> Mat4 {
    let unit = |v: Vec3| (v / v.abs().max_element()).try_normalize();
    let back = unit(-forward).unwrap_or(Vec3::Z);
    let across = unit(up).map(|up| up.cross(back)).filter(|across| across.length() > 1e-6);
    let right = across.and_then(unit).or(Vec3::X.reject_from(back).try_normalize()).unwrap_or(Vec3::NEG_Z);
    Mat4::from_cols(right.extend(0.0), back.cross(right).extend(0.0), back.extend(0.0), position.extend(1.0))
}

/// The eight corners of `bounds`, or none if it is empty.
pub fn corners(bounds: Bounds) -> impl Iterator<Item = Vec3> + Clone {
    let corner = move |bits: usize| std::array::from_fn(|axis| [bounds.min, bounds.max][bits >> axis & 1][axis]);
    (0..if bounds.is_empty() { 0 } else { 8 }).map(corner).map(Vec3::from_array)
}
