//! How large a model is, and how much its nodes enlarge what they hold.

use glam::{Mat4, Vec3};

use crate::{Id, Interpolation, Node, Pose, Scene, SceneData, Target};

pub(super) struct Scales {
    /// The diagonal of the bounding box at rest.
    pub size: f32,
    /// For each node, the most that it and its ancestors enlarge a length, at rest or in any clip.
    pub of_nodes: Vec<f32>,
}

pub(super) fn largest_scale(matrix: &Mat4) -> f32 {
    [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.truncate().length()).into_iter().fold(0.0, f32::max)
}

pub(super) fn parent_from_node(node: &Node) -> Mat4 {
    Mat4::from_cols_array_2d(&node.matrix.as_deref().copied().unwrap_or_else(|| node.transform.to_matrix()))
}

impl Scales {
    pub fn of(scene: &Scene) -> Self {
        let mut of_nodes: Vec<f32> = scene.nodes.iter().map(|node| largest_scale(&parent_from_node(node))).collect();
        for clip in &scene.clips {
            for channel in &clip.channels {
                let (Target::Scale(node), curve) = (channel.target, &clip.curves[channel.curve]) else { continue };
                let (keys, is_cubic) = (curve.values.floats::<3>(), curve.interpolation == Interpolation::CubicSpline);
                let keys = keys.iter().skip(is_cubic.into()).step_by(if is_cubic { 3 } else { 1 });
                let own = &mut of_nodes[node.index()];
                *own = keys.map(|&key| Vec3::from(key).abs().max_element()).fold(*own, f32::max);
            }
        }
        for (id, node) in scene.all::<Node>() {
            of_nodes[id.index()] *= node.parent.map_or(1.0, |parent| of_nodes[parent.index()]);
        }
        let size = Vec3::from(Pose::rest(scene).bounds().size()).length();
        Self { size: if size.is_normal() { size } else { 1.0 }, of_nodes }
    }

    /// The most that `node` enlarges a length of its mesh.
    pub fn of_mesh_at(&self, data: &SceneData, node: Id<Node>) -> f32 {
        if let Some(skin) = data[node].skin.map(|skin| &data[skin]) {
            let bind = |at| {
                skin.inverse_binds.as_ref().map_or(1.0, |binds| largest_scale(&Mat4::from_cols_array(&binds.get(at))))
            };
            return skin
                .joints
                .iter()
                .enumerate()
                .map(|(at, joint)| self.of_nodes[joint.index()] * bind(at))
                .fold(0.0, f32::max);
        }
        let copies = data[node].instances.as_ref().and_then(|instances| instances.scales.as_ref());
        let largest =
            copies.map_or(1.0, |scales| scales.flat_floats().iter().fold(0f32, |most, scale| most.max(scale.abs())));
        self.of_nodes[node.index()] * largest
    }

    /// For each mesh, the most that any node enlarges it. It is 1 for a mesh that is never seen.
    pub fn of_meshes(&self, data: &SceneData) -> Vec<f32> {
        let mut largest = vec![0f32; data.meshes.len()];
        for (id, mesh) in data.all::<Node>().filter_map(|(id, node)| Some((id, node.mesh?))) {
            largest[mesh.index()] = largest[mesh.index()].max(self.of_mesh_at(data, id));
        }
        largest.into_iter().map(|scale| if scale.is_normal() { scale } else { 1.0 }).collect()
    }
}
