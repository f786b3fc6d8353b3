//! Binds meshes to skeletons: the joints and weights of points, and the inverse bind matrices.

use std::collections::hash_map::Entry;

use glam::{DAffine3, DMat4};
use maquette_scene::{Error, Id, Node, Skin, Stream, codes};
use rustc_hash::FxHashMap;

use super::primvars::{owner, stated_interpolation};
use super::reader::Reader;
use super::skeleton::index_by_name;
use crate::formats::mesh::vertices::allocate;
use crate::formats::usd::layer::{Field, Value};
use crate::formats::usd::stage::Prim;
use crate::limits::Budget;

const INDICES: &str = "primvars:skel:jointIndices";
const WEIGHTS: &str = "primvars:skel:jointWeights";

/// The most joints that move one point. Further ones are negligible, and would enlarge every vertex of the mesh.
const MOST_WEIGHTS: usize = 64;

/// Four of the skeleton's joints for each point, and their weights.
pub(super) struct InfluenceSet {
    pub joints: Vec<[u16; 4]>,
    pub weights: Vec<[f32; 4]>,
}

/// A skeleton prim's id, and the point instance that it is a part of.
type SkeletonKey = (usize, Option<Id<Node>>);

/// A mesh may come before its skeleton, so skins are made after all nodes.
#[derive(Default)]
pub(super) struct Skins<'s> {
    joints: FxHashMap<SkeletonKey, Vec<Id<Node>>>,
    deferred: Vec<(Prim<'s>, Id<Node>, Option<Id<Node>>)>,
}

impl<'s> Skins<'s> {
    pub fn add_skeleton(&mut self, prim: Prim, instance: Option<Id<Node>>, joints: Vec<Id<Node>>) {
        self.joints.insert((prim.id, instance), joints);
    }

    pub fn defer(&mut self, prim: Prim<'s>, node: Id<Node>, instance: Option<Id<Node>>) {
        self.deferred.push((prim, node, instance));
    }
}

