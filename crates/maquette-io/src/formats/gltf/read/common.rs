//! Parses what all glTF objects have in common: names, extras, extensions and references.

use std::collections::BTreeSet;

use maquette_scene::{Error, Factor, Finding, Id, Metadata, Severity, Slot, codes};

use crate::formats::gltf::names;
use crate::json::{Part, Reader, Value};

/// The findings and other facts that are collected during parsing.
#[derive(Default)]
pub(crate) struct Notes {
    pub findings: Vec<Finding>,
    /// The extensions that objects hold, declared or not.
    pub extensions: BTreeSet<String>,
    /// Whether the file holds something that the scene's tables have no place for, so that its source must be kept.
    pub needs_source: bool,
    pub has_unplayed_channels: bool,
}

impl Part for Notes {
    fn append(&mut self, later: &mut Self) {
        later.findings.drain(..).for_each(|finding| finding.fold_into(&mut self.findings));
        // `BTreeSet::append` would go through both sets each time.
        self.extensions.extend(std::mem::take(&mut later.extensions));
        self.needs_source |= std::mem::take(&mut later.needs_source);
        self.has_unplayed_channels |= std::mem::take(&mut later.has_unplayed_channels);
    }
}

impl Notes {
    /// Reads an array that may be long, with `read` adding each item to `table`, or to a part of it.
    pub fn table<P: Part>(
        &mut self,
        json: &mut Reader,
        table: &mut P,
        item_bytes: usize,
        read: impl Fn(&mut Reader, &mut P, &mut Self) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let mut both = (std::mem::take(table), std::mem::take(self));
        let outcome = json.array_in_parts(&mut both, item_bytes, |json, (table, notes)| read(json, table, notes));
        (*table, *self) = both;
        outcome
    }

    /// [`Notes::table`] for a plain list.
    pub fn list<T: Send>(
        &mut self,
        json: &mut Reader,
        read: impl Fn(&mut Reader, &mut Self) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        self.table(json, &mut items, size_of::<T>(), |json, items, notes| {
            read(json, notes).map(|item| crate::memory::push(items, item))
        })?;
        Ok(items)
    }

    /// Reports a violation of the specification that has an obvious interpretation.
    pub fn violation(&mut self, code: &'static str, place: impl Into<String>, message: impl Into<String>) {
        Finding::new(Severity::Error, code, place, message).fold_into(&mut self.findings);
    }

    pub fn saw_extension(&mut self, name: &str) {
        if !self.extensions.contains(name) {
            self.extensions.insert(name.into());
        }
    }

    /// Reads the value of a `key` that the object has no field for.
    pub fn other_member(&mut self, json: &mut Reader, key: &[u8], metadata: &mut Metadata) -> Result<(), Error> {
        match key {
            b"extras" => json.raw().map(|text| metadata.set_extras(String::from_utf8_lossy(text))),
            b"extensions" => self.extensions(json, metadata, |_, _| Ok(false)),
            // These are computed when writing.
            b"min" | b"max" | b"target" | b"mimeType" => json.skip(),
            _ => json.skip().map(|()| self.needs_source = true),
        }
    }

