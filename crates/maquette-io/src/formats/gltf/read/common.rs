//! What all of glTF's objects share: names, extras, extensions, and references to each other.

use std::collections::BTreeSet;

use maquette_scene::{Error, Finding, Id, Metadata, Severity, codes};

use crate::json::{Part, Reader, Value};

/// What parsing has noticed so far.
#[derive(Default)]
pub(crate) struct Notes {
    pub findings: Vec<Finding>,
    /// The extensions that objects hold, declared or not.
    pub extensions: BTreeSet<String>,
}

impl Part for Notes {
    fn append(&mut self, later: &mut Self) {
        later.findings.drain(..).for_each(|finding| finding.fold_into(&mut self.findings));
        // `BTreeSet::append` would go through both sets each time.
        self.extensions.extend(std::mem::take(&mut later.extensions));
    }
}

impl Notes {
    /// Reads an array that may be long, with `read` adding each item to `table`, or to a part of it.
    pub fn table<P: Part>(
        &mut self,
        json: &mut Reader,
        table: &mut P,
        read: impl Fn(&mut Reader, &mut P, &mut Self) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let mut both = (std::mem::take(table), std::mem::take(self));
        let outcome = json.array_in_parts(&mut both, |json, (table, notes)| read(json, table, notes));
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
        self.table(json, &mut items, |json, items, notes| {
            read(json, notes).map(|item| crate::memory::push(items, item))
        })?;
        Ok(items)
    }

    /// A breach of the specification that has an obvious reading.
    pub fn slip(&mut self, code: &'static str, place: impl Into<String>, message: impl Into<String>) {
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
            _ => json.skip(),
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
            let name = String::from_utf8_lossy(name);
            self.saw_extension(&name);
            if !read(json, &name)? {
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

    /// Notes that a scene has nowhere to keep `metadata`, which is on one of the file's `kind`.
    #[inline]
    pub fn discard(&mut self, metadata: &Metadata, kind: &str) {
        if !metadata.is_empty() {
            let extras = metadata.extras().filter(|extras| *extras != "{}").map(|_| "extras");
            for name in extras.into_iter().chain(metadata.extensions().map(|(name, _)| name)) {
                let message = format!("{name} on {kind} cannot be kept");
                Finding::new(Severity::Info, codes::METADATA_NOT_KEPT, "", message).fold_into(&mut self.findings);
            }
        }
    }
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
