//! The playback state of one clip in a mixer: its time, blend weight, fade and mask.

use std::sync::Arc;

use glam::Vec4;

use super::root_motion::RootPath;
use super::tracks::Cursor;
use crate::{Clip, Id, Node, Scene};

/// What happens when a clip reaches its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repeat {
    /// The clip plays once and holds its last pose.
    Once,
    /// The clip restarts from its beginning.
    #[default]
    Loop,
    /// The clip alternates between playing forwards and backwards.
    PingPong,
}

/// How a clip is combined with the pose that the lower layers produce.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Blend {
    /// The clip overrides that pose, in proportion to its blend weight.
    #[default]
    Replace,
    /// The difference between the clip's current frame and its first frame is added to that pose.
    Additive,
    /// The difference between the clip's current frame and the rest pose is added to that pose.
    AdditiveFromRest,
}

/// A bone mask: a factor for each node that scales an action's blend weight. Animation of materials, lights and cameras
/// is never masked.
#[derive(Clone, Debug)]
pub struct Mask {
    scene: Scene,
    weights: Arc<[f32]>,
}

impl Mask {
    /// A mask that gives every node a weight of 1.
    pub fn all(scene: &Scene) -> Self {
        Self { scene: scene.clone(), weights: vec![1.0; scene.nodes.len()].into() }
    }

    /// A mask that gives `node` and its descendants a weight of 1, and every other node a weight of 0.
    pub fn subtree(scene: &Scene, node: Id<Node>) -> Self {
        Self { scene: scene.clone(), weights: vec![0.0; scene.nodes.len()].into() }.with_subtree(node, 1.0)
    }

    /// Sets the weight of `node` and its descendants, clamped to the range from 0 to 1.
    #[must_use]
    pub fn with_subtree(mut self, node: Id<Node>, weight: f32) -> Self {
        let (rig, weights) = (self.scene.rig(), Arc::make_mut(&mut self.weights));
        let mut inside = vec![false; weights.len()];
        for at in rig.subtree_range(node) {
            inside[at] = at == node.index() || rig.parents[at].is_some_and(|parent| inside[parent.index()]);
            if inside[at] {
                weights[at] = usable_weight(weight).min(1.0);
            }
        }
        self
    }

    /// The mask's weight for `node`, from 0 to 1.
    pub fn weight(&self, node: Id<Node>) -> f32 {
        self.weights.get(node.index()).copied().unwrap_or(0.0)
    }
}

fn usable_weight(weight: f32) -> f32 {
    if weight > 0.0 { weight.min(1e6) } else { 0.0 }
}

/// The playback state of one clip in a [`Mixer`](crate::Mixer). Its fields may be changed between any two updates.
#[derive(Clone, Debug)]
pub struct Action {
    /// The playback rate, in seconds of the clip per second. A negative speed plays the clip backwards.
    pub speed: f32,
    /// The blend weight, before fading. If the weights in a layer add up to more than 1, they are normalised. If they
    /// add up to less, the lower layers supply the remainder.
    pub weight: f32,
    /// Whether the action's time is frozen. A fade continues while the action is paused.
    pub paused: bool,
    /// What happens when the clip reaches its end.
    pub repeat: Repeat,
    /// The animation layer. Higher layers are applied on top of lower ones, and the lowest on top of the rest pose.
    pub layer: u8,
    /// Whether the action overrides the lower layers or adds to them.
    pub blend: Blend,
    /// Limits the action to some nodes. With `None`, it affects all nodes.
    pub mask: Option<Mask>,
    /// Whether the action is synchronised. All synchronised actions in a layer advance their phase at one weighted mean
    /// rate, which a blend of a walk and a run needs to keep the footfalls aligned.
    pub in_step: bool,
    clip: Id<Clip>,
    start: f32,
    pub(super) duration: f64,
    /// The time within the current cycle, in seconds. A ping-pong cycle is twice as long as the clip.
    position: f64,
    finished: bool,
    pub(super) fade: Fade,
    pub(super) cursor: Cursor,
    /// The clip's values at its start time, which are the reference pose for [`Blend::Additive`].
    pub(super) first_frame: Vec<Vec4>,
    pub(super) root_path: Option<RootPath>,
}

