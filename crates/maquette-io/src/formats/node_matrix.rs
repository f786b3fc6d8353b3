//! Gives a node a transform that a file states as a matrix.

use glam::{DMat3, DMat4, DQuat, DVec3};
use maquette_scene::{Node, Transform};

/// The rotation and the scale of `linear`, and whether it also has shear, which they cannot express.
pub(crate) fn decompose(linear: DMat3) -> (DQuat, DVec3, bool) {
    let mut scale = DVec3::new(linear.x_axis.length(), linear.y_axis.length(), linear.z_axis.length());
    scale.x *= if linear.determinant() < 0.0 { -1.0 } else { 1.0 };
    let mut axes = [0, 1, 2].map(|axis| Some(linear.col(axis) / scale[axis]).filter(|unit| unit.is_finite()));
    // An axis with zero scale can be any direction that completes the orthonormal basis.
    for axis in 0..3 {
        let (next, last) = (axes[(axis + 1) % 3], axes[(axis + 2) % 3]);
        let any = next.or(last).map_or(DVec3::AXES[axis], |other| other.any_orthogonal_vector());
        axes[axis].get_or_insert(next.zip(last).map_or(any, |(next, last)| next.cross(last)).normalize_or(DVec3::X));
    }
    let [x, y, z] = axes.map(Option::unwrap_or_default);
    let rotation = DQuat::from_mat3(&DMat3::from_cols(x, y, z)).normalize();
    let rotation = if rotation.is_finite() { rotation } else { DQuat::IDENTITY };
    let rebuilt = DMat3::from_quat(rotation) * DMat3::from_diagonal(scale);
    (rotation, scale, (0..3).any(|axis| rebuilt.col(axis).distance(linear.col(axis)) > 1e-5 * scale[axis].abs()))
}

/// Gives `node` the rotation and the scale of `matrix`. If it has shear, the node also keeps the matrix itself.
pub(crate) fn set_matrix(node: &mut Node, matrix: &DMat4) {
    let linear = DMat3::from_mat4(*matrix);
    let (rotation, scale, has_shear) = decompose(linear);
    node.transform = Transform { rotation: rotation.as_quat().into(), scale: scale.as_vec3().into(), ..node.transform };
    if has_shear {
        let mut affine = DMat4::from_mat3(linear);
        affine.w_axis = matrix.w_axis.truncate().extend(1.0);
        node.matrix = Some(Box::new(affine.as_mat4().to_cols_array_2d()));
    }
}
