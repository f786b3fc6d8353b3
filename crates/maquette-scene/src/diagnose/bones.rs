//! Checks for clips that give a joint another length than its skeleton has, throughout.

use glam::Vec3;

use super::keys::Keys;
use super::report::{Report, clip_name, clip_place, length, node_name};
use crate::retarget::names::is_control;
use crate::{Clip, Id, Node, Pose, Target, codes};

/// The factors between metres and feet or inches are too small to tell from a mistake of another kind.
const UNIT_FACTORS: std::ops::RangeInclusive<f32> = 20.0..=2000.0;
/// Cartoons stretch bones, but not by this much for a whole clip.
const STRETCHED: f32 = 2.5;

/// `deforms` tells whether a node is a joint that moves a part of a mesh.
pub(super) fn examine(
    rest: &Pose,
    id: Id<Clip>,
    deforms: impl Fn(Id<Node>) -> bool,
    model_size: f32,
    report: &mut Report,
) {
    let (scene, clip) = (rest.scene(), &rest.scene()[id]);
    let is_joint = |node| {
        deforms(node) || (scene.meshes.is_empty() && scene[node].camera.is_none() && scene[node].light.is_none())
    };
    for channel in &clip.channels {
        let (Target::Translation(node) | Target::Scale(node)) = channel.target else { continue };
        if !is_joint(node) || is_control(scene[node].name.as_deref()) {
            continue;
        }
        let is_scale = matches!(channel.target, Target::Scale(_));
        let at_rest =
            Vec3::from(if is_scale { scene[node].transform.scale } else { scene[node].transform.translation });
        let [least, most] = Keys::new(&clip.curves[channel.curve], 3).lengths().map(|length| length / at_rest.length());
        let bone = rest.parent_matrix(node).transform_vector3(scene[node].transform.translation.into()).length();
        let is_top = !scene[node].parent.is_some_and(&deforms) || bone > 0.25 * model_size;
        let subject = |scene: &crate::Scene| format!("in {}, {}", clip_name(scene, id), node_name(scene, node));
        let is_other_unit =
            UNIT_FACTORS.contains(&least) || (UNIT_FACTORS.contains(&most.recip()) && least > 0.5 * most);
        if !is_scale && is_top && is_other_unit && bone > 0.1 * model_size {
            report.warn(codes::CLIP_UNITS_MISMATCH, |scene| {
                let advice = "its keyframes are in another unit than the skeleton; export both with the same scale";
                let (keyed, at_rest) = (length(bone * least), length(bone));
                (
                    clip_place(id),
                    format!("{} is {keyed} from its parent, and {at_rest} at rest: {advice}", subject(scene)),
                )
            });
        } else if least >= STRETCHED
            && least.is_finite()
            && scene[node].parent.is_some_and(&deforms)
            && bone * (least - 1.0) > 0.1 * model_size
            && bone > 0.02 * model_size
        {
            report.warn(codes::BONE_STRETCHED, |scene| {
                let what = if is_scale { "is scaled to" } else { "is moved from its parent to" };
                let advice = "remove that channel, or retarget the clip if it was made for another skeleton";
                (
                    clip_place(id),
                    format!("{} {what} {least:.1} times its length at rest, throughout; {advice}", subject(scene)),
                )
            });
        }
    }
}
