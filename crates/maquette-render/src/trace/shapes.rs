//! The geometry of a traced picture, as one table of BVH nodes, triangles, vertices and instances.
//!
//! A rigid primitive that is placed many times is a *shared* shape, with a BVH in its own space. All other parts are
//! posed into the world and merged into one shape, whose BVH is refitted when they move. Where there are shared shapes,
//! a BVH of their instances and the merged shape lies on top.

use glam::{Mat4, Vec3A};
use maquette_scene::{
    Bounds, Bvh, Error, Id, Matrix, Mesh, Primitive, WideBvh, codes, generate_tangents, memory, parallel,
};
use rustc_hash::FxHashMap;

use super::materials::Look;
use super::parts::{Part, Parts};
use super::vertices::Posed;
use crate::device::gpu::{Gpu, whole_view};

/// The shader's `SHAPES_WIDTH`, and the sizes of its records.
const WIDTH: usize = 8192;
const NODE_TEXELS: u32 = 5;
const TRIANGLE_TEXELS: u32 = 3;
const INSTANCE_TEXELS: u32 = 7;
/// A second level slows every ray, so a scene has one only if that saves this many copies of triangles.
const MIN_SAVED_TRIANGLES: usize = 200_000;
const MIN_SAVED_BY_SHAPE: usize = 256;
const MAX_STACK: u32 = 128;
/// With more emissive triangles than this, paths find them well enough by chance.
const MAX_EMITTERS: usize = 1 << 20;

/// A primitive of a model with one material.
type ShapeKey = (usize, Id<Mesh>, usize, usize);

/// A triangle that emits light.
#[derive(Clone, Copy)]
pub(super) struct Emitter {
    pub triangle: u32,
    pub instance: u32,
    pub material: usize,
    pub area: f32,
}

pub(super) struct Uploaded {
    pub view: wgpu::TextureView,
    pub root: u32,
    /// The entries that a ray's stack needs.
    pub stack: u32,
    pub has_instances: bool,
    pub emitters: Vec<Emitter>,
}

/// A shape that has been written to the table.
#[derive(Clone)]
struct Written {
    root: u32,
    depth: u32,
    bounds: Bounds,
    /// The address, the material and two edges of each emissive triangle.
    emissive: Vec<(u32, usize, [Vec3A; 2])>,
}

#[derive(Default)]
pub(super) struct Shapes {
    /// The parts and looks that the shapes were made for, and the revision and transform of each figure.
    structure: (Vec<Part>, Vec<Look>),
    poses: Vec<(u64, Matrix)>,
    with_tangents: FxHashMap<ShapeKey, Option<Primitive>>,
    shared: FxHashMap<ShapeKey, Option<Written>>,
    /// The table up to the end of the shared shapes.
    table: Vec<[u32; 4]>,
    merged: Option<Bvh>,
    uploaded: Option<Uploaded>,
}

fn key_of(part: &Part) -> ShapeKey {
    (part.model, part.mesh, part.object.primitive, part.material)
}

impl Shapes {
    pub fn update(&mut self, gpu: &Gpu, parts: &Parts, looks: &[Look]) -> Result<&Uploaded, Error> {
        if self.table.is_empty() || self.structure.0 != parts.list || self.structure.1 != looks {
            *self = Self::default();
            *self = Self::new(gpu, parts, looks)?;
        }
        let poses: Vec<_> = parts.figures.iter().map(|figure| (figure.pose.revision(), figure.transform)).collect();
        let uploaded = match self.uploaded.take().filter(|_| poses == self.poses) {
            Some(uploaded) => uploaded,
            None => {
                let mut table = self.table.clone();
                self.place(gpu, parts, looks, &mut table)?
            }
        };
        self.poses = poses;
        Ok(self.uploaded.insert(uploaded))
    }

