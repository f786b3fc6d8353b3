//! Dual-quaternion skinning (Kavan et al., "Skinning with Dual Quaternions", 2007). `vertex.wgsl` has the same steps.
//!
//! A dual quaternion has no scale, so the joints' scales are blended linearly and applied first, as Maya does.

use glam::{Mat3, Mat4, Quat, Vec3, Vec4};

use super::ik::rotation_of;

/// A skinning matrix as a scale, and then a rigid motion.
#[derive(Clone, Copy, Default)]
pub(super) struct DualQuaternion {
    real: Vec4,
    dual: Vec4,
    scale: Vec3,
}

impl DualQuaternion {
    pub fn of(matrix: &Mat4) -> Self {
        let linear = Mat3::from_mat4(*matrix);
        let mirror = Vec3::new(linear.determinant().signum(), 1.0, 1.0);
        let scale = Vec3::new(linear.x_axis.length(), linear.y_axis.length(), linear.z_axis.length()) * mirror;
        let real = rotation_of(linear * Mat3::from_diagonal(mirror));
        let dual = Quat::from_vec4(matrix.w_axis.with_w(0.0) * 0.5) * real;
        Self { real: real.into(), dual: dual.into(), scale }
    }

    /// Adds `other`, with the sign that is nearer to the sum so far.
    pub fn add(&mut self, other: &Self, weight: f32) {
        let signed = if self.real.dot(other.real) < 0.0 { -weight } else { weight };
        self.real += other.real * signed;
        self.dual += other.dual * signed;
        self.scale += other.scale * weight;
    }

    /// The matrix of a sum whose weights add up to `total`.
    pub fn to_matrix(self, total: f32) -> Mat4 {
        let [real, dual] = [self.real, self.dual].map(|part| Quat::from_vec4(part / self.real.length()));
        Mat4::from_scale_rotation_translation(self.scale / total, real, 2.0 * (dual * real.conjugate()).xyz())
    }
}
