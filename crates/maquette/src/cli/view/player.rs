//! Plays one animation clip at a time, and crossfades between clips.

use std::collections::{BTreeMap, HashMap};

use maquette::{Action, Clip, Id, Mixer, Node, Pose, Repeat, Scene};

pub struct Player {
    mixer: Mixer,
    actions: HashMap<Id<Clip>, Id<Action>>,
    /// `None` is the rest pose.
    clip: Option<Id<Clip>>,
    pub is_playing: bool,
    pub speed: f32,
    pub loops: bool,
    pub fade_seconds: f32,
    fade_left: f32,
    /// The morph weights that the user has set, by node and target. They override the clip's weights.
    weights: BTreeMap<(Id<Node>, usize), f32>,
    is_stale: bool,
}

impl Player {
    pub fn new(scene: &Scene) -> Self {
        Self {
            mixer: Mixer::new(scene),
            actions: HashMap::new(),
            clip: None,
            is_playing: false,
            speed: 1.0,
            loops: true,
            fade_seconds: 0.3,
            fade_left: 0.0,
            weights: BTreeMap::new(),
            is_stale: false,
        }
    }

    pub fn clip(&self) -> Option<Id<Clip>> {
        self.clip
    }

    fn action(&self) -> Option<Id<Action>> {
        self.actions.get(&self.clip?).copied()
    }

    /// The playback position in seconds, on the same time axis as the clip's keyframes.
    pub fn time(&self) -> Option<f32> {
        self.action().map(|action| self.mixer[action].time())
    }

    /// Switches to `clip` without a crossfade.
    pub fn cut_to(&mut self, clip: Option<Id<Clip>>) {
        self.change(clip, 0.0);
    }

    /// Crossfades to `clip`, and plays it.
    pub fn fade_to(&mut self, clip: Option<Id<Clip>>) {
        self.change(clip, self.fade_seconds);
        self.is_playing = clip.is_some();
    }

    fn change(&mut self, clip: Option<Id<Clip>>, seconds: f32) {
        self.actions.values().for_each(|&action| self.mixer.fade_out(action, seconds));
        if let Some(clip) = clip {
            let action = *self.actions.entry(clip).or_insert_with(|| self.mixer.add(clip));
            self.mixer.fade_in(action, seconds);
        }
        (self.clip, self.fade_left, self.is_stale) = (clip, seconds, true);
    }

    pub fn seek(&mut self, seconds: f32) {
        self.action().into_iter().for_each(|action| self.mixer[action].seek(seconds));
        self.is_stale = true;
    }

    /// Pauses or resumes. A finished clip restarts. In the rest pose, this starts the scene's default clip.
    pub fn toggle(&mut self, scene: &Scene) {
        let Some(action) = self.action() else { return self.fade_to(scene.default_clip()) };
        if !self.is_playing && self.mixer[action].phase() >= 1.0 {
            self.mixer.play(action);
        }
        self.is_playing = !self.is_playing;
    }

    pub fn set_weight(&mut self, node: Id<Node>, target: usize, weight: f32) {
        self.weights.insert((node, target), weight);
        self.is_stale = true;
    }

    pub fn has_set_weights(&self) -> bool {
        !self.weights.is_empty()
    }

    pub fn reset_weights(&mut self, pose: &mut Pose) {
        let rest = Pose::rest(pose.scene());
        for (node, target) in std::mem::take(&mut self.weights).into_keys() {
            pose.set_morph_weight(node, target, rest.morph_weights(node)[target]);
        }
        self.is_stale = true;
    }

    /// Whether the pose will change with no more input.
    pub fn is_moving(&self) -> bool {
        self.is_playing || self.fade_left > 0.0
    }

    /// Advances playback by `seconds`, and returns whether `pose` was updated.
    pub fn advance(&mut self, seconds: f32, pose: &mut Pose) -> bool {
        if !std::mem::take(&mut self.is_stale) && !self.is_moving() {
            return false;
        }
        for &action in self.actions.values() {
            let action = &mut self.mixer[action];
            (action.speed, action.paused) = (self.speed, !self.is_playing);
            action.repeat = if self.loops { Repeat::Loop } else { Repeat::Once };
        }
        self.mixer.update(seconds, pose);
        self.fade_left -= seconds;
        let has_more = |action: &Action| !action.is_finished() && pose.scene()[action.clip()].duration() > 0.0;
        self.is_playing &= self.action().is_some_and(|action| has_more(&self.mixer[action]));
        self.weights.iter().for_each(|(&(node, target), &weight)| pose.set_morph_weight(node, target, weight));
        true
    }
}

#[cfg(test)]
mod tests {
    use maquette::{Channel, Curve, Interpolation, SceneData, Stream, Target};

    use super::*;

    /// One node. The first clip moves it from 0 to 4 along X in a second, and the second holds it at 10.
    fn at_the_start() -> (Player, Pose) {
        let mut data = SceneData::new();
        let node = data.add(Node::default());
        for [from, to] in [[0.0, 4.0], [10.0, 10.0]] {
            let (mut clip, path) = (Clip::default(), Stream::from_floats(vec![[from, 0.0, 0.0], [to, 0.0, 0.0]]));
            clip.curves.push(Curve::new(Stream::from_scalars(vec![0.0, 1.0]), path, Interpolation::Linear));
            clip.channels.push(Channel::new(Target::Translation(node), 0));
            data.add(clip);
        }
        let scene = data.build().unwrap();
        let mut player = Player::new(&scene);
        player.cut_to(Some(Id::new(0)));
        (player, Pose::rest(&scene))
    }

    #[track_caller]
    fn assert_reaches(player: &mut Player, pose: &mut Pose, seconds: f32, x: f32) {
        player.advance(seconds, pose);
        let found = pose.world(Id::new(0))[3][0];
        assert!((found - x).abs() < 1e-4, "{found}, expected {x}");
    }

    #[test]
    fn it_follows_speed_and_looping_and_starts_again_after_the_end() {
        let (mut player, mut pose) = at_the_start();
        player.toggle(pose.scene());
        player.speed = 2.0;
        assert_reaches(&mut player, &mut pose, 0.625, 1.0);
        player.loops = false;
        assert_reaches(&mut player, &mut pose, 0.5, 4.0);
        assert!(!player.is_moving() && !player.advance(1.0, &mut pose));
        player.toggle(pose.scene());
        assert_reaches(&mut player, &mut pose, 0.25, 2.0);
    }

    #[test]
    fn it_fades_to_another_clip_and_to_rest() {
        let (mut player, mut pose) = at_the_start();
        player.fade_seconds = 0.5;
        player.fade_to(Some(Id::new(1)));
        assert_reaches(&mut player, &mut pose, 0.25, (1.0 + 10.0) / 2.0);
        assert_reaches(&mut player, &mut pose, 0.25, 10.0);
        player.fade_to(None);
        assert_reaches(&mut player, &mut pose, 0.25, 5.0);
        assert_reaches(&mut player, &mut pose, 0.25, 0.0);
        assert!(!player.is_moving());
    }
}
