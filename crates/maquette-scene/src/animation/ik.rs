//! Inverse kinematics: bending a limb of two bones to a target, and turning a joint towards one.

use glam::{Mat3, Mat4, Quat, Vec3};

use super::pose::Pose;
use crate::{Id, Node};

/// Bends a limb such as an arm or a leg so that its end reaches a target. See [`Pose::reach`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TwoBoneIk {
    /// The limb's root, middle and end, such as the hip, the knee and the ankle. Each must be below the one before,
    /// though other nodes may lie between them.
    pub joints: [Id<Node>; 3],
    /// The world-space point to reach.
    pub target: [f32; 3],
    /// A world-space point that the middle joint bends towards. Without it, the limb keeps bending the way it does.
    pub pole: Option<[f32; 3]>,
    /// How much of the change is applied, from 0 to 1.
    pub weight: f32,
}

impl TwoBoneIk {
    /// Reaches for `target` at full weight, with no pole.
    pub fn new(joints: [Id<Node>; 3], target: [f32; 3]) -> Self {
        Self { joints, target, pole: None, weight: 1.0 }
    }
}

/// Turns a joint such as a head or an eye towards a target. See [`Pose::look_at`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LookAtIk {
    /// The joint that turns.
    pub joint: Id<Node>,
    /// The world-space point to look at.
    pub target: [f32; 3],
    /// The direction in the joint's own space that is to point at the target. By default it is the one that points to
    /// the model's front in the rest pose.
    pub forward: Option<[f32; 3]>,
    /// The largest turn, in radians.
    pub max_angle: f32,
    /// How much of the turn is applied, from 0 to 1.
    pub weight: f32,
}

impl LookAtIk {
    /// Looks at `target` at full weight, with no limit.
    pub fn new(joint: Id<Node>, target: [f32; 3]) -> Self {
        Self { joint, target, forward: None, max_angle: std::f32::consts::PI, weight: 1.0 }
    }
}

/// The rotation that is left of `matrix` without its scale and shear.
pub(crate) fn rotation_of(matrix: Mat3) -> Quat {
    let x = matrix.x_axis.normalize_or(Vec3::X);
    let z = x.cross(matrix.y_axis.normalize_or_zero()).normalize_or(x.any_orthonormal_vector());
    Quat::from_mat3(&Mat3::from_cols(x, z.cross(x), z)).normalize()
}

/// The shortest rotation from one direction to another, or none if one has no length.
pub(crate) fn swing(from: Vec3, to: Vec3) -> Quat {
    let (from, to) = (from.normalize_or_zero(), to.normalize_or_zero());
    // This form stays precise for the small corrections that most frames need.
    match from.dot(to) {
        ..-0.9999 => Quat::from_rotation_arc(from, to),
        cosine => Quat::from_vec4(from.cross(to).extend(1.0 + cosine)).normalize(),
    }
}

/// The rotation about the unit vector `axis` that brings `from` nearest to `to`.
pub(crate) fn twist_between(from: Vec3, to: Vec3, axis: Vec3) -> Quat {
    let (from, to) = (from.reject_from_normalized(axis), to.reject_from_normalized(axis));
    Quat::from_axis_angle(axis, from.cross(to).dot(axis).atan2(from.dot(to)))
}

/// Which way the middle joint of a limb goes.
#[derive(Clone, Copy)]
pub(crate) enum Bend {
    Towards(Vec3),
    /// The way that it already does, or this way if the limb is straight.
    IfStraight(Vec3),
}

/// The world-space rotations of the upper and the lower bone that bring the last of `joints` nearest to `target`.
pub(crate) fn two_bone([root, middle, end]: [Vec3; 3], target: Vec3, bend: Bend) -> [Quat; 2] {
    let (upper, lower) = (middle - root, end - middle);
    let (a, b) = (upper.length(), lower.length());
    let Some(along) = (target - root).try_normalize().filter(|_| a * b > 0.0) else { return [Quat::IDENTITY; 2] };
    let distance = target.distance(root).max((a - b).abs() + 1e-4 * a).min(a + b);
    let mut whole = swing(end - root, along);
    let bulge = (whole * upper).reject_from_normalized(along);
    let side = match bend {
        Bend::IfStraight(side) => bulge + whole * side * (0.01 * a),
        Bend::Towards(side) => {
            // The whole limb twists, so that the middle joint stays a hinge.
            whole = if bulge.length() > 1e-3 * a { twist_between(bulge, side, along) * whole } else { whole };
            side
        }
    };
    let side = side.reject_from_normalized(along).normalize_or(along.any_orthonormal_vector());
    // The law of cosines.
    let ahead = (a * a - b * b + distance * distance) / (2.0 * distance);
    let bent = along * ahead + side * (a * a - ahead * ahead).max(0.0).sqrt();
    let first = swing(whole * upper, bent) * whole;
    [first, swing(first * lower, along * distance - bent) * first]
}

