//! Relates a humanoid's reference pose to the neutral pose: a T-pose that faces +Z, with flat feet and the palms down.

use glam::{Mat3, Quat, Vec3, Vec4};

use super::body::{ARMS, Body, LEGS};
use super::geometry::{Point, degrees_between, frame, nearest_axis, snapped_direction, snapped_rotation, turn_between};
use super::reference::Reference;
use crate::animation::ik::{rotation_of, swing, twist_between};
use crate::{Id, Node, Pose};

/// In the neutral pose, the direction of each limb, and the side that its lower bone folds to.
const LIMB_AXES: [[Vec3; 2]; 4] =
    [[Vec3::X, Vec3::Z], [Vec3::NEG_X, Vec3::Z], [Vec3::NEG_Y, Vec3::NEG_Z], [Vec3::NEG_Y, Vec3::NEG_Z]];

/// The joints of a limb. A limb of one bone has no middle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Joints {
    pub root: Point,
    pub middle: Option<Point>,
    pub end: Point,
    /// The end of the foot.
    pub toe: Option<Point>,
}

impl Joints {
    /// The vectors along the upper and the lower bone. With one bone, both are half of it.
    pub fn bones(&self, pose: &Pose) -> [Vec3; 2] {
        let [root, end] = [self.root.at(pose), self.end.at(pose)];
        let middle = self.middle.map_or(root.midpoint(end), |middle| middle.at(pose));
        [middle - root, end - middle]
    }

    pub fn length(&self, pose: &Pose) -> f32 {
        self.bones(pose).map(Vec3::length).iter().sum()
    }
}

pub(super) struct Stance {
    pub reference: Reference,
    pub body: Body,
    pub limbs: [Option<Joints>; 4],
    /// The bones between the hips and the neck, and those between the chest and the head, from the bottom up.
    pub spine: Vec<Id<Node>>,
    pub neck: Vec<Id<Node>>,
    /// Whether the reference pose is one that a skeleton is built in, and not a frame of some motion.
    pub is_at_ease: bool,
    /// The rotation from the neutral pose's axes to the world in which the skeleton moves.
    pub facing: Quat,
    /// The point between the ankles when it stands. With no legs, it is the position of the hips.
    pub base: Vec3,
    /// For each node, the rotation from its world orientation in the reference pose to that in the neutral pose.
    pub to_neutral: Vec<Quat>,
}

impl Stance {
    /// `body` must have hips and both upper arms.
    pub fn new(reference: Reference, body: Body) -> Option<Self> {
        let (hips, chest) = (body.hips?, body.spine.iter().flatten().next_back().copied());
        let spine = chest.map_or(Vec::new(), |chest| reference.path(hips, chest));
        let mut neck = body.head.map_or(Vec::new(), |head| reference.path(chest.unwrap_or(hips), head));
        neck.pop();
        let limbs = [0, 1, 2, 3].map(|limb| joints(&reference, &body, limb));
        let (facing, base, to_neutral) = Default::default();
        let mut stance = Self { reference, body, limbs, spine, neck, is_at_ease: true, facing, base, to_neutral };
        let [asymmetry, stoop] = stance.unrest(&stance.reference.pose);
        stance.is_at_ease = if stance.reference.is_bind { asymmetry < 25.0 } else { asymmetry < 12.0 && stoop < 40.0 };
        if !stance.is_at_ease && !stance.reference.is_bind {
            stance.use_calmest_frame();
        }
        let oriented = stance.orient();
        stance.facing = stance.facing_for(oriented);
        stance.base = stance.find_base();
        stance.neutralise(oriented.inverse());
        Some(stance)
    }

    /// The middle of the hip joints, or the hips of a body without legs.
    pub fn pelvis(&self) -> [Point; 2] {
        let hips = self.body.hips.map(|hips| [hips; 2]);
        self.body.roots(LEGS).or(hips).unwrap_or([Id::new(0); 2]).map(Point::origin)
    }

    pub fn legs(&self) -> Option<[Joints; 2]> {
        Some([self.limbs[LEGS[0]]?, self.limbs[LEGS[1]]?])
    }

    pub fn leg_length(&self) -> Option<f32> {
        Some(self.legs()?.iter().map(|leg| leg.length(&self.reference.pose) / 2.0).sum())
            .filter(|length: &f32| length.is_normal())
    }

    /// The vectors from the right side of the torso to its left, and from the pelvis to between the shoulders.
    pub fn torso(&self, pose: &Pose) -> [Vec3; 2] {
        let [left, right] = self.pelvis().map(|point| point.at(pose));
        let arms = self.body.roots(ARMS).map_or([left, right], |arms| arms.map(|arm| pose.position(arm)));
        let across = (left - right).normalize_or_zero() + (arms[0] - arms[1]).normalize_or_zero();
        [across, arms[0].midpoint(arms[1]) - left.midpoint(right)]
    }

