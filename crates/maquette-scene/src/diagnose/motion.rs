//! Checks for clips that have no visible effect, and for curves that interpolate badly.

use rustc_hash::{FxHashMap, FxHashSet};

use super::keys::Keys;
use super::loops;
use super::report::{Report, clip_name, clip_place, node_name};
use crate::retarget::names::{is_control, is_twist, words};
use crate::{Clip, Curve, Id, Interpolation, Node, Pose, Target, codes};

/// What is affected when a node moves. `shows` and `skinned_mesh` include the node's descendants.
#[derive(Clone, Copy, Default)]
struct Bearing {
    /// Whether moving the node moves a rigid mesh, a light, a camera or a skinned vertex.
    shows: bool,
    skinned_mesh: bool,
    is_joint: bool,
}

fn bearings(rest: &Pose) -> Vec<Bearing> {
    let scene = rest.scene();
    let (mut bearings, mut seen) = (vec![Bearing::default(); scene.nodes.len()], FxHashSet::default());
    for (id, node) in scene.all::<Node>().filter(|&(id, _)| rest.is_in_root_set(id)) {
        let skinned = node.mesh.zip(node.skin);
        let rigid =
            node.mesh.is_some_and(|mesh| node.skin.is_none() || scene.rig().reach(scene, mesh).has_unweighted());
        bearings[id.index()].shows |= rigid || node.light.is_some() || node.camera.is_some();
        bearings[id.index()].skinned_mesh = skinned.is_some();
        if let Some((mesh, skin)) = skinned.filter(|&pair| seen.insert(pair)) {
            let weighted =
                scene.rig().reach(scene, mesh).joints.iter().filter_map(|(joint, _)| scene[skin].joints.get(*joint));
            weighted.for_each(|joint| bearings[joint.index()].shows = true);
        }
    }
    scene.skins.iter().flat_map(|skin| &skin.joints).for_each(|joint| bearings[joint.index()].is_joint = true);
    for (index, node) in scene.nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent {
            let below = bearings[index];
            bearings[parent.index()].shows |= below.shows;
            bearings[parent.index()].skinned_mesh |= below.skinned_mesh;
        }
    }
    bearings
}

/// The results of analysing a curve, cached for each distinct curve.
#[derive(Clone, Copy)]
pub(super) struct Summary {
    varies: bool,
    /// For a cubic spline, the time of the first keyframe whose quaternion is in the opposite hemisphere from the
    /// previous one.
    flips_at: Option<f32>,
    /// The time of a cubic spline's largest overshoot, and its size as a fraction of the range of the keyframe values.
    overshoot: Option<(f32, f32)>,
    /// The time and the angle of a rotation key that is far from its neighbours.
    spike: Option<(f32, f32)>,
    pub ends: loops::Ends,
}

fn summarise(curve: &Curve, target: Target) -> Summary {
    let plain =
        Summary { varies: curve.varies(), flips_at: None, overshoot: None, spike: None, ends: loops::Ends::default() };
    let is_rotation = matches!(target, Target::Rotation(_));
    if !plain.varies || !(is_rotation || matches!(target, Target::Translation(_) | Target::Scale(_))) {
        return plain;
    }
    let keys = Keys::new(curve, if is_rotation { 4 } else { 3 });
    let flip = (1..keys.times.len())
        .find(|&key| is_rotation && keys.is_spline && keys.value(key - 1).dot(keys.value(key)) < -0.5);
    Summary {
        flips_at: flip.map(|key| keys.times[key]),
        overshoot: keys.overshoot(),
        spike: is_rotation.then(|| keys.spike()).flatten(),
        ends: loops::Ends::of(&keys, is_rotation),
        ..plain
    }
}

