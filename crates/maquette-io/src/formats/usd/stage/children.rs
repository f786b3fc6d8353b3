//! One step of the walk that composes a stage: a prim's opinions, and the children that follow from them.

use maquette_scene::{Error, codes};
use rustc_hash::FxHashSet;

use super::arcs::Composer;
use super::index::{Arc, Index};
use super::prim::{Opinion, Record};
use crate::context::Context;
use crate::formats::usd::layer::{Field, Name, SPEC_BYTES};

/// Each prim holds its whole path and looks through its ancestors, so the cost of nesting is quadratic.
pub const DEEPEST_PRIM: usize = 1024;

pub(super) fn record(index: &Index, parent: Option<usize>) -> Record {
    let mut opinions = Vec::new();
    for (at, site) in index.order.iter().map(|&at| (at, &index.sites[at])) {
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
pub(super) struct Children {
    parent: Index,
    pub is_instance: bool,
    names: std::vec::IntoIter<Name>,
}

impl Children {
    /// `None` if the prim is not active. `depth` is the number of prims above it.
    pub fn of(parent: Index, record: &Record, depth: usize, context: &Context) -> Result<Option<Self>, Error> {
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

    pub fn next(&mut self, composer: &mut Composer) -> Result<Option<Index>, Error> {
        self.names.next().map(|name| composer.child(&self.parent, &name, self.is_instance)).transpose()
    }
}
