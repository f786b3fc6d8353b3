//! List operations, by which a stronger layer edits the references, targets or other lists of weaker ones.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashSet;

use super::path::Name;

/// Maps a layer's time codes to those of the layer that brings it in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeMap {
    pub offset: f64,
    pub scale: f64,
}

impl TimeMap {
    pub const IDENTITY: Self = Self { offset: 0.0, scale: 1.0 };

    /// The identity, unless the numbers give a map that can be inverted.
    pub fn new(offset: f64, scale: f64) -> Self {
        if offset.is_finite() && scale.is_normal() { Self { offset, scale } } else { Self::IDENTITY }
    }

    pub fn apply(self, time: f64) -> f64 {
        time * self.scale + self.offset
    }

    pub fn undo(self, time: f64) -> f64 {
        (time - self.offset) / self.scale
    }

    /// The map that applies `inner` first.
    pub fn after(self, inner: Self) -> Self {
        Self::new(self.apply(inner.offset), self.scale * inner.scale)
    }
}

/// An entry of a list: a name, a path, a number as text, or a layer with an optional prim in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub text: Name,
    pub asset: Option<Name>,
    pub time: TimeMap,
}

impl Item {
    pub fn new(text: impl Into<Name>) -> Self {
        Self { text: text.into(), asset: None, time: TimeMap::IDENTITY }
    }
}

// A `TimeMap` holds no NaN.
impl Eq for Item {}

impl Hash for Item {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.text, &self.asset, [self.time.offset, self.time.scale].map(|part| (part + 0.0).to_bits())).hash(state);
    }
}

/// The parts of a list operation, in the order in which they apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edit {
    Explicit,
    Delete,
    Add,
    Prepend,
    Append,
    Reorder,
}

#[derive(Clone, Debug, Default)]
pub struct ListOp(Vec<(Edit, Vec<Item>)>);

impl ListOp {
    #[must_use]
    pub fn with(mut self, edit: Edit, items: Vec<Item>) -> Self {
        self.0.retain(|(held, _)| *held != edit);
        self.0.insert(self.0.partition_point(|(held, _)| *held < edit), (edit, items));
        self
    }

    pub fn parts(&self) -> &[(Edit, Vec<Item>)] {
        &self.0
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.0.iter().flat_map(|(_, items)| items)
    }

    /// Edits `list`, which weaker layers made. `adopt` translates each item and says where it came from, or drops it.
    pub fn apply<T>(&self, list: &mut Vec<(Item, T)>, mut adopt: impl FnMut(&Item) -> Option<(Item, T)>) {
        for (edit, items) in &self.0 {
            let mut named = FxHashSet::default();
            let mut items: Vec<_> = items.iter().filter_map(&mut adopt).collect();
            items.retain(|(item, _)| named.insert(item.clone()));
            match edit {
                Edit::Explicit => *list = items,
                Edit::Add => {
                    list.iter().for_each(|(item, _)| _ = named.remove(item));
                    list.extend(items.into_iter().filter(|(item, _)| named.contains(item)));
                }
                Edit::Reorder => {
                    let ranks: rustc_hash::FxHashMap<_, _> = items.into_iter().map(|(item, _)| item).zip(1..).collect();
                    // An item that is not named stays behind the one that it followed.
                    let mut rank = 0;
                    let mut ranked = Vec::with_capacity(list.len());
                    for entry in list.drain(..) {
                        rank = ranks.get(&entry.0).copied().unwrap_or(rank);
                        ranked.push((rank, entry));
                    }
                    ranked.sort_by_key(|(rank, _)| *rank);
                    list.extend(ranked.into_iter().map(|(_, entry)| entry));
                }
                Edit::Delete => list.retain(|(item, _)| !named.contains(item)),
                Edit::Prepend | Edit::Append => {
                    list.retain(|(item, _)| !named.contains(item));
                    let at = if *edit == Edit::Prepend { 0 } else { list.len() };
                    list.splice(at..at, items);
                }
            }
        }
    }
}
