//! Converts polygons with per-corner attributes to indexed triangles.

use glam::{DVec3, Vec3};
use maquette_scene::{
    Attribute, Blob, Component, Error, Format, Primitive, Stream, Topology, Vertices, generate_morph_normals,
    generate_tangents, linear_from_srgb, weld,
};

use super::space::vector;
use crate::context::Context;

/// A range of the index buffer that has one material and one topology.
pub(super) struct Submesh {
    /// An index into the materials of the mesh's node.
    pub slot: usize,
    pub topology: Topology,
    pub first: usize,
    pub count: usize,
}

/// Triangulates the mesh. Returns indices of polygon corners, with triangles before lines and points, and the
/// submeshes.
fn join_corners(mesh: &ufbx::Mesh) -> (Vec<u32>, Vec<Submesh>) {
    let (mut corners, mut submeshes) = (Vec::with_capacity(mesh.num_triangles * 3), Vec::new());
    let mut scratch = vec![0; mesh.max_face_triangles * 3];
    let kinds = [
        (Topology::Triangles, mesh.num_triangles),
        (Topology::Lines, mesh.num_line_faces),
        (Topology::Points, mesh.num_point_faces),
    ];
    for (topology, _) in kinds.into_iter().filter(|(_, count)| *count > 0) {
        for part in &mesh.material_parts {
            let first = corners.len();
            for &face in part.face_indices.iter().map(|&face| &mesh.faces[face as usize]) {
                match (topology, face.num_indices) {
                    (Topology::Triangles, 3) | (Topology::Lines, 2) | (Topology::Points, 1) => {
                        corners.extend(face.index_begin..face.index_begin + face.num_indices);
                    }
                    (Topology::Triangles, 4..) => {
                        let count = mesh.triangulate_face(&mut scratch, face) as usize;
                        corners.extend(&scratch[..count * 3]);
                    }
                    _ => {}
                }
            }
            if corners.len() > first {
                submeshes.push(Submesh { slot: part.index as usize, topology, first, count: corners.len() - first });
            }
        }
    }
    (corners, submeshes)
}

/// Expands an indexed attribute to one value per polygon corner. Each entry of `values` is converted only once.
fn at_corners<T: Copy, U: Copy + Default>(values: &[T], indices: &[u32], convert: impl Fn(T) -> U) -> Vec<U> {
    let converted: Vec<U> = values.iter().map(|&value| convert(value)).collect();
    indices.iter().map(|&index| converted.get(index as usize).copied().unwrap_or_default()).collect()
}

fn directions(attribute: &ufbx::VertexVec3) -> Vec<Vec3> {
    at_corners(&attribute.values, &attribute.indices, |value| vector(value).normalize_or_zero().as_vec3())
}

fn finite(number: f64) -> f32 {
    Some(number as f32).filter(|number| number.is_finite()).unwrap_or(0.0)
}

/// Returns a unit normal per corner. A zero normal in the file is replaced by the face normal.
fn normals(mesh: &ufbx::Mesh) -> Vec<Vec3> {
    let mut normals = directions(&mesh.vertex_normal);
    normals.resize(mesh.num_indices, Vec3::ZERO);
    if normals.contains(&Vec3::ZERO) {
        for &face in &mesh.faces {
            let flat = vector(ufbx::get_weighted_face_normal(&mesh.vertex_position, face)).normalize_or(DVec3::Y);
            let own = &mut normals[face.index_begin as usize..][..face.num_indices as usize];
            own.iter_mut().filter(|normal| **normal == Vec3::ZERO).for_each(|normal| *normal = flat.as_vec3());
        }
    }
    normals
}

/// Returns the file's tangents with their handedness in `w`. FBX's binormal points along +V, which is up in the image,
/// and glTF's bitangent also points up, so flipping V for glTF does not change the sign.
fn tangents(set: &ufbx::UvSet, normals: &[Vec3]) -> Option<Vec<[f32; 4]>> {
    (set.vertex_tangent.exists && set.vertex_bitangent.exists).then_some(())?;
    let frames = directions(&set.vertex_tangent).into_iter().zip(directions(&set.vertex_bitangent)).zip(normals);
    let tangent = |((tangent, binormal), normal): ((Vec3, Vec3), &Vec3)| {
        tangent.extend(if normal.cross(tangent).dot(binormal) < 0.0 { -1.0 } else { 1.0 }).into()
    };
    Some(frames.map(tangent).collect())
}

