//! Finds the limbs of a humanoid by the shape of its skeleton, where their names say too little.
//!
//! Limbs are pairs of chains that leave one node and have bones of equal lengths. The legs are the pair that drops
//! furthest, and the arms the first long pair above them.

use glam::Vec3;

use super::body::Limb;
use super::geometry::{degrees_between, nearest_axis};
use super::names::{Label, words};
use super::reference::Reference;
use crate::{Id, Node};

/// At most this many children of a node are paired, and this many nodes of a chain are read.
const MOST_BRANCHES: usize = 24;
const LONGEST_CHAIN: usize = 12;

/// The longest path of bones down from one node.
#[derive(Clone)]
struct Chain {
    nodes: Vec<Id<Node>>,
    /// The position of each node, and then that of the last bone's end if a child marks it.
    points: Vec<Vec3>,
}

impl Chain {
    fn length(&self, from: usize, to: usize) -> f32 {
        self.points[from..=to].windows(2).map(|pair| pair[0].distance(pair[1])).sum()
    }

    fn last(&self) -> usize {
        self.points.len() - 1
    }

    /// The point between two others that is nearest to halfway along.
    fn middle(&self, from: usize, to: usize) -> Option<usize> {
        let imbalance = |at: &usize| (self.length(from, *at) - self.length(*at, to)).abs();
        (from + 1..to).min_by(|a, b| imbalance(a).total_cmp(&imbalance(b)))
    }

    fn limb(&self, [upper, lower, end]: [usize; 3]) -> Limb {
        let node = |at: usize| self.nodes.get(at).copied();
        Limb { upper: node(upper), lower: node(lower), end: node(end) }
    }
}

struct Pair {
    hub: Id<Node>,
    /// The chain with more points comes first.
    chains: [Chain; 2],
}

impl Pair {
    fn length(&self) -> f32 {
        self.chains.iter().map(|chain| chain.length(0, chain.last()) / 2.0).sum()
    }

    fn centre(&self) -> Vec3 {
        self.chains[0].points[0].midpoint(self.chains[1].points[0])
    }

    fn drop(&self, up: Vec3) -> f32 {
        self.chains.iter().map(|chain| up.dot(chain.points[0] - chain.points[chain.last()])).fold(f32::MAX, f32::min)
    }
}

fn pairs(reference: &Reference) -> Vec<Pair> {
    let (count, at) = (reference.children.len(), |node| reference.position(node));
    let (mut lengths, mut next) = (vec![0.0f32; count], vec![None; count]);
    for node in (0..count).rev().map(Id::new) {
        for child in reference.bones_below(node) {
            let length = lengths[child.index()] + at(child).distance(at(node));
            if next[node.index()].is_none() || length > lengths[node.index()] * 1.001 {
                (lengths[node.index()], next[node.index()]) = (length, Some(child));
            }
        }
    }
    let chain = |first| {
        let nodes: Vec<_> =
            std::iter::successors(Some(first), |node: &Id<Node>| next[node.index()]).take(LONGEST_CHAIN).collect();
        let points =
            nodes.iter().map(|&node| at(node)).chain(reference.end_by_children(nodes[nodes.len() - 1])).collect();
        Chain { nodes, points }
    };
    let mut pairs = Vec::new();
    for hub in (0..count).map(Id::new).filter(|&hub| reference.bones_below(hub).nth(1).is_some()) {
        let chains = reference.bones_below(hub).take(MOST_BRANCHES).map(chain);
        let mut chains: Vec<_> = chains.filter(|chain| chain.nodes.len() > 1).collect();
        chains.sort_by_key(|chain| std::cmp::Reverse(chain.points.len()));
        let all = chains.iter().enumerate().flat_map(|(first, a)| chains[first + 1..].iter().map(move |b| [a, b]));
        for [a, b] in all {
            let slack = 0.02 * a.length(0, a.last());
            let agree = |x: f32, y: f32| (x - y).abs() <= 0.12 * x.max(y) + slack;
            // Exporters shift an odd joint by more than its bone allows, so the first joints get more room.
            let starts_alike = (a.points[0].distance(at(hub)) - b.points[0].distance(at(hub))).abs() <= 12.0 * slack;
            let is_mirrored =
                (0..b.last().min(3)).all(|bone| agree(a.length(bone, bone + 1), b.length(bone, bone + 1)));
            if starts_alike && is_mirrored && a.points[b.last()].distance(b.points[b.last()]) > slack {
                pairs.push(Pair { hub, chains: [a.clone(), b.clone()] });
            }
        }
    }
    pairs
}