/// A factor on an action's blend weight that moves linearly from `level` to `goal`. The action is playing unless both
/// are zero.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Fade {
    pub level: f32,
    /// The mean level over the last update.
    pub mean_level: f32,
    pub goal: f32,
    pub seconds_left: f32,
    /// Whether the action is synchronised with the others in its layer until the fade ends.
    pub in_step: bool,
}

impl Fade {
    pub fn towards(&mut self, goal: f32, seconds: f32, in_step: bool) {
        let seconds_left = if seconds > 0.0 { seconds.min(f32::MAX) } else { 0.0 };
        let level = if seconds_left > 0.0 { self.level } else { goal };
        *self = Self { level, mean_level: level, goal, seconds_left, in_step: in_step && seconds_left > 0.0 };
    }

    pub fn advance(&mut self, seconds: f32) {
        let before = self.level;
        if seconds < self.seconds_left {
            self.level += (self.goal - before) * (seconds / self.seconds_left);
            self.mean_level = before.midpoint(self.level);
            self.seconds_left -= seconds;
        } else {
            let fading = if seconds > 0.0 { self.seconds_left / seconds } else { 0.0 };
            self.mean_level = self.goal + (before - self.goal) * 0.5 * fading;
            (self.level, self.seconds_left) = (self.goal, 0.0);
        }
    }
}

/// How an action's time advanced during one update.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    /// The clip time before the update.
    pub from: f32,
    /// How many times playback wrapped from the end to the start. Negative when it wrapped from the start to the end.
    pub wraps: i64,
    /// How many times playback wrapped around or, for ping-pong, reversed direction.
    pub loops: u32,
    pub finished: bool,
    /// The position in the cycle before the update, and how far it moved without wrapping.
    pub travel: [f64; 2],
}

impl Action {
    pub(super) fn new(scene: &Scene, clip: Id<Clip>) -> Self {
        let mut cursor = Cursor::default();
        scene.rig().tracks(scene, clip).sample(scene[clip].start, &mut cursor);
        // Blending may append the root's translation and rotation.
        cursor.values.reserve_exact(2);
        Self {
            speed: 1.0,
            weight: 1.0,
            paused: false,
            repeat: Repeat::default(),
            layer: 0,
            blend: Blend::default(),
            mask: None,
            in_step: false,
            clip,
            start: scene[clip].start,
            duration: (f64::from(scene[clip].end) - f64::from(scene[clip].start)).max(0.0),
            position: 0.0,
            finished: false,
            fade: Fade::default(),
            first_frame: cursor.values.clone(),
            cursor,
            root_path: None,
        }
    }

    /// The clip that this action plays.
    pub fn clip(&self) -> Id<Clip> {
        self.clip
    }

    /// The current playback time, in seconds on the clip's keyframe timeline.
    pub fn time(&self) -> f32 {
        (f64::from(self.start) + self.elapsed()) as f32
    }

    fn elapsed(&self) -> f64 {
        self.position.min(2.0 * self.duration - self.position)
    }

    /// The normalised playback time, from 0 at the clip's start to 1 at its end.
    pub fn phase(&self) -> f32 {
        if self.duration > 0.0 { (self.elapsed() / self.duration) as f32 } else { 0.0 }
    }

    /// Jumps to `seconds` on the clip's keyframe timeline, clamped to the clip's range. Seeking produces no event and
    /// no root motion.
    pub fn seek(&mut self, seconds: f32) {
        if !seconds.is_nan() {
            self.position = (f64::from(seconds) - f64::from(self.start)).clamp(0.0, self.duration);
            self.finished = false;
        }
    }

    pub(super) fn seek_phase(&mut self, phase: f32) {
        (self.position, self.finished) = (f64::from(phase) * self.duration, false);
    }

