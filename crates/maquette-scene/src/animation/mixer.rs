//! Playing, fading and layering clips.

use std::ops::{Index, IndexMut};

use glam::Vec4;

use super::action::{Action, Blend};
use super::blending::{Blender, pair_of};
use super::root_motion::{RootMotion, RootPath, RootStep};
use crate::{Clip, Id, Pose, Scene, parallel};

/// Something that happened to an action in the last update.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// An action that plays once reached its end, or its start if it plays backwards.
    Finished(Id<Action>),
    /// An action wrapped around or, for ping-pong, reversed direction. The number says how many times.
    Looped(Id<Action>, u32),
    /// An action passed the marker with this index in [`Clip::markers`]. An action's markers come in the order in which
    /// it passed them, each at most once in an update.
    Marker(Id<Action>, usize),
}

/// Plays and blends clips on one [`Pose`]. `mixer[id]` is an [`Action`], which holds a clip's time, speed and blend
/// weight.
///
/// ```
/// # use maquette_scene::*;
/// # fn play(scene: &Scene) -> Result<(), Error> {
/// let (mut mixer, mut pose) = (Mixer::new(scene), Pose::rest(scene));
/// let (walk, run) = (mixer.add(scene.find_clip("Walk")?), mixer.add(scene.find_clip("Run")?));
/// mixer.play(walk);
/// mixer.update(1.0 / 60.0, &mut pose);
/// mixer.crossfade_in_step(run, 0.4);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Mixer {
    scene: Scene,
    actions: Vec<Action>,
    /// The indices of the actions that are playing, sorted from the lowest layer to the highest.
    order: Vec<usize>,
    blender: Blender,
    events: Vec<Event>,
    root_motion: RootMotion,
    root_step: RootStep,
}

impl Index<Id<Action>> for Mixer {
    type Output = Action;

    fn index(&self, id: Id<Action>) -> &Action {
        &self.actions[id.index()]
    }
}

impl IndexMut<Id<Action>> for Mixer {
    fn index_mut(&mut self, id: Id<Action>) -> &mut Action {
        &mut self.actions[id.index()]
    }
}

impl Mixer {
    /// A mixer with no actions.
    pub fn new(scene: &Scene) -> Self {
        Self {
            scene: scene.clone(),
            actions: Vec::new(),
            order: Vec::new(),
            blender: Blender::default(),
            events: Vec::new(),
            root_motion: RootMotion::Off,
            root_step: RootStep::default(),
        }
    }

    /// Adds a looping action for `clip`, without starting it. A clip may have several actions. All the memory that the
    /// action needs for playback is allocated here.
    pub fn add(&mut self, clip: Id<Clip>) -> Id<Action> {
        let mut action = Action::new(&self.scene, clip);
        action.root_path = RootPath::new(&self.scene, clip, self.root_motion);
        self.actions.push(action);
        self.order.reserve(self.actions.len() - self.order.len());
        let most_events: usize = self.actions.iter().map(|action| 1 + self.scene[action.clip()].markers.len()).sum();
        self.events.reserve(most_events - self.events.len());
        if self.actions.len() > 1 {
            self.blender.make_room(&self.scene, &self.actions);
        }
        Id::new(self.actions.len() - 1)
    }

    /// Every action, in the order they were added.
    pub fn actions(&self) -> impl ExactSizeIterator<Item = (Id<Action>, &Action)> {
        self.actions.iter().enumerate().map(|(index, action)| (Id::new(index), action))
    }

    /// Plays an action from its beginning at its full weight. Other actions keep playing.
    pub fn play(&mut self, id: Id<Action>) {
        self[id].rewind();
        self[id].fade.towards(1.0, 0.0, false);
    }

    /// Stops an action immediately, which removes it from the blend.
    pub fn stop(&mut self, id: Id<Action>) {
        self.fade_out(id, 0.0);
    }

    /// Fades an action in to its full weight over `seconds`. An action that is stopped or finished is rewound first.
    pub fn fade_in(&mut self, id: Id<Action>, seconds: f32) {
        if !self[id].is_playing() || self[id].is_finished() {
            self[id].rewind();
        }
        self[id].fade.towards(1.0, seconds, false);
    }

