//! Follows the references, payloads, inherits, specializes and variants of a prim.

use std::collections::VecDeque;
use std::rc::Rc;

use maquette_scene::{Error, codes};
use rustc_hash::FxHashMap;

use super::index::{Arc, Index, Link, PathMap, Site};
use super::layers::{Layers, Stack, change_of_rate};
use crate::context::Context;
use crate::formats::usd::findings::Findings;
use crate::formats::usd::layer::{Field, Item, Name, SPEC_BYTES, TimeMap, Value, path};

/// The most arcs that may lead on from each other, and the most that one prim may have in all.
const LONGEST_CHAIN: usize = 64;
const MOST_SITES: usize = 1 << 12;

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
}

impl<'a> Composer<'a> {
    pub fn new(context: &'a Context<'a>, findings: &'a Findings) -> Self {
        Self { layers: Layers::new(context, findings), context, findings, ancestors: FxHashMap::default(), nesting: 0 }
    }

    /// The whole index of the child `name` of the prim that has the index `parent`.
    pub fn child(&mut self, parent: &Index, name: &str, is_instance: bool) -> Result<Index, Error> {
        let mut index = self.descend(parent, name, is_instance)?;
        // The variant sets that each site has yet to choose from.
        let (mut undecided, mut decided) = (Vec::<VecDeque<Name>>::new(), FxHashMap::default());
        loop {
            while let Some(site) = index.sites.get(undecided.len()) {
                let sets =
                    self.composed_list(site, Field::VariantSets)?.into_iter().map(|(item, _)| item.text).collect();
                self.follow_arcs(&mut index, undecided.len())?;
                undecided.push(sets);
            }
            if undecided.iter().all(VecDeque::is_empty) {
                return Ok(index);
            }
            self.choose_variant(&mut index, &mut undecided, &mut decided)?;
        }
    }

    fn descend(&self, parent: &Index, name: &str, is_instance: bool) -> Result<Index, Error> {
        let size = |site: &Site| SPEC_BYTES / 2 + (site.path.len() + name.len() + 16 * site.specs.len()) as u64;
        self.context.budget.spend(parent.sites.iter().map(size).sum())?;
        Ok(parent.descend(name, is_instance))
    }

    /// The list that the layers of a site make together. Each item has the layer that it came from.
    fn composed_list(&self, site: &Site, field: Field) -> Result<Vec<(Item, usize)>, Error> {
        let mut items = Vec::new();
        for &at in site.specs.iter().rev() {
            let Some(list) = site.spec(at).fields.list(field) else { continue };
            self.context.budget.spend(64 * (items.len() + list.items().count()) as u64)?;
            list.apply(&mut items, |item| Some((item.clone(), at.0)));
        }
        Ok(items)
    }

    fn follow_arcs(&mut self, index: &mut Index, parent: usize) -> Result<(), Error> {
        for (field, arc) in ARCS {
            for (item, layer) in self.composed_list(&index.sites[parent], field)? {
                self.follow(index, parent, arc, &item, layer)?;
            }
        }
        Ok(())
    }

    fn follow(&mut self, index: &mut Index, parent: usize, arc: Arc, item: &Item, layer: usize) -> Result<(), Error> {
        let (site, place) = (&index.sites[parent], index.sites[0].path.clone());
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
        let findings = self.findings;
        let skip = |why: &str| {
            let asset = item.asset.as_ref().map_or(String::new(), |asset| format!("@{asset}@"));
            findings.not_carried(&place, format!("the arc to {asset}<{}> was left out: {why}", item.text));
            Ok(())
        };
        if &*target == "/" {
            return skip("it names no prim, and its layer has no default prim");
        }
        let is_cycle = index.would_cycle(parent, &stack, &target);
        let Some(branch) = (if is_cycle { None } else { self.branch(&stack, &target)? }) else {
            return skip("it forms a cycle");
        };
        if branch.sites.iter().all(|site| site.specs.is_empty()) && !arc.is_class() {
            return skip("there is no such prim");
        }
        let map = PathMap { source: target.clone(), target: site.path.clone(), keeps_others: item.asset.is_none() };
        let link = Link { parent, arc, depth: site.depth(), map: Some(map), time };
        let first = index.sites.len();
        self.graft(index, branch, &link)?;
        // The ancestors of the target may have brought classes too.
        for at in first..index.sites.len() {
            if let Some(&Link { parent, arc, .. }) = index.sites[at].link.as_ref().filter(|link| link.arc.is_class()) {
                let arc = if arc.is_specialize() { Arc::ImpliedSpecialize } else { arc };
                self.imply_class(index, parent, arc, index.sites[at].path.clone())?;
            }
        }
        Ok(())
    }

