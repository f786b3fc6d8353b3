//! Blends the sampled values of several clips into a pose's cells.

use glam::{Quat, Vec4};

use super::action::{Action, Blend};
use super::rig::CELLS_PER_NODE;
use super::tracks::Tracks;
use crate::Scene;

/// The kind of value in a cell, which decides how it is interpolated and how additive blending applies to it.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain,
    Rotation,
    Scale,
}

impl Kind {
    #[inline]
    fn of(cell: usize, node_count: usize) -> Self {
        match cell % CELLS_PER_NODE {
            1 if cell < node_count * CELLS_PER_NODE => Self::Rotation,
            2 if cell < node_count * CELLS_PER_NODE => Self::Scale,
            _ => Self::Plain,
        }
    }

    #[inline]
    fn mix(self, from: Vec4, to: Vec4, share: f32) -> Vec4 {
        if self == Self::Rotation { along_arc(from, to, share) } else { from * (1.0 - share) + to * share }
    }

    /// Additive blending: applies the difference from `reference` to `value`, scaled by `weight`, on top of `below`.
    #[inline]
    fn add(self, below: Vec4, reference: Vec4, value: Vec4, weight: f32) -> Vec4 {
        let sum = match self {
            Self::Plain => below + (value - reference) * weight,
            Self::Scale => {
                let ratio = Vec4::select(reference.cmpeq(Vec4::ZERO), Vec4::ONE, value / reference);
                below * (1.0 + (ratio - 1.0) * weight)
            }
            Self::Rotation => {
                let change = Vec4::from(Quat::from_vec4(reference).inverse() * Quat::from_vec4(value));
                let part = if weight <= 1.0 {
                    Quat::from_vec4(along_arc(Vec4::W, change, weight))
                } else {
                    Quat::from_scaled_axis(Quat::from_vec4(change * change.w.signum()).to_scaled_axis() * weight)
                };
                (Quat::from_vec4(below) * part).normalize().into()
            }
        };
        if sum.is_finite() { sum } else { below }
    }
}

/// Approximates slerp along the shorter arc to within a tenth of a degree, without trigonometry. It is an nlerp whose
/// parameter is corrected to keep the angular speed constant (Kapoulkine, "Approximating slerp", 2015).
#[inline]
fn along_arc(from: Vec4, to: Vec4, share: f32) -> Vec4 {
    let cosine = from.dot(to);
    let (near, centred) = (cosine.abs(), share - 0.5);
    let ends = 1.0904 + near * (-3.2452 + near * (3.55645 - near * 1.43519));
    let middle = 0.848013 + near * (-1.06021 + near * 0.215638);
    let bent = share + share * centred * (share - 1.0) * (ends * centred * centred + middle);
    (from * (1.0 - bent) + to * bent.copysign(cosine)).normalize_or(from)
}

/// Scratch space for blending one layer: for each cell, the running weighted mean and the total blend weight.
#[derive(Clone, Debug, Default)]
pub(super) struct Blender {
    means: Vec<Vec4>,
    /// The total weights, which are reset to zero after each layer.
    totals: Vec<f32>,
}

/// Samples `action` at its current time. For each cell that it animates with a weight above zero, calls `visit` with
/// the cell's index, the value's index in the cursor, the value and the blend weight after masking.
#[inline]
fn for_each_value(action: &mut Action, tracks: &Tracks, mut visit: impl FnMut(usize, usize, Vec4, f32)) {
    let (time, weight) = (action.time(), action.current_weight());
    tracks.sample(time, &mut action.cursor);
    let path = action.root_path.as_mut().filter(|_| action.blend == Blend::Replace);
    let (root, in_place) =
        path.map_or((usize::MAX / 2, [Vec4::ZERO; 2]), |path| (path.node.index() * CELLS_PER_NODE, path.at(time).1));
    for (output, &node) in tracks.outputs.iter().zip(&tracks.nodes) {
        let (cell, index, weight) = (output.cell as usize, output.value as usize, weight * action.reach(node));
        if weight > 0.0 {
            visit(cell, index, *in_place.get(cell.wrapping_sub(root)).unwrap_or(&action.cursor.values[index]), weight);
        }
    }
}

impl Blender {
    pub fn make_room(&mut self, cell_count: usize) {
        self.means.resize(cell_count, Vec4::ZERO);
        self.totals.resize(cell_count, 0.0);
    }

    /// Blends one layer into `cells`. `layer` holds indices into `actions`: first the overriding actions, then the
    /// additive ones.
    pub fn apply(&mut self, scene: &Scene, actions: &mut [Action], layer: &[usize], cells: &mut [Vec4]) {
        let kind = |cell| Kind::of(cell, scene.nodes.len());
        let tracks = |action: &Action| scene.rig().tracks(scene, action.clip());
        let (replacing, adding) = layer.split_at(layer.partition_point(|&at| actions[at].blend == Blend::Replace));

        if let [only] = *replacing
            && actions[only].covers_all()
            && actions[only].root_path.is_none()
        {
            let (tracks, action) = (tracks(&actions[only]), &mut actions[only]);
            tracks.sample(action.time(), &mut action.cursor);
            tracks.write(&action.cursor.values, cells);
        } else if let [only] = *replacing {
            let tracks = tracks(&actions[only]);
            for_each_value(&mut actions[only], tracks, |cell, _, value, weight| {
                cells[cell] = if weight >= 1.0 { value } else { kind(cell).mix(cells[cell], value, weight) };
            });
        } else {
            for &at in replacing {
                let tracks = tracks(&actions[at]);
                for_each_value(&mut actions[at], tracks, |cell, _, value, weight| {
                    let (mean, total) = (&mut self.means[cell], &mut self.totals[cell]);
                    *mean =
                        if *total == 0.0 { value } else { kind(cell).mix(*mean, value, weight / (*total + weight)) };
                    *total += weight;
                });
            }
            for output in replacing.iter().flat_map(|&at| &tracks(&actions[at]).outputs) {
                let cell = output.cell as usize;
                // Because of rounding, the two weights of a crossfade can add up to slightly less than 1.
                match std::mem::take(&mut self.totals[cell]) {
                    0.0 => {}
                    0.999_999.. => cells[cell] = self.means[cell],
                    total => cells[cell] = kind(cell).mix(cells[cell], self.means[cell], total),
                }
            }
        }

        for &at in adding {
            let action = &mut actions[at];
            let (first_frame, from_rest) = (std::mem::take(&mut action.first_frame), action.blend != Blend::Additive);
            let tracks = tracks(action);
            for_each_value(action, tracks, |cell, index, value, weight| {
                let reference = if from_rest { scene.rig().rest[cell] } else { first_frame[index] };
                cells[cell] = kind(cell).add(cells[cell], reference, value, weight);
            });
            action.first_frame = first_frame;
        }
    }
}
