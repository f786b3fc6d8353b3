//! The bones of a human body, and how they are found by their names.

use glam::Vec3;

use super::names::{FINGER_WORDS, Label};
use super::reference::Reference;
use crate::{Id, Node};

pub(super) type Slot = Option<Id<Node>>;

/// The left arm, the right arm, the left leg and the right leg are at these indices of [`Body::limbs`].
pub(super) const ARMS: [usize; 2] = [0, 1];
pub(super) const LEGS: [usize; 2] = [2, 3];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Limb {
    pub upper: Slot,
    pub lower: Slot,
    /// The hand or the foot.
    pub end: Slot,
}

/// The nodes of a humanoid. Each pair has the left side first.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Body {
    pub hips: Slot,
    /// The spine, the chest and the upper chest. Any other nodes between the hips and these are spine bones too.
    pub spine: [Slot; 3],
    pub neck: Slot,
    pub head: Slot,
    pub shoulders: [Slot; 2],
    pub limbs: [Limb; 4],
    pub toes: [Slot; 2],
    pub fingers: [[[Slot; 3]; 5]; 2],
}

impl Body {
    /// Every bone with its name in VRM 1.0, in an order that is the same for all bodies.
    pub fn slots(&mut self) -> Vec<(String, &mut Slot)> {
        let Self { hips, spine: [spine, chest, upper_chest], neck, head, shoulders, limbs, toes, fingers } = self;
        let names = ["hips", "spine", "chest", "upperChest", "neck", "head"].map(String::from);
        let mut slots: Vec<_> = names.into_iter().zip([hips, spine, chest, upper_chest, neck, head]).collect();
        let (arms, legs) = limbs.split_at_mut(2);
        let sides = ["left", "right"].into_iter().zip(shoulders.iter_mut().zip(toes)).zip(arms.iter_mut().zip(legs));
        for (((side, (shoulder, toes)), (arm, leg)), hand) in sides.zip(fingers) {
            let parts = ["Shoulder", "UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot", "Toes"];
            let own = [
                shoulder,
                &mut arm.upper,
                &mut arm.lower,
                &mut arm.end,
                &mut leg.upper,
                &mut leg.lower,
                &mut leg.end,
                toes,
            ];
            slots.extend(parts.map(|part| format!("{side}{part}")).into_iter().zip(own));
            for (finger, joints) in ["Thumb", "Index", "Middle", "Ring", "Little"].into_iter().zip(hand) {
                let parts = match finger {
                    "Thumb" => ["Metacarpal", "Proximal", "Distal"],
                    _ => ["Proximal", "Intermediate", "Distal"],
                };
                slots.extend(parts.map(|part| format!("{side}{finger}{part}")).into_iter().zip(joints));
            }
        }
        slots
    }

    /// The node of every bone, in the order of [`Body::slots`].
    pub fn nodes(&self) -> Vec<Slot> {
        self.clone().slots().into_iter().map(|(_, slot)| *slot).collect()
    }

    /// The upper bones of a pair of limbs, if it has both.
    pub fn roots(&self, pair: [usize; 2]) -> Option<[Id<Node>; 2]> {
        Some([self.limbs[pair[0]].upper?, self.limbs[pair[1]].upper?])
    }

    pub fn swap_sides(&mut self) {
        self.limbs.swap(0, 1);
        self.limbs.swap(2, 3);
        self.shoulders.swap(0, 1);
        self.toes.swap(0, 1);
        self.fingers.swap(0, 1);
    }
}

/// The names of one kind of limb. Each list is in order of preference.
struct LimbWords {
    upper: &'static [&'static str],
    lower: &'static [&'static str],
    /// The word for the whole limb, which conventions use for either of its bones.
    whole: &'static str,
    /// The joint that the limb starts at, after which some conventions name its upper bone.
    joint: &'static str,
    end: &'static [&'static str],
}

const ARM: LimbWords = LimbWords {
    upper: &["upperarm", "uparm", "armupper", "humerus", "shldr"],
    lower: &["forearm", "lowerarm", "armlower", "lowarm", "elbow", "radius"],
    whole: "arm",
    joint: "shoulder",
    end: &["wrist", "hand", "fist"],
};
const LEG: LimbWords = LimbWords {
    upper: &["upperleg", "upleg", "legupper", "thigh", "femur"],
    lower: &["lowerleg", "leglower", "lowleg", "shin", "calf", "knee", "tibia"],
    whole: "leg",
    joint: "hip",
    end: &["ankle", "foot"],
};

