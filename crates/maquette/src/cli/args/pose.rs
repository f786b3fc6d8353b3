//! The options that choose a pose.

use maquette::PoseOptions;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Pose")]
#[group(skip)]
pub struct PoseArgs {
    /// Use the nodes' stored transforms, and play no clip
    #[arg(long, conflicts_with_all = ["clip", "clip_name", "time"])]
    pub rest: bool,
    /// Pose the model with this clip: a whole number is an index, and anything else is a name
    #[arg(long, value_name = "INDEX|NAME")]
    clip: Option<String>,
    /// Pose the model with the clip of this name, even if the name is a number
    #[arg(long, value_name = "NAME", conflicts_with = "clip")]
    clip_name: Option<String>,
    /// The time in the clip, clamped to its range. With no clip named, the first clip that has motion is used
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    time: Option<f32>,
}

impl PoseArgs {
    pub fn options(&self) -> PoseOptions {
        let mut options = PoseOptions::default();
        (options.clip, options.clip_name, options.time) = (self.clip.clone(), self.clip_name.clone(), self.time);
        options
    }
}
