//! The value of a composed attribute through time.

use glam::DQuat;

use super::Location;
use crate::formats::usd::layer::{Numbers, Shape, TimeMap, Value};

/// The strongest opinion about an attribute's value. A time is a time code of the stage.
#[derive(Clone, Copy)]
pub struct Attribute<'s> {
    pub(super) default: Option<&'s Value>,
    pub(super) samples: &'s [(f64, Value)],
    pub(super) time: TimeMap,
    /// The layer that holds it, from which asset paths start.
    pub location: &'s Location,
}

/// When an attribute is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    /// In the rest pose. An attribute gives its default value, or else the one at this time.
    Rest(f64),
    At(f64),
}

impl<'s> Attribute<'s> {
    pub fn has_samples(&self) -> bool {
        !self.samples.is_empty()
    }

    /// Whether it has a default value or stands still. Then a skeletal animation applies even when no clip plays.
    pub fn holds_at_rest(&self) -> bool {
        self.default.is_some() || !self.varies()
    }

    pub fn sample_count(&self) -> usize {
        self.samples.len()
    }

    pub fn times(&self) -> impl Iterator<Item = f64> + use<'s> {
        let time = self.time;
        self.samples.iter().map(move |(at, _)| time.apply(*at))
    }

    /// Whether it has samples that differ.
    pub fn varies(&self) -> bool {
        self.samples.windows(2).any(|pair| match (&pair[0].1, &pair[1].1) {
            (Value::Numbers(a), Value::Numbers(b)) => !std::ptr::eq(&*a.bytes, &*b.bytes) && *a.bytes != *b.bytes,
            (Value::Text(_, a), Value::Text(_, b)) => a != b,
            (Value::Texts(a), Value::Texts(b)) => a != b,
            _ => true,
        })
    }

    /// The values before and after a time, and how far it is from the first to the second.
    pub fn around(&self, when: When) -> Option<(&'s Value, &'s Value, f64)> {
        let time = match (when, self.default) {
            (When::Rest(_), Some(value)) => return Some((value, value, 0.0)),
            (_, Some(value)) if self.samples.is_empty() => return Some((value, value, 0.0)),
            (When::Rest(time) | When::At(time), _) => self.time.undo(time),
        };
        // Mapping a sample's time there and back may round it down.
        let after = self.samples.partition_point(|(at, _)| *at <= time + 1e-9);
        let (start, first) = self.samples.get(after.saturating_sub(1))?;
        Some(match self.samples.get(after).filter(|_| after > 0) {
            Some((end, second)) => (first, second, ((time - start) / (end - start)).max(0.0)),
            None => (first, first, 0.0),
        })
    }

    /// The numbers at `when`, without interpolation.
    pub fn numbers(&self, when: When) -> Option<&'s Numbers> {
        self.held(when)?.numbers()
    }

    /// The value at `when`, without interpolation.
    pub fn held(&self, when: When) -> Option<&'s Value> {
        self.around(when).map(|(value, ..)| value)
    }

    /// One element at `when`. Quaternions are interpolated on the sphere, and all else linearly.
    pub fn element<const N: usize>(&self, index: usize, when: When) -> Option<[f64; N]> {
        let (first, second, share) = self.around(when)?;
        let (numbers, later) = (first.numbers()?, second.numbers().filter(|_| share > 0.0));
        let from = numbers.element::<N>(index)?;
        let later = later.filter(|later| later.len() == numbers.len() && numbers.scalar.is_float());
        let Some(to) = later.and_then(|later| later.element::<N>(index)) else { return Some(from) };
        if numbers.shape == Shape::Quaternion && N == 4 {
            let unit =
                |numbers: [f64; N]| DQuat::from_vec4(glam::DVec4::from_slice(&numbers).normalize_or(glam::DVec4::W));
            let between = unit(from).slerp(unit(to), share).to_array();
            return Some(std::array::from_fn(|lane| between[lane]));
        }
        Some(std::array::from_fn(|lane| from[lane] + (to[lane] - from[lane]) * share))
    }
}
