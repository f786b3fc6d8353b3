//! A prim index: the tree of the places that have opinions about one prim, and their order of strength.

use std::cmp::Reverse;
use std::rc::Rc;

use super::layers::Stack;
use crate::formats::usd::layer::{Field, Layer, Name, Spec, SpecId, TimeMap, path};

/// The kinds of composition arc, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Arc {
    /// A referencing layer stack's own opinions about a specialized prim. They are weaker than all but those of other
    /// specialized prims.
    ImpliedSpecialize,
    Inherit,
    Variant,
    Reference,
    Payload,
    Specialize,
}

impl Arc {
    pub fn is_specialize(self) -> bool {
        matches!(self, Self::Specialize | Self::ImpliedSpecialize)
    }

    pub fn is_class(self) -> bool {
        self == Self::Inherit || self.is_specialize()
    }
}

/// How an arc maps the paths at its far end to those of the prim that has it.
#[derive(Clone, Debug)]
pub(super) struct PathMap {
    pub source: Name,
    pub target: Name,
    /// Whether paths outside `source` stay as they are. Otherwise they cannot be mapped.
    pub keeps_others: bool,
}

impl PathMap {
    pub fn apply(&self, path: &str) -> Option<String> {
        match path::below(path, &self.source) {
            Some(rest) => Some([&self.target, rest].concat()),
            None => self.keeps_others.then(|| path.into()),
        }
    }
}

/// The maps of the arcs from a site to the stage, innermost first.
#[derive(Debug)]
pub(super) struct Route {
    map: PathMap,
    outer: Option<Rc<Route>>,
}

impl Route {
    pub fn apply(route: Option<&Self>, path: &str) -> Option<String> {
        let mut steps = std::iter::successors(route, |route| route.outer.as_deref());
        steps.try_fold(path.to_owned(), |path, step| step.map.apply(&path))
    }
}

/// How a site hangs from its parent.
#[derive(Clone)]
pub(super) struct Link {
    pub parent: usize,
    pub arc: Arc,
    /// The depth of the prim that has the arc. An arc of a deeper prim is stronger than one of its ancestor.
    pub depth: usize,
    pub map: Option<PathMap>,
    /// From the time codes of this site's stack to those of its parent's.
    pub time: TimeMap,
}

/// A prim in one layer stack.
#[derive(Clone)]
pub(super) struct Site {
    pub stack: Stack,
    /// It has no variant selections.
    pub path: Name,
    /// The layers of the stack that have a spec here, strongest first.
    pub specs: Vec<(usize, SpecId)>,
    /// `None` for the root.
    pub link: Option<Link>,
    pub route: Option<Rc<Route>>,
    /// From the time codes of its stack to the stage's.
    pub time: TimeMap,
}

impl Site {
    /// The site of `path` in `stack`, with only the specs that the stack's own layers have there.
    pub fn new(stack: &Stack, path: &str) -> Self {
        let find = |layer: &Layer| {
            let mut names = path.split('/').filter(|name| !name.is_empty());
            names.try_fold(Layer::ROOT, |spec, name| layer.specs[spec].members.get(name).copied())
        };
        let specs = stack.iter().enumerate().filter_map(|(at, (open, _))| Some((at, find(&open.layer)?))).collect();
        Self { stack: stack.clone(), path: path.into(), specs, link: None, route: None, time: TimeMap::IDENTITY }
    }

    pub fn spec(&self, (layer, spec): (usize, SpecId)) -> &Spec {
        &self.stack[layer].0.layer.specs[spec]
    }

    /// The specs of its child prim or variant `name`.
    pub fn members(&self, name: &str) -> Vec<(usize, SpecId)> {
        self.specs.iter().filter_map(|&at| Some((at.0, *self.spec(at).members.get(name)?))).collect()
    }

    pub fn depth(&self) -> usize {
        self.path.matches('/').count()
    }
}

/// Parents come before their children, and the root is first.
#[derive(Clone, Default)]
pub(super) struct Index {
    pub sites: Vec<Site>,
}

impl Index {
    pub fn of(site: Site) -> Self {
        Self { sites: vec![site] }
    }

