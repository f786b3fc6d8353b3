//! Removes triangles by meshoptimizer's edge collapses, which weigh the shape, the normals, the texture coordinates, the
//! colours, the skin and the morph targets together.

use glam::{Vec2, Vec3, Vec4};
use meshoptimizer_rs::{self as meshopt, SimplifyOptions, VertexFlags};
use rustc_hash::FxHashMap;

use super::attributes::with_elements;
use super::options::{Reduction, Tolerance};
use super::scale::Scales;
use crate::process::order::workspace;
use crate::random::Random;
use crate::{Attribute, Bounds, Error, Mesh, Node, Primitive, SceneData, Topology, parallel};

/// With a tolerance that is a share of the model, no mesh errs by more than this many times that share of its own size.
/// So the small things in a large scene keep their shape.
const OWN_SHARE: f32 = 8.0;
/// Seams give way only if a number of triangles cannot be reached within this share of the model.
const SEAMS_HOLD_UNTIL: f32 = 0.01;
/// Joints and morph targets are projected onto this many random directions, since the simplifier takes 32 attributes.
const PROJECTIONS: usize = 4;

type Point = [u32; 3];

/// One primitive, ready for the simplifier.
struct Part {
    /// The indices of its mesh and of itself.
    place: (usize, usize),
    indices: Vec<u32>,
    positions: Vec<[f32; 3]>,
    /// For each vertex, its attributes times their weights.
    attributes: Vec<f32>,
    flags: Vec<VertexFlags>,
    /// The most that the world enlarges it, and its mesh's size there.
    scale: f32,
    size: f32,
    /// How often the default scene draws it.
    copies: u64,
}

fn point(position: &[f32; 3]) -> Point {
    position.map(|along| (along + 0.0).to_bits())
}

/// The mean length of the surface for each unit of texture coordinates.
fn length_per_uv(indices: &[u32], positions: &[[f32; 3]], uvs: &[[f32; 2]]) -> f32 {
    let (mut area, mut uv_area) = (0.0, 0.0);
    for triangle in indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|at| Vec3::from(positions[at as usize]));
        let [u, v, w] = triangle.map(|at| Vec2::from(uvs[at as usize]));
        (area, uv_area) = (area + (b - a).cross(c - a).length(), uv_area + (v - u).perp_dot(w - u).abs());
    }
    (area / uv_area).sqrt()
}

/// A column for each attribute's component, and how many of the first ones may not be merged across a seam.
fn columns(primitive: &Primitive, indices: &[u32], positions: &[[f32; 3]]) -> (Vec<Vec<f32>>, usize) {
    let (vertices, mut columns) = (&primitive.vertices, Vec::new());
    let bounds = primitive.positions().map_or(Bounds::EMPTY, Bounds::of_stream);
    let (size, middle) = (Vec3::from(bounds.size()).max_element(), Vec3::from(bounds.min).midpoint(bounds.max.into()));
    let direction = |label: &str, number: usize| {
        let mut random = Random::new(number as u64, &[label]);
        [(); PROJECTIONS].map(|()| 2.0 * random.share() as f32 - 1.0)
    };
    for uvs in (0..2).filter_map(|set| vertices.get(&Attribute::TexCoord(set))).map(|stream| stream.floats::<2>()) {
        let weight = 10.0 * (length_per_uv(indices, positions, &uvs) / size).min(2.0);
        columns.extend([0, 1].map(|axis| uvs.iter().map(|uv| uv[axis] * weight).collect()));
    }
    let mut deformation = [(); PROJECTIONS].map(|()| vec![0.0; positions.len()]);
    let sets = (0..=u8::MAX)
        .map_while(|set| vertices.get(&Attribute::Joints(set)).zip(vertices.get(&Attribute::Weights(set))));
    let mut directions = FxHashMap::default();
    for (joints, weights) in sets {
        for (at, (&joint, &weight)) in joints.integers().iter().zip(weights.flat_floats().iter()).enumerate() {
            // Each joint stands for a random motion. A shift alone would miss the loops at which a straight limb bends.
            let [shift, x, y, z] = *directions
                .entry(joint)
                .or_insert_with(|| [0, 1, 2, 3].map(|row| Vec4::from(direction("joint", 4 * joint as usize + row))));
            let point = (Vec3::from(positions[at / 4]) - middle) / size;
            let moved = weight * (0.5 * shift + x * point.x + y * point.y + z * point.z);
            deformation.iter_mut().zip(moved.to_array()).for_each(|(column, along)| column[at / 4] += along);
        }
    }
    for (number, deltas) in primitive.targets.iter().filter_map(|target| target.get(&Attribute::Position)).enumerate() {
        let (axes, mut vertex) = ([0, 1, 2].map(|axis| direction("morph", 3 * number + axis)), 0);
        deltas.for_each(|delta: [f32; 3]| {
            for (lane, column) in deformation.iter_mut().enumerate() {
                column[vertex] += 20.0 / size * (0..3).map(|axis| delta[axis] * axes[axis][lane]).sum::<f32>();
            }
            vertex += 1;
        });
    }
    columns.extend(deformation.into_iter().filter(|column| column.iter().any(|&value| value != 0.0)));
    let protected = columns.len();
    for (attribute, weight) in [(Attribute::Normal, 0.5), (Attribute::Color(0), 1.0)] {
        let Some(stream) = vertices.get(&attribute) else { continue };
        let (width, values) = (usize::from(stream.format().width), stream.flat_floats());
        columns.extend(
            (0..width).map(|lane| values.iter().skip(lane).step_by(width).map(|value| value * weight).collect()),
        );
    }
    columns.iter_mut().flatten().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
    (columns, protected)
}

