//! Trims and resamples clips, changes their speed, and closes their loops.

use glam::{Quat, Vec3};
use rustc_hash::FxHashMap;

use super::travel::Travel;
use crate::animation::curves::{self, frame_times, values_at, width_of, with_keys};
use crate::{Channel, Clip, Curve, Error, Id, Interpolation, Pose, Scene, Stream, Target, codes};

/// A cubic spline is made linear with keys this many seconds apart.
const SPLINE_GAP: f32 = 1.0 / 60.0;

fn invalid(message: String) -> Error {
    Error::new(message).with_code(codes::INVALID_OPTIONS)
}

/// The times from `start` to `end` at which straight keys reproduce `curve`.
fn own_times(curve: &Curve, range: [f32; 2]) -> Vec<f32> {
    let gap = if curve.interpolation == Interpolation::CubicSpline { SPLINE_GAP } else { f32::INFINITY };
    let plain = Curve { interpolation: Interpolation::Linear, ..curve.clone() };
    frame_times([if curve.interpolation == Interpolation::Step { &plain } else { curve }].into_iter(), range, gap)
}

impl Clip {
    /// This clip with a new curve for each channel, of the times and values that `keys` gives for it.
    fn rekeyed(&self, mut keys: impl FnMut(&Channel, &Curve) -> (Vec<f32>, Vec<f32>)) -> Self {
        let (mut clip, mut shared) = (Self { curves: Vec::new(), ..self.clone() }, FxHashMap::default());
        for channel in &mut clip.channels {
            let curve = &self.curves[channel.curve];
            let (times, values) = keys(channel, curve);
            let bits: Vec<u32> = times.iter().map(|time| time.to_bits()).collect();
            let times = shared.entry(bits).or_insert_with(|| Stream::from_scalars(times)).clone();
            channel.curve = clip.curves.len();
            clip.curves.push(with_keys(curve, times, values));
        }
        clip
    }

    /// The part from `from` to `to` seconds, moved to start at zero. The range is clamped to the clip, and it is an error
    /// if it lies outside. Cubic splines become linear keys.
    pub fn trimmed(&self, from: f32, to: f32) -> Result<Self, Error> {
        if !(from <= to && from <= self.end && to >= self.start) {
            let Self { start, end, .. } = self;
            return Err(Error::new(format!(
                "the range from {from} to {to} s is not in the clip, which lasts from {start} to {end} s"
            )));
        }
        let (from, to) = (from.max(self.start), to.min(self.end));
        let mut clip = self.rekeyed(|channel, curve| {
            let times = own_times(curve, [from, to]);
            // A step that is a rounding error after the start has no key of its own.
            let mut sampled = times.clone();
            sampled[0] += if curve.interpolation == Interpolation::Step { curves::SAME_TIME } else { 0.0 };
            (times.iter().map(|time| time - from).collect(), values_at(self, channel, &sampled))
        });
        clip.markers.retain(|marker| (from..=to).contains(&marker.time));
        clip.markers.iter_mut().for_each(|marker| marker.time -= from);
        (clip.start, clip.end) = (0.0, to - from);
        Ok(clip)
    }

    /// The same motion with `rate` keys a second, and one at its end. A curve that never changes gets two keys.
    pub fn resampled(&self, rate: f32) -> Result<Self, Error> {
        if !(rate.is_normal() && rate > 0.0) {
            return Err(invalid(format!("the rate of keys must be above zero, and not {rate}")));
        }
        let frames = (self.duration() * rate - 0.01).ceil().max(0.0) as usize;
        curves::allow_keys(
            frames,
            self.channels.iter().map(|channel| width_of(&self.curves[channel.curve]).div_ceil(4)).sum(),
        )?;
        let all: Vec<f32> = (0..frames).map(|frame| self.start + frame as f32 / rate).chain([self.end]).collect();
        Ok(self.rekeyed(|channel, curve| {
            let times = if curve.varies() { all.clone() } else { own_times(curve, [self.start, self.end]) };
            let values = values_at(self, channel, &times);
            (times, values)
        }))
    }

    /// The same motion at `factor` times its speed.
    pub fn at_speed(&self, factor: f32) -> Result<Self, Error> {
        if !(factor.is_normal() && factor > 0.0 && (self.end.abs().max(self.start.abs()) / factor).is_finite()) {
            return Err(invalid(format!("the speed must be above zero, and not {factor}")));
        }
        let (mut clip, mut shared) = (self.clone(), FxHashMap::default());
        for (curve, original) in clip.curves.iter_mut().zip(&self.curves) {
            let scaled =
                || Stream::from_scalars(original.times.flat_floats().iter().map(|time| time / factor).collect());
            curve.times = shared.entry(original.times.identity()).or_insert_with(scaled).clone();
            if curve.interpolation == Interpolation::CubicSpline {
                // Tangents are per second.
                let mut values = original.values.flat_floats().into_owned();
                let rows = values.chunks_mut(width_of(original).max(1)).enumerate();
                rows.filter(|(row, _)| row % 3 != 1).flat_map(|(_, row)| row).for_each(|tangent| *tangent *= factor);
                curve.values = with_keys(original, curve.times.clone(), values).values;
            }
        }
        clip.markers.iter_mut().for_each(|marker| marker.time /= factor);
        (clip.start, clip.end) = (self.start / factor, self.end / factor);
        Ok(clip)
    }
}

impl Scene {
    /// Makes the last frame of `clip` equal to its first, by spreading the difference over the whole clip. A character
    /// that travels keeps its horizontal travel.
    pub fn with_closed_loop(self, clip: Id<Clip>) -> Result<Self, Error> {
        let (original, mut pose) = (&self[clip], Pose::rest(&self));
        pose.sample(clip, original.start);
        let travel = Travel::of(&self, clip).filter(Travel::goes_somewhere);
        let closed = original.rekeyed(|channel, curve| {
            let times = own_times(curve, [original.start, original.end]);
            let (mut values, width) = (values_at(original, channel, &times), width_of(curve));
            let (mut first, last) = (values[..width].to_vec(), values[values.len() - width..].to_vec());
            if let (Target::Translation(node), Some(travel)) = (channel.target, &travel)
                && travel.carriers(None).contains(&node)
            {
                let kept = pose.parent_matrix(node).inverse().transform_vector3(travel.whole());
                (Vec3::from_slice(&first) + kept).write_to_slice(&mut first);
            }
            for (value, time) in values.chunks_exact_mut(width).zip(&times) {
                let share = (time - original.start) / original.duration().max(f32::MIN_POSITIVE);
                if curve.interpolation == Interpolation::Step {
                    value.iter_mut().zip(&first).filter(|_| share >= 1.0).for_each(|(value, first)| *value = *first);
                } else if matches!(channel.target, Target::Rotation(_)) {
                    let gap = Quat::from_slice(&last).inverse() * Quat::from_slice(&first);
                    (Quat::from_slice(value) * Quat::IDENTITY.slerp(gap, share)).normalize().write_to_slice(value);
                } else {
                    value
                        .iter_mut()
                        .zip(first.iter().zip(&last))
                        .for_each(|(value, (first, last))| *value += (first - last) * share);
                }
            }
            (times, values)
        });
        let mut data = self.edit();
        data[clip] = closed;
        data.build()
    }
}
