//! Meshes and their primitives.

use std::borrow::Cow;

use glam::{Mat4, Vec3};

use crate::{Attribute, Id, Material, Matrix, Metadata, Stream, Variant, Vertices};

/// A mesh, which any number of nodes can instantiate.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Mesh {
    /// Its name in the file.
    pub name: Option<String>,
    /// Its primitives, typically one for each material.
    pub primitives: Vec<Primitive>,
    /// Its morph targets. In a [`Scene`](crate::Scene), each primitive has deltas for every one, or for none.
    pub targets: Vec<MorphTarget>,
    /// Its extras and unknown extensions.
    pub metadata: Metadata,
    /// Its index in the [`GltfSource`](crate::GltfSource), if the scene has one and it came from there.
    pub file_index: Option<u32>,
}

impl Mesh {
    /// A mesh with no name and no morph targets.
    pub fn new(primitives: impl IntoIterator<Item = Primitive>) -> Self {
        Self { primitives: primitives.into_iter().collect(), ..Self::default() }
    }
}

/// One of a mesh's morph targets. Its deltas are in [`Primitive::targets`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MorphTarget {
    /// Its name in the file.
    pub name: Option<String>,
    /// The default weight, which a node or a clip can override.
    pub weight: f32,
}

/// The primitive topology.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs, reason = "these are glTF's seven modes, in its order")]
pub enum Topology {
    Points,
    Lines,
    LineLoop,
    LineStrip,
    #[default]
    Triangles,
    TriangleStrip,
    TriangleFan,
}

impl Topology {
    /// Whether it makes triangles, and not points or lines.
    pub fn has_triangles(self) -> bool {
        self >= Self::Triangles
    }
}

/// A part of a mesh that is drawn with one material.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Primitive {
    /// The primitive topology.
    pub topology: Topology,
    /// Its vertices, which other primitives may share. In a [`Scene`](crate::Scene) they have positions.
    pub vertices: Vertices,
    /// The index buffer, of packed unsigned integers. In a [`Scene`](crate::Scene), every index is in range and none is
    /// a primitive restart value.
    pub indices: Option<Stream>,
    /// Its material, or `None` for glTF's default one.
    pub material: Option<Id<Material>>,
    /// The attribute deltas of each of [`Mesh::targets`].
    pub targets: Vec<Vertices>,
    /// The material that replaces `material` under each variant.
    pub variants: Vec<(Id<Variant>, Id<Material>)>,
    /// Its extras and unknown extensions.
    pub metadata: Metadata,
    /// Its index in its mesh in the [`GltfSource`](crate::GltfSource), if the scene has one and it came from there.
    pub file_index: Option<u32>,
}

impl Primitive {
    /// A list of triangles with the default material.
    pub fn new(vertices: Vertices, indices: Option<Stream>) -> Self {
        Self { vertices, indices, ..Self::default() }
    }

    /// Its positions.
    pub fn positions(&self) -> Option<&Stream> {
        self.vertices.get(&Attribute::Position)
    }

    /// The number of indices, or of vertices if it has none.
    pub fn element_count(&self) -> usize {
        self.indices.as_ref().map_or(self.vertices.len(), Stream::len)
    }

    /// The number of triangles, including degenerate ones.
    pub fn triangle_count(&self) -> usize {
        match self.topology {
            Topology::Triangles => self.element_count() / 3,
            Topology::TriangleStrip | Topology::TriangleFan => self.element_count().saturating_sub(2),
            _ => 0,
        }
    }

    /// Its indices, or 0, 1, 2 and so on if it has none.
    pub fn elements(&self) -> Cow<'_, [u32]> {
        self.indices.as_ref().map_or_else(|| (0..self.vertices.len() as u32).collect(), Stream::integers)
    }

    /// The vertices of each triangle, counter-clockwise from the front, whatever the topology.
    pub fn triangles(&self) -> Cow<'_, [[u32; 3]]> {
        let each = 0..self.triangle_count();
        match (self.topology, self.elements()) {
            (Topology::Triangles, Cow::Borrowed(list)) => Cow::Borrowed(list.as_chunks().0),
            (Topology::Triangles, list) => Cow::Owned(list.as_chunks().0.to_vec()),
            // glTF 2.0, 3.7.2.1: every other triangle of a strip swaps its last two vertices.
            (Topology::TriangleStrip, v) => each.map(|i| [v[i], v[i + 1 + i % 2], v[i + 2 - i % 2]]).collect(),
            (_, v) => each.map(|i| [v[i + 1], v[i + 2], v[0]]).collect(),
        }
    }

    /// The material to draw with under `variant`.
    pub fn material_for(&self, variant: Option<Id<Variant>>) -> Option<Id<Material>> {
        let mapped = self.variants.iter().find(|(listed, _)| Some(*listed) == variant);
        mapped.map(|(_, material)| *material).or(self.material)
    }
}

/// An axis-aligned bounding box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The minimum corner.
    pub min: [f32; 3],
    /// The maximum corner.
    pub max: [f32; 3],
}

impl Bounds {
    /// The empty box.
    pub const EMPTY: Self = Self { min: [f32::INFINITY; 3], max: [f32::NEG_INFINITY; 3] };

    /// The bounding box of the finite points in `points`.
    pub fn of_stream(points: &Stream) -> Self {
        let mut bounds = Self::EMPTY;
        let mut distinct = if points.stride() == 0 { points.slice(0, 1) } else { None };
        if let Some((_, values)) = points.sparse().filter(|(_, values)| values.len() < points.len()) {
            bounds.include([0.0; 3]);
            distinct = Some(values.clone());
        }
        distinct.as_ref().unwrap_or(points).for_each(|point| bounds.include(point));
        bounds
    }

    /// Extends the box to contain `point`, if that is finite.
    #[inline]
    pub fn include(&mut self, point: [f32; 3]) {
        if Vec3::from(point).is_finite() {
            *self = self.union(Self { min: point, max: point });
        }
    }

    /// The smallest box that contains both.
    #[inline]
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: Vec3::from(self.min).min(other.min.into()).into(),
            max: Vec3::from(self.max).max(other.max.into()).into(),
        }
    }

    /// Whether the box is empty.
    pub fn is_empty(&self) -> bool {
        self.min[0] > self.max[0]
    }

    /// The centre of the box.
    pub fn center(&self) -> [f32; 3] {
        std::array::from_fn(|axis| self.min[axis].midpoint(self.max[axis]))
    }

    /// The size of the box along each axis.
    pub fn size(&self) -> [f32; 3] {
        std::array::from_fn(|axis| (self.max[axis] - self.min[axis]).max(0.0))
    }

    /// The bounding box of this box after it is transformed by `matrix`.
    #[inline]
    #[must_use]
    pub fn transformed(&self, matrix: &Matrix) -> Self {
        if self.is_empty() {
            return *self;
        }
        let (matrix, half) = (Mat4::from_cols_array_2d(matrix), Vec3::from(self.size()) * 0.5);
        let center = matrix.transform_point3(self.center().into());
        let reach = matrix.abs().transform_vector3(half);
        Self { min: (center - reach).into(), max: (center + reach).into() }
    }
}