/// The parts of one mesh. A vertex that two of its primitives share is locked, so that no crack opens between them.
fn parts_of(mesh: &Mesh, index: usize, (scale, copies): (f32, u64)) -> Vec<Part> {
    let (mut owners, mut bounds) = (FxHashMap::<Point, Option<usize>>::default(), Bounds::EMPTY);
    let placed =
        mesh.primitives.iter().enumerate().filter_map(|(at, primitive)| Some((at, primitive, primitive.positions()?)));
    for (at, _, positions) in placed.clone() {
        bounds = bounds.union(Bounds::of_stream(positions));
        for position in positions.floats::<3>().iter().filter(|_| mesh.primitives.len() > 1) {
            owners
                .entry(point(position))
                .and_modify(|owner| *owner = owner.filter(|&owner| owner == at))
                .or_insert(Some(at));
        }
    }
    let part = |(at, primitive, positions): (usize, &Primitive, &crate::Stream)| {
        let (indices, positions) = (primitive.elements().into_owned(), positions.floats::<3>().into_owned());
        positions.as_flattened().iter().all(|along| along.is_finite()).then_some(())?;
        let ((columns, protected), mut firsts) = (columns(primitive, &indices, &positions), FxHashMap::default());
        let flag = |(vertex, position)| {
            let first = *firsts.entry(point(position)).or_insert(vertex);
            match owners.get(&point(position)) {
                Some(None) => VertexFlags::LOCK,
                _ if columns[..protected].iter().any(|column| column[first] != column[vertex]) => VertexFlags::PROTECT,
                _ => VertexFlags::EMPTY,
            }
        };
        let flags = positions.iter().enumerate().map(flag).collect();
        let attributes =
            (0..positions.len()).flat_map(|vertex| columns.iter().map(move |column| column[vertex])).collect();
        let size = Vec3::from(bounds.size()).length() * scale;
        Some(Part { place: (index, at), indices, positions, attributes, flags, scale, size, copies })
    };
    placed.filter(|(_, primitive, _)| primitive.topology == Topology::Triangles).filter_map(part).collect()
}

/// How far to go with one run of the simplifier.
#[derive(Clone, Copy)]
struct Goal {
    metres: f32,
    /// It stops at this many triangles.
    triangles: usize,
    /// Whether small parts may vanish, and hard edges soften.
    is_bold: bool,
    keeps_seams: bool,
    attribute_weight: f32,
}

/// The triangles that are left, and the error in metres.
type Simplified = (Vec<u32>, f32);

impl Part {
    fn simplified(&self, goal: Goal) -> Result<Simplified, Error> {
        let (count, width) = (self.positions.len(), self.attributes.len() / self.positions.len().max(1));
        let bold = if goal.is_bold { SimplifyOptions::PRUNE.bits() | SimplifyOptions::PERMISSIVE.bits() } else { 0 };
        let flags = self
            .flags
            .iter()
            .map(|&flag| if flag == VertexFlags::PROTECT && !goal.keeps_seams { VertexFlags::EMPTY } else { flag });
        let run = || {
            let settings = meshopt::SimplifySettings {
                target_index_count: goal.triangles.saturating_mul(3).min(self.indices.len()),
                target_error: (goal.metres / self.scale).min(f32::MAX),
                options: SimplifyOptions::from_bits(SimplifyOptions::ERROR_ABSOLUTE.bits() | bold)?,
            };
            meshopt::simplify_with_attributes(
                &self.indices,
                meshopt::Positions::from_packed(&self.positions),
                meshopt::Attributes::from_interleaved(&self.attributes, count, width, width, 0)?,
                &vec![goal.attribute_weight; width],
                Some(&flags.collect::<Vec<_>>()),
                settings,
                &mut workspace(),
            )
        };
        let failed =
            |cause| Error::new(format!("cannot be simplified: {cause}")).at(format!("meshes[{}]", self.place.0));
        run().map(|done| (done.indices, done.error * self.scale)).map_err(failed)
    }
}

