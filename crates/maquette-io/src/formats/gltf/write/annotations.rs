//! Writes names, extras, and the extensions and properties that maquette does not read.
//!
//! The scene holds these for its own items. For the objects that it has no table for, such as accessors, textures,
//! channels and the parts of a material, they are copied from the matching object of the source.

use std::borrow::Cow;
use std::ptr;

use maquette_scene::{Metadata, codes, sort};
use rustc_hash::FxHashMap;

use super::document::Document;
use crate::formats::gltf::names::{self, GLOSSINESS, TEXTURE_TRANSFORM, UNLIT, VISIBILITY};
use crate::formats::gltf::original::has_annotations;
use crate::formats::gltf::validate::undefined::undefined_properties;
use crate::json::Value;

fn is_json(text: &str) -> bool {
    crate::json::check_syntax(text.as_bytes()).is_ok()
}

impl<'a> Document<'a> {
    /// A new object with the name, extras and extensions of one of the scene's items.
    pub fn object(&mut self, name: Option<&'a str>, metadata: &'a Metadata) -> Value<'a> {
        let mut object = Value::object().with("name", name);
        let mut carried: Vec<(Cow<str>, Value)> = Vec::new();
        for (name, text) in metadata.extensions() {
            if names::is_known(name) {
                let message = format!("left out {name} where it does not belong");
                self.report.removed(codes::UNEXPECTED_EXTENSION_OBJECT, "", message);
            } else if text.trim_start().starts_with('{') && is_json(text) {
                self.used.insert(name);
                carried.push((name.into(), Value::Raw(text.into())));
            } else {
                self.report.warn(codes::EXTENSION_DROPPED, "", format!("left out {name}, which is not a JSON object"));
            }
        }
        sort::by(&mut carried, |a, b| a.0.cmp(&b.0));
        carried.dedup_by(|a, b| a.0 == b.0);
        object.set("extensions", (!carried.is_empty()).then_some(Value::Object(carried)));
        match metadata.extras() {
            Some(text) if is_json(text) => object.set("extras", Value::Raw(text.into())),
            Some(_) => self.report_invalid_extras(),
            None => {}
        }
        object
    }

    fn report_invalid_extras(&mut self) {
        self.report.warn(codes::EXTRAS_DROPPED, "", "left out extras that are not valid JSON");
    }

    /// Copies the name, extras and unread extensions of `original` to `json`, and those of the objects inside it.
    pub fn annotate(&mut self, json: &mut Value<'a>, original: &'a Value<'a>) {
        json.set("name", original.get("name").str());
        match original.get("extras") {
            Value::Null => {}
            valid @ Value::Raw(_) => json.set("extras", valid.clone()),
            _ => self.report_invalid_extras(),
        }
        for (name, extension) in original.get("extensions").members() {
            let is_kept =
                if names::is_opaque(name) { self.has_unknown_extension(name) } else { !names::is_known(name) };
            if is_kept && matches!(extension, Value::Object(_)) {
                *self.extension(json, name) = extension.clone();
            }
        }
        let is_texture_info = original.get("index").is_some();
        self.annotate_parts(json, original, &|name| is_texture_info && name == TEXTURE_TRANSFORM);
    }

    pub fn has_unknown_extension(&self, name: &str) -> bool {
        self.data.unknown_extensions().iter().any(|unknown| unknown == name)
    }

    /// As [`Document::annotate`], but only for the objects inside `original`.
    ///
    /// An extension whose properties all have their defaults is normally left out. If `may_be_empty` accepts its name,
    /// it is added when it has annotations, or when an unknown extension may point into it.
    pub fn annotate_parts(
        &mut self,
        json: &mut Value<'a>,
        original: &'a Value<'a>,
        may_be_empty: &dyn Fn(&str) -> bool,
    ) {
        let is_wanted = |this: &Self, part: &Value<'a>| {
            matches!(part, Value::Object(_)) && (this.keeps_indices || this.is_annotated(part))
        };
        for (key, part) in original.members().iter().filter(|(_, part)| matches!(part, Value::Object(_))) {
            if key != "extensions" {
                if matches!(json.get(key), Value::Object(_)) || key == "pbrMetallicRoughness" && is_wanted(self, part) {
                    self.annotate(json.entry(&**key), part);
                }
                continue;
            }
            for (name, extension) in part.members().iter().filter(|(name, _)| names::is_known(name)) {
                if json.extension(name).is_some() || may_be_empty(name) && is_wanted(self, extension) {
                    let holder = self.extension(json, name);
                    self.annotate(holder, extension);
                }
            }
        }
        self.copy_undefined(json, original);
    }

    /// Whether `original`, or an object inside it, has anything that [`Document::annotate`] copies.
    pub fn is_annotated(&self, original: &Value<'a>) -> bool {
        has_annotations(original) || !self.undefined.is_empty() && self.has_undefined(original)
    }

    fn has_undefined(&self, original: &Value<'a>) -> bool {
        let mut members = original.members().iter().map(|(_, member)| member);
        members.any(|member| self.undefined.contains(&ptr::from_ref(member)) || self.has_undefined(member))
    }

    /// Copies the properties of `original` that glTF does not define.
    pub fn copy_undefined(&self, json: &mut Value<'a>, original: &Value<'a>) {
        for (key, member) in original.members().iter().filter(|_| !self.undefined.is_empty()) {
            if self.undefined.contains(&ptr::from_ref(member)) {
                *json.entry(key.clone()) = member.clone();
            }
        }
    }

    /// Reports the source's undefined properties that `root` lacks, because their objects were not written.
    pub fn report_lost_properties(&mut self, root: &Value) {
        if self.undefined.is_empty() || !self.keeps_unused {
            return;
        }
        let mut written = FxHashMap::<&str, usize>::default();
        undefined_properties(root).into_iter().for_each(|(key, _)| *written.entry(key).or_default() += 1);
        for (key, _) in undefined_properties(&self.original.root) {
            match written.get_mut(key).filter(|count| **count > 0) {
                Some(count) => *count -= 1,
                None => {
                    let message = format!("left out the property \"{key}\", which glTF does not define");
                    self.report.warn(codes::METADATA_NOT_KEPT, "", message);
                }
            }
        }
    }

    /// [`Document::annotate_parts`] for a material.
    pub fn annotate_material(&mut self, json: &mut Value<'a>, original: &'a Value<'a>) {
        // These two change the shading by their mere presence.
        self.annotate_parts(json, original, &|name| {
            names::is_material_extension(name) && !matches!(name, UNLIT | GLOSSINESS)
        });
    }

    /// [`Document::annotate_parts`] for a node.
    pub fn annotate_node(&mut self, json: &mut Value<'a>, original: &'a Value<'a>) {
        self.annotate_parts(json, original, &|name| name == VISIBILITY);
    }
}
