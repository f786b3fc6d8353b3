//! Where a new site belongs in the order of strength. The rules are those of OpenUSD.

use std::cmp::Ordering;
use std::rc::Rc;

use super::index::{Arc, Index, Link};

/// The place in the order of `index` for a site that has `link`, and whose opinions are or are not the root stack's.
pub(super) fn place(index: &Index, link: &Link, is_local: bool) -> usize {
    // The new site has the rank after all others.
    let mut ranks = vec![index.order.len(); index.order.len() + 1];
    index.order.iter().enumerate().for_each(|(rank, &site)| ranks[site] = rank);
    let (judge, new) = (Judge { index, ranks: &ranks }, Sibling { site: index.sites.len(), link, is_local });

    let is_weaker = |&(site, link): &(usize, &Link)| {
        let is_local = Rc::ptr_eq(&index.sites[site].stack, &index.sites[0].stack);
        judge.compare(new, Sibling { site, link, is_local }).is_lt()
    };
    // The rules for specializes are not transitive, so the result depends on trying the two ends first.
    let siblings = Vec::from_iter(index.children(link.parent));
    let is_last = !siblings.first().is_some_and(is_weaker) && !siblings.last().is_some_and(is_weaker);
    match if is_last { None } else { siblings.into_iter().find(is_weaker) } {
        Some((weaker, _)) => ranks[weaker],
        None => {
            let top = ranks[link.parent];
            let is_below =
                |&&site: &&usize| index.sites[site].link.as_ref().is_some_and(|own| ranks[own.parent] >= top);
            top + 1 + index.order[top + 1..].iter().take_while(is_below).count()
        }
    }
}

#[derive(Clone, Copy)]
struct Sibling<'a> {
    site: usize,
    link: &'a Link,
    is_local: bool,
}

struct Judge<'a> {
    index: &'a Index,
    /// The place of each site in the order of strength.
    ranks: &'a [usize],
}

impl Judge<'_> {
    /// `Less` if `a` is the stronger.
    fn compare(&self, a: Sibling, b: Sibling) -> Ordering {
        let by_origin = self.ranks[a.link.origin].cmp(&self.ranks[b.link.origin]);
        let by_kind = a.link.arc.cmp(&b.link.arc).then_with(|| match a.link.arc {
            Arc::Specialize => self.compare_specializes(a, b),
            _ => b.link.depth.cmp(&a.link.depth),
        });
        by_kind.then(by_origin).then(a.link.number.cmp(&b.link.number))
    }

    /// All specialized prims are siblings at the root, so they are ordered by the arcs that they stand for.
    fn compare_specializes(&self, a: Sibling, b: Sibling) -> Ordering {
        let [(stated_a, steps_a), (stated_b, steps_b)] = [a, b].map(|sibling| self.stated_arc(sibling));
        // What a specialized prim itself specializes is weaker than it, however deep the prim that has that arc.
        let leads_to = |from, to| to < self.index.sites.len() && self.index.lineage(to).any(|site| site == from);
        let is_nested = leads_to(stated_a, stated_b) || leads_to(stated_b, stated_a);
        let by_depth = if is_nested { Ordering::Equal } else { b.link.depth.cmp(&a.link.depth) };
        // An override of a class is stronger than the class.
        let overrides_first = a.link.is_hoisted().cmp(&b.link.is_hoisted());
        by_depth.then_with(|| {
            if a.link.origin == b.link.origin {
                return overrides_first;
            }
            let by_arc = self.ranks[stated_a].cmp(&self.ranks[stated_b]);
            let by_heir = by_arc.then_with(|| self.heir_depth(a.link).cmp(&self.heir_depth(b.link)));
            by_heir.then(steps_b.cmp(&steps_a)).then(if a.is_local && b.is_local {
                overrides_first
            } else {
                Ordering::Equal
            })
        })
    }

    /// The site whose arc a layer states, and the number of origins that lead from `sibling` to it.
    fn stated_arc(&self, Sibling { mut site, link, .. }: Sibling) -> (usize, usize) {
        let (mut link, mut steps) = (Some(link), 0);
        while let Some(origin) = link.filter(|link| link.origin != link.parent).map(|link| link.origin) {
            (site, link, steps) = (origin, self.index.sites[origin].link.as_ref(), steps + 1);
        }
        (site, steps)
    }

    /// The depth of the arc to the prim whose chain of classes holds the origin of `link`.
    fn heir_depth(&self, link: &Link) -> usize {
        let heir = (link.origin != link.parent).then(|| self.index.class_chain(link.origin).0);
        heir.and_then(|heir| self.index.sites[heir].link.as_ref()).map_or(0, |link| link.depth)
    }
}
