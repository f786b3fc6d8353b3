//! The options of `convert` for clips.

use std::path::PathBuf;

use maquette::{ClipOptions, ConvertOptions, Named, TimeRange};

use super::value::parsed;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Clips")]
#[group(skip)]
pub struct ClipArgs {
    /// Add the clips of these files, retargeted to this model's skeleton
    #[arg(long, value_name = "FILE", num_args = 1..)]
    animations: Vec<PathBuf>,
    /// Pair their bones with this model's as this file says; `maquette bones` prints one to edit
    #[arg(long, value_name = "FILE.json", requires = "animations")]
    bone_map: Option<PathBuf>,
    /// Give clips plain names: Run for Armature|Run, and the file's stem for mixamo.com
    #[arg(long)]
    tidy_names: bool,
    /// Apply the edits from --marker to --resample to this clip only; may be repeated
    #[arg(long, value_name = "INDEX|NAME")]
    edit_clip: Vec<String>,
    /// Add a marker at this time; may be repeated
    #[arg(long, value_name = "NAME=SECONDS", value_parser = parsed::<Named<f32>>)]
    marker: Vec<Named<f32>>,
    /// Keep only this range, in seconds, or in frames with their rate as in 10..40@24
    #[arg(long, value_name = "FROM..TO", value_parser = parsed::<TimeRange>, allow_hyphen_values = true)]
    trim: Option<TimeRange>,
    /// Make a clip of this range, in place of the whole take; may be repeated
    #[arg(long, value_name = "NAME=FROM..TO", value_parser = parsed::<Named<TimeRange>>)]
    cut: Vec<Named<TimeRange>>,
    /// Multiply the speed
    #[arg(long, value_name = "FACTOR", allow_negative_numbers = true)]
    speed: Option<f32>,
    /// Make the last frame equal to the first
    #[arg(long)]
    close_loop: bool,
    /// Take the character's travel out
    #[arg(long)]
    in_place: bool,
    /// Move the character's travel to this bone, which is added if there is none
    #[arg(long, value_name = "NAME")]
    root_bone: Option<String>,
    /// Give the clips this many keys a second
    #[arg(long, value_name = "RATE")]
    resample: Option<f32>,
    /// Rename a clip; may be repeated
    #[arg(long, value_name = "INDEX|OLD=NEW", value_parser = parsed::<Named<String>>)]
    rename_clip: Vec<Named<String>>,
    /// Keep only this clip; may be repeated
    #[arg(long, value_name = "INDEX|NAME")]
    keep_clip: Vec<String>,
    /// Leave this clip out; may be repeated
    #[arg(long, value_name = "INDEX|NAME")]
    drop_clip: Vec<String>,
    /// Write each clip to a file of its own, such as hero.Run.glb, and the model without clips
    #[arg(long)]
    split_clips: bool,
    /// Leave the meshes out of each file that holds clips
    #[arg(long)]
    clips_only: bool,
}

impl ClipArgs {
    pub fn apply(&self, options: &mut ConvertOptions) {
        let (mut clips, args) = (ClipOptions::default(), self.clone());
        (clips.bone_map, clips.tidy_names, clips.only) = (args.bone_map, args.tidy_names, args.edit_clip);
        (clips.markers, clips.trim, clips.cuts, clips.speed) = (args.marker, args.trim, args.cut, args.speed);
        (clips.close_loop, clips.in_place, clips.root_bone) = (args.close_loop, args.in_place, args.root_bone);
        (clips.resample, clips.renames) = (args.resample, args.rename_clip);
        (clips.split, clips.clips_only) = (args.split_clips, args.clips_only);
        (options.animations, options.keep_clips, options.drop_clips) =
            (args.animations, args.keep_clip, args.drop_clip);
        options.clips = clips;
    }
}
