//! The constants of a retargeting: which nodes of the character are driven, and by what.

use glam::{Mat3, Quat, Vec3};
use rustc_hash::FxHashSet;

use super::body::LEGS;
use super::bone_map::BoneMap;
use super::feet::Ground;
use super::geometry::{Point, degrees_between};
use super::names::{is_control, is_twist};
use super::reference::Reference;
use super::stance::{Joints, Stance};
use crate::animation::ik::swing;
use crate::{Error, Id, Node, Pose, Scene, Target, codes};

/// Reads how far a node of the motion has turned from the neutral pose.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tap {
    pub node: Id<Node>,
    /// The inverse of the node's world orientation and scale in the neutral pose.
    pub undo: Mat3,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Drive {
    /// A part of the torso, between two bones of the motion.
    Blend([Tap; 2], f32),
    /// A bone of a limb, which then points from one point of the motion to another, as the given vector does at first.
    Aim(Tap, [Point; 2], Vec3),
    /// Any other node. It also takes the correction that its parent got, and the translation and scale of its own.
    Follow(Tap),
    /// A bone that takes a share of the twist of the joint with the given index, about the given axis of its parent.
    Twist(usize, Vec3, f32),
}

/// A driven node of the character.
#[derive(Clone, Debug)]
pub(super) struct Joint {
    pub node: Id<Node>,
    /// The joint that carries it, which comes earlier but need not be above it in the hierarchy.
    pub parent: Option<usize>,
    pub drive: Drive,
    pub to_neutral: Quat,
    /// Whether it needs translation keys, because it does not simply hang on its parent.
    pub is_loose: bool,
    /// Where the motion's node would be if it did not translate, if it does.
    pub carried: Option<Point>,
}

pub(super) struct Leg {
    pub motion: Joints,
    /// The indices of the thigh, the shin and any foot among the joints.
    pub joints: (usize, usize, Option<usize>),
    /// In the reference pose, the vectors along the thigh, the shin and the foot.
    pub bones: [Vec3; 3],
    pub ground: Ground,
}

pub(super) struct Plan {
    /// The reference poses of the motion and of the character.
    pub references: [Pose; 2],
    pub joints: Vec<Joint>,
    /// The rotation from the motion's world to the character's, and the ratio of their sizes.
    pub turn: Quat,
    pub scale: f32,
    /// The points of the two worlds that correspond.
    pub bases: [Vec3; 2],
    /// For humanoids, the motion's hip joints and the indices of the character's.
    pub pelvis: Option<([Point; 2], [usize; 2])>,
    pub legs: Vec<Leg>,
    /// For each node of the character, its index among the joints.
    pub joint_of: Vec<Option<usize>>,
    /// The nodes of the character that a retargeted pose sets: the driven ones, and those that differ from the rest pose.
    pub posed: Vec<Id<Node>>,
    /// For each node of the motion, its twin in the character.
    pub twins: Vec<Option<Id<Node>>>,
    /// For each node of the motion, whether its movement has an effect.
    pub is_carried: Vec<bool>,
    /// Whether both skeletons are known to have their limbs' axes turned differently.
    pub has_other_axes: bool,
}

/// For each node of `scene`, whether some clip changes its transform, and whether one changes its translation.
pub(super) fn moving_nodes(scene: &Scene) -> Vec<[bool; 2]> {
    let mut moving = vec![[false; 2]; scene.nodes.len()];
    for (clip, channel) in scene.clips.iter().flat_map(|clip| clip.channels.iter().map(move |channel| (clip, channel)))
    {
        if let Target::Translation(node) | Target::Rotation(node) | Target::Scale(node) = channel.target {
            let (known, is_translation) = (&mut moving[node.index()], matches!(channel.target, Target::Translation(_)));
            if !known[usize::from(is_translation)] && clip.curves[channel.curve].varies() {
                *known = [true, known[1] || is_translation];
            }
        }
    }
    moving
}

fn tap(reference: &Reference, node: Id<Node>, to_neutral: Quat) -> Tap {
    Tap { node, undo: (Mat3::from_quat(to_neutral) * Mat3::from_mat4(reference.pose.world_matrix(node))).inverse() }
}

