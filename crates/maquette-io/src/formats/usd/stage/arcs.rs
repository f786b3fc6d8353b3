//! Follows the references, payloads, inherits, specializes and variants of a prim, in the order that OpenUSD does.

use std::collections::BTreeSet;
use std::rc::Rc;

use maquette_scene::{Error, codes};
use rustc_hash::FxHashMap;

use super::index::{Arc, Index, Link, PathMap, Site};
use super::layers::{Layers, Stack, change_of_rate};
use super::strength;
use crate::context::Context;
use crate::formats::usd::findings::Findings;
use crate::formats::usd::layer::{Field, Item, Name, SPEC_BYTES, TimeMap, Value, path};
use crate::source::{beside, normalize};

/// The most arcs that may lead on from each other, and the most that one prim may have in all.
const LONGEST_CHAIN: usize = 64;
const MOST_SITES: usize = 1 << 12;

const CYCLE: &str = "it forms a cycle";
const NO_SUCH_PRIM: &str = "there is no such prim";

const ARCS: [(Field, Arc); 4] = [
    (Field::References, Arc::Reference),
    (Field::Payloads, Arc::Payload),
    (Field::Inherits, Arc::Inherit),
    (Field::Specializes, Arc::Specialize),
];

pub(super) struct Composer<'a> {
    pub layers: Layers<'a>,
    context: &'a Context<'a>,
    findings: &'a Findings,
    /// The indices of the ancestors of the prims that arcs lead to, by stack and path. One that is being made is `None`.
    ancestors: FxHashMap<(usize, Name), Option<Rc<Index>>>,
    nesting: usize,
    /// Whether a class that is not a root prim is being composed. No arc in it adds a site that the index has already.
    is_in_class: bool,
    /// The sites that arcs led to and that had no specs, but had classes that may yet give them some.
    doubts: Vec<(usize, Item)>,
}

impl<'a> Composer<'a> {
    pub fn new(context: &'a Context<'a>, findings: &'a Findings) -> Self {
        let (ancestors, nesting, is_in_class, doubts) = Default::default();
        Self { layers: Layers::new(context, findings), context, findings, ancestors, nesting, is_in_class, doubts }
    }

    /// The whole index of the child `name` of the prim that has the index `parent`.
    pub fn child(&mut self, parent: &Index, name: &str, is_instance: bool) -> Result<Index, Error> {
        let mut index = self.descend(parent, name, is_instance, self.is_in_branch())?;
        let (first_doubt, mut first_new) = (self.doubts.len(), index.sites.len());
        // The variant sets that each site has yet to choose from, with their numbers.
        let (mut undecided, mut decided) = (Vec::<Vec<(usize, Name)>>::new(), FxHashMap::default());
        loop {
            self.expand(&mut index, 0, first_new)?;
            first_new = index.sites.len();
            for site in &index.sites[undecided.len()..] {
                let sets = self.composed_list(site, Field::VariantSets)?;
                undecided.push(sets.into_iter().map(|(item, _)| item.text).enumerate().collect());
            }
            if undecided.iter().all(Vec::is_empty) {
                break;
            }
            self.choose_variant(&mut index, &mut undecided, &mut decided)?;
        }
        for (target, item) in self.doubts.split_off(first_doubt).into_iter().filter(|_| !self.is_in_branch()) {
            self.spend_on_search(&index)?;
            let mut with_specs = (target..index.sites.len()).filter(|&site| !index.sites[site].specs.is_empty());
            if !with_specs.any(|site| index.lineage(site).any(|above| above == target)) {
                self.report(&index, &item, NO_SUCH_PRIM);
            }
        }
        Ok(index)
    }

