//! The options that choose a pose.

use maquette::{Clip, Error, Id, Pose, Scene};

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Pose")]
#[group(skip)]
pub struct PoseArgs {
    /// Use the nodes' stored transforms, and play no clip
    #[arg(long, conflicts_with_all = ["clip", "clip_name", "time"])]
    pub rest: bool,
    /// Pose by this clip: a whole number is an index, and anything else a name
    #[arg(long, value_name = "INDEX|NAME")]
    pub clip: Option<String>,
    /// Pose by the clip of this name, even if the name is a number
    #[arg(long, value_name = "NAME", conflicts_with = "clip")]
    pub clip_name: Option<String>,
    /// The moment of the clip, clamped to it. With no clip named, of the first that has motion
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, value_parser = seconds)]
    pub time: Option<f32>,
}

fn seconds(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|seconds: &f32| !seconds.is_nan()).ok_or("expected a number of seconds")
}

/// The clip that `choice` names: by index if it is a whole number, and otherwise by name.
pub fn find_clip(scene: &Scene, choice: &str) -> Result<Id<Clip>, Error> {
    match choice.parse() {
        Ok(index) if !choice.starts_with('+') => scene.clip_at(index),
        _ => scene.find_clip(choice),
    }
}

impl PoseArgs {
    /// The chosen clip, or `None` for the rest pose.
    pub fn clip(&self, scene: &Scene) -> Result<Option<Id<Clip>>, Error> {
        match (&self.clip, &self.clip_name) {
            (Some(choice), _) => find_clip(scene, choice).map(Some),
            (_, Some(name)) => scene.find_clip(name).map(Some),
            _ if self.time.is_some() => match scene.default_clip() {
                None => Err(Error::new("--time needs a clip, and the model has none that animates anything")),
                clip => Ok(clip),
            },
            _ => Ok(None),
        }
    }

    /// The chosen moment, if one was given.
    pub fn time(&self) -> Option<f32> {
        self.time
    }

    /// `scene` as the options pose it. A clip with no time is at its start.
    pub fn pose(&self, scene: &Scene) -> Result<Pose, Error> {
        let mut pose = Pose::rest(scene);
        if let Some(clip) = self.clip(scene)? {
            pose.sample(clip, self.time().unwrap_or(scene[clip].start));
        }
        Ok(pose)
    }
}
