//! Signed coordinate axes, by which users say which way is up.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::Mat4;

use super::settings::named;

/// A signed coordinate axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Axis {
    X,
    Y,
    Z,
    MinusX,
    MinusY,
    MinusZ,
}

named!(Axis {
    Self::X => "x", Self::Y => "y", Self::Z => "z", Self::MinusX => "-x", Self::MinusY => "-y", Self::MinusZ => "-z",
});

/// The rotation that turns `up` to +Y.
pub(crate) fn up_rotation(up: Axis) -> Mat4 {
    let rotation = match up {
        Axis::X => Mat4::from_rotation_z(FRAC_PI_2),
        Axis::Y => Mat4::IDENTITY,
        Axis::Z => Mat4::from_rotation_x(-FRAC_PI_2),
        Axis::MinusX => Mat4::from_rotation_z(-FRAC_PI_2),
        Axis::MinusY => Mat4::from_rotation_z(PI),
        Axis::MinusZ => Mat4::from_rotation_x(FRAC_PI_2),
    };
    Mat4::from_cols_array(&rotation.to_cols_array().map(f32::round))
}