    /// In degrees, how far the limbs are from mirroring each other, and how far the legs are from continuing the spine.
    fn unrest(&self, pose: &Pose) -> [f32; 2] {
        let [across, up] = self.torso(pose);
        let bones = |limb: usize| {
            self.limbs[limb]
                .filter(|joints| joints.middle.is_some())
                .map_or([Vec3::ZERO; 2], |joints| joints.bones(pose))
        };
        let mirrored = [ARMS, LEGS].into_iter().flat_map(|[left, right]| bones(left).into_iter().zip(bones(right)));
        let asymmetry =
            mirrored.map(|(left, right)| degrees_between(left.reflect(across.normalize_or(Vec3::X)), right));
        let stoop = LEGS.into_iter().flat_map(bones).map(|bone| degrees_between(bone, -up));
        [asymmetry.fold(0.0, f32::max), stoop.fold(0.0, f32::max)]
    }

    fn use_calmest_frame(&mut self) {
        let mut best = (f32::MAX, self.reference.pose.clone());
        self.reference.for_each_frame(|pose| {
            let unrest = self.unrest(pose).iter().sum::<f32>() + 2.0 * degrees_between(self.torso(pose)[1], Vec3::Y);
            if unrest < best.0 {
                best = (unrest, pose.clone());
            }
        });
        self.reference.pose = best.1;
    }

    /// The rotation from the neutral pose's axes to those of the reference pose.
    fn orient(&self) -> Quat {
        let pose = &self.reference.pose;
        let [across, torso] = self.torso(pose);
        let legs =
            self.legs().map_or(Vec3::ZERO, |legs| legs.iter().flat_map(|leg| leg.bones(pose)).sum::<Vec3>() / 2.0);
        if !self.is_at_ease {
            return frame(across, Vec3::Y);
        }
        let up = snapped_direction(torso - legs, 30.0);
        frame(snapped_direction(across.reject_from_normalized(up), 10.0), up)
    }

    fn facing_for(&self, oriented: Quat) -> Quat {
        let upright = |across: Vec3| frame(nearest_axis(across.with_y(0.0)), Vec3::Y);
        let up = oriented * Vec3::Y;
        if !self.is_at_ease {
            return upright(oriented * Vec3::X);
        }
        // Some files build the skeleton lying down, and stand it up in their clips.
        let moving = self.reference.first_frame().unwrap_or_else(|| Pose::rest(self.reference.scene()));
        let [across, torso] = self.torso(&moving);
        if up.y < 0.9 && torso.y > torso.dot(up) { upright(across) } else { oriented }
    }

    /// The frame in which the ankle of `leg` is lowest, which is when its foot is flat on the ground.
    fn planted(&self, leg: &Joints) -> Pose {
        let (up, mut lowest) = (self.facing * Vec3::Y, None::<Pose>);
        // The rest pose of a motion file may be anywhere, so it counts only if there is nothing else.
        let mut skips_rest =
            self.reference.scene().meshes.is_empty() && self.reference.scene().default_clip().is_some();
        self.reference.for_each_frame(|pose| {
            if !std::mem::take(&mut skips_rest)
                && lowest.as_ref().is_none_or(|lowest| up.dot(leg.end.at(pose) - leg.end.at(lowest)) < 0.0)
            {
                lowest = Some(pose.clone());
            }
        });
        lowest.unwrap_or_else(|| self.reference.pose.clone())
    }

    fn find_base(&self) -> Vec3 {
        let (reference, up) = (&self.reference, self.facing * Vec3::Y);
        let [left, right] = self.pelvis().map(|point| point.at(&reference.pose));
        let (Some(legs), Some(length)) = (self.legs(), self.leg_length()) else { return left.midpoint(right) };
        let ankle = up.dot(legs[0].end.at(&reference.pose)).min(up.dot(legs[1].end.at(&reference.pose)));
        let sole = legs[0].toe.map_or(ankle, |toe| up.dot(toe.at(&reference.pose)).min(ankle)) / length;
        let stands = up.dot(self.orient() * Vec3::Y) > 0.9
            && reference.is_placed
            && (!reference.scene().meshes.is_empty() || (-0.04..0.12).contains(&sole));
        let lowest = || legs.iter().map(|leg| up.dot(leg.end.at(&self.planted(leg)))).fold(f32::MAX, f32::min);
        let mut middle = left.midpoint(right).reject_from_normalized(up);
        if !self.is_at_ease {
            // The calmest frame may be far along the motion's path.
            let start = reference.first_frame().unwrap_or_else(|| reference.pose.clone());
            middle = Some(self.pelvis()[0].at(&start).midpoint(self.pelvis()[1].at(&start)).with_y(0.0))
                .filter(|start| start.length() > 0.5 * length)
                .unwrap_or(Vec3::ZERO);
        }
        middle + up * if self.is_at_ease && stands { ankle } else { lowest() }
    }