/// The indices of the hip, the knee and the ankle in `chain`.
fn leg_joints(chain: &Chain, up: Vec3) -> [usize; 3] {
    let (last, bone) = (chain.last(), |at: usize| chain.points[at + 1] - chain.points[at]);
    let is_pelvis =
        |&at: &usize| degrees_between(bone(at), -up) > 40.0 || bone(at).length() < 0.12 * chain.length(0, last);
    let hip = (0..last.saturating_sub(2)).take_while(is_pelvis).count();
    let drop =
        |at: usize| up.dot(chain.points[hip] - chain.points[at]) / up.dot(chain.points[hip] - chain.points[last]);
    let is_ankle = |&at: &usize| drop(at) > 0.85 || (drop(at) > 0.6 && degrees_between(bone(at - 1), bone(at)) > 35.0);
    let ankle = (hip + 2..last).find(is_ankle).unwrap_or(last);
    chain.middle(hip, ankle).map_or([hip, hip + 1, hip + 2], |knee| [hip, knee, ankle])
}

/// The indices of the shoulder, the elbow and the wrist in the pair's first chain: those with the most human proportions.
fn arm_joints(reference: &Reference, pair: &Pair) -> [usize; 3] {
    let [chain, other] = &pair.chains;
    let has_fingers = |node: Id<Node>| {
        let children = reference.bones_below(node);
        children.clone().count() > 2 || children.filter(|&finger| reference.bones_below(finger).count() > 0).count() > 1
    };
    let hand = (2..chain.nodes.len()).find(|&at| has_fingers(chain.nodes[at]));
    let wrists =
        |shoulder: usize| (shoulder + 2..=chain.last()).filter(move |&wrist| hand.is_none_or(|hand| hand == wrist));
    let options = (0..2).flat_map(|shoulder| wrists(shoulder).map(move |wrist| (shoulder, wrist)));
    let cost = |&[shoulder, elbow, wrist]: &[usize; 3]| {
        let (upper, lower) = (chain.length(shoulder, elbow), chain.length(elbow, wrist));
        // A human shoulder is about a third of the arm's length from the middle, and a hand is a third as long as it.
        let half_width = chain.points[shoulder].distance(other.points[shoulder]) / 2.0 + 1e-3 * upper;
        let beyond = chain.length(wrist, chain.last()) / (upper + lower);
        // A sharp bend is where a tool is held.
        let bend =
            degrees_between(chain.points[elbow] - chain.points[shoulder], chain.points[wrist] - chain.points[elbow]);
        (upper / lower).ln().abs()
            + (bend - 50.0).max(0.0) / 25.0
            + 0.5 * (3.0 * half_width / (upper + lower)).ln().abs()
            + 0.15 * (wrist - shoulder - 2) as f32
            + 2.0 * (beyond - 0.45).max(0.0)
    };
    let joints = options.filter_map(|(shoulder, wrist)| Some([shoulder, chain.middle(shoulder, wrist)?, wrist]));
    let best = joints.filter(|joints| cost(joints).is_finite()).min_by(|a, b| cost(a).total_cmp(&cost(b)));
    let [shoulder, elbow, wrist] = best.unwrap_or([0, 1, 2]);
    // Fingers that hang on the forearm are no hand.
    let is_finger = chain.nodes.get(wrist - 1).is_some_and(|&node| reference.bones_below(node).count() > 2);
    [shoulder, elbow, if is_finger { LONGEST_CHAIN } else { wrist }]
}

