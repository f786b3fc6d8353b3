//! Tangents as MikkTSpace makes them (Mikkelsen, "Simulation of Wrinkled Surfaces Revisited", 2008).

use bevy_mikktspace::{Geometry, TangentSpace};
use glam::Vec3;

use super::gather::Splitter;
use crate::{Attribute, Primitive, Stream, cold_path};

struct Corners<'a> {
    triangles: &'a [[u32; 3]],
    positions: &'a [[f32; 3]],
    normals: &'a [[f32; 3]],
    uvs: &'a [[f32; 2]],
    tangents: Vec<[f32; 4]>,
}

/// Replaces values that are not finite, because MikkTSpace sorts and compares its input.
fn finite_or_zero<const N: usize>(value: [f32; N]) -> [f32; N] {
    value.map(|number| if number.abs() < 1e18 { number } else { 0.0 })
}

impl Geometry for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.triangles.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        finite_or_zero(self.positions[self.triangles[face][corner] as usize])
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.normals[self.triangles[face][corner] as usize]
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        // In glTF, V points down the image, while the bitangent points up.
        let [u, v] = finite_or_zero(self.uvs[self.triangles[face][corner] as usize]);
        [u, -v]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        self.tangents[face * 3 + corner] = space.map_or([0.0; 4], |space| space.tangent_encoded());
    }
}

/// Whether `tangent` and the unit vector `normal` make a valid tangent frame.
fn is_usable([x, y, z, sign]: [f32; 4], normal: [f32; 3]) -> bool {
    let across = Vec3::new(x, y, z).cross(normal.into()).length_squared();
    across > 1e-6 && across.is_finite() && sign.abs() > 0.5
}

/// `primitive` with tangents for a normal map that reads the texture coordinates `uv_set`.
///
/// Usable tangents that it has are kept. A vertex is split, morph targets and all, only where its triangles need
/// different tangents. Returns `None` if there is nothing to do: all its tangents are usable, or it lacks
/// triangles, normals or those coordinates.
pub fn generate_tangents(primitive: &Primitive, uv_set: u8) -> Option<Primitive> {
    let vertices = &primitive.vertices;
    let uvs = vertices.get(&Attribute::TexCoord(uv_set)).filter(|_| primitive.triangle_count() > 0)?;
    let mut normals = Vec::with_capacity(vertices.len());
    vertices.get(&Attribute::Normal)?.for_each(|normal| normals.push(Vec3::from(normal).normalize_or(Vec3::Y).into()));
    let supplied = vertices.get(&Attribute::Tangent).map(Stream::floats::<4>);
    let kept = |vertex: usize| Some(supplied.as_ref()?[vertex]).filter(|&tangent| is_usable(tangent, normals[vertex]));
    if (0..vertices.len()).all(|vertex| kept(vertex).is_some()) {
        return None;
    }
    cold_path(|| make_tangents(primitive, &normals, uvs, kept))
}

fn make_tangents(
    primitive: &Primitive,
    normals: &[[f32; 3]],
    uvs: &Stream,
    kept: impl Fn(usize) -> Option<[f32; 4]>,
) -> Option<Primitive> {
    let (triangles, positions) = (primitive.triangles(), primitive.positions()?.floats());
    let tangents = vec![[0.0; 4]; triangles.len() * 3];
    let mut corners = Corners { triangles: &triangles, positions: &positions, normals, uvs: &uvs.floats(), tangents };
    bevy_mikktspace::generate_tangents(&mut corners).ok()?;

    let mut splitter = Splitter::new(normals.len());
    let assign = |(&vertex, &made): (&u32, &[f32; 4])| {
        let tangent = kept(vertex as usize).or(Some(made).filter(|&made| is_usable(made, normals[vertex as usize])));
        // A triangle that is degenerate in texture space uses the tangent that its neighbours give the vertex.
        tangent.map_or(vertex, |tangent| splitter.assign(vertex, tangent))
    };
    let indices = triangles.as_flattened().iter().zip(&corners.tangents).map(assign).collect();
    let any_across = |vertex: u32| Vec3::from(normals[vertex as usize]).any_orthonormal_vector().extend(1.0).into();
    let each = splitter.values.iter().zip(&splitter.sources);
    let tangents = each.map(|(tangent, &source)| tangent.unwrap_or_else(|| any_across(source))).collect();
    let mut result = splitter.apply(primitive, indices);
    result.vertices.insert(Attribute::Tangent, Stream::from_floats::<4>(tangents));
    Some(result)
}
