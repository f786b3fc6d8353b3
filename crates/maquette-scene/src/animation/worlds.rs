//! Computes the nodes' world matrices from their local transforms.

use std::ops::Range;

use glam::{Mat4, Vec4, Vec4Swizzles};

use super::rig::{CELLS_PER_NODE, Rig, transform_of};
use crate::{Id, Node, SceneData, parallel};

/// The smallest number of nodes for which using another thread saves more time than it costs.
const NODES_PER_THREAD: usize = 4096;

type Local = [Vec4; CELLS_PER_NODE];

/// Recomputes the world matrices of the nodes in `range`. Those of all earlier nodes must be up to date.
pub(super) fn update(scene: &SceneData, rig: &Rig, cells: &[Vec4], worlds: &mut [Mat4], range: Range<usize>) {
    let locals = cells[..worlds.len() * CELLS_PER_NODE].as_chunks().0;
    let finite = if rig.has_shear {
        update_sheared(scene, rig, locals, worlds, range.clone())
    } else if range.len() == worlds.len() {
        update_trees(rig, locals, worlds, 0)
    } else {
        update_run(&rig.parents[range.clone()], &locals[range.clone()], worlds, 0, range.start)
    };
    if !finite {
        // Very large scales can overflow as they multiply down the hierarchy. Collapse such a node to a point, so that
        // it draws nothing.
        let collapsed = Mat4::from_diagonal(Vec4::W);
        worlds[range].iter_mut().filter(|world| !world.is_finite()).for_each(|world| *world = collapsed);
    }
}

/// Updates `worlds`, which must hold complete trees and starts at node `first`. Large ranges are split across threads.
/// Returns whether all the matrices are finite.
fn update_trees(rig: &Rig, locals: &[Local], worlds: &mut [Mat4], first: usize) -> bool {
    let range = first..first + worlds.len();
    if worlds.len() >= 2 * NODES_PER_THREAD
        && let Some(cut) = rig.cut_near(first + worlds.len() / 2).filter(|cut| range.contains(cut) && *cut > first)
    {
        let (early, late) = worlds.split_at_mut(cut - first);
        let both = parallel::join(|| update_trees(rig, locals, early, first), || update_trees(rig, locals, late, cut));
        return both.0 && both.1;
    }
    update_run(&rig.parents[range.clone()], &locals[range], worlds, first, 0)
}

/// Computes one world matrix for each of `locals`, and stores them from `worlds[start]` on. `worlds[0]` belongs to node
/// `first`. Returns whether all the results are finite.
fn update_run(parents: &[Option<Id<Node>>], locals: &[Local], worlds: &mut [Mat4], first: usize, start: usize) -> bool {
    let (mut at, mut sum) = (start, Vec4::ZERO);
    let (parent_blocks, last_parents) = parents.as_chunks::<4>();
    let (local_blocks, last_locals) = locals.as_chunks::<4>();
    macro_rules! place {
        ($parent:expr, $basis:expr, $local:expr, $lane:ident) => {{
            let parent = $parent.map_or(&Mat4::IDENTITY, |parent| &worlds[parent.index() - first]);
            let x = turn(parent, $basis[0].$lane(), $basis[1].$lane(), $basis[2].$lane());
            let y = turn(parent, $basis[3].$lane(), $basis[4].$lane(), $basis[5].$lane());
            let z = turn(parent, $basis[6].$lane(), $basis[7].$lane(), $basis[8].$lane());
            let w = turn(parent, $local[0].xxxx(), $local[0].yyyy(), $local[0].zzzz()) + parent.w_axis;
            sum += (x + y) + (z + w);
            worlds[at] = Mat4::from_cols(x, y, z, w);
            at += 1;
        }};
    }
    for (parents, locals) in parent_blocks.iter().zip(local_blocks) {
        let basis = bases([&locals[0], &locals[1], &locals[2], &locals[3]]);
        place!(parents[0], basis, locals[0], xxxx);
        place!(parents[1], basis, locals[1], yyyy);
        place!(parents[2], basis, locals[2], zzzz);
        place!(parents[3], basis, locals[3], wwww);
    }
    for (parent, local) in last_parents.iter().zip(last_locals) {
        let basis = bases([local; 4]);
        place!(parent, basis, local, xxxx);
    }
    sum.is_finite()
}

/// Multiplies the upper 3x3 part of `parent` by a vector whose components are splatted in `x`, `y` and `z`. The calls
/// are unrolled by hand, like the other per-frame loops, because `array::map` was not inlined there and took a third of
/// the time.
#[inline(always)]
fn turn(parent: &Mat4, x: Vec4, y: Vec4, z: Vec4) -> Vec4 {
    parent.x_axis * x + parent.y_axis * y + parent.z_axis * z
}

/// The 3x3 rotation-times-scale matrices of four nodes, as nine column-major elements with one node per SIMD lane.
#[inline(always)]
fn bases(locals: [&Local; 4]) -> [Vec4; 9] {
    let across = |part: usize| Mat4::from_cols(locals[0][part], locals[1][part], locals[2][part], locals[3][part]);
    let (rotation, scale) = (across(1).transpose(), across(2).transpose());
    let (x, y, z, w) = (rotation.x_axis, rotation.y_axis, rotation.z_axis, rotation.w_axis);
    let (x2, y2, z2) = (x + x, y + y, z + z);
    let (xx, xy, xz, yy, yz, zz, wx, wy, wz) = (x * x2, x * y2, x * z2, y * y2, y * z2, z * z2, w * x2, w * y2, w * z2);
    [
        (Vec4::ONE - (yy + zz)) * scale.x_axis,
        (xy + wz) * scale.x_axis,
        (xz - wy) * scale.x_axis,
        (xy - wz) * scale.y_axis,
        (Vec4::ONE - (xx + zz)) * scale.y_axis,
        (yz + wx) * scale.y_axis,
        (xz + wy) * scale.z_axis,
        (yz - wx) * scale.z_axis,
        (Vec4::ONE - (xx + yy)) * scale.z_axis,
    ]
}

/// The slow path, for the rare scene in which a node's matrix has shear. That matrix is used for as long as the node's
/// local transform keeps its rest value.
fn update_sheared(scene: &SceneData, rig: &Rig, locals: &[Local], worlds: &mut [Mat4], range: Range<usize>) -> bool {
    let mut finite = true;
    for node in range {
        let at_rest = || locals[node] == rig.rest[node * CELLS_PER_NODE..][..CELLS_PER_NODE];
        let stored = scene.nodes[node].matrix.as_deref().filter(|_| at_rest());
        let local =
            Mat4::from_cols_array_2d(&stored.copied().unwrap_or_else(|| transform_of(&locals[node]).to_matrix()));
        worlds[node] = rig.parents[node].map_or(local, |parent| worlds[parent.index()] * local);
        finite &= worlds[node].is_finite();
    }
    finite
}
