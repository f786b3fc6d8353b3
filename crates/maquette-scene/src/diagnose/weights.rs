//! Checks for vertices that are weighted to a bone at another end of the body.

use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::report::{Report, length, mesh_name, node_name};
use crate::animation::Influences;
use crate::{Bounds, Id, Node, Pose, Primitive, Skin, codes};

/// A weight below this moves a vertex too little to tell from sloppy painting.
const LEAST_WEIGHT: f32 = 0.2;
/// A vertex is far from a bone at this share of the skeleton's size.
const FAR: f32 = 0.2;

/// The bones of a skin in the space that it was bound in.
struct Bones {
    origins: Vec<Vec3>,
    /// For each joint, the joints that its bone leads to.
    children: Vec<Vec<usize>>,
    parents: Vec<Option<usize>>,
    /// Whether a joint only stands for the mesh's own node, which vertices without weights follow.
    is_stand_in: Vec<bool>,
    size: f32,
}

impl Bones {
    fn of(rest: &Pose, skin: Id<Skin>) -> Self {
        let scene = rest.scene();
        let origins: Vec<Vec3> =
            scene.rig().inverse_binds(scene, skin).iter().map(|matrix| matrix.inverse().w_axis.truncate()).collect();
        let places: FxHashMap<_, _> = scene[skin].joints.iter().copied().zip(0..origins.len()).collect();
        let (mut children, mut extent) = (vec![Vec::new(); origins.len()], Bounds::EMPTY);
        for (joint, (&node, &origin)) in scene[skin].joints.iter().zip(&origins).enumerate() {
            let mut above = std::iter::successors(scene[node].parent, |&node| scene[node].parent).take(8);
            above.find_map(|node| places.get(&node)).into_iter().for_each(|&parent| children[parent].push(joint));
            extent.include(origin.into());
        }
        let mut parents = vec![None; origins.len()];
        children
            .iter()
            .enumerate()
            .for_each(|(parent, below)| below.iter().for_each(|&child| parents[child] = Some(parent)));
        let is_mesh = |node: Id<Node>| scene[node].skin.is_some();
        let is_stand_in = scene[skin]
            .joints
            .iter()
            .map(|&node| is_mesh(node) || (scene[node].name.is_none() && scene[node].parent.is_some_and(is_mesh)))
            .collect();
        Self { origins, children, parents, is_stand_in, size: Vec3::from(extent.size()).length() }
    }

    fn distance(&self, joint: usize, point: Vec3) -> f32 {
        let offset = point - self.origins[joint];
        let to_bone = |&child: &usize| {
            let bone = self.origins[child] - self.origins[joint];
            offset.distance(bone * (offset.dot(bone) / bone.length_squared()).clamp(0.0, 1.0))
        };
        self.children[joint].iter().take(8).map(to_bone).fold(offset.length(), f32::min)
    }
}

pub(super) fn examine(rest: &Pose, report: &mut Report) {
    let (scene, mut seen) = (rest.scene(), FxHashSet::default());
    for (mesh, skin) in scene.nodes.iter().filter_map(|node| node.mesh.zip(node.skin)).filter(|&pair| seen.insert(pair))
    {
        let bones = Bones::of(rest, skin);
        for (index, primitive) in scene[mesh].primitives.iter().enumerate().filter(|_| bones.origins.len() >= 6) {
            let Some(Stray { vertices, joint, neighbour, share }) = find_strays(primitive, &bones) else { continue };
            report.warn(codes::WEIGHTS_STRAY, |scene| {
                let [far, near]: [Id<Node>; 2] = [joint, neighbour].map(|joint| scene[skin].joints[joint]);
                let scale = (rest.world_matrix(far) * scene.rig().inverse_binds(scene, skin)[joint]).x_axis.length();
                let message = format!(
                    "{vertices} vertices of {} lie at {}, but are weighted to {}, which is {} away, so they spike out when it moves; repaint their weights",
                    mesh_name(scene, mesh), node_name(scene, near), node_name(scene, far), length(share * bones.size * scale)
                );
                (format!("meshes[{}].primitives[{index}]", mesh.index()), message)
            });
        }
    }
}

struct Stray {
    vertices: usize,
    /// The joint that they are weighted to, and the one that they lie at.
    joint: usize,
    neighbour: usize,
    /// Their distance from `joint`, as a share of the skeleton's size.
    share: f32,
}

/// A cape or a sword is far from its bone too, but all of it follows that bone. A stray vertex shares a short edge with
/// one that does not, and that lies at its own bone.
fn find_strays(primitive: &Primitive, bones: &Bones) -> Option<Stray> {
    let (positions, influences) = (primitive.positions()?.floats::<3>(), Influences::of(&primitive.vertices));
    let mut far = FxHashMap::default();
    for (vertex, &position) in positions.iter().enumerate() {
        influences.for_each(vertex, |joint, weight| {
            if weight >= LEAST_WEIGHT
                && joint < bones.origins.len()
                && bones.distance(joint, position.into()) > FAR * bones.size
            {
                far.insert(vertex as u32, joint);
            }
        });
    }
    let triangles = (!far.is_empty()).then(|| primitive.triangles())?;
    let edges = triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a], [b, a], [c, b], [a, c]]);
    let mut torn = edges.filter_map(|[from, to]| {
        let (&joint, position) = (far.get(&from)?, Vec3::from(positions[from as usize]));
        let (mut heaviest, mut shares_joint) = ((0.0, joint), false);
        influences.for_each(to as usize, |other, weight| {
            shares_joint |= other == joint;
            heaviest = if weight > heaviest.0 && other < bones.origins.len() { (weight, other) } else { heaviest };
        });
        let (distance, neighbour) = (bones.distance(joint, position), heaviest.1);
        let is_near =
            4.0 * bones.distance(neighbour, position).max(position.distance(positions[to as usize].into())) < distance;
        let is_next = bones.children[joint].contains(&neighbour) || bones.children[neighbour].contains(&joint);
        // A little weight on the hips or the root is common, and harmless nearby.
        let is_above = || {
            std::iter::successors(Some(neighbour), |&joint| bones.parents[joint]).take(64).any(|above| above == joint)
        };
        let is_harmless = bones.is_stand_in[joint] || is_next || (distance < 2.0 * FAR * bones.size && is_above());
        (!shares_joint && is_near && !is_harmless).then_some((joint, neighbour, distance))
    });
    let (joint, neighbour, distance) = torn.next()?;
    Some(Stray {
        vertices: far.values().filter(|&&other| other == joint).count(),
        joint,
        neighbour,
        share: distance / bones.size,
    })
}
