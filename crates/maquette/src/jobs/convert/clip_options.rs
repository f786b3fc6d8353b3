//! How a conversion retargets, edits and writes clips.

use std::path::PathBuf;

use maquette_io::FileFormat;
use maquette_scene::Error;

use crate::jobs::settings::{OptionValue, invalid, refuse_any, settings};

/// What a conversion does to clips. The edits apply in the order of the fields, after other files' clips were added.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ClipOptions {
    /// Pairs the bones of the added motions with the model's as this file says. See [`BoneMap`](crate::BoneMap).
    pub bone_map: Option<PathBuf>,
    /// Gives clips plain names, such as `Run` for `Armature|Run`, and the file's stem for `mixamo.com`.
    pub tidy_names: bool,
    /// The clips that the edits from here to `resample` apply to, each by index or name. If it is empty, they apply to all.
    pub only: Vec<String>,
    /// Markers to add, each with its time in the clip as it was.
    pub markers: Vec<Named<f32>>,
    /// Keeps only this range.
    pub trim: Option<TimeRange>,
    /// Replaces one clip by a clip for each of these ranges of it.
    pub cuts: Vec<Named<TimeRange>>,
    /// Multiplies the speed.
    pub speed: Option<f32>,
    /// Makes the last frame equal to the first.
    pub close_loop: bool,
    /// Takes the character's travel out.
    pub in_place: bool,
    /// Moves the character's travel to the bone of this name, which is added if there is none.
    pub root_bone: Option<String>,
    /// Gives the clips this many keys a second.
    pub resample: Option<f32>,
    /// New names, each for the clip with this index or name.
    pub renames: Vec<Named<String>>,
    /// Writes each clip to a file of its own, such as `hero.Run.glb`, and the model itself without clips.
    pub split: bool,
    /// Leaves the meshes out of each file that holds clips.
    pub clips_only: bool,
}

settings!(ClipOptions {
    bone_map: "bone-map",
    tidy_names: "tidy-names",
    only: "edit-clip",
    markers: "marker",
    trim: "trim",
    cuts: "cut",
    speed: "speed",
    close_loop: "close-loop",
    in_place: "in-place",
    root_bone: "root-bone",
    resample: "resample",
    renames: "rename-clip",
    split: "split-clips",
    clips_only: "clips-only",
});

impl ClipOptions {
    pub(super) fn edits(&self) -> bool {
        let times = !self.markers.is_empty() || self.trim.is_some() || !self.cuts.is_empty() || self.speed.is_some();
        times || self.close_loop || self.in_place || self.root_bone.is_some() || self.resample.is_some()
    }

    pub(super) fn validate(&self, format: FileFormat, adds_clips: bool, has_levels: bool) -> Result<(), Error> {
        let is_wrong = |number: Option<f32>| number.is_some_and(|number| !(number.is_normal() && number > 0.0));
        refuse_any([
            (self.bone_map.is_some() && !adds_clips, "a bone map is for the clips of other files, and none is added"),
            (!self.only.is_empty() && !self.edits(), "clips were chosen to be edited, but no edit was asked for"),
            (self.trim.is_some() && !self.cuts.is_empty(), "a clip is either trimmed or cut into ranges, and not both"),
            (is_wrong(self.speed), "the speed must be a number above zero"),
            (is_wrong(self.resample), "the keys a second must be a number above zero"),
            (
                self.in_place && self.root_bone.is_some(),
                "the travel is either taken out or moved to a bone, and not both",
            ),
            (self.split && format.holds_one_pose(), "this format stores no clips, so they cannot be split"),
            (self.clips_only && !format.holds_all_clips(), "clips without their meshes are for .glb, .gltf and .maq"),
            ((self.split || self.clips_only) && has_levels, "clips in files of their own cannot have levels of detail"),
        ])
    }
}

/// A part of a clip, in seconds. Its text form is `FROM..TO`, or `FROM..TO@RATE` for frames at `RATE` a second. An end
/// that is left out is the clip's own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeRange {
    /// Where it starts.
    pub from: f32,
    /// Where it ends.
    pub to: f32,
}

impl OptionValue for TimeRange {
    fn parse(text: &str) -> Result<Self, Error> {
        let (range, rate) = text.split_once('@').unwrap_or((text, "1"));
        let read = || {
            let ((from, to), rate) = (
                range.split_once("..")?,
                rate.trim().parse().ok().filter(|rate: &f32| rate.is_normal() && *rate > 0.0)?,
            );
            let seconds = |text: &str, open: f32| {
                if text.trim().is_empty() { Some(open) } else { Some(text.trim().parse::<f32>().ok()? / rate) }
            };
            Some(Self { from: seconds(from, f32::NEG_INFINITY)?, to: seconds(to, f32::INFINITY)? })
                .filter(|range| range.from <= range.to)
        };
        read().ok_or_else(|| {
            invalid("expected FROM..TO in seconds, or frames and their rate as in 10..40@24, with the earlier first")
        })
    }

    fn text(&self) -> String {
        format!("{}..{}", self.from, self.to)
    }
}

/// A value with a name. Its text form is `NAME=VALUE`.
#[derive(Clone, Debug, PartialEq)]
pub struct Named<T> {
    /// The name.
    pub name: String,
    /// The value.
    pub value: T,
}

impl<T: OptionValue> OptionValue for Named<T> {
    fn parse(text: &str) -> Result<Self, Error> {
        let parts = text.rsplit_once('=').filter(|(name, value)| !name.is_empty() && !value.is_empty());
        let (name, value) = parts.ok_or_else(|| invalid("expected a name, an equals sign and a value"))?;
        Ok(Self { name: name.into(), value: T::parse(value)? })
    }

    fn text(&self) -> String {
        format!("{}={}", self.name, self.value.text())
    }
}
