//! A composed prim: its metadata, its properties and the targets of its relationships.

use std::ops::Bound;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::attribute::Attribute;
use super::index::Route;
use super::layers::{Location, OpenLayer};
use crate::formats::usd::findings::Findings;
use crate::formats::usd::layer::{Field, Fields, Item, Name, Spec, SpecId, Specifier, TimeMap, Value, path};

/// One spec, and how its paths and times become the stage's.
pub(super) struct Opinion {
    pub layer: Rc<OpenLayer>,
    pub spec: SpecId,
    pub time: TimeMap,
    pub route: Option<Rc<Route>>,
    /// Whether it comes from a class that the prim itself inherits from.
    pub is_inherited: bool,
}

impl Opinion {
    pub fn spec(&self) -> &Spec {
        &self.layer.layer.specs[self.spec]
    }
}

pub(super) struct Record {
    pub path: Name,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// Strongest first.
    pub opinions: Vec<Opinion>,
}

pub(super) struct Tree<'a> {
    /// The active prims in depth-first order, after the pseudo-root.
    pub prims: Vec<Record>,
    pub by_path: FxHashMap<Name, usize>,
    pub start_time_code: f64,
    pub findings: &'a Findings,
}

#[derive(Clone, Copy)]
pub struct Prim<'s> {
    pub(super) tree: &'s Tree<'s>,
    record: &'s Record,
    /// Its place among the prims of the stage.
    pub id: usize,
}

impl<'s> Prim<'s> {
    pub(super) fn new(tree: &'s Tree<'s>, id: usize) -> Self {
        Self { tree, record: &tree.prims[id], id }
    }

    pub fn path(self) -> &'s str {
        &self.record.path
    }

    pub fn name(self) -> &'s str {
        path::split_name(self.path()).1
    }

    /// The name to show, which unlike the prim's own may be any text.
    pub fn label(self) -> String {
        self.field(Field::DisplayName).and_then(Value::text).map_or(self.name(), |name| name).to_owned()
    }

    pub fn parent(self) -> Option<Self> {
        self.record.parent.map(|id| Self::new(self.tree, id))
    }

    /// This prim and those above it.
    pub fn ancestry(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |prim| prim.parent())
    }

    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> {
        self.record.children.iter().map(move |&id| Self::new(self.tree, id))
    }

    fn fields(self, field: Field) -> impl DoubleEndedIterator<Item = &'s Value> {
        self.record.opinions.iter().filter_map(move |opinion| opinion.spec().fields.get(field))
    }

    /// The strongest opinion about one of its own fields.
    pub fn field(self, field: Field) -> Option<&'s Value> {
        self.fields(field).next()
    }

    /// The items of one of its own fields that is a list operation.
    pub fn list(self, field: Field) -> Vec<Name> {
        let mut items = Vec::new();
        for value in self.fields(field).rev() {
            if let Value::List(list) = value {
                list.apply(&mut items, |item| Some((item.clone(), ())));
            }
        }
        items.into_iter().map(|(item, ())| item.text).collect()
    }

    pub fn type_name(self) -> &'s str {
        self.fields(Field::TypeName).filter_map(Value::text).find(|name| !name.is_empty()).map_or("", |name| name)
    }

    /// Whether it is a `def`, and so neither a class nor only an override.
    pub fn is_defined(self) -> bool {
        let own =
            self.record.opinions.iter().filter_map(|opinion| match opinion.spec().fields.get(Field::Specifier)? {
                Value::Specifier(Specifier::Def) => Some(true),
                // A class that it inherits from does not make it one.
                Value::Specifier(Specifier::Class) if !opinion.is_inherited => Some(false),
                _ => None,
            });
        { own }.next().unwrap_or(false)
    }

    /// Equal for prims that have the same opinions, at the same times, about the properties that `counts` picks. The
    /// instances of one prototype do, and so do equal prims of a binary layer.
    pub fn identity(self, counts: fn(&str) -> bool) -> impl Iterator<Item = [u64; 4]> {
        self.record.opinions.iter().flat_map(move |opinion| {
            let TimeMap { offset, scale } = opinion.time;
            let properties = opinion.spec().properties.iter().filter(move |(name, _)| counts(name));
            properties.map(move |(name, fields)| {
                [name.as_ptr().addr() as u64, fields.address() as u64, offset.to_bits(), scale.to_bits()]
            })
        })
    }

    /// The opinions about its property `name`, strongest first.
    fn property(self, name: &str) -> impl DoubleEndedIterator<Item = (&'s Opinion, &'s Fields)> {
        self.record.opinions.iter().filter_map(move |opinion| Some((opinion, opinion.spec().properties.get(name)?)))
    }

    /// The names of its properties that start with `prefix`, sorted.
    pub fn property_names(self, prefix: &str) -> Vec<&'s str> {
        let mut names = Vec::new();
        for properties in self.record.opinions.iter().map(|opinion| &opinion.spec().properties) {
            let later = properties.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
            names.extend(later.map(|(name, _)| &**name).take_while(|name| name.starts_with(prefix)));
        }
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The strongest opinion about a field of its property `name`.
    pub fn property_field(self, name: &str, field: Field) -> Option<&'s Value> {
        self.property(name).find_map(|(_, fields)| fields.get(field))
    }

    /// The attribute `name`, if it has a value.
    pub fn attribute(self, name: &str) -> Option<Attribute<'s>> {
        for (opinion, fields) in self.property(name) {
            let samples =
                if let Some(Value::Samples(samples)) = fields.get(Field::TimeSamples) { &**samples } else { &[] };
            let default = fields.get(Field::Default);
            if fields.get(Field::Spline).is_some() || matches!(default, Some(Value::Other)) {
                self.tree
                    .findings
                    .not_carried(self.path(), format!("{name} has a spline or a value that was not read"));
            }
            match default.filter(|value| !matches!(value, Value::Other)) {
                None if samples.is_empty() => {}
                Some(Value::Blocked) if samples.is_empty() => return None,
                default => {
                    let (default, location): (_, &Location) =
                        (default.filter(|value| !matches!(value, Value::Blocked)), &opinion.layer.location);
                    return Some(Attribute { default, samples, time: opinion.time, location });
                }
            }
        }
        None
    }

    /// The paths that the relationship `name` targets, or that the attribute is connected to. `None` if no layer says.
    pub fn targets(self, name: &str) -> Option<Vec<Name>> {
        let mut targets: Option<Vec<_>> = None;
        for (opinion, fields) in self.property(name).rev() {
            let Some(list) = fields.list(Field::Targets).or(fields.list(Field::Connections)) else { continue };
            list.apply(targets.get_or_insert_default(), |item| {
                let mapped = Route::apply(opinion.route.as_deref(), &item.text);
                if mapped.is_none() {
                    let message =
                        format!("{name} was left out: it targets <{}>, outside the referenced prim", item.text);
                    self.tree.findings.not_carried(self.path(), message);
                }
                Some((Item::new(mapped?), ()))
            });
        }
        Some(targets?.into_iter().map(|(item, ())| item.text).collect())
    }

    /// The prim of a path that its property `name` targets. If there is none, that is reported.
    pub fn resolve(self, name: &str, target: &str) -> Option<Self> {
        let found = self.tree.by_path.get(path::split_property(target).0).map(|&id| Self::new(self.tree, id));
        if found.is_none() {
            self.tree.findings.not_carried(self.path(), format!("{name} was left out: there is no prim <{target}>"));
        }
        found
    }
}
