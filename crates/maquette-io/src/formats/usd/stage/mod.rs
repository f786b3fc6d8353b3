//! Composes layers into a stage: one tree of prims, each with the opinions about it in order of strength.

mod arcs;
mod attribute;
mod census;
mod index;
mod layers;
mod prim;
mod rest;

use std::rc::Rc;

use arcs::Composer;
pub(super) use attribute::{Attribute, When};
use index::{Arc, Index, Site};
pub(super) use layers::Location;
use layers::OpenLayer;
use maquette_scene::{Blob, Error, codes};
pub(super) use prim::Prim;
use prim::{Opinion, Record};
use rustc_hash::{FxHashMap, FxHashSet};

use super::findings::Findings;
use super::layer::{Field, Fields, Name, SPEC_BYTES, allow_items};
use super::package::Package;
use crate::context::Context;

/// Each prim holds its whole path and looks through its ancestors, so the cost of nesting is quadratic.
pub(super) const DEEPEST_PRIM: usize = 1024;

pub(super) struct Stage<'a> {
    /// The active prims in depth-first order, after the pseudo-root.
    prims: Vec<Record>,
    by_path: FxHashMap<Name, usize>,
    root: Rc<OpenLayer>,
    pub packages: Vec<Package<'a>>,
    findings: &'a Findings,
}

impl<'a> Stage<'a> {
    pub fn open(bytes: &Blob, context: &'a Context<'a>, findings: &'a Findings) -> Result<Self, Error> {
        let mut composer = Composer::new(context, findings);
        let root = composer.layers.open_root(bytes)?;
        let top = Index::of(Site::new(&composer.layers.stack(root.clone())?, "/"));
        let (mut prims, mut pending) = (Vec::<Record>::new(), Vec::new());
        let mut next = Some((top.clone(), None));
        while let Some((index, parent)) = next {
            let record = record(&index, parent);
            if let Some(children) = Children::of(index, &record, pending.len(), context)? {
                let id = allow_items("prims", prims.len() as u64, context)?;
                if id == census::PRIMS_BEFORE_COUNTING {
                    census::allow(&top, &mut composer, context)?;
                }
                pending.push((id, children));
                parent.into_iter().for_each(|parent| prims[parent].children.push(id));
                prims.push(record);
            }
            next = None;
            while let Some((id, children)) = pending.last_mut().filter(|_| next.is_none()) {
                match children.next(&mut composer)? {
                    Some(index) => next = Some((index, Some(*id))),
                    None => drop(pending.pop()),
                }
            }
        }
        let by_path = prims.iter().map(|record| record.path.clone()).zip(0..).collect();
        Ok(Self { prims, by_path, root, packages: composer.layers.packages, findings })
    }

    /// The root layer's fields, which are the stage's.
    pub fn fields(&self) -> &Fields {
        self.root.layer.fields()
    }

    pub fn time_codes_per_second(&self) -> f64 {
        self.root.layer.time_codes_per_second()
    }

    pub fn start_time_code(&self) -> f64 {
        self.fields().number(Field::StartTimeCode).filter(|start| start.is_finite()).unwrap_or(0.0)
    }

    pub fn root(&self) -> Prim<'_> {
        Prim::new(self, 0)
    }

    /// The pseudo-root and then every prim, parents first.
    pub fn prims(&self) -> impl DoubleEndedIterator<Item = Prim<'_>> + ExactSizeIterator {
        (0..self.prims.len()).map(|id| Prim::new(self, id))
    }

    pub fn prim_at(&self, path: &str) -> Option<Prim<'_>> {
        self.by_path.get(path).map(|&id| Prim::new(self, id))
    }
}

fn record(index: &Index, parent: Option<usize>) -> Record {
    let mut opinions = Vec::new();
    for (at, site) in index.by_strength().into_iter().map(|at| (at, &index.sites[at])) {
        let mut links = index.ancestry(at).filter_map(|site| site.link.as_ref());
        let is_inherited = links.any(|link| link.arc == Arc::Inherit && index.is_direct(link));
        opinions.extend(site.specs.iter().map(|&(layer, spec)| {
            let (layer, time) = site.stack[layer].clone();
            Opinion { layer, spec, time: site.time.after(time), route: site.route.clone(), is_inherited }
        }));
    }
    Record { path: index.sites[0].path.clone(), parent, children: Vec::new(), opinions }
}

/// The children of a prim that are yet to be composed.
struct Children {
    parent: Index,
    is_instance: bool,
    names: std::vec::IntoIter<Name>,
}

impl Children {
    /// `None` if the prim is not active. `depth` is the number of prims above it.
    fn of(parent: Index, record: &Record, depth: usize, context: &Context) -> Result<Option<Self>, Error> {
        if parent.flag(Field::Active) == Some(false) {
            return Ok(None);
        }
        if depth > DEEPEST_PRIM {
            let top: String = record.path.split_inclusive('/').take(4).collect();
            let message = format!("prims are nested more than {DEEPEST_PRIM} deep");
            return Err(Error::new(message).at(top + "...").with_code(codes::LIMIT_EXCEEDED));
        }
        // Weaker opinions give their names first.
        let lists = record.opinions.iter().rev().map(|opinion| &opinion.spec().children);
        context.budget.spend(lists.clone().map(|names| SPEC_BYTES / 2 * (1 + names.len() as u64)).sum())?;
        let mut seen = FxHashSet::default();
        let names: Vec<Name> = lists.flatten().filter(|name| seen.insert(*name)).cloned().collect();
        Ok(Some(Self { is_instance: parent.is_instance(), parent, names: names.into_iter() }))
    }

    fn next(&mut self, composer: &mut Composer) -> Result<Option<Index>, Error> {
        self.names.next().map(|name| composer.child(&self.parent, &name, self.is_instance)).transpose()
    }
}