/// Finds bones by their names.
pub(super) struct Finder<'a> {
    reference: &'a Reference,
    pub labels: Vec<Label>,
}

impl<'a> Finder<'a> {
    pub fn new(reference: &'a Reference) -> Self {
        let label = |(id, node): (Id<Node>, &Node)| {
            let may_be_bone = node.mesh.is_none() || reference.is_bone[id.index()];
            node.name.as_deref().filter(|_| may_be_bone).map(Label::of).unwrap_or_default()
        };
        Self { reference, labels: reference.scene().all::<Node>().map(label).collect() }
    }

    /// The node with the first of `parts` that any accepted node has. Of several, one that deforms the mesh is preferred.
    fn find(&self, parts: &[&str], side: Option<usize>, accepts: impl Fn(Id<Node>) -> bool) -> Slot {
        parts.iter().find_map(|&part| {
            let named =
                (0..self.labels.len()).filter(|&at| (self.labels[at].part, self.labels[at].side) == (Some(part), side));
            let rank = |id: &Id<Node>| (!self.reference.is_weighted[id.index()], !self.reference.is_bone[id.index()]);
            named.map(Id::new).filter(|&id| accepts(id)).min_by_key(rank)
        })
    }

    fn below(&self, parts: &[&str], side: Option<usize>, top: Id<Node>) -> Slot {
        self.find(parts, side, |node| node != top && self.reference.is_within(node, top))
    }

    /// As [`Finder::below`], but it also takes a bone elsewhere in the hierarchy, as the feet of an IK rig are.
    fn after(&self, parts: &[&str], side: usize, top: Id<Node>) -> Slot {
        let is_loose = |node: Id<Node>| self.reference.is_bone[node.index()] && !self.reference.is_within(top, node);
        self.below(parts, Some(side), top).or_else(|| self.find(parts, Some(side), is_loose))
    }

    fn limb(&self, words: &LimbWords, side: usize) -> Limb {
        let is_bone = |node: Id<Node>| self.reference.is_bone[node.index()];
        let (upper, lower) =
            match (self.find(words.upper, Some(side), is_bone), self.find(words.lower, Some(side), is_bone)) {
                (Some(upper), _) => (
                    Some(upper),
                    self.after(words.lower, side, upper).or_else(|| self.below(&[words.whole], Some(side), upper)),
                ),
                (None, Some(lower)) => {
                    let is_above = |node| self.reference.is_within(lower, node);
                    (self.find(&[words.whole, words.joint], Some(side), is_above), Some(lower))
                }
                (None, None) => (self.find(&[words.whole], Some(side), is_bone), None),
            };
        let lower = lower.filter(|_| upper.is_some());
        Limb { upper, lower, end: lower.and_then(|lower| self.after(words.end, side, lower)) }
    }

    /// The left arm, the right arm, the left leg and the right leg.
    pub fn limbs(&self) -> [Limb; 4] {
        [self.limb(&ARM, 0), self.limb(&ARM, 1), self.limb(&LEG, 0), self.limb(&LEG, 1)]
    }

    /// The body that has these limbs. Its other bones are found by name, or else by their place between the limbs.
    pub fn body(&self, limbs: [Limb; 4]) -> Option<Body> {
        let (mut body, reference) = (Body { limbs, ..Body::default() }, self.reference);
        let arms = body.roots(ARMS)?;
        self.torso(&mut body, arms)?;
        for side in [0, 1] {
            let (arm, leg) = (limbs[ARMS[side]], limbs[LEGS[side]]);
            let is_own = |node: Id<Node>| node != arms[side] && !reference.is_within(arms[1 - side], node);
            let named = self.find(&["clavicle", "collar", "shoulder"], Some(side), |node| {
                is_own(node) && reference.is_bone[node.index()] && !reference.is_within(node, arms[side])
            });
            body.shoulders[side] = named.or(reference.scene()[arms[side]].parent.filter(|&parent| is_own(parent)));
            body.toes[side] = leg.end.and_then(|foot| {
                let is_apart = |&toes: &Id<Node>| reference.position(toes) != reference.position(foot);
                let named = self.below(&["toebase", "toes", "toe", "ball", "foot"], Some(side), foot);
                named.or_else(|| reference.bones_below(foot).next()).filter(is_apart)
            });
            for (words, joints) in FINGER_WORDS.iter().zip(&mut body.fingers[side]) {
                let mut above = arm.end.or(arm.lower);
                for joint in joints {
                    *joint = above.and_then(|above| self.below(&words[..1], Some(side), above));
                    above = *joint;
                }
            }
        }
        Some(body)
    }