/// The names of `nodes` as a message lists them.
pub(super) fn listed(mut names: Vec<&str>) -> String {
    names.sort_unstable();
    names.dedup();
    let more = Some(names.len().saturating_sub(40)).filter(|&more| more > 0);
    names[..names.len().min(40)].join(", ") + &more.map_or(String::new(), |more| format!(" and {more} more"))
}

impl Plan {
    pub fn new(motion: &Scene, character: &Scene, map: &BoneMap) -> Result<Self, Error> {
        map.validate(motion, character)?;
        let mut references = [motion, character].map(Reference::new);
        let mut twins = vec![None; motion.nodes.len()];
        map.pairs().for_each(|[node, twin]| twins[node.index()] = Some(twin));
        let mut plan = Self {
            references: references.each_ref().map(|reference| reference.pose.clone()),
            joints: Vec::new(),
            turn: Quat::IDENTITY,
            scale: 1.0,
            bases: [Vec3::ZERO; 2],
            pelvis: None,
            legs: Vec::new(),
            joint_of: vec![None; character.nodes.len()],
            posed: Vec::new(),
            is_carried: vec![false; motion.nodes.len()],
            has_other_axes: false,
            twins,
        };
        let (moving, mut others) = (moving_nodes(motion), map.others.clone());
        others.sort_by_key(|pair| pair[1]);
        let stance =
            |side: usize, reference: &Reference| Stance::new(reference.clone(), map.humanoids.as_ref()?[side].body());
        if let (Some(mut own), Some(other)) = (stance(0, &references[0]), stance(1, &references[1])) {
            if !own.is_at_ease && other.is_at_ease && plan.borrow_pose(&mut references) {
                own = stance(0, &references[0]).unwrap_or(own);
            }
            let mut stances = [own, other];
            Stance::level_hands(&mut stances);
            plan.add_humanoid(&stances);
            let holds_joint: FxHashSet<_> =
                plan.joints.iter().flat_map(|joint| stances[1].reference.lineage(joint.node)).collect();
            others.retain(|[node, twin]| moving[node.index()][0] && !holds_joint.contains(twin));
            let [own, other] = &stances;
            for &[node, twin] in &others {
                let own_tap = tap(&own.reference, node, own.to_neutral[node.index()]);
                plan.follow([&own.reference, &other.reference], own_tap, twin, other.to_neutral[twin.index()], &moving);
            }
            plan.add_twists(other);
            references = stances.map(|stance| stance.reference);
        } else {
            plan.refuse_poor_match(&references[1], &moving)?;
            plan.borrow_pose(&mut references);
            plan.add_named(&references, &others, &moving);
        }
        for (index, node) in motion.nodes.iter().enumerate().rev() {
            node.parent.into_iter().for_each(|parent| plan.is_carried[parent.index()] |= plan.is_carried[index]);
        }
        let is_posed = |(id, node): &(Id<Node>, &Node)| {
            plan.joint_of[id.index()].is_some() || references[1].pose.transform(*id) != node.transform
        };
        plan.posed = character.all::<Node>().filter(is_posed).map(|(id, _)| id).collect();
        plan.references = references.map(|reference| reference.pose);
        Ok(plan)
    }

    /// Fails if most of what moves in the motion has no twin, and most of the character's skeleton has none either.
    fn refuse_poor_match(&self, character: &Reference, moving: &[[bool; 2]]) -> Result<(), Error> {
        let motion = self.references[0].scene();
        let moved: Vec<_> = motion
            .all::<Node>()
            .filter(|(id, node)| moving[id.index()][0] && !is_control(node.name.as_deref()))
            .collect();
        let unmatched = moved.iter().filter(|(id, _)| self.twins[id.index()].is_none()).count();
        let weighted = character.is_weighted.iter().filter(|&&is_weighted| is_weighted).count();
        let driven = self.twins.iter().flatten().filter(|twin| character.is_weighted[twin.index()]).count();
        if 3 * unmatched <= moved.len() || (weighted > 0 && 3 * driven >= 2 * weighted) {
            return Ok(());
        }
        let animated = motion.clips.iter().flat_map(|clip| clip.targets()).filter_map(Target::node);
        let lacking = animated.filter(|node| self.twins[node.index()].is_none());
        let message = format!(
            "the skeletons do not match: they are not both humanoids, and the character lacks {}",
            listed(lacking.map(|node| motion[node].name.as_deref().unwrap_or("(no name)")).collect())
        );
        Err(Error::new(message).with_code(codes::SKELETONS_UNMATCHED))
    }

