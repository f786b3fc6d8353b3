//! Tidies the names of clips, and strips a model down to its clips.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::retarget::names::is_placeholder;
use crate::{Error, Finding, Scene, Severity, Target, codes};

impl Scene {
    /// Gives clips plain names. `Armature|Run` becomes `Run`, and an exporter's default such as `mixamo.com` becomes
    /// `label`, for which the file's stem serves. A name that is then taken gets a number.
    pub fn with_tidy_clip_names(self, label: &str) -> Result<Self, Error> {
        let tidy = |name: Option<&str>| {
            let is_layer = |part: &str| {
                part.to_lowercase().replace(' ', "").trim_end_matches(char::is_numeric).trim_start_matches("base")
                    == "layer"
            };
            let last = name.and_then(|name| name.rsplit('|').map(str::trim).find(|part| !is_layer(part)));
            last.filter(|last| !is_placeholder(last)).unwrap_or(label).to_owned()
        };
        let mut data = self.edit();
        let is_tidy = |name: &Option<String>| name.as_ref().is_some_and(|name| *name == tidy(Some(name)));
        let mut taken: FxHashSet<_> =
            data.clips.iter().map(|clip| &clip.name).filter(|name| is_tidy(name)).flatten().cloned().collect();
        // An empty take must not use up the name of the clip beside it.
        for is_empty in [false, true] {
            for clip in
                data.clips.iter_mut().filter(|clip| clip.channels.is_empty() == is_empty && !is_tidy(&clip.name))
            {
                let wish = tidy(clip.name.as_deref());
                let numbered = (2..).map(|number| format!("{wish} {number}"));
                clip.name = [wish.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone()));
            }
        }
        data.build()
    }

    /// The nodes, the skins and the clips alone, as a motion for [`Scene::with_clips_of`] or an engine. The skins keep the
    /// bind pose. Channels that animate morph weights, materials, lights or cameras go with those, and a finding says so.
    pub fn without_meshes(self) -> Result<Self, Error> {
        let mut data = self.edit();
        data.gltf_source.iter_mut().for_each(|source| Arc::make_mut(source).is_processed = true);
        for node in &mut data.nodes {
            (node.mesh, node.skin, node.camera, node.light, node.instances, node.weights) = Default::default();
        }
        (data.meshes, data.materials, data.images, data.cameras, data.lights, data.variants) = Default::default();
        let mut seen = FxHashSet::default();
        data.skins.retain(|skin| skin.joints.iter().filter(|&&joint| seen.insert(joint)).count() > 0);
        for (index, clip) in data.clips.iter_mut().enumerate() {
            let is_kept = |target| {
                matches!(target, Target::Translation(_) | Target::Rotation(_) | Target::Scale(_) | Target::Visible(_))
            };
            let dropped: Vec<_> = clip.channels.extract_if(.., |channel| !is_kept(channel.target)).collect();
            if dropped.iter().any(|channel| clip.curves[channel.curve].varies()) {
                let message =
                    "left out the channels of morph weights, materials, lights and cameras, which need the model";
                Finding::new(Severity::Warning, codes::CHANNEL_DROPPED, format!("animations[{index}]"), message)
                    .fold_into(&mut data.findings);
            }
        }
        data.build()
    }
}