fn share_of(turn: Quat, weight: f32) -> Quat {
    Quat::IDENTITY.slerp(turn, if weight > 0.0 { weight.min(1.0) } else { 0.0 })
}

impl Pose {
    /// Bends a limb so that its end is at the target, or as near as the limb reaches, and returns the distance that is
    /// left. Bones keep their lengths, and the end keeps its orientation in the world.
    ///
    /// Call it after sampling or mixing. Like [`Pose::set_transform`], it lasts until a clip animates those joints.
    pub fn reach(&mut self, ik: &TwoBoneIk) -> f32 {
        let ([root, middle, end], target) = (ik.joints, Vec3::from(ik.target));
        let points = ik.joints.map(|joint| self.position(joint));
        let bend = ik.pole.map_or(Bend::IfStraight(Vec3::ZERO), |pole| Bend::Towards(Vec3::from(pole) - points[0]));
        let [upper, lower] = two_bone(points, target, bend).map(|turn| share_of(turn, ik.weight));
        self.turn_in_world(root, upper);
        self.turn_in_world(middle, lower * upper.inverse());
        self.turn_in_world(end, lower.inverse());
        self.position(end).distance(target)
    }

    /// Turns a joint the shortest way towards a target. To spread the turn over a spine, call it for each joint from the
    /// lowest up, with rising weights.
    pub fn look_at(&mut self, ik: &LookAtIk) {
        let at_rest = || {
            let lineage = std::iter::successors(Some(&self.scene[ik.joint]), |node| Some(&self.scene[node.parent?]));
            let world = lineage
                .fold(Mat4::IDENTITY, |below, node| Mat4::from_cols_array_2d(&node.transform.to_matrix()) * below);
            world.inverse().transform_vector3(if self.scene.faces_minus_z() { Vec3::NEG_Z } else { Vec3::Z })
        };
        let forward = self.world_matrix(ik.joint).transform_vector3(ik.forward.map_or_else(at_rest, Vec3::from));
        let turn = swing(forward, Vec3::from(ik.target) - self.position(ik.joint));
        let limited = Quat::IDENTITY.rotate_towards(turn, ik.max_angle.max(0.0));
        self.turn_in_world(ik.joint, share_of(limited, ik.weight));
    }

    pub(crate) fn world_matrix(&self, node: Id<Node>) -> Mat4 {
        self.worlds[node.index()]
    }

    pub(crate) fn position(&self, node: Id<Node>) -> Vec3 {
        self.worlds[node.index()].w_axis.truncate()
    }

    pub(crate) fn parent_matrix(&self, node: Id<Node>) -> Mat4 {
        self.scene[node].parent.map_or(Mat4::IDENTITY, |parent| self.world_matrix(parent))
    }

    /// Rotates `node` about its origin by a world-space rotation.
    pub(crate) fn turn_in_world(&mut self, node: Id<Node>, turn: Quat) {
        let (parent, mut local) = (Mat3::from_mat4(self.parent_matrix(node)), self.transform(node));
        let in_parent = parent.inverse() * Mat3::from_quat(turn) * parent;
        if in_parent.is_finite() {
            local.rotation = (rotation_of(in_parent) * Quat::from_array(local.rotation)).into();
            self.set_transform(node, local);
        }
    }

    /// Moves `node` to a world-space position.
    pub(crate) fn move_in_world(&mut self, node: Id<Node>, position: Vec3) {
        let translation = self.parent_matrix(node).inverse().transform_point3(position).into();
        self.set_transform(node, crate::Transform { translation, ..self.transform(node) });
    }
}
