//! Chooses the moments at which two clips are compared.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use maquette_scene::{Clip, Id, Scene};

use crate::jobs::describe::node_index;

/// Keys that are closer than this many seconds differ only by rounding.
const SAME_TIME: f32 = 1e-5;

pub(super) struct Moments {
    /// The key times of both clips and the times halfway between them, thinned evenly.
    pub spread: Vec<f32>,
    /// Those that thinning left out, but that lie at or next to a key in which the clips differ.
    pub at_differences: Vec<f32>,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Adds to `sums`, for each key time, `sign` times a hash of each key there with the property that it drives. The sum
/// for two clips is zero where they have the same keys, in whatever order their channels come.
fn add_keys(scene: &Scene, clip: &Clip, sign: u64, sums: &mut BTreeMap<u32, u64>) {
    // A curve that drives many properties is read once, weighted by all of them.
    let mut curves = HashMap::new();
    for channel in &clip.channels {
        let node = channel.target.node().map(|node| scene[node].name.as_ref().ok_or(node_index(scene, node)));
        let target = node.map_or(hash(channel.target), |node| hash((node, std::mem::discriminant(&channel.target))));
        let curve = &clip.curves[channel.curve];
        let key = (curve.times.identity(), curve.values.identity(), curve.interpolation);
        let (_, weight) = curves.entry(key).or_insert((curve, 0u64));
        *weight = weight.wrapping_add(target | 1);
    }
    for (curve, weight) in curves.into_values() {
        let (times, values) = (curve.times.flat_floats(), curve.values.flat_floats());
        for (time, key) in times.iter().zip(values.chunks((values.len() / times.len().max(1)).max(1))) {
            let key = key.iter().fold(hash(curve.interpolation), |sum, number| hash((sum, number.to_bits())));
            let sum = sums.entry(time.to_bits()).or_default();
            *sum = sum.wrapping_add(key.wrapping_mul(weight).wrapping_mul(sign));
        }
    }
}

impl Moments {
    /// `most` bounds the number of [`Moments::spread`].
    pub fn of(clips: [(&Scene, Id<Clip>); 2], most: usize) -> Self {
        let mut sums = BTreeMap::new();
        for ((scene, clip), sign) in clips.into_iter().zip([1, u64::MAX]) {
            add_keys(scene, &scene[clip], sign, &mut sums);
        }
        let mut keys: Vec<(f32, bool)> = sums.into_iter().map(|(time, sum)| (f32::from_bits(time), sum != 0)).collect();
        // Of keys that differ by rounding, the last is kept, since it lies after any step in both models.
        keys.sort_by(|a, b| b.0.total_cmp(&a.0));
        keys.dedup_by(|earlier, later| {
            let is_same = later.0 - earlier.0 < SAME_TIME;
            later.1 |= is_same && earlier.1;
            is_same
        });
        keys.reverse();
        let halfway = keys.array_windows().flat_map(|&[from, to]| [from, (from.0.midpoint(to.0), from.1 || to.1)]);
        let mut all: Vec<(f32, bool)> = halfway.chain(keys.last().copied()).collect();

        let (count, last) = (all.len().min(most), all.len().saturating_sub(1));
        let take = |at: usize| {
            let (time, differs) = &mut all[at * last / (count - 1).max(1)];
            *differs = false;
            *time
        };
        let spread = (0..count).map(take).collect();
        Self { spread, at_differences: all.into_iter().filter(|(_, differs)| *differs).map(|(time, _)| time).collect() }
    }
}
