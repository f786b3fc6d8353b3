//! Removes nodes, and renumbers the references to the others.

use crate::{Error, Id, Node, Scene, SceneData, Target};

fn node_of(target: &mut Target) -> Option<&mut Id<Node>> {
    match target {
        Target::Translation(node)
        | Target::Rotation(node)
        | Target::Scale(node)
        | Target::Weights(node)
        | Target::Weight(node, _)
        | Target::Visible(node) => Some(node),
        _ => None,
    }
}

/// Removes each node that holds nothing, is not marked in `is_kept`, is no joint of a skin in use, and has no such node below
/// it. Parents must come before their children.
pub(super) fn remove_empty_nodes(data: &mut SceneData, mut is_kept: Vec<bool>) {
    super::prune::drop_unused_skins(data);
    data.skins
        .iter()
        .flat_map(|skin| skin.joints.iter().chain(&skin.skeleton))
        .for_each(|joint| is_kept[joint.index()] = true);
    for (index, node) in data.nodes.iter().enumerate().rev() {
        is_kept[index] |= node.mesh.is_some() || node.camera.is_some() || node.light.is_some();
        node.parent.into_iter().for_each(|parent| is_kept[parent.index()] |= is_kept[index]);
    }
    let mut numbers = 0..;
    let places: Vec<Option<Id<Node>>> =
        is_kept.iter().map(|&is_kept| is_kept.then(|| numbers.next().map(Id::new))?).collect();
    let renumber = |id: &mut Id<Node>| places[id.index()].map(|place| *id = place).is_some();
    let mut each = is_kept.into_iter();
    data.nodes.retain(|_| each.next() == Some(true));
    data.nodes.iter_mut().filter_map(|node| node.parent.as_mut()).for_each(|id| _ = renumber(id));
    data.skins
        .iter_mut()
        .flat_map(|skin| skin.joints.iter_mut().chain(&mut skin.skeleton))
        .for_each(|id| _ = renumber(id));
    data.root_sets.iter_mut().for_each(|set| set.roots.retain_mut(renumber));
    for clip in &mut data.clips {
        clip.channels.retain_mut(|channel| node_of(&mut channel.target).is_none_or(renumber));
    }
}

impl Scene {
    /// Removes the nodes for which `is_dropped` holds, with what only they used. Those that are joints, or that have a node
    /// below them which stays, are only emptied.
    pub fn without_nodes(self, is_dropped: impl Fn(Id<Node>) -> bool) -> Result<Self, Error> {
        let mut data = self.edit();
        data.gltf_source.iter_mut().for_each(|source| std::sync::Arc::make_mut(source).is_processed = true);
        let is_kept: Vec<bool> = (0..data.nodes.len()).map(|index| !is_dropped(Id::new(index))).collect();
        for (node, _) in data.nodes.iter_mut().zip(&is_kept).filter(|(_, is_kept)| !**is_kept) {
            (node.mesh, node.skin, node.camera, node.light, node.instances, node.weights) = Default::default();
        }
        for clip in &mut data.clips {
            let is_orphan =
                |target| matches!(target, Target::Weights(node) | Target::Weight(node, _) if !is_kept[node.index()]);
            clip.channels.retain(|channel| !is_orphan(channel.target));
        }
        remove_empty_nodes(&mut data, is_kept);
        super::prune::prune(&mut data);
        data.build()
    }
}