    /// Chooses the shared shapes and writes them.
    fn new(gpu: &Gpu, parts: &Parts, looks: &[Look]) -> Result<Self, Error> {
        let (mut firsts, mut rigid_counts) = (Vec::new(), FxHashMap::default());
        for part in &parts.list {
            let count = rigid_counts.entry(key_of(part)).or_insert_with(|| {
                firsts.push(part);
                0usize
            });
            *count += usize::from(parts.rigid_transform(part).is_some());
        }
        let saved =
            |part: &Part| rigid_counts[&key_of(part)].saturating_sub(1) * parts.primitive(part).triangle_count();
        let mut shared: Vec<_> = firsts.iter().copied().filter(|part| saved(part) >= MIN_SAVED_BY_SHAPE).collect();
        if shared.iter().map(|part| saved(part)).sum::<usize>() < MIN_SAVED_TRIANGLES {
            shared.clear();
        }
        let texels = |part: &Part| {
            let primitive = parts.primitive(part);
            4 * primitive.triangle_count() as u64 + 3 * primitive.vertices.len() as u64
        };
        let spared =
            shared.iter().map(|part| (texels(part).saturating_sub(8)) * (rigid_counts[&key_of(part)] as u64 - 1));
        rows_for(gpu, parts.list.iter().map(texels).sum::<u64>() - spared.sum::<u64>())?;

        let tangents = parallel::map(firsts.len(), 1, |index| {
            let look = &looks[firsts[index].material];
            look.needs_tangents.then(|| generate_tangents(parts.primitive(firsts[index]), look.uv_sets[0])).flatten()
        });
        let with_tangents = firsts.iter().map(|part| key_of(part)).zip(tangents).collect();
        // An address of zero stands for none, and reads as an empty record.
        let table = vec![[0; 4]; INSTANCE_TEXELS as usize];
        let mut shapes =
            Self { structure: (parts.list.clone(), looks.to_vec()), with_tangents, table, ..Self::default() };
        let built = parallel::map(shared.len(), 1, |index| {
            let shape = Shape::new(vec![(
                shared[index].material,
                shapes.posed(parts, shared[index], looks, Some(Mat4::IDENTITY)),
            )]);
            let wide = Bvh::new(&shape.boxes).widened();
            (shape, wide)
        });
        for (part, (shape, wide)) in shared.into_iter().zip(built) {
            shapes.shared.insert(key_of(part), shape.write(&wide, looks, &mut shapes.table));
        }
        Ok(shapes)
    }

    fn posed(&self, parts: &Parts, part: &Part, looks: &[Look], placed: Option<Mat4>) -> Posed {
        let primitive = self.with_tangents[&key_of(part)].as_ref().unwrap_or(parts.primitive(part));
        Posed::of(parts, part, primitive, &looks[part.material], placed)
    }

    /// Adds all that depends on the pose to `table`, and uploads it.
    fn place(
        &mut self,
        gpu: &Gpu,
        parts: &Parts,
        looks: &[Look],
        table: &mut Vec<[u32; 4]>,
    ) -> Result<Uploaded, Error> {
        let (mut instances, mut loose) = (Vec::new(), Vec::new());
        for part in &parts.list {
            match (parts.rigid_transform(part), self.shared.get(&key_of(part))) {
                (Some(matrix), Some(shape)) if matrix.inverse().is_finite() => {
                    instances.extend(shape.as_ref().map(|shape| (shape, matrix)))
                }
                (placed, _) => loose.push((part, placed)),
            }
        }
        let posed = parallel::map(loose.len(), 1, |at| {
            (loose[at].0.material, self.posed(parts, loose[at].0, looks, loose[at].1))
        });
        let shape = Shape::new(posed);
        let bvh = self.merged.take().map_or_else(|| Bvh::new(&shape.boxes), |bvh| bvh.refitted(&shape.boxes));
        let merged = shape.write(&self.merged.insert(bvh).widened(), looks, table);
        drop(shape);

        let has_instances = !instances.is_empty();
        instances.extend(merged.as_ref().map(|merged| (merged, Mat4::IDENTITY)));
        // A node of zeros has no children.
        let (mut root, mut stack) = merged.as_ref().map_or((0, 0), |merged| (merged.root, merged.depth));
        let mut addresses = vec![0; instances.len()];
        if has_instances {
            let boxes: Vec<_> =
                instances.iter().map(|(shape, matrix)| shape.bounds.transformed(&matrix.to_cols_array_2d())).collect();
            let wide = Bvh::new(&boxes).widened();
            root = write_nodes(&wide, INSTANCE_TEXELS, table);
            stack = wide.depth + 2 + instances.iter().map(|(shape, _)| shape.depth).max().unwrap_or(0);
            for &index in &wide.order {
                let (shape, matrix) = instances[index as usize];
                addresses[index as usize] = table.len() as u32;
                let rows =
                    [matrix.inverse(), matrix].into_iter().flat_map(|matrix| [0, 1, 2].map(|row| matrix.row(row)));
                table.extend(rows.map(|row| row.to_array().map(f32::to_bits)).chain([[shape.root, 0, 0, 0]]));
            }
        }
        if stack >= MAX_STACK {
            return Err(Error::new("the triangles overlap so much that they cannot be traced")
                .with_code(codes::TOO_LARGE_TO_TRACE));
        }
        let emissive = instances.iter().zip(addresses).flat_map(|((shape, matrix), instance)| {
            shape.emissive.iter().map(move |&(triangle, material, edges)| {
                let [one, other] = edges.map(|edge| matrix.transform_vector3a(edge));
                Emitter { triangle, instance, material, area: one.cross(other).length() / 2.0 }
            })
        });
        let mut emitters: Vec<_> = emissive.take(MAX_EMITTERS + 1).collect();
        emitters.truncate(if emitters.len() > MAX_EMITTERS { 0 } else { MAX_EMITTERS });
        Ok(Uploaded {
            view: upload(gpu, table)?,
            root,
            stack: (stack + 1).next_multiple_of(4),
            has_instances,
            emitters,
        })
    }
}