    /// Each pair of twins whose parents are twins too, with its offsets from those parents in the two reference poses.
    fn paired_bones(&self, references: &[Reference; 2]) -> Vec<([Id<Node>; 2], [Vec3; 2])> {
        let [motion, character] = references.each_ref().map(Reference::scene);
        let bone = |(node, twin): (usize, &Option<Id<Node>>)| {
            let (pair, parent) = ([Id::new(node), (*twin)?], motion.nodes[node].parent?);
            let parents =
                [parent, self.twins[parent.index()].filter(|&above| character[pair[1]].parent == Some(above))?];
            Some((
                pair,
                [0, 1].map(|side| references[side].position(pair[side]) - references[side].position(parents[side])),
            ))
        };
        self.twins
            .iter()
            .enumerate()
            .filter_map(bone)
            .filter(|(_, offsets)| offsets.iter().all(|offset| offset.length() > 0.0))
            .collect()
    }

    /// A motion with no bind pose may be saved in any pose. If its bones have the character's axes, the character's
    /// reference pose is its own too, and this puts it in that.
    fn borrow_pose(&self, references: &mut [Reference; 2]) -> bool {
        let bones = self.paired_bones(references);
        let local = |side: usize, node| Vec3::from(references[side].pose.transform(node).translation);
        let alike =
            bones.iter().filter(|([node, twin], _)| degrees_between(local(0, *node), local(1, *twin)) < 20.0).count();
        let is_posed_alike = bones.iter().all(|(_, [a, b])| degrees_between(*a, *b) < 10.0);
        let paired = self.twins.iter().flatten().count();
        if references[0].is_bind || is_posed_alike || 10 * alike < 9 * bones.len() || 2 * bones.len() < paired {
            return false;
        }
        let [motion, character] = references;
        let below: FxHashSet<_> = bones.iter().map(|([node, _], _)| *node).collect();
        let scale = bones.iter().map(|(_, [own, _])| own.length()).sum::<f32>()
            / bones.iter().map(|(_, [_, other])| other.length()).sum::<f32>();
        for (node, twin) in self.twins.iter().enumerate().filter_map(|(node, twin)| Some((Id::new(node), (*twin)?))) {
            let mut local = motion.pose.transform(node);
            if below.contains(&node) {
                local.rotation = character.pose.transform(twin).rotation;
                motion.pose.set_transform(node, local);
            } else {
                let [own, other] =
                    [motion.pose.world_matrix(node), character.pose.world_matrix(twin)].map(Mat3::from_mat4);
                motion.pose.turn_in_world(node, crate::animation::ik::rotation_of(other * own.inverse()));
                motion.pose.move_in_world(node, character.position(twin) * scale);
            }
        }
        motion.is_placed = false;
        true
    }

    fn push(&mut self, joint: Joint) -> usize {
        match joint.drive {
            Drive::Blend(taps, _) => taps.iter().for_each(|tap| self.is_carried[tap.node.index()] = true),
            Drive::Aim(tap, ..) | Drive::Follow(tap) => self.is_carried[tap.node.index()] = true,
            Drive::Twist(..) => {}
        }
        self.joints.push(joint);
        *self.joint_of[self.joints[self.joints.len() - 1].node.index()].insert(self.joints.len() - 1)
    }

    /// The nearest joint above `node` in the character's hierarchy.
    fn joint_above(&self, character: &Reference, node: Id<Node>) -> Option<usize> {
        character.lineage(node).skip(1).find_map(|above| self.joint_of[above.index()])
    }

    /// Drives `twin` by the node that `own` reads.
    fn follow(
        &mut self,
        [motion, character]: [&Reference; 2],
        own: Tap,
        twin: Id<Node>,
        to_neutral: Quat,
        moving: &[[bool; 2]],
    ) {
        let (node, parent) = (own.node, self.joint_above(character, twin));
        let above =
            motion.lineage(node).skip(1).find(|above| self.twins[above.index()].is_some()).filter(|_| parent.is_some());
        let mut between = motion.lineage(node).take_while(|&between| Some(between) != above);
        let is_loose = between.any(|between| moving[between.index()][usize::from(between == node)]) || parent.is_none();
        let carried = above.filter(|_| is_loose).map(|above| Point::on(&motion.pose, above, motion.position(node)));
        self.push(Joint { node: twin, parent, drive: Drive::Follow(own), to_neutral, is_loose, carried });
    }

