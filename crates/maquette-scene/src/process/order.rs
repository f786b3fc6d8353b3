//! Reorders triangles and builds triangle strips, with meshoptimizer's algorithms.

use meshoptimizer_rs as meshopt;

use super::batch::Batch;
use crate::{AlphaMode, Error, Primitive, SceneData, Topology};

/// Overdraw optimisation may increase the vertex cache misses by this factor.
const OVERDRAW_THRESHOLD: f32 = 1.05;

/// How consecutive triangle strips are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StripJoin {
    /// The primitive restart index `u32::MAX`, for an engine that enables primitive restart. glTF and a
    /// [`Scene`](crate::Scene) forbid it. Truncated to 16 bits, it is still the restart value.
    Restart,
    /// Degenerate triangles, which work everywhere.
    Degenerate,
}

/// The input has been checked and is in memory already, so the library's own budgets would only refuse big meshes.
pub(super) fn workspace() -> meshopt::Workspace {
    meshopt::Workspace::new(meshopt::Limits { max_bytes: usize::MAX, max_work: u64::MAX })
}

fn failure(error: meshopt::Error) -> Error {
    Error::new(format!("cannot reorder the triangles: {error}"))
}

/// The triangles of `primitive` as strips, with their winding kept. Strips are only as long as welded vertices
/// allow.
pub fn triangle_strips(primitive: &Primitive, join: StripJoin) -> Result<Vec<u32>, Error> {
    on_own_vertices(primitive.triangles().as_flattened(), |list, own| strips(list, own.len(), join, true))
}

fn strips(list: &[u32], vertex_count: usize, join: StripJoin, may_reorder: bool) -> Result<Vec<u32>, meshopt::Error> {
    let (workspace, restart) = (&mut workspace(), if join == StripJoin::Restart { u32::MAX } else { 0 });
    let mut reorder = |list: &[u32], count| meshopt::optimize_vertex_cache_strip(list, count, workspace);
    let ordered = if may_reorder { &with_bounded_valence(list, vertex_count, &mut reorder)? } else { list };
    meshopt::stripify(ordered, vertex_count, restart, workspace)
}

/// The vertex cache optimisers never see a vertex that is in more triangles than this.
const MAX_VALENCE: u32 = 128;

type Reorder<'a> = dyn FnMut(&[u32], usize) -> Result<Vec<u32>, meshopt::Error> + 'a;

/// Runs a vertex cache optimiser with each vertex of high valence, such as the hub of a fan, split into several.
///
/// The optimisers rescore every triangle of each cached vertex at every step, which is quadratic in a vertex's valence.
fn with_bounded_valence(list: &[u32], vertex_count: usize, reorder: &mut Reorder) -> Result<Vec<u32>, meshopt::Error> {
    let mut valences = vec![0u32; vertex_count];
    list.iter().for_each(|&vertex| valences[vertex as usize] += 1);
    if valences.iter().all(|&valence| valence <= MAX_VALENCE) {
        return reorder(list, vertex_count);
    }
    let mut originals: Vec<u32> = (0..vertex_count as u32).collect();
    let (mut latest_copies, mut split) = (originals.clone(), Vec::with_capacity(list.len()));
    valences.fill(0);
    for &vertex in list {
        let (uses, copy) = (&mut valences[vertex as usize], &mut latest_copies[vertex as usize]);
        if *uses == MAX_VALENCE {
            (*uses, *copy) = (0, originals.len() as u32);
            originals.push(vertex);
        }
        *uses += 1;
        split.push(*copy);
    }
    Ok(reorder(&split, originals.len())?.into_iter().map(|copy| originals[copy as usize]).collect())
}

