//! Levels of detail: as models of their own, or as the nodes that `MSFT_lod` refers to.

use std::collections::{HashMap, HashSet};

use maquette_scene::{Channel, Error, Id, Node, Reduction, Scene, Target, Transform};

use super::options::ConvertOptions;
use crate::jobs::describe::drawn_triangles;

/// Each node that has levels, with their nodes.
pub(super) type Groups = Vec<(Id<Node>, Vec<Id<Node>>)>;

/// The coarser copies of `scene`, which have the same nodes. Where the model would vanish, the level before is repeated.
pub(super) fn levels(scene: &Scene, options: &ConvertOptions) -> Result<Vec<Scene>, Error> {
    let (mut levels, mut reduction) = (Vec::<Scene>::new(), Reduction::default());
    for number in 1..=options.shrink.lods {
        reduction.max_triangles = Some((drawn_triangles(scene) >> number).max(1));
        let level = Some(scene.clone().reduce(&reduction)?.0).filter(|level| drawn_triangles(level) > 0);
        levels.push(level.unwrap_or_else(|| levels.last().unwrap_or(scene).clone()));
    }
    Ok(levels)
}

/// `scene` with a node for each level of each mesh. Those nodes are in no scene.
pub(super) fn with_level_nodes(scene: Scene, levels: &[Scene]) -> Result<(Scene, Groups), Error> {
    let (mut data, mut groups, mut meshes) = (scene.edit(), Groups::new(), HashMap::new());
    let animated = data.clips.iter().flat_map(|clip| &clip.channels).filter_map(|channel| channel.target.node());
    let joints = data.skins.iter().flat_map(|skin| &skin.joints).copied();
    let is_busy: HashSet<_> = data.nodes.iter().filter_map(|node| node.parent).chain(animated).chain(joints).collect();
    let mut stand_ins = HashMap::new();
    for id in
        (0..data.nodes.len()).map(Id::<Node>::new).filter(|&id| levels.iter().any(|level| level[id].mesh.is_some()))
    {
        let node = &mut data[id];
        // A level replaces a node with all that it holds, so the mesh gets a node to itself.
        let needs_child = is_busy.contains(&id)
            || node.camera.is_some()
            || node.light.is_some()
            || !node.metadata.is_empty()
            || node.hidden
            || node.matrix.is_some();
        let mut carrier = id;
        if needs_child {
            let mut child = Node::default();
            (child.mesh, child.skin, child.instances) = (node.mesh.take(), node.skin.take(), node.instances.take());
            (child.weights, child.parent, child.transform) =
                (std::mem::take(&mut node.weights), Some(id), Transform::IDENTITY);
            carrier = data.add(child);
        }
        let mut nodes = Vec::new();
        for (number, level) in levels.iter().enumerate() {
            let mut coarse = Node::default();
            if let Some(mesh) = level[id].mesh {
                coarse = data[carrier].clone();
                coarse.mesh = Some(*meshes.entry((number, mesh)).or_insert_with(|| data.add(level[mesh].clone())));
                (coarse.parent, coarse.file_index) = (None, None);
                coarse.name = coarse.name.map(|name| format!("{name}_LOD{}", number + 1));
            }
            nodes.push(data.add(coarse));
        }
        stand_ins.insert(id, [carrier].into_iter().chain(nodes.iter().copied()).collect::<Vec<_>>());
        groups.push((carrier, nodes));
    }
    for clip in &mut data.clips {
        let copies = |channel: Channel| {
            let all = channel.target.node().and_then(|node| stand_ins.get(&node)).map_or(&[][..], Vec::as_slice).iter();
            match channel.target {
                Target::Weights(_) if all.len() > 0 => {
                    all.map(|&node| Channel::new(Target::Weights(node), channel.curve)).collect()
                }
                Target::Weight(_, at) if all.len() > 0 => {
                    all.map(|&node| Channel::new(Target::Weight(node, at), channel.curve)).collect()
                }
                _ => vec![channel],
            }
        };
        clip.channels = std::mem::take(&mut clip.channels).into_iter().flat_map(copies).collect();
    }
    Ok((data.build()?, groups))
}