    /// Drives each node by its namesake. A bone that points another way in the character is first swung to agree.
    fn add_named(&mut self, references: &[Reference; 2], pairs: &[[Id<Node>; 2]], moving: &[[bool; 2]]) {
        let [motion, character] = references;
        let mut bones = self.paired_bones(references);
        bones.retain(|([node, _], _)| !moving[node.index()][1]);
        let total = |side: usize| bones.iter().map(|(_, offsets)| offsets[side].length()).sum::<f32>();
        self.scale = Some(total(1) / total(0)).filter(|scale| scale.is_normal()).unwrap_or(1.0);
        let agreement =
            |turn: Quat| bones.iter().map(|(_, [own, other])| (turn * *own).normalize().dot(*other)).sum::<f32>();
        let quarters = [1.0, 2.0, 3.0].map(|quarter| Quat::from_rotation_y(quarter * std::f32::consts::FRAC_PI_2));
        let best = quarters.into_iter().max_by(|a, b| agreement(*a).total_cmp(&agreement(*b)));
        self.turn =
            best.filter(|&turn| agreement(turn) > agreement(Quat::IDENTITY) + 0.25 * total(1)).unwrap_or_default();

        let mut children = vec![Vec::new(); character.children.len()];
        for ([_, twin], offsets) in &bones {
            character.scene()[*twin].parent.into_iter().for_each(|parent| children[parent.index()].push(*offsets));
        }
        for &[node, twin] in pairs {
            let above =
                self.joint_above(character, twin).map_or(self.turn.inverse(), |joint| self.joints[joint].to_neutral);
            let to_neutral = match children[twin.index()][..] {
                [[own, other]] if character.is_weighted[twin.index()] || !character.is_bind => {
                    swing(above * other, own) * above
                }
                _ => above,
            };
            self.follow([motion, character], tap(motion, node, Quat::IDENTITY), twin, to_neutral, moving);
        }
    }

    /// Adds the human bone `node`. It hangs on the joint `carrier`, or on any joint before `torso_end` that is above it.
    fn add_bone(
        &mut self,
        character: &Stance,
        node: Id<Node>,
        drive: Drive,
        carrier: Option<usize>,
        torso_end: usize,
    ) -> usize {
        if let Some(known) = self.joint_of[node.index()] {
            return known;
        }
        let above =
            self.joint_above(&character.reference, node).filter(|&above| Some(above) == carrier || above < torso_end);
        let to_neutral = character.to_neutral[node.index()];
        self.push(Joint {
            node,
            parent: above.or(carrier),
            drive,
            to_neutral,
            is_loose: above.is_none(),
            carried: None,
        })
    }

