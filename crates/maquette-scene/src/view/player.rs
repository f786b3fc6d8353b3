//! The playback of an interactive viewer: one clip at a time, with crossfades between clips.

use crate::{Action, Clip, Id, Mixer, Pose, Repeat, Scene};

/// [`Player::sweep`] divides a clip into this many steps.
const SWEEP_STEPS: u16 = 12;

/// The playback of an interactive viewer: one clip at a time, with crossfades between clips. For layers and blends,
/// use a [`Mixer`].
#[derive(Debug)]
pub struct Player {
    /// The playback rate. A negative one plays backwards.
    pub speed: f32,
    /// Whether a clip starts again at its end.
    pub loops: bool,
    is_playing: bool,
    mixer: Mixer,
    /// The action of each clip that has been played.
    actions: Vec<Option<Id<Action>>>,
    current: Option<Id<Action>>,
    fade_left: f32,
    /// Whether the pose must be written again, although no time has passed.
    is_stale: bool,
}

impl Player {
    /// A player in the rest pose.
    pub fn new(scene: &Scene) -> Self {
        let (mixer, actions) = (Mixer::new(scene), vec![None; scene.clips.len()]);
        Self {
            speed: 1.0,
            loops: true,
            is_playing: false,
            mixer,
            actions,
            current: None,
            fade_left: 0.0,
            is_stale: false,
        }
    }

    /// The current clip, or `None` in the rest pose.
    pub fn clip(&self) -> Option<Id<Clip>> {
        self.current.map(|action| self.mixer[action].clip())
    }

    /// The playback position in seconds, on the same time axis as the clip's keyframes.
    pub fn time(&self) -> Option<f32> {
        self.current.map(|action| self.mixer[action].time())
    }

    /// Whether time runs. It stops by itself at the end of a clip that does not loop.
    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    /// Whether the pose will change with no more input, because a clip plays or a crossfade is under way.
    pub fn is_moving(&self) -> bool {
        self.is_playing || self.fade_left > 0.0
    }

    /// Crossfades to the start of `clip`, or to the rest pose. A paused player stays paused.
    ///
    /// # Panics
    /// If the scene has no such clip.
    pub fn choose(&mut self, clip: Option<Id<Clip>>, fade_seconds: f32) {
        let Self { mixer, actions, .. } = self;
        actions.iter().flatten().for_each(|&action| mixer.fade_out(action, fade_seconds));
        self.current = clip.map(|clip| *actions[clip.index()].get_or_insert_with(|| mixer.add(clip)));
        self.current.into_iter().for_each(|action| mixer.fade_in(action, fade_seconds));
        (self.fade_left, self.is_playing) = (fade_seconds, self.is_playing && clip.is_some());
        self.rewind();
    }

    fn rewind(&mut self) {
        let start = if self.speed < 0.0 { f32::INFINITY } else { f32::NEG_INFINITY };
        self.current.into_iter().for_each(|action| self.mixer[action].seek(start));
        self.is_stale = true;
    }

    /// Lets time run in the current clip. A clip that is at its end starts again.
    pub fn play(&mut self) {
        let Some(action) = self.current else { return };
        if self.mixer[action].phase() == if self.speed < 0.0 { 0.0 } else { 1.0 } {
            self.rewind();
        }
        self.is_playing = true;
    }

    /// Holds the current pose.
    pub fn pause(&mut self) {
        self.is_playing = false;
    }

    /// Goes to `seconds` on the time axis of the clip's keyframes, and ends any crossfade.
    pub fn seek(&mut self, seconds: f32) {
        if let Some(action) = self.current {
            self.mixer.crossfade(action, 0.0);
            self.mixer[action].seek(seconds);
            (self.fade_left, self.is_stale) = (0.0, true);
        }
    }

    /// Makes the next [`Player::advance`] write the pose, after something else has changed that.
    pub fn invalidate(&mut self) {
        self.is_stale = true;
    }

    /// Advances playback by `seconds`, and returns whether it wrote `pose`. A paused player leaves the pose alone.
    ///
    /// # Panics
    /// If `pose` belongs to a different scene.
    pub fn advance(&mut self, seconds: f32, pose: &mut Pose) -> bool {
        if !std::mem::take(&mut self.is_stale) && !self.is_moving() {
            return false;
        }
        for &action in self.actions.iter().flatten() {
            let action = &mut self.mixer[action];
            (action.speed, action.paused) = (self.speed, !self.is_playing);
            action.repeat = if self.loops { Repeat::Loop } else { Repeat::Once };
        }
        self.mixer.update(seconds, pose);
        self.fade_left -= seconds;
        let has_more =
            |action: &Action| !action.is_finished() && (seconds == 0.0 || pose.scene()[action.clip()].duration() > 0.0);
        self.is_playing &= self.current.is_some_and(|action| has_more(&self.mixer[action]));
        true
    }

    /// Calls `visit` with `pose` at moments from the start to the end of the current clip, to frame or meter its whole
    /// motion. With no clip, it visits `pose` once, as it is.
    pub fn sweep(&self, mut pose: Pose, visit: &mut dyn FnMut(&Pose)) {
        let Some(clip) = self.clip() else { return visit(&pose) };
        let (start, duration) = (pose.scene()[clip].start, pose.scene()[clip].duration());
        for step in 0..=SWEEP_STEPS {
            pose.sample(clip, start + duration * f32::from(step) / f32::from(SWEEP_STEPS));
            visit(&pose);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Channel, Curve, Interpolation, Node, SceneData, Stream, Target};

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
        player.choose(Some(Id::new(0)), 0.0);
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
        player.play();
        player.speed = 2.0;
        assert_reaches(&mut player, &mut pose, 0.625, 1.0);
        player.loops = false;
        assert_reaches(&mut player, &mut pose, 0.5, 4.0);
        assert!(!player.is_moving() && !player.advance(1.0, &mut pose));
        player.play();
        assert_reaches(&mut player, &mut pose, 0.25, 2.0);
        player.speed = -1.0;
        assert_reaches(&mut player, &mut pose, 1.0, 0.0);
        player.play();
        assert_reaches(&mut player, &mut pose, 0.25, 3.0);
    }

    #[test]
    fn it_fades_to_another_clip_and_to_rest() {
        let (mut player, mut pose) = at_the_start();
        player.choose(Some(Id::new(1)), 0.5);
        player.play();
        assert_reaches(&mut player, &mut pose, 0.25, (1.0 + 10.0) / 2.0);
        assert_reaches(&mut player, &mut pose, 0.25, 10.0);
        player.choose(None, 0.5);
        assert_reaches(&mut player, &mut pose, 0.25, 5.0);
        assert_reaches(&mut player, &mut pose, 0.25, 0.0);
        assert!(!player.is_moving());
    }

    #[test]
    fn a_sweep_reaches_both_ends_of_the_clip() {
        let ((player, pose), mut reached) = (at_the_start(), Vec::new());
        player.sweep(pose, &mut |pose| reached.push(pose.world(Id::new(0))[3][0]));
        assert_eq!((reached[0], reached[6], reached[12], reached.len()), (0.0, 2.0, 4.0, 13));
    }
}