/// Runs `work` on `list` with its indices remapped to a compact range. `work` also gets the original index of each
/// remapped vertex. The cost then does not depend on the size of a shared vertex buffer.
fn on_own_vertices(
    list: &[u32],
    work: impl FnOnce(&[u32], &[u32]) -> Result<Vec<u32>, meshopt::Error>,
) -> Result<Vec<u32>, Error> {
    let (low, high) = list.iter().fold((u32::MAX, 0), |(low, high), &index| (low.min(index), high.max(index)));
    let (own, local): (Vec<u32>, Vec<u32>) = if (high.saturating_sub(low) as usize) < list.len() {
        ((low..=high).collect(), list.iter().map(|index| index - low).collect())
    } else {
        let mut own = list.to_vec();
        own.sort_unstable();
        own.dedup();
        let local = list.iter().map(|index| own.partition_point(|other| other < index) as u32).collect();
        (own, local)
    };
    let mut result = work(&local, &own).map_err(failure)?;
    result.iter_mut().for_each(|index| *index = own.get(*index as usize).copied().unwrap_or(u32::MAX));
    Ok(result)
}

/// Orders each part's triangles for the vertex cache, as a list or as one strip, and its vertices as they are fetched.
pub(super) fn apply(scene: &SceneData, batch: &mut Batch, makes_strips: bool) -> Result<(), Error> {
    let (mut elements, vertices) = (batch.elements(), batch.vertices.clone());
    let positions = vertices.get(&crate::Attribute::Position).map(crate::Stream::floats::<3>).unwrap_or_default();
    for (index, elements) in elements.iter_mut().enumerate() {
        let (part, primitive) = (&batch.parts[index], batch.primitive(&batch.parts[index]));
        let may_reorder = part.materials.iter().all(|&id| scene[id].alpha_mode != AlphaMode::Blend);
        if makes_strips && primitive.triangle_count() > 0 && part.topology != Topology::TriangleStrip {
            let join = |list: &[u32], own: &[u32]| strips(list, own.len(), StripJoin::Degenerate, may_reorder);
            *elements = on_own_vertices(primitive.triangles().as_flattened(), join)?;
            batch.parts[index].topology = Topology::TriangleStrip;
        } else if part.topology == Topology::Triangles && may_reorder && part.indices.is_some() {
            *elements = on_own_vertices(primitive.triangles().as_flattened(), |list, own| {
                let workspace = &mut workspace();
                let mut reorder = |list: &[u32], count| meshopt::optimize_vertex_cache(list, count, workspace);
                let cached = with_bounded_valence(list, own.len(), &mut reorder)?;
                let points: Vec<[f32; 3]> = own.iter().map(|&vertex| positions[vertex as usize]).collect();
                let points = meshopt::Positions::from_packed(&points);
                // Overdraw optimisation fails on positions that are not finite. The cache order is then used alone.
                Ok(meshopt::optimize_overdraw(&cached, points, OVERDRAW_THRESHOLD, workspace).unwrap_or(cached))
            })?;
        }
    }
    batch.compact(elements);
    Ok(())
}

/// A list of triangles in the order of a strip, whose indices and vertices meshopt compresses best.
pub(super) fn for_compression(list: &[u32], vertex_count: usize) -> Result<Vec<u32>, Error> {
    let mut reorder = |list: &[u32], count| meshopt::optimize_vertex_cache_strip(list, count, &mut workspace());
    with_bounded_valence(list, vertex_count, &mut reorder).map_err(failure)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_work_on_a_fan_is_linear() {
        let triangles = 20_000;
        let fan: Vec<u32> = (1..=triangles).flat_map(|rim| [0, rim, rim + 1]).collect();
        // meshoptimizer counts its steps, and fails when they pass this budget.
        let run = |list: &[u32], count| {
            let limits = meshopt::Limits { max_bytes: usize::MAX, max_work: 2000 * u64::from(triangles) };
            meshopt::optimize_vertex_cache(list, count, &mut meshopt::Workspace::new(limits))
        };
        assert!(run(&fan, triangles as usize + 2).is_err());
        let mut ordered = with_bounded_valence(&fan, triangles as usize + 2, &mut { run }).unwrap();
        ordered.as_chunks_mut::<3>().0.sort_unstable();
        assert_eq!(ordered, fan);
    }
}