pub(super) fn examine(rest: &Pose, model_size: f32, report: &mut Report) {
    let scene = rest.scene();
    if scene.clips.is_empty() {
        return;
    }
    let (bearings, mut summaries) = (bearings(rest), FxHashMap::default());
    let mut told = FxHashSet::default();
    for (id, clip) in scene.all::<Clip>() {
        let summarised = clip.channels.iter().map(|channel| {
            let curve = &clip.curves[channel.curve];
            let key = (
                curve.times.identity(),
                curve.values.identity(),
                curve.interpolation,
                std::mem::discriminant(&channel.target),
            );
            (
                channel.target,
                curve.interpolation,
                *summaries.entry(key).or_insert_with(|| summarise(curve, channel.target)),
            )
        });
        let mut moving: Vec<_> = summarised.filter(|(.., summary)| summary.varies).collect();
        examine_lists(id, clip, moving.is_empty(), report);

        // An animation-only file has no meshes, so it is not a fault that its clips move nothing visible.
        if !scene.meshes.is_empty() && !moving.is_empty() {
            moving.retain(|&(target, ..)| has_effect(rest, &bearings, id, target, &mut told, report));
            if moving.is_empty() {
                report.warn(codes::CLIP_MOVES_NOTHING, |scene| {
                    (
                        clip_place(id),
                        format!(
                            "{} animates only nodes that have no visible effect; animate the joints or meshes that are \
                             visible",
                            clip_name(scene, id)
                        ),
                    )
                });
            }
        }
        examine_curves(id, &moving, report);
        super::bones::examine(
            rest,
            id,
            |node| bearings[node.index()].is_joint && bearings[node.index()].shows,
            model_size,
            report,
        );
        loops::examine(rest, id, moving.iter().map(|(target, _, summary)| (*target, summary.ends)), model_size, report);
    }
}

fn is_named_as_pose(name: &str) -> bool {
    words(name)
        .iter()
        .any(|word| ["pose", "tpose", "apose", "bindpose", "restpose", "rest", "bind", "static"].contains(&&**word))
}

fn examine_lists(id: Id<Clip>, clip: &Clip, is_still: bool, report: &mut Report) {
    // FBX exporters write an empty take for every static prop, so that is not reported.
    let scene = report.scene;
    let is_prop = scene.clips.len() == 1 && scene.skins.is_empty();
    if clip.channels.is_empty() && is_prop && scene.asset.format.as_ref().is_some_and(|name| name.starts_with("FBX")) {
        return;
    }
    if clip.channels.is_empty() {
        report.note(codes::CLIP_EMPTY, |scene| {
            (clip_place(id), format!("{} has no channels, so it can be removed", clip_name(scene, id)))
        });
    } else if is_still && !clip.name.as_deref().is_some_and(is_named_as_pose) {
        report.note(codes::CLIP_CONSTANT, |scene| {
            (
                clip_place(id),
                format!(
                    "{} holds one pose throughout; if it should move, bake the animation when exporting",
                    clip_name(scene, id)
                ),
            )
        });
    }
    let mut unused: Vec<bool> = clip.curves.iter().map(|curve| !curve.times.is_empty()).collect();
    clip.channels.iter().for_each(|channel| unused[channel.curve] = false);
    if let Some(first) = unused.iter().position(|&unused| unused) {
        report.note(codes::SAMPLER_UNUSED, |scene| {
            let count = unused.iter().filter(|&&unused| unused).count();
            let message = format!(
                "no channel uses {count} of the samplers of {}, so their keyframes have no effect; add the missing \
                 channels, or convert the file to drop the samplers",
                clip_name(scene, id)
            );
            (format!("{}.samplers[{first}]", clip_place(id)), message)
        });
    }
}