    /// Reads an `extensions` object. Those that `read` declines, by giving false, go to `metadata`.
    pub fn extensions<'a>(
        &mut self,
        json: &mut Reader<'a>,
        metadata: &mut Metadata,
        mut read: impl FnMut(&mut Reader<'a>, &str) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        json.object(|json, name| {
            let (name, start) = (String::from_utf8_lossy(name), json.position());
            self.saw_extension(&name);
            if read(json, &name)? {
                let text = json.text_since(start);
                let has = |key: &str| memchr::memmem::find(text, key.as_bytes()).is_some();
                self.needs_source |= has("\"extras\"") || has("\"name\"") || has("\"extensions\"");
            } else {
                metadata.add_extension(name, String::from_utf8_lossy(json.raw()?));
            }
            Ok(())
        })
    }

    /// The extras of `object`, and its extensions other than those that `is_read`.
    pub fn metadata(&mut self, object: &Value, is_read: impl Fn(&str) -> bool) -> Metadata {
        let mut metadata = Metadata::default();
        if let Value::Raw(text) = object.get("extras") {
            metadata.set_extras(&**text);
        }
        for (name, extension) in object.get("extensions").members() {
            self.saw_extension(name);
            if !is_read(name) {
                metadata.add_extension(&**name, extension.to_string());
            }
        }
        metadata
    }

    /// Notes `metadata` of an object that the scene has no table for. Writers take it from the source.
    #[inline]
    pub fn leave_in_source(&mut self, metadata: &Metadata) {
        self.needs_source |= !metadata.is_empty();
    }

    /// Notes any names, extras, extensions and undefined properties in `value` or below it, where the scene has no
    /// place for them.
    pub fn scan(&mut self, value: &Value) {
        value.items().iter().for_each(|item| self.scan(item));
        self.needs_source |= value.get("name").is_some() || value.get("extras").is_some();
        for (name, _) in value.get("extensions").members() {
            self.saw_extension(name);
            self.needs_source |= !names::is_known(name);
        }
        self.scan_members(value);
    }

    /// [`Notes::scan`] for an object whose own name, extras and extensions the scene does keep.
    pub fn scan_members(&mut self, object: &Value) {
        for (key, member) in object.members() {
            if key == "extensions" {
                member
                    .members()
                    .iter()
                    .filter(|(name, _)| names::is_known(name))
                    .for_each(|(_, known)| self.scan(known));
            } else {
                self.needs_source = self.needs_source || !is_defined(key);
                self.scan(member);
            }
        }
    }
}

/// Whether glTF has a property called `key` in any of the objects that are scanned.
fn is_defined(key: &str) -> bool {
    const KEYS: &str = "name/extras/index/texCoord/alphaMode/doubleSided/offset/rotation/source/sampler/magFilter/\
        minFilter/wrapS/wrapT/type/perspective/orthographic/aspectRatio/yfov/xmag/ymag/znear/zfar/color/intensity/range/\
        spot/innerConeAngle/outerConeAngle/count/indices/values/bufferView/byteOffset/componentType/version/minVersion/\
        generator/copyright";
    let factors = Factor::ALL.iter().map(|factor| factor.info().path);
    let paths = [KEYS].into_iter().chain(factors).chain(Slot::ALL.iter().map(|slot| slot.info().path));
    paths.flat_map(|path| path.as_bytes().split(|&byte| byte == b'/')).any(|known| known == key.as_bytes())
}

/// A `name`. One that is not a string is harmless, and is left out.
#[inline]
pub(super) fn name(json: &mut Reader) -> Result<Option<String>, Error> {
    if json.peek() == b'"' { Ok(Some(json.string()?.into_owned())) } else { json.skip().map(|()| None) }
}

#[inline]
pub(super) fn id<T>(json: &mut Reader) -> Result<Id<T>, Error> {
    json.unsigned::<u32>().map(|index| Id::new(index as usize))
}

#[inline]
pub(super) fn optional_id<T>(json: &mut Reader) -> Result<Option<Id<T>>, Error> {
    Ok(json.optional_index()?.map(|index| Id::new(index as usize)))
}

#[cold]
pub(super) fn missing(key: &str) -> Error {
    Error::new(format!("has no `{key}`, which is required")).with_code(codes::UNDEFINED_PROPERTY)
}

#[cold]
pub(super) fn not_in_list(found: impl std::fmt::Display, expected: &str) -> Error {
    Error::new(format!("is {found}; expected {expected}")).with_code(codes::VALUE_NOT_IN_LIST)
}

#[cold]
pub(super) fn unresolved(table: &str, index: usize, len: usize) -> Error {
    Error::new(format!("names {table}[{index}], but there are {len}")).with_code(codes::UNRESOLVED_REFERENCE)
}

/// Item `index` of the file's list called `table`.
#[inline]
pub(super) fn item<'a, T>(items: &'a [T], table: &str, index: usize) -> Result<&'a T, Error> {
    items.get(index).ok_or_else(|| unresolved(table, index, items.len()))
}
