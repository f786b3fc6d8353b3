//! Numbers the frames of a clip, whose file gives only times in seconds.

use crate::Clip;

/// The rates that are tried for a clip with sparse keys. The first is also the rate of a clip that fits none.
const COMMON_RATES: [f32; 6] = [30.0, 24.0, 25.0, 60.0, 50.0, 120.0];
/// Keys at a lower rate than this are taken to be sparse, and not one for each frame.
const LOWEST_RATE: f32 = 10.0;
/// A key is on a frame if it is within this share of a frame from it.
const TOLERANCE: f32 = 0.06;

/// The frames of a clip, at the rate that its keys imply. Frame 0 is the clip's start.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClipFrames {
    /// Frames per second.
    pub rate: f32,
    /// The number of the frame at the clip's end.
    pub last: u32,
    start: f32,
}

impl ClipFrames {
    /// Finds the rate of the curve with the most keys, if those are evenly spaced. Otherwise it takes the first common
    /// rate that has a frame at each of those keys, or else 30.
    pub fn of(clip: &Clip) -> Self {
        let densest = clip.curves.iter().max_by_key(|curve| curve.times.len());
        let times = densest.map(|curve| curve.times.flat_floats()).unwrap_or_default();
        let span = times.last().zip(times.first()).map_or(0.0, |(last, first)| last - first);
        let even = (times.len() as f32 - 1.0) / span;
        let baked =
            [even.round(), even].into_iter().filter(|rate| times.len() > 2 && (LOWEST_RATE..1e4).contains(rate));
        let fits = |rate: &f32| {
            times.iter().map(|time| (time - times[0]) * rate).all(|frame| (frame - frame.round()).abs() < TOLERANCE)
        };
        let rate = baked.chain(COMMON_RATES).find(fits).unwrap_or(COMMON_RATES[0]);
        Self { rate, last: (clip.duration() * rate - TOLERANCE).ceil() as u32, start: clip.start }
    }

    /// The frame that is nearest to `seconds` on the time axis of the clip's keyframes.
    pub fn at(&self, seconds: f32) -> u32 {
        let frame = (seconds - self.start) * self.rate;
        // The last frame comes early if the clip is not a whole number of frames long.
        if frame > self.last as f32 - 1.0 + TOLERANCE { self.last } else { frame.round() as u32 }
    }

    /// The time of `frame`. That of the last frame may lie a little after the clip's end.
    pub fn time_of(&self, frame: u32) -> f32 {
        self.start + frame as f32 / self.rate
    }

    /// The time of the frame that is `count` frames after the one at `seconds`. It wraps around at either end.
    pub fn step(&self, seconds: f32, count: i32) -> f32 {
        self.time_of((i64::from(self.at(seconds)) + i64::from(count)).rem_euclid(i64::from(self.last) + 1) as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Curve, Interpolation, Stream};

    fn frames_of(times: impl IntoIterator<Item = f32>) -> ClipFrames {
        let times = Vec::from_iter(times);
        let (start, end, keys) = (times[0], times[times.len() - 1], Stream::from_scalars(times));
        let curves = vec![Curve::new(keys.clone(), keys, Interpolation::Linear)];
        ClipFrames::of(&Clip { start, end, curves, ..Clip::default() })
    }

    #[test]
    fn the_rate_follows_baked_and_sparse_keys() {
        let found = |frames: ClipFrames| (frames.rate, frames.last);
        assert_eq!(found(frames_of((1..=49).map(|frame| frame as f32 / 24.0))), (24.0, 48));
        assert_eq!(found(frames_of((0..=30).map(|frame| frame as f32 / 15.0))), (15.0, 30));
        assert_eq!(found(frames_of([0.0, 7.0 / 25.0, 41.0 / 25.0])), (25.0, 41));
        assert_eq!(found(frames_of([0.0, 2.0])), (30.0, 60));
        assert_eq!(found(frames_of([3.0])), (30.0, 0));
    }

    #[test]
    fn steps_land_on_frames_and_wrap_around() {
        let frames = frames_of((24..=48).map(|frame| frame as f32 / 24.0));
        assert_eq!([frames.step(1.51, 1), frames.step(1.0, -1), frames.step(2.0, 1)], [1.0 + 13.0 / 24.0, 2.0, 1.0]);
        let uneven = frames_of([0.0, 0.0123, 0.1123]);
        assert_eq!((uneven.last, uneven.at(0.1123), uneven.step(0.1123, 1)), (4, 4, 0.0));
    }
}
