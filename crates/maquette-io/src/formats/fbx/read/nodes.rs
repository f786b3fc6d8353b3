//! Converts the node hierarchy.

use maquette_scene::{Id, Node, SceneData};

use super::file::{File, extras, name};

/// Whether the file's visibility flags are usable. `ufbx` reports every mesh as hidden in files older than FBX 6.
pub(super) fn has_visibility(scene: &ufbx::Scene) -> bool {
    scene.metadata.version >= 6000
}

/// For each scene node, whether it or a descendant has a mesh or a light, so that its visibility has an effect.
pub(super) fn showing(file: &File) -> Vec<bool> {
    let mut showing = vec![false; file.space.order.len()];
    for (at, node) in file.space.order.iter().map(|&node| &file.scene.nodes[node]).enumerate().rev() {
        showing[at] |= node.mesh.is_some() || node.light.is_some();
        if let Some(parent) = node.parent.as_ref().and_then(|parent| file.space.id(parent)) {
            showing[parent.index()] |= showing[at];
        }
    }
    showing
}

/// Whether `node` is a coarser level of an LOD group. Those are hidden, because they would overlap the finest level.
pub(super) fn is_coarser_level(node: &ufbx::Node) -> bool {
    let is_helper = |node: &ufbx::Node| node.is_scale_helper || node.is_geometry_transform_helper;
    let group = node.parent.as_ref().filter(|parent| parent.attrib_type == ufbx::ElementType::LodGroup);
    let finest = group.and_then(|group| group.children.iter().find(|child| !is_helper(child)));
    finest.is_some_and(|finest| !is_helper(node) && finest.element.typed_id != node.element.typed_id)
}

pub(super) fn convert(file: &File, data: &mut SceneData) {
    for (&at, showing) in file.space.order.iter().zip(showing(file)) {
        let (source, mut node) = (&file.scene.nodes[at], Node::default());
        let parent_name = || source.parent.as_ref().map_or("", |parent| &parent.element.name);
        node.name = match source {
            helper if helper.is_scale_helper => Some(format!("{} (scale)", parent_name())),
            helper if helper.is_geometry_transform_helper => Some(format!("{} (geometry)", parent_name())),
            _ => name(&source.element.name),
        };
        node.parent = source.parent.as_ref().and_then(|parent| file.space.id(parent));
        node.transform = file.space.placing(source).apply(&source.local_transform);
        node.hidden = showing && ((has_visibility(&file.scene) && !source.visible) || is_coarser_level(source));
        node.hiding_is_display_only = !is_coarser_level(source);
        node.metadata = extras(&source.element);
        data.add(node);
    }
}

/// Adds a root node if a skin's joints are in separate trees. glTF requires a common root, and FBX does not.
pub(super) fn give_skins_a_common_root(data: &mut SceneData) {
    let mut tops: Vec<usize> = Vec::with_capacity(data.nodes.len());
    for (index, node) in data.nodes.iter().enumerate() {
        tops.push(node.parent.map_or(index, |parent| tops[parent.index()]));
    }
    let apart = |pair: &[Id<Node>]| tops[pair[0].index()] != tops[pair[1].index()];
    if data.skins.iter().any(|skin| skin.joints.windows(2).any(apart)) {
        let (id, mut root) = (Id::new(data.nodes.len()), Node::default());
        data.nodes.iter_mut().for_each(|node| node.parent = node.parent.or(Some(id)));
        root.name = Some("RootNode".into());
        data.add(root);
    }
}
