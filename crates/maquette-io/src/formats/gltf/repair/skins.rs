//! Repairs skins: weights must sum to one, joints must be distinct, and they must have a common root.

use glam::Mat4;
use maquette_scene::{
    Attribute, Blob, Component, Format, Id, Mesh, Node, SceneData, Skin, Stream, Vertices, codes, sort,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::Interleaver;
use crate::formats::memo::Memo;
use crate::formats::report::Report;

/// Joints then weights, for each set in turn.
fn influences(vertices: &Vertices) -> Vec<&Stream> {
    let pair = |set| Some([vertices.get(&Attribute::Joints(set))?, vertices.get(&Attribute::Weights(set))?]);
    (0..=u8::MAX).map_while(pair).flatten().collect()
}

#[derive(Clone)]
struct Repaired {
    streams: Vec<Stream>,
    /// Whether some vertex had no weights, and is now bound to an extra joint after the skin's last.
    has_unweighted: bool,
    /// The number of vertices whose weights were wrong by more than a rounding error.
    faulty: usize,
}

/// New joints and weights, unless the validator would pass these. `joint_count` is `None` if no skin is used.
fn repair_weights(streams: &[&Stream], vertex_count: usize, joint_count: Option<usize>) -> Option<Repaired> {
    let sets: Vec<_> = streams.chunks_exact(2).map(|pair| (pair[0].integers(), pair[1].flat_floats())).collect();
    let of_vertex = |vertex: usize| {
        sets.iter().flat_map(move |(joints, weights)| (4 * vertex..4 * vertex + 4).map(|at| (joints[at], weights[at])))
    };
    let limit = joint_count.unwrap_or(usize::MAX);
    let mut kept: Vec<(u32, f32)> = Vec::new();
    // Whether anything was dropped or merged.
    let gather = |vertex: usize, kept: &mut Vec<(u32, f32)>| {
        kept.clear();
        of_vertex(vertex).fold(false, |changed, (joint, weight)| {
            let is_in_range = (joint as usize) < limit;
            match kept.iter_mut().find(|(held, _)| *held == joint) {
                _ if !is_in_range || weight <= 0.0 => return changed || !is_in_range || weight < 0.0,
                Some((_, sum)) => *sum += weight,
                None => return (kept.push((joint, weight)), changed).1,
            }
            true
        })
    };
    let error = |kept: &[(u32, f32)]| (kept.iter().map(|(_, weight)| weight).sum::<f32>() - 1.0).abs();
    if (0..vertex_count).all(|vertex| !gather(vertex, &mut kept) && error(&kept) <= 1.9e-7 * kept.len() as f32) {
        return None;
    }

    let set_count = sets.len().max(1);
    let mut joints = vec![vec![[0u16; 4]; vertex_count]; set_count];
    let mut weights = vec![vec![[0f32; 4]; vertex_count]; set_count];
    let (mut has_unweighted, mut faulty) = (false, 0);
    for vertex in 0..vertex_count {
        faulty += usize::from(gather(vertex, &mut kept) || error(&kept) > 0.01);
        if kept.is_empty() {
            has_unweighted = true;
            kept.push((joint_count.unwrap_or(0) as u32, 1.0));
        }
        let sum: f64 = kept.iter().map(|(_, weight)| f64::from(weight.min(f32::MAX))).sum();
        for (slot, &(joint, weight)) in kept.iter().enumerate() {
            joints[slot / 4][vertex][slot % 4] = joint as u16;
            weights[slot / 4][vertex][slot % 4] = (f64::from(weight.min(f32::MAX)) / sum) as f32;
        }
    }
    // Each stream keeps its format where that can hold the new values.
    let stored = |at: usize| streams.get(at).map(|stream| stream.format().component);
    let joints = joints.into_iter().map(|joints| {
        if stored(0) == Some(Component::U8) && joints.as_flattened().iter().all(|&joint| joint <= 255) {
            let bytes: Vec<u8> = joints.as_flattened().iter().map(|&joint| joint as u8).collect();
            return Stream::packed(bytes.into(), Format::new(Component::U8, 4));
        }
        Stream::packed(Blob::from_values(joints), Format::new(Component::U16, 4))
    });
    let mut weights: Vec<Stream> = weights.into_iter().map(Stream::from_floats).collect();
    if let Some(component @ (Component::U8 | Component::U16)) = stored(1) {
        weights = quantize_weights(&Vec::from_iter(&weights), component);
    }
    let pairs = joints.zip(weights).flat_map(<[Stream; 2]>::from);
    Some(Repaired { streams: pairs.collect(), has_unweighted, faulty })
}

/// Stores sets of weights that sum to 1 as normalised `U8` or `U16`, so that each vertex's sum is still exact.
pub(crate) fn quantize_weights(sets: &[&Stream], component: Component) -> Vec<Stream> {
    let one = if component == Component::U8 { 255 } else { 65535 };
    let round = |weights: &[f32; 4]| weights.map(|weight| (weight * one as f32 + 0.5) as u16);
    let mut rounded: Vec<Vec<[u16; 4]>> =
        sets.iter().map(|set| set.floats::<4>().iter().map(round).collect()).collect();
    for vertex in 0..sets[0].len() {
        // The largest weight takes up the rounding error.
        let sum: i32 = rounded.iter().flat_map(|set| set[vertex]).map(i32::from).sum();
        let largest = rounded.iter_mut().flat_map(|set| &mut set[vertex]).max();
        largest.into_iter().for_each(|weight| *weight = (i32::from(*weight) + one - sum) as u16);
    }
    let to_bytes = |set: Vec<[u16; 4]>| match component {
        Component::U8 => Vec::from_iter(set.as_flattened().iter().map(|&weight| weight as u8)).into(),
        _ => Blob::from_values(set),
    };
    rounded.into_iter().map(|set| Stream::packed(to_bytes(set), Format::normalized(component, 4))).collect()
}

/// Lets copies of skins take the places of originals that no node uses any more. `copies` has the original of each of the
/// last skins in the table.
pub(crate) fn replace_unused_originals(data: &mut SceneData, copies: &[Id<Skin>]) {
    if copies.is_empty() {
        return;
    }
    let first_copy = data.skins.len() - copies.len();
    let mut is_used = vec![false; data.skins.len()];
    data.nodes.iter().filter_map(|node| node.skin).for_each(|skin| is_used[skin.index()] = true);
    let moved = data.skins.split_off(first_copy);
    let place = |(copy, &original): (Skin, &Id<Skin>)| {
        if std::mem::replace(&mut is_used[original.index()], true) {
            return data.add(copy);
        }
        data[original] = copy;
        original
    };
    let ids: Vec<Id<Skin>> = moved.into_iter().zip(copies).map(place).collect();
    for skin in data.nodes.iter_mut().filter_map(|node| node.skin.as_mut()) {
        *skin = skin.index().checked_sub(first_copy).map_or(*skin, |copy| ids[copy]);
    }
}

/// Results that primitives with the same streams share.
#[derive(Default)]
struct Known {
    weights: Memo<(Option<usize>, usize), Option<Repaired>>,
    interleaver: Interleaver,
}

/// Returns a repaired copy of `mesh` and whether it has unweighted vertices, or `None` if it is valid.
fn repair_mesh(
    mesh: &Mesh,
    index: usize,
    joint_count: Option<usize>,
    known: &mut Known,
    report: &mut Report,
) -> Option<(Mesh, bool)> {
    let mut outcome = None;
    for (number, primitive) in mesh.primitives.iter().enumerate() {
        let (streams, count) = (influences(&primitive.vertices), primitive.vertices.len());
        if streams.is_empty() && joint_count.is_none() {
            continue;
        }
        let repaired =
            known.weights.of((joint_count, count), &streams, || {
                let repaired = repair_weights(&streams, count, joint_count)?;
                let (code, place) =
                    (codes::ACCESSOR_WEIGHTS_NON_NORMALIZED, format!("meshes[{index}].primitives[{number}]"));
                match repaired.faulty {
                0 => report.note(code, place, "weights were rounded to sum to exactly 1"),
                faulty => report.warn(code, place, format!(
                    "the weights of {faulty} vertices now sum to 1, without missing, negative or repeated joints"
                )),
            }
                Some(repaired)
            });
        let Some(repaired) = repaired else { continue };
        let (copy, has_unweighted) = outcome.get_or_insert_with(|| (mesh.clone(), false));
        *has_unweighted |= repaired.has_unweighted;
        for (set, pair) in (0..=u8::MAX).zip(repaired.streams.chunks_exact(2)) {
            copy.primitives[number].vertices.insert(Attribute::Joints(set), pair[0].clone());
            copy.primitives[number].vertices.insert(Attribute::Weights(set), pair[1].clone());
        }
        known.interleaver.restore(&primitive.vertices, &mut copy.primitives[number].vertices);
    }
    outcome
}

fn add_child(data: &mut SceneData, parent: Id<Node>) -> Id<Node> {
    let mut child = Node::default();
    child.parent = Some(parent);
    data.add(child)
}

pub(super) fn repair(data: &mut SceneData, report: &mut Report) {
    let (mut known, mut copied_skins) = (Known::default(), Vec::new());
    let mut users = vec![Vec::new(); data.meshes.len()];
    for (id, node) in data.all::<Node>() {
        if let Some((mesh, skin)) = node.mesh.zip(node.skin) {
            users[mesh.index()].push((data[skin].joints.len(), id));
        }
    }
    for (index, mut users) in users.into_iter().enumerate() {
        sort::by(&mut users, Ord::cmp);
        let mut in_place = None;
        if users.is_empty() {
            in_place = repair_mesh(&data.meshes[index], index, None, &mut known, report).map(|(mesh, _)| mesh);
        }
        // What is out of range depends on the skin, so skins of each size may need a mesh of their own.
        for (number, group) in users.chunk_by(|a, b| a.0 == b.0).enumerate() {
            let repaired = repair_mesh(&data.meshes[index], index, Some(group[0].0), &mut known, report);
            let has_unweighted = repaired.as_ref().is_some_and(|(_, has_unweighted)| *has_unweighted);
            let own_mesh = match repaired.map(|(mesh, _)| mesh) {
                mesh if number == 0 => (in_place = mesh, None).1,
                mesh => {
                    mesh.or_else(|| in_place.is_some().then(|| data.meshes[index].clone())).map(|mesh| data.add(mesh))
                }
            };
            for &(_, node) in group {
                data[node].mesh = own_mesh.or(data[node].mesh);
                if has_unweighted {
                    copied_skins.extend(data[node].skin);
                    bind_unweighted_vertices(data, node);
                }
            }
        }
        in_place.into_iter().for_each(|mesh| data.meshes[index] = mesh);
    }

    replace_unused_originals(data, &copied_skins);

    let mut affine = Memo::default();
    for index in 0..data.skins.len() {
        let mut seen = FxHashSet::default();
        for slot in 0..data.skins[index].joints.len() {
            let joint = data.skins[index].joints[slot];
            if !seen.insert(joint) {
                data.skins[index].joints[slot] = add_child(data, joint);
                report.note(
                    codes::DUPLICATE_ELEMENTS,
                    format!("skins[{index}]"),
                    "a joint that was listed twice got a twin",
                );
            }
        }
        if let Some(binds) = &data.skins[index].inverse_binds
            && let Some(repaired) = affine.of((), &[binds], || with_affine_rows(binds))
        {
            data.skins[index].inverse_binds = Some(repaired);
            report.note(
                codes::ACCESSOR_INVALID_IBM,
                format!("skins[{index}]"),
                "the last row of each matrix is now 0, 0, 0, 1",
            );
        }
    }
    if !data.skins.is_empty() {
        drop_false_skeletons(data, report);
        give_common_roots(data, report);
    }
}

fn with_affine_rows(binds: &Stream) -> Option<Stream> {
    let mut matrices = binds.floats::<16>().into_owned();
    let wrong = matrices.iter_mut().filter(|m| [m[3], m[7], m[11], m[15]] != [0.0, 0.0, 0.0, 1.0]);
    (wrong.map(|m| [m[3], m[7], m[11], m[15]] = [0.0, 0.0, 0.0, 1.0]).count() > 0)
        .then(|| Stream::from_floats(matrices))
}

/// Gives `node` a copy of its skin with an extra joint that follows the node, for its unweighted vertices.
fn bind_unweighted_vertices(data: &mut SceneData, node: Id<Node>) {
    let Some(mut skin) = data[node].skin.map(|skin| data[skin].clone()) else { return };
    skin.joints.push(add_child(data, node));
    if let Some(binds) = &mut skin.inverse_binds {
        *binds = Stream::from_floats(binds.floats().iter().copied().chain([Mat4::IDENTITY.to_cols_array()]).collect());
    }
    data[node].skin = Some(data.add::<Skin>(skin));
}

/// A skin's `skeleton` must be above all of its joints. Parents still come first here.
fn drop_false_skeletons(data: &mut SceneData, report: &mut Report) {
    let mut sizes = vec![1; data.nodes.len()];
    for (index, node) in data.nodes.iter().enumerate().rev() {
        node.parent.into_iter().for_each(|parent| sizes[parent.index()] += sizes[index]);
    }
    // In a depth-first numbering, a subtree is a range.
    let (mut starts, mut next_child, mut next_root) = (Vec::new(), Vec::new(), 0usize);
    for (node, size) in data.nodes.iter().zip(&sizes) {
        let next = node.parent.map_or(&mut next_root, |parent| &mut next_child[parent.index()]);
        let start = std::mem::replace(next, *next + size);
        starts.push(start);
        next_child.push(start + 1);
    }
    for (index, skin) in data.skins.iter_mut().enumerate() {
        let Some(top) = skin.skeleton.map(Id::index) else { continue };
        if !skin.joints.iter().all(|joint| (starts[top]..starts[top] + sizes[top]).contains(&starts[joint.index()])) {
            skin.skeleton = None;
            report.removed(
                codes::SKIN_SKELETON_INVALID,
                format!("skins[{index}]"),
                "left out a skeleton that is not above every joint",
            );
        }
    }
}

/// Puts the separate trees that contain a skin's joints under one new root, and adds that root to every scene that uses
/// the skin.
fn give_common_roots(data: &mut SceneData, report: &mut Report) {
    // A union-find forest that starts as the node tree itself.
    let mut leaders: Vec<usize> =
        (data.nodes.iter().enumerate()).map(|(index, node)| node.parent.map_or(index, Id::index)).collect();
    fn find(leaders: &mut [usize], mut node: usize) -> usize {
        while leaders[node] != node {
            leaders[node] = leaders[leaders[node]];
            node = leaders[node];
        }
        node
    }
    let mut wrappers = FxHashMap::default();
    let mut joined = Vec::new();
    for (index, skin) in data.skins.iter().enumerate() {
        for pair in skin.joints.windows(2) {
            let [a, b] = [pair[0], pair[1]].map(|joint| find(&mut leaders, joint.index()));
            if a != b {
                leaders[b] = a;
                joined.extend([a, b]);
                report.note(
                    codes::SKIN_NO_COMMON_ROOT,
                    format!("skins[{index}]"),
                    "joints in separate trees were given one root",
                );
            }
        }
    }
    for root in joined {
        let wrapper = *wrappers.entry(find(&mut leaders, root)).or_insert_with(|| data.add(Node::default()));
        data.nodes[root].parent = Some(wrapper);
    }
    let mut top = |node: Id<Node>| {
        let leader = find(&mut leaders, node.index());
        wrappers.get(&leader).copied().unwrap_or(Id::new(leader))
    };

    let mut needs = FxHashMap::<_, Vec<_>>::default();
    for (id, node) in data.all::<Node>() {
        if let Some(&joint) = node.skin.and_then(|skin| data[skin].joints.first()) {
            needs.entry(top(id)).or_default().push(top(joint));
        }
    }
    for (index, set) in data.root_sets.iter_mut().enumerate() {
        let mut seen = FxHashSet::default();
        set.roots = set.roots.iter().map(|&root| top(root)).filter(|&root| seen.insert(root)).collect();
        let mut at = 0;
        while let Some(root) = set.roots.get(at) {
            for &joints in needs.get(root).into_iter().flatten().filter(|&&joints| seen.insert(joints)) {
                set.roots.push(joints);
                report.warn(
                    codes::NODE_SKIN_NO_SCENE,
                    format!("scenes[{index}]"),
                    "the joints of a mesh in it were added to it",
                );
            }
            at += 1;
        }
    }
}
