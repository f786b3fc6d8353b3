//! Finds the human bones of a skeleton.

use glam::Vec3;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::body::{ARMS, Body, Finder, LEGS, Limb};
use super::geometry::degrees_between;
use super::reference::Reference;
use super::shape;
use crate::{Id, Node, Scene};

/// The nodes of a skeleton that are the bones of a human.
///
/// Bones have the names of VRM 1.0, such as `hips` and `leftUpperArm`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Humanoid {
    /// The name and the node of each bone that the skeleton has.
    pub bones: Vec<(String, Id<Node>)>,
}

impl Humanoid {
    /// The human bones of `scene`, or `None` if it is no humanoid. They come from a VRM's table, or else from the names
    /// of the nodes, or else from the shape of the skeleton.
    pub fn of(scene: &Scene) -> Option<Self> {
        Self::of_reference(&Reference::new(scene))
    }

    /// The node of the bone called `name`.
    pub fn bone(&self, name: &str) -> Option<Id<Node>> {
        self.bones.iter().find(|(known, _)| known == name).map(|&(_, node)| node)
    }

    pub(super) fn of_reference(reference: &Reference) -> Option<Self> {
        Self::of_vrm(reference.scene()).or_else(|| recognise(reference).map(Self::from_body))
    }

    pub(super) fn from_body(mut body: Body) -> Self {
        Self { bones: body.slots().into_iter().filter_map(|(name, slot)| Some((name, (*slot)?))).collect() }
    }

    pub(super) fn body(&self) -> Body {
        let mut body = Body::default();
        body.slots().into_iter().for_each(|(name, slot)| *slot = self.bone(&name));
        body
    }

    fn of_vrm(scene: &Scene) -> Option<Self> {
        let extension = |wanted| scene.metadata.extensions().find(|(name, _)| *name == wanted);
        let json: Value = serde_json::from_str(extension("VRMC_vrm").or_else(|| extension("VRM"))?.1).ok()?;
        let nodes: FxHashMap<_, _> =
            scene.all::<Node>().filter_map(|(id, node)| Some((u64::from(node.file_index?), id))).collect();
        let bone = |name: String, entry: &Value| Some((name, *nodes.get(&entry["node"].as_u64()?)?));
        // Version 1.0 has an object with a member for each bone, and 0.x an array with other names for the thumbs.
        let renamed =
            |name: &str| name.replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal");
        let bones = match &json["humanoid"]["humanBones"] {
            Value::Object(members) => members.iter().filter_map(|(name, entry)| bone(name.clone(), entry)).collect(),
            Value::Array(items) => {
                items.iter().filter_map(|entry| bone(renamed(entry["bone"].as_str()?), entry)).collect()
            }
            _ => return None,
        };
        Some(Self { bones })
    }
}

fn recognise(reference: &Reference) -> Option<Body> {
    let finder = Finder::new(reference);
    let named = finder.limbs();
    let by_shape = || {
        // A motion file's rest pose need not look like a body, but its frames do.
        let moving = || {
            let mut moving = reference.clone();
            moving.pose = reference.first_frame().filter(|_| !reference.is_bind)?;
            Some(moving)
        };
        let upright = |reference: &Reference, up| shape::limbs(reference, &finder.labels, up);
        upright(reference, Vec3::Y).or_else(|| upright(&moving()?, Vec3::Y))
    };
    let is_complete = named.iter().all(|limb| limb.lower.is_some());
    let limbs = if is_complete { named } else { by_shape().unwrap_or(named) };
    let mut body = finder.body(limbs)?;
    let is_biped = match body.roots(LEGS) {
        None => body.head.is_some() && body.limbs[ARMS[0]].lower.is_none(),
        Some(_) => !reference.is_bind || is_upright(reference, &body),
    };
    if reference.is_bind && has_toes_behind(reference, &body) {
        body.swap_sides();
    }
    is_biped.then_some(body)
}

/// Whether the legs continue the spine. Those of an animal on four legs stand across it.
fn is_upright(reference: &Reference, body: &Body) -> bool {
    let sum =
        |nodes: [Option<Id<Node>>; 2]| nodes.into_iter().flatten().map(|node| reference.position(node)).sum::<Vec3>();
    let [shoulders, hips] = [ARMS, LEGS].map(|pair| sum(pair.map(|limb| body.limbs[limb].upper)));
    let end = |limb: usize| {
        let Limb { upper, lower, end } = body.limbs[limb];
        end.or(lower).map(|node| reference.position(node)).or_else(|| reference.end_by_children(upper?))
    };
    end(LEGS[0])
        .zip(end(LEGS[1]))
        .is_none_or(|(left, right)| degrees_between(shoulders - hips, hips - left - right) < 55.0)
}

/// Whether left and right are named the wrong way round, as they are in a mirrored model.
fn has_toes_behind(reference: &Reference, body: &Body) -> bool {
    let (Some(arms), Some(legs)) = (body.roots(ARMS), body.roots(LEGS)) else { return false };
    let ([left_arm, right_arm], [left, right]) =
        (arms.map(|node| reference.position(node)), legs.map(|node| reference.position(node)));
    let forward = (left - right).cross(left_arm + right_arm - left - right);
    (0..2).all(|side| {
        let foot = body.limbs[LEGS[side]].end.zip(body.toes[side]);
        foot.is_some_and(|(foot, toes)| {
            degrees_between(reference.position(toes) - reference.position(foot), forward) > 115.0
        })
    })
}
