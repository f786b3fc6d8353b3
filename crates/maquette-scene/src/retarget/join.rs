//! Adds the clips of another file to a character.

use rustc_hash::FxHashSet;

use super::bone_map::BoneMap;
use super::copying::{self, Copier};
use super::names::{is_control, is_placeholder};
use super::plan::listed;
use super::solver::Retargeting;
use crate::{Channel, Clip, Error, Finding, Scene, Severity, Target, codes};

impl Scene {
    /// This character with the clips of `motion` added, retargeted to its own skeleton and proportions.
    ///
    /// An identical skeleton gets the keys unchanged. It is an error if the skeletons match too poorly, and what moves in
    /// the motion but has no match is listed in one finding. Empty clips are left out. A clip whose name is an exporter's
    /// default, or is taken, is named after `label`, for which the file's stem serves.
    pub fn with_clips_of(self, motion: &Scene, label: &str) -> Result<Self, Error> {
        let map = BoneMap::new(motion, &self);
        self.with_mapped_clips_of(motion, label, &map)
    }

    /// As [`Scene::with_clips_of`], with the bones paired as `map` says.
    pub fn with_mapped_clips_of(self, motion: &Scene, label: &str, map: &BoneMap) -> Result<Self, Error> {
        let mut retargeting = Retargeting::with_map(motion, &self, map)?;
        let plan = retargeting.plan.clone();
        let (copier, mut left_over, mut clips) = (Copier::if_identical(&plan), Vec::new(), Vec::new());
        for (id, clip) in motion.all::<Clip>() {
            let (mut channels, mut has_bones) = (Vec::new(), false);
            for channel in &clip.channels {
                let (target, curve) = (channel.target, &clip.curves[channel.curve]);
                let is_transform = matches!(target, Target::Translation(_) | Target::Rotation(_) | Target::Scale(_));
                let copied = match &copier {
                    Some(copier) if is_transform => copier.channel(target, curve),
                    None if is_transform && target.node().is_some_and(|node| plan.is_carried[node.index()]) => {
                        has_bones = true;
                        continue;
                    }
                    _ => copying::other_channel(&plan, target, curve),
                };
                let name = target.node().map(|node| motion[node].name.as_deref().unwrap_or("(no name)"));
                if copied.is_none() && (copier.is_some() || (curve.varies() && !is_control(name))) {
                    left_over.push(name.unwrap_or("(a material, light or camera)"));
                }
                channels.extend(copied);
            }
            match &copier {
                Some(copier) if !channels.is_empty() => copier.hold_the_rest(clip, &mut channels),
                None if has_bones => channels.append(&mut retargeting.bake(id)?),
                _ => {}
            }
            let mut joined = Clip { metadata: clip.metadata.clone(), markers: clip.markers.clone(), ..Clip::default() };
            // Indices in the clip's unknown extensions refer to its own file.
            joined
                .metadata
                .retain_extensions(&|name| !motion.unknown_extensions().iter().any(|unknown| unknown == name));
            (joined.channels, joined.curves) = channels
                .into_iter()
                .enumerate()
                .map(|(index, (target, curve))| (Channel::new(target, index), curve))
                .unzip();
            clips.extend((!joined.channels.is_empty()).then_some((clip, joined)));
        }
        let (has_left_over, left_over) = (!left_over.is_empty(), listed(left_over));
        if clips.is_empty() && has_left_over {
            let message = format!("the character has none of the nodes that its clips animate: {left_over}");
            return Err(Error::new(message).with_code(codes::SKELETONS_UNMATCHED));
        } else if clips.is_empty() {
            return Err(Error::new("it has no clip that animates anything"));
        }

        let mut data = self.edit();
        let mut taken: FxHashSet<String> = data.clips.iter().filter_map(|clip| clip.name.clone()).collect();
        let mut numbered = (2..).map(|number| format!("{label} {number}"));
        for (original, mut clip) in clips {
            let wishes = match original.name.as_deref().filter(|name| !is_placeholder(name)) {
                Some(name) => vec![name.to_owned(), label.to_owned(), format!("{label} {name}")],
                None => vec![label.to_owned()],
            };
            clip.name = wishes.into_iter().chain(&mut numbered).find(|name| taken.insert(name.clone()));
            data.clips.push(clip);
        }
        if has_left_over {
            // A humanoid without fingers or toes still moves rightly.
            let severity = if map.humanoids.is_some() { Severity::Info } else { Severity::Warning };
            let message =
                format!("the clips of {label} also animate what the character lacks, which was left out: {left_over}");
            data.findings.push(Finding::new(severity, codes::CLIP_NODES_UNMATCHED, "", message));
        }
        data.build()
    }
}
