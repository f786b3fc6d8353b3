//! Poses the vertices of a part, and encodes them as the shader's `varyings_at` reads them.

use std::borrow::Cow;

use glam::{Mat3A, Mat4, Vec3A, Vec4};
use maquette_scene::{Attribute, Primitive};

use super::materials::Look;
use super::parts::{Part, Parts};

/// The vertices of one part, in the world or in the space of a shared shape.
pub(super) struct Posed {
    pub positions: Vec<Vec3A>,
    /// They are wound counter-clockwise as seen from the front.
    pub triangles: Vec<[u32; 3]>,
    /// `stride` texels for each vertex.
    pub texels: Vec<[u32; 4]>,
    pub stride: usize,
}

impl Posed {
    /// `primitive` is the part's own, or that with tangents added. `placed` is the transform of a rigid part.
    pub fn of(parts: &Parts, part: &Part, primitive: &Primitive, look: &Look, placed: Option<Mat4>) -> Self {
        let (figure, node) = (&parts.figures[part.object.figure], part.object.node);
        let own = part.object.instance..part.object.instance + 1;
        let deformed = placed.is_none().then(|| figure.pose.posed_instances(node, primitive, own).next()).flatten();
        let stored = |attribute| primitive.vertices.get(&attribute);
        let (positions, normals, tangents, was_mirrored) = match deformed {
            Some(posed) => (
                Cow::Owned(posed.positions),
                posed.normals.map(Cow::Owned),
                posed.tangents.map(Cow::Owned),
                posed.mirrored,
            ),
            None => (
                stored(Attribute::Position).map(|stream| stream.floats::<3>()).unwrap_or_default(),
                stored(Attribute::Normal).map(|stream| stream.floats::<3>()),
                stored(Attribute::Tangent).map(|stream| stream.floats::<4>()),
                false,
            ),
        };
        let matrix = placed.unwrap_or_else(|| Mat4::from_cols_array_2d(&figure.transform));
        let linear = Mat3A::from_mat4(matrix);
        let linear =
            linear * linear.to_cols_array().iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs())).recip();
        let side = if linear.determinant() < 0.0 { -1.0 } else { 1.0 };
        let Mat3A { x_axis: x, y_axis: y, z_axis: z } = linear;
        let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y)) * side;

        let tangents = tangents.filter(|_| look.needs_tangents && normals.is_some());
        let uvs: Vec<_> = look.uv_sets.iter().map(|&set| figure.pose.posed_uvs(node, primitive, set)).collect();
        let colors = figure.pose.posed_colors(node, primitive);
        let stride = if uvs.len() > 2 { 4 } else { 3 };
        let mut texels = Vec::with_capacity(positions.len() * stride);
        for vertex in 0..positions.len() {
            let normal = normals
                .as_ref()
                .map_or(Vec3A::ZERO, |normals| (cofactors * Vec3A::from(normals[vertex])).normalize_or_zero());
            let tangent = tangents.as_ref().map_or(Vec4::ZERO, |tangents| {
                let tangent = Vec4::from(tangents[vertex]);
                (linear * Vec3A::from_vec4(tangent)).normalize_or_zero().extend(side * tangent.w.signum())
            });
            let two_sets = |first: usize| {
                let set = |set: usize| uvs.get(set).and_then(Option::as_ref).map_or([0.0; 2], |uvs| uvs[vertex]);
                bytemuck::cast([set(first), set(first + 1)])
            };
            let color = colors.as_ref().map_or(Vec4::ONE, |colors| colors[vertex].into());
            let shorts =
                [tangent * 0.5 + 0.5, color].map(|four| (four * 65534.0 + 0.5).to_array().map(|value| value as u16));
            let [x, y, z] = normal.to_array().map(f32::to_bits);
            texels.extend([[x, y, z, part.material as u32], two_sets(0), bytemuck::cast(shorts)]);
            texels.extend((stride == 4).then(|| two_sets(2)));
        }
        let is_mirrored = was_mirrored != (side < 0.0);
        Self {
            positions: positions.iter().map(|&position| matrix.transform_point3a(position.into())).collect(),
            triangles: primitive
                .triangles()
                .iter()
                .map(|&[a, b, c]| if is_mirrored { [a, c, b] } else { [a, b, c] })
                .collect(),
            texels,
            stride,
        }
    }
}
