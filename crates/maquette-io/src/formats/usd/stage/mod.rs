//! Composes layers into a stage: one tree of prims, each with the opinions about it in order of strength.

mod arcs;
mod attribute;
mod index;
mod layers;
mod prim;

use std::rc::Rc;

use arcs::Composer;
pub(super) use attribute::{Attribute, When};
use index::{Index, Site};
pub(super) use layers::Location;
use layers::OpenLayer;
use maquette_scene::{Blob, Error};
pub(super) use prim::Prim;
use prim::{Opinion, Record};
use rustc_hash::{FxHashMap, FxHashSet};

use super::findings::Findings;
use super::layer::{Field, Fields, Name, SPEC_BYTES, allow_items};
use super::package::Package;
use crate::context::Context;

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
        let index = Index::of(Site::new(&composer.layers.stack(root.clone())?, "/"));
        let (mut prims, mut pending) = (Vec::<Record>::new(), Vec::new());
        let mut next = Some((index, None));
        while let Some((index, parent)) = next {
            let record = record(&index, parent);
            let is_set = |field| record.opinions.iter().find_map(|opinion| opinion.spec().fields.number(field));
            if is_set(Field::Active) != Some(0.0) {
                let is_instance = is_set(Field::Instanceable) == Some(1.0) && index.sites.len() > 1;
                let (id, names) = (allow_items("prims", prims.len() as u64, context)?, child_names(&record, context)?);
                pending.push((index, id, is_instance, names.into_iter()));
                parent.into_iter().for_each(|parent| prims[parent].children.push(id));
                prims.push(record);
            }
            next = None;
            while let Some((index, id, is_instance, names)) = pending.last_mut().filter(|_| next.is_none()) {
                match names.next() {
                    Some(name) => next = Some((composer.child(index, &name, *is_instance)?, Some(*id))),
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
    for site in index.by_strength().into_iter().map(|at| &index.sites[at]) {
        opinions.extend(site.specs.iter().map(|&(layer, spec)| {
            let (layer, time) = site.stack[layer].clone();
            Opinion { layer, spec, time: site.time.after(time), route: site.route.clone() }
        }));
    }
    Record { path: index.sites[0].path.clone(), parent, children: Vec::new(), opinions }
}

/// Weaker opinions give their names first.
fn child_names(record: &Record, context: &Context) -> Result<Vec<Name>, Error> {
    let lists = record.opinions.iter().rev().map(|opinion| &opinion.spec().children);
    context.budget.spend(lists.clone().map(|names| SPEC_BYTES * (1 + names.len() as u64)).sum())?;
    let mut seen = FxHashSet::default();
    Ok(lists.flatten().filter(|name| seen.insert(*name)).cloned().collect())
}
