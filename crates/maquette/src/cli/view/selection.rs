//! The selection. Its geometry is put in a separate scene, whose silhouette is rendered to draw the outline.

use std::collections::HashMap;

use glam::Vec3;
use maquette::{
    Attribute, Error, Id, Instances, Material, Mesh, Node, Object, Pose, SceneData, Shading, Stream, Vertices,
};

/// A node and its descendants, or the single primitive of the node that was clicked.
pub struct Selection {
    pub node: Id<Node>,
    pub part: Option<Part>,
    /// The pose of a scene that has all of the model's nodes, only the selected geometry (shared, not copied) and no
    /// images.
    pub silhouette: Pose,
    followed: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct Part {
    pub object: Object,
    /// The clicked point, in world space.
    pub position: Vec3,
}

impl Selection {
    pub fn new(pose: &Pose, node: Id<Node>, part: Option<Part>) -> Result<Self, Error> {
        let (scene, mut data) = (pose.scene(), SceneData::new());
        let mut plain = Material::default();
        (plain.shading, plain.double_sided) = (Shading::Unlit, true);
        let (plain, mut copies, mut is_inside) = (data.add(plain), HashMap::new(), Vec::<bool>::new());
        for (id, original) in scene.all::<Node>() {
            let is_below = part.is_none() && original.parent.is_some_and(|parent| is_inside[parent.index()]);
            is_inside.push(id == node || is_below);
            let mut copy = Node::default();
            (copy.parent, copy.transform, copy.matrix) = (original.parent, original.transform, original.matrix.clone());
            if let Some(mesh) = original.mesh.filter(|_| is_inside[id.index()] && pose.is_shown(id)) {
                let only = part.map(|part| part.object);
                copy.mesh = Some(*copies.entry(mesh).or_insert_with(|| data.add(shape(&scene[mesh], only, plain))));
                copy.skin = original.skin;
                copy.instances = original.instances.as_ref().map(|all| Box::new(instances(all, only)));
            }
            data.add(copy);
        }
        data.skins.clone_from(&scene.skins);
        let mut selection = Self { node, part, silhouette: Pose::rest(&data.build()?), followed: None };
        selection.follow(pose);
        Ok(selection)
    }

    /// Copies the node transforms and morph weights of `pose` to the silhouette.
    pub fn follow(&mut self, pose: &Pose) {
        if self.followed.replace(pose.revision()) == Some(pose.revision()) {
            return;
        }
        let nodes = (0..pose.scene().nodes.len()).map(Id::new);
        self.silhouette.set_transforms(nodes.clone().map(|node| (node, pose.transform(node))));
        for node in nodes {
            for (target, &weight) in pose.morph_weights(node).iter().enumerate() {
                self.silhouette.set_morph_weight(node, target, weight);
            }
        }
    }
}

/// Copies `mesh`, or `only` one of its primitives, keeping just the position, joint and weight attributes.
fn shape(mesh: &Mesh, only: Option<Object>, material: Id<Material>) -> Mesh {
    let placing = |vertices: &Vertices| {
        let places = |(attribute, _): &(&Attribute, &Stream)| {
            matches!(attribute, Attribute::Position | Attribute::Joints(_) | Attribute::Weights(_))
        };
        vertices.iter().filter(places).map(|(attribute, stream)| (attribute.clone(), stream.clone())).collect()
    };
    let chosen = only.map_or(&mesh.primitives[..], |only| std::slice::from_ref(&mesh.primitives[only.primitive]));
    let mut shape = Mesh::new(chosen.iter().map(|original| {
        let mut copy = maquette::Primitive::new(placing(&original.vertices), original.indices.clone());
        (copy.topology, copy.material) = (original.topology, Some(material));
        copy.targets = original.targets.iter().map(placing).collect();
        copy
    }));
    shape.targets.clone_from(&mesh.targets);
    shape
}

fn instances(all: &Instances, only: Option<Object>) -> Instances {
    let mut chosen = all.clone();
    if let Some(only) = only {
        let placing = [&mut chosen.translations, &mut chosen.rotations, &mut chosen.scales].into_iter().flatten();
        for stream in placing.chain(chosen.custom.iter_mut().map(|(_, stream)| stream)) {
            *stream = stream.slice(only.instance, 1).unwrap_or_else(|| stream.clone());
        }
    }
    chosen
}
