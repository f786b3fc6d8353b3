//! Joins and instances the meshes that never move apart.
//!
//! A node is an anchor if something needs it to stay a node of its own. Every other node has a fixed place in the space of
//! the nearest anchor above it.

use std::collections::BTreeMap;

use glam::{Mat4, Quat, Vec3};

use super::merge::{can_join, joined, transformed};
use super::options::Reduction;
use super::scale::parent_from_node;
use crate::process::nodes::remove_empty_nodes;
use crate::{Id, Instances, Mesh, Node, SceneData, Stream, Transform};

/// Fewer copies than this are smaller as nodes.
const FEWEST_INSTANCES: usize = 4;
/// A mesh that is shown several times is joined, and so stored several times, only up to this many vertices.
const MOST_REPEATED_VERTICES: usize = 24;

/// `None` is the scene itself.
type Anchor = Option<Id<Node>>;

fn anchors(data: &SceneData, keeps_names: bool) -> Vec<bool> {
    let is_anchor = |node: &Node| {
        node.hidden
            || !node.metadata.is_empty()
            || keeps_names && node.name.is_some()
            || node.parent.is_none() && (data.root_sets.len() > 1 || data.origin != [0.0; 3])
    };
    let mut anchors: Vec<bool> = data.nodes.iter().map(is_anchor).collect();
    let animated = data.clips.iter().flat_map(|clip| &clip.channels).filter_map(|channel| channel.target.node());
    animated
        .chain(data.skins.iter().flat_map(|skin| &skin.joints).copied())
        .for_each(|node| anchors[node.index()] = true);
    // A root that no scene lists must not be joined into one that is shown.
    let listed: rustc_hash::FxHashSet<_> = data.root_sets.iter().flat_map(|set| &set.roots).collect();
    data.all::<Node>()
        .filter(|(id, node)| node.parent.is_none() && !listed.contains(id))
        .for_each(|(id, _)| anchors[id.index()] = true);
    anchors
}

/// Puts `mesh` on `anchor` if that has none, and else on a new node below it.
fn attach(data: &mut SceneData, anchor: Anchor, mesh: Id<Mesh>, instances: Option<Instances>) {
    if let Some(free) = anchor.filter(|&anchor| data[anchor].mesh.is_none() && instances.is_none()) {
        return data[free].mesh = Some(mesh);
    }
    let node =
        Node { parent: anchor, instances: instances.map(Box::new), ..Node::with_mesh(mesh, Transform::IDENTITY) };
    let node = data.add(node);
    data.root_sets.iter_mut().filter(|_| anchor.is_none()).for_each(|set| set.roots.push(node));
}

/// `None` if the matrix shears or mirrors, which an instance cannot.
fn decomposed(matrix: &Mat4) -> Option<(Vec3, Quat, Vec3)> {
    let parts @ (scale, rotation, translation) =
        (matrix.determinant() > 0.0).then(|| matrix.to_scale_rotation_translation())?;
    Mat4::from_scale_rotation_translation(scale, rotation.normalize(), translation)
        .abs_diff_eq(*matrix, 1e-5 * scale.max_element())
        .then_some(parts)
}

fn instances(placed: &[(Vec3, Quat, Vec3)]) -> Instances {
    let stream = |values: Vec<[f32; 3]>, usual: Vec3| {
        values.iter().any(|&value| !usual.abs_diff_eq(value.into(), 1e-6)).then(|| Stream::from_floats(values))
    };
    let rotations: Vec<[f32; 4]> = placed.iter().map(|place| place.1.normalize().into()).collect();
    Instances {
        translations: Some(Stream::from_floats(placed.iter().map(|place| place.2.to_array()).collect())),
        rotations: rotations
            .iter()
            .any(|&rotation| rotation != [0.0, 0.0, 0.0, 1.0])
            .then(|| Stream::from_floats(rotations)),
        scales: stream(placed.iter().map(|place| place.0.into()).collect(), Vec3::ONE),
        ..Instances::default()
    }
}

