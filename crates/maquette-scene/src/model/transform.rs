//! Transforms, as a matrix or as translation, rotation and scale.

use glam::{Mat4, Quat};

/// A 4x4 matrix as four columns. It multiplies column vectors, so the translation is `matrix[3]`.
pub type Matrix = [[f32; 4]; 4];

/// A scale, then a rotation, then a translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// The translation, in metres.
    pub translation: [f32; 3],
    /// A unit quaternion: x, y, z, w.
    pub rotation: [f32; 4],
    /// The scale along each axis. An odd number of negative factors mirrors the mesh.
    pub scale: [f32; 3],
}

impl Transform {
    /// The identity transform.
    pub const IDENTITY: Self = Self { translation: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0], scale: [1.0; 3] };

    /// A pure translation.
    pub const fn from_translation(translation: [f32; 3]) -> Self {
        Self { translation, ..Self::IDENTITY }
    }

    /// The equivalent matrix.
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
