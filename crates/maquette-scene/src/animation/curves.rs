//! Samples single curves, for the code that makes new keyframes of old ones.

use glam::Vec4;

use super::tracks::{Cursor, Location, Tracks};
use crate::{Blob, Channel, Clip, Curve, Error, Format, Interpolation, Stream, Target, codes};

/// Key times that are closer than this many seconds count as one.
pub(crate) const SAME_TIME: f32 = 1e-4;
/// The most keys that making one clip may give. They take 2 GiB.
const MOST_KEYS: usize = 1 << 27;
/// Gaps between keys are divided into at most about this many further frames in all.
const MOST_FRAMES: f32 = 1e6;

/// Fails if `curves` curves of `frames` keys each are too many.
pub(crate) fn allow_keys(frames: usize, curves: usize) -> Result<(), Error> {
    if frames.saturating_mul(curves) <= MOST_KEYS {
        return Ok(());
    }
    let message = format!("a clip would have {frames} frames of {curves} curves, which is more than {MOST_KEYS} keys");
    Err(Error::new(message).with_code(codes::LIMIT_EXCEEDED))
}

/// The times from `start` to `end` at which to sample `curves`: at their keys, just before their steps, and in between so
/// that no gap is much longer than `longest_gap`.
pub(crate) fn frame_times<'a>(
    curves: impl Iterator<Item = &'a Curve>,
    [start, end]: [f32; 2],
    longest_gap: f32,
) -> Vec<f32> {
    let (mut keyed, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    for curve in curves.filter(|curve| curve.varies() && seen.insert((curve.times.identity(), curve.interpolation))) {
        let times = curve.times.flat_floats();
        keyed.extend_from_slice(&times);
        keyed.extend(
            times.iter().filter(|_| curve.interpolation == Interpolation::Step).map(|time| time - 2.0 * SAME_TIME),
        );
    }
    keyed.retain(|&time| time > start + SAME_TIME && time < end - SAME_TIME);
    keyed.sort_unstable_by(f32::total_cmp);
    keyed.dedup_by(|later, kept| *later - *kept < SAME_TIME);
    let (mut times, longest_gap) = (vec![start], longest_gap.max((end - start) / MOST_FRAMES));
    for time in keyed.into_iter().chain((end > start).then_some(end)) {
        let before = times[times.len() - 1];
        let parts = ((time - before) / longest_gap - 0.3).ceil().min(MOST_FRAMES) as usize;
        times.extend((1..parts).map(|part| before + (time - before) * part as f32 / parts as f32));
        times.push(time);
    }
    times
}

/// The stream of translations, rotations or scales that `target` takes.
pub(crate) fn transform_stream(target: Target, values: impl Iterator<Item = Vec4>) -> Stream {
    match target {
        Target::Rotation(_) => Stream::from_floats(values.map(|value| value.to_array()).collect()),
        _ => Stream::from_floats(values.map(|value| value.truncate().to_array()).collect()),
    }
}

/// The numbers in one value of `curve`.
pub(crate) fn width_of(curve: &Curve) -> usize {
    let rows = curve.times.len() * if curve.interpolation == Interpolation::CubicSpline { 3 } else { 1 };
    curve.values.len() * usize::from(curve.values.format().width) / rows.max(1)
}

/// The values of a channel of `clip` at `times`, one after another.
pub(crate) fn values_at(clip: &Clip, channel: &Channel, times: &[f32]) -> Vec<f32> {
    let numbers = width_of(&clip.curves[channel.curve]);
    let tracks = Tracks::new(clip, [channel], &|_| Some(Location { cell: 0, numbers, lanes_per_cell: 4 }));
    let (mut cursor, mut values) = (Cursor::default(), Vec::with_capacity(times.len() * numbers));
    for &time in times {
        tracks.sample(time, &mut cursor);
        values.extend(bytemuck::cast_slice::<_, f32>(&cursor.values).iter().take(numbers));
    }
    values
}

/// A curve like `original` with these keys. It is linear unless `original` is stepped.
pub(crate) fn with_keys(original: &Curve, times: Stream, values: Vec<f32>) -> Curve {
    let interpolation =
        if original.interpolation == Interpolation::Step { Interpolation::Step } else { Interpolation::Linear };
    Curve::new(
        times,
        Stream::packed(Blob::from_values(values), Format::float(original.values.format().width)),
        interpolation,
    )
}
