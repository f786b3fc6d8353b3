//! Resource limits for untrusted files.

use std::sync::atomic::{AtomicU64, Ordering};

use maquette_scene::{Error, SceneData, codes};
use rustc_hash::FxHashSet;

/// Limits on the memory and the work that a file can cause. A file that exceeds one is refused before the memory is
/// allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of any one file. 4 GiB by default.
    pub file_bytes: u64,
    /// The total size of what a model decodes to: pixels, geometry, keyframes, tables and unzipped files. 8 GiB by
    /// default.
    pub decoded_bytes: u64,
    /// The pixels of any one image. 2^29 by default, which is about 23,000 on a side.
    pub image_pixels: u64,
    /// The length of any one list, such as the nodes, a clip's channels or an accessor with no data. 2^24 by default.
    pub items: usize,
    /// How deeply JSON may nest. 128 by default, and never more than 1,024.
    pub nesting: usize,
    /// The number of primitives to draw, counted for each node and instance, plus their joints and morph targets. 2^25
    /// by default.
    pub placed_primitives: u64,
    /// The number of indices to draw (or of vertices, if there are more), counted in the same way. 2^33 by default.
    pub placed_elements: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_bytes: 4 << 30,
            decoded_bytes: 8 << 30,
            image_pixels: 1 << 29,
            items: 1 << 24,
            nesting: 128,
            placed_primitives: 1 << 25,
            placed_elements: 1 << 33,
        }
    }
}

/// The error for `amount` of `what`, where the field of [`Limits`] called `name` allows `limit`.
#[cold]
pub(crate) fn exceeded(what: &str, amount: u64, name: &str, limit: u64) -> Error {
    let option = name.replace('_', "-");
    Error::new(format!("{what}: {amount}, over the `{option}` limit of {limit}")).with_code(codes::LIMIT_EXCEEDED)
}

impl Limits {
    pub(crate) fn allow_file(&self, bytes: u64) -> Result<(), Error> {
        if bytes > self.file_bytes {
            return Err(exceeded("bytes in the file", bytes, "file_bytes", self.file_bytes));
        }
        Ok(())
    }

    /// Limits the elements of an accessor that has no buffer view, since the file's size does not.
    pub(crate) fn allow_unbacked(&self, count: u32) -> Result<(), Error> {
        if count as usize > self.items {
            return Err(exceeded("elements with no data behind them", count.into(), "items", self.items as u64));
        }
        Ok(())
    }

    /// Refuses a scene that instantiates a little data so often that drawing or animating it would take too long.
    pub(crate) fn allow_placements(&self, scene: &SceneData) -> Result<(), Error> {
        let elements_of: Vec<u64> = (scene.meshes.iter())
            .map(|mesh| mesh.primitives.iter().map(|part| part.element_count().max(part.vertices.len()) as u64).sum())
            .collect();
        let (mut primitives, mut elements) = (0u64, 0u64);
        for node in &scene.nodes {
            let Some(mesh) = node.mesh else { continue };
            let copies = node.instances.as_ref().map_or(1, |instances| instances.len() as u64);
            primitives = primitives.saturating_add(copies.saturating_mul(scene[mesh].primitives.len() as u64));
            // Each node that shows a mesh has weights and joint matrices of its own.
            let deformers = scene[mesh].targets.len() + node.skin.map_or(0, |skin| scene[skin].joints.len());
            primitives = primitives.saturating_add(deformers as u64);
            elements = elements.saturating_add(copies.saturating_mul(elements_of[mesh.index()]));
        }
        // Playing a clip copies each distinct pair of times and values that it uses, even if they overlap in the file.
        let mut key_bytes = 0u64;
        for clip in &scene.clips {
            let (mut seen, long) = (FxHashSet::default(), clip.curves.iter().filter(|curve| curve.values.len() > 64));
            let distinct = long.filter(|curve| seen.insert((curve.times.identity(), curve.values.identity())));
            key_bytes = distinct.map(|curve| curve.values.len() as u64 * 16).fold(key_bytes, u64::saturating_add);
        }
        if key_bytes > self.decoded_bytes {
            return Err(exceeded("bytes of keys once decoded", key_bytes, "decoded_bytes", self.decoded_bytes));
        }
        if primitives > self.placed_primitives {
            return Err(exceeded("primitives shown", primitives, "placed_primitives", self.placed_primitives));
        }
        if elements > self.placed_elements {
            return Err(exceeded("indices shown", elements, "placed_elements", self.placed_elements));
        }
        Ok(())
    }
}

/// The part of [`Limits::decoded_bytes`] that one load has used. Its threads share it.
#[derive(Debug)]
pub struct Budget {
    limit: u64,
    spent: AtomicU64,
}

impl Budget {
    /// A budget of which nothing is spent.
    pub fn new(limits: &Limits) -> Self {
        Self { limit: limits.decoded_bytes, spent: AtomicU64::new(0) }
    }

    #[cfg(feature = "draco")]
    pub(crate) fn left(&self) -> u64 {
        self.limit.saturating_sub(self.spent.load(Ordering::Relaxed))
    }

    /// Charges `bytes` to the budget. Call it before any allocation whose size comes from the file.
    pub fn spend(&self, bytes: u64) -> Result<usize, Error> {
        let add = |spent: u64| Some(spent.saturating_add(bytes));
        let (Ok(before) | Err(before)) = self.spent.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
        let total = before.saturating_add(bytes);
        match isize::try_from(bytes) {
            Ok(size) if total <= self.limit => Ok(size as usize),
            _ => Err(exceeded("bytes once decoded", total, "decoded_bytes", self.limit)),
        }
    }
}
