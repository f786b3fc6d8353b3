//! Blends the sampled values of several clips into a pose's cells.

use glam::Vec4;

use super::action::{Action, Blend};
use super::cell_kind::Kind;
use super::pair::{Pair, covers};
use super::rig::CELLS_PER_NODE;
use super::tracks::{Output, Tracks};
use crate::Scene;

/// Scratch space for blending one layer: for each cell, the running weighted mean and the total blend weight.
#[derive(Clone, Debug, Default)]
pub(super) struct Blender {
    means: Vec<Vec4>,
    /// The total weights, which are reset to zero after each layer.
    totals: Vec<f32>,
    pair: Pair,
}

/// The first two actions of `order`, if they alone override the lowest layer, and do so fully and without masks.
#[inline]
pub(super) fn pair_of(actions: &[Action], order: &[usize]) -> Option<[usize; 2]> {
    // The browser viewer plays one figure, and is better off without the code.
    let (&pair, others) = order.split_first_chunk::<2>().filter(|_| !cfg!(target_family = "wasm"))?;
    let [first, second] = [&actions[pair[0]], &actions[pair[1]]];
    let overrides = |action: &Action| action.blend == Blend::Replace && action.layer == first.layer;
    let is_alone = others.first().is_none_or(|&at| !overrides(&actions[at]));
    let is_whole = first.mask.is_none() && second.mask.is_none() && overrides(second);
    (is_alone && is_whole && covers(first.current_weight() + second.current_weight())).then_some(pair)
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
    pub fn make_room(&mut self, scene: &Scene, actions: &[Action]) {
        let cell_count = scene.rig().rest.len();
        let most = actions.iter().map(|action| scene.rig().tracks(scene, action.clip()).outputs.len()).max();
        self.pair.make_room(cell_count.min(2 * most.unwrap_or(0)));
        self.means.resize(cell_count, Vec4::ZERO);
        self.totals.resize(cell_count, 0.0);
    }

    /// Blends the two actions from [`pair_of`] over the rest pose, into `cells`.
    pub fn apply_pair(&mut self, scene: &Scene, actions: &mut [Action], pair: [usize; 2], cells: &mut [Vec4]) {
        let tracks = |action: &Action| scene.rig().tracks(scene, action.clip());
        for at in pair {
            let (time, action) = (actions[at].time(), &mut actions[at]);
            tracks(action).sample(time, &mut action.cursor);
            // The root's translation and rotation without their motion follow the clip's own samples.
            if let Some(path) = &mut action.root_path {
                action.cursor.values.extend(path.at(time).1);
            }
        }
        let [first, second] = [&actions[pair[0]], &actions[pair[1]]];
        let root = |action: &Action| action.root_path.as_ref().map(|path| (path.node.index() * CELLS_PER_NODE) as u32);
        let players = [(first.clip(), root(first)), (second.clip(), root(second))];
        if !self.pair.is_for(players) {
            let outputs = [first, second].map(|action| {
                let (root, end) = (root(action), action.cursor.values.len() as u32);
                tracks(action).outputs.iter().map(move |&output| {
                    match root.map(|root| output.cell.wrapping_sub(root)) {
                        Some(part @ 0..2) => Output { value: end - 2 + part, ..output },
                        _ => output,
                    }
                })
            });
            self.pair.plan(players, outputs, scene.nodes.len());
        }
        let weights = [first.current_weight(), second.current_weight()];
        self.pair.blend([&first.cursor.values, &second.cursor.values], weights, &scene.rig().rest, cells);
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
                match std::mem::take(&mut self.totals[cell]) {
                    0.0 => {}
                    total if covers(total) => cells[cell] = self.means[cell],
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