pub(super) fn apply(data: &mut SceneData, reduction: &Reduction) {
    let mut is_anchor = anchors(data, reduction.keep_names);
    let mut places = Vec::<(Anchor, Mat4)>::with_capacity(data.nodes.len());
    // How many nodes show each stream of positions. Meshes with other materials may share one.
    let mut uses = rustc_hash::FxHashMap::<_, usize>::default();
    let shapes = |mesh: &Mesh| -> rustc_hash::FxHashSet<_> {
        mesh.primitives.iter().filter_map(|part| part.positions().map(Stream::identity)).collect()
    };
    if !reduction.join {
        // Instancing alone removes only the nodes whose meshes it takes, and what held only those.
        let parents: rustc_hash::FxHashSet<_> = data.nodes.iter().filter_map(|node| node.parent).collect();
        let bare = data.all::<Node>().filter(|(id, node)| node.mesh.is_none() && !parents.contains(id));
        bare.for_each(|(id, _)| is_anchor[id.index()] = true);
    }
    let mut movable = BTreeMap::<(Anchor, Id<Mesh>), Vec<Id<Node>>>::new();
    for (id, node) in data.all::<Node>() {
        let (anchor, anchor_from_parent) = node.parent.map_or((None, Mat4::IDENTITY), |parent| places[parent.index()]);
        let place = if is_anchor[id.index()] {
            (Some(id), Mat4::IDENTITY)
        } else {
            (anchor, anchor_from_parent * parent_from_node(node))
        };
        places.push(place);
        let Some(mesh) = node.mesh else { continue };
        shapes(&data[mesh]).into_iter().for_each(|shape| *uses.entry(shape).or_default() += 1);
        let is_plain = node.skin.is_none() && node.instances.is_none() && data[mesh].metadata.is_empty();
        if is_plain
            && place.1.determinant().is_normal()
            && data[mesh].primitives.iter().all(|part| can_join(data, part))
        {
            movable.entry((place.0, mesh)).or_default().push(id);
        }
    }
    let mut joinable = BTreeMap::<Anchor, Vec<(Id<Node>, Id<Mesh>)>>::new();
    for ((anchor, mesh), mut nodes) in movable {
        let placing = |node: &Id<Node>| decomposed(&places[node.index()].1).filter(|_| Some(*node) != anchor);
        let placed: Vec<_> = nodes.iter().filter_map(placing).collect();
        let vertices: usize = data[mesh].primitives.iter().map(|part| part.vertices.len()).sum();
        if reduction.instance && placed.len() >= FEWEST_INSTANCES {
            nodes.extract_if(.., |node| placing(node).is_some()).for_each(|node| data[node].mesh = None);
            attach(data, anchor, mesh, Some(instances(&placed)));
        }
        let is_single = shapes(&data[mesh]).iter().all(|shape| uses[shape] == 1);
        if reduction.join && (is_single || vertices <= MOST_REPEATED_VERTICES) {
            joinable.entry(anchor).or_default().extend(nodes.into_iter().map(|node| (node, mesh)));
        }
    }
    for (anchor, members) in joinable.into_iter().filter(|(_, members)| members.len() > 1) {
        let moved = |&(node, mesh): &(Id<Node>, Id<Mesh>)| {
            data[mesh].primitives.iter().map(|part| transformed(part, &places[node.index()].1)).collect::<Vec<_>>()
        };
        let mesh = Mesh::new(members.iter().flat_map(moved));
        members.iter().for_each(|&(node, _)| data[node].mesh = None);
        let mesh = data.add(mesh);
        attach(data, anchor, mesh, None);
    }
    for index in (0..data.meshes.len()).filter(|_| reduction.join) {
        let primitives = std::mem::take(&mut data.meshes[index].primitives);
        data.meshes[index].primitives = joined(data, primitives);
    }
    is_anchor.resize(data.nodes.len(), false);
    remove_empty_nodes(data, is_anchor);
}
