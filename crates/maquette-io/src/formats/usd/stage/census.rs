//! Counts the prims of a large stage before they are composed.
//!
//! A few lines of references can double the number of prims at each level. Prims with the same opinions have the same
//! descendants, so counting visits only one of them, and such a stage is refused before it takes the memory.

use maquette_scene::Error;
use rustc_hash::FxHashMap;

use super::arcs::Composer;
use super::children::{Children, record};
use super::index::Index;
use crate::context::Context;
use crate::formats::usd::layer::allow_items;

/// A stage with fewer prims than this is not worth a second pass.
pub(super) const PRIMS_BEFORE_COUNTING: usize = 1 << 14;

/// Fails if the stage whose pseudo-root has the index `top` has more prims than the limit allows.
pub(super) fn allow(top: &Index, composer: &mut Composer, context: &Context) -> Result<(), Error> {
    let (mut sizes, mut total) = (FxHashMap::<Vec<usize>, u64>::default(), 0);
    let (mut pending, mut next) = (Vec::new(), Some(top.clone()));
    while let Some(index) = next.take() {
        let record = record(&index, None);
        // A spec with no children has no say in the descendants, but for being active or an instance.
        let with_children =
            record.opinions.iter().map(|opinion| opinion.spec()).filter(|spec| !spec.children.is_empty());
        let mut key: Vec<usize> = with_children.map(|spec| std::ptr::from_ref(spec).addr()).collect();
        if let Some(children) = Children::of(index, &record, pending.len(), context)? {
            key.push(children.is_instance.into());
            match sizes.get(&key) {
                Some(size) => total += size,
                None => {
                    pending.push((key, total, children));
                    total += 1;
                }
            }
            allow_items("prims", total, context)?;
        }
        while let Some((key, before, children)) = pending.last_mut().filter(|_| next.is_none()) {
            next = children.next(composer)?;
            if next.is_none() {
                sizes.insert(std::mem::take(key), total - *before);
                pending.pop();
            }
        }
    }
    Ok(())
}