/// Whether animating `target` has a visible effect. If it has none, reports the reason, at most once per node.
fn has_effect(
    rest: &Pose,
    bearings: &[Bearing],
    clip: Id<Clip>,
    target: Target,
    told: &mut FxHashSet<Id<Node>>,
    report: &mut Report,
) -> bool {
    let Some(node) = target.node() else { return true };
    let (bearing, is_transform) =
        (bearings[node.index()], !matches!(target, Target::Weights(_) | Target::Weight(..) | Target::Visible(_)));
    let shows = if is_transform { bearing.shows } else { rest.is_in_root_set(node) };
    if shows || !told.insert(node) {
        return shows;
    }
    let name = rest.scene()[node].name.as_deref();
    let say = |what: &'static str| {
        move |scene: &crate::Scene| {
            (clip_place(clip), format!("{} animates {}, {what}", clip_name(scene, clip), node_name(scene, node)))
        }
    };
    if !rest.is_in_root_set(node) {
        // If the file has several scenes, the node most likely belongs to one of the others.
        if rest.scene().root_sets.len() == 1 {
            report.warn(
                codes::ANIMATED_NODE_NOT_IN_SCENE,
                say("which is not in the scene; add it to the scene, or parent it to a node in the scene"),
            );
        }
    } else if bearing.skinned_mesh {
        let what = "but a skinned mesh follows only its joints and ignores its own node's transform; animate the \
                    joints or one of their ancestors";
        report.warn(codes::ANIMATION_CHANNEL_TARGET_NODE_SKIN, say(what));
    } else if bearing.is_joint && !is_control(name) && !is_twist(name) {
        report.note(
            codes::JOINT_WITHOUT_WEIGHTS,
            say("a joint that no vertex is weighted to; paint its weights if it should move the mesh"),
        );
    }
    false
}

fn examine_curves(clip: Id<Clip>, moving: &[(Target, Interpolation, Summary)], report: &mut Report) {
    let moves = |(target, ..): &&(Target, _, _)| matches!(target, Target::Translation(_) | Target::Rotation(_));
    let stepped =
        moving.iter().filter(moves).filter(|(_, interpolation, _)| *interpolation == Interpolation::Step).count();
    let smooth = moving.iter().filter(moves).count() - stepped;
    for entry @ (target, interpolation, summary) in moving {
        let Some(node) = target.node() else { continue };
        let subject = |scene: &crate::Scene| format!("in {}, {}", clip_name(scene, clip), node_name(scene, node));
        if *interpolation == Interpolation::Step && moves(&entry) && stepped * 2 <= smooth {
            report.warn(codes::STEP_AMONG_SMOOTH, |scene| {
                (
                    clip_place(clip),
                    format!(
                        "{} uses STEP interpolation while {smooth} other channels interpolate smoothly, so it jumps \
                         between keyframes; make its keyframes linear",
                        subject(scene)
                    ),
                )
            });
        }
        if let Some((time, angle)) = summary.spike {
            report.warn(codes::KEY_SPIKE, |scene| {
                let advice = "delete that keyframe, or apply an Euler filter before baking";
                let degrees = angle.to_degrees();
                (
                    clip_place(clip),
                    format!("{} flips by {degrees:.0} degrees for one frame at {time:.2} s; {advice}", subject(scene)),
                )
            });
        }
        if let Some(time) = summary.flips_at {
            report.warn(codes::SPLINE_QUATERNION_FLIP, |scene| {
                let advice = "a cubic spline does not take the shorter arc, so the node spins the long way round; \
                              apply a quaternion filter, or export linear keyframes";
                (
                    clip_place(clip),
                    format!(
                        "{} has a rotation keyframe at {time:.2} s whose quaternion has the opposite sign to the \
                         previous one; {advice}",
                        subject(scene)
                    ),
                )
            });
        } else if let Some((time, share)) = summary.overshoot {
            report.warn(codes::SPLINE_OVERSHOOT, |scene| {
                let advice = "flatten its tangents, and check that they are in units per second";
                (
                    clip_place(clip),
                    format!(
                        "{} overshoots its keyframes at {time:.2} s, by {:.0}% of their range; {advice}",
                        subject(scene),
                        share * 100.0
                    ),
                )
            });
        }
    }
}
