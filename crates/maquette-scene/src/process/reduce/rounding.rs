//! Rounds vertices to grids whose steps are powers of two, and orders them for compression.
//!
//! The numbers stay floats, so no node, skin or texture transform has to scale them back. meshopt's exponential filter
//! then stores them as small integers.

use glam::Vec3;

use super::attributes::{floats_like, materials_of, with_elements};
use super::options::{Reduction, Tolerance};
use super::scale::Scales;
use crate::process::{order, weld};
use crate::{AlphaMode, Attribute, Error, Mesh, Primitive, SceneData, Stream, Topology, Vertices, parallel};

/// With a tolerance that is a share of the model, a step is also at most this share of the mesh's median edge. So the small
/// things in a large scene keep their shape.
const SHARE_OF_EDGE: f32 = 0.25;

/// The largest power of two that is at most `length`.
pub(super) fn step_within(length: f32) -> f32 {
    length.clamp(1e-24, 1e24).log2().floor().exp2()
}

pub(super) fn rounded(number: f32, step: f32) -> f32 {
    Some((number / step).round() * step + 0.0).filter(|rounded| rounded.is_finite()).unwrap_or(number)
}

/// `stream` on a grid of `step`, and the furthest that an element moved.
fn round_stream(stream: &Stream, step: f32) -> (Stream, f32) {
    if let Some((indices, values)) = stream.sparse() {
        let (values, moved) = round_stream(values, step);
        return (
            Stream::from_sparse(stream.len() as u32, indices.to_vec(), &values).unwrap_or_else(|_| stream.clone()),
            moved,
        );
    }
    let (mut numbers, mut furthest) = (stream.flat_floats().into_owned(), 0f32);
    for element in numbers.chunks_exact_mut(stream.format().width.into()) {
        let moves = element.iter_mut().map(|number| std::mem::replace(number, rounded(*number, step)) - *number);
        furthest = furthest.max(moves.map(|moved| moved * moved).sum());
    }
    (floats_like(stream, numbers), furthest.sqrt())
}

fn round_attribute(vertices: &mut Vertices, attribute: Attribute, step: Option<f32>) -> f32 {
    let Some((stream, moved)) = vertices.get(&attribute).zip(step).map(|(stream, step)| round_stream(stream, step))
    else {
        return 0.0;
    };
    vertices.insert(attribute, stream);
    moved
}

fn median_edge(mesh: &Mesh) -> Option<f32> {
    let mut edges = Vec::new();
    for (primitive, positions) in mesh.primitives.iter().filter_map(|part| Some((part, part.positions()?))) {
        let length =
            |&[a, b, _]: &[u32; 3]| Vec3::from(positions.get(a as usize)).distance(positions.get(b as usize).into());
        edges.extend(primitive.triangles().iter().step_by(3).map(length).filter(|length| length.is_normal()));
    }
    let middle = edges.len().checked_sub(1)? / 2;
    Some(*edges.select_nth_unstable_by(middle, f32::total_cmp).1)
}

/// The primitive without triangles of no area, in the order that meshopt compresses best.
fn ordered(data: &SceneData, primitive: &Primitive) -> Result<Primitive, Error> {
    if primitive.topology == Topology::Points {
        return Ok(Primitive { indices: None, ..with_elements(primitive, primitive.elements().into_owned()) });
    }
    let welded = weld(primitive);
    let mut triangles = welded.triangles().into_owned();
    triangles.retain(|[a, b, c]| a != b && b != c && a != c);
    if triangles.is_empty() {
        return Ok(welded);
    }
    // The order of blended triangles shows in the picture.
    let is_blended = materials_of(data, primitive).any(|material| material.alpha_mode == AlphaMode::Blend);
    let list = triangles.into_flattened();
    Ok(with_elements(&welded, if is_blended { list } else { order::for_compression(&list, welded.vertices.len())? }))
}

/// The mesh, and how far a vertex moved in metres.
fn finished(data: &SceneData, mesh: &Mesh, scale: f32, size: f32, reduction: &Reduction) -> Result<(Mesh, f32), Error> {
    let step = reduction.position_error.map(|tolerance| {
        // Rounding moves a vertex by at most half the diagonal of a cell.
        let step = tolerance.metres(size) / scale / 0.75f32.sqrt();
        let edge = median_edge(mesh).filter(|_| matches!(tolerance, Tolerance::Share(_)));
        step_within(edge.map_or(step, |edge| step.min(SHARE_OF_EDGE * edge)))
    });
    let (mut mesh, mut furthest) = (mesh.clone(), 0f32);
    for primitive in &mut mesh.primitives {
        furthest = furthest.max(round_attribute(&mut primitive.vertices, Attribute::Position, step));
        for target in &mut primitive.targets {
            round_attribute(target, Attribute::Position, step);
            [Attribute::Normal, Attribute::Tangent]
                .into_iter()
                .for_each(|name| _ = round_attribute(target, name, step.map(|_| 1.0 / 128.0)));
        }
        for set in (0..=u8::MAX)
            .take_while(|&set| primitive.vertices.get(&Attribute::TexCoord(set)).is_some())
            .collect::<Vec<_>>()
        {
            let textures = materials_of(data, primitive)
                .flat_map(|material| material.textures())
                .filter(|(_, map)| map.uv_set == set);
            let repeats =
                textures.flat_map(|(_, map)| map.transform.scale).map(f32::abs).reduce(f32::max).unwrap_or(1.0);
            let step = reduction.uv_bits.map(|bits| step_within((-(bits as f32)).exp2() / repeats));
            round_attribute(&mut primitive.vertices, Attribute::TexCoord(set), step);
        }
        *primitive = ordered(data, primitive)?;
    }
    Ok((mesh, furthest * scale))
}

/// Returns how far a vertex moved, in metres.
pub(super) fn apply(data: &mut SceneData, scales: &Scales, reduction: &Reduction) -> Result<f32, Error> {
    let of_meshes = scales.of_meshes(data);
    let done = parallel::map(data.meshes.len(), 1, |at| {
        finished(data, &data.meshes[at], of_meshes[at], scales.size, reduction)
    });
    let (meshes, errors): (Vec<_>, Vec<_>) = done.into_iter().collect::<Result<_, _>>()?;
    data.meshes = meshes;
    Ok(errors.into_iter().fold(0.0, f32::max))
}
