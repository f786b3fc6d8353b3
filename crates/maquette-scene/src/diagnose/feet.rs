//! Checks a humanoid's limbs: for feet that slide while it walks, and for a bone far longer than its other side.

use glam::Vec3;

use super::loops::named_as_cycle;
use super::report::{Report, clip_name, clip_place, length, node_name, node_place};
use crate::{Clip, Humanoid, Id, Node, Pose, Severity, codes};

/// A clip is read at this many moments a second, and at no more than this many in all.
const RATE: f32 = 60.0;
const MOST_MOMENTS: f32 = 600.0;

pub(super) fn examine(rest: &Pose, report: &mut Report) {
    let scene = rest.scene();
    let may_be_humanoid = !scene.skins.is_empty() || (scene.meshes.is_empty() && !scene.clips.is_empty());
    let Some(humanoid) = may_be_humanoid.then(|| Humanoid::of(scene)).flatten() else { return };
    let sides = |part: &str| Some([humanoid.bone(&format!("left{part}"))?, humanoid.bone(&format!("right{part}"))?]);
    let lengths = |from: &str, to: &str| {
        let (from, to) = (sides(from)?, sides(to)?);
        Some((from, [0, 1].map(|side| rest.position(from[side]).distance(rest.position(to[side])))))
    };
    let bones = [["UpperArm", "LowerArm"], ["LowerArm", "Hand"], ["UpperLeg", "LowerLeg"], ["LowerLeg", "Foot"]];
    for (nodes, [left, right]) in bones.into_iter().filter_map(|[from, to]| lengths(from, to)) {
        let (long, ratio) = (usize::from(right > left), left.max(right) / left.min(right));
        if ratio > 2.5 && ratio.is_finite() {
            report.warn(codes::BONE_STRETCHED, |scene| {
                let [own, other] = [long, 1 - long].map(|side| node_name(scene, nodes[side]));
                (
                    node_place(scene, nodes[long]),
                    format!("{own} is {ratio:.1} times as long as {other}; move its end joint back"),
                )
            });
        }
    }
    let (Some(hips), Some(feet), Some((_, thighs)), Some((_, shins))) =
        (humanoid.bone("hips"), sides("Foot"), lengths("UpperLeg", "LowerLeg"), lengths("LowerLeg", "Foot"))
    else {
        return;
    };
    let mut pose = rest.clone();
    for (id, clip) in scene.all::<Clip>() {
        let named = clip.name.as_deref().and_then(named_as_cycle);
        let points = [hips, feet[0], feet[1]].into_iter().chain(sides("Toes").unwrap_or(feet));
        let slide =
            (named != Some(false)).then(|| sliding(&mut pose, id, &Vec::from_iter(points), thighs[0] + shins[0]));
        if let Some([speed, body_speed]) = slide.flatten() {
            report.add(if named.is_some() { Severity::Warning } else { Severity::Info }, codes::FEET_SLIDE, |scene| {
                let advice = "make the hips' travel match the stride, or retarget the clip if it was made for other legs";
                let (clip_name, speed, body_speed) = (clip_name(scene, id), length(speed), length(body_speed));
                (clip_place(id), format!("in {clip_name}, the feet slide over the ground at {speed} a second while the body travels at {body_speed}; {advice}"))
            });
        }
    }
}

/// The speeds of the standing feet and of the body, if the clip travels on foot and the feet slide. `points` are the
/// hips, both ankles and both toes.
fn sliding(pose: &mut Pose, clip: Id<Clip>, points: &[Id<Node>], leg: f32) -> Option<[f32; 2]> {
    let (start, duration) = (pose.scene()[clip].start, pose.scene()[clip].duration());
    let mut at = |time: f32| {
        pose.sample(clip, start + time);
        Vec::from_iter(points.iter().map(|&point| pose.position(point)))
    };
    let travel = (at(duration)[0] - at(0.0)[0]).with_y(0.0).length();
    if !(0.5 * leg..20.0 * leg * duration).contains(&travel) {
        return None;
    }
    let steps = (duration * RATE).clamp(8.0, MOST_MOMENTS) as usize;
    let frames: Vec<Vec<Vec3>> = (0..=steps).map(|step| at(duration * step as f32 / steps as f32)).collect();
    let mut speeds = Vec::new();
    for [ankle, toe] in [[1, 3], [2, 4]] {
        let (lowest, highest) = frames
            .iter()
            .fold((f32::MAX, f32::MIN), |(low, high), frame| (low.min(frame[ankle].y), high.max(frame[ankle].y)));
        if highest - lowest < 0.03 * leg {
            return None;
        }
        let speed = |pair: &[Vec<Vec3>], point: usize| {
            (pair[1][point] - pair[0][point]).with_y(0.0).length() * steps as f32 / duration
        };
        let standing = frames.windows(2).filter(|pair| pair.iter().all(|frame| frame[ankle].y < lowest + 0.04 * leg));
        speeds.extend(standing.map(|pair| speed(pair, ankle).min(speed(pair, toe))));
    }
    // A foot is also low just after it lifts and just before it lands, so the slower moments count.
    speeds.sort_by(f32::total_cmp);
    let (speed, body_speed) = (*speeds.get(speeds.len() / 4)?, travel / duration);
    (speeds.len() >= 4 && speed > 0.2 * body_speed).then_some([speed, body_speed])
}
