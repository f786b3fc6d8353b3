//! Checks the node tree, skins and root sets.

use glam::{Mat4, Vec4};

use super::report::{Report, require};
use super::streams::{Memo, all_finite, is_finite};
use crate::{Blob, Error, Format, Id, Instances, Node, RootSet, SceneData, Skin, Stream, Transform, codes, cold_path};

/// The node's path for messages. It uses the index in the file, because nodes may have been reordered.
pub(super) fn place_of(node: &Node, index: usize) -> String {
    format!("nodes[{}]", node.file_index.map_or(index, |in_file| in_file as usize))
}

type Parents = [Option<Id<Node>>];

/// Checks everything except the order of nodes. Returns each node's parent, which saves another pass over the large
/// node table.
pub(super) fn check(data: &mut SceneData, report: &mut Report) -> Result<Box<Parents>, Error> {
    let (node_count, mut finite) = (data.nodes.len(), Memo::new());
    let mut parents = Vec::with_capacity(node_count);
    for (index, skin) in data.skins.iter_mut().enumerate() {
        check_skin(skin, index, node_count, &mut finite, report)?;
    }
    for (index, node) in data.nodes.iter_mut().enumerate() {
        let in_file = node.file_index.map_or(index, |in_file| in_file as usize);
        let place = |field: &str| format!("nodes[{in_file}].{field}");
        require(node.parent, "nodes", node_count, || place("parent"))?;
        parents.push(node.parent);
        require(node.mesh, "meshes", data.meshes.len(), || place("mesh"))?;
        require(node.skin, "skins", data.skins.len(), || place("skin"))?;
        require(node.camera, "cameras", data.cameras.len(), || place("camera"))?;
        require(node.light, "lights", data.lights.len(), || place("light"))?;

        let Transform { translation, rotation, scale } = node.transform;
        let is_unit = (Vec4::from(rotation).length_squared() - 1.0).abs() < 1e-6;
        if !(is_unit & all_finite(&translation) & all_finite(&scale)) || node.matrix.is_some() {
            repair_transform(node, index, report);
        }
        if node.skin.is_some_and(|skin| data.skins[skin.index()].joints.is_empty()) {
            node.skin = None;
            report.removed(codes::EMPTY_ENTITY, place("skin"), "the skin has no joints, and was left out");
        }
        if !node.weights.is_empty() {
            let (found, wanted) =
                (node.weights.len(), node.mesh.map_or(0, |mesh| data.meshes[mesh.index()].targets.len()));
            if found != wanted || !all_finite(&node.weights) {
                node.weights = Box::default();
                let message = format!("expected {wanted} finite weights and found {found}; the mesh's own are used");
                report.removed(codes::NODE_WEIGHTS_INVALID, place("weights"), message);
            }
        }
        if let Some(instances) = &mut node.instances {
            cold_path(|| check_instances(instances, &mut finite, report, &|| place("instances")))?;
        }
    }
    Ok(parents.into())
}

#[cold]
fn repair_transform(node: &mut Node, index: usize, report: &mut Report) {
    let Transform { translation, rotation, scale } = node.transform;
    let matrix = node.matrix.as_deref().map_or(&[][..], |matrix| matrix.as_flattened());
    if ![&translation[..], &rotation, &scale, matrix].into_iter().all(all_finite) {
        (node.transform, node.matrix) = (Transform::IDENTITY, None);
        return report.removed(
            codes::VALUE_NOT_IN_RANGE,
            place_of(node, index),
            "its transform is not finite, and was left out",
        );
    }
    let length = Vec4::from(rotation).length();
    if (length * length - 1.0).abs() >= 1e-6 {
        node.transform.rotation = Vec4::from(rotation).normalize_or(Vec4::W).into();
    }
    // This is the Khronos validator's tolerance, which accepts quaternions that were once quantised to bytes.
    if (length - 1.0).abs() > 0.00769 {
        let message = format!("the rotation {rotation:?} has length {length}, and was scaled to 1");
        report.repaired(codes::ROTATION_NON_UNIT, place_of(node, index), message);
    }
}

