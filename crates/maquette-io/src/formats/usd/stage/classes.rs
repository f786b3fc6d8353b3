//! Inherits and specializes, which reach further than the layer stack that states them.
//!
//! Each layer stack on the way to a prim can override that prim's classes, so a class is implied in each of them.
//! A specialized prim is weaker than everything else, so it is hoisted to the root and leaves an inert site behind.

use maquette_scene::Error;

use super::arcs::Composer;
use super::index::{Arc, Index, Link, PathMap, Site};
use super::layers::Stack;
use crate::formats::usd::layer::{TimeMap, path};

/// What became of an arc to a class.
pub(super) enum Added {
    Site(usize),
    /// The index has the opinions of that class already.
    Duplicate,
    Cycle,
}

impl Added {
    fn site(self) -> Option<usize> {
        if let Self::Site(site) = self { Some(site) } else { None }
    }

    pub fn is_cycle(&self) -> bool {
        matches!(self, Self::Cycle)
    }
}

impl Composer<'_> {
    /// Hangs the class at `path` from the parent that `link` names, in that parent's layer stack.
    pub(super) fn add_class(&mut self, index: &mut Index, link: &Link, path: &str) -> Result<Added, Error> {
        self.spend_on_search(index)?;
        let stack = index.sites[link.parent].stack.clone();
        if let Some((known, _)) = index.children(link.parent).find(|(at, _)| index.sites[*at].is_at(&stack, path)) {
            return Ok(Added::Site(known));
        }
        if index.would_cycle(link.parent, &stack, path) {
            return Ok(Added::Cycle);
        }
        let must_hoist = link.arc == Arc::Specialize && (link.parent != 0 || self.is_in_branch());
        // Across a variant or an internal reference, a class implies itself. That site only passes it on.
        if must_hoist || index.sites[link.origin].is_at(&stack, path) {
            let site = self.graft(index, Index::of(Site::inert(&stack, path)), link)?;
            return Ok(Added::Site(self.hoist(index, site)?.unwrap_or(site)));
        }
        self.add_opinions(index, link, &stack, path)
    }

    fn add_opinions(&mut self, index: &mut Index, link: &Link, stack: &Stack, path: &str) -> Result<Added, Error> {
        if index.has(stack, path) {
            return Ok(Added::Duplicate);
        }
        let Some(branch) = self.branch(stack, path)? else { return Ok(Added::Cycle) };
        self.add_branch(index, branch, link).map(Added::Site)
    }

    /// If `site` holds the place of a specialized prim, hangs that prim from the root and returns its site there. In a
    /// branch, that waits until the branch is whole.
    pub(super) fn hoist(&mut self, index: &mut Index, site: usize) -> Result<Option<usize>, Error> {
        let is_waiting = |link: &&Link| link.arc == Arc::Specialize && link.parent != 0 && !self.is_in_branch();
        let Some(&Link { arc, number, .. }) = index.sites[site].link.as_ref().filter(is_waiting) else {
            return Ok(None);
        };
        self.spend_on_search(index)?;
        let Site { stack, path, .. } = index.sites[site].clone();
        let known = index.children(0).map(|(at, _)| at).find(|&at| index.sites[at].is_at(&stack, &path));
        if known.is_some() || index.would_cycle(0, &stack, &path) {
            return Ok(known);
        }
        let depth = index.sites[0].depth();
        let link = Link { parent: 0, origin: site, arc, number, depth, map: None, time: TimeMap::IDENTITY };
        self.add_opinions(index, &link, &stack, &path).map(Added::site)
    }

    /// Gives the parent of `heir` the classes of `heir`, and their classes in turn, in its own layer stack.
    pub(super) fn imply_classes(&mut self, index: &mut Index, heir: usize) -> Result<(), Error> {
        self.spend_on_search(index)?;
        let Some(across) = index.sites[heir].link.clone() else { return Ok(()) };
        let mut pending = classes_of(index, heir, across.parent);
        if across.arc.is_class() {
            // These only continue the chain that `heir` is a part of.
            pending.retain(|(_, link, _)| index.levels_below(link) != index.levels_below(&across));
        }
        while let Some((origin, link, parent)) = pending.pop() {
            let Some(path) = transfer(&across, &index.sites[origin].path) else { continue };
            let target = &index.sites[parent].path;
            let map_of = |source: &str, target: &str| PathMap {
                source: source.into(),
                target: target.into(),
                keeps_others: true,
            };
            let whole = link
                .map
                .as_ref()
                .and_then(|map| Some(map_of(&transfer(&across, &map.source)?, &transfer(&across, &map.target)?)));
            // A reference to a prim below the one that has the class takes only that part of the class.
            let map = whole
                .filter(|map| map.apply(&path).as_deref() == Some(target))
                .unwrap_or_else(|| map_of(&path, target));
            let implied = Link { parent, origin, depth: index.sites[parent].depth(), map: Some(map), ..link };
            if let Some(site) = self.add_class(index, &implied, &path)?.site() {
                pending.extend(classes_of(index, origin, index.hoisted(site)));
            }
        }
        Ok(())
    }
}

/// The classes of `site`, weakest first, each with its link and with `heir`, which is to get it too.
fn classes_of(index: &Index, site: usize, heir: usize) -> Vec<(usize, Link, usize)> {
    let classes = index.children(index.hoisted(site)).filter(|(_, link)| link.arc.is_class());
    let mut classes = Vec::from_iter(classes.map(|(class, link)| (class, link.clone(), heir)));
    classes.reverse();
    classes
}

/// The path that a class has on the near side of an arc. It has none if the arc puts another prim there.
fn transfer(across: &Link, class: &str) -> Option<String> {
    let Some(PathMap { source, target, .. }) = &across.map else { return Some(class.into()) };
    match path::below(class, source) {
        Some(rest) => Some([target, rest].concat()),
        None => path::below(class, target).is_none().then(|| class.into()),
    }
}