    /// Follows all arcs but variants at and below the site `top`, after which the index has no other sites. The classes
    /// of the sites before `first_new` are implied and hoisted already.
    fn expand(&mut self, index: &mut Index, top: usize, first_new: usize) -> Result<(), Error> {
        // For each kind of arc, and for each later step, the first site that it has yet to take.
        let (mut unfollowed, mut unhoisted, mut unimplied) = ([top; ARCS.len()], first_new, first_new);
        let mut heirs = BTreeSet::new();
        loop {
            let count = index.sites.len();
            let classes = (unimplied..count).filter(|&site| index.sites[site].class_link().is_some());
            heirs.extend(classes.map(|class| index.heir_of(class)).filter(|&heir| heir > top));
            unimplied = count;
            // A class is added only once, so this order decides which of several arcs gives it its strength.
            if let Some(kind) = unfollowed.iter().position(|&site| site < count) {
                self.follow_all(index, unfollowed[kind], ARCS[kind])?;
                unfollowed[kind] += 1;
            } else if unhoisted < count {
                self.hoist(index, unhoisted)?;
                unhoisted += 1;
            } else if let Some(heir) = index.first_heir(&heirs) {
                heirs.remove(&heir);
                self.imply_classes(index, heir)?;
            } else {
                index.sites[top..].iter_mut().for_each(|site| site.is_followed = true);
                return Ok(());
            }
        }
    }

    fn follow_all(&mut self, index: &mut Index, parent: usize, (field, arc): (Field, Arc)) -> Result<(), Error> {
        if index.sites[parent].is_followed {
            return Ok(());
        }
        for (number, (item, layer)) in self.composed_list(&index.sites[parent], field)?.iter().enumerate() {
            let (depth, time) = (index.sites[parent].depth(), item.time);
            self.follow(index, Link { parent, origin: parent, arc, number, depth, map: None, time }, item, *layer)?;
        }
        Ok(())
    }

    /// Grafts the result of [`Self::branch`]. A prim that is not a root prim is composed before any other arc is.
    pub(super) fn add_branch(&mut self, index: &mut Index, branch: Index, link: &Link) -> Result<usize, Error> {
        if branch.sites[0].depth() <= 1 {
            return self.graft(index, branch, link);
        }
        self.context.budget.spend(8 * (index.sites.len() * branch.sites.len()) as u64)?;
        let (is_in_class, place) = (self.is_in_class || link.arc.is_class(), index.sites[0].path.clone());
        let is_repeated = |site: &Site| {
            let may_repeat = site.is_inert || site.is_variant || (!is_in_class && site.class_link().is_none());
            !may_repeat && index.has(&site.stack, &site.path)
        };
        let branch = branch.without(is_repeated);
        let site = self.graft(index, branch, link)?;
        self.nested(&place, is_in_class, |composer| composer.expand(index, site, site + 1))?;
        Ok(site)
    }

    fn nested<T>(
        &mut self,
        place: &str,
        is_in_class: bool,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.nesting >= LONGEST_CHAIN {
            return Err(too_many_arcs().at(place));
        }
        let outer = (self.nesting, self.is_in_class);
        (self.nesting, self.is_in_class) = (self.nesting + 1, is_in_class);
        let outcome = work(self);
        (self.nesting, self.is_in_class) = outer;
        outcome
    }

    /// Whether what is being composed is the prim that an arc leads to, or an ancestor of that.
    pub(super) fn is_in_branch(&self) -> bool {
        self.nesting > 0
    }

    /// Charges the budget for a pass over all sites, so that it bounds the time too.
    pub(super) fn spend_on_search(&self, index: &Index) -> Result<(), Error> {
        self.context.budget.spend(32 * index.sites.len() as u64).map(drop)
    }

    fn descend(&self, parent: &Index, name: &str, is_instance: bool, keeps_classes: bool) -> Result<Index, Error> {
        let size = |site: &Site| SPEC_BYTES / 2 + (site.path.len() + name.len() + 16 * site.specs.len()) as u64;
        self.context.budget.spend(parent.sites.iter().map(size).sum())?;
        Ok(parent.descend(name, is_instance, keeps_classes))
    }