    /// Fills [`Stance::to_neutral`], where `whole` turns the body as a whole.
    fn neutralise(&mut self, whole: Quat) {
        let scene = self.reference.scene().clone();
        let mut own = vec![None; scene.nodes.len()];
        if !self.is_at_ease {
            self.straighten_torso(whole, &mut own);
        }
        for limb in 0..4 {
            self.straighten_limb(limb, whole, &mut own);
        }
        for (node, own) in scene.nodes.iter().zip(own) {
            self.to_neutral.push(own.or_else(|| Some(self.to_neutral[node.parent?.index()])).unwrap_or(whole));
        }
    }

    /// The rotation of the nearest node at or above `node` that has one.
    fn inherited(&self, node: Id<Node>, whole: Quat, own: &[Option<Quat>]) -> Quat {
        self.reference.lineage(node).find_map(|node| own[node.index()]).unwrap_or(whole)
    }

    /// Guesses how the torso would stand at ease. Most rigs align their bones' axes with the body, which makes it exact.
    fn straighten_torso(&self, whole: Quat, own: &mut [Option<Quat>]) {
        let (reference, pose) = (&self.reference, &self.reference.pose);
        let is_axial = |node: Id<Node>| {
            let offset = Vec3::from(pose.transform(node).translation);
            degrees_between(offset, nearest_axis(offset)) < 5.0
        };
        let has_aligned_axes = self.body.limbs.iter().filter_map(|limb| limb.lower).all(is_axial);
        let squared = |node: Id<Node>, guess: Quat| {
            let orientation = guess * rotation_of(Mat3::from_mat4(pose.world_matrix(node)));
            let correction = snapped_rotation(orientation) * orientation.inverse();
            let is_near = has_aligned_axes && correction.angle_between(Quat::IDENTITY) < 25f32.to_radians();
            Some(if is_near { correction * guess } else { guess })
        };
        let (Some(hips), Some(arms)) = (self.body.hips, self.body.roots(ARMS)) else { return };
        let ([left, right], [left_arm, right_arm]) =
            (self.pelvis().map(|point| point.at(pose)), arms.map(|arm| pose.position(arm)));
        let top = self
            .neck
            .first()
            .or(self.body.head.as_ref())
            .map_or(left_arm.midpoint(right_arm), |&node| pose.position(node));
        let across =
            |share: f32| (left - right).normalize_or_zero().lerp((left_arm - right_arm).normalize_or_zero(), share);
        let waist = self.spine.get(self.spine.len() / 2).map_or(top, |&node| pose.position(node));
        own[hips.index()] = squared(hips, frame(across(0.01), waist - left.midpoint(right)).inverse());
        for (at, &node) in self.spine.iter().enumerate() {
            let next = self.spine.get(at + 1).map_or(top, |&next| pose.position(next));
            let share = (at + 1) as f32 / self.spine.len() as f32;
            own[node.index()] = squared(node, frame(across(share), next - pose.position(node)).inverse());
        }
        // On average, people hold their heads level and look ahead.
        if let Some(head) = self.body.head {
            let mut sum = Quat::from_vec4(Vec4::ZERO);
            reference.for_each_frame(|moving| {
                let held = frame(self.torso(moving)[0], Vec3::Y).inverse() * turn_between(pose, moving, head);
                sum += held * held.dot(whole).signum();
            });
            own[head.index()] = squared(head, sum.normalize());
        }
        for &node in &self.neck {
            own[node.index()] = Some(self.inherited(node, whole, own).slerp(whole, 0.3));
        }
        for (shoulder, (arm, [outward, _])) in self.body.shoulders.into_iter().zip(arms.into_iter().zip(LIMB_AXES)) {
            let Some(shoulder) = shoulder else { continue };
            let chest = self.inherited(self.spine.last().copied().unwrap_or(hips), whole, own);
            own[shoulder.index()] =
                Some(swing(chest * (reference.position(arm) - reference.position(shoulder)), outward) * chest);
        }
    }

