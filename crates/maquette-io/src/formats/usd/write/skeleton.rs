//! Writes one skeleton for all skins, and one animation for its joints and for all morph weights.
//!
//! The skeleton has every joint and every ancestor of one. A USD joint has one bind transform, so a node that two skins
//! bind differently gets an extra joint below it.

use glam::{DAffine3, DMat4, Mat4};
use maquette_scene::{Attribute, Error, Id, Mesh, Node, Pose, Primitive, Scene, Skin};
use rustc_hash::FxHashMap;

use super::author::{Author, Names, Prim, float_array, matrices, tokens};
use super::motion::{Aspect, Motion, codes};
use crate::formats::usd::findings::Findings;
use crate::formats::usd::layer::{Numbers, Scalar, Shape, Value};

/// How a skin's joints lie in the skeleton.
pub(super) struct Binding {
    pub joints: Vec<u32>,
    pub bind_from_mesh: DMat4,
}

#[derive(Default)]
pub(super) struct Skeleton {
    pub prim: Option<Prim>,
    joint_of: Vec<Option<u32>>,
    pub bindings: FxHashMap<Id<Skin>, Binding>,
    /// For a skinned node that has vertices without weights, the joint that moves those with the node.
    pub own_joints: FxHashMap<Id<Node>, u32>,
    /// The name by which the animation knows each morph target of a node.
    pub shape_names: FxHashMap<Id<Node>, Vec<String>>,
}

impl Skeleton {
    pub fn has_joint_for(&self, node: Id<Node>) -> bool {
        self.joint_of.get(node.index()).is_some_and(Option::is_some)
    }
}

pub(super) fn local_matrix(node: &Node) -> DMat4 {
    Mat4::from_cols_array_2d(&node.matrix.as_deref().copied().unwrap_or_else(|| node.transform.to_matrix())).as_dmat4()
}

pub(super) fn is_skinned(scene: &Scene, node: &Node) -> bool {
    node.skin.is_some() && node.mesh.is_some_and(|mesh| !scene[mesh].primitives.is_empty())
}

fn meshes(rest: &Pose) -> impl Iterator<Item = (Id<Node>, &Node, &Mesh)> + Clone {
    let shown = rest.scene().all::<Node>().filter(|(id, _)| rest.is_in_root_set(*id));
    shown.filter_map(|(id, node)| Some((id, node, &rest.scene()[node.mesh?])))
}

pub(super) fn is_needed(rest: &Pose) -> bool {
    meshes(rest).any(|(_, node, mesh)| is_skinned(rest.scene(), node) || !mesh.targets.is_empty())
}

/// Calls `visit` with each vertex, joint and weight of `primitive` that counts in a skin of `joint_count` joints.
pub(super) fn for_each_influence(primitive: &Primitive, joint_count: usize, mut visit: impl FnMut(usize, usize, f32)) {
    for (attribute, joints) in primitive.vertices.iter() {
        let Attribute::Joints(set) = *attribute else { continue };
        let Some(weights) = primitive.vertices.get(&Attribute::Weights(set)) else { continue };
        for (at, (&joint, &weight)) in joints.integers().iter().zip(weights.flat_floats().iter()).enumerate() {
            if weight > 0.0 && weight.is_finite() && (joint as usize) < joint_count {
                visit(at / 4, joint as usize, weight);
            }
        }
    }
}

fn has_unweighted(primitive: &Primitive, joint_count: usize) -> bool {
    let mut is_weighted = vec![false; primitive.vertices.len()];
    for_each_influence(primitive, joint_count, |vertex, _, _| is_weighted[vertex] = true);
    is_weighted.contains(&false)
}

struct Joint {
    path: String,
    rest: DMat4,
    bind: Option<DMat4>,
    children: Names,
    /// The extra joints below it, which have other bind transforms.
    extras: Vec<u32>,
}

#[derive(Default)]
struct Joints {
    all: Vec<Joint>,
    roots: Names,
}

impl Joints {
    fn add(&mut self, parent: Option<u32>, name: &str, rest: DMat4, author: &Author) -> Result<u32, Error> {
        let path = match parent.map(|parent| &mut self.all[parent as usize]) {
            Some(parent) => format!("{}/{}", parent.path, parent.children.unique(name)),
            None => self.roots.unique(name),
        };
        author.budget.spend(1024 + 4 * path.len() as u64)?;
        self.all.push(Joint { path, rest, bind: None, children: Names::default(), extras: Vec::new() });
        Ok(self.all.len() as u32 - 1)
    }

