//! Reads the keyframes of a transform curve.

use glam::Vec4;

use crate::{Curve, Interpolation};

/// The keyframes of a translation, rotation or scale curve.
pub(super) struct Keys {
    pub times: Vec<f32>,
    pub rows: Vec<Vec4>,
    pub is_spline: bool,
}

impl Keys {
    pub fn new(curve: &Curve, width: usize) -> Self {
        let numbers = curve.values.flat_floats();
        let row = |row: &[f32]| Vec4::new(row[0], row[1], row[2], row.get(3).copied().unwrap_or(0.0));
        let is_spline = curve.interpolation == Interpolation::CubicSpline;
        Self {
            times: curve.times.flat_floats().into_owned(),
            rows: numbers.chunks_exact(width).map(row).collect(),
            is_spline,
        }
    }

    pub fn value(&self, key: usize) -> Vec4 {
        self.rows[if self.is_spline { 3 * key + 1 } else { key }]
    }

    /// The distance between two keys. For rotations it is in radians.
    pub fn apart(&self, a: usize, b: usize, is_rotation: bool) -> f32 {
        let (a, b) = (self.value(a), self.value(b));
        if !is_rotation {
            return a.distance(b);
        }
        let (a, b) = (a.normalize_or(Vec4::W), b.normalize_or(Vec4::W));
        4.0 * (a.distance(b).min(a.distance(-b)) * 0.5).asin()
    }

    /// The time and the angle of a rotation key that is far from both of its neighbours, while they and those around
    /// them are close together.
    pub fn spike(&self) -> Option<(f32, f32)> {
        let (last, apart) = (self.times.len() - 1, |a, b| self.apart(a, b, true));
        (1..last).filter(|_| last > 3).find_map(|key| {
            let jump = Some(apart(key - 1, key)).filter(|&jump| jump > 1.0)?.min(apart(key, key + 1));
            let around =
                [apart(key - 1, key + 1), apart(key.saturating_sub(2), key - 1), apart(key + 1, last.min(key + 2))];
            let is_spike = jump > 1.0 && around.iter().all(|&step| step < 0.3 * jump);
            (is_spike && self.times[key + 1] - self.times[key - 1] < 0.15).then_some((self.times[key], jump))
        })
    }

    /// The least and the greatest length of a key.
    pub fn lengths(&self) -> [f32; 2] {
        let lengths = (0..self.times.len()).map(|key| self.value(key).length());
        lengths.fold([f32::MAX, 0.0], |[least, most], length| [least.min(length), most.max(length)])
    }

    pub fn overshoot(&self) -> Option<(f32, f32)> {
        let values = (0..self.times.len()).map(|key| self.value(key));
        let (low, high) = values.fold((Vec4::MAX, Vec4::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let range = Some((high - low).max_element()).filter(|&range| range > 1e-4 && self.is_spline)?;
        let outside = |(key, t): (usize, f32)| {
            let (from, to, gap) = (self.value(key), self.value(key + 1), self.times[key + 1] - self.times[key]);
            let bend = self.rows[3 * key + 2] * t * (t - 1.0) * (t - 1.0) + self.rows[3 * key + 3] * t * t * (t - 1.0);
            let value = from.lerp(to, t * t * (3.0 - 2.0 * t)) + bend * gap;
            (self.times[key] + t * gap, (value - high).max(low - value).max_element() / range)
        };
        let between = (0..self.times.len() - 1).flat_map(|key| [0.25, 0.5, 0.75].map(|t| (key, t)));
        between.map(outside).max_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, share)| share > 0.5)
    }
}
