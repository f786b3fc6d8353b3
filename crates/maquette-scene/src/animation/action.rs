//! One clip as a mixer plays it.

use std::sync::Arc;

use glam::Vec4;

use super::root_motion::RootPath;
use super::tracks::Cursor;
use crate::{Clip, Id, Node, Scene};

/// What happens when a clip reaches its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repeat {
    /// It holds its last pose.
    Once,
    /// It starts again.
    #[default]
    Loop,
    /// It plays backwards, then forwards again.
    PingPong,
}

/// How a clip joins what lies below it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Blend {
    /// It takes its place, as far as the weight says.
    #[default]
    Replace,
    /// It adds how it differs from its own first frame.
    Additive,
    /// It adds how it differs from the rest pose.
    AdditiveFromRest,
}

/// How much of a clip reaches each node. Materials, lights and cameras are never masked.
#[derive(Clone, Debug)]
pub struct Mask {
    scene: Scene,
    weights: Arc<[f32]>,
}

impl Mask {
    /// Lets everything through.
    pub fn all(scene: &Scene) -> Self {
        Self { scene: scene.clone(), weights: vec![1.0; scene.nodes.len()].into() }
    }

    /// Lets through `node` and all below it.
    pub fn subtree(scene: &Scene, node: Id<Node>) -> Self {
        Self { scene: scene.clone(), weights: vec![0.0; scene.nodes.len()].into() }.with_subtree(node, 1.0)
    }

    /// Gives `node` and all below it a weight from 0 to 1.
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

    /// How much reaches `node`.
    pub fn weight(&self, node: Id<Node>) -> f32 {
        self.weights.get(node.index()).copied().unwrap_or(0.0)
    }
}

fn usable_weight(weight: f32) -> f32 {
    if weight > 0.0 { weight.min(1e6) } else { 0.0 }
}

/// A clip in a [`Mixer`](crate::Mixer), with its own time. Its fields may be changed between any two updates.
#[derive(Clone, Debug)]
pub struct Action {
    /// Seconds of the clip for each second that passes. Negative plays backwards.
    pub speed: f32,
    /// Its share of the blend, before fading. Where a layer's weights add up to more than 1 they are scaled
    /// down, and where to less, the rest comes from below.
    pub weight: f32,
    /// Stops its time, but not its fading.
    pub paused: bool,
    /// What happens at its end.
    pub repeat: Repeat,
    /// Higher layers cover lower ones. Below them all lies the rest pose.
    pub layer: u8,
    /// How it joins what lies below.
    pub blend: Blend,
    /// The nodes that it reaches, or `None` for all.
    pub mask: Option<Mask>,
    /// All such actions of a layer go through their cycles at one blended rate, as a walk and a run must.
    pub in_step: bool,
    clip: Id<Clip>,
    start: f32,
    pub(super) duration: f64,
    /// Seconds into the cycle, which for ping-pong is twice the clip.
    position: f64,
    finished: bool,
    pub(super) fade: Fade,
    pub(super) cursor: Cursor,
    /// The clip's values at its start.
    pub(super) first_frame: Vec<Vec4>,
    pub(super) root_path: Option<RootPath>,
}

/// A factor on an action's weight that moves towards a goal. An action is playing unless both are zero.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Fade {
    pub level: f32,
    /// The mean level over the last update.
    pub mean_level: f32,
    pub goal: f32,
    pub seconds_left: f32,
    /// Keeps the action in step until the goal is reached.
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

/// How an action's time moved in one update.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    /// The clip's time before.
    pub from: f32,
    /// How often it jumped from the end to the start, or minus how often the other way.
    pub wraps: i64,
    /// How often it jumped or turned round.
    pub loops: u32,
    pub finished: bool,
}

impl Action {
    pub(super) fn new(scene: &Scene, clip: Id<Clip>) -> Self {
        let mut cursor = Cursor::default();
        scene.rig().tracks(scene, clip).sample(scene[clip].start, &mut cursor);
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

    /// What it plays.
    pub fn clip(&self) -> Id<Clip> {
        self.clip
    }

    /// Where it is, on the clip's own key times.
    pub fn time(&self) -> f32 {
        (f64::from(self.start) + self.elapsed()) as f32
    }

    fn elapsed(&self) -> f64 {
        self.position.min(2.0 * self.duration - self.position)
    }

    /// Where it is, from 0 at the clip's start to 1 at its end.
    pub fn phase(&self) -> f32 {
        if self.duration > 0.0 { (self.elapsed() / self.duration) as f32 } else { 0.0 }
    }

    /// Jumps to `seconds` on the clip's own key times, clamped to them. That causes no event and no root motion.
    pub fn seek(&mut self, seconds: f32) {
        if !seconds.is_nan() {
            self.position = (f64::from(seconds) - f64::from(self.start)).clamp(0.0, self.duration);
            self.finished = false;
        }
    }

    pub(super) fn seek_phase(&mut self, phase: f32) {
        (self.position, self.finished) = (f64::from(phase) * self.duration, false);
    }

    /// Goes to where playing begins: the start, or the end if the speed is negative.
    pub(super) fn rewind(&mut self) {
        self.seek_phase(if self.speed < 0.0 { 1.0 } else { 0.0 });
    }

    /// Whether it has been started, and has not been stopped or faded out. It may be paused or finished.
    pub fn is_playing(&self) -> bool {
        self.fade.level > 0.0 || self.fade.goal > 0.0
    }

    /// Whether it plays once and has reached its end.
    pub fn is_finished(&self) -> bool {
        self.finished
    }

    /// Its weight with fading taken into account.
    pub fn current_weight(&self) -> f32 {
        usable_weight(self.weight) * self.fade.level
    }

    /// Its mean weight over the last update, which makes travel in a fade independent of the frame rate.
    pub(super) fn mean_weight(&self) -> f32 {
        usable_weight(self.weight) * self.fade.mean_level
    }

    /// Whether nothing shows through it in the cells that it animates.
    pub(super) fn covers_all(&self) -> bool {
        self.blend == Blend::Replace && self.mask.is_none() && self.current_weight() >= 1.0
    }

    /// How much of it the mask lets reach `node`.
    #[inline]
    pub(super) fn reach(&self, node: Option<Id<Node>>) -> f32 {
        self.mask.as_ref().zip(node).map_or(1.0, |(mask, node)| mask.weight(node))
    }

    /// Moves its time by `seconds` of the clip.
    pub(super) fn advance(&mut self, seconds: f64) -> Progress {
        let mut progress = Progress { from: self.time(), ..Progress::default() };
        if seconds == 0.0 || !seconds.is_finite() {
            return progress;
        }
        if self.repeat == Repeat::Once {
            self.position = (self.elapsed() + seconds).clamp(0.0, self.duration);
            let at_end = self.position == if seconds > 0.0 { self.duration } else { 0.0 };
            progress.finished = !std::mem::replace(&mut self.finished, at_end) && at_end;
        } else if self.duration > 0.0 {
            let looping = self.repeat == Repeat::Loop;
            let before = if looping { self.elapsed() } else { self.position };
            let after = before + seconds;
            // An end counts when it is reached, and not again when it is left.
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