/// The rows that `texels` take, if the adapter holds that many.
fn rows_for(gpu: &Gpu, texels: u64) -> Result<u32, Error> {
    let (rows, most) = (texels.div_ceil(WIDTH as u64), gpu.limits.max_texture_dimension_2d.min(16384));
    if rows <= u64::from(most) {
        return Ok(rows as u32);
    }
    let [needed, most] = [rows, most.into()].map(|rows| (rows * 16 * WIDTH as u64) >> 20);
    let message = format!(
        "the geometry takes {needed} MiB to trace, and {} holds {most} MiB of it; simplify the model",
        gpu.adapter
    );
    Err(Error::new(message).with_code(codes::TOO_LARGE_TO_TRACE))
}

fn upload(gpu: &Gpu, table: &mut Vec<[u32; 4]>) -> Result<wgpu::TextureView, Error> {
    let rows = rows_for(gpu, table.len() as u64)?;
    let padding = rows as usize * WIDTH - table.len();
    table.try_reserve_exact(padding).map_err(|_| memory::out_of_memory(16 * table.len() as u64))?;
    table.resize(rows as usize * WIDTH, [0; 4]);
    let usage = wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::COPY_DST;
    let texture = gpu.texture("shapes", [WIDTH as u32, rows], wgpu::TextureFormat::Rgba32Uint, usage)?;
    for (first, texels) in (0..).step_by(512).zip(table.chunks(512 * WIDTH)) {
        gpu.write_rows(&texture, 0, first, bytemuck::cast_slice(texels));
    }
    gpu.check_allocations().map(|()| whole_view(&texture))
}

/// Appends the nodes, whose items must follow at once, and returns the address of the root.
fn write_nodes(wide: &WideBvh, item_texels: u32, table: &mut Vec<[u32; 4]>) -> u32 {
    let root = table.len() as u32;
    let first_item = root + NODE_TEXELS * wide.nodes.len() as u32;
    for &(mut node) in &wide.nodes {
        (node[1][0], node[1][1]) = (root + NODE_TEXELS * node[1][0], first_item + item_texels * node[1][1]);
        table.extend(node);
    }
    root
}

/// Posed parts that share a BVH, each with its material.
struct Shape {
    parts: Vec<(usize, Posed)>,
    /// The part and the index in it of each triangle that has an area, and its box.
    triangles: Vec<[u32; 2]>,
    boxes: Vec<Bounds>,
}

impl Shape {
    fn new(parts: Vec<(usize, Posed)>) -> Self {
        let (mut triangles, mut boxes) = (Vec::new(), Vec::new());
        for (part, (_, posed)) in (0..).zip(&parts) {
            for (triangle, corners) in (0..).zip(&posed.triangles) {
                let [a, b, c] = corners.map(|corner| posed.positions[corner as usize]);
                if (a.abs() + b.abs() + c.abs()).cmplt(Vec3A::splat(1e12)).all() && (b - a).cross(c - a) != Vec3A::ZERO
                {
                    triangles.push([part, triangle]);
                    boxes.push(Bounds { min: a.min(b).min(c).into(), max: a.max(b).max(c).into() });
                }
            }
        }
        Self { parts, triangles, boxes }
    }

    fn write(&self, wide: &WideBvh, looks: &[Look], table: &mut Vec<[u32; 4]>) -> Option<Written> {
        let bounds = self.boxes.iter().copied().reduce(Bounds::union)?;
        let vertex_texels: usize = self.parts.iter().map(|(_, posed)| posed.texels.len()).sum();
        table.reserve(
            vertex_texels
                + NODE_TEXELS as usize * wide.nodes.len()
                + TRIANGLE_TEXELS as usize * wide.order.len()
                + WIDTH,
        );
        let mut first_vertices = Vec::with_capacity(self.parts.len());
        for (_, posed) in &self.parts {
            first_vertices.push(table.len() as u32);
            table.extend_from_slice(&posed.texels);
        }
        let (root, mut emissive) = (write_nodes(wide, TRIANGLE_TEXELS, table), Vec::new());
        for [part, triangle] in
            wide.order.iter().map(|&index| self.triangles[index as usize].map(|index| index as usize))
        {
            let ((material, posed), address) = (&self.parts[part], table.len());
            let (look, corners) = (&looks[*material], posed.triangles[triangle]);
            table.extend(corners.map(|corner| {
                let [x, y, z] = posed.positions[corner as usize].to_array().map(f32::to_bits);
                [x, y, z, first_vertices[part] + corner * posed.stride as u32]
            }));
            table[address][3] |= u32::from(look.is_single_sided) << 31
                | u32::from(look.lets_light_through) << 30
                | u32::from(look.has_volume) << 29;
            if look.emits {
                let [a, b, c] = corners.map(|corner| posed.positions[corner as usize]);
                emissive.push((address as u32, *material, [b - a, c - a]));
            }
        }
        Some(Written { root, depth: wide.depth, bounds, emissive })
    }
}
