//! Decides how many samples each tile of a traced picture gets.
//!
//! Sampling goes in rounds. After each, a tile that is still too noisy is planned for as many samples as its noise asks
//! for, but for at most twice as many as it has.

use std::collections::VecDeque;

use maquette_scene::view::TraceOptions;

/// A tile gets this many samples at a time, and at least this many in all.
const BATCH: u32 = 8;
/// A tile with any noise gets at least this many, since fewer say little about that noise.
const MIN_NOISY_SAMPLES: u32 = 16;

pub(super) struct Sampling {
    across: u32,
    /// For each tile, the samples that it has been given, and those that this round gives it.
    taken: Vec<u32>,
    planned: Vec<u32>,
    /// The tiles that this round still has samples for.
    queue: VecDeque<u32>,
    options: TraceOptions,
    /// The samples of all tiles so far, and a guess at those in the end.
    pub done: u64,
    pub expected: u64,
}

impl Sampling {
    pub fn new([across, down]: [u32; 2], options: &TraceOptions) -> Self {
        let (count, first) = ((across * down) as usize, options.samples.unwrap_or(BATCH));
        let first = if options.noise.is_some() { first.min(BATCH) } else { first };
        let expected = count as u64 * u64::from(options.samples.unwrap_or(8 * BATCH));
        let (taken, planned, queue) = (vec![0; count], vec![first; count], VecDeque::new());
        let mut sampling = Self { across, taken, planned, queue, options: options.clone(), done: 0, expected };
        sampling.fill_queue();
        sampling
    }

    /// Every run of the queue is spread over the picture, so that runs of one length take about the same time.
    fn fill_queue(&mut self) {
        let spread = (0..17).flat_map(|first| (first..self.taken.len()).step_by(17));
        self.queue = spread.filter(|&tile| self.taken[tile] < self.planned[tile]).map(|tile| tile as u32).collect();
    }

    pub fn is_round_over(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn covers_picture(&self) -> bool {
        !self.taken.contains(&0)
    }

    /// The next batches of up to `count` different tiles, as the shader's `tiles`.
    pub fn take(&mut self, count: usize) -> Vec<[u32; 4]> {
        let tiles: Vec<_> = self.queue.drain(..count.min(self.queue.len())).collect();
        let batch = |tile: u32| {
            let (first, planned) = (self.taken[tile as usize], self.planned[tile as usize]);
            let samples = BATCH.min(planned - first);
            self.taken[tile as usize] += samples;
            self.done += u64::from(samples);
            self.queue.extend((first + samples < planned).then_some(tile));
            [tile % self.across, tile / self.across, first, samples]
        };
        tiles.into_iter().map(batch).collect()
    }

    /// Plans the next round from the noise of each tile. It is empty if the picture is finished.
    pub fn plan(&mut self, noises: &[f32]) {
        let TraceOptions { noise, samples, seconds, .. } = self.options;
        let (goal, most) = match (noise, samples, seconds) {
            (None, Some(_), _) => return,
            // With only a time, each round asks for less noise than the picture has.
            (None, None, Some(_)) => (0.5 * noises.iter().copied().fold(0.0, f32::max), TraceOptions::MOST_SAMPLES),
            (None, None, None) => (TraceOptions::NOISE, TraceOptions::SAMPLES),
            (Some(noise), ..) => (noise, samples.unwrap_or(TraceOptions::MOST_SAMPLES)),
        };
        self.expected = 0;
        for ((&taken, planned), &noise) in self.taken.iter().zip(&mut self.planned).zip(noises) {
            let needed = (taken as f32 * (noise / goal.max(1e-6)).powi(2)).min(most as f32) as u32;
            let needed = if noise > 1e-3 { needed.max(MIN_NOISY_SAMPLES) } else { needed };
            *planned = if needed > taken { needed.min(2 * taken).next_multiple_of(BATCH).min(most) } else { taken };
            self.expected += u64::from(needed.max(*planned));
        }
        self.fill_queue();
    }
}