fn check_instances(
    instances: &mut Instances,
    finite: &mut Memo<bool>,
    report: &mut Report,
    place: &dyn Fn() -> String,
) -> Result<(), Error> {
    let placing = [
        (&instances.translations, "translations", 3),
        (&instances.rotations, "rotations", 4),
        (&instances.scales, "scales", 3),
    ];
    for (stream, name, width) in placing {
        if let Some(stream) = stream
            && (stream.format().width != width || !finite.of(stream, is_finite))
        {
            let message = format!("the {name} are {}; expected {width} finite numbers each", stream.format());
            return Err(Error::new(message).at(place()).with_code(codes::ACCESSOR_INVALID_FLOAT));
        }
    }
    let count = instances.len();
    let placing = [&mut instances.translations, &mut instances.rotations, &mut instances.scales].into_iter().flatten();
    for stream in placing.chain(instances.custom.iter_mut().map(|(_, stream)| stream)) {
        if let Some(shorter) = stream.slice(0, count).filter(|_| stream.len() > count) {
            let message = format!("one attribute has {} copies and another {count}; the fewer are shown", stream.len());
            report.removed(codes::MESH_PRIMITIVE_UNEQUAL_ACCESSOR_COUNT, place(), message);
            *stream = shorter;
        }
    }
    Ok(())
}

fn check_skin(
    skin: &mut Skin,
    index: usize,
    node_count: usize,
    finite: &mut Memo<bool>,
    report: &mut Report,
) -> Result<(), Error> {
    let place = |field: &str| format!("skins[{index}].{field}");
    require(skin.joints.iter().copied().max(), "nodes", node_count, || place("joints"))?;
    require(skin.skeleton, "nodes", node_count, || place("skeleton"))?;
    let Some(binds) = &mut skin.inverse_binds else { return Ok(()) };
    let place = || place("inverseBindMatrices");
    if binds.format() != Format::float(16) {
        let message = format!("are {}; expected 4x4 matrices of floats", binds.format());
        return Err(Error::new(message).at(place()).with_code(codes::SKIN_IBM_INVALID_FORMAT));
    }
    *binds = binds.slice(0, skin.joints.len()).ok_or_else(|| {
        let message = format!("there are {} matrices for {} joints", binds.len(), skin.joints.len());
        Error::new(message).at(place()).with_code(codes::INVALID_IBM_ACCESSOR_COUNT)
    })?;
    if !finite.of(binds, is_finite) {
        let mend = |matrix: &[f32; 16]| if all_finite(matrix) { *matrix } else { Mat4::IDENTITY.to_cols_array() };
        let repaired: Vec<[f32; 16]> = binds.floats().iter().map(mend).collect();
        *binds = Stream::packed(Blob::from_values(repaired), Format::float(16));
        report.repaired(
            codes::ACCESSOR_INVALID_FLOAT,
            place(),
            "matrices that are not finite were replaced by the identity",
        );
    }
    Ok(())
}

/// Puts parents before children, and makes every root set a list of distinct roots.
pub(super) fn arrange(data: &mut SceneData, parents: &Parents, report: &mut Report) -> Result<(), Error> {
    for (index, set) in data.root_sets.iter().enumerate() {
        require(set.roots.iter().copied().max(), "nodes", data.nodes.len(), || format!("scenes[{index}].nodes"))?;
    }
    if data.default_root_set.is_some_and(|set| set.index() >= data.root_sets.len()) {
        data.default_root_set = None;
        report.repaired(codes::UNRESOLVED_REFERENCE, "scene".into(), "there is no such scene; the first is shown");
    }
    let lists_a_child = data.root_sets.iter().flat_map(|set| &set.roots).any(|root| parents[root.index()].is_some());
    if !parents.iter().enumerate().all(|(index, parent)| parent.is_none_or(|parent| parent.index() < index)) {
        let new_places = parents_first(&data.nodes, parents)?;
        renumber(data, new_places);
    }
    if data.root_sets.is_empty() {
        let roots = data.all::<Node>().filter(|(_, node)| node.parent.is_none()).map(|(id, _)| id).collect();
        data.add(RootSet { roots, ..RootSet::default() });
    }
    if lists_a_child {
        cold_path(|| repair_roots(data, report));
    }
    let mut last_set_of = vec![u32::MAX; data.nodes.len()];
    for (index, set) in (0..).zip(&mut data.root_sets) {
        set.roots.retain(|root| std::mem::replace(&mut last_set_of[root.index()], index) != index);
    }
    Ok(())
}

