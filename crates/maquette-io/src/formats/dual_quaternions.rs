//! Drops dual-quaternion skinning for a format that has only linear blend skinning, and measures what that changes.

use glam::Vec3;
use maquette_scene::{Attribute, Clip, Node, Pose, Primitive, Scene, SceneData, codes};

use super::report::Report;

/// The change is measured at rest, and at this many moments of each of this many clips.
const MEASURED: (usize, usize) = (5, 8);

/// Warns if `scene` has dual-quaternion skinning, which `format` lacks.
pub(crate) fn report_loss(scene: &Scene, format: &str, report: &mut Report) {
    for (id, node) in scene.all::<Node>().filter(|(_, node)| node.skin.is_some()) {
        let is_dual = |primitive: &&Primitive| primitive.vertices.get(&Attribute::DualQuaternion).is_some();
        let Some(mesh) = node.mesh else { continue };
        let Some(dual) = scene[mesh].primitives.iter().filter(is_dual).max_by_key(|primitive| primitive.vertices.len())
        else {
            continue;
        };
        let (mut linear, mut pose) = (dual.clone(), Pose::rest(scene));
        linear.vertices.remove(&Attribute::DualQuaternion);
        let furthest = |pose: &Pose| {
            let [dual, linear] =
                [dual, &linear].map(|primitive| pose.posed_vertices(id, primitive).flat_map(|posed| posed.positions));
            dual.zip(linear).map(|(a, b)| Vec3::from(a).distance(b.into())).fold(0.0, f32::max)
        };
        let mut metres = furthest(&pose);
        for (clip, held) in scene.all::<Clip>().take(MEASURED.1) {
            for step in 0..MEASURED.0 {
                pose.sample(clip, held.start + held.duration() * step as f32 / (MEASURED.0 - 1) as f32);
                metres = metres.max(furthest(&pose));
            }
        }
        let message = format!(
            "{format} is written with linear skinning in place of dual quaternions, so joints that twist or bend lose \
             volume: in the poses that were tried, a vertex moves by up to {:.1} mm. A .maq keeps them",
            metres * 1000.0
        );
        report.warn(codes::DUAL_QUATERNIONS_DROPPED, format!("meshes[{}]", mesh.index()), message);
    }
}

pub(crate) fn remove(data: &mut SceneData) {
    let primitives = data.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
    primitives.for_each(|primitive| drop(primitive.vertices.remove(&Attribute::DualQuaternion)));
}
