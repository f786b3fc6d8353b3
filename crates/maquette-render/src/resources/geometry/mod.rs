//! Turns a scene's primitives into parts that a GPU can draw, with their vertex and index data.

pub(crate) mod convexity;
pub(crate) mod deltas;
pub(crate) mod packing;
mod pooling;
mod splitting;

use std::borrow::Cow;
use std::ops::Range;

use maquette_scene::{
    Attribute, Blob, Bounds, Factor, Finding, Id, Material, Mesh, Primitive, Scene, Severity, Slot, Stream, Topology,
    UploadPlan, codes, cold_path, generate_tangents, parallel, upload_plan,
};
use rustc_hash::FxHashMap;

use crate::pipeline::keys::VertexShape;
use deltas::{DeltaOffsets, DeltaTable};
use packing::max_run_bytes;
use pooling::Pool;
use splitting::split;

/// Buffers that are bound together. The numbers are indices into [`Geometry::vertex_runs`] and
/// [`Geometry::index_runs`].
#[derive(Clone, Default)]
pub(crate) struct Binding {
    pub vertex_runs: Range<usize>,
    pub indices: Option<(usize, wgpu::IndexFormat)>,
}

/// A primitive, or a piece of one that was too large.
pub(crate) struct Part {
    pub primitive: u32,
    pub shape: u32,
    pub binding: u32,
    pub elements: Range<u32>,
    /// Its number in its pool, if it is in one.
    pub member: Option<u32>,
    pub bounds: Bounds,
    /// The joint with the greatest weight at its middle vertex, which gives its depth when blended draws are sorted.
    pub anchor_joint: u32,
    pub deltas: Option<Box<DeltaOffsets>>,
}

#[derive(Default)]
pub(crate) struct Geometry {
    pub shapes: Vec<VertexShape>,
    pub bindings: Vec<Binding>,
    pub parts: Vec<Part>,
    /// For each mesh, where its parts end.
    mesh_ends: Vec<usize>,
    pub vertex_runs: Vec<Blob>,
    pub index_runs: Vec<Blob>,
    pub deltas: DeltaTable,
    pub findings: Vec<Finding>,
}

/// A primitive whose vertices and indices are in formats that a GPU can fetch.
struct Repacked<'a> {
    mesh: Id<Mesh>,
    index: usize,
    primitive: Cow<'a, Primitive>,
    plan: UploadPlan,
    buffers: Vec<Blob>,
    indices: Option<Stream>,
    was_split: bool,
}

impl Geometry {
    pub fn new(scene: &Scene, max_buffer_size: u64) -> Self {
        let mut shown = vec![false; scene.meshes.len()];
        scene.nodes.iter().filter_map(|node| node.mesh).for_each(|mesh| shown[mesh.index()] = true);
        let meshes = scene.all::<Mesh>().filter(|(id, _)| shown[id.index()]);
        let primitives: Vec<_> =
            meshes.flat_map(|(id, mesh)| (0..mesh.primitives.len()).map(move |i| (id, i))).collect();
        let repack_one = |number: usize| repack(scene, primitives[number].0, primitives[number].1, max_buffer_size);
        // The first call of `primitive_bounds` computes those of all meshes.
        let bounds = || primitives.first().map(|&(mesh, _)| scene.primitive_bounds(mesh));
        let (repacked, _) = parallel::join(|| parallel::map(primitives.len(), 1, repack_one), bounds);
        let repacked: Vec<&Repacked> = repacked.iter().flatten().collect();

        let small = repacked.iter().filter(|repacked| repacked.is_small()).count();
        // A pool's largest buffer has 65535 vertices of the longest stride.
        let may_pool = small >= pooling::MIN_PRIMITIVES && max_buffer_size > 1 << 27;
        let mut geometry = Self { mesh_ends: vec![0; scene.meshes.len()], ..Self::default() };
        let (mut shapes, mut pooled) = (FxHashMap::default(), Vec::new());
        for (number, repacked) in repacked.iter().enumerate() {
            let in_pool = may_pool && repacked.is_small();
            let part = geometry.part(scene, repacked, in_pool, &mut shapes);
            pooled.extend(in_pool.then_some((part.shape, repacked.primitive.material, number)));
            geometry.parts.push(part);
            geometry.mesh_ends[repacked.mesh.index()] = number + 1;
        }
        for mesh in 1..scene.meshes.len() {
            geometry.mesh_ends[mesh] = geometry.mesh_ends[mesh].max(geometry.mesh_ends[mesh - 1]);
        }
        // In the order of drawing, so that neighbours in a pool are drawn one after the other.
        pooled.sort_unstable();
        for alike in pooled.chunk_by(|a, b| a.0 == b.0) {
            geometry.pool(alike.iter().map(|&(.., number)| (number, repacked[number])));
        }
        if let Some(first) = repacked.iter().find(|repacked| repacked.was_split) {
            let place = format!("meshes[{}].primitives[{}]", first.mesh.index(), first.index);
            let message =
                format!("is larger than the adapter's largest buffer, {max_buffer_size} bytes; it is drawn in parts");
            geometry.findings.push(Finding::new(Severity::Warning, codes::MESH_SPLIT, place, message));
        }
        geometry
    }