    /// A layer stack that references a prim can have its own opinions about the classes of that prim.
    fn imply_class(&self, index: &mut Index, mut at: usize, arc: Arc, mut class: Name) -> Result<(), Error> {
        while let Some(Link { parent, map, .. }) = index.sites[at].link.clone() {
            let mapped = map.and_then(|map| map.apply(&class)).map_or(class.clone(), Name::from);
            let above = &index.sites[parent];
            if mapped != class || !Rc::ptr_eq(&above.stack, &index.sites[at].stack) {
                self.context.budget.spend(16 * (above.stack.len() + index.sites.len()) as u64)?;
                let site = Site::new(&above.stack, &mapped);
                let is_same = |other: &Site| Rc::ptr_eq(&other.stack, &site.stack) && other.path == site.path;
                if !site.specs.is_empty()
                    && !index.sites.iter().any(is_same)
                    && !index.would_cycle(parent, &site.stack, &mapped)
                {
                    let map = PathMap { source: mapped.clone(), target: above.path.clone(), keeps_others: true };
                    let link = Link { parent, arc, depth: above.depth(), map: Some(map), time: TimeMap::IDENTITY };
                    self.graft(index, Index::of(site), &link)?;
                }
            }
            (at, class) = (parent, mapped);
        }
        Ok(())
    }

    fn graft(&self, index: &mut Index, branch: Index, link: &Link) -> Result<(), Error> {
        if index.sites.len() + branch.sites.len() > MOST_SITES || index.ancestry(link.parent).count() > LONGEST_CHAIN {
            return Err(too_many_arcs().at(&*index.sites[0].path));
        }
        self.context.budget.spend(SPEC_BYTES * branch.sites.len() as u64)?;
        index.graft(branch, link);
        Ok(())
    }

    /// The index of `target` in `stack` with what the arcs of its ancestors give it, or `None` if that needs itself.
    fn branch(&mut self, stack: &Stack, target: &str) -> Result<Option<Index>, Error> {
        self.context.budget.spend(16 * stack.len() as u64)?;
        let (parent, name) = path::split_name(target);
        let mut index = Rc::new(Index::of(Site::new(stack, "/")));
        for step in parent.split('/').filter(|step| !step.is_empty()) {
            if index.sites.iter().all(|site| site.specs.is_empty()) {
                return Ok(Some(Index::of(Site::new(stack, target))));
            }
            let key = (Rc::as_ptr(stack).addr(), Name::from(path::child(&index.sites[0].path, step)));
            self.context.budget.spend(key.1.len() as u64)?;
            index = match self.ancestors.get(&key) {
                Some(Some(known)) => known.clone(),
                Some(None) => return Ok(None),
                None if self.nesting >= LONGEST_CHAIN => return Err(too_many_arcs().at(target)),
                None => {
                    self.ancestors.insert(key.clone(), None);
                    self.nesting += 1;
                    let made = Rc::new(self.child(&index, step, index.is_instance())?);
                    self.nesting -= 1;
                    self.ancestors.insert(key, Some(made.clone()));
                    made
                }
            };
        }
        self.descend(&index, name, index.is_instance()).map(Some)
    }

    /// Decides the strongest of the variant sets that have a selection. If none has, they all stay empty. Sets of one
    /// name all take the selection that was `decided` first.
    fn choose_variant(
        &self,
        index: &mut Index,
        undecided: &mut [VecDeque<Name>],
        decided: &mut FxHashMap<Name, Name>,
    ) -> Result<(), Error> {
        let order = index.by_strength();
        let fields = || {
            order.iter().map(|&at| &index.sites[at]).flat_map(|site| site.specs.iter().map(|&at| &site.spec(at).fields))
        };
        let selection = |set: &Name| {
            fields().find_map(|fields| match fields.get(Field::VariantSelection)? {
                Value::Selections(selections) => selections.get(set).cloned(),
                _ => None,
            })
        };
        let sets =
            order.iter().flat_map(|&site| undecided[site].iter().enumerate().map(move |(at, set)| (site, at, set)));
        self.context.budget.spend(8 * (sets.clone().count() * fields().count()) as u64)?;
        let place = index.sites[0].path.clone();
        let Some((parent, at, variant)) = sets.clone().find_map(|(site, at, set)| Some((site, at, selection(set)?)))
        else {
            for set in undecided.iter_mut().flat_map(|sets| sets.drain(..)) {
                self.findings
                    .not_carried(&place, format!("the variant set {set:?} has no selection, and was left out"));
            }
            return Ok(());
        };
        let (site, set) = (&index.sites[parent], undecided[parent].remove(at).unwrap_or_default());
        self.findings.not_shown(&place, format!("of the variant set {set:?}, only the selected variant was read"));
        let specs = site.members(&path::variant_key(&set, decided.entry(set.clone()).or_insert(variant)));
        let link = Link { parent, arc: Arc::Variant, depth: site.depth(), map: None, time: TimeMap::IDENTITY };
        let branch = Index::of(Site { specs, link: None, ..site.clone() });
        self.graft(index, branch, &link)
    }
}

fn too_many_arcs() -> Error {
    let message = format!("has more than {MOST_SITES} composition arcs, or more than {LONGEST_CHAIN} in a row");
    Error::new(message).with_code(codes::LIMIT_EXCEEDED)
}
