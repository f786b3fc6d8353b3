//! Checks for looping clips whose last frame does not match their first, and for root motion.

use glam::{Mat4, Vec3};
use rustc_hash::FxHashSet;

use super::keys::Keys;
use super::report::{Report, clip_name, clip_place, length, node_name};
use crate::retarget::names::words;
use crate::{Clip, Id, Node, Pose, Severity, Target, codes};

const CYCLES: [&str; 11] = ["loop", "cycle", "idle", "walk", "run", "sprint", "jog", "swim", "fly", "crawl", "dance"];
const ONE_OFFS: [&str; 15] = [
    "start", "stop", "end", "to", "enter", "exit", "death", "die", "jump", "turn", "hit", "attack", "dodge", "slide",
    "dash",
];

/// How a curve's last keyframe differs from its first. Rotations are measured in radians.
#[derive(Clone, Copy, Default)]
pub(super) struct Ends {
    difference: Vec3,
    gap: f32,
    /// The largest distance of any keyframe from the first.
    excursion: f32,
    /// How far the value moves in one frame at either end of the curve. Many cycles deliberately end one frame before
    /// their first pose.
    frame: f32,
    /// Whether the first or the last key alone is far off, while the curve would otherwise close.
    has_stray_end: bool,
}

impl Ends {
    pub fn of(keys: &Keys, is_rotation: bool) -> Self {
        let apart = |a: usize, b: usize| keys.apart(a, b, is_rotation);
        let last = keys.times.len() - 1;
        let in_a_frame = |key: usize| apart(key, key + 1) / ((keys.times[key + 1] - keys.times[key]) * 24.0).max(1.0);
        let is_stray = |(end, next, inner, other): (usize, usize, usize, usize)| {
            apart(end, next) > 0.5 && 4.0 * apart(next, inner).max(apart(next, other)) < apart(end, next)
        };
        let has_stray_end =
            is_rotation && last > 3 && [(0, 1, 2, last), (last, last - 1, last - 2, 0)].into_iter().any(is_stray);
        Self {
            has_stray_end,
            difference: (keys.value(last) - keys.value(0)).truncate(),
            gap: apart(0, last),
            excursion: (1..=last).map(|key| apart(0, key)).fold(0.0, f32::max),
            frame: if has_stray_end { 0.0 } else { in_a_frame(0).max(in_a_frame(last - 1)) },
        }
    }
}

/// Guesses from a name such as `Armature|RunForward_02` whether the clip is meant to loop. Returns `None` if the name
/// gives no hint.
pub(super) fn named_as_cycle(name: &str) -> Option<bool> {
    let words = words(name);
    let is_form_of = |word: &str, stem: &str| {
        word.strip_prefix(stem).is_some_and(|rest| matches!(rest, "" | "ing" | "ning" | "ming" | "ging"))
    };
    let has = |stems: &[&str]| words.iter().any(|word| stems.iter().any(|stem| is_form_of(word, stem)));
    if has(&ONE_OFFS) { Some(false) } else { has(&CYCLES).then_some(true) }
}

pub(super) fn examine(
    rest: &Pose,
    clip: Id<Clip>,
    moving: impl Iterator<Item = (Target, Ends)> + Clone,
    model_size: f32,
    report: &mut Report,
) {
    let scene = rest.scene();
    let moving = moving.filter(|(target, _)| matches!(target, Target::Translation(_) | Target::Rotation(_)));
    let named = scene[clip].name.as_deref().and_then(named_as_cycle);
    let returns = |ends: Ends| ends.gap <= 0.25 * ends.excursion || ends.has_stray_end;
    let returning = moving.clone().filter(|&(_, ends)| returns(ends)).count();
    // Allow one channel not to return to its first value, because it may be root motion.
    let others = (moving.clone().count() - returning).saturating_sub(1);
    if !named.unwrap_or(returning > 3 * others) {
        return;
    }

    let moved: FxHashSet<Id<Node>> = moving.clone().filter_map(|(target, _)| target.node()).collect();
    let above = |node: Id<Node>| std::iter::successors(scene[node].parent, |&node| scene[node].parent).take(64);
    let (mut worst, mut popping) = (None::<(f32, Id<Node>, String)>, 0);
    for (target, ends) in moving.clone().filter(|(_, ends)| ends.gap > 2.0 * ends.frame) {
        let Some(node) = target.node() else { continue };
        let (badness, amount) = if matches!(target, Target::Rotation(_)) {
            (ends.gap.to_degrees() / 2.0, format!("{:.1} degrees", ends.gap.to_degrees()))
        } else {
            let parent =
                scene[node].parent.map_or(Mat4::IDENTITY, |parent| Mat4::from_cols_array_2d(&rest.world(parent)));
            let mut gap = parent.transform_vector3(ends.difference);
            let travel = gap.with_y(0.0).length();
            if ends.gap > 0.7 * ends.excursion
                && travel > 0.05 * model_size
                && !above(node).any(|node| moved.contains(&node))
            {
                gap = Vec3::Y * gap.y;
                report.note(codes::ROOT_TRAVELS, |scene| {
                    let advice = "this is root motion, which snaps back on each loop unless the player extracts it";
                    (
                        clip_place(clip),
                        format!(
                            "in {}, {} travels {} horizontally; {advice}",
                            clip_name(scene, clip),
                            node_name(scene, node),
                            length(travel)
                        ),
                    )
                });
            }
            (gap.length() / (0.005 * model_size), length(gap.length()))
        };
        // If the name gives no hint, assume that the channel was meant to loop only when it ends close to its first
        // value.
        if badness > 1.0 && badness.is_finite() && (named.is_some() || returns(ends)) {
            popping += 1;
            worst = worst.filter(|worst| worst.0 >= badness).or(Some((badness, node, amount)));
        }
    }
    if let Some((_, node, amount)) = worst {
        let is_certain = named.is_some() || moving.clone().any(|(_, ends)| ends.has_stray_end);
        report.add(if is_certain { Severity::Warning } else { Severity::Info }, codes::LOOP_POPS, |scene| {
            let others = if popping > 1 { format!(", the worst of {popping} channels") } else { String::new() };
            let (clip_name, node_name) = (clip_name(scene, clip), node_name(scene, node));
            (
                clip_place(clip),
                format!(
                    "{clip_name} pops when it loops: {node_name} ends {amount} from where it starts{others}; copy the \
                     first keyframe to the last"
                ),
            )
        });
    }
}