    pub fn parts_of(&self, mesh: Id<Mesh>) -> Range<usize> {
        mesh.index().checked_sub(1).map_or(0, |before| self.mesh_ends[before])..self.mesh_ends[mesh.index()]
    }

    pub fn fits(&self, max_buffer_size: u64) -> bool {
        self.vertex_runs.iter().chain(&self.index_runs).all(|run| fits(run, max_buffer_size))
    }

    fn part(
        &mut self,
        scene: &Scene,
        repacked: &Repacked,
        pooled: bool,
        shapes: &mut FxHashMap<VertexShape, u32>,
    ) -> Part {
        let deltas = self.deltas.add(&repacked.primitive);
        let index_format = repacked.indices.as_ref().map(|indices| match indices.format().size() {
            2 => wgpu::IndexFormat::Uint16,
            _ => wgpu::IndexFormat::Uint32,
        });
        let is_strip = matches!(repacked.plan.topology, Topology::LineStrip | Topology::TriangleStrip);
        let shape = VertexShape {
            layout: repacked.plan.layout.clone(),
            topology: repacked.plan.topology,
            strip_indices: index_format.filter(|_| is_strip),
            pooled,
            morphed: !repacked.primitive.targets.is_empty(),
            sparse_morphs: deltas.as_ref().is_some_and(|offsets| offsets.has_sparse_target()),
            morphs_paint: deltas.as_ref().is_some_and(|offsets| !offsets.paints.is_empty()),
            more_joints: deltas.as_ref().is_some_and(|offsets| offsets.more_joints[1] > 0),
        };
        let shape = *shapes.entry(shape).or_insert_with_key(|shape| {
            self.shapes.push(shape.clone());
            self.shapes.len() as u32 - 1
        });
        let indices = repacked.indices.as_ref().map(|indices| indices.bytes().clone()).zip(index_format);
        Part {
            primitive: repacked.index as u32,
            shape,
            binding: if pooled { 0 } else { self.bind(repacked.buffers.iter().cloned(), indices) },
            elements: 0..repacked.element_count() as u32,
            member: None,
            bounds: scene.primitive_bounds(repacked.mesh)[repacked.index],
            anchor_joint: anchor_joint(&repacked.primitive).unwrap_or(0),
            deltas,
        }
    }

    fn bind(&mut self, vertices: impl IntoIterator<Item = Blob>, indices: Option<(Blob, wgpu::IndexFormat)>) -> u32 {
        let first = self.vertex_runs.len();
        self.vertex_runs.extend(vertices);
        let indices = indices.map(|(bytes, format)| {
            self.index_runs.push(bytes);
            (self.index_runs.len() - 1, format)
        });
        self.bindings.push(Binding { vertex_runs: first..self.vertex_runs.len(), indices });
        self.bindings.len() as u32 - 1
    }