fn simplify_all(parts: &[Part], goal: impl Fn(&Part) -> Goal + Sync) -> Result<Vec<Simplified>, Error> {
    parallel::map(parts.len(), 1, |at| parts[at].simplified(goal(&parts[at]))).into_iter().collect()
}

fn drawn(parts: &[Part], results: &[Simplified]) -> u64 {
    parts.iter().zip(results).map(|(part, (indices, _))| part.copies * (indices.len() / 3) as u64).sum()
}

/// Searches for the least error, the same in all parts, at which they draw at most `most` triangles.
fn fit(parts: &[Part], most: u64, size: f32, attribute_weight: f32) -> Result<Vec<Simplified>, Error> {
    let goal = |share: f32, keeps_seams| Goal {
        metres: share * size,
        triangles: 0,
        is_bold: true,
        keeps_seams,
        attribute_weight,
    };
    let mut best = Vec::new();
    for (mut low, mut high, keeps_seams) in [(1e-6, SEAMS_HOLD_UNTIL, true), (1e-4, 1.0, false)] {
        // One part alone can stop at the right number.
        let triangles = if let [only] = parts { (most / only.copies.max(1)) as usize } else { 0 };
        best = simplify_all(parts, |_| Goal { triangles, ..goal(high, keeps_seams) })?;
        if drawn(parts, &best) > most {
            continue;
        }
        for _ in 0..12 {
            if drawn(parts, &best) as f64 > 0.98 * most as f64 {
                break;
            }
            let middle = (low * high).sqrt();
            let tried = simplify_all(parts, |_| goal(middle, keeps_seams))?;
            if drawn(parts, &tried) <= most { (high, best) = (middle, tried) } else { low = middle }
        }
        break;
    }
    Ok(best)
}

/// How often the default scene draws each mesh, hidden or not.
fn copies(data: &SceneData) -> Vec<u64> {
    let (mut copies, mut is_shown) = (vec![0; data.meshes.len()], vec![false; data.nodes.len()]);
    let roots =
        data.root_sets.get(data.default_root_set.map_or(0, |set| set.index())).map_or(&[][..], |set| &set.roots);
    roots.iter().for_each(|root| is_shown[root.index()] = true);
    for (id, node) in data.all::<Node>() {
        is_shown[id.index()] |= node.parent.is_some_and(|parent| is_shown[parent.index()]);
        let count = node.instances.as_ref().filter(|_| node.skin.is_none()).map_or(1, |instances| instances.len());
        node.mesh.filter(|_| is_shown[id.index()]).into_iter().for_each(|mesh| copies[mesh.index()] += count as u64);
    }
    copies
}

/// Returns the largest error in metres.
pub(super) fn apply(data: &mut SceneData, scales: &Scales, reduction: &Reduction) -> Result<f32, Error> {
    if reduction.simplify.is_none() && reduction.max_triangles.is_none() {
        return Ok(0.0);
    }
    let (uses, attribute_weight): (Vec<_>, _) =
        (scales.of_meshes(data).into_iter().zip(copies(data)).collect(), reduction.attribute_weight);
    let parts = parallel::map(data.meshes.len(), 1, |index| parts_of(&data.meshes[index], index, uses[index]));
    let parts: Vec<Part> = parts.into_iter().flatten().collect();
    let mut results = match reduction.simplify {
        None => parts.iter().map(|part| (part.indices.clone(), 0.0)).collect(),
        Some(tolerance) => simplify_all(&parts, |part| {
            let size =
                if matches!(tolerance, Tolerance::Share(_)) { scales.size.min(OWN_SHARE * part.size) } else { 0.0 };
            Goal { metres: tolerance.metres(size), triangles: 0, is_bold: false, keeps_seams: true, attribute_weight }
        })?,
    };
    if let Some(most) = reduction.max_triangles.filter(|&most| drawn(&parts, &results) > most) {
        results = fit(&parts, most, scales.size, attribute_weight)?;
    }
    let mut largest = 0f32;
    for (part, (mut indices, error)) in parts.iter().zip(results) {
        let mesh = &mut data.meshes[part.place.0];
        // Clips and nodes refer to a mesh's morph targets, which it can only have with a primitive.
        if indices.is_empty() && !mesh.targets.is_empty() {
            indices.extend(part.indices.iter().take(3));
        }
        mesh.primitives[part.place.1] = with_elements(&mesh.primitives[part.place.1], indices);
        largest = largest.max(error);
    }
    data.meshes.iter_mut().for_each(|mesh| mesh.primitives.retain(|primitive| primitive.element_count() > 0));
    for index in 0..data.nodes.len() {
        if data.nodes[index].mesh.is_some_and(|mesh| data[mesh].primitives.is_empty()) {
            let node = &mut data.nodes[index];
            (node.mesh, node.skin, node.instances) = (None, None, None);
        }
    }
    Ok(largest)
}
