//! One curve's keys: evaluating them, rounding them, and choosing the ones that must stay.

use glam::Quat;
use meshoptimizer_rs::codec;

use super::rounding::{rounded, step_within};
use crate::process::order::workspace;
use crate::{Blob, Component, Curve, Format, Interpolation, Stream};

/// A spline is sampled this often a second, and at most this often between two of its keys.
const SPLINE_RATE: f32 = 60.0;
const MOST_SPLINE_SAMPLES: f32 = 64.0;

/// Keys that are stepped or linear.
#[derive(Clone)]
pub(super) struct Keys {
    pub times: Vec<f32>,
    /// `width` numbers for each time.
    values: Vec<f32>,
    width: usize,
    pub is_stepped: bool,
    pub is_rotation: bool,
    /// The same values as 16-bit rotations, once they are rounded to those.
    shorts: Option<Vec<[i16; 4]>>,
}

impl Keys {
    pub fn of(curve: &Curve, is_rotation: bool) -> Self {
        let (mut times, mut values) = (curve.times.flat_floats().into_owned(), curve.values.flat_floats().into_owned());
        let is_spline = curve.interpolation == Interpolation::CubicSpline;
        let width = values.len() / times.len().max(1) / if is_spline { 3 } else { 1 };
        if is_spline {
            (times, values) = sampled_spline(&times, &values, width);
        }
        for rotation in values.chunks_exact_mut(4).filter(|_| is_rotation) {
            glam::Vec4::from_slice(rotation).normalize_or(glam::Vec4::W).write_to_slice(rotation);
        }
        Self { times, values, width, is_stepped: curve.interpolation == Interpolation::Step, is_rotation, shorts: None }
    }

    pub fn key(&self, index: usize) -> &[f32] {
        &self.values[index * self.width..][..self.width]
    }

    /// The angle between two rotations, or else the distance between two values.
    pub fn distance(&self, a: &[f32], b: &[f32]) -> f32 {
        let apart = |sign: f32| a.iter().zip(b).map(|(a, b)| (a - sign * b) * (a - sign * b)).sum::<f32>().sqrt();
        if self.is_rotation { 2.0 * apart(1.0).min(apart(-1.0)) } else { apart(1.0) }
    }

    /// The value at `time` on the way from key `from` straight to key `to`.
    fn between(&self, [from, to]: [usize; 2], time: f32, value: &mut Vec<f32>) {
        let (a, b, span) = (self.key(from), self.key(to), self.times[to] - self.times[from]);
        let share =
            if span > 0.0 && !self.is_stepped { ((time - self.times[from]) / span).clamp(0.0, 1.0) } else { 0.0 };
        value.clear();
        match self.is_rotation {
            true => {
                value.extend(Quat::from_slice(a).normalize().slerp(Quat::from_slice(b).normalize(), share).to_array())
            }
            false => value.extend(a.iter().zip(b).map(|(a, b)| a + (b - a) * share)),
        }
    }

    /// The same motion with a key at each of `times`.
    pub fn resampled(&self, times: &[f32]) -> Self {
        let (mut values, mut value) = (Vec::with_capacity(times.len() * self.width), Vec::new());
        for &time in times {
            let from = self.times.partition_point(|&key| key <= time).saturating_sub(1);
            self.between([from, (from + 1).min(self.times.len() - 1)], time, &mut value);
            values.extend(&value);
        }
        Self { times: times.to_vec(), values, shorts: None, ..*self }
    }

