//! Which bone of a motion drives which bone of a character, and the JSON form of that.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::body::{ARMS, Body};
use super::humanoid::Humanoid;
use super::names::namesakes;
use super::reference::Reference;
use crate::{Error, Id, Node, Scene, codes};

const SIDES: [&str; 2] = ["motion", "character"];

/// Pairs the bones of a motion's skeleton with those of a character.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BoneMap {
    /// The human bones of the motion, and those of the character, if both are humanoids.
    pub humanoids: Option<[Humanoid; 2]>,
    /// The further pairs of a node of the motion and a node of the character.
    pub others: Vec<[Id<Node>; 2]>,
}

impl BoneMap {
    /// Finds the human bones of both skeletons, and pairs all other nodes by name.
    pub fn new(motion: &Scene, character: &Scene) -> Self {
        let references = [motion, character].map(Reference::new);
        let twins = namesakes(motion, character);
        let found =
            references.each_ref().map(|reference| Some(Humanoid::of_reference(reference)?.body()).filter(is_usable));
        let bodies = match found {
            [own, Some(body)] => {
                let borrowed = borrowed(&body, own.as_ref(), &namesakes(character, motion), &references[0]);
                borrowed.or(own).map(|own| [own, body])
            }
            [Some(body), None] if !references[1].is_bind => {
                borrowed(&body, None, &twins, &references[1]).map(|other| [body, other])
            }
            _ => None,
        };
        let mut others: Vec<_> =
            twins.iter().enumerate().filter_map(|(node, twin)| Some([Id::new(node), (*twin)?])).collect();
        if let Some(bodies) = &bodies {
            // Names such as Bone.004 mean nothing, so a pair must hang on the same part of both bodies.
            let parts = [0, 1].map(|side| nearest_parts(references[side].scene(), &bodies[side]));
            let roles = bodies.each_ref().map(Body::nodes);
            let is_free = |side: usize, node: Id<Node>| !roles[side].contains(&Some(node));
            others.retain(|&[a, b]| is_free(0, a) && is_free(1, b) && parts[0][a.index()] == parts[1][b.index()]);
        }
        Self { humanoids: bodies.map(|bodies| bodies.map(Humanoid::from_body)), others }
    }

    /// Every pair of nodes, with those of the human bones first.
    pub fn pairs(&self) -> impl Iterator<Item = [Id<Node>; 2]> {
        let human = self.humanoids.iter().flat_map(|[motion, character]| {
            motion.bones.iter().filter_map(|(name, node)| Some([*node, character.bone(name)?]))
        });
        human.chain(self.others.iter().copied())
    }

    /// The map as JSON with a line for each bone. A node is given by its name, or by its index if that name is not unique.
    pub fn to_json(&self, motion: &Scene, character: &Scene) -> String {
        let named = |scene: &Scene, node: Option<Id<Node>>| match node.map(|node| (node, &scene[node].name)) {
            Some((_, Some(name))) if nodes_called(scene, name).count() == 1 => json!(name),
            Some((node, _)) => json!(file_index(scene, node)),
            None => Value::Null,
        };
        let fields = |a, b| format!("\"motion\": {}, \"character\": {}", named(motion, a), named(character, b));
        let mut human = Vec::new();
        if let Some([a, b]) = &self.humanoids {
            let is_listed =
                |name: &str| a.bone(name).or(b.bone(name)).is_some() || name.ends_with("UpperArm") || name == "hips";
            for (name, _) in Body::default().slots().into_iter().filter(|(name, _)| is_listed(name)) {
                human.push(format!("\n    {{\"bone\": \"{name}\", {}}}", fields(a.bone(&name), b.bone(&name))));
            }
        }
        let others: Vec<_> =
            self.others.iter().map(|&[a, b]| format!("\n    {{{}}}", fields(Some(a), Some(b)))).collect();
        format!(
            "{{\n  \"version\": 1,\n  \"humanoid\": [{}\n  ],\n  \"others\": [{}\n  ]\n}}\n",
            human.join(","),
            others.join(",")
        )
    }