    /// The list that the layers of a site make together. Each item has the layer that it came from.
    fn composed_list(&self, site: &Site, field: Field) -> Result<Vec<(Item, usize)>, Error> {
        let mut items = Vec::new();
        for &at in site.specs.iter().rev() {
            let Some(list) = site.spec(at).fields.list(field) else { continue };
            self.context.budget.spend(64 * (items.len() + list.items().count()) as u64)?;
            // Layers in different folders may spell the paths of different files alike, or those of one differently.
            let layer = &site.stack[at.0].0.location.path;
            let anchored = |asset: &Name| {
                if asset.starts_with('.') { normalize(&beside(layer, asset)).into() } else { asset.clone() }
            };
            list.apply(&mut items, |item| {
                Some((Item { asset: item.asset.as_ref().map(anchored), ..item.clone() }, (item.clone(), at.0)))
            });
        }
        Ok(items.into_iter().map(|(_, stated)| stated).collect())
    }

    /// Adds the arc that `item` states, in one of the layers of the parent that `link` names.
    fn follow(&mut self, index: &mut Index, link: Link, item: &Item, layer: usize) -> Result<(), Error> {
        let (site, place) = (&index.sites[link.parent], index.sites[0].path.clone());
        let (from, from_time) = site.stack[layer].clone();

        let (mut stack, mut time) = (site.stack.clone(), item.time);
        if let Some(asset) = &item.asset {
            let Some(open) = self.layers.open(&from, asset, &place)? else { return Ok(()) };
            time = from_time.after(time).after(change_of_rate(&from, &open));
            stack = self.layers.stack(open)?;
        }
        let root = &stack[0].0.layer;
        // OpenUSD needs a default prim, but what a layer with one root prim means is clear.
        let only_child = || Some(&root.specs[0].children).filter(|children| children.len() == 1)?.first();
        let stated = Some(&item.text).filter(|text| !text.is_empty());
        let stated = stated.or_else(|| root.fields().text(Field::DefaultPrim)).or_else(only_child);
        let target: Name = path::absolute(stated.map_or("", |text| text), "/").into();
        let map = PathMap { source: target.clone(), target: site.path.clone(), keeps_others: item.asset.is_none() };
        let link = Link { map: Some(map), time, ..link };
        let why = if &*target == "/" {
            "it names no prim, and its layer has no default prim"
        } else if link.arc.is_class() {
            if !self.add_class(index, &link, &target)?.is_cycle() {
                return Ok(());
            }
            CYCLE
        } else if index.would_cycle(link.parent, &stack, &target) {
            CYCLE
        } else if self.is_in_class && index.has(&stack, &target) {
            return Ok(());
        } else {
            match self.branch(&stack, &target)? {
                None => CYCLE,
                Some(branch) if branch.is_blank() => NO_SUCH_PRIM,
                Some(branch) => {
                    let has_specs = branch.sites.iter().any(|site| !site.specs.is_empty());
                    let site = self.add_branch(index, branch, &link)?;
                    self.doubts.extend((!has_specs).then(|| (site, item.clone())));
                    return Ok(());
                }
            }
        };
        self.report(index, item, why);
        Ok(())
    }

    fn report(&self, index: &Index, item: &Item, why: &str) {
        let asset = item.asset.as_ref().map_or(String::new(), |asset| format!("@{asset}@"));
        let message = format!("the arc to {asset}<{}> was left out: {why}", item.text);
        self.findings.not_carried(&index.sites[0].path, message);
    }