    /// The keys on the coarsest grid that moves none by more than `error`.
    pub fn rounded(&self, error: f32, as_shorts: bool) -> Self {
        let mut coarse = self.clone();
        if !self.is_rotation {
            let step = step_within(2.0 * error / (self.width as f32).sqrt());
            coarse.values.iter_mut().for_each(|number| *number = rounded(*number, step));
        } else if let bits @ ..=14 = ((3.5 / error).log2().ceil() as u32).max(6)
            && as_shorts
        {
            let (count, workspace) = (self.times.len(), &mut workspace());
            let Ok(mut bytes) = codec::encode_filter_quat(count, 8, bits, &self.values, workspace) else {
                return coarse;
            };
            if codec::decode_filter_quat(&mut bytes, count, 8, workspace).is_ok() {
                let shorts: Vec<[i16; 4]> = bytemuck::pod_collect_to_vec(&bytes);
                coarse.values = shorts.as_flattened().iter().map(|&part| f32::from(part) / 32767.0).collect();
                coarse.shorts = Some(shorts);
            }
        }
        coarse
    }

    /// How far `exact` is at key `at` from the straight way between the keys `ends` of these.
    pub fn error(&self, exact: &Self, ends: [usize; 2], at: usize, scratch: &mut Vec<f32>) -> f32 {
        self.between(ends, self.times[at], scratch);
        self.distance(scratch, exact.key(at))
    }

    /// A curve of the keys at the indices `kept`.
    pub fn curve(&self, kept: &[usize]) -> Curve {
        let values = match &self.shorts {
            Some(shorts) => Stream::packed(
                Blob::from_values(kept.iter().map(|&at| shorts[at]).collect()),
                Format::normalized(Component::I16, 4),
            ),
            None => Stream::from_scalars(kept.iter().flat_map(|&at| self.key(at)).copied().collect()),
        };
        let interpolation = if self.is_stepped && kept.len() > 1 { Interpolation::Step } else { Interpolation::Linear };
        Curve::new(Stream::from_scalars(kept.iter().map(|&at| self.times[at]).collect()), values, interpolation)
    }
}

/// glTF 2.0, appendix C. Each key has its in-tangent, its value and its out-tangent.
fn sampled_spline(times: &[f32], keys: &[f32], width: usize) -> (Vec<f32>, Vec<f32>) {
    let (part, mut moments, mut values) =
        (|key: usize, part: usize| &keys[(3 * key + part) * width..][..width], Vec::new(), Vec::new());
    for (key, &[start, end]) in times.array_windows().enumerate() {
        let (span, count) =
            (end - start, ((end - start) * SPLINE_RATE).ceil().clamp(4.0, MOST_SPLINE_SAMPLES) as usize);
        for t in (0..count).map(|step| step as f32 / count as f32) {
            let eased = t * t * (3.0 - 2.0 * t);
            let weights = [1.0 - eased, span * t * (1.0 - t) * (1.0 - t), eased, span * t * t * (t - 1.0)];
            let parts = [part(key, 1), part(key, 2), part(key + 1, 1), part(key + 1, 0)];
            moments.push(start + t * span);
            values.extend((0..width).map(|lane| (0..4).map(|at| weights[at] * parts[at][lane]).sum::<f32>()));
        }
    }
    moments.extend(times.last());
    values.extend(part(times.len() - 1, 1));
    (moments, values)
}

/// The indices of the keys that must stay of `count`, by the Ramer-Douglas-Peucker algorithm. `excess` gives a key's
/// error over its tolerance, if only the keys at the two ends were kept.
pub(super) fn needed_keys(count: usize, mut excess: impl FnMut([usize; 2], usize) -> f32) -> Vec<usize> {
    let (mut kept, mut open) = (vec![0], vec![[0, count - 1]]);
    while let Some(ends @ [from, to]) = open.pop() {
        let worst = (from + 1..to).map(|at| (excess(ends, at), at)).reduce(|a, b| if b.0 > a.0 { b } else { a });
        match worst.filter(|(excess, _)| *excess > 1.0) {
            // A long span is not split near its ends, which would take quadratic time.
            Some((_, at)) => {
                let at = if to - from > 64 { at.clamp(from + (to - from) / 8, to - (to - from) / 8) } else { at };
                open.extend([[at, to], [from, at]]);
            }
            None => kept.extend((to > from).then_some(to)),
        }
    }
    kept
}
