//! Blends two clips in one pass, four rotations at a time. Every crossfade and every one-dimensional blend is such a
//! pair.

use glam::{Mat4, Vec4, Vec4Swizzles};

use super::cell_kind::{Kind, bent_share};
use super::tracks::Output;
use crate::{Clip, Id};

/// A clip, and the cell of its root's translation if it has root motion.
pub(super) type Player = (Id<Clip>, Option<u32>);

/// A cell, and the index of its value in each clip's samples.
#[derive(Clone, Copy, Debug)]
struct Entry {
    cell: u32,
    values: [u32; 2],
}

/// Which cells two clips share, and which only one of them animates.
#[derive(Clone, Debug, Default)]
pub(super) struct Pair {
    players: Option<[Player; 2]>,
    /// The cells of both clips, then those of the first alone, then those of the second. Each run has its rotations last.
    entries: Vec<Entry>,
    /// Where each of those six parts ends.
    ends: [usize; 6],
}

impl Pair {
    pub fn make_room(&mut self, outputs: usize) {
        self.entries.reserve_exact(outputs.saturating_sub(self.entries.len()));
    }

    pub fn is_for(&self, players: [Player; 2]) -> bool {
        self.players == Some(players)
    }

    /// Matches up the outputs of two clips, which come in the order of their cells.
    pub fn plan<I: Iterator<Item = Output> + Clone>(&mut self, players: [Player; 2], outputs: [I; 2], nodes: usize) {
        self.players = Some(players);
        self.entries.clear();
        for (part, end) in self.ends.iter_mut().enumerate() {
            let mut rests = outputs.clone().map(Iterator::peekable);
            while let Some(cell) = rests.iter_mut().filter_map(|rest| Some(rest.peek()?.cell)).min() {
                let found = rests.each_mut().map(|rest| rest.next_if(|output| output.cell == cell));
                let run = if found[0].is_none() { 2 } else { usize::from(found[1].is_none()) };
                if part == 2 * run + usize::from(Kind::of(cell as usize, nodes) == Kind::Rotation) {
                    self.entries.push(Entry { cell, values: found.map(|output| output.map_or(0, |one| one.value)) });
                }
            }
            *end = self.entries.len();
        }
    }

    /// Blends the clips' `samples` over `rest`, into `cells`. The `weights` add up to 1 or more.
    pub fn blend(&self, samples: [&[Vec4]; 2], weights: [f32; 2], rest: &[Vec4], cells: &mut [Vec4]) {
        let (total, [plain, rotations, ..]) = (weights[0] + weights[1], self.ends);
        let (plain, rotations) = (&self.entries[..plain], &self.entries[plain..rotations]);
        let of = |clip: usize| move |entry: &Entry| samples[clip][entry.values[clip] as usize];
        let below = |entry: &Entry| rest[entry.cell as usize];
        mix_plain(plain, of(0), of(1), weights[1] / total, cells);
        mix_rotations(rotations, of(0), of(1), weights[1] / total, cells);
        for (clip, weight) in weights.into_iter().enumerate() {
            let [start, middle, end] = [1, 2, 3].map(|part| self.ends[2 * clip + part]);
            if covers(weight) {
                self.entries[start..end].iter().for_each(|entry| cells[entry.cell as usize] = of(clip)(entry));
            } else if start < end {
                mix_plain(&self.entries[start..middle], below, of(clip), weight, cells);
                mix_rotations(&self.entries[middle..end], below, of(clip), weight, cells);
            }
        }
    }
}

/// Whether a weight leaves nothing of what is below. The two weights of a crossfade can add up to slightly less than 1.
#[inline]
pub(super) fn covers(weight: f32) -> bool {
    weight >= 0.999_999
}

trait Source: Fn(&Entry) -> Vec4 {}
impl<F: Fn(&Entry) -> Vec4> Source for F {}

#[inline]
fn mix_plain(entries: &[Entry], from: impl Source, to: impl Source, share: f32, cells: &mut [Vec4]) {
    for entry in entries {
        cells[entry.cell as usize] = from(entry) * (1.0 - share) + to(entry) * share;
    }
}

/// The rotations have unit length, so the length of their weighted sum follows from the cosine between them.
#[inline]
fn mix_rotations(entries: &[Entry], from: impl Source, to: impl Source, share: f32, cells: &mut [Vec4]) {
    let bend = bent_share(share).map(Vec4::splat);
    let (blocks, last) = entries.as_chunks::<4>();
    let padded = last.first().map(|first| std::array::from_fn(|lane| *last.get(lane).unwrap_or(first)));
    for [a, b, c, d] in blocks.iter().chain(&padded) {
        let from = [from(a), from(b), from(c), from(d)];
        let to = [to(a), to(b), to(c), to(d)];
        let terms = Mat4::from_cols(from[0] * to[0], from[1] * to[1], from[2] * to[2], from[3] * to[3]).transpose();
        let cosine = (terms.x_axis + terms.y_axis) + (terms.z_axis + terms.w_axis);
        let near = cosine.abs();
        let arriving = (bend[0] + bend[1] * near) + (bend[2] + bend[3] * near) * (near * near);
        let leaving = Vec4::ONE - arriving;
        let scale = (Vec4::ONE - (leaving + leaving) * arriving * (Vec4::ONE - near)).sqrt().recip();
        let (leaving, arriving) = (leaving * scale, (arriving * scale).copysign(cosine));
        cells[a.cell as usize] = from[0] * leaving.xxxx() + to[0] * arriving.xxxx();
        cells[b.cell as usize] = from[1] * leaving.yyyy() + to[1] * arriving.yyyy();
        cells[c.cell as usize] = from[2] * leaving.zzzz() + to[2] * arriving.zzzz();
        cells[d.cell as usize] = from[3] * leaving.wwww() + to[3] * arriving.wwww();
    }
}
