//! From each node's own transform to its place in the world.

use std::ops::Range;

use glam::{Mat4, Vec4, Vec4Swizzles};

use super::rig::{CELLS_PER_NODE, Rig, transform_of};
use crate::{Id, Node, SceneData};

/// Handing fewer nodes than this to another thread costs more than it saves.
pub(super) const NODES_PER_THREAD: usize = 4096;

type Local = [Vec4; CELLS_PER_NODE];

/// Brings the world matrices of the nodes in `range` up to date. Those before it must be so already.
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
        // Huge scales overflow down a chain. Such a node collapses to a point, which draws nothing.
        let collapsed = Mat4::from_diagonal(Vec4::W);
        worlds[range].iter_mut().filter(|world| !world.is_finite()).for_each(|world| *world = collapsed);
    }
}

/// Updates `worlds`, which holds whole trees from node `first` on, on several threads if there are many.
fn update_trees(rig: &Rig, locals: &[Local], worlds: &mut [Mat4], first: usize) -> bool {
    let range = first..first + worlds.len();
    if worlds.len() >= 2 * NODES_PER_THREAD
        && let Some(cut) = rig.cut_near(first + worlds.len() / 2).filter(|cut| range.contains(cut) && *cut > first)
    {
        let (early, late) = worlds.split_at_mut(cut - first);
        let both = rayon::join(|| update_trees(rig, locals, early, first), || update_trees(rig, locals, late, cut));
        return both.0 && both.1;
    }
    update_run(&rig.parents[range.clone()], &locals[range], worlds, first, 0)
}

/// Updates `worlds[start..]` for as many nodes as there are `locals`. `worlds[0]` is that of node `first`.
/// Returns whether all came out finite.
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

/// Written out, as are the other loops of a frame: `array::map` is not inlined there, and took a third of the time.
#[inline(always)]
fn turn(parent: &Mat4, x: Vec4, y: Vec4, z: Vec4) -> Vec4 {
    parent.x_axis * x + parent.y_axis * y + parent.z_axis * z
}

/// The nine numbers of rotation times scale, column by column, with one node in each lane.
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

/// The plain way, for the rare scene in which a node's matrix shears. That matrix holds until the node is moved.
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
