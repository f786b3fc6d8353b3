//! Makes a frame's layers from what the surfaces pass gave.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Mat3A, Vec3A};
use maquette_render::{Object, Surfaces};

use super::frame::{Frame, FrameObject, from_rows};
use super::options::RenderOptions;
use super::stage::Stage;
use super::values::Layer;
use crate::jobs::describe::node_index;

/// Fills in the layers of `frame` that `options` ask for and that depend on `surfaces` and the camera alone.
pub(super) fn fill(frame: &mut Frame, surfaces: &Surfaces, options: &RenderOptions) {
    let (camera, wants) = (frame.camera, |layer| options.has_layer(layer));
    frame.depth = wants(Layer::Depth).then(|| surfaces.depths().collect());
    frame.normals = wants(Layer::Normals).then(|| surfaces.normals().collect());
    frame.base_color = wants(Layer::BaseColor).then(|| surfaces.base_colors().collect());
    frame.mask = wants(Layer::Mask).then(|| surfaces.base_colors().map(|[.., alpha]| alpha).collect());
    frame.camera_normals = wants(Layer::CameraNormals).then(|| {
        let turn = Mat3A::from_mat4(from_rows(&camera.camera_from_world).as_mat4());
        surfaces.normals().map(|normal| (turn * Vec3A::from(normal)).into()).collect()
    });
    frame.position = wants(Layer::Position).then(|| {
        let world_from_camera = from_rows(&camera.world_from_camera);
        let position = |(pixel, depth)| {
            let point = (depth != 0.0).then(|| camera.unproject(pixel, options.size[0], depth));
            point.map_or([0.0; 3], |point| world_from_camera.transform_point3(point).as_vec3().into())
        };
        surfaces.depths().enumerate().map(position).collect()
    });
}

/// Numbers the objects of a job as they are first seen.
#[derive(Default)]
pub(super) struct Ids(BTreeMap<Object, u32>);

impl Ids {
    /// Gives `frame` the id of each pixel, and what those ids stand for.
    pub fn fill(&mut self, frame: &mut Frame, surfaces: &Surfaces, stage: &Stage) {
        let (mut seen, mut last) = (BTreeSet::new(), (None, 0));
        let id_of = |object: Option<Object>| {
            if object != last.0 {
                let next = self.0.len() as u32 + 1;
                last = (object, object.map_or(0, |object| *self.0.entry(object).or_insert(next)));
                seen.extend(object);
            }
            last.1
        };
        frame.ids = Some(surfaces.objects().map(id_of).collect());
        frame.objects = self.describe(seen.iter(), stage);
    }

    /// All objects that were seen.
    pub fn objects(&self, stage: &Stage) -> Vec<FrameObject> {
        self.describe(self.0.keys(), stage)
    }

    fn describe<'a>(&self, objects: impl Iterator<Item = &'a Object>, stage: &Stage) -> Vec<FrameObject> {
        let scene = stage.scene();
        let describe = |object: &Object| {
            let mesh = scene[object.node].mesh.map(|mesh| &scene[mesh]);
            let material = mesh.and_then(|mesh| mesh.primitives[object.primitive].material_for(stage.variant));
            FrameObject {
                id: self.0[object],
                node: node_index(scene, object.node),
                node_name: scene[object.node].name.clone(),
                mesh_name: mesh.and_then(|mesh| mesh.name.clone()),
                material_name: material.and_then(|material| scene[material].name.clone()),
                primitive: object.primitive,
                instance: object.instance,
            }
        };
        let mut described: Vec<_> = objects.map(describe).collect();
        described.sort_by_key(|object| object.id);
        described
    }
}