    /// Reads what [`BoneMap::to_json`] wrote, perhaps after it was edited.
    pub fn from_json(json: &str, motion: &Scene, character: &Scene) -> Result<Self, Error> {
        let json: Value = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|cause| Error::new(format!("is not valid JSON: {cause}")))?;
        let is_known = |key: &String| ["version", "humanoid", "others"].contains(&&**key);
        if !json.as_object().is_some_and(|members| members.keys().all(is_known))
            || json.get("version").is_some_and(|version| version != 1)
        {
            return Err(Error::new("expected an object with the version 1, and the lists \"humanoid\" and \"others\""));
        }
        let (mut humanoids, mut others, mut used) = (<[Humanoid; 2]>::default(), Vec::new(), FxHashSet::default());
        let mut unused_names: Vec<_> = Body::default().slots().into_iter().map(|(name, _)| name).collect();
        for list in ["humanoid", "others"].into_iter().filter(|list| !json[list].is_null()) {
            let entries = json[list].as_array().ok_or_else(|| Error::new("expected a list").at(list))?;
            let mut read = |entry: &Value| {
                let node = |side: usize, scene| {
                    find_node(scene, entry.get(SIDES[side])).map_err(|error| error.at(SIDES[side]))
                };
                let nodes = [node(0, motion)?, node(1, character)?];
                if nodes[1].is_some_and(|node| !used.insert(node)) {
                    return Err(Error::new(format!("{} is in the map twice", entry["character"])));
                }
                if list == "others" {
                    others.extend(nodes[0].zip(nodes[1]).map(<[_; 2]>::from));
                    return Ok(());
                }
                let Some(at) = unused_names.iter().position(|name| entry["bone"] == **name) else {
                    let expected = "a bone's name in VRM 1.0 that is not yet in the map, such as \"leftUpperArm\"";
                    return Err(Error::new(format!("expected {expected}, and found {}", entry["bone"])).at("bone"));
                };
                let name = unused_names.swap_remove(at);
                humanoids
                    .iter_mut()
                    .zip(nodes)
                    .for_each(|(humanoid, node)| humanoid.bones.extend(node.map(|node| (name.clone(), node))));
                Ok(())
            };
            for (index, entry) in entries.iter().enumerate() {
                read(entry).map_err(|error| error.at(format!("{list}[{index}]")))?;
            }
        }
        let map = Self {
            humanoids: humanoids.iter().any(|humanoid| !humanoid.bones.is_empty()).then_some(humanoids),
            others,
        };
        map.validate(motion, character).map(|()| map)
    }

    /// Fails if a node does not exist, or if a humanoid lacks the bones that give its orientation.
    pub(super) fn validate(&self, motion: &Scene, character: &Scene) -> Result<(), Error> {
        for (side, scene) in [motion, character].into_iter().enumerate() {
            let humanoid = self.humanoids.as_ref().map(|humanoids| &humanoids[side]);
            let mut nodes = humanoid
                .iter()
                .flat_map(|humanoid| &humanoid.bones)
                .map(|(_, node)| *node)
                .chain(self.others.iter().map(|pair| pair[side]));
            let fault = if nodes.any(|node| scene.get(node).is_none()) {
                "has a node that does not exist"
            } else if humanoid.is_some_and(|humanoid| !is_usable(&humanoid.body())) {
                "needs at least hips, leftUpperArm and rightUpperArm"
            } else {
                continue;
            };
            return Err(Error::new(format!("the {} of the bone map {fault}", SIDES[side]))
                .with_code(codes::SKELETONS_UNMATCHED));
        }
        Ok(())
    }
}

fn is_usable(body: &Body) -> bool {
    body.hips.is_some() && body.roots(ARMS).is_some()
}

/// `body` with each node replaced by its twin in `reference`, if all limbs have twins and those agree with `own`, which
/// is what was found there. Two files of one rig then get the same bones.
fn borrowed(body: &Body, own: Option<&Body>, twins: &[Option<Id<Node>>], reference: &Reference) -> Option<Body> {
    let (mut found, fallbacks) = (body.clone(), own.map(Body::nodes));
    found.slots().into_iter().for_each(|(_, slot)| *slot = slot.and_then(|node| twins[node.index()]));
    let hips = found.hips?;
    let agrees = |limb: usize| {
        let (twin, original) = (found.limbs[limb], body.limbs[limb]);
        let is_chain = || {
            twin.upper.is_none_or(|upper| {
                reference.is_within(upper, hips) && twin.lower.is_none_or(|lower| reference.is_within(lower, upper))
            })
        };
        twin.upper.is_some() == original.upper.is_some()
            && twin.lower.is_some() == original.lower.is_some()
            && own
                .map_or_else(is_chain, |own| (own.limbs[limb].upper, own.limbs[limb].lower) == (twin.upper, twin.lower))
    };
    if !(0..4).all(agrees) || found.spine.iter().flatten().count() != body.spine.iter().flatten().count() {
        return None;
    }
    let taken = found.nodes();
    for ((_, slot), fallback) in found.slots().into_iter().zip(fallbacks.into_iter().flatten()) {
        *slot = slot.or(fallback.filter(|_| !taken.contains(&fallback)));
    }
    // The two spines may differ in length, so one that was found is kept.
    own.into_iter().filter(|own| own.hips == Some(hips)).for_each(|own| found.spine = own.spine);
    Some(found)
}

/// For each node, the index of the nearest human bone at or above it. All of the spine counts as one.
fn nearest_parts(scene: &Scene, body: &Body) -> Vec<Option<usize>> {
    let mut parts = vec![None; scene.nodes.len()];
    for (part, node) in body.nodes().into_iter().enumerate() {
        node.into_iter()
            .for_each(|node| parts[node.index()] = Some(if body.spine.contains(&Some(node)) { 1 } else { part }));
    }
    for (index, node) in scene.nodes.iter().enumerate() {
        parts[index] = parts[index].or_else(|| parts[node.parent?.index()]);
    }
    parts
}

fn file_index(scene: &Scene, node: Id<Node>) -> u64 {
    scene[node].file_index.map_or(node.index() as u64, u64::from)
}

fn nodes_called<'a>(scene: &'a Scene, name: &'a str) -> impl Iterator<Item = Id<Node>> {
    scene.all::<Node>().filter(move |(_, node)| node.name.as_deref() == Some(name)).map(|(id, _)| id)
}

fn find_node(scene: &Scene, given: Option<&Value>) -> Result<Option<Id<Node>>, Error> {
    let found = match given {
        Some(Value::Null) => return Ok(None),
        Some(Value::String(name)) => nodes_called(scene, name).min_by_key(|&node| scene[node].mesh.is_some()),
        Some(Value::Number(index)) => {
            (0..scene.nodes.len()).map(Id::new).find(|&id| index.as_u64() == Some(file_index(scene, id)))
        }
        _ => return Err(Error::new("expected a node's name, its index or null")),
    };
    found.map(Some).ok_or_else(|| Error::new(format!("there is no node {}", given.unwrap_or(&Value::Null))))
}
