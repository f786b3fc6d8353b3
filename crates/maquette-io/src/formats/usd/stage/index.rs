//! A prim index: the tree of the places that have opinions about one prim, and their order of strength.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::layers::Stack;
use crate::formats::usd::layer::{Field, Layer, Name, Spec, SpecId, TimeMap, path};

/// The kinds of composition arc, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Arc {
    Inherit,
    Variant,
    Reference,
    Payload,
    Specialize,
}

impl Arc {
    pub fn is_class(self) -> bool {
        matches!(self, Self::Inherit | Self::Specialize)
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
    /// The site that this one is implied by or hoisted from. For an arc that a layer states, it is the parent.
    pub origin: usize,
    pub arc: Arc,
    /// The arc's place in the list that states it.
    pub number: usize,
    /// The depth of the prim that has the arc. An arc of a deeper prim is stronger than one of its ancestor.
    pub depth: usize,
    pub map: Option<PathMap>,
    /// From the time codes of this site's stack to those of its parent's.
    pub time: TimeMap,
}

impl Link {
    /// Whether it hangs a specialized prim from the root, in place of its origin, whose paths and times it keeps.
    pub fn is_hoisted(&self) -> bool {
        self.arc == Arc::Specialize && self.map.is_none()
    }

    /// The parent, or for a hoisted site its origin.
    pub fn source(&self) -> usize {
        if self.is_hoisted() { self.origin } else { self.parent }
    }
}

/// A prim in one layer stack.
#[derive(Clone)]
pub(super) struct Site {
    pub stack: Stack,
    /// It has no variant selections.
    pub path: Name,
    /// Whether its specs are those of a variant, or lie inside one.
    pub is_variant: bool,
    /// The layers of the stack that have a spec here, strongest first.
    pub specs: Vec<(usize, SpecId)>,
    /// Whether it has no specs because it only holds a place in the tree.
    pub is_inert: bool,
    /// Whether the arcs that its specs state are in the index, other than variants.
    pub is_followed: bool,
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
        Self { specs, is_inert: false, ..Self::inert(stack, path) }
    }

    pub fn inert(stack: &Stack, path: &str) -> Self {
        let (stack, path, time) = (stack.clone(), path.into(), TimeMap::IDENTITY);
        Self {
            stack,
            path,
            specs: Vec::new(),
            is_inert: true,
            is_variant: false,
            is_followed: false,
            link: None,
            route: None,
            time,
        }
    }

    /// Whether it is the prim `path` of `stack`, and not a variant of that prim.
    pub fn is_at(&self, stack: &Stack, path: &str) -> bool {
        Rc::ptr_eq(&self.stack, stack) && *self.path == *path && !self.is_variant
    }

