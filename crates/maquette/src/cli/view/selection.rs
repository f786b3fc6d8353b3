//! The selection, and the silhouette that is rendered to draw its outline.

use glam::Vec3;
use maquette::{Error, Id, Material, Node, Object, Pose, Scene, Shading};

use super::stand_in::StandIn;

/// A node and its descendants, or the single primitive of the node that was clicked.
pub struct Selection {
    pub node: Id<Node>,
    pub part: Option<Part>,
    pub silhouette: StandIn,
}

#[derive(Clone, Copy)]
pub struct Part {
    pub object: Object,
    /// The clicked point, in world space.
    pub position: Vec3,
}

impl Selection {
    pub fn new(pose: &Pose, node: Id<Node>, part: Option<Part>) -> Result<Self, Error> {
        let mut plain = Material::default();
        (plain.shading, plain.double_sided) = (Shading::Unlit, true);
        let is_inside = subtree(pose.scene(), node);
        let wanted = |id: Id<Node>| if part.is_some() { id == node } else { is_inside[id.index()] };
        let silhouette = StandIn::new(pose, plain, wanted, part.map(|part| part.object), None)?;
        Ok(Self { node, part, silhouette })
    }
}

/// Whether each node is `top` or a descendant of it, by node index.
pub fn subtree(scene: &Scene, top: Id<Node>) -> Vec<bool> {
    let mut is_inside = Vec::<bool>::with_capacity(scene.nodes.len());
    for (id, node) in scene.all::<Node>() {
        is_inside.push(id == top || node.parent.is_some_and(|parent| is_inside[parent.index()]));
    }
    is_inside
}
