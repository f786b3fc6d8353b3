//! Poses a character as a pose of another skeleton is.

use std::fmt;
use std::sync::Arc;

use glam::{Mat3, Mat4, Quat, Vec3};

use super::bone_map::BoneMap;
use super::feet::{Foot, Step};
use super::plan::{Drive, Plan, Tap};
use crate::animation::ik::{Bend, rotation_of, swing, two_bone};
use crate::{Error, Id, Node, Pose, Scene, Transform};

/// Plays the poses of one skeleton on a character with another, without copying any keys.
///
/// It remembers where the character's feet stand, so each animated instance needs a clone of its own. Clones share all
/// other data.
#[derive(Clone)]
pub struct Retargeting {
    pub(super) plan: Arc<Plan>,
    feet: [Foot; 2],
    states: Vec<State>,
    worlds: Vec<Mat4>,
    pub(super) locals: Vec<Transform>,
}

/// A joint in the current frame.
#[derive(Clone, Copy, Default)]
struct State {
    /// The world-space rotation from the reference pose.
    turn: Quat,
    /// The part of that which was added to the motion's own rotation.
    correction: Quat,
    position: Vec3,
}

impl Retargeting {
    /// Prepares to play poses of `motion` on `character`. It fails if their skeletons match too poorly.
    pub fn new(motion: &Scene, character: &Scene) -> Result<Self, Error> {
        Self::with_map(motion, character, &BoneMap::new(motion, character))
    }

    /// As [`Retargeting::new`], with the bones paired as `map` says.
    pub fn with_map(motion: &Scene, character: &Scene, map: &BoneMap) -> Result<Self, Error> {
        let plan = Plan::new(motion, character, map)?;
        Ok(Self {
            feet: Default::default(),
            states: vec![State::default(); plan.joints.len()],
            worlds: vec![Mat4::IDENTITY; character.nodes.len()],
            locals: character.all::<Node>().map(|(id, _)| plan.references[1].transform(id)).collect(),
            plan: Arc::new(plan),
        })
    }

    /// Sets the bones of `pose`, and its morph weights, to match `motion`. It does not allocate.
    ///
    /// # Panics
    /// If a pose belongs to another scene than this was made for.
    pub fn apply(&mut self, motion: &Pose, pose: &mut Pose) {
        let scenes = self.plan.references.each_ref().map(Pose::scene);
        assert!(scenes[0].is_same(motion.scene()) && scenes[1].is_same(pose.scene()), "a pose is of another scene");
        self.solve(motion);
        pose.set_transforms(self.plan.posed.iter().map(|&node| (node, self.locals[node.index()])));
        for (node, twin) in
            self.plan.twins.iter().enumerate().filter_map(|(node, twin)| Some((Id::new(node), (*twin)?)))
        {
            for (index, &weight) in (0..=u16::MAX).zip(motion.morph_weights(node)) {
                let target = super::copying::matching_morph_target([motion.scene(), pose.scene()], [node, twin], index);
                target.into_iter().for_each(|target| pose.set_morph_weight(twin, target.into(), weight));
            }
        }
    }

    /// Forgets where the feet stood. Call it after a jump in time, so that the pose does not depend on the one before.
    pub fn reset(&mut self) {
        self.feet = Default::default();
    }

    /// Goes on from the end of a loop at its start.
    pub(super) fn wrap_around(&mut self) {
        self.feet.iter_mut().for_each(Foot::wrap_around);
    }

    /// Computes `locals`.
    pub(super) fn solve(&mut self, motion: &Pose) {
        self.turn_joints(motion);
        self.place_joints(motion, Vec3::ZERO);
        let mut shift = Vec3::ZERO;
        if let Some((own, joints)) = self.plan.pelvis {
            let wanted = self.to_character(own[0].at(motion).midpoint(own[1].at(motion)));
            shift = wanted - self.states[joints[0]].position.midpoint(self.states[joints[1]].position);
            shift += self.plant_feet(motion, shift);
        }
        for (index, joint) in self.plan.joints.iter().enumerate() {
            let Some(parent) = joint.parent.map(|parent| self.states[parent]) else { continue };
            match joint.drive {
                Drive::Follow(_) => self.states[index].correct(parent.correction),
                Drive::Twist(end, axis, share) => {
                    let relative = parent.turn.inverse() * self.states[end].turn;
                    let twist = 2.0 * (relative.xyz().dot(axis) / relative.w).atan();
                    self.states[index].turn = parent.turn * Quat::from_axis_angle(axis, twist * share);
                }
                _ => {}
            }
        }
        self.place_joints(motion, shift);
        self.find_locals(motion);
    }

    fn to_character(&self, point: Vec3) -> Vec3 {
        self.plan.bases[1] + self.plan.turn * (point - self.plan.bases[0]) * self.plan.scale
    }

    fn turn_joints(&mut self, motion: &Pose) {
        let read = |tap: Tap| self.plan.turn * rotation_of(Mat3::from_mat4(motion.world_matrix(tap.node)) * tap.undo);
        for (joint, state) in self.plan.joints.iter().zip(&mut self.states) {
            let from_neutral = match joint.drive {
                Drive::Blend([from, to], share) if share > 0.0 => read(from).slerp(read(to), share),
                Drive::Blend([tap, _], _) | Drive::Aim(tap, ..) | Drive::Follow(tap) => read(tap),
                Drive::Twist(..) => Quat::IDENTITY,
            };
            *state = State { turn: from_neutral * joint.to_neutral, ..State::default() };
            if let Drive::Aim(_, [from, to], bone) = joint.drive {
                state.correct(swing(state.turn * bone, self.plan.turn * (to.at(motion) - from.at(motion))));
            }
        }
    }

