//! Keyframe reduction: removes the samples that interpolation reproduces within a tolerance.

use glam::Quat;
use maquette_scene::{Blob, Curve, Format, Interpolation, Stream};

use super::bake::JUMP_SECONDS;

/// The largest rotation between two keyframes, in radians. It is well below 180 degrees, beyond which slerp would take
/// the shorter path in the opposite direction.
const WIDEST_TURN: f32 = 2.0;

/// A sampled curve. `values` has one row of `width` numbers for each time.
pub(super) struct Samples<'a> {
    pub times: &'a [f32],
    pub values: Vec<f32>,
    pub width: usize,
    pub is_rotation: bool,
    /// The largest error allowed at any sample. For rotations it is in radians.
    pub tolerance: f32,
}

impl Samples<'_> {
    fn row(&self, key: usize) -> &[f32] {
        &self.values[key * self.width..][..self.width]
    }

    fn near(&self, a: &[f32], b: &[f32]) -> bool {
        let tolerance = if self.is_rotation { self.tolerance / 2.0 } else { self.tolerance };
        let within = |sign: f32| a.iter().zip(b).all(|(a, b)| (a - sign * b).abs() <= tolerance);
        within(1.0) || (self.is_rotation && within(-1.0))
    }

    /// Whether every sample equals `value`, within the tolerance.
    pub fn stays_at(&self, value: &[f32]) -> bool {
        self.values.chunks_exact(self.width).all(|row| self.near(row, value))
    }

    /// Writes the difference from key `from` to key `to`, in a space where interpolation is linear: a rotation vector
    /// for rotations. Returns `false` if the rotation is too large for one keyframe interval.
    fn offset(&self, from: usize, to: usize, offset: &mut [f32]) -> bool {
        if self.is_rotation {
            let turn = Quat::from_slice(self.row(from)).conjugate() * Quat::from_slice(self.row(to));
            let sine = turn.xyz().length();
            let angle = 2.0 * sine.atan2(turn.w);
            offset[..3].copy_from_slice(&(turn.xyz() * if sine > 0.0 { angle / sine } else { 0.0 }).to_array());
            return angle <= WIDEST_TURN;
        }
        offset.iter_mut().zip(self.row(from).iter().zip(self.row(to))).for_each(|(offset, (a, b))| *offset = b - a);
        true
    }

    /// Returns the keyframes to keep for linear interpolation, in a single pass. From each kept keyframe, it tracks the
    /// range of slopes that stay within tolerance of all later samples, and keeps the last sample that such a slope
    /// reaches.
    fn corners(&self) -> Vec<usize> {
        const ANY: (f32, f32) = (f32::MIN, f32::MAX);
        let (mut kept, mut slopes, mut offset) = (vec![0], vec![ANY; self.width], vec![0.0; self.width]);
        let (mut anchor, mut key) = (0, 1);
        while key < self.times.len() {
            let (in_reach, gap) = (self.offset(anchor, key, &mut offset), self.times[key] - self.times[anchor]);
            let passes =
                slopes.iter().zip(&offset).all(|(&(low, high), offset)| (low..=high).contains(&(offset / gap)));
            if key == anchor + 1 || (in_reach && passes) {
                for ((low, high), offset) in slopes.iter_mut().zip(&offset) {
                    (*low, *high) =
                        (low.max((offset - self.tolerance) / gap), high.min((offset + self.tolerance) / gap));
                }
                key += 1;
            } else {
                anchor = key - 1;
                kept.push(anchor);
                slopes.fill(ANY);
            }
        }
        kept.extend((key > 1).then_some(key - 1));
        kept
    }

    /// If the value changes only in steps, returns the keyframes to keep: the first, the one after each step, and the
    /// last.
    fn steps(&self) -> Option<Vec<usize>> {
        let (mut kept, last) = (vec![0], self.times.len() - 1);
        for key in 1..=last {
            let changes = !self.near(self.row(kept[kept.len() - 1]), self.row(key));
            if changes && f64::from(self.times[key] - self.times[key - 1]) > 1.5 * JUMP_SECONDS {
                return None;
            }
            kept.extend((changes || key == last).then_some(key));
        }
        Some(kept)
    }

    /// Builds the reduced curve. `shared` returns the stream for a list of times, so that curves can share equal lists.
    pub fn into_curve(mut self, mut shared: impl FnMut(&[f32]) -> Stream) -> Curve {
        if self.is_rotation {
            let rows = self.values.as_chunks_mut::<4>().0;
            for key in 1..rows.len() {
                if glam::Vec4::from(rows[key - 1]).dot(rows[key].into()) < 0.0 {
                    rows[key] = rows[key].map(|number| -number);
                }
            }
        }
        let (kept, interpolation) = match self.steps() {
            Some(kept) if kept.len() > 2 || !self.stays_at(self.row(0)) => (kept, Interpolation::Step),
            Some(kept) => (kept, Interpolation::Linear),
            None => (self.corners(), Interpolation::Linear),
        };
        let format = Format::float(if self.is_rotation || self.width == 3 { self.width as u8 } else { 1 });
        // If most samples are needed, keep them all. Such curves share one list of times, which saves more file size
        // and playback time than the extra keyframes cost.
        if interpolation == Interpolation::Linear && kept.len() > 2 && kept.len() * 3 > self.times.len() * 2 {
            return Curve::new(
                shared(self.times),
                Stream::packed(Blob::from_values(self.values), format),
                interpolation,
            );
        }
        let mut times: Vec<f32> = kept.iter().map(|&key| self.times[key]).collect();
        if let (Interpolation::Step, [_, jumps @ .., _]) = (interpolation, &mut times[..]) {
            // Move each step slightly earlier, so that a player with a rounded clock still gets the new value on that
            // frame.
            jumps.iter_mut().for_each(|time| *time -= 2e-6);
        }
        let values: Vec<f32> = kept.iter().flat_map(|&key| self.row(key)).copied().collect();
        Curve::new(shared(&times), Stream::packed(Blob::from_values(values), format), interpolation)
    }
}
