//! What a pixel shows, in the terms of the model's file.

use glam::{DVec3, Mat3, Mat4, Vec3};
use maquette_render::Pick;
use maquette_scene::Id;
use serde::Serialize;

use super::stage::Stage;
use crate::jobs::describe::node_index;

/// The surface at a pixel, as [`RenderJob::pick`](crate::RenderJob::pick) gives it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Picked {
    /// The node's index in the model's file.
    pub node: usize,
    /// The node's name.
    pub node_name: Option<String>,
    /// The index of its mesh.
    pub mesh: Option<usize>,
    /// The mesh's name.
    pub mesh_name: Option<String>,
    /// The primitive's index in the mesh.
    pub primitive: usize,
    /// The index of its material, or `None` for the default material.
    pub material: Option<usize>,
    /// The material's name.
    pub material_name: Option<String>,
    /// The index of the node's GPU instance, or 0.
    pub instance: usize,
    /// The triangle's index in the primitive, or `None` for a point or a line.
    pub triangle: Option<usize>,
    /// The world-space position.
    pub position: [f64; 3],
    /// The world-space normal.
    pub normal: [f32; 3],
}

impl Picked {
    pub(crate) fn new(stage: &Stage, pick: &Pick) -> Self {
        let (scene, hit) = (stage.scene(), pick.hit(&[stage.figure()]));
        let (node, world_from_scene) = (&scene[pick.object.node], Mat4::from_cols_array_2d(&stage.world_from_scene));
        let material =
            node.mesh.and_then(|mesh| scene[mesh].primitives[pick.object.primitive].material_for(stage.variant));
        let position = hit.map_or(pick.position.into(), |hit| world_from_scene.transform_point3(hit.position.into()));
        let turned = |normal: [f32; 3]| (Mat3::from_mat4(world_from_scene) * Vec3::from(normal)).normalize_or_zero();
        Self {
            node: node_index(scene, pick.object.node),
            node_name: node.name.clone(),
            mesh: node.mesh.map(Id::index),
            mesh_name: node.mesh.and_then(|mesh| scene[mesh].name.clone()),
            primitive: pick.object.primitive,
            material: material.map(Id::index),
            material_name: material.and_then(|material| scene[material].name.clone()),
            instance: pick.object.instance,
            triangle: hit.map(|hit| hit.triangle),
            position: (position.as_dvec3() + DVec3::from(stage.origin)).into(),
            normal: hit.map_or(pick.normal, |hit| turned(hit.normal).into()),
        }
    }
}
