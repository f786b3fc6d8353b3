//! The options that choose a pose.

use maquette_scene::{Clip, Error, Id, Pose, Scene};

use super::settings::{invalid, settings};

/// Chooses a clip and a moment in it. By default a model is in its rest pose.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PoseOptions {
    /// The clip, by index if this is a whole number and otherwise by name.
    pub clip: Option<String>,
    /// The clip by name, even if that is a number.
    pub clip_name: Option<String>,
    /// The moment in seconds, which is clamped to the clip. With no clip chosen, it is in the first that has motion.
    pub time: Option<f32>,
}

settings!(PoseOptions { clip: "clip", clip_name: "clip-name", time: "time" });

/// The clip that `choice` names: by index if it is a whole number, and otherwise by name.
pub(crate) fn find_clip(scene: &Scene, choice: &str) -> Result<Id<Clip>, Error> {
    match choice.parse() {
        Ok(index) if !choice.starts_with('+') => scene.clip_at(index),
        _ => scene.find_clip(choice),
    }
}

impl PoseOptions {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        if self.time.is_some_and(f32::is_nan) { Err(invalid("the time must be a number of seconds")) } else { Ok(()) }
    }

    /// The chosen clip and the moment in it, or `None` for the rest pose. A clip with no time is at its start.
    pub fn moment(&self, scene: &Scene) -> Result<Option<(Id<Clip>, f32)>, Error> {
        let no_clip = || Error::new("a time needs a clip, and the model has none that animates anything");
        let clip = match (&self.clip, &self.clip_name) {
            (Some(choice), _) => find_clip(scene, choice)?,
            (_, Some(name)) => scene.find_clip(name)?,
            _ if self.time.is_some() => scene.default_clip().ok_or_else(no_clip)?,
            _ => return Ok(None),
        };
        let (start, end) = (scene[clip].start, scene[clip].end);
        Ok(Some((clip, self.time.map_or(start, |time| time.min(end).max(start)))))
    }

    /// `scene` in the chosen pose.
    pub fn pose(&self, scene: &Scene) -> Result<Pose, Error> {
        let mut pose = Pose::rest(scene);
        self.moment(scene)?.into_iter().for_each(|(clip, time)| pose.sample(clip, time));
        Ok(pose)
    }
}