    fn straighten_limb(&self, index: usize, whole: Quat, own: &mut [Option<Quat>]) {
        let (limb, pose, [along, fold]) = (self.body.limbs[index], &self.reference.pose, LIMB_AXES[index]);
        let (Some(joints), Some(upper_node)) = (self.limbs[index], limb.upper) else { return };
        let ([first, second], above) = (joints.bones(pose), self.inherited(upper_node, whole, own));
        let mut upper = swing(above * first, along) * above;
        // A bent joint shows its hinge, and so the twist of the upper bone. At ease, an odd bend is the rig's own shape.
        let (bend, twist) = (degrees_between(first, second), twist_between(upper * second, fold, along));
        if if self.is_at_ease { bend > 25.0 && twist.angle_between(Quat::IDENTITY) < 1.0 } else { bend > 10.0 } {
            upper = twist * upper;
        }
        let lower = swing(upper * second, along) * upper;
        own[upper_node.index()] = Some(upper);
        limb.lower.into_iter().for_each(|node| own[node.index()] = Some(lower));
        let Some(end) = limb.end else { return };
        own[end.index()] = Some(match (LEGS.contains(&index), self.is_at_ease) {
            (false, _) => lower,
            // Motion capture skeletons spread their legs with the feet attached. A character's feet stay on the ground.
            (true, true)
                if !self.reference.is_bind && (whole * (first + second)).normalize_or_zero().x.abs() > 0.25 =>
            {
                upper
            }
            (true, true) => whole,
            (true, false) => {
                let planted = self.planted(&joints);
                let heading =
                    joints.toe.map_or(self.facing * Vec3::Z, |toe| toe.at(&planted) - joints.end.at(&planted));
                let level = twist_between(heading, Vec3::Z, Vec3::Y);
                let toes = self.body.toes[index - LEGS[0]];
                toes.into_iter().for_each(|toes| own[toes.index()] = Some(level * turn_between(pose, &planted, toes)));
                level * turn_between(pose, &planted, end)
            }
        });
    }

    /// The rotation that lays a hand flat in the neutral pose, if it has enough fingers to show how it is turned.
    fn palm(&self, side: usize) -> Option<Quat> {
        let (fingers, at) = (&self.body.fingers[side], |node| self.reference.position(node));
        let (wrist, index, outer) =
            (at(self.body.limbs[side].end?), at(fingers[1][0]?), at(fingers[4][0].or(fingers[3][0])?));
        let (along, across) = ((index.midpoint(outer) - wrist).try_normalize()?, index - outer);
        (degrees_between(along, across) - 90.0)
            .abs()
            .lt(&45.0)
            .then(|| frame(Vec3::Z, LIMB_AXES[side][0]) * frame(across, along).inverse())
    }

    /// Lays the hands of both stances flat where that is known, so that it does not matter how their palms face.
    pub fn level_hands(stances: &mut [Self; 2]) {
        for side in [0, 1] {
            let palms = stances.each_ref().map(|stance| stance.palm(side));
            for (stance, palm) in stances.iter_mut().zip(palms) {
                let is_needed = !stance.is_at_ease || palms.iter().all(Option::is_some);
                if let Some((hand, palm)) = stance.body.limbs[side].end.zip(palm).filter(|_| is_needed) {
                    let below =
                        (0..stance.to_neutral.len()).filter(|&node| stance.reference.is_within(Id::new(node), hand));
                    below.for_each(|node| stance.to_neutral[node] = palm);
                }
                if !stance.is_at_ease {
                    stance.uncurl_fingers(side);
                }
            }
        }
    }

    fn uncurl_fingers(&mut self, side: usize) {
        for finger in &self.body.fingers[side][1..] {
            let mut above = None;
            for &node in finger.iter().flatten() {
                let before = above.unwrap_or(self.to_neutral[node.index()]);
                let bone =
                    self.reference.end_by_children(node).map_or(Vec3::ZERO, |end| end - self.reference.position(node));
                self.to_neutral[node.index()] = *above.insert(swing(before * bone, LIMB_AXES[side][0]) * before);
            }
        }
    }
}

fn joints(reference: &Reference, body: &Body, index: usize) -> Option<Joints> {
    let (limb, at) = (body.limbs[index], |node| reference.position(node));
    let upper = limb.upper?;
    let as_long_again = || limb.lower.map(|lower| Point::on(&reference.pose, lower, 2.0 * at(lower) - at(upper)));
    let end =
        limb.end.map(Point::origin).or_else(|| reference.end_of(limb.lower.unwrap_or(upper))).or_else(as_long_again)?;
    // A leg of one piece stands upright, wherever its pivot is.
    let below = at(upper) + Vec3::NEG_Y * end.at(&reference.pose).distance(at(upper));
    let is_post = LEGS.contains(&index) && limb.lower.is_none() && reference.end_by_children(upper).is_none();
    let end = if is_post { Point::on(&reference.pose, upper, below) } else { end };
    let toes = index.checked_sub(LEGS[0]).and_then(|side| Some((body.toes[side], limb.end?)));
    let toe = toes.and_then(|(toes, foot)| {
        Some(Point::on(&reference.pose, foot, toes.map(at).or_else(|| reference.end_by_children(foot))?))
    });
    Some(Joints { root: Point::origin(upper), middle: limb.lower.map(Point::origin), end, toe })
}