/// The per-corner attributes: normals, tangents, texture coordinates and colours.
fn corner_attributes(mesh: &ufbx::Mesh, tangent_set: usize, has_srgb_colors: bool) -> Vertices {
    let (mut corners, normals) = (Vertices::new(), normals(mesh));
    if let Some(tangents) = mesh.uv_sets.get(tangent_set).and_then(|set| tangents(set, &normals)) {
        corners.insert(Attribute::Tangent, Stream::from_floats(tangents));
    }
    corners.insert(Attribute::Normal, Stream::from_floats::<3>(bytemuck::cast_vec(normals)));
    for (number, set) in (0..=u8::MAX).zip(&mesh.uv_sets) {
        let mut uvs =
            at_corners(&set.vertex_uv.values, &set.vertex_uv.indices, |uv| [finite(uv.x), finite(1.0 - uv.y)]);
        uvs.resize(mesh.num_indices, [0.0; 2]);
        corners.insert(Attribute::TexCoord(number), Stream::from_floats(uvs));
    }
    for (number, set) in (0..=u8::MAX).zip(mesh.color_sets.iter().filter(|set| set.vertex_color.exists)) {
        // Exporters that do not support vertex alpha write zero, so treat an all-zero alpha as opaque.
        let has_alpha = set.vertex_color.values.iter().any(|color| color.w > 0.0);
        let color = |c: ufbx::Vec4| {
            let [r, g, b] = [c.x, c.y, c.z].map(|part| if has_srgb_colors { linear_from_srgb(part) } else { part });
            [r, g, b, if has_alpha { c.w } else { 1.0 }].map(|part| finite(part).clamp(0.0, 1.0))
        };
        corners.insert(
            Attribute::Color(number),
            Stream::from_floats(at_corners(&set.vertex_color.values, &set.vertex_color.indices, color)),
        );
    }
    corners
}

/// Gathers the control points at the indices `chosen`. Every control point attribute is a multiple of 4 bytes in size.
fn spread(points: &Vertices, chosen: &[u32]) -> Vertices {
    let spread = |(attribute, stream): (&Attribute, &Stream)| {
        let (words, width) = (stream.bytes().as_chunks::<4>().0, stream.format().size() / 4);
        let mut copies = Vec::with_capacity(chosen.len() * width);
        for &point in chosen {
            copies.extend(words[point as usize * width..][..width].iter().map(|&word| u32::from_ne_bytes(word)));
        }
        (attribute.clone(), Stream::packed(Blob::from_values(copies), stream.format()))
    };
    points.iter().map(spread).collect()
}

/// Builds one vertex buffer and one index buffer for `mesh`, and returns them with the index range of each submesh.
///
/// `points` holds the positions, skin weights and morph targets of the control points. They are welded first, so that
/// welding the corners compares one control point index instead of all those attributes.
pub(super) fn build(
    mesh: &ufbx::Mesh,
    points: &Primitive,
    tangent_set: usize,
    has_srgb_colors: bool,
    context: &Context,
) -> Result<(Primitive, Vec<Submesh>), Error> {
    let sets = (mesh.uv_sets.len() + mesh.color_sets.len()) as u64;
    context.budget.spend(mesh.num_indices as u64 * (48 + 16 * sets))?;
    let (joined, submeshes) = join_corners(mesh);
    let points = weld(points);

    let (point_key, distinct) = (Attribute::Custom("_POINT".into()), points.elements());
    let corner_points: Vec<u32> = mesh.vertex_indices.iter().map(|&point| distinct[point as usize]).collect();
    let corner_points = Stream::packed(Blob::from_values(corner_points), Format::new(Component::U32, 1));
    let corners = corner_attributes(mesh, tangent_set, has_srgb_colors).with(point_key.clone(), corner_points);
    let joined = Stream::packed(Blob::from_values(joined), Format::new(Component::U32, 1));
    let mut whole = weld(&Primitive::new(corners, Some(joined)));

    let chosen = whole.vertices.remove(&point_key).map(|stream| stream.integers().into_owned()).unwrap_or_default();
    let point_bytes: usize = points.vertices.iter().map(|(_, stream)| stream.format().size()).sum();
    context.budget.spend(chosen.len() as u64 * (point_bytes + 24 * points.targets.len()) as u64)?;
    for (attribute, stream) in spread(&points.vertices, &chosen).iter() {
        whole.vertices.insert(attribute.clone(), stream.clone());
    }
    whole.targets = points.targets.iter().map(|target| spread(target, &chosen)).collect();

    // Generate normals and tangents from the triangles only, which come first in the index buffer.
    let triangles = submeshes.iter().filter(|submesh| submesh.topology == Topology::Triangles).map(|s| s.count).sum();
    let (all, mut surface) = (whole.elements().into_owned(), whole);
    surface.indices = surface.indices.and_then(|indices| indices.slice(0, triangles));
    if surface.vertices.get(&Attribute::Tangent).is_some() {
        surface = generate_tangents(&surface, tangent_set as u8).unwrap_or(surface);
    }
    generate_morph_normals(&mut surface);
    surface.indices = Some(Stream::from_indices([&surface.elements(), &all[triangles..]].concat()));
    Ok((surface, submeshes))
}
