//! Builds a primitive from some faces of a geometry. A point becomes one vertex for each set of values that it has.

use maquette_scene::{
    Attribute, Blob, Component, Error, Format, Primitive, Stream, Topology, Vertices, generate_morph_normals,
};

use super::geometry::Geometry;
use super::primvars::{Corner, Domain, Primvar};
use super::skin::InfluenceSet;
use crate::formats::mesh::polygon::Triangulator;
use crate::formats::mesh::vertices::{allocate, color_stream, gather, index_stream, normal_stream, unit};
use crate::limits::Budget;

/// A corner is compared with at most this many vertices of its point, so that a huge fan takes no quadratic time.
const MOST_COMPARED: usize = 16;

/// The primvars that a material needs.
#[derive(Default)]
pub(super) struct Shading<'s> {
    /// One that is missing is written as zeros, so that the later ones keep their numbers.
    pub uv_sets: Vec<Option<Primvar<'s>>>,
    pub colors: Option<Primvar<'s>>,
    pub opacities: Option<Primvar<'s>>,
}

pub(super) struct Builder<'a> {
    geometry: &'a Geometry<'a>,
    influences: &'a [InfluenceSet],
    /// The offset of each point in each morph target.
    targets: &'a [Vec<[f32; 3]>],
    budget: &'a Budget,
    /// The latest vertex of each point plus one, or zero. It is all zero between primitives.
    latest: Vec<u32>,
}

impl<'a> Builder<'a> {
    pub fn new(
        geometry: &'a Geometry<'a>,
        influences: &'a [InfluenceSet],
        targets: &'a [Vec<[f32; 3]>],
        budget: &'a Budget,
    ) -> Result<Self, Error> {
        Ok(Self { geometry, influences, targets, budget, latest: allocate(geometry.points.len(), budget)? })
    }

    /// `None` if the faces have too few corners to draw.
    pub fn build(&mut self, faces: &[u32], shading: &Shading) -> Result<Option<Primitive>, Error> {
        let (corners, indices) = self.split(faces, shading)?;
        if indices.is_empty() {
            return Ok(None);
        }
        let (geometry, budget) = (self.geometry, self.budget);
        let positions = gather(&corners, budget, |corner| geometry.points[corner.point as usize])?;
        let mut vertices = Vertices::new();
        if let Some(normals) = &geometry.normals {
            let normals = gather(&corners, budget, |&corner| unit(normals.get(corner)))?;
            let triangles = if geometry.topology == Topology::Triangles { &indices[..] } else { &[] };
            normal_stream(normals, &positions, triangles)
                .into_iter()
                .for_each(|stream| vertices.insert(Attribute::Normal, stream));
        }
        vertices.insert(Attribute::Position, Stream::from_floats(positions));
        for (set, uvs) in (0..).zip(&shading.uv_sets) {
            let uvs = gather(&corners, budget, |&corner| {
                let [s, t] = uvs.as_ref().map_or([0.0; 2], |uvs| uvs.get(corner));
                [s, 1.0 - t]
            })?;
            vertices.insert(Attribute::TexCoord(set), Stream::from_floats(uvs));
        }
        if shading.colors.is_some() || shading.opacities.is_some() {
            let colors = gather(&corners, budget, |&corner| {
                let [red, green, blue] = shading.colors.as_ref().map_or([1.0; 3], |colors| colors.get(corner));
                let [alpha] = shading.opacities.as_ref().map_or([1.0], |opacities| opacities.get(corner));
                [red, green, blue, alpha].map(|part| (part * 65535.0 + 0.5) as u16)
            })?;
            vertices.insert(Attribute::Color(0), color_stream(colors));
        }
        for (set, InfluenceSet { joints, weights }) in (0..).zip(self.influences) {
            let joints = Blob::from_values(gather(&corners, budget, |corner| joints[corner.point as usize])?);
            let weights = gather(&corners, budget, |corner| weights[corner.point as usize])?;
            vertices.insert(Attribute::Joints(set), Stream::packed(joints, Format::new(Component::U16, 4)));
            vertices.insert(Attribute::Weights(set), Stream::from_floats(weights));
        }
        let indices = (geometry.topology != Topology::Points).then(|| index_stream(indices, corners.len()));
        let mut primitive = Primitive::new(vertices, indices);
        primitive.topology = geometry.topology;
        for offsets in self.targets {
            // The second charge is for the target's normals.
            let offsets = gather(&corners, budget, |corner| offsets[corner.point as usize])?;
            budget.spend(512 + size_of_val(&offsets[..]) as u64)?;
            primitive.targets.push(Vertices::new().with(Attribute::Position, Stream::from_floats(offsets)));
        }
        generate_morph_normals(&mut primitive);
        Ok(Some(primitive))
    }

    /// A corner for each vertex, and the vertices of each triangle, line or point.
    fn split(&mut self, faces: &[u32], shading: &Shading) -> Result<(Vec<Corner>, Vec<u32>), Error> {
        let geometry = self.geometry;
        let primvars = shading.uv_sets.iter().chain([&geometry.normals, &shading.colors, &shading.opacities]).flatten();
        let splitting =
            Vec::from_iter(primvars.filter(|primvar| matches!(primvar.domain, Domain::Face | Domain::Corner)));
        let corner_count: usize = faces.iter().map(|&face| geometry.corners_of(face).len()).sum();
        self.budget.spend(28 * corner_count as u64)?;
        let (mut vertices, mut earlier, mut indices) = (Vec::<Corner>::new(), Vec::<u32>::new(), Vec::new());
        let (mut triangulator, mut outline) = (Triangulator::default(), Vec::new());
        let fewest = match geometry.topology {
            Topology::Points => 1,
            Topology::Lines => 2,
            _ => 3,
        };
        for &face in faces.iter().filter(|&&face| geometry.corners_of(face).len() >= fewest) {
            outline.clear();
            for corner in geometry.corners_of(face).map(|corner| geometry.corner(face, corner)) {
                let latest = &mut self.latest[corner.point as usize];
                let candidates =
                    std::iter::successors(latest.checked_sub(1), |&vertex| earlier[vertex as usize].checked_sub(1));
                let is_alike =
                    |&vertex: &u32| splitting.iter().all(|of| of.at(vertices[vertex as usize]) == of.at(corner));
                let known = candidates.take(MOST_COMPARED).find(is_alike);
                outline.push(known.unwrap_or_else(|| {
                    vertices.push(corner);
                    earlier.push(std::mem::replace(latest, vertices.len() as u32));
                    *latest - 1
                }));
            }
            match geometry.topology {
                Topology::Points => indices.extend(&outline),
                Topology::Lines => {
                    outline.extend(geometry.is_closed.then_some(outline[0]));
                    indices.extend(outline.windows(2).flatten());
                }
                _ => {
                    if geometry.is_left_handed {
                        outline[1..].reverse();
                    }
                    let position = |at: usize| geometry.points[vertices[outline[at] as usize].point as usize];
                    triangulator
                        .split(outline.len(), position, |triangle| indices.extend(triangle.map(|at| outline[at])));
                }
            }
        }
        vertices.iter().for_each(|corner| self.latest[corner.point as usize] = 0);
        Ok((vertices, indices))
    }
}
