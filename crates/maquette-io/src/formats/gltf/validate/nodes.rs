//! Validates nodes, scenes and skins.

use std::fmt::Display;
use std::ops::Range;

use glam::{Mat4, Vec4};
use maquette_scene::{Component, Format, codes};
use rustc_hash::{FxHashMap, FxHashSet};

use super::accessors::{Accessors, Usage};
use super::findings::Findings;
use super::meshes::MeshFacts;
use super::tables::{Tables, named};
use crate::formats::gltf::names::INSTANCING;
use crate::json::Value;

/// The tolerance on a unit quaternion's length, which allows for quantisation to 8 bits.
pub(super) const ROTATION_MARGIN: f32 = 0.00769;

/// A node's position in the node hierarchy.
#[derive(Clone)]
struct Seat {
    root: usize,
    /// The range of depth-first indices that covers the node and its descendants.
    subtree: Range<usize>,
}

fn indices(list: &Value, len: usize) -> impl Iterator<Item = usize> {
    list.items().iter().filter_map(Value::index).filter(move |index| *index < len)
}

/// Returns each node's parent and its position in the hierarchy. A node in or below a cycle has no position.
fn forest(nodes: &[Value], out: &mut Findings) -> (Vec<Option<usize>>, Vec<Option<Seat>>) {
    let mut parents = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for child in indices(node.get("children"), nodes.len()) {
            let earlier = *parents[child].get_or_insert(index);
            if earlier != index {
                let message = format_args!("lists nodes[{child}], which is a child of nodes[{earlier}]");
                out.error(codes::NODE_PARENT_OVERRIDE, format_args!("nodes[{index}].children"), message);
            }
        }
    }
    let (mut seats, mut next): (Vec<Option<Seat>>, _) = (vec![None; nodes.len()], 0);
    for root in (0..nodes.len()).filter(|node| parents[*node].is_none()) {
        let mut waiting = vec![(root, false)];
        while let Some((node, is_leaving)) = waiting.pop() {
            match &mut seats[node] {
                Some(seat) if is_leaving => seat.subtree.end = next,
                Some(_) => {}
                empty => {
                    (*empty, next) = (Some(Seat { root, subtree: next..next }), next + 1);
                    let children =
                        indices(nodes[node].get("children"), nodes.len()).filter(|child| parents[*child] == Some(node));
                    waiting.extend([(node, true)].into_iter().chain(children.map(|child| (child, false))));
                }
            }
        }
    }
    // If no root reaches a node, following its parents must lead to a cycle.
    let mut climbed_from = vec![None; nodes.len()];
    for start in (0..nodes.len()).filter(|node| seats[*node].is_none()) {
        let mut node = start;
        while climbed_from[node].is_none() {
            climbed_from[node] = Some(start);
            node = parents[node].unwrap_or(node);
            if climbed_from[node] == Some(start) {
                out.error(codes::NODE_LOOP, format_args!("nodes[{node}]"), "is its own ancestor");
            }
        }
    }
    (parents, seats)
}

fn check_transform(node: &Value, place: &dyn Display, out: &mut Findings) {
    if let Some(length) = node.get("rotation").floats().map(|rotation| Vec4::from_array(rotation).length())
        && (length - 1.0).abs() > ROTATION_MARGIN
    {
        out.error(
            codes::ROTATION_NON_UNIT,
            format_args!("{place}.rotation"),
            format_args!("{} has length {length}; expected 1", node.get("rotation")),
        );
    }
    let Some(matrix) = node.get("matrix").floats().map(|numbers| Mat4::from_cols_array(&numbers).as_dmat4()) else {
        return;
    };
    if let Some(key) = ["translation", "rotation", "scale"].into_iter().find(|key| node.get(key).is_some()) {
        out.error(
            codes::NODE_MATRIX_TRS,
            format_args!("{place}.matrix"),
            format_args!("the node has both a matrix and a {key}"),
        );
    }
    let [x, y, z] = [0, 1, 2].map(|axis| matrix.col(axis).truncate().normalize_or_zero());
    let shear = x.dot(y).abs().max(y.dot(z).abs()).max(z.dot(x).abs());
    let fault = match () {
        () if matrix.row(3).to_array() != [0.0, 0.0, 0.0, 1.0] => "its last row is not 0, 0, 0, 1",
        () if matrix.determinant() == 0.0 => "its determinant is zero",
        () if shear > 2e-3 => "it shears",
        () => return,
    };
    out.error(
        codes::NODE_MATRIX_NON_TRS,
        format_args!("{place}.matrix"),
        format_args!("is not a scale, a rotation and a translation: {fault}"),
    );
}

fn check_instances(attributes: &Value, accessors: &Accessors, place: &dyn Display, out: &mut Findings) {
    let mut copies = None;
    for (name, entry) in
        attributes.members().iter().filter_map(|(name, reference)| Some((name, accessors.get(reference)?)))
    {
        let (format, count) = (entry.accessor.format, entry.accessor.count);
        let place = format_args!("{place}.extensions.{INSTANCING}.attributes.{name}");
        let is_allowed = match &**name {
            "TRANSLATION" | "SCALE" => format == Format::float(3),
            "ROTATION" => [Component::F32, Component::I8, Component::I16]
                .map(|stored| Format::normalized(stored, 4))
                .contains(&format),
            _ => true,
        };
        if !is_allowed {
            out.error(
                codes::MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_INVALID_FORMAT,
                place,
                format_args!("cannot be {format}"),
            );
        }
        let first = *copies.get_or_insert(count);
        if count != first {
            out.error(
                codes::MESH_PRIMITIVE_UNEQUAL_ACCESSOR_COUNT,
                place,
                format_args!("has {count} elements, but the first attribute has {first}"),
            );
        }
    }
}

