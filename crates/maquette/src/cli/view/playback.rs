//! What the window adds to the library's [`Player`]: frame numbers, playing in place, and the user's morph weights.

use std::collections::BTreeMap;

use maquette::{Clip, ClipFrames, Figure, Id, InPlace, Node, Player, Pose, Scene};

pub struct Playback {
    pub player: Player,
    pub fade_seconds: f32,
    /// The frames of the current clip.
    pub frames: Option<ClipFrames>,
    /// Only the clips whose names contain this are listed.
    pub filter: String,
    /// Whether the clip list still has to scroll to the current clip.
    pub is_clip_unseen: bool,
    is_in_place: bool,
    /// What holds the model in place in the current clip, while that is wanted.
    holder: Option<InPlace>,
    /// The morph weights that the user has set, by node and target. They override the clip's weights.
    weights: BTreeMap<(Id<Node>, usize), f32>,
    scene: Scene,
}

impl Playback {
    pub fn new(scene: &Scene) -> Self {
        Self {
            player: Player::new(scene),
            fade_seconds: 0.3,
            frames: None,
            filter: String::new(),
            is_clip_unseen: true,
            is_in_place: false,
            holder: None,
            weights: BTreeMap::new(),
            scene: scene.clone(),
        }
    }

    /// Takes the user's settings from the playback of an earlier load.
    pub fn take_settings(&mut self, old: &Self) {
        (self.player.speed, self.player.loops) = (old.player.speed, old.player.loops);
        (self.fade_seconds, self.filter) = (old.fade_seconds, old.filter.clone());
        self.set_in_place(old.is_in_place);
    }

    fn choose(&mut self, clip: Option<Id<Clip>>, fade_seconds: f32) {
        self.player.choose(clip, fade_seconds);
        self.frames = clip.map(|clip| ClipFrames::of(&self.scene[clip]));
        self.set_in_place(self.is_in_place);
    }

    /// Switches to `clip` without a crossfade, at `time` or else at its start.
    pub fn cut_to(&mut self, clip: Option<Id<Clip>>, time: Option<f32>, plays: bool) {
        self.choose(clip, 0.0);
        if plays {
            self.player.play()
        } else {
            self.player.pause()
        }
        time.into_iter().for_each(|time| self.player.seek(time));
        self.is_clip_unseen = true;
    }

    /// Crossfades to `clip`, and plays it.
    pub fn fade_to(&mut self, clip: Option<Id<Clip>>) {
        self.choose(clip, self.fade_seconds);
        self.player.play();
    }

    /// Pauses or resumes. In the rest pose, this starts the scene's default clip.
    pub fn toggle(&mut self) {
        match self.player.clip() {
            None => self.fade_to(self.scene.default_clip()),
            Some(_) if self.player.is_playing() => self.player.pause(),
            Some(_) => self.player.play(),
        }
    }

    /// Pauses at `seconds`.
    pub fn scrub(&mut self, seconds: f32) {
        self.player.pause();
        self.player.seek(seconds);
    }

    /// Pauses `count` frames later.
    pub fn step(&mut self, count: i32) {
        self.frames.zip(self.player.time()).into_iter().for_each(|(frames, time)| self.scrub(frames.step(time, count)));
    }

    /// The rows of the clip list: the rest pose and all clips, or the clips that have every word of the filter.
    pub fn listed(&self) -> Vec<Option<Id<Clip>>> {
        let filter = self.filter.to_lowercase();
        let matches = |clip: &Clip| {
            let name = clip.name.as_deref().unwrap_or_default().to_lowercase();
            filter.split_whitespace().all(|word| name.contains(word))
        };
        let clips = self.scene.all::<Clip>().filter(|(_, clip)| matches(clip)).map(|(id, _)| Some(id));
        filter.trim().is_empty().then_some(None).into_iter().chain(clips).collect()
    }

    /// Plays the clip that is `count` rows further down the list.
    pub fn skip(&mut self, count: isize) {
        let rows = self.listed();
        let current = rows.iter().position(|&row| row == self.player.clip());
        let next = current.map_or(Some(0), |row| row.checked_add_signed(count));
        next.and_then(|row| rows.get(row)).into_iter().for_each(|&clip| self.fade_to(clip));
        self.is_clip_unseen = true;
    }

    pub fn is_in_place(&self) -> bool {
        self.is_in_place
    }

    pub fn set_in_place(&mut self, is_in_place: bool) {
        self.is_in_place = is_in_place;
        self.holder = self.player.clip().filter(|_| is_in_place).and_then(|clip| InPlace::of(&self.scene, clip));
    }

    /// `figure`, held in place if that is wanted.
    pub fn place<'a>(&self, figure: Figure<'a>) -> Figure<'a> {
        self.holder.map_or(figure, |holder| holder.hold(figure))
    }

    pub fn set_weight(&mut self, node: Id<Node>, target: usize, weight: f32) {
        self.weights.insert((node, target), weight);
        self.player.invalidate();
    }

    pub fn has_set_weights(&self) -> bool {
        !self.weights.is_empty()
    }

    pub fn reset_weights(&mut self, pose: &mut Pose) {
        let rest = Pose::rest(pose.scene());
        for (node, target) in std::mem::take(&mut self.weights).into_keys() {
            pose.set_morph_weight(node, target, rest.morph_weights(node)[target]);
        }
        self.player.invalidate();
    }

    /// Advances playback by `seconds`, and returns whether `pose` was updated.
    pub fn advance(&mut self, seconds: f32, pose: &mut Pose) -> bool {
        let is_updated = self.player.advance(seconds, pose);
        if is_updated {
            self.weights.iter().for_each(|(&(node, target), &weight)| pose.set_morph_weight(node, target, weight));
        }
        is_updated
    }
}
