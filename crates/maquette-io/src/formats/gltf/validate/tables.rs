//! The parts of the JSON tree that several checks share.

use rustc_hash::FxHashSet;

use crate::json::Value;

/// A glTF file's top-level arrays, each looked up once.
pub(crate) struct Tables<'a> {
    pub root: &'a Value<'a>,
    pub declared: FxHashSet<&'a str>,
    pub accessors: &'a [Value<'a>],
    pub views: &'a [Value<'a>],
    pub meshes: &'a [Value<'a>],
    pub nodes: &'a [Value<'a>],
    pub skins: &'a [Value<'a>],
}

/// The item that the JSON index `reference` refers to, together with that index.
pub(crate) fn named<'a, T>(items: &'a [T], reference: &Value) -> Option<(usize, &'a T)> {
    let index = reference.index()?;
    Some((index, items.get(index)?))
}