    /// Fades an action's weight to zero over `seconds`, and then stops it.
    pub fn fade_out(&mut self, id: Id<Action>, seconds: f32) {
        self[id].fade.towards(0.0, seconds, false);
    }

    /// Fades `to` in and the other actions in its layer out. Additive actions replace only additive ones, and
    /// overriding actions only overriding ones. A crossfade may interrupt another fade.
    pub fn crossfade(&mut self, to: Id<Action>, seconds: f32) {
        self.fade_in(to, seconds);
        self.rivals(to).for_each(|rival| rival.fade.towards(0.0, seconds, false));
    }

    /// A synchronised [`Mixer::crossfade`], for cycles such as a walk and a run. Unless it is already playing, `to`
    /// starts at the phase of the highest-weighted action that it replaces. All the actions stay synchronised until the
    /// fade ends, which keeps the footfalls aligned.
    pub fn crossfade_in_step(&mut self, to: Id<Action>, seconds: f32) {
        let leader = self.rivals(to).max_by(|a, b| a.current_weight().total_cmp(&b.current_weight()));
        let phase = leader.map(|leader| leader.phase()).filter(|_| !self[to].is_playing());
        self.fade_in(to, seconds);
        phase.into_iter().for_each(|phase| self[to].seek_phase(phase));
        self[to].fade.towards(1.0, seconds, true);
        self.rivals(to).for_each(|rival| rival.fade.towards(0.0, seconds, true));
    }

    /// The other playing actions that a crossfade to `id` replaces.
    fn rivals(&mut self, id: Id<Action>) -> impl Iterator<Item = &mut Action> {
        let place = rank(&self[id]);
        let others = self.actions.iter_mut().enumerate().filter(move |(index, _)| *index != id.index());
        others.map(|(_, action)| action).filter(move |action| action.is_playing() && rank(action) == place)
    }

    /// Chooses which root motion is extracted from the pose and returned by [`Mixer::root_step`]. To play a clip in
    /// place, enable root motion and ignore the steps.
    pub fn set_root_motion(&mut self, motion: RootMotion) {
        self.root_motion = motion;
        for action in &mut self.actions {
            action.root_path = RootPath::new(&self.scene, action.clip(), motion);
        }
    }

    /// The root motion of the last update. Additive actions do not contribute to it.
    pub fn root_step(&self) -> RootStep {
        self.root_step
    }

    /// The events of the last update.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Advances time by `seconds`, and writes the blend of the playing clips into `pose`. Properties that are no longer
    /// animated are reset to their rest values. If `seconds` is zero, negative or not finite, the pose is written but
    /// time does not advance.
    ///
    /// # Panics
    /// If `pose` belongs to a different scene.
    pub fn update(&mut self, seconds: f32, pose: &mut Pose) {
        assert!(self.scene.is_same(pose.scene()), "the pose and the mixer are of different scenes");
        self.order.clear();
        self.order.extend((0..self.actions.len()).filter(|&at| self.actions[at].is_playing()));
        self.order.sort_unstable_by_key(|&at| (rank(&self.actions[at]), at));
        self.advance(if seconds > 0.0 && seconds.is_finite() { seconds } else { 0.0 });
        self.order.retain(|&at| self.actions[at].current_weight() > 0.0);

        let clips = self.order.iter().map(|&at| self.actions[at].clip());
        let pair = pair_of(&self.actions, &self.order);
        let mut rest = &self.order[pair.map_or(0, |pair| pair.len())..];
        if !clips.clone().eq(pose.applied.iter().copied()) {
            pose.release_clips();
            pose.applied.reserve(self.actions.len());
            pose.applied.extend(clips);
        } else if !rest.is_empty() && !matches!(self.order[..], [only] if self.actions[only].covers_all()) {
            pose.reset_applied_cells();
        }
        if let Some(pair) = pair {
            self.blender.apply_pair(&self.scene, &mut self.actions, pair, &mut pose.cells);
        }
        while let Some(&first) = rest.first() {
            let (layer, above) =
                rest.split_at(rest.partition_point(|&at| self.actions[at].layer <= self.actions[first].layer));
            self.blender.apply(&self.scene, &mut self.actions, layer, &mut pose.cells);
            rest = above;
        }
        pose.finish_frame();
    }

