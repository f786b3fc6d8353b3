//! The stage's unit and up axis, and transforms as translation, rotation and scale.

use glam::{DMat3, DMat4, DQuat, DVec3};
use maquette_scene::Transform;

use crate::formats::node_matrix::decompose;
use crate::formats::usd::layer::Field;
use crate::formats::usd::stage::Stage;

/// Every length is multiplied by the unit, so that no node gets a scale for it. Only root nodes are turned upright.
#[derive(Clone, Copy)]
pub(super) struct Space {
    /// Metres for each unit of the stage.
    pub unit: f64,
    pub upright: DQuat,
}

impl Space {
    pub fn of(stage: &Stage) -> Self {
        let unit = stage.fields().number(Field::MetersPerUnit).filter(|unit| unit.is_normal() && *unit > 0.0);
        let is_z_up = stage.fields().text(Field::UpAxis).is_some_and(|axis| axis.eq_ignore_ascii_case("Z"));
        let upright = if is_z_up { DQuat::from_rotation_x(-std::f64::consts::FRAC_PI_2) } else { DQuat::IDENTITY };
        // USD's default unit is the centimetre.
        Self { unit: unit.unwrap_or(0.01), upright }
    }

    /// `matrix` for lengths in metres, and without any projection.
    pub fn matrix(self, matrix: DMat4) -> DMat4 {
        let mut affine = DMat4::from_mat3(DMat3::from_mat4(matrix));
        affine.w_axis = (matrix.w_axis.truncate() * self.unit).extend(1.0);
        affine
    }

    pub fn point(self, point: [f32; 3]) -> [f32; 3] {
        point.map(|part| (f64::from(part) * self.unit) as f32)
    }
}

/// A local transform in double precision.
#[derive(Clone, Copy)]
pub(super) struct Local {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
    /// The linear part, if it has shear, which the rotation and the scale lack.
    pub sheared: Option<DMat3>,
}

impl Local {
    pub const IDENTITY: Self =
        Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE, sheared: None };

    pub fn from_matrix(matrix: DMat4) -> Self {
        let linear = DMat3::from_mat4(matrix);
        let (rotation, scale, has_shear) = decompose(linear);
        Self { translation: matrix.w_axis.truncate(), rotation, scale, sheared: has_shear.then_some(linear) }
    }

    pub fn matrix(&self) -> DMat4 {
        let plain = || DMat3::from_quat(self.rotation) * DMat3::from_diagonal(self.scale);
        let mut matrix = DMat4::from_mat3(self.sheared.unwrap_or_else(plain));
        matrix.w_axis = self.translation.extend(1.0);
        matrix
    }

    /// The transform that applies `inner` first. Where it can, it keeps the signs of scales, and the rotation of a
    /// transform whose scale is zero. Decomposing a matrix loses both.
    pub fn then(&self, inner: &Self) -> Self {
        let commutes = inner.rotation == DQuat::IDENTITY || self.scale == DVec3::splat(self.scale.x);
        if !commutes || self.sheared.is_some() || inner.sheared.is_some() {
            return Self::from_matrix(self.matrix() * inner.matrix());
        }
        let translation = self.translation + self.rotation * (self.scale * inner.translation);
        let rotation = (self.rotation * inner.rotation).normalize();
        Self { translation, rotation, scale: self.scale * inner.scale, sheared: None }
    }

    pub fn transform(&self) -> Transform {
        Transform {
            translation: self.translation.as_vec3().into(),
            rotation: self.rotation.as_quat().into(),
            scale: self.scale.as_vec3().into(),
        }
    }
}

pub(super) fn unit_quaternion(numbers: [f64; 4]) -> DQuat {
    DQuat::from_vec4(glam::DVec4::from(numbers).normalize_or(glam::DVec4::W))
}
