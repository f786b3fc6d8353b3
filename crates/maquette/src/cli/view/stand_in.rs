//! A scene that shares a model's geometry and follows its pose, and is drawn with one plain material.

use std::collections::HashMap;

use maquette::{
    Attribute, Error, Id, Instances, Material, Mesh, Node, Object, Pose, Primitive, SceneData, Stream, Vertices,
};

/// Gives the vertex colours for a primitive of a node.
pub type Paint<'a> = &'a dyn Fn(&Node, &Primitive) -> Stream;

/// It has all of the model's nodes, with the same ids, but only some of its meshes and none of its images.
pub struct StandIn {
    pub pose: Pose,
    followed: Option<u64>,
}

impl StandIn {
    /// Copies the shown meshes of the nodes that are `wanted`, or `only` one primitive of one instance.
    pub fn new(
        pose: &Pose,
        material: Material,
        wanted: impl Fn(Id<Node>) -> bool,
        only: Option<Object>,
        paint: Option<Paint>,
    ) -> Result<Self, Error> {
        let (scene, mut data) = (pose.scene(), SceneData::new());
        let (material, mut copies) = (data.add(material), HashMap::new());
        for (id, original) in scene.all::<Node>() {
            let mut copy = Node::default();
            (copy.parent, copy.transform, copy.matrix) = (original.parent, original.transform, original.matrix.clone());
            if let Some(mesh) = original.mesh.filter(|_| wanted(id) && pose.is_shown(id)) {
                let colors = |primitive: &Primitive| paint.map(|paint| paint(original, primitive));
                let copied = || data.add(shape(&scene[mesh], only, material, colors));
                copy.mesh = Some(*copies.entry((mesh, original.skin)).or_insert_with(copied));
                copy.skin = original.skin;
                copy.instances = original.instances.as_ref().map(|all| Box::new(instances(all, only)));
            }
            data.add(copy);
        }
        data.skins.clone_from(&scene.skins);
        let mut stand_in = Self { pose: Pose::rest(&data.build()?), followed: None };
        stand_in.follow(pose);
        Ok(stand_in)
    }

    pub fn is_empty(&self) -> bool {
        self.pose.scene().meshes.is_empty()
    }

    /// Copies the node transforms and morph weights of `pose`.
    pub fn follow(&mut self, pose: &Pose) {
        if self.followed.replace(pose.revision()) == Some(pose.revision()) {
            return;
        }
        let nodes = (0..pose.scene().nodes.len()).map(Id::new);
        self.pose.set_transforms(nodes.clone().map(|node| (node, pose.transform(node))));
        for node in nodes {
            for (target, &weight) in pose.morph_weights(node).iter().enumerate() {
                self.pose.set_morph_weight(node, target, weight);
            }
        }
    }
}

/// Copies `mesh`, or `only` one of its primitives, without the attributes that only a material uses.
fn shape(
    mesh: &Mesh,
    only: Option<Object>,
    material: Id<Material>,
    colors: impl Fn(&Primitive) -> Option<Stream>,
) -> Mesh {
    let chosen = only.map_or(&mesh.primitives[..], |only| std::slice::from_ref(&mesh.primitives[only.primitive]));
    let mut shape = Mesh::new(chosen.iter().map(|original| {
        let colors = colors(original);
        let is_kept = |(attribute, _): &(&Attribute, &Stream)| match attribute {
            Attribute::Normal => colors.is_some(),
            Attribute::Tangent | Attribute::TexCoord(_) | Attribute::Color(_) => false,
            _ => true,
        };
        let kept = |vertices: &Vertices| -> Vertices {
            vertices.iter().filter(is_kept).map(|(attribute, stream)| (attribute.clone(), stream.clone())).collect()
        };
        let mut copy = Primitive::new(kept(&original.vertices), original.indices.clone());
        (copy.topology, copy.material) = (original.topology, Some(material));
        copy.targets = original.targets.iter().map(kept).collect();
        colors.into_iter().for_each(|colors| copy.vertices.insert(Attribute::Color(0), colors));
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