    /// Hangs `branch` where `link` says, and returns the site of its root.
    pub(super) fn graft(&self, index: &mut Index, branch: Index, link: &Link) -> Result<usize, Error> {
        let site = index.sites.len();
        let chain = index.lineage(link.source()).filter(|&site| index.unhoisted(site) == site).count();
        if site + branch.sites.len() > MOST_SITES || chain > LONGEST_CHAIN {
            return Err(too_many_arcs().at(&*index.sites[0].path));
        }
        self.spend_on_search(index)?;
        self.context.budget.spend(SPEC_BYTES * branch.sites.len() as u64)?;
        let place = strength::place(index, link, Rc::ptr_eq(&branch.sites[0].stack, &index.sites[0].stack));
        index.graft(branch, link, place);
        Ok(site)
    }

    /// The index of `target` in `stack` with what the arcs of its ancestors give it, or `None` if that needs itself.
    pub(super) fn branch(&mut self, stack: &Stack, target: &str) -> Result<Option<Index>, Error> {
        self.context.budget.spend(16 * stack.len() as u64)?;
        let (parent, name) = path::split_name(target);
        let mut index = Rc::new(Index::of(Site::new(stack, "/")));
        for step in parent.split('/').filter(|step| !step.is_empty()) {
            if index.is_blank() {
                return Ok(Some(Index::of(Site::new(stack, target))));
            }
            let key = (Rc::as_ptr(stack).addr(), Name::from(path::child(&index.sites[0].path, step)));
            self.context.budget.spend(key.1.len() as u64)?;
            index = match self.ancestors.get(&key) {
                Some(Some(known)) => known.clone(),
                Some(None) => return Ok(None),
                None => {
                    self.ancestors.insert(key.clone(), None);
                    let made = Rc::new(
                        self.nested(target, false, |composer| composer.child(&index, step, index.is_instance()))?,
                    );
                    self.ancestors.insert(key, Some(made.clone()));
                    made
                }
            };
        }
        self.descend(&index, name, index.is_instance(), true).map(Some)
    }

    /// Decides the strongest of the variant sets that have a selection. If none has, they all stay empty. Sets of one
    /// name all take the selection that was `decided` first.
    fn choose_variant(
        &self,
        index: &mut Index,
        undecided: &mut [Vec<(usize, Name)>],
        decided: &mut FxHashMap<Name, Name>,
    ) -> Result<(), Error> {
        let fields = || index.by_strength().flat_map(|site| site.specs.iter().map(|&at| &site.spec(at).fields));
        let selection = |set: &Name| {
            fields().find_map(|fields| match fields.get(Field::VariantSelection)? {
                Value::Selections(selections) => selections.get(set).cloned(),
                _ => None,
            })
        };
        let sets = index
            .order
            .iter()
            .flat_map(|&site| undecided[site].iter().enumerate().map(move |(at, (_, set))| (site, at, set)));
        self.context.budget.spend(8 * (sets.clone().count() * fields().count()) as u64)?;
        let place = index.sites[0].path.clone();
        let Some((parent, at, variant)) = sets.clone().find_map(|(site, at, set)| Some((site, at, selection(set)?)))
        else {
            for (_, set) in undecided.iter_mut().flat_map(|sets| sets.drain(..)) {
                self.findings
                    .not_carried(&place, format!("the variant set {set:?} has no selection, and was left out"));
            }
            return Ok(());
        };
        let (site, (number, set)) = (&index.sites[parent], undecided[parent].remove(at));
        self.findings.not_shown(&place, format!("of the variant set {set:?}, only the selected variant was read"));
        let specs = site.members(&path::variant_key(&set, decided.entry(set.clone()).or_insert(variant)));
        let (depth, time) = (site.depth(), TimeMap::IDENTITY);
        let link = Link { parent, origin: parent, arc: Arc::Variant, number, depth, map: None, time };
        let branch = Index::of(Site { specs, is_variant: true, is_followed: false, link: None, ..site.clone() });
        self.graft(index, branch, &link).map(drop)
    }
}

fn too_many_arcs() -> Error {
    let message = format!("has more than {MOST_SITES} composition arcs, or more than {LONGEST_CHAIN} in a row");
    Error::new(message).with_code(codes::LIMIT_EXCEEDED)
}
