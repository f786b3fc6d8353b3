//! Builds the clip that holds a stage's animation. Its times are seconds from the stage's start time code.

use std::cell::Cell;

use glam::Vec4;
use maquette_scene::{Blob, Channel, Clip, Curve, Error, Format, Id, Interpolation, Node, Stream, Target, Transform};

use super::space::Local;
use crate::formats::usd::layer::Field;
use crate::formats::usd::stage::{Attribute, Stage};
use crate::limits::Budget;

/// What finding or evaluating one keyframe is charged to the budget.
const KEY_BYTES: u64 = 64;

/// How many times the gap between two time samples may be halved.
const MOST_HALVINGS: u32 = 12;

/// The places in a gap at which interpolation is checked. The first is irrational, so that whole turns do not hide.
const PROBES: [f64; 2] = [0.381_966_011_25, 0.75];

/// The times of keyframes, both as time codes and as seconds. They ascend strictly.
pub(super) struct Keys {
    pub codes: Vec<f64>,
    seconds: Stream,
}

pub(super) struct Timeline<'a> {
    start: f64,
    /// `None` if the stage states no range. Then the last time sample ends the clip.
    end: Option<f64>,
    pub codes_per_second: f64,
    clip: Clip,
    has_samples: Cell<bool>,
    budget: &'a Budget,
}

impl<'a> Timeline<'a> {
    pub fn of(stage: &Stage, budget: &'a Budget) -> Self {
        let (start, codes_per_second) = (stage.start_time_code(), stage.time_codes_per_second());
        let end = stage.fields().number(Field::EndTimeCode).filter(|end| end.is_finite() && *end > start);
        Self { start, end, codes_per_second, clip: Clip::default(), has_samples: Cell::new(false), budget }
    }

    /// The ends of the stage's range, and the time codes inside it at which any of `attributes` has a sample.
    pub fn codes<'s>(&self, attributes: impl IntoIterator<Item = Attribute<'s>>) -> Result<Vec<f64>, Error> {
        let mut codes = Vec::from_iter([Some(self.start), self.end].into_iter().flatten());
        for attribute in attributes {
            self.budget.spend(KEY_BYTES * attribute.sample_count() as u64)?;
            self.has_samples.set(self.has_samples.get() || attribute.sample_count() > 1);
            codes.extend(attribute.times().filter(|&code| code > self.start && self.end.is_none_or(|end| code < end)));
        }
        codes.sort_by(f64::total_cmp);
        codes.dedup();
        Ok(codes)
    }

    /// Adds time codes until linear interpolation follows `value`, or the gaps are no longer than `shortest`. `fits`
    /// gets the values at the ends of a gap, a share of the gap, and the value there.
    pub fn refine<T>(
        &self,
        codes: Vec<f64>,
        shortest: f64,
        value: impl Fn(f64) -> Result<T, Error>,
        fits: impl Fn([&T; 2], f64, &T) -> bool,
    ) -> Result<Vec<f64>, Error> {
        let mut pending = Vec::from_iter(codes.into_iter().rev().map(|code| (code, 0)));
        let mut refined = Vec::from_iter(pending.pop().map(|(code, _)| code));
        while let (Some(&from), Some((to, halvings))) = (refined.last(), pending.pop()) {
            let mut is_followed = true;
            if halvings < MOST_HALVINGS && to - from > shortest {
                self.budget.spend(4 * KEY_BYTES)?;
                let ends = [value(from)?, value(to)?];
                for share in PROBES {
                    is_followed = is_followed && fits(ends.each_ref(), share, &value(from + (to - from) * share)?);
                }
            }
            if is_followed {
                refined.push(to);
            } else {
                // Players show whole time codes, so those are chosen where the gap has one.
                let middle = from.midpoint(to);
                let middle = Some(middle.round()).filter(|whole| from < *whole && *whole < to).unwrap_or(middle);
                pending.extend([(to, halvings + 1), (middle, halvings + 1)]);
            }
        }
        Ok(refined)
    }

    /// The keys at `codes`, which ascend. Two that 32-bit seconds cannot tell apart are set one step apart.
    pub fn keys(&self, mut codes: Vec<f64>) -> Keys {
        let mut seconds = Vec::<f32>::with_capacity(codes.len());
        codes.retain(|code| {
            let time = ((code - self.start) / self.codes_per_second) as f32;
            let time = seconds.last().map_or(time, |last| time.max(last.next_up()));
            seconds.extend(time.is_finite().then_some(time));
            time.is_finite()
        });
        Keys { codes, seconds: Stream::from_scalars(seconds) }
    }

    /// Charges the budget for `width` numbers at each key.
    pub fn allow(&self, keys: &Keys, width: usize) -> Result<(), Error> {
        self.budget.spend(KEY_BYTES + (4 * keys.codes.len() as u64).saturating_mul(width as u64)).map(drop)
    }

    /// Adds a channel with one row of `values` for each key, unless every row is `rest`.
    pub fn add(&mut self, target: Target, keys: &Keys, values: Vec<f32>, rest: &[f32]) {
        if values.chunks_exact(rest.len()).all(|row| row == rest) {
            return;
        }
        let (width, interpolation) = match target {
            Target::Visible(_) => (1, Interpolation::Step),
            Target::Weights(_) => (1, Interpolation::Linear),
            _ => (rest.len() as u8, Interpolation::Linear),
        };
        let values = Stream::packed(Blob::from_values(values), Format::float(width));
        self.clip.channels.push(Channel::new(target, self.clip.curves.len()));
        self.clip.curves.push(Curve::new(keys.seconds.clone(), values, interpolation));
    }

    /// Adds the channels that move `node`, whose transform is `rest` in the rest pose and `local` at a time code.
    pub fn add_motion(
        &mut self,
        node: Id<Node>,
        rest: Transform,
        keys: &Keys,
        mut local: impl FnMut(f64) -> Local,
    ) -> Result<(), Error> {
        self.allow(keys, 10)?;
        let ([mut translations, mut rotations, mut scales], mut last) = ([const { Vec::new() }; 3], rest.rotation);
        for &code in &keys.codes {
            let Transform { translation, rotation, scale } = local(code).transform();
            last = if Vec4::from(rotation).dot(last.into()) < 0.0 { rotation.map(|part| -part) } else { rotation };
            translations.extend(translation);
            rotations.extend(last);
            scales.extend(scale);
        }
        self.add(Target::Translation(node), keys, translations, &rest.translation);
        self.add(Target::Rotation(node), keys, rotations, &rest.rotation);
        self.add(Target::Scale(node), keys, scales, &rest.scale);
        Ok(())
    }

    pub fn into_clip(self) -> Option<Clip> {
        (self.has_samples.get() || !self.clip.channels.is_empty()).then_some(self.clip)
    }
}