    fn add_humanoid(&mut self, stances: &[Stance; 2]) {
        let [motion, character] = stances;
        let read = |node: Id<Node>| tap(&motion.reference, node, motion.to_neutral[node.index()]);
        let copy = |node: Id<Node>| Drive::Blend([read(node); 2], 0.0);
        let size = |stance: &Stance| stance.torso(&stance.reference.pose)[1].length();
        let has_legs = motion.leg_length().zip(character.leg_length());
        // With no legs, the height of the shoulders stands in for their length.
        let height = |stance: &Stance| size(stance) + stance.leg_length().unwrap_or(0.0);
        let scale = has_legs.map_or(height(character) / height(motion), |(own, other)| other / own);
        self.scale = Some(scale).filter(|scale| scale.is_normal()).unwrap_or(1.0);
        self.turn = character.facing * motion.facing.inverse();
        self.bases = stances.each_ref().map(|stance| {
            let lift = stance.leg_length().filter(|_| has_legs.is_none()).unwrap_or(0.0);
            stance.base + stance.facing * Vec3::Y * lift
        });
        self.references = stances.each_ref().map(|stance| stance.reference.pose.clone());

        let chest = self.add_torso(stances);
        let torso_end = self.joints.len();
        let mut roots = [0; 4];
        for (index, (own, limb)) in motion.body.limbs.iter().zip(&character.body.limbs).enumerate() {
            let (side, is_leg) = (index % 2, LEGS.contains(&index));
            let (Some(from), Some(to), Some(own_upper), Some(upper)) =
                (motion.limbs[index], character.limbs[index], own.upper, limb.upper)
            else {
                continue;
            };
            let shoulder = motion.body.shoulders[side].zip(character.body.shoulders[side]).filter(|_| !is_leg);
            let shoulder =
                shoulder.map(|(own, node)| self.add_bone(character, node, copy(own), Some(chest), torso_end));
            let (bones, middle) = (to.bones(&character.reference.pose), from.middle.filter(|_| to.middle.is_some()));
            let drive = Drive::Aim(read(own_upper), [from.root, middle.unwrap_or(from.end)], bones[0]);
            roots[index] =
                self.add_bone(character, upper, drive, shoulder.or(Some(if is_leg { 0 } else { chest })), torso_end);
            let Some(lower) = limb.lower else { continue };
            let drive =
                Drive::Aim(read(own.lower.unwrap_or(own_upper)), [middle.unwrap_or(from.root), from.end], bones[1]);
            let lower = self.add_bone(character, lower, drive, Some(roots[index]), 0);
            let own_end = own.end.or(own.lower).unwrap_or(own_upper);
            let end = limb.end.map(|node| self.add_bone(character, node, copy(own_end), Some(lower), 0));
            let toes = [motion, character].map(|stance| [[stance.body.toes[side], None, None]]);
            let digits = if is_leg {
                [&toes[0][..], &toes[1][..]]
            } else {
                [motion, character].map(|stance| &stance.body.fingers[side][..])
            };
            for (own, digit) in digits[0].iter().zip(digits[1]) {
                let pairs = own.iter().zip(digit).map_while(|(own, node)| own.zip(*node));
                pairs.fold(end.unwrap_or(lower), |above, (own, node)| {
                    self.add_bone(character, node, copy(own), Some(above), 0)
                });
            }
            if let Some((_, leg_length)) = has_legs.filter(|_| is_leg && middle.is_some()) {
                // A foot's drop is measured in the neutral pose, where it is flat.
                let foot = |stance: &Stance, joints: &Joints| {
                    joints.toe.map_or(Vec3::ZERO, |toe| {
                        toe.at(&stance.reference.pose) - joints.end.at(&stance.reference.pose)
                    })
                };
                let drop = |stance: &Stance, joints| {
                    stance.body.limbs[index]
                        .end
                        .map_or(0.0, |end| -(stance.to_neutral[end.index()] * foot(stance, joints)).y)
                };
                let (up, toe_drops) =
                    (character.facing * Vec3::Y, [drop(motion, &from) * self.scale, drop(character, &to)]);
                let ground = Ground { up, ankle_level: up.dot(character.base), leg_length, toe_drops };
                self.legs.push(Leg {
                    motion: from,
                    joints: (roots[index], lower, end),
                    bones: [bones[0], bones[1], foot(character, &to)],
                    ground,
                });
            }
            let orientation = |stance: &Stance, node: Id<Node>| {
                Mat3::from_quat(stance.to_neutral[node.index()])
                    * Mat3::from_mat4(stance.reference.pose.world_matrix(node))
            };
            let change = crate::animation::ik::rotation_of(
                orientation(motion, own_upper) * orientation(character, upper).inverse(),
            );
            self.has_other_axes |=
                motion.is_at_ease && character.is_at_ease && change.angle_between(Quat::IDENTITY) > 0.7;
        }
        self.pelvis = Some((motion.pelvis(), if has_legs.is_some() { LEGS.map(|leg| roots[leg]) } else { [0; 2] }));
    }