    /// A joint that moves as `joint` does, and has the bind transform `bind`.
    fn bound(&mut self, joint: u32, bind: DMat4, author: &Author) -> Result<u32, Error> {
        const MOST_COMPARED: usize = 64;
        self.all[joint as usize].bind.get_or_insert(bind);
        let is_alike = |other: &u32| {
            let column_fits = |held: DMat4, at| held.col(at).distance(bind.col(at)) <= 1e-5 * bind.col(at).length();
            self.all[*other as usize].bind.is_some_and(|held| (0..4).all(|at| column_fits(held, at)))
        };
        let extras = self.all[joint as usize].extras.iter().copied().take(MOST_COMPARED);
        if let Some(known) = [joint].into_iter().chain(extras).find(is_alike) {
            return Ok(known);
        }
        let extra = self.add(Some(joint), "bind", DMat4::IDENTITY, author)?;
        self.all[extra as usize].bind = Some(bind);
        self.all[joint as usize].extras.push(extra);
        Ok(extra)
    }

    fn bind_skin(
        &mut self,
        skin: &Skin,
        joint_of: &[Option<u32>],
        author: &Author,
        findings: &Findings,
    ) -> Result<Binding, Error> {
        let own = |at: usize| joint_of[skin.joints[at].index()].unwrap_or_default();
        let joint_from_mesh = |at: usize| {
            let stored =
                skin.inverse_binds.as_ref().map(|binds| DMat4::from_cols_array(&binds.get::<16>(at).map(f64::from)));
            stored.map_or(DAffine3::IDENTITY, DAffine3::from_mat4)
        };
        // Skins of one rig usually differ only in where their meshes were when they were bound.
        let shared = (0..skin.joints.len())
            .find_map(|at| Some(self.all[own(at) as usize].bind? * DMat4::from(joint_from_mesh(at))));
        let bind_from_mesh = shared.filter(|matrix| matrix.determinant().is_normal()).unwrap_or(DMat4::IDENTITY);
        let mut joints = Vec::with_capacity(skin.joints.len());
        for at in 0..skin.joints.len() {
            let mut bind = bind_from_mesh * DMat4::from(joint_from_mesh(at).inverse());
            if !bind.is_finite() {
                findings.not_carried("skins", "an inverse bind matrix that cannot be inverted became the identity");
                bind = bind_from_mesh;
            }
            joints.push(self.bound(own(at), bind, author)?);
        }
        Ok(Binding { joints, bind_from_mesh })
    }
}

pub(super) fn write(
    rest: &Pose,
    motion: &Motion,
    root: &Prim,
    author: &mut Author,
    findings: &Findings,
) -> Result<Skeleton, Error> {
    let scene = rest.scene();
    let skinned =
        meshes(rest).filter_map(|(id, node, mesh)| Some((id, node.skin.filter(|_| is_skinned(scene, node))?, mesh)));
    let (mut is_joint, mut loose, mut known) = (vec![false; scene.nodes.len()], Vec::new(), FxHashMap::default());
    for (id, skin, mesh) in skinned.clone() {
        let joints = &scene[skin].joints;
        joints.iter().for_each(|joint| is_joint[joint.index()] = true);
        let is_loose = || mesh.primitives.iter().any(|primitive| has_unweighted(primitive, joints.len()));
        if *known.entry((scene[id].mesh, joints.len())).or_insert_with(is_loose) {
            is_joint[id.index()] = true;
            loose.push((id, skin));
        }
    }
    for (index, node) in scene.nodes.iter().enumerate().rev() {
        node.parent.into_iter().for_each(|parent| is_joint[parent.index()] |= is_joint[index]);
    }

    let (mut skeleton, mut joints) =
        (Skeleton { joint_of: vec![None; scene.nodes.len()], ..Skeleton::default() }, Joints::default());
    for (id, node) in scene.all::<Node>().filter(|(id, _)| is_joint[id.index()]) {
        let parent = node.parent.and_then(|parent| skeleton.joint_of[parent.index()]);
        let name = node.name.as_deref().unwrap_or("Joint");
        skeleton.joint_of[id.index()] = Some(joints.add(parent, name, local_matrix(node), author)?);
    }
    if joints.all.is_empty() {
        // Blend shapes need a skeleton, and a skeleton needs a joint.
        joints.add(None, "Joint", DMat4::IDENTITY, author)?;
    }
    for (_, skin, _) in skinned {
        if !skeleton.bindings.contains_key(&skin) {
            skeleton.bindings.insert(skin, joints.bind_skin(&scene[skin], &skeleton.joint_of, author, findings)?);
        }
    }
    for (id, skin) in loose {
        let own = skeleton.joint_of[id.index()].unwrap_or_default();
        skeleton.own_joints.insert(id, joints.bound(own, skeleton.bindings[&skin].bind_from_mesh, author)?);
    }

    let prim = author.define(root, "Skeleton", None, "Skeleton")?;
    let mut properties = author.properties(&prim);
    properties.set("uniform token[] joints", tokens(joints.all.iter().map(|joint| &*joint.path)));
    properties.set("uniform matrix4d[] restTransforms", matrices(true, joints.all.iter().map(|joint| joint.rest)));
    let binds = joints.all.iter().map(|joint| joint.bind.unwrap_or(DMat4::IDENTITY));
    properties.set("uniform matrix4d[] bindTransforms", matrices(true, binds));

    let moving = scene.all::<Node>().filter(|(id, _)| motion.changes(*id, Aspect::Transform));
    let moving = Vec::from_iter(
        moving.filter_map(|(id, _)| Some((id, &*joints.all[skeleton.joint_of[id.index()]? as usize].path))),
    );
    let morphing =
        Vec::from_iter(meshes(rest).filter(|(_, _, mesh)| !mesh.targets.is_empty()).map(|(id, _, mesh)| (id, mesh)));
    if !moving.is_empty() || !morphing.is_empty() {
        let animation = author.define(&prim, "SkelAnimation", None, "Animation")?;
        animate_joints(&moving, motion, &animation, author)?;
        skeleton.shape_names = animate_weights(&morphing, rest, motion, &animation, author)?;
        author.apply_schemas(&prim, &["SkelBindingAPI"]);
        author.properties(&prim).relate("skel:animationSource", [&animation]);
    }
    Ok(Skeleton { prim: Some(prim), ..skeleton })
}

