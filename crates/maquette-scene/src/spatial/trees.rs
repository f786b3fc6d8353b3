//! Keeps a BVH for each large primitive that is picked more than once.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::bvh::Bvh;
use crate::{Bounds, Id, Mesh, Node};

/// Fewer triangles are tested sooner than a tree is walked.
pub(super) const MIN_TRIANGLES: usize = 64;

/// A primitive of a mesh, and the node and the instance that deform it, if any.
pub(super) type Key = (Id<Mesh>, usize, Option<(Id<Node>, usize)>);

pub(super) struct Tree {
    pub bvh: Bvh,
    /// In the mesh's space if it is rigid, and else in the world.
    pub positions: Vec<[f32; 3]>,
    pub triangles: Vec<[u32; 3]>,
}

#[derive(Default)]
struct Entry {
    /// The revision of the last pose that was picked, and whether the tree fits that pose.
    revision: Option<u64>,
    fits: bool,
    tree: Option<Arc<Tree>>,
}

/// The trees of one scene, which all its poses share.
#[derive(Default)]
pub(crate) struct Trees(Mutex<FxHashMap<Key, Entry>>);

impl Trees {
    /// The tree of `key` in the pose `revision`, which is built or refitted from what `make` returns.
    ///
    /// There is none for the first ray, since testing every triangle once costs less than making a tree.
    pub(super) fn get(
        &self,
        key: Key,
        revision: u64,
        make: impl FnOnce() -> (Vec<[f32; 3]>, Vec<[u32; 3]>),
    ) -> Option<Arc<Tree>> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = entries.entry(key).or_default();
        if entry.revision.replace(revision) != Some(revision) {
            entry.fits = false;
            return None;
        }
        if !entry.fits {
            let (positions, triangles) = make();
            let bounds = |corners: &[u32; 3]| {
                let mut bounds = Bounds::EMPTY;
                corners.iter().for_each(|&corner| bounds.include(positions[corner as usize]));
                let is_finite = bounds.min.iter().chain(&bounds.max).all(|value| value.abs() < 1e18);
                if is_finite { bounds } else { Bounds { min: [0.0; 3], max: [1.0; 3] } }
            };
            let boxes: Vec<_> = triangles.iter().map(bounds).collect();
            let old = entry.tree.take().and_then(Arc::into_inner);
            let bvh = old.map_or_else(|| Bvh::new(&boxes), |old| old.bvh.refitted(&boxes));
            (entry.tree, entry.fits) = (Some(Arc::new(Tree { bvh, positions, triangles })), true);
        }
        entry.tree.clone()
    }
}
