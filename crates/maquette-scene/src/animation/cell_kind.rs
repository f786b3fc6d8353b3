//! How each kind of animated value is interpolated and added.

use glam::{Quat, Vec4};

use super::rig::CELLS_PER_NODE;

/// The kind of value in a cell, which decides how it is interpolated and how additive blending applies to it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Plain,
    Rotation,
    Scale,
}

impl Kind {
    #[inline]
    pub fn of(cell: usize, node_count: usize) -> Self {
        match cell % CELLS_PER_NODE {
            1 if cell < node_count * CELLS_PER_NODE => Self::Rotation,
            2 if cell < node_count * CELLS_PER_NODE => Self::Scale,
            _ => Self::Plain,
        }
    }

    #[inline]
    pub fn mix(self, from: Vec4, to: Vec4, share: f32) -> Vec4 {
        if self == Self::Rotation { along_arc(from, to, share) } else { from * (1.0 - share) + to * share }
    }

    /// Additive blending: applies the difference from `reference` to `value`, scaled by `weight`, on top of `below`.
    #[inline]
    pub fn add(self, below: Vec4, reference: Vec4, value: Vec4, weight: f32) -> Vec4 {
        let sum = match self {
            Self::Plain => below + (value - reference) * weight,
            Self::Scale => {
                let ratio = Vec4::select(reference.cmpeq(Vec4::ZERO), Vec4::ONE, value / reference);
                below * (1.0 + (ratio - 1.0) * weight)
            }
            Self::Rotation => {
                let change = Vec4::from(Quat::from_vec4(reference).inverse() * Quat::from_vec4(value));
                let part = if weight <= 1.0 {
                    Quat::from_vec4(along_arc(Vec4::W, change, weight))
                } else {
                    Quat::from_scaled_axis(Quat::from_vec4(change * change.w.signum()).to_scaled_axis() * weight)
                };
                (Quat::from_vec4(below) * part).normalize().into()
            }
        };
        if sum.is_finite() { sum } else { below }
    }
}

/// Approximates slerp along the shorter arc to within a tenth of a degree, without trigonometry.
#[inline]
fn along_arc(from: Vec4, to: Vec4, share: f32) -> Vec4 {
    let (cosine, bend) = (from.dot(to), bent_share(share));
    let bent = bend.iter().rev().fold(0.0, |sum, term| sum * cosine.abs() + term);
    (from * (1.0 - bent) + to * bent.copysign(cosine)).normalize_or(from)
}

/// The parameter that gives an nlerp a constant angular speed (Kapoulkine, "Approximating slerp", 2015), as the
/// coefficients of a cubic in the cosine between the rotations.
#[inline]
pub(super) fn bent_share(share: f32) -> [f32; 4] {
    const ENDS: Vec4 = Vec4::new(1.0904, -3.2452, 3.55645, -1.43519);
    const MIDDLE: Vec4 = Vec4::new(0.848013, -1.06021, 0.215638, 0.0);
    let centred = share - 0.5;
    (Vec4::X * share + (ENDS * (centred * centred) + MIDDLE) * (share * centred * (share - 1.0))).into()
}