/// Returns each node's new index. Nodes keep their order, except that a node's ancestors are moved in front of it.
fn parents_first(nodes: &[Node], parents: &Parents) -> Result<Vec<u32>, Error> {
    const UNSEEN: u32 = u32::MAX;
    const WAITING: u32 = u32::MAX - 1;
    let (mut places, mut waiting, mut next) = (vec![UNSEEN; nodes.len()], Vec::new(), 0);
    for start in 0..nodes.len() {
        let mut ancestor = Some(start);
        while let Some(index) = ancestor.filter(|&index| places[index] >= WAITING) {
            if std::mem::replace(&mut places[index], WAITING) == WAITING {
                let error = Error::new("is its own ancestor; nodes must form a tree");
                return Err(error.at(place_of(&nodes[index], index)).with_code(codes::NODE_LOOP));
            }
            waiting.push(index);
            ancestor = parents[index].map(Id::index);
        }
        while let Some(index) = waiting.pop() {
            (places[index], next) = (next, next + 1);
        }
    }
    Ok(places)
}

fn renumber(data: &mut SceneData, new_places: Vec<u32>) {
    let renumber = |id: &mut Id<Node>| *id = Id::new(new_places[id.index()] as usize);
    let roots = data.root_sets.iter_mut().flat_map(|set| &mut set.roots);
    let joints = data.skins.iter_mut().flat_map(|skin| skin.joints.iter_mut().chain(&mut skin.skeleton));
    let animated =
        data.clips.iter_mut().flat_map(|clip| &mut clip.channels).filter_map(|channel| channel.target.node_mut());
    roots.chain(joints).chain(animated).for_each(renumber);

    let mut places = new_places.clone();
    for index in 0..places.len() {
        while places[index] as usize != index {
            let place = places[index] as usize;
            // Unlike the slice's `swap`, this one is inlined.
            if let Ok([here, there]) = data.nodes.get_disjoint_mut([index, place]) {
                std::mem::swap(here, there);
            }
            places.swap(index, place);
        }
        data.nodes[index].parent.iter_mut().for_each(renumber);
    }
}

/// Repairs root sets that list a node with a parent. If an ancestor of that node is listed too, the entry is redundant.
/// Otherwise the node is detached and becomes a root.
fn repair_roots(data: &mut SceneData, report: &mut Report) {
    let mut shown_through: Vec<Option<Id<Node>>> = vec![None; data.nodes.len()];
    data.root_sets.iter().flat_map(|set| &set.roots).for_each(|&root| shown_through[root.index()] = Some(root));
    for (index, node) in data.nodes.iter_mut().enumerate() {
        let Some(parent) = node.parent else { continue };
        let (above, is_listed) = (shown_through[parent.index()], shown_through[index].is_some());
        if is_listed {
            let done = if above.is_some() { "it is shown once, below that" } else { "it was made a root" };
            let message = format!("is listed as the root of a scene but has a parent; {done}");
            report.repaired(codes::SCENE_NON_ROOT_NODE, place_of(node, index), message);
            node.parent = node.parent.filter(|_| above.is_some());
        }
        shown_through[index] = above.or(shown_through[index]);
    }
    for root in data.root_sets.iter_mut().flat_map(|set| &mut set.roots) {
        *root = shown_through[root.index()].unwrap_or(*root);
    }
}