    /// Calls [`Mixer::update`] for each mixer and the pose at the same index, in parallel on all cores.
    ///
    /// # Panics
    /// If the slices differ in length, or a mixer and its pose belong to different scenes.
    pub fn update_all(mixers: &mut [Self], seconds: f32, poses: &mut [Pose]) {
        assert_eq!(mixers.len(), poses.len(), "each mixer needs one pose");
        // Waking a thread costs about as much as posing this many nodes.
        let at_once = 4096 / poses.first().map_or(1, |pose| pose.worlds.len().max(1));
        let at_once = at_once.max(1);
        parallel::for_each(mixers.chunks_mut(at_once).zip(poses.chunks_mut(at_once)), |(mixers, poses)| {
            mixers.iter_mut().zip(poses).for_each(|(mixer, pose)| mixer.update(seconds, pose));
        });
    }

    /// Advances each action's fade and playback time, and collects the events and the root motion.
    fn advance(&mut self, seconds: f32) {
        self.events.clear();
        self.order.iter().for_each(|&at| self.actions[at].fade.advance(seconds));
        let (mut step, mut rest) = (Vec4::ZERO, self.order.as_slice());
        while let Some(&first) = rest.first() {
            let (layer, above) =
                rest.split_at(rest.partition_point(|&at| self.actions[at].layer <= self.actions[first].layer));
            let cycles = cycles_a_second(layer.iter().map(|&at| &self.actions[at]));
            let (mut travel, mut total) = (Vec4::ZERO, 0.0);
            for &at in layer {
                let action = &mut self.actions[at];
                let speed = if keeps_step(action) { cycles * action.duration } else { f64::from(action.speed) };
                let progress = action.advance(if action.paused { 0.0 } else { speed * f64::from(seconds) });
                action.fade.in_step &= action.fade.seconds_left > 0.0;
                let (markers, first) = (&self.scene[action.clip()].markers, self.events.len());
                let passing = |marker: usize| action.passing(&progress, markers[marker].time);
                for (marker, distance) in (0..markers.len()).filter_map(|marker| Some((marker, passing(marker)?))) {
                    let is_earlier =
                        |event: &Event| matches!(*event, Event::Marker(_, other) if passing(other) <= Some(distance));
                    let place = first + self.events[first..].partition_point(is_earlier);
                    self.events.insert(place, Event::Marker(Id::new(at), marker));
                }
                if progress.finished {
                    self.events.push(Event::Finished(Id::new(at)));
                } else if progress.loops > 0 {
                    self.events.push(Event::Looped(Id::new(at), progress.loops));
                }
                let root = action.root_path.as_ref().map(|path| path.node);
                let (weight, to) = (action.mean_weight() * action.reach(root), action.time());
                if let Some(path) = action.root_path.as_mut().filter(|_| action.blend == Blend::Replace) {
                    travel += path.step(progress.from, progress.wraps, to).to_cell() * weight;
                    total += weight;
                }
            }
            step = step * (1.0 - total).max(0.0) + travel / total.max(1.0);
            rest = above;
        }
        self.root_step = RootStep::from_cell(step);
    }
}

/// The sort key for blending: by layer, and within a layer, overriding actions before additive ones.
fn rank(action: &Action) -> (u8, bool) {
    (action.layer, action.blend != Blend::Replace)
}

fn keeps_step(action: &Action) -> bool {
    (action.in_step || action.fade.in_step) && action.duration > 0.0 && !action.paused
}

/// The weighted mean playback rate of a layer's synchronised actions, in cycles per second.
fn cycles_a_second<'a>(layer: impl Iterator<Item = &'a Action>) -> f64 {
    let (sum, total) = layer.filter(|action| keeps_step(action)).fold((0.0, 0.0), |(sum, total), action| {
        // The epsilon keeps the actions advancing when all their weights are zero.
        let weight = f64::from(action.mean_weight()) + 1e-12;
        (sum + weight * f64::from(action.speed) / action.duration, total + weight)
    });
    if total > 0.0 { sum / total } else { 0.0 }
}