    /// Computes the joints' positions from their rotations. `shift` moves the hips.
    fn place_joints(&mut self, motion: &Pose, shift: Vec3) {
        let (plan, [own_reference, reference]) = (&*self.plan, &self.plan.references);
        for (index, joint) in plan.joints.iter().enumerate() {
            let mut position = reference.position(joint.node);
            if let Some(parent) = joint.parent {
                let State { turn, position: origin, .. } = self.states[parent];
                position = origin + turn * (position - reference.position(plan.joints[parent].node));
            }
            self.states[index].position = match joint.drive {
                Drive::Follow(Tap { node, .. }) if joint.is_loose => {
                    let carried = joint.carried.map_or(own_reference.position(node), |point| point.at(motion));
                    position + plan.turn * (motion.position(node) - carried) * plan.scale
                }
                _ if joint.parent.is_none() => position + shift,
                _ => position,
            };
        }
    }

    /// Bends the legs so that the feet follow the motion's. It returns how the hips must sink for standing feet to reach.
    fn plant_feet(&mut self, motion: &Pose, shift: Vec3) -> Vec3 {
        let (mut targets, mut sink) = ([Vec3::ZERO; 2], Vec3::ZERO);
        for (side, leg) in self.plan.legs.iter().enumerate() {
            let (thigh, shin, foot) = leg.joints;
            let ankle = leg.motion.end.at(motion);
            let own_toe =
                leg.motion.toe.map_or(Vec3::ZERO, |toe| self.plan.turn * (toe.at(motion) - ankle) * self.plan.scale);
            let step = Step {
                ankle: self.to_character(ankle),
                toes: [own_toe, foot.map_or(Vec3::ZERO, |foot| self.states[foot].turn * leg.bones[2])],
                unbent: self.states[shin].position + shift + self.states[shin].turn * leg.bones[1],
            };
            let firmness;
            (targets[side], firmness) = self.feet[side].place(step, &leg.ground);
            let (up, span) = (leg.ground.up, self.states[thigh].position + shift - targets[side]);
            let reach = leg.bones[0].length() + leg.bones[1].length();
            let highest = (reach * reach - span.reject_from_normalized(up).length_squared()).max(0.0).sqrt();
            let needed = (up.dot(span) - highest).min(0.1 * reach) * firmness;
            if needed > sink.length() {
                sink = -up * needed;
            }
        }
        for (leg, target) in self.plan.legs.iter().zip(targets) {
            let (thigh, shin, _) = leg.joints;
            let hip = self.states[thigh].position + shift + sink;
            let knee = hip + self.states[thigh].turn * leg.bones[0];
            let forward = self.states[thigh].turn * self.plan.joints[thigh].to_neutral.inverse() * Vec3::Z;
            let turns =
                two_bone([hip, knee, knee + self.states[shin].turn * leg.bones[1]], target, Bend::IfStraight(forward));
            self.states[thigh].correct(turns[0]);
            self.states[shin].correct(turns[1]);
        }
        sink
    }

    fn find_locals(&mut self, motion: &Pose) {
        let (plan, [own_reference, reference]) = (&*self.plan, &self.plan.references);
        for (id, node) in reference.scene().all::<Node>() {
            let parent = node.parent.map_or(Mat4::IDENTITY, |parent| self.worlds[parent.index()]);
            let mut local = reference.transform(id);
            if let Some(index) = plan.joint_of[id.index()] {
                let (joint, state, parent_from_world) = (&plan.joints[index], self.states[index], parent.inverse());
                let world = Mat3::from_quat(state.turn) * Mat3::from_mat4(reference.world_matrix(id));
                let unmirrored =
                    Mat3::from_mat4(parent_from_world) * world * Mat3::from_diagonal(Vec3::from(local.scale).signum());
                let translation = parent_from_world.transform_point3(state.position);
                if unmirrored.is_finite() && translation.is_finite() {
                    local.rotation = rotation_of(unmirrored).into();
                    local.translation = if joint.is_loose { translation.into() } else { local.translation };
                }
                if let Drive::Follow(Tap { node, .. }) = joint.drive {
                    let volume = |pose: &Pose| Vec3::from(pose.transform(node).scale).element_product();
                    let growth =
                        Some((volume(motion) / volume(own_reference)).cbrt()).filter(|growth| growth.is_finite());
                    local.scale = (Vec3::from(local.scale) * growth.unwrap_or(1.0)).into();
                }
            }
            self.worlds[id.index()] = parent * Mat4::from_cols_array_2d(&local.to_matrix());
            self.locals[id.index()] = local;
        }
    }
}

impl State {
    fn correct(&mut self, correction: Quat) {
        (self.turn, self.correction) = (correction * self.turn, correction * self.correction);
    }
}

impl fmt::Debug for Retargeting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Retargeting").field("joints", &self.states.len()).finish_non_exhaustive()
    }
}