/// Checks a skin, and returns the common root of its joints if they have one.
fn check_skin(
    skin: &Value,
    seats: &[Option<Seat>],
    accessors: &mut Accessors,
    place: &dyn Display,
    out: &mut Findings,
) -> Option<usize> {
    let (binds_place, count) = (format_args!("{place}.inverseBindMatrices"), skin.get("joints").items().len());
    if let Some(binds) = accessors
        .claim(skin.get("inverseBindMatrices"), Usage::InverseBinds, &binds_place, out)
        .map(|entry| &entry.accessor)
    {
        if binds.format != Format::float(16) {
            out.error(
                codes::SKIN_IBM_INVALID_FORMAT,
                binds_place,
                format_args!("are {}; expected 4x4 matrices of floats", binds.format),
            );
        }
        if (binds.count as usize) < count {
            out.error(
                codes::INVALID_IBM_ACCESSOR_COUNT,
                binds_place,
                format_args!("there are {} matrices for {count} joints", binds.count),
            );
        }
    }
    let joints = || indices(skin.get("joints"), seats.len()).filter_map(|joint| Some((joint, seats[joint].as_ref()?)));
    let (first, Seat { root, .. }) = joints().next()?;
    if let Some((stray, _)) = joints().find(|(_, seat)| seat.root != *root) {
        out.error(
            codes::SKIN_NO_COMMON_ROOT,
            format_args!("{place}.joints"),
            format_args!("nodes[{first}] and nodes[{stray}] are in separate trees"),
        );
        return None;
    }
    if let Some((top, Some(above))) = named(seats, skin.get("skeleton"))
        && let Some((stray, _)) = joints().find(|(_, seat)| !above.subtree.contains(&seat.subtree.start))
    {
        out.error(
            codes::SKIN_SKELETON_INVALID,
            format_args!("{place}.skeleton"),
            format_args!("the joint nodes[{stray}] is not below nodes[{top}]"),
        );
    }
    Some(*root)
}

/// Checks all nodes, scenes and skins. Returns, for each mesh, the smallest joint count of the skins that deform it.
pub(super) fn check(
    tables: &Tables,
    meshes: &[MeshFacts],
    accessors: &mut Accessors,
    out: &mut Findings,
) -> Vec<Option<usize>> {
    let (parents, seats) = forest(tables.nodes, out);
    let skins: Vec<(usize, Option<usize>)> = (tables.skins.iter().enumerate())
        .map(|(index, skin)| {
            (
                skin.get("joints").items().len(),
                check_skin(skin, &seats, accessors, &format_args!("skins[{index}]"), out),
            )
        })
        .collect();
    let (mut joint_counts, mut joint_roots) =
        (vec![None; meshes.len()], FxHashMap::<usize, FxHashMap<usize, usize>>::default());
    for (index, node) in tables.nodes.iter().enumerate() {
        let place = format_args!("nodes[{index}]");
        check_transform(node, &place, out);
        check_instances(node.extension(INSTANCING).get("attributes"), accessors, &place, out);
        let Some((mesh, facts)) = named(meshes, node.get("mesh")) else { continue };
        let weights = node.get("weights").items().len();
        if weights > 0 && weights != facts.targets {
            let message =
                format_args!("there are {weights} weights, but meshes[{mesh}] has {} morph targets", facts.targets);
            out.error(codes::NODE_WEIGHTS_INVALID, format_args!("{place}.weights"), message);
        }
        let Some((_, &(joints, joint_root))) = named(&skins, node.get("skin")) else { continue };
        joint_counts[mesh] = Some(joints.min(joint_counts[mesh].unwrap_or(joints)));
        if facts.has_part_without_joints {
            let message = format_args!("has a skin, but a primitive of meshes[{mesh}] has no joints or weights");
            out.error(codes::NODE_SKIN_WITH_NON_SKINNED_MESH, place, message);
        }
        if let Some((seat, joint_root)) = seats[index].as_ref().zip(joint_root) {
            joint_roots.entry(seat.root).or_default().entry(joint_root).or_insert(index);
        }
    }
    for (index, scene) in tables.root.get("scenes").items().iter().enumerate() {
        let (listed, mut roots) = (|| indices(scene.get("nodes"), seats.len()), FxHashSet::default());
        for node in listed() {
            roots.extend(seats[node].as_ref().map(|seat| seat.root));
            if let Some(parent) = parents[node] {
                let message = format_args!("lists nodes[{node}], which is a child of nodes[{parent}]");
                out.error(codes::SCENE_NON_ROOT_NODE, format_args!("scenes[{index}].nodes"), message);
            }
        }
        let mut needed = roots.iter().filter_map(|root| joint_roots.get(root)).flatten();
        if let Some((root, node)) = needed.find(|(root, _)| !roots.contains(*root)) {
            let message = format_args!("is in scenes[{index}], but its joints, below nodes[{root}], are not");
            out.error(codes::NODE_SKIN_NO_SCENE, format_args!("nodes[{node}]"), message);
        }
    }
    joint_counts
}