/// The skeleton that `prim` is bound to. USD deforms only what lies below a `SkelRoot`.
pub(super) fn skeleton_of(prim: Prim<'_>) -> Option<Prim<'_>> {
    let skeleton = prim.inherited_target("skel:skeleton").filter(|skeleton| skeleton.type_name() == "Skeleton")?;
    if !prim.ancestry().any(|above| above.type_name() == "SkelRoot") {
        prim.not_carried("a binding to a skeleton was ignored, as it is in USD, because no SkelRoot holds the prim");
        return None;
    }
    Some(skeleton)
}

/// The influences on each of the `count` points of `prim`, largest first and with a sum of one.
pub(super) fn influences(
    prim: Prim,
    skeleton: Prim,
    count: usize,
    budget: &Budget,
) -> Result<Vec<InfluenceSet>, Error> {
    let arrays = [INDICES, WEIGHTS].map(|name| owner(prim, name).and_then(|owner| Some((owner, owner.numbers(name)?))));
    let [Some((owner, indices)), Some((_, weights))] = arrays else { return Ok(Vec::new()) };
    let stated_size = owner.property_field(INDICES, Field::ElementSize).and_then(Value::number);
    let size = stated_size.map_or(1, |size| (size as usize).max(1));
    let is_rigid = matches!(stated_interpolation(owner, INDICES), None | Some("constant"));
    let needed = size.saturating_mul(if is_rigid { 1 } else { count });
    if indices.len().min(weights.len()) < needed {
        let (indices, weights) = (indices.len(), weights.len());
        prim.not_carried(format!(
            "its skin was left out: it has {indices} joint indices and {weights} weights, and needs {needed}"
        ));
        return Ok(Vec::new());
    }
    let joints = skeleton.texts("joints").unwrap_or_default();
    if joints.len() > 1 << 16 {
        let message = format!("its skeleton has {} joints; at most 65536 can be stored", joints.len());
        return Err(Error::new(message).with_code(codes::LIMIT_EXCEEDED));
    }
    // A mesh may number the joints in an order of its own.
    let own = prim.ancestry().find_map(|prim| prim.texts("skel:joints"));
    budget
        .spend(32 * (joints.len() + own.map_or(0, <[_]>::len)) as u64 + 8 * indices.len().max(weights.len()) as u64)?;
    let in_skeleton: Vec<Option<usize>> = match (own, index_by_name(joints)) {
        (Some(own), by_name) => own.iter().map(|name| by_name.get(&**name).copied()).collect(),
        (None, _) => (0..joints.len()).map(Some).collect(),
    };

    let (indices, weights) = (indices.indices(), weights.floats());
    let (mut sets, mut pulls, mut has_strays) = (Vec::<InfluenceSet>::new(), Vec::<(usize, f32)>::new(), false);
    for point in 0..count {
        if point == 0 || !is_rigid {
            pulls.clear();
            for at in (point * size..(point + 1) * size).filter(|&at| weights[at] > 0.0 && weights[at].is_finite()) {
                let joint = in_skeleton.get(indices[at] as usize).copied().flatten();
                has_strays |= joint.is_none();
                pulls.extend(joint.map(|joint| (joint, weights[at])));
            }
            keep_largest(&mut pulls);
        }
        let total: f32 = pulls.iter().map(|(_, weight)| weight).sum();
        for (slot, &(joint, weight)) in pulls.iter().enumerate() {
            if sets.len() == slot / 4 {
                sets.push(InfluenceSet { joints: allocate(count, budget)?, weights: allocate(count, budget)? });
            }
            let set = &mut sets[slot / 4];
            (set.joints[point][slot % 4], set.weights[point][slot % 4]) = (joint as u16, weight / total);
        }
    }
    if has_strays {
        prim.not_carried("weights for joints that the skeleton does not have were left out");
    }
    Ok(sets)
}

pub(super) fn uses_dual_quaternions(prim: Prim) -> bool {
    prim.ancestry().find_map(|prim| prim.text("primvars:skel:skinningMethod")) == Some("dualQuaternion")
}

/// Merges the weights of equal joints, and sorts them in descending order.
fn keep_largest(pulls: &mut Vec<(usize, f32)>) {
    pulls.sort_unstable_by_key(|(joint, _)| *joint);
    pulls.dedup_by(|later, kept| {
        kept.1 += if later.0 == kept.0 { later.1 } else { 0.0 };
        later.0 == kept.0
    });
    pulls.sort_by(|a, b| b.1.total_cmp(&a.1));
    pulls.truncate(MOST_WEIGHTS);
}

impl Skins<'_> {
    pub fn bind(self, reader: &mut Reader) -> Result<(), Error> {
        let mut known = FxHashMap::default();
        for (prim, node, instance) in self.deferred {
            let found =
                skeleton_of(prim).and_then(|skeleton| Some((skeleton, self.joints.get(&(skeleton.id, instance))?)));
            let Some((skeleton, joints)) = found else {
                prim.not_carried("its skin was left out, because its skeleton is not a part of the model");
                continue;
            };
            let stated = prim.ancestry().find_map(|prim| prim.numbers("primvars:skel:geomBindTransform")?.matrix(0));
            let bind_from_mesh = reader.space.matrix(stated.unwrap_or(DMat4::IDENTITY));
            let key = (skeleton.id, instance, bind_from_mesh.to_cols_array().map(f64::to_bits));
            if let Entry::Vacant(slot) = known.entry(key) {
                reader.context.budget.spend(68 * joints.len() as u64)?;
                let binds = skeleton.numbers("bindTransforms");
                if binds.is_none_or(|binds| binds.len() < joints.len()) {
                    skeleton.not_carried("joints that have no bind transform were bound at the origin");
                }
                let inverse_bind = |joint| {
                    let bind_from_joint = binds.and_then(|binds| binds.matrix(joint)).unwrap_or(DMat4::IDENTITY);
                    let joint_from_bind = DAffine3::from_mat4(reader.space.matrix(bind_from_joint)).inverse();
                    (DMat4::from(joint_from_bind) * bind_from_mesh).as_mat4().to_cols_array()
                };
                let mut skin = Skin::default();
                (skin.name, skin.joints) = (Some(skeleton.label()), joints.clone());
                skin.inverse_binds = Some(Stream::from_floats((0..joints.len()).map(inverse_bind).collect()));
                slot.insert(reader.data.add(skin));
            }
            reader.data[node].skin = Some(known[&key]);
        }
        Ok(())
    }
}
