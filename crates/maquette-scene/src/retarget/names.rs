//! What the names of bones and clips say.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::{Id, Node, Scene};

/// Words that mark a bone as an end marker, an IK control or an attachment point. Such a bone deforms nothing.
const CONTROL_WORDS: [&str; 19] = [
    "end",
    "nub",
    "tip",
    "site",
    "ik",
    "fk",
    "pole",
    "target",
    "ctrl",
    "ctl",
    "control",
    "mch",
    "org",
    "tweak",
    "slot",
    "socket",
    "handslot",
    "helper",
    "footsteps",
];
const TWIST_WORDS: [&str; 2] = ["twist", "roll"];
/// Words that say nothing about which part of the body a bone is.
const FILLER_WORDS: [&str; 11] =
    ["joint", "jnt", "jt", "bone", "bn", "bind", "bend", "def", "proximal", "intermediate", "distal"];

pub(super) const FINGER_WORDS: [&[&str]; 5] =
    [&["thumb", "thumbmetacarpal"], &["index"], &["middle", "mid"], &["ring"], &["pinky", "little", "pinkie"]];
/// The names of the parts other than fingers, without separators.
const PART_WORDS: [&str; 43] = [
    "hips", "pelvis", "hip", "spine", "neck", "head", "clavicle", "collar", "shoulder", "upperarm", "uparm",
    "armupper", "humerus", "shldr", "arm", "forearm", "lowerarm", "armlower", "lowarm", "elbow", "radius", "wrist",
    "hand", "fist", "upperleg", "upleg", "legupper", "thigh", "femur", "leg", "lowerleg", "leglower", "lowleg", "shin",
    "calf", "knee", "tibia", "ankle", "foot", "toebase", "toes", "toe", "ball",
];

/// The words of a name in lower case, without a namespace such as `mixamorig:` or `Armature|`. A word ends at
/// punctuation, before a capital that starts another, and between letters and digits.
pub(crate) fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.rsplit([':', '|']).next().unwrap_or(name).chars().take(200).collect();
    let mut spaced = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let (before, after) = (letters[at.saturating_sub(1)], letters.get(at + 1));
        let starts_word = letter.is_uppercase() && (before.is_lowercase() || after.is_some_and(|c| c.is_lowercase()));
        spaced.extend((starts_word || letter.is_numeric() != before.is_numeric()).then_some(' '));
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn has_word(name: Option<&str>, known: &[&str]) -> bool {
    name.is_some_and(|name| words(name).iter().any(|word| known.contains(&&**word)))
}

/// Whether the name is that of an end marker, an IK control or an attachment point.
pub(crate) fn is_control(name: Option<&str>) -> bool {
    has_word(name, &CONTROL_WORDS)
}

/// Whether the name is that of a bone which spreads a limb's twist.
pub(crate) fn is_twist(name: Option<&str>) -> bool {
    has_word(name, &TWIST_WORDS)
}

/// Whether a clip's name is an exporter's default, which does not describe the motion.
pub(crate) fn is_placeholder(name: &str) -> bool {
    let name = name.to_lowercase();
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || " ._".contains(c));
    name.contains("mixamo.com")
        || ["", "take", "unreal take", "scene", "anim", "animation", "animstack"].contains(&stem)
}

/// What a bone's name says about its place in a body.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Label {
    /// 0 for left and 1 for right.
    pub side: Option<usize>,
    /// One of [`PART_WORDS`], or the first word of a finger in [`FINGER_WORDS`].
    pub part: Option<&'static str>,
    /// The last number in the name.
    pub number: Option<u32>,
}

fn known_part(text: &str) -> Option<&'static str> {
    let text = text.strip_suffix("finger").unwrap_or(text);
    let finger = FINGER_WORDS.iter().find(|spellings| spellings.contains(&text)).map(|spellings| spellings[0]);
    finger.or_else(|| PART_WORDS.iter().copied().find(|part| *part == text))
}

impl Label {
    /// The part is at the end of the name, so that a character's or an exporter's prefix does not matter.
    pub fn of(name: &str) -> Self {
        let (all, mut label, mut kept) = (words(name), Self::default(), Vec::new());
        for (at, word) in all.iter().enumerate() {
            match &**word {
                "left" | "l" => label.side = Some(0),
                "right" | "r" => label.side = Some(1),
                word if FILLER_WORDS.contains(&word) => {}
                word if word.starts_with(|c: char| c.is_ascii_digit()) => label.number = word.parse().ok(),
                // A Biped numbers its fingers from the thumb, and a second digit counts their joints.
                "finger" if let Some(digit @ b'0'..=b'4') = all.get(at + 1).and_then(|next| next.bytes().next()) => {
                    kept.push(FINGER_WORDS[usize::from(digit - b'0')][0]);
                }
                word => kept.push(word),
            }
        }
        if is_control(Some(name)) || is_twist(Some(name)) {
            return label;
        }
        for ending in (kept.len().saturating_sub(3)..kept.len()).map(|first| kept[first..].concat()) {
            let prefixed = [("left", 0), ("right", 1), ("l", 0), ("r", 1)].into_iter();
            let mut sided =
                prefixed.filter_map(|(prefix, side)| Some((known_part(ending.strip_prefix(prefix)?)?, side)));
            if let Some(part) = known_part(&ending) {
                return Self { part: Some(part), ..label };
            } else if let Some((part, side)) = sided.next() {
                return Self { part: Some(part), side: Some(side), ..label };
            }
        }
        label
    }
}

/// A name without the prefixes that exporters add, so that `mixamorig9:Hips`, `mixamorigHips` and `Armature|hips` are
/// equal.
fn bare_name(name: &str) -> String {
    let name = name.rsplit([':', '|']).next().unwrap_or(name).to_lowercase();
    let bare = name.strip_prefix("mixamorig").map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    bare.unwrap_or(&name).chars().filter(|c| c.is_alphanumeric()).collect()
}

/// For each node of `from`, the node of `to` with the same name, or else the same bare name. Nodes that share a name
/// pair off in order, and those without a mesh come first, since a rigid part is often named after its bone.
pub(super) fn namesakes(from: &Scene, to: &Scene) -> Vec<Option<Id<Node>>> {
    let (mut matches, mut taken) = (vec![None; from.nodes.len()], vec![false; to.nodes.len()]);
    let bones_first = |scene: &'_ Scene| {
        let mut ids: Vec<Id<Node>> = (0..scene.nodes.len()).map(Id::new).collect();
        ids.sort_by_key(|&id| scene[id].mesh.is_some());
        ids
    };
    for simplify in [str::to_owned, bare_name] {
        let key = |node: &Node| node.name.as_deref().map(simplify).filter(|name| !name.is_empty());
        let mut free = FxHashMap::<String, VecDeque<Id<Node>>>::default();
        for id in bones_first(to).into_iter().filter(|id| !taken[id.index()]) {
            key(&to[id]).into_iter().for_each(|name| free.entry(name).or_default().push_back(id));
        }
        for id in bones_first(from) {
            let found = &mut matches[id.index()];
            *found = found.or_else(|| free.get_mut(&key(&from[id])?)?.pop_front());
            found.iter().for_each(|id: &Id<Node>| taken[id.index()] = true);
        }
    }
    matches
}
