//! The order of triangles, and strips, by meshoptimizer's algorithms.

use meshoptimizer_rs as meshopt;

use super::Processing;
use super::batch::Batch;
use crate::{AlphaMode, Error, Primitive, SceneData, Topology};

/// Ordering against overdraw may cost this factor in cache misses.
const OVERDRAW_THRESHOLD: f32 = 1.05;

/// What stands between two strips.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StripJoin {
    /// The index `u32::MAX`, for an engine that turns primitive restart on. glTF and a [`Scene`](crate::Scene)
    /// forbid it. Cut to 16 bits, it is still the restart value.
    Restart,
    /// Triangles of no area, which work everywhere.
    Degenerate,
}

/// The input has been checked and is in memory already, so the library's own budgets would only refuse big meshes.
fn workspace() -> meshopt::Workspace {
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
    let ordered =
        if may_reorder { &meshopt::optimize_vertex_cache_strip(list, vertex_count, workspace)? } else { list };
    meshopt::stripify(ordered, vertex_count, restart, workspace)
}

/// Runs `work` on `list` renumbered to count only the vertices that it uses, which `work` is also given. A small
/// part of a large shared buffer then costs only what it holds.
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

pub(super) fn apply(scene: &SceneData, batch: &mut Batch, processing: &Processing) -> Result<(), Error> {
    if !processing.reorder && !processing.strips {
        return Ok(());
    }
    let (mut elements, vertices) = (batch.elements(), batch.vertices.clone());
    let positions = vertices.get(&crate::Attribute::Position).map(crate::Stream::floats::<3>).unwrap_or_default();
    for (index, elements) in elements.iter_mut().enumerate() {
        let (part, primitive) = (&batch.parts[index], batch.primitive(&batch.parts[index]));
        let may_reorder = part.materials.iter().all(|&id| scene[id].alpha_mode != AlphaMode::Blend);
        if processing.strips && primitive.triangle_count() > 0 && part.topology != Topology::TriangleStrip {
            let join = |list: &[u32], own: &[u32]| strips(list, own.len(), StripJoin::Degenerate, may_reorder);
            *elements = on_own_vertices(primitive.triangles().as_flattened(), join)?;
            batch.parts[index].topology = Topology::TriangleStrip;
        } else if part.topology == Topology::Triangles && may_reorder && part.indices.is_some() {
            *elements = on_own_vertices(primitive.triangles().as_flattened(), |list, own| {
                let workspace = &mut workspace();
                let cached = meshopt::optimize_vertex_cache(list, own.len(), workspace)?;
                let points: Vec<[f32; 3]> = own.iter().map(|&vertex| positions[vertex as usize]).collect();
                let points = meshopt::Positions::from_packed(&points);
                // It refuses positions that are not finite, and the order for the cache is good on its own.
                Ok(meshopt::optimize_overdraw(&cached, points, OVERDRAW_THRESHOLD, workspace).unwrap_or(cached))
            })?;
        }
    }
    batch.compact(elements);
    Ok(())
}
