//! Turns a scene's primitives into parts that a GPU can draw.

use std::borrow::Cow;
use std::ops::Range;

use maquette_scene::{
    Attribute, Blob, Bounds, Factor, Finding, Id, Material, Mesh, Primitive, Scene, Severity, Slot, Stream, Topology,
    UploadPlan, VertexLayout, generate_tangents, upload_plan,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::deltas::{DeltaPlaces, DeltaTable};
use super::packing::TAIL_BYTES;
use super::pooling::{self, Pool};
use super::splitting::split;

/// All that a pipeline needs to know of a part.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub layout: VertexLayout,
    pub topology: Topology,
    /// A strip's pipeline names its index format.
    pub strip_indices: Option<wgpu::IndexFormat>,
    pub pooled: bool,
    pub morphed: bool,
    pub more_joints: bool,
}

/// Buffers that are bound together. The numbers count through [`Geometry::vertex_runs`] and [`Geometry::index_runs`].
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
    /// The joint that its middle vertex follows most, which places it among blended draws.
    pub anchor_joint: u32,
    pub deltas: Option<Box<DeltaPlaces>>,
}

#[derive(Default)]
pub(crate) struct Geometry {
    pub shapes: Vec<Shape>,
    pub bindings: Vec<Binding>,
    pub parts: Vec<Part>,
    /// For each mesh, where its parts end.
    mesh_ends: Vec<usize>,
    pub vertex_runs: Vec<Blob>,
    pub index_runs: Vec<Blob>,
    pub deltas: DeltaTable,
    pub findings: Vec<Finding>,
}

/// A primitive with its bytes ready, on its way to becoming a part.
struct Staged<'a> {
    mesh: Id<Mesh>,
    index: usize,
    primitive: Cow<'a, Primitive>,
    plan: UploadPlan,
    buffers: Vec<Blob>,
    indices: Option<Stream>,
    was_split: bool,
}

impl Geometry {
    pub fn new(scene: &Scene, largest_buffer: u64) -> Self {
        let mut shown = vec![false; scene.meshes.len()];
        scene.nodes.iter().filter_map(|node| node.mesh).for_each(|mesh| shown[mesh.index()] = true);
        let meshes = scene.all::<Mesh>().filter(|(id, _)| shown[id.index()]);
        let primitives: Vec<_> =
            meshes.flat_map(|(id, mesh)| (0..mesh.primitives.len()).map(move |i| (id, i))).collect();
        let stage_all = || -> Vec<Staged> {
            primitives.par_iter().flat_map_iter(|&(mesh, index)| stage(scene, mesh, index, largest_buffer)).collect()
        };
        let (staged, _) = rayon::join(stage_all, || primitives.first().map(|&(mesh, _)| scene.primitive_bounds(mesh)));

        let small = staged.iter().filter(|staged| staged.is_small()).count();
        // A pool's largest buffer has 65535 vertices of the longest stride.
        let may_pool = small >= pooling::FEWEST_PRIMITIVES && largest_buffer > 1 << 27;
        let mut geometry = Self { mesh_ends: vec![0; scene.meshes.len()], ..Self::default() };
        let (mut shapes, mut pooled) = (FxHashMap::default(), Vec::new());
        for (number, staged) in staged.iter().enumerate() {
            let in_pool = may_pool && staged.is_small();
            let part = geometry.part(scene, staged, in_pool, &mut shapes);
            pooled.extend(in_pool.then_some((part.shape, staged.primitive.material, number)));
            geometry.parts.push(part);
            geometry.mesh_ends[staged.mesh.index()] = number + 1;
        }
        for mesh in 1..scene.meshes.len() {
            geometry.mesh_ends[mesh] = geometry.mesh_ends[mesh].max(geometry.mesh_ends[mesh - 1]);
        }
        // In the order of drawing, so that neighbours in a pool are drawn one after the other.
        pooled.sort_unstable();
        for alike in pooled.chunk_by(|a, b| a.0 == b.0) {
            geometry.pool(alike.iter().map(|&(.., number)| (number, &staged[number])));
        }
        if let Some(first) = staged.iter().find(|staged| staged.was_split) {
            let place = format!("meshes[{}].primitives[{}]", first.mesh.index(), first.index);
            let message =
                format!("is larger than the adapter's largest buffer, {largest_buffer} bytes; it is drawn in parts");
            geometry.findings.push(Finding::new(Severity::Warning, "MESH_SPLIT", place, message));
        }
        geometry
    }

    pub fn parts_of(&self, mesh: Id<Mesh>) -> Range<usize> {
        mesh.index().checked_sub(1).map_or(0, |before| self.mesh_ends[before])..self.mesh_ends[mesh.index()]
    }

    pub fn fits(&self, largest_buffer: u64) -> bool {
        self.vertex_runs.iter().chain(&self.index_runs).all(|run| fits(run, largest_buffer))
    }