    /// The index of the child prim `name`, before its own arcs are followed. Branches with no specs are dropped.
    /// If this prim is an instance, only the arcs that it has itself contribute.
    pub fn descend(&self, name: &str, is_instance: bool) -> Self {
        let mut is_direct = vec![!is_instance; self.sites.len()];
        let mut specs = Vec::with_capacity(self.sites.len());
        for (at, site) in self.sites.iter().enumerate() {
            if let Some(link) = site.link.as_ref().filter(|_| is_instance) {
                is_direct[at] = is_direct[link.parent] || self.is_direct(link);
            }
            specs.push(if is_direct[at] { site.members(name) } else { Vec::new() });
        }
        let mut is_kept: Vec<bool> = specs.iter().enumerate().map(|(at, specs)| at == 0 || !specs.is_empty()).collect();
        for (at, site) in self.sites.iter().enumerate().rev() {
            site.link.iter().for_each(|link| is_kept[link.parent] |= is_kept[at]);
        }
        let (mut sites, mut places) = (Vec::new(), vec![0; self.sites.len()]);
        for (at, (site, specs)) in self.sites.iter().zip(specs).enumerate().filter(|(at, _)| is_kept[*at]) {
            places[at] = sites.len();
            let link = site.link.clone().map(|link| Link { parent: places[link.parent], ..link });
            let (stack, path, route) = (site.stack.clone(), path::child(&site.path, name).into(), site.route.clone());
            sites.push(Site { stack, path, specs, link, route, time: site.time });
        }
        Self { sites }
    }

    /// The strongest opinion about a field of the prim that is true or false.
    pub fn flag(&self, field: Field) -> Option<bool> {
        let of_site = |site: &Site| site.specs.iter().find_map(|&at| site.spec(at).fields.number(field));
        self.sites.iter().find_map(of_site)?;
        self.by_strength().into_iter().find_map(|at| of_site(&self.sites[at])).map(|flag| flag != 0.0)
    }

    /// Whether the prim is instanceable, and has an arc of its own.
    pub fn is_instance(&self) -> bool {
        let has_arc = || self.sites.iter().filter_map(|site| site.link.as_ref()).any(|link| self.is_direct(link));
        self.flag(Field::Instanceable) == Some(true) && has_arc()
    }

    /// Whether the prim has this arc itself, and not from an ancestor.
    pub fn is_direct(&self, link: &Link) -> bool {
        link.depth == self.sites[link.parent].depth()
    }

    /// Hangs all of `branch` from one of these sites.
    pub fn graft(&mut self, branch: Self, link: &Link) {
        let first = self.sites.len();
        for mut site in branch.sites {
            let link = site.link.take().map_or_else(|| link.clone(), |own| Link { parent: first + own.parent, ..own });
            let Site { route: outer, time, .. } = &self.sites[link.parent];
            site.route = link.map.clone().map(|map| Rc::new(Route { map, outer: outer.clone() })).or(outer.clone());
            (site.time, site.link) = (time.after(link.time), Some(link));
            self.sites.push(site);
        }
    }

    /// `site` and the sites above it, up to the root.
    pub fn ancestry(&self, site: usize) -> impl Iterator<Item = &Site> {
        std::iter::successors(Some(&self.sites[site]), |site| Some(&self.sites[site.link.as_ref()?.parent]))
    }

    /// Whether an arc from `site` to the prim `target` of `stack` leads back into a prim that led to the site.
    pub fn would_cycle(&self, site: usize, stack: &Stack, target: &str) -> bool {
        let overlaps = |other: &str| path::below(other, target).or(path::below(target, other)).is_some();
        self.ancestry(site).any(|above| Rc::ptr_eq(&above.stack, stack) && overlaps(&above.path))
    }

    /// The sites from the strongest to the weakest. Whatever is specialized is weaker than everything else.
    pub fn by_strength(&self) -> Vec<usize> {
        let key = |at: usize| self.sites[at].link.as_ref().map(|link| (link.parent, link.arc, Reverse(link.depth), at));
        let mut links: Vec<_> = (1..self.sites.len()).filter_map(key).collect();
        links.sort_unstable();
        let (mut order, mut pending) = (Vec::with_capacity(self.sites.len()), vec![(0, 0)]);
        while let Some((weakness, at)) = pending.pop() {
            order.push((weakness, at));
            let children =
                &links[links.partition_point(|link| link.0 < at)..links.partition_point(|link| link.0 <= at)];
            pending.extend(children.iter().rev().map(|link| (weakness + usize::from(link.1.is_specialize()), link.3)));
        }
        order.sort_by_key(|(weakness, _)| *weakness);
        order.into_iter().map(|(_, at)| at).collect()
    }
}