    /// Merges parts of one vertex shape into pools. Each comes with its index in `parts`.
    fn pool<'a>(&mut self, alike: impl Iterator<Item = (usize, &'a Repacked<'a>)>) {
        let mut alike = alike.peekable();
        while alike.peek().is_some() {
            let mut pool = Pool::default();
            while let Some((number, repacked)) = alike.next_if(|(_, next)| pool.has_room(next.primitive.vertices.len()))
            {
                let (strides, vertices) = (&repacked.plan.layout.strides, repacked.primitive.vertices.len());
                let (member, elements) = pool.add(&repacked.buffers, strides, vertices, repacked.indices.as_ref());
                let part = &mut self.parts[number];
                (part.binding, part.member, part.elements) = (self.bindings.len() as u32, Some(member), elements);
            }
            let (vertices, indices) = pool.finish();
            self.bind(vertices, Some((indices, wgpu::IndexFormat::Uint16)));
        }
    }
}

impl<'a> Repacked<'a> {
    fn new(mesh: Id<Mesh>, index: usize, primitive: Cow<'a, Primitive>, was_split: bool) -> Self {
        let plan = upload_plan(&primitive);
        let (buffers, indices) = (plan.vertex_buffers(&primitive), plan.indices(&primitive));
        Self { mesh, index, primitive, plan, buffers, indices, was_split }
    }

    fn element_count(&self) -> usize {
        self.indices.as_ref().map_or(self.primitive.vertices.len(), Stream::len)
    }

    /// Whether it may go into a pool. Pooling renumbers vertices, so a primitive with data that is looked up by vertex
    /// index may not. Pooling also takes one more vertex buffer slot.
    fn is_small(&self) -> bool {
        self.plan.topology == Topology::Triangles
            && self.primitive.vertices.len() <= pooling::MAX_VERTICES
            && self.element_count() <= pooling::MAX_ELEMENTS
            && self.primitive.targets.is_empty()
            && self.primitive.vertices.get(&Attribute::Joints(1)).is_none()
            && self.buffers.len() < 7
    }
}

fn anchor_joint(primitive: &Primitive) -> Option<u32> {
    let (joints, weights) =
        (primitive.vertices.get(&Attribute::Joints(0))?, primitive.vertices.get(&Attribute::Weights(0))?);
    let middle = primitive.element_count() / 2;
    let vertex =
        primitive.indices.as_ref().map_or(middle, |indices| indices.get::<1>(middle)[0] as usize).min(joints.len() - 1);
    Some(joints.get::<4>(vertex)[glam::Vec4::from(weights.get::<4>(vertex)).max_position()] as u32)
}

fn fits(run: &Blob, max_buffer_size: u64) -> bool {
    run.len() as u64 <= max_run_bytes(max_buffer_size)
}

fn repack(scene: &Scene, mesh: Id<Mesh>, index: usize, max_buffer_size: u64) -> Vec<Repacked<'_>> {
    let stored = &scene[mesh].primitives[index];
    if stored.element_count() == 0 {
        return Vec::new();
    }
    let materials = stored.material.into_iter().chain(stored.variants.iter().map(|&(_, material)| material));
    let uv_set = materials.into_iter().find_map(|material| tangent_uv_set(&scene[material]));
    let with_tangents = uv_set.and_then(|uv_set| generate_tangents(stored, uv_set));
    let whole = Repacked::new(mesh, index, with_tangents.map_or(Cow::Borrowed(stored), Cow::Owned), false);
    if whole.buffers.iter().chain(whole.indices.as_ref().map(Stream::bytes)).all(|run| fits(run, max_buffer_size)) {
        return if whole.element_count() == 0 { Vec::new() } else { vec![whole] };
    }
    let vertex_bytes: usize = whole.plan.layout.strides.iter().sum();
    let parts = cold_path(|| split(&whole.primitive, max_run_bytes(max_buffer_size) as usize / vertex_bytes.max(4)));
    parts.into_iter().map(|part| Repacked::new(mesh, index, Cow::Owned(part), true)).collect()
}

/// The texture coordinates that the material's tangents follow, if it needs tangents.
pub(crate) fn tangent_uv_set(material: &Material) -> Option<u8> {
    let mapped =
        [Slot::Normal, Slot::ClearcoatNormal, Slot::Anisotropy].into_iter().find_map(|slot| material.texture(slot));
    mapped.map(|texture| texture.uv_set).or((material.scalar(Factor::Anisotropy) > 0.0).then_some(0))
}
