//! The options of `convert` that change a model.

use maquette::{Error, Scene};

use crate::pose_args::find_clip;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Processing")]
#[group(skip)]
pub struct ProcessArgs {
    /// Keep only this clip; may be repeated
    #[arg(long, value_name = "INDEX|NAME")]
    keep_clip: Vec<String>,
    /// Leave this clip out; may be repeated
    #[arg(long, value_name = "INDEX|NAME")]
    drop_clip: Vec<String>,
}

impl ProcessArgs {
    /// `scene` with the changes that were asked for. What they have to report is added to its findings.
    pub fn apply(&self, scene: Scene, _load: &impl Sized) -> Result<Scene, Error> {
        if self.keep_clip.is_empty() && self.drop_clip.is_empty() {
            return Ok(scene);
        }
        let mut kept = vec![self.keep_clip.is_empty(); scene.clips.len()];
        for (choices, keep) in [(&self.keep_clip, true), (&self.drop_clip, false)] {
            for choice in choices {
                kept[find_clip(&scene, choice)?.index()] = keep;
            }
        }
        let (mut data, mut kept) = (scene.edit(), kept.into_iter());
        data.clips.retain(|_| kept.next() == Some(true));
        data.build()
    }
}