    pub fn class_link(&self) -> Option<&Link> {
        self.link.as_ref().filter(|link| link.arc.is_class())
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

/// Parents and origins come before the sites that name them, and the root is first.
#[derive(Clone)]
pub(super) struct Index {
    pub sites: Vec<Site>,
    /// The sites from the strongest to the weakest, which is a depth-first order.
    pub order: Vec<usize>,
}

impl Index {
    pub fn of(site: Site) -> Self {
        Self { sites: vec![site], order: vec![0] }
    }

    /// The index of the child prim `name`, before its own arcs are followed. If this prim is an instance, only the
    /// arcs that it has itself contribute.
    ///
    /// Branches that have no specs for this prim are dropped. An index that will be grafted keeps its classes, since an
    /// outer layer may override any of them.
    pub fn descend(&self, name: &str, is_instance: bool, keeps_classes: bool) -> Self {
        let is_shared = is_instance.then(|| self.shared_sites());
        let is_active = |at: usize| is_shared.as_ref().is_none_or(|is_shared| is_shared[at]);
        let mut is_kept = vec![false; self.sites.len()];
        for (at, site) in self.sites.iter().enumerate().rev() {
            let is_new = site.link.as_ref().is_none_or(|link| self.is_direct(link));
            is_kept[at] |= is_new || !site.specs.is_empty() || (keeps_classes && site.class_link().is_some());
            for above in site.link.iter().flat_map(|link| [link.parent, link.origin]) {
                is_kept[above] |= is_kept[at];
            }
        }
        self.select(&is_kept, |at, site| Site {
            stack: site.stack.clone(),
            path: path::child(&site.path, name).into(),
            specs: if is_active(at) { site.members(name) } else { Vec::new() },
            is_inert: site.is_inert || !is_active(at),
            is_followed: false,
            link: site.link.clone(),
            route: site.route.clone(),
            ..*site
        })
    }

    /// This index without the sites that `is_unwanted` picks, and without all that follows from them. The root stays.
    pub fn without(&self, is_unwanted: impl Fn(&Site) -> bool) -> Self {
        let mut is_kept = Vec::with_capacity(self.sites.len());
        for site in &self.sites {
            let follows = |link: &Link| is_kept[link.parent] && is_kept[link.origin];
            is_kept.push(site.link.as_ref().is_none_or(|link| follows(link) && !is_unwanted(site)));
        }
        self.select(&is_kept, |_, site| site.clone())
    }

    /// The index of what `copy` makes of the sites that are kept, which must include their parents and origins.
    fn select(&self, is_kept: &[bool], copy: impl Fn(usize, &Site) -> Site) -> Self {
        let (mut sites, mut places) = (Vec::new(), vec![0; self.sites.len()]);
        for (at, site) in self.sites.iter().enumerate().filter(|(at, _)| is_kept[*at]) {
            let mut site = copy(at, site);
            site.link
                .iter_mut()
                .for_each(|link| (link.parent, link.origin) = (places[link.parent], places[link.origin]));
            places[at] = sites.len();
            sites.push(site);
        }
        Self { sites, order: self.order.iter().filter(|&&at| is_kept[at]).map(|&at| places[at]).collect() }
    }

    /// Whether the prim `path` of `stack` gives it opinions already.
    pub fn has(&self, stack: &Stack, path: &str) -> bool {
        self.sites.iter().any(|site| !site.is_inert && site.is_at(stack, path))
    }

    pub fn by_strength(&self) -> impl Iterator<Item = &Site> + Clone {
        self.order.iter().map(|&at| &self.sites[at])
    }

    /// Whether it has no specs, and no classes that may give it some.
    pub fn is_blank(&self) -> bool {
        self.sites.iter().all(|site| site.specs.is_empty() && site.class_link().is_none())
    }

    /// The strongest opinion about a field of the prim that is true or false.
    pub fn flag(&self, field: Field) -> Option<bool> {
        let of_site = |site: &Site| site.specs.iter().find_map(|&at| site.spec(at).fields.number(field));
        self.by_strength().find_map(of_site).map(|flag| flag != 0.0)
    }

    /// Whether the prim is instanceable, and an arc of its own gives it something to share.
    pub fn is_instance(&self) -> bool {
        self.flag(Field::Instanceable) == Some(true) && self.shared_sites().contains(&true)
    }

    /// For each site, whether it has specs that an arc of the prim itself leads to.
    fn shared_sites(&self) -> Vec<bool> {
        let mut is_own = Vec::with_capacity(self.sites.len());
        for site in &self.sites {
            is_own.push(site.link.as_ref().is_some_and(|link| is_own[link.parent] || self.is_direct(link)));
        }
        is_own.into_iter().zip(&self.sites).map(|(is_own, site)| is_own && !site.specs.is_empty()).collect()
    }

    /// Whether the prim has this arc itself, and not from an ancestor.
    pub fn is_direct(&self, link: &Link) -> bool {
        self.levels_below(link) == 0
    }

    /// How far the prim lies below the ancestor that has this arc.
    pub fn levels_below(&self, link: &Link) -> usize {
        self.sites[link.parent].depth().saturating_sub(link.depth)
    }

    /// Hangs all of `branch` from one of these sites, at `place` in the order of strength.
    pub fn graft(&mut self, branch: Self, link: &Link, place: usize) {
        let first = self.sites.len();
        for mut site in branch.sites {
            let moved = |own: Link| Link { parent: first + own.parent, origin: first + own.origin, ..own };
            let link = site.link.take().map_or_else(|| link.clone(), moved);
            let Site { route: outer, time, .. } = &self.sites[link.source()];
            site.route = link.map.clone().map(|map| Rc::new(Route { map, outer: outer.clone() })).or(outer.clone());
            (site.time, site.link) = (time.after(link.time), Some(link));
            self.sites.push(site);
        }
        self.order.splice(place..place, branch.order.into_iter().map(|at| first + at));
    }

    /// The sites that hang from `parent`, strongest first.
    pub fn children(&self, parent: usize) -> impl Iterator<Item = (usize, &Link)> {
        self.order
            .iter()
            .filter_map(move |&at| Some((at, self.sites[at].link.as_ref().filter(|own| own.parent == parent)?)))
    }

    /// `site` and the sites above it, up to the root.
    pub fn ancestry(&self, site: usize) -> impl Iterator<Item = &Site> {
        std::iter::successors(Some(&self.sites[site]), |site| Some(&self.sites[site.link.as_ref()?.parent]))
    }

    /// `site` and the sites whose arcs led to it. Unlike its ancestry, this goes from a hoisted site to its origin.
    pub fn lineage(&self, site: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(site), |&site| self.sites[site].link.as_ref().map(Link::source))
    }

    /// Whether an arc from `site` to the prim `target` of `stack` leads back into a prim that led to the site.
    pub fn would_cycle(&self, site: usize, stack: &Stack, target: &str) -> bool {
        let overlaps = |other: &str| path::below(other, target).or(path::below(target, other)).is_some();
        self.ancestry(site).any(|above| Rc::ptr_eq(&above.stack, stack) && overlaps(&above.path))
    }

    /// `site`, or its origin if it is hoisted.
    pub fn unhoisted(&self, site: usize) -> usize {
        self.sites[site].link.as_ref().filter(|link| link.is_hoisted()).map_or(site, |link| link.origin)
    }

    /// The site that has the arcs of `site`: the one that is hoisted from it, or else itself.
    pub fn hoisted(&self, site: usize) -> usize {
        self.children(0).find(|(_, link)| link.is_hoisted() && link.origin == site).map_or(site, |(at, _)| at)
    }

    /// For a class in a chain of classes that one prim has, the site of that prim and the first class of the chain.
    pub fn class_chain(&self, class: usize) -> (usize, usize) {
        let levels = |site: usize| self.sites[site].class_link().map(|link| self.levels_below(link));
        let (mut first, mut heir) = (class, self.unhoisted(class));
        let own_levels = levels(heir);
        while let Some(link) = self.sites[heir].class_link().filter(|_| levels(heir) == own_levels) {
            (first, heir) = (heir, self.unhoisted(link.parent));
        }
        (heir, first)
    }

    /// The strongest of `heirs` that has none of the others below it.
    pub fn first_heir(&self, heirs: &BTreeSet<usize>) -> Option<usize> {
        let is_below = |site, top| self.ancestry(site).any(|above| std::ptr::eq(above, &self.sites[top]));
        heirs.first()?;
        let by_strength = self.order.iter().copied().filter(|site| heirs.contains(site));
        by_strength.reduce(|first, later| if is_below(later, first) { later } else { first })
    }

    /// The site whose classes must be implied in its parent, once the index has the site `class`.
    pub fn heir_of(&self, class: usize) -> usize {
        let mut heir = class;
        while self.sites[heir].class_link().is_some() {
            let first;
            (heir, first) = self.class_chain(heir);
            // A class inside an ancestor's class belongs to that one, and is implied from there.
            if let Some(link) = self.sites[heir].class_link() {
                let outer =
                    (0..self.levels_below(link)).fold(&*self.sites[heir].path, |path, _| path::split_name(path).0);
                if path::below(&self.sites[first].path, outer).is_some() {
                    break;
                }
            }
        }
        heir
    }
}