fn animate_joints(
    moving: &[(Id<Node>, &str)],
    motion: &Motion,
    animation: &Prim,
    author: &mut Author,
) -> Result<(), Error> {
    if moving.is_empty() {
        return Ok(());
    }
    let times = motion.times(moving.iter().map(|(id, _)| (*id, Aspect::Transform)))?;
    let tracks = motion.sample(&Vec::from_iter(moving.iter().map(|(id, _)| (*id, &times[..]))))?;
    let (mut properties, codes) = (author.properties(animation), codes(&times));
    let at = |key: usize| tracks.iter().map(move |samples| samples[key].transform);
    properties.set("uniform token[] joints", tokens(moving.iter().map(|(_, path)| *path)));
    properties
        .animate("float3[] translations", &codes, |key| float_array(at(key).map(|local| local.translation).collect()));
    properties.animate("quatf[] rotations", &codes, |key| {
        let numbers = at(key).flat_map(|local| local.rotation.map(f64::from));
        Value::Numbers(Numbers::new(Scalar::F32, Shape::Quaternion, true, numbers))
    });
    properties.animate("half3[] scales", &codes, |key| {
        let numbers = at(key).flat_map(|local| local.scale.map(|part| f64::from(part).clamp(-65504.0, 65504.0)));
        Value::Numbers(Numbers::new(Scalar::F16, Shape::Vector(3), true, numbers))
    });
    Ok(())
}

/// Returns the names that it gave to the morph targets of each node.
fn animate_weights(
    morphing: &[(Id<Node>, &Mesh)],
    rest: &Pose,
    motion: &Motion,
    animation: &Prim,
    author: &mut Author,
) -> Result<FxHashMap<Id<Node>, Vec<String>>, Error> {
    if morphing.is_empty() {
        return Ok(FxHashMap::default());
    }
    author.budget.spend(morphing.iter().map(|(_, mesh)| 256 * mesh.targets.len() as u64).sum())?;
    let mut names = Names::default();
    let mut names_of = |mesh: &Mesh| {
        Vec::from_iter(mesh.targets.iter().map(|target| names.unique(target.name.as_deref().unwrap_or("Shape"))))
    };
    let by_node = Vec::from_iter(morphing.iter().map(|&(id, mesh)| (id, names_of(mesh))));
    let times = motion.times(morphing.iter().map(|(id, _)| (*id, Aspect::Weights)))?;
    let tracks = motion.sample(&Vec::from_iter(morphing.iter().map(|(id, _)| (*id, &times[..]))))?;
    let mut properties = author.properties(animation);
    properties
        .set("uniform token[] blendShapes", tokens(by_node.iter().flat_map(|(_, names)| names).map(String::as_str)));
    let at_rest = morphing.iter().flat_map(|(id, _)| rest.morph_weights(*id));
    properties.set("float[] blendShapeWeights", float_array(at_rest.map(|&weight| [weight]).collect()));
    if !times.is_empty() {
        properties.animate("float[] blendShapeWeights", &codes(&times), |key| {
            float_array(tracks.iter().flat_map(|samples| &samples[key].weights).map(|&weight| [weight]).collect())
        });
    }
    Ok(by_node.into_iter().collect())
}
