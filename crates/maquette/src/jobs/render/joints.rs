//! A model's joints, in the world and in the picture.

use std::collections::HashMap;

use glam::Vec3;
use maquette_scene::view::Skeleton;
use maquette_scene::{Error, Id, Node};

use super::frame::{FrameCamera, FrameJoint, from_rows};
use super::stage::Stage;
use crate::jobs::describe::node_index;

/// Each joint, with the place in this list of the joint above it.
#[derive(Default)]
pub(super) struct Joints(Vec<(Id<Node>, Option<usize>)>);

impl Joints {
    /// The joints of all skins, or the nodes of a file that is only a skeleton.
    pub fn of(stage: &Stage) -> Result<Self, Error> {
        if stage.scene().skins.is_empty() && !Skeleton::is_all_of(stage.scene()) {
            return Ok(Self::default());
        }
        let skeleton = Skeleton::new(&stage.pose)?;
        let places: HashMap<_, _> =
            skeleton.joints().iter().enumerate().map(|(place, joint)| (joint.0, place)).collect();
        let place_of = |above: Option<Id<Node>>| places.get(&above?).copied();
        Ok(Self(skeleton.joints().iter().map(|&(node, above)| (node, place_of(above))).collect()))
    }

    pub fn seen_by(&self, camera: &FrameCamera, stage: &Stage) -> Vec<FrameJoint> {
        let (scene, camera_from_world) = (stage.scene(), from_rows(&camera.camera_from_world));
        let joint = |&(node, parent): &(Id<Node>, Option<usize>)| {
            let in_scene = Vec3::from_slice(&stage.pose.world(node)[3]).as_dvec3();
            let position = stage.user_from_scene().transform_point3(in_scene);
            let in_camera = camera_from_world.transform_point3(position);
            FrameJoint {
                node: node_index(scene, node),
                name: scene[node].name.clone(),
                parent,
                position: position.into(),
                pixel: camera.project(in_camera).map(Into::into),
                depth: in_camera.z,
            }
        };
        self.0.iter().map(joint).collect()
    }
}