    /// Seeks to the clip's start, or to its end if the speed is negative.
    pub(super) fn rewind(&mut self) {
        self.seek_phase(if self.speed < 0.0 { 1.0 } else { 0.0 });
    }

    /// Whether the action has been started and has not been stopped or faded out. A paused or finished action still
    /// counts as playing.
    pub fn is_playing(&self) -> bool {
        self.fade.level > 0.0 || self.fade.goal > 0.0
    }

    /// Whether the action plays once and has reached its end.
    pub fn is_finished(&self) -> bool {
        self.finished
    }

    /// The effective blend weight: `weight` times the current fade level.
    pub fn current_weight(&self) -> f32 {
        usable_weight(self.weight) * self.fade.level
    }

    /// The mean blend weight over the last update. Root motion uses it so that the distance travelled during a fade
    /// does not depend on the frame rate.
    pub(super) fn mean_weight(&self) -> f32 {
        usable_weight(self.weight) * self.fade.mean_level
    }

    /// Whether the action fully overrides the lower layers in every cell that it animates.
    pub(super) fn covers_all(&self) -> bool {
        self.blend == Blend::Replace && self.mask.is_none() && self.current_weight() >= 1.0
    }

    /// The mask's weight for `node`, or 1 if there is no mask or the target is not a node.
    #[inline]
    pub(super) fn reach(&self, node: Option<Id<Node>>) -> f32 {
        self.mask.as_ref().zip(node).map_or(1.0, |(mask, node)| mask.weight(node))
    }

    /// How far into `progress` playback first passed the clip's `time`, if it did. A time counts when playback arrives
    /// at it, but the time that a cycle starts with counts when playback leaves it.
    pub(super) fn passing(&self, progress: &Progress, time: f32) -> Option<f64> {
        let ([before, travel], place) = (progress.travel, f64::from(time) - f64::from(self.start));
        let cycle = if self.repeat == Repeat::Loop { self.duration } else { 2.0 * self.duration };
        let is_first = place == if travel > 0.0 { 0.0 } else { self.duration };
        let distance = |place: f64| {
            let ahead = ((place - before) * travel.signum()).rem_euclid(cycle);
            let ahead = if ahead == 0.0 && !is_first { cycle } else { ahead };
            Some(ahead).filter(|&ahead| if is_first { ahead < travel.abs() } else { ahead <= travel.abs() })
        };
        let on_return = distance(cycle - place).filter(|_| self.repeat == Repeat::PingPong);
        distance(place).into_iter().chain(on_return).reduce(f64::min).filter(|_| (0.0..=self.duration).contains(&place))
    }

    /// Advances the playback time by `seconds` of clip time, which may be negative.
    pub(super) fn advance(&mut self, seconds: f64) -> Progress {
        let mut progress = Progress { from: self.time(), ..Progress::default() };
        if seconds == 0.0 || !seconds.is_finite() {
            return progress;
        }
        if self.repeat == Repeat::Once {
            let before = self.elapsed();
            self.position = (before + seconds).clamp(0.0, self.duration);
            progress.travel = [before, self.position - before];
            let at_end = self.position == if seconds > 0.0 { self.duration } else { 0.0 };
            progress.finished = !std::mem::replace(&mut self.finished, at_end) && at_end;
        } else if self.duration > 0.0 {
            let looping = self.repeat == Repeat::Loop;
            let before = if looping { self.elapsed() } else { self.position };
            let after = before + seconds;
            progress.travel = [before, seconds];
            // Count a loop when playback arrives at an end of the clip, and not again when it leaves that end.
            let ends = |position: f64| (position * seconds.signum() / self.duration).floor();
            progress.loops = (ends(after) - ends(before)) as u32;
            let cycle = if looping { self.duration } else { 2.0 * self.duration };
            let wraps = if seconds > 0.0 { (after / cycle).floor() } else { (after / cycle).ceil() - 1.0 };
            self.position = (after - wraps * cycle).clamp(0.0, cycle);
            progress.wraps = if looping { wraps as i64 } else { 0 };
            self.finished = false;
        }
        progress
    }
}
