//! Chooses the sample times for baking a take (an FBX animation stack).
//!
//! FBX animates Euler angles with layered Bézier curves, which glTF does not support, so takes are resampled: at every
//! frame, at every keyframe, on both sides of every step, and more densely during fast rotations. Rotations that
//! were baked to a key on every frame are sampled only there, since Euler angles that were made to fit those frames can
//! take any way between them.

use ufbx::{AnimCurve, ExtrapolationMode, Interpolation};

/// A step becomes a linear ramp of this duration, unless the whole curve can use step interpolation.
pub(super) const JUMP_SECONDS: f64 = 2e-4;

/// Sample times that are closer than this many seconds are merged.
const SAME_MOMENT: f64 = 2e-5;

/// The most samples that a property gets besides its keyframes. A very long or damaged take is sampled at a lower rate.
const MOST_FRAMES: f64 = 65_536.0;

/// The most degrees that Euler angles may change between samples. Beyond that, slerp deviates from the Euler curves.
const WIDEST_TURN: f64 = 30.0;

/// A take's time range in seconds, and its sample rate.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub begin: f64,
    pub end: f64,
    pub rate: f64,
    /// The file's own frame rate, which may be lower.
    pub stated_rate: f64,
}

/// Whether the value of `curve` changes over time.
pub(super) fn varies(curve: &AnimCurve) -> bool {
    let keys = curve.keyframes.as_ref();
    let bends = |pair: &[ufbx::Keyframe]| {
        pair[0].interpolation == Interpolation::Cubic && (pair[0].right.dy != 0.0 || pair[1].left.dy != 0.0)
    };
    keys.windows(2).any(|pair| pair[0].value != pair[1].value || bends(pair))
}

impl Span {
    /// Returns the sorted sample times for a property that `curves` animate. `angles` are the curves of Euler angles.
    pub fn moments(&self, curves: &[&AnimCurve], angles: &[&AnimCurve]) -> Vec<f64> {
        let (mut keyed, mut first, mut last) = (Vec::new(), self.end, self.begin);
        let mut previous: &[ufbx::Keyframe] = &[];
        for curve in curves {
            let (keys, holds) = (curve.keyframes.as_ref(), |mode| mode == ExtrapolationMode::Constant);
            first = first.min(if holds(curve.pre_extrapolation.mode) { curve.min_time } else { self.begin });
            last = last.max(if holds(curve.post_extrapolation.mode) { curve.max_time } else { self.end });
            if !keys.iter().map(|key| key.time).eq(previous.iter().map(|key| key.time)) {
                keyed.extend(keys.iter().map(|key| key.time));
            }
            for pair in keys.windows(2).filter(|pair| pair[0].value != pair[1].value) {
                match pair[0].interpolation {
                    Interpolation::ConstantPrev => keyed.push(pair[1].time - JUMP_SECONDS),
                    Interpolation::ConstantNext => keyed.push(pair[0].time + JUMP_SECONDS),
                    _ => {}
                }
            }
            previous = keys;
        }
        let (first, last) = (first.max(self.begin), last.min(self.end));
        let is_dense = |curve: &&AnimCurve| {
            let frames = (curve.max_time - curve.min_time) * self.stated_rate;
            curve.keyframes.len() > 3 && curve.keyframes.len() as f64 > 0.5 * frames
        };
        let is_baked = angles.iter().any(is_dense);
        let rate =
            if is_baked { self.stated_rate } else { self.rate }.min(MOST_FRAMES / (last - first).max(SAME_MOMENT));
        let frames = ((first * rate).ceil() as i64..=(last * rate).floor() as i64).map(|frame| frame as f64 / rate);

        // If a frame and a keyframe nearly coincide, keep the keyframe's time, which is on the correct side of a step.
        let mut moments: Vec<(f64, bool)> =
            keyed.into_iter().map(|time| (time, true)).chain(frames.map(|time| (time, false))).collect();
        moments.retain(|&(time, _)| time > self.begin + SAME_MOMENT && time < self.end - SAME_MOMENT);
        moments.sort_by(|a, b| a.0.total_cmp(&b.0));
        moments.dedup_by(|later, kept| {
            let same = later.0 - kept.0 < SAME_MOMENT;
            if same && later.1 {
                *kept = *later;
            }
            same
        });
        let ends = (self.end > self.begin).then_some(self.end);
        let moments = [self.begin].into_iter().chain(moments.into_iter().map(|(time, _)| time)).chain(ends).collect();
        let mut moments = follow_turns(moments, angles, is_baked);
        moments.dedup_by_key(|time| (*time - self.begin) as f32);
        moments
    }
}

/// Subdivides the intervals in which the Euler angles change too much for a single slerp. Baked angles are followed
/// only where one alone changes, as a wheel's does.
fn follow_turns(moments: Vec<f64>, angles: &[&AnimCurve], is_baked: bool) -> Vec<f64> {
    if angles.iter().map(|curve| curve.max_value - curve.min_value).sum::<f64>() <= WIDEST_TURN {
        return moments;
    }
    let (mut turns, mut largest) = (vec![0.0; moments.len() - 1], vec![0.0f64; moments.len() - 1]);
    for curve in angles {
        let mut before = ufbx::evaluate_curve(curve, moments[0], 0.0);
        for ((turn, largest), &time) in turns.iter_mut().zip(&mut largest).zip(&moments[1..]) {
            let angle = ufbx::evaluate_curve(curve, time, 0.0);
            let change = (angle - std::mem::replace(&mut before, angle)).abs();
            (*turn, *largest) = (*turn + change, largest.max(change));
        }
    }
    let (mut followed, most) = (vec![moments[0]], moments.len() + MOST_FRAMES as usize);
    for (at, (pair, &turn)) in moments.windows(2).zip(&turns).enumerate() {
        // An isolated large jump is not a spin. It is baked angles wrapping from 180 to -180, or passing through gimbal
        // lock.
        let neighbours = [at.wrapping_sub(1), at + 1].map(|other| turns.get(other).copied());
        let calmest = neighbours.into_iter().flatten().reduce(f64::min);
        let is_wrap = turn > 170.0 && calmest.is_some_and(|calmest| calmest * 3.0 < turn) && pair[1] - pair[0] < 0.1;
        let room = ((pair[1] - pair[0]) / (2.0 * JUMP_SECONDS)).floor().clamp(1.0, 256.0);
        let is_tumbling = is_baked && largest[at] < 0.9 * turn;
        let parts = if is_wrap || is_tumbling || followed.len() > most {
            1.0
        } else {
            (turn / WIDEST_TURN).ceil().max(1.0).min(room)
        };
        followed.extend((1..parts as usize).map(|part| pair[0] + (pair[1] - pair[0]) * part as f64 / parts));
        followed.push(pair[1]);
    }
    followed
}