    /// Adds the hips, the spine, the neck and the head, and returns the index of the chest.
    fn add_torso(&mut self, [motion, character]: &[Stance; 2]) -> usize {
        let read = |node: Id<Node>| tap(&motion.reference, node, motion.to_neutral[node.index()]);
        let (Some(own_hips), Some(hips)) = (motion.body.hips, character.body.hips) else { return 0 };
        let own_chest = motion.spine.last().copied().unwrap_or(own_hips);
        let between = |pair: [Id<Node>; 2], share| Drive::Blend(pair.map(read), share);
        let holds =
            |node, pair| character.body.roots(pair).is_some_and(|roots| character.reference.is_within(roots[0], node));
        let mut above = self.add_bone(
            character,
            hips,
            between([own_hips, own_chest], if character.spine.is_empty() { 0.5 } else { 0.0 }),
            None,
            0,
        );

        let places = [motion, character]
            .map(|stance| places_along(stance, &stance.spine, stance.neck.first().or(stance.body.head.as_ref())));
        let stops: Vec<_> =
            [(0.0, own_hips)].into_iter().chain(places[0].iter().copied().zip(motion.spine.iter().copied())).collect();
        for (at, &node) in character.spine.iter().enumerate() {
            let drive = match character.spine.len() {
                _ if holds(node, LEGS) => between([own_hips; 2], 0.0),
                count if count == motion.spine.len() => between([motion.spine[at]; 2], 0.0),
                count if count > 1 && at + 1 == count => between([own_chest; 2], 0.0),
                _ => interpolate(&stops, places[1][at], between),
            };
            above = self.add_bone(character, node, drive, Some(above), 0);
        }
        let chest = above;
        if let Some((own_head, head)) = motion.body.head.zip(character.body.head) {
            let places =
                [motion, character].map(|stance| places_along(stance, &stance.neck, stance.body.head.as_ref()));
            let inner = places[0].iter().copied().zip(motion.neck.iter().copied());
            let stops: Vec<_> = [(0.0, own_chest)].into_iter().chain(inner).chain([(1.0, own_head)]).collect();
            for (&node, &place) in character.neck.iter().zip(&places[1]) {
                let drive = interpolate(&stops, if holds(node, super::body::ARMS) { 0.0 } else { place }, between);
                above = self.add_bone(character, node, drive, Some(above), 0);
            }
            self.add_bone(character, head, between([own_head; 2], 0.0), Some(above), 0);
        }
        chest
    }

    /// Gives each twist bone of a forearm that nothing drives a share of the hand's twist, by its place along the arm.
    fn add_twists(&mut self, character: &Stance) {
        let reference = &character.reference;
        for limb in &character.body.limbs[..2] {
            let Some((lower, hand)) = limb.lower.zip(limb.end) else { continue };
            let (Some(parent), Some(end)) = (self.joint_of[lower.index()], self.joint_of[hand.index()]) else {
                continue;
            };
            let axis = reference.position(hand) - reference.position(lower);
            for (node, held) in reference
                .scene()
                .all::<Node>()
                .filter(|(node, _)| reference.is_within(*node, lower) && !reference.is_within(*node, hand))
            {
                if self.joint_of[node.index()].is_none() && is_twist(held.name.as_deref()) {
                    let place =
                        (reference.position(node) - reference.position(lower)).dot(axis) / axis.length_squared();
                    let drive =
                        Drive::Twist(end, axis.normalize_or(Vec3::X), if place > 0.1 { place.min(1.0) } else { 0.3 });
                    let to_neutral = character.to_neutral[node.index()];
                    self.push(Joint { node, parent: Some(parent), drive, to_neutral, is_loose: false, carried: None });
                }
            }
        }
    }
}

/// The middle of each bone of `chain`, as a share of the way from its start to `end`.
fn places_along(stance: &Stance, chain: &[Id<Node>], end: Option<&Id<Node>>) -> Vec<f32> {
    let points: Vec<_> = chain.iter().chain(end).map(|&node| stance.reference.position(node)).collect();
    let mut lengths: Vec<_> = points.windows(2).map(|pair| pair[0].distance(pair[1]) + f32::MIN_POSITIVE).collect();
    lengths.resize(chain.len(), lengths.last().copied().unwrap_or(1.0));
    let (total, mut before): (f32, _) = (lengths.iter().sum(), 0.0);
    let place = |length: &f32| {
        before += length;
        (before - length / 2.0) / total
    };
    lengths.iter().map(place).collect()
}

/// Blends the two of `stops` that `place` lies between.
fn interpolate(stops: &[(f32, Id<Node>)], place: f32, between: impl Fn([Id<Node>; 2], f32) -> Drive) -> Drive {
    let next = stops.partition_point(|stop| stop.0 < place);
    let (from, to) = (stops[next.saturating_sub(1)], stops[next.min(stops.len() - 1)]);
    between([from.1, to.1], if to.0 > from.0 { (place - from.0) / (to.0 - from.0) } else { 0.0 })
}
