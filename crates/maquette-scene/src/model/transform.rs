//! Where something is, as a matrix or in parts.

use glam::{Mat4, Quat};

/// A 4x4 matrix as four columns. It multiplies column vectors, so the translation is `matrix[3]`.
pub type Matrix = [[f32; 4]; 4];

/// A scale, then a rotation, then a translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// In metres.
    pub translation: [f32; 3],
    /// A unit quaternion: x, y, z, w.
    pub rotation: [f32; 4],
    /// Along each axis. An odd number of negative ones mirrors.
    pub scale: [f32; 3],
}

impl Transform {
    /// Changes nothing.
    pub const IDENTITY: Self = Self { translation: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0], scale: [1.0; 3] };

    /// Only moves.
    pub const fn from_translation(translation: [f32; 3]) -> Self {
        Self { translation, ..Self::IDENTITY }
    }

    /// The same as a matrix.
    #[inline]
    pub fn to_matrix(&self) -> Matrix {
        let rotation = Quat::from_array(self.rotation);
        Mat4::from_scale_rotation_translation(self.scale.into(), rotation, self.translation.into()).to_cols_array_2d()
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}
