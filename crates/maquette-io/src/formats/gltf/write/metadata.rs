//! Carries extras and unknown extensions over, where that is safe.

use std::collections::BTreeSet;

use maquette_scene::{Finding, Metadata, SceneData, Severity, codes};
use serde::de::IgnoredAny;

use crate::Limits;
use crate::formats::gltf::names;
use crate::formats::report::Report;
use crate::json::{Reader, Value};

/// Words in the keys under which an extension may keep an index into a table that writing renumbers.
const TABLE_WORDS: [&str; 19] = [
    "index",
    "indices",
    "node",
    "mesh",
    "primitive",
    "texture",
    "image",
    "source",
    "accessor",
    "buffer",
    "sampler",
    "skin",
    "joint",
    "bone",
    "animation",
    "attribute",
    "ids",
    "input",
    "output",
];

pub(super) fn parse(text: &str) -> Option<Value<'_>> {
    serde_json::from_str::<IgnoredAny>(text).ok()?;
    Reader::new(text.as_bytes(), &Limits::default()).value().ok()
}

fn may_hold_index(value: &Value, under_suspect_key: bool) -> bool {
    let is_suspect = |key: &str| {
        let lower = key.to_ascii_lowercase();
        TABLE_WORDS.iter().any(|word| lower.contains(word)) || key.len() > 3 && !key.contains(char::is_lowercase)
    };
    under_suspect_key && value.index().is_some()
        || value.items().iter().any(|item| may_hold_index(item, under_suspect_key))
        || value.members().iter().any(|(key, member)| key == "uri" || may_hold_index(member, is_suspect(key)))
}

/// The unknown extensions that are left out. One unsafe use condemns all, since they may refer to each other.
pub(super) fn unsafe_extensions(data: &SceneData, report: &mut Report) -> BTreeSet<String> {
    let primitives = data.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let all = ([&data.metadata, &data.asset.metadata].into_iter())
        .chain(data.nodes.iter().map(|item| &item.metadata))
        .chain(data.root_sets.iter().map(|item| &item.metadata))
        .chain(data.meshes.iter().map(|item| &item.metadata))
        .chain(primitives.map(|item| &item.metadata))
        .chain(data.materials.iter().map(|item| &item.metadata))
        .chain(data.images.iter().map(|item| &item.metadata))
        .chain(data.skins.iter().map(|item| &item.metadata))
        .chain(data.clips.iter().map(|item| &item.metadata))
        .chain(data.cameras.iter().map(|item| &item.metadata))
        .chain(data.lights.iter().map(|item| &item.metadata));
    let mut condemned = BTreeSet::new();
    for (name, text) in all.flat_map(Metadata::extensions).filter(|(name, _)| !names::is_known(name)) {
        let is_safe = |json: Value| {
            matches!(json, Value::Object(_)) && (name.starts_with("KHR_xmp") || !may_hold_index(&json, false))
        };
        if !condemned.contains(name) && !parse(text).is_some_and(is_safe) {
            condemned.insert(name.to_owned());
            if condemned.len() <= 64 {
                let message = format!("left out {name}: it is not understood, and may name things that are renumbered");
                report.0.push(Finding::new(Severity::Warning, codes::EXTENSION_DROPPED, "", message));
            }
        }
    }
    condemned
}

impl<'a> super::Document<'a> {
    /// An object with a name and whatever else the file said of it.
    pub(super) fn object(&mut self, name: Option<&'a str>, metadata: &'a Metadata) -> Value<'a> {
        let mut object = Value::object().with("name", name);
        let mut carried = Vec::new();
        for (name, text) in metadata.extensions() {
            if names::is_known(name) {
                self.report.removed(
                    codes::UNEXPECTED_EXTENSION_OBJECT,
                    "",
                    format!("left out {name} where it does not belong"),
                );
            } else if !self.condemned.contains(name) {
                self.used.insert(name);
                carried.push((name.into(), parse(text).unwrap_or_default()));
            }
        }
        carried.sort_by(|a: &(std::borrow::Cow<str>, _), b| a.0.cmp(&b.0));
        carried.dedup_by(|a, b| a.0 == b.0);
        object.set("extensions", (!carried.is_empty()).then_some(Value::Object(carried)));
        match metadata.extras() {
            Some(text) if serde_json::from_str::<IgnoredAny>(text).is_ok() => {
                object.set("extras", Value::Raw(text.into()))
            }
            Some(_) => self.report.warn(codes::EXTRAS_DROPPED, "", "left out extras that are not valid JSON"),
            None => {}
        }
        object
    }

    /// The object of `extension` in `holder`.
    pub(super) fn extension<'v>(&mut self, holder: &'v mut Value<'a>, extension: &'a str) -> &'v mut Value<'a> {
        self.used.insert(extension);
        holder.entry("extensions").entry(extension)
    }
}
