//! Small helpers for directions and rotations.

use glam::{Mat3, Quat, Vec3};

use crate::animation::ik::rotation_of;
use crate::{Id, Node, Pose};

/// The signed coordinate axis that is nearest to `direction`.
pub(super) fn nearest_axis(direction: Vec3) -> Vec3 {
    let axis = Vec3::AXES[direction.abs().max_position()];
    axis * axis.dot(direction).signum()
}

/// The nearest axis if it is within `degrees` of `direction`, and otherwise `direction` as a unit vector.
pub(super) fn snapped_direction(direction: Vec3, degrees: f32) -> Vec3 {
    let axis = nearest_axis(direction);
    if degrees_between(axis, direction) <= degrees { axis } else { direction.normalize_or(axis) }
}

/// The nearest of the 24 rotations that take axes to axes.
pub(super) fn snapped_rotation(rotation: Quat) -> Quat {
    let x = nearest_axis(rotation * Vec3::X);
    frame(x, nearest_axis((rotation * Vec3::Y).reject_from_normalized(x)))
}

/// The rotation that takes +Y to `up`, and +X as near to `left` as it then can.
pub(super) fn frame(left: Vec3, up: Vec3) -> Quat {
    let up = up.normalize_or(Vec3::Y);
    let left = left.reject_from_normalized(up).normalize_or(up.any_orthonormal_vector());
    rotation_of(Mat3::from_cols(left, up, left.cross(up)))
}

/// The angle between two vectors, or zero if one has no length.
pub(super) fn degrees_between(a: Vec3, b: Vec3) -> f32 {
    let (a, b) = (a.normalize_or_zero(), b.normalize_or_zero());
    a.cross(b).length().atan2(a.dot(b)).to_degrees()
}

/// A point that moves with a node.
#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    node: Id<Node>,
    local: Vec3,
}

impl Point {
    pub fn origin(node: Id<Node>) -> Self {
        Self { node, local: Vec3::ZERO }
    }

    /// The point of `node` that is at `position` in `pose`.
    pub fn on(pose: &Pose, node: Id<Node>, position: Vec3) -> Self {
        let local = pose.world_matrix(node).inverse().transform_point3(position);
        Self { node, local: if local.is_finite() { local } else { Vec3::ZERO } }
    }

    pub fn at(self, pose: &Pose) -> Vec3 {
        pose.world_matrix(self.node).transform_point3(self.local)
    }
}

/// The world-space rotation that takes `node` from its orientation in `from` to that in `to`. It is right for a mirrored
/// node too, since the mirror cancels.
pub(super) fn turn_between(from: &Pose, to: &Pose, node: Id<Node>) -> Quat {
    rotation_of(Mat3::from_mat4(to.world_matrix(node)) * Mat3::from_mat4(from.world_matrix(node)).inverse())
}