/// The left arm, the right arm, the left leg and the right leg of a skeleton that stands along `up`.
pub(super) fn limbs(reference: &Reference, labels: &[Label], up: Vec3) -> Option<[Limb; 4]> {
    let pairs = pairs(reference);
    let standing = pairs.iter().filter(|pair| pair.drop(up) > 0.5 * pair.length());
    let lowest = |pair: &Pair| up.dot(pair.centre()) - pair.drop(up);
    let longest = standing.clone().map(|pair| pair.drop(up)).fold(0.0, f32::max);
    let legs = standing.filter(|pair| pair.drop(up) > 0.4 * longest).min_by(|a, b| lowest(a).total_cmp(&lowest(b)))?;
    let is_above = |pair: &&Pair| {
        let spine = pair.centre() - legs.centre();
        let is_on_leg = legs.chains.iter().any(|leg| reference.is_within(pair.hub, leg.nodes[0]));
        !is_on_leg && up.dot(spine) > 0.15 * legs.drop(up) && degrees_between(spine, up) < 50.0
    };
    let longest = pairs.iter().filter(is_above).map(Pair::length).fold(0.0, f32::max);
    let long = pairs.iter().filter(is_above).filter(|pair| pair.length() >= 0.5 * longest);
    // Ears and pigtails hang on a bone that comes after the arms' own.
    let is_first =
        |pair: &&Pair| !long.clone().any(|other| other.hub != pair.hub && reference.is_within(pair.hub, other.hub));
    let arms = long.clone().filter(is_first).max_by(|a, b| a.length().total_cmp(&b.length()))?;

    let is_wing = |&node: &Id<Node>| {
        reference.scene()[node].name.as_deref().is_some_and(|name| words(name).contains(&"wing".into()))
    };
    if arms.length() > 3.5 * legs.length() || arms.chains[0].nodes.iter().any(is_wing) {
        return None;
    }
    let (arm, leg) = (arm_joints(reference, arms), leg_joints(&legs.chains[0], up));
    let left = up.cross(forward(reference, legs, leg, up));
    let mut limbs = [Limb::default(); 4];
    for ((pair, joints), found) in [(arms, arm), (legs, leg)].into_iter().zip(limbs.chunks_exact_mut(2)) {
        let [a, b] = &pair.chains;
        let by_place = usize::from(left.dot(a.points[1] - b.points[1]) < 0.0);
        let side = a.nodes.iter().find_map(|node| labels[node.index()].side).unwrap_or(by_place);
        (found[side], found[1 - side]) = (a.limb(joints), b.limb(joints));
    }
    // An IK rig has its feet elsewhere in the hierarchy, at the ends of the legs.
    for limb in limbs[2..].iter_mut().filter(|limb| limb.end.is_none()) {
        let Some(ankle) = limb.lower.and_then(|lower| reference.end_by_children(lower)) else { continue };
        let is_foot = |node: &Id<Node>| {
            reference.is_weighted[node.index()] && reference.position(*node).distance(ankle) < 0.1 * legs.length()
        };
        limb.end = (0..labels.len()).map(Id::new).find(is_foot);
    }
    limbs.iter().all(|limb| limb.lower.is_some()).then_some(limbs)
}

/// The direction that a skeleton faces: that of its toes, or else the side of its hips that is nearer to the model's front.
fn forward(reference: &Reference, legs: &Pair, [_, _, ankle]: [usize; 3], up: Vec3) -> Vec3 {
    let [a, b] = &legs.chains;
    let across = (a.points[1] - b.points[1]).cross(up).normalize_or_zero();
    let foot =
        |chain: &Chain| chain.points.get(ankle).map_or(0.0, |&ankle| across.dot(chain.points[chain.last()] - ankle));
    let front = Vec3::new(0.1, -0.5, if reference.scene().faces_minus_z() { -1.0 } else { 1.0 });
    let toes = foot(a) + foot(b);
    across * if toes.abs() > 0.05 * legs.length() { toes.signum() } else { nearest_axis(across).dot(front).signum() }
}
