//! Gives a welded mesh smooth normals that are split at creases, on all cores.
//!
//! `generate_normals` does this for any primitive, by sorting all its corners. Here the vertices are known to be
//! distinct and in the order of first use, so each thread takes a range of them and finds their faces close together.

use std::ops::Range;

use glam::Vec3A;
use maquette_scene::{Error, memory, parallel};

use super::vertices::weighted_normal;
use super::weld::allow_count;
use crate::limits::Budget;

/// Faces that meet at a larger angle than this form a crease. It is just over 30 degrees, so that a prism of twelve
/// sides is not half smooth by rounding.
const CREASE_ANGLE: f32 = 0.53;

/// The number of triangles whose range of vertices is recorded together.
const BLOCK: usize = 256;

/// Comparing every pair of faces around a vertex is quadratic. With more faces than this, a creased vertex is flat.
const LARGEST_FAN: usize = 256;

/// A triangle that touches a thread's range of vertices.
struct Face {
    normal: Vec3A,
    weights: [f32; 3],
    index: u32,
}

/// The vertices that one range adds.
#[derive(Default)]
struct Splits {
    /// The vertex that each is a copy of, and its normal.
    copies: Vec<(u32, [f32; 3])>,
    /// A place in the indices, and the copy that it must name.
    corners: Vec<(u32, u32)>,
}

/// Returns a normal for each vertex. Vertices on creases are copied to the end of `positions`.
pub(crate) fn split_normals(
    positions: &mut Vec<[f32; 3]>,
    indices: &mut [u32],
    budget: &Budget,
) -> Result<Vec<[f32; 3]>, Error> {
    budget.spend(12 * positions.len() as u64)?;
    let (mut normals, triangles) = (memory::zeroed::<[f32; 3]>(positions.len())?, indices.as_chunks::<3>().0);
    let blocks = parallel::map(triangles.len().div_ceil(BLOCK), 64, |block| {
        let block = triangles[block * BLOCK..triangles.len().min((block + 1) * BLOCK)].as_flattened();
        block.iter().fold((u32::MAX, 0), |(least, most), &vertex| (least.min(vertex), most.max(vertex)))
    });
    // In a file whose triangles are shuffled, every range scans every block, so the number of ranges is bounded.
    let per_range = positions.len().div_ceil(96).max(1 << 13);
    let mut splits: Vec<Splits> = normals.chunks(per_range).map(|_| Splits::default()).collect();
    parallel::for_each(normals.chunks_mut(per_range).zip(&mut splits).enumerate(), |(range, (normals, splits))| {
        let first = (range * per_range) as u32;
        let faces = faces_touching(first..first + normals.len() as u32, positions, triangles, &blocks);
        *splits = shade(first, normals, &faces, triangles);
    });

    let added: usize = splits.iter().map(|splits| splits.copies.len()).sum();
    allow_count("vertices", positions.len() + added)?;
    let bytes = budget.spend(24 * added as u64)? as u64;
    positions
        .try_reserve_exact(added)
        .and(normals.try_reserve_exact(added))
        .map_err(|_| memory::out_of_memory(bytes))?;
    for Splits { copies, corners } in splits {
        corners.into_iter().for_each(|(corner, copy)| indices[corner as usize] = positions.len() as u32 + copy);
        for (source, normal) in copies {
            positions.push(positions[source as usize]);
            normals.push(normal);
        }
    }
    Ok(normals)
}

fn faces_touching(
    range: Range<u32>,
    positions: &[[f32; 3]],
    triangles: &[[u32; 3]],
    blocks: &[(u32, u32)],
) -> Vec<Face> {
    let mut faces = Vec::with_capacity(range.len() * 5 / 2);
    let is_inside = |vertex: u32| vertex.wrapping_sub(range.start) < range.end - range.start;
    for (block, (run, &(least, most))) in triangles.chunks(BLOCK).zip(blocks).enumerate() {
        if least >= range.end || most < range.start {
            continue;
        }
        for (index, &[a, b, c]) in ((block * BLOCK) as u32..).zip(run) {
            if (is_inside(a) | is_inside(b) | is_inside(c))
                && let Some((normal, weights)) = weighted_normal(positions, [a, b, c])
            {
                faces.push(Face { normal, weights: weights.into(), index });
            }
        }
    }
    faces
}

/// Fills in the `normals` of the vertices from `first` on.
fn shade(first: u32, normals: &mut [[f32; 3]], faces: &[Face], triangles: &[[u32; 3]]) -> Splits {
    let local = |face: &Face, corner: usize| triangles[face.index as usize][corner].wrapping_sub(first) as usize;
    let mut means = vec![Vec3A::ZERO; normals.len()];
    for face in faces {
        for corner in 0..3 {
            if let Some(sum) = means.get_mut(local(face, corner)) {
                *sum += face.normal * face.weights[corner];
            }
        }
    }
    for (mean, normal) in means.iter_mut().zip(&mut *normals) {
        *mean = mean.normalize_or(Vec3A::Y);
        *normal = (*mean).into();
    }

    // Faces that are all within half the angle of their mean are within the angle of each other.
    let (mut is_creased, near_mean) = (vec![false; normals.len()], (CREASE_ANGLE / 2.0).cos());
    for face in faces {
        for vertex in [0, 1, 2].map(|corner| local(face, corner)) {
            if means.get(vertex).is_some_and(|mean| mean.dot(face.normal) < near_mean) {
                is_creased[vertex] = true;
            }
        }
    }
    let mut splits = Splits::default();
    if !is_creased.contains(&true) {
        return splits;
    }
    // The corners around each creased vertex, as linked lists of a face's place in `faces` times three, plus a corner.
    let (mut heads, mut links) = (vec![u32::MAX; normals.len()], Vec::new());
    for (place, face) in faces.iter().enumerate() {
        for corner in 0..3 {
            let vertex = local(face, corner);
            if is_creased.get(vertex) == Some(&true) {
                links.push((3 * place + corner, std::mem::replace(&mut heads[vertex], links.len() as u32)));
            }
        }
    }
    let (mut fan, mut distinct, least_cosine) = (Vec::new(), Vec::<Vec3A>::new(), CREASE_ANGLE.cos());
    for (vertex, &head) in heads.iter().enumerate() {
        let around = std::iter::successors(links.get(head as usize), |(_, next)| links.get(*next as usize));
        fan.clear();
        fan.extend(around.map(|&(at, _)| (&faces[at / 3], at % 3)));
        distinct.clear();
        let copies_before = splits.copies.len();
        for &(face, corner) in &fan {
            let near = fan.iter().filter(|(other, _)| other.normal.dot(face.normal) >= least_cosine);
            let smooth = || near.map(|(other, corner)| other.normal * other.weights[*corner]).sum::<Vec3A>();
            let normal = if fan.len() <= LARGEST_FAN { smooth().normalize_or(face.normal) } else { face.normal };
            let known = distinct.iter().take(LARGEST_FAN).position(|known| known.abs_diff_eq(normal, 1e-4));
            let place = known.unwrap_or_else(|| {
                match distinct.len() {
                    0 => normals[vertex] = normal.into(),
                    _ => splits.copies.push((first + vertex as u32, normal.into())),
                }
                distinct.push(normal);
                distinct.len() - 1
            });
            if place > 0 {
                splits.corners.push((3 * face.index + corner as u32, (copies_before + place - 1) as u32));
            }
        }
    }
    splits
}