    fn torso(&self, body: &mut Body, arms: [Id<Node>; 2]) -> Option<()> {
        let (reference, is_bone) = (self.reference, |node: Id<Node>| self.reference.is_bone[node.index()]);
        // Rigify calls every bone from the pelvis to the head "spine", and hangs the limbs on other bones.
        let numbered = |number| self.find(&["spine"], None, |node| self.labels[node.index()].number == number);
        let named_head = self.find(&["head"], None, is_bone);
        if let (None, Some(hips), Some(head)) = (named_head, numbered(None), numbered(Some(6))) {
            (body.hips, body.neck, body.head) = (Some(hips), numbered(Some(4)), Some(head));
            body.spine = [1, 2, 3].map(|number| numbered(Some(number)));
            return Some(());
        }
        let hub = reference.common_ancestor(arms[0], arms[1])?;
        // A Biped's clavicles hang on its neck, and its thighs on its first spine bone.
        let part = |node: Id<Node>| self.labels[node.index()].part;
        let chest = reference.lineage(hub).find(|&node| part(node) != Some("neck"))?;
        let fork = match body.roots(LEGS) {
            Some(legs) => reference.common_ancestor(chest, reference.common_ancestor(legs[0], legs[1])?)?,
            None => chest,
        };
        let is_hips = |node: &Id<Node>| matches!(part(*node), Some("hips" | "pelvis" | "hip"));
        let hips = reference.lineage(fork).take(8).find(is_hips).unwrap_or(fork);
        let spine = reference.path(hips, chest);
        body.spine = match spine[..] {
            [first, second, .., last] => [Some(first), Some(second), Some(last)],
            _ => [spine.first().copied(), spine.get(1).copied(), None],
        };
        body.hips = Some(hips);
        body.head = self.below(&["head"], None, chest).or_else(|| self.unnamed_head(hub, body));
        body.neck =
            body.head.and_then(|head| reference.path(chest, head).first().copied().filter(|&neck| neck != head));
        Some(())
    }

    /// The head is on the branch of `hub` that leads most directly away from the hips, after at most two neck bones.
    fn unnamed_head(&self, hub: Id<Node>, body: &Body) -> Slot {
        let (reference, at) = (self.reference, |node| self.reference.position(node));
        let [left, right] = body.roots(ARMS)?.map(at);
        let up = (left.midpoint(right) - at(body.hips?)).try_normalize()?;
        let holds_limb =
            |node| body.limbs.iter().filter_map(|limb| limb.upper).any(|upper| reference.is_within(upper, node));
        let height = |node: &Id<Node>| {
            let offset: Vec3 = at(*node) - left.midpoint(right);
            up.dot(offset) - offset.reject_from_normalized(up).length()
        };
        let branches = reference.bones_below(hub).filter(|&node| !holds_limb(node));
        let first = branches.max_by(|a, b| height(a).total_cmp(&height(b)))?;
        if height(&first) < -0.3 * left.distance(right) {
            return None;
        }
        let only_child =
            |node: &Id<Node>| reference.bones_below(*node).next().filter(|_| reference.bones_below(*node).count() == 1);
        match std::iter::successors(Some(first), only_child).take(3).collect::<Vec<_>>()[..] {
            // Two neck bones are about equally long. A longer second bone is the head, with something on top of it.
            [a, b, c] => Some(if at(b).distance(at(c)) < 1.3 * at(a).distance(at(b)) { c } else { b }),
            ref chain => chain.last().copied(),
        }
    }
}