    fn part(&mut self, scene: &Scene, staged: &Staged, pooled: bool, shapes: &mut FxHashMap<Shape, u32>) -> Part {
        let deltas = self.deltas.add(&staged.primitive);
        let index_format = staged.indices.as_ref().map(|indices| match indices.format().size() {
            2 => wgpu::IndexFormat::Uint16,
            _ => wgpu::IndexFormat::Uint32,
        });
        let is_strip = matches!(staged.plan.topology, Topology::LineStrip | Topology::TriangleStrip);
        let shape = Shape {
            layout: staged.plan.layout.clone(),
            topology: staged.plan.topology,
            strip_indices: index_format.filter(|_| is_strip),
            pooled,
            morphed: !staged.primitive.targets.is_empty(),
            more_joints: deltas.as_ref().is_some_and(|places| places.more_joints[1] > 0),
        };
        let shape = *shapes.entry(shape).or_insert_with_key(|shape| {
            self.shapes.push(shape.clone());
            self.shapes.len() as u32 - 1
        });
        let indices = staged.indices.as_ref().map(|indices| indices.bytes().clone()).zip(index_format);
        Part {
            primitive: staged.index as u32,
            shape,
            binding: if pooled { 0 } else { self.bind(staged.buffers.iter().cloned(), indices) },
            elements: 0..staged.element_count() as u32,
            member: None,
            bounds: scene.primitive_bounds(staged.mesh)[staged.index],
            anchor_joint: anchor_joint(&staged.primitive).unwrap_or(0),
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

    /// Takes parts of one shape, each with its number.
    fn pool<'a>(&mut self, alike: impl Iterator<Item = (usize, &'a Staged<'a>)>) {
        let mut alike = alike.peekable();
        while alike.peek().is_some() {
            let mut pool = Pool::default();
            while let Some((number, staged)) = alike.next_if(|(_, next)| pool.has_room(next.primitive.vertices.len())) {
                let (strides, vertices) = (&staged.plan.layout.strides, staged.primitive.vertices.len());
                let (member, elements) = pool.add(&staged.buffers, strides, vertices, staged.indices.as_ref());
                let part = &mut self.parts[number];
                (part.binding, part.member, part.elements) = (self.bindings.len() as u32, Some(member), elements);
            }
            let (vertices, indices) = pool.finish();
            self.bind(vertices, Some((indices, wgpu::IndexFormat::Uint16)));
        }
    }
}

impl<'a> Staged<'a> {
    fn new(mesh: Id<Mesh>, index: usize, primitive: Cow<'a, Primitive>, was_split: bool) -> Self {
        let plan = upload_plan(&primitive);
        let (buffers, indices) = (plan.vertex_buffers(&primitive), plan.indices(&primitive));
        Self { mesh, index, primitive, plan, buffers, indices, was_split }
    }

    fn element_count(&self) -> usize {
        self.indices.as_ref().map_or(self.primitive.vertices.len(), Stream::len)
    }

    /// A vertex's number changes in a pool, so what is looked up by it stays out. The pool adds one vertex buffer.
    fn is_small(&self) -> bool {
        self.plan.topology == Topology::Triangles
            && self.primitive.vertices.len() <= pooling::MOST_VERTICES
            && self.element_count() <= pooling::MOST_ELEMENTS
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

fn fits(run: &Blob, largest_buffer: u64) -> bool {
    run.len() as u64 + 2 * TAIL_BYTES <= largest_buffer
}

fn stage(scene: &Scene, mesh: Id<Mesh>, index: usize, largest_buffer: u64) -> Vec<Staged<'_>> {
    let stored = &scene[mesh].primitives[index];
    if stored.element_count() == 0 {
        return Vec::new();
    }
    let materials = stored.material.into_iter().chain(stored.variants.iter().map(|&(_, material)| material));
    let uv_set = materials.into_iter().find_map(|material| tangent_uv_set(&scene[material]));
    let with_tangents = uv_set.and_then(|uv_set| generate_tangents(stored, uv_set));
    let whole = Staged::new(mesh, index, with_tangents.map_or(Cow::Borrowed(stored), Cow::Owned), false);
    if whole.buffers.iter().chain(whole.indices.as_ref().map(Stream::bytes)).all(|run| fits(run, largest_buffer)) {
        return if whole.element_count() == 0 { Vec::new() } else { vec![whole] };
    }
    let vertex_bytes: usize = whole.plan.layout.strides.iter().sum();
    let parts = split(&whole.primitive, (largest_buffer - 2 * TAIL_BYTES) as usize / vertex_bytes.max(4));
    parts.into_iter().map(|part| Staged::new(mesh, index, Cow::Owned(part), true)).collect()
}

/// The texture coordinates that the material's tangents follow, if it needs tangents.
fn tangent_uv_set(material: &Material) -> Option<u8> {
    let mapped =
        [Slot::Normal, Slot::ClearcoatNormal, Slot::Anisotropy].into_iter().find_map(|slot| material.texture(slot));
    mapped.map(|texture| texture.uv_set).or((material.scalar(Factor::Anisotropy) > 0.0).then_some(0))
}
