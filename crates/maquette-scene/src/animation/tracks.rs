//! The runtime layout of a clip's keyframes, and keyframe sampling.
//!
//! Curves that have the same keyframe times and interpolation form a group, with rotations in groups of their own. A
//! group needs only one keyframe search, and stores the values of all its curves in one contiguous row per keyframe, so
//! sampling reads two adjacent rows sequentially. A curve that drives many targets is evaluated once.

use glam::{Vec4, Vec4Swizzles};
use rustc_hash::FxHashMap;

use crate::{Channel, Clip, Id, Interpolation, Node, Target, parallel, sort};

/// Keyframe values are clamped to this magnitude, so that spline evaluation and blending cannot overflow.
const LARGEST_VALUE: f32 = 1e30;

/// The smallest number of outputs for which using another thread saves more time than it costs.
const OUTPUTS_PER_THREAD: usize = 4096;

/// Where an animated property is in a pose's cells.
pub(super) struct Location {
    /// The index of its first cell.
    pub cell: usize,
    /// Its number of float components, and how many of them each cell holds.
    pub numbers: usize,
    pub lanes_per_cell: usize,
}

/// A clip's curve groups, and the mapping from their sampled values to a pose's cells.
#[derive(Debug)]
pub(super) struct Tracks {
    groups: Vec<Group>,
    /// The total number of `Vec4` values that sampling all the groups produces.
    value_count: usize,
    /// Sorted by cell index, with at most one output per cell.
    pub outputs: Vec<Output>,
    /// The node that each output belongs to, for masks.
    pub nodes: Vec<Option<Id<Node>>>,
    /// The targets that are not transforms or morph weights, with their cells.
    pub properties: Vec<(Target, u32)>,
}

/// Maps the index of a sampled value to the index of the pose's cell that receives it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Output {
    pub value: u32,
    pub cell: u32,
}

#[derive(Debug)]
struct Group {
    times: Box<[f32]>,
    interpolation: Interpolation,
    rotations: bool,
    /// The number of `Vec4` values in a row.
    width: usize,
    /// One row per keyframe. A cubic spline has three: in-tangents, values and out-tangents.
    rows: Vec<Vec4>,
    /// For linearly interpolated rotations, the slerp constants between consecutive keyframes. Each entry covers four
    /// columns.
    arcs: Vec<Arcs>,
}

/// Precomputed slerp constants for four pairs of quaternions, which save an arc cosine and a division in every frame.
#[derive(Clone, Copy, Debug)]
struct Arcs {
    angle_squared: Vec4,
    inverse_sinc: Vec4,
}

/// One player's sampling cache for a clip: the current keyframes and the most recently sampled values.
#[derive(Clone, Debug, Default)]
pub(super) struct Cursor {
    /// For each group, the index of the last keyframe at or before the sampled time.
    keys: Vec<u32>,
    pub values: Vec<Vec4>,
}

/// One curve's entry in a group while the group is being built.
struct Column {
    curve: usize,
    numbers: usize,
    lanes_per_cell: usize,
    switch: bool,
}

impl Tracks {
    pub fn new<'a>(
        clip: &Clip,
        channels: impl IntoIterator<Item = &'a Channel>,
        locate: &dyn Fn(Target) -> Option<Location>,
    ) -> Self {
        let mut timelines = Timelines::default();
        let mut groups: Vec<(Group, Vec<Column>)> = Vec::new();
        let (mut group_of, mut column_of) = (FxHashMap::default(), FxHashMap::default());
        let (mut placed, mut properties) = (Vec::new(), Vec::new());
        for channel in channels {
            let (Some(curve), Some(Location { cell, numbers, lanes_per_cell })) =
                (clip.curves.get(channel.curve), locate(channel.target))
            else {
                continue;
            };
            let rows = curve.times.len() * rows_per_key(curve.interpolation);
            if rows == 0 || curve.values.len() * usize::from(curve.values.format().width) != rows * numbers {
                continue;
            }
            let rotations = matches!(channel.target, Target::Rotation(_));
            let switch = matches!(channel.target, Target::Visible(_));
            let (cells, kind) = (numbers.div_ceil(lanes_per_cell), (rotations, switch, lanes_per_cell as u8));
            let key = (curve.times.identity(), curve.values.identity(), curve.interpolation, kind);
            let (group, column) = *column_of.entry(key).or_insert_with(|| {
                let timeline = timelines.find(&curve.times);
                let group = *group_of.entry((timeline, curve.interpolation, rotations)).or_insert_with(|| {
                    groups.push((Group::new(&curve.times.flat_floats(), curve.interpolation, rotations), Vec::new()));
                    groups.len() - 1
                });
                let column = groups[group].0.width;
                groups[group].0.width += cells;
                groups[group].1.push(Column { curve: channel.curve, numbers, lanes_per_cell, switch });
                (group, column)
            });
            placed.extend((0..cells).map(|part| (group, column + part, cell + part, channel.target.node())));
            if let (Target::Weights(node), 1) = (channel.target, lanes_per_cell) {
                properties.extend(
                    (0..=u16::MAX)
                        .zip(cell..cell + cells)
                        .map(|(index, cell)| (Target::Weight(node, index), cell as u32)),
                );
            } else if !channel.target.moves_geometry() {
                properties.push((channel.target, cell as u32));
            }
        }

        let (mut firsts, mut value_count) = (Vec::with_capacity(groups.len()), 0);
        for (group, columns) in &mut groups {
            firsts.push(value_count);
            value_count += group.width;
            group.fill(clip, columns);
        }
        sort::by_key(&mut placed, |&(.., cell, _)| cell);
        placed.dedup_by_key(|&mut (.., cell, _)| cell);
        let output = |&(group, column, cell, _): &(usize, usize, usize, _)| Output {
            value: (firsts[group] + column) as u32,
            cell: cell as u32,
        };
        let (outputs, nodes) = (placed.iter().map(output).collect(), placed.iter().map(|&(.., node)| node).collect());
        Self { groups: groups.into_iter().map(|(group, _)| group).collect(), value_count, outputs, nodes, properties }
    }

    /// Copies sampled values into the pose's cells.
    pub fn write(&self, values: &[Vec4], cells: &mut [Vec4]) {
        scatter(&self.outputs, values, cells, 0);
    }

    /// Samples every curve at `seconds` into `cursor.values`. The result does not depend on the cursor's state, but a
    /// cursor that was last used at a nearby time avoids the binary search for keyframes.
    pub fn sample(&self, seconds: f32, cursor: &mut Cursor) {
        cursor.keys.resize(self.groups.len(), 0);
        cursor.values.resize(self.value_count, Vec4::ZERO);
        let mut rest = cursor.values.as_mut_slice();
        for (group, key) in self.groups.iter().zip(&mut cursor.keys) {
            let (values, later) = rest.split_at_mut(group.width);
            *key = find_key(&group.times, seconds, *key as usize) as u32;
            group.sample(*key as usize, seconds, values);
            rest = later;
        }
    }
}

/// Copies each output's value to its cell, in parallel if there are many. `cells[0]` is the pose's cell at index
/// `first`.
fn scatter(outputs: &[Output], values: &[Vec4], cells: &mut [Vec4], first: usize) {
    if outputs.len() < 2 * OUTPUTS_PER_THREAD {
        return outputs.iter().for_each(|output| cells[output.cell as usize - first] = values[output.value as usize]);
    }
    let (early, late) = outputs.split_at(outputs.len() / 2);
    let cut = late[0].cell as usize;
    let (early_cells, late_cells) = cells.split_at_mut(cut - first);
    parallel::join(|| scatter(early, values, early_cells, first), || scatter(late, values, late_cells, cut));
}

/// Gives each distinct list of keyframe times an index. Exporters often write a separate copy of the same times for
/// every curve.
#[derive(Default)]
struct Timelines {
    by_place: FxHashMap<(usize, usize, u32, u32, crate::Format), usize>,
    by_content: FxHashMap<Vec<u32>, usize>,
}

impl Timelines {
    fn find(&mut self, times: &crate::Stream) -> usize {
        *self.by_place.entry(times.identity()).or_insert_with(|| {
            let next = self.by_content.len();
            *self.by_content.entry(bytemuck::cast_slice(&times.flat_floats()).to_vec()).or_insert(next)
        })
    }
}

fn rows_per_key(interpolation: Interpolation) -> usize {
    if interpolation == Interpolation::CubicSpline { 3 } else { 1 }
}

/// The index of the last keyframe at or before `seconds`, or zero if there is none. `hint` and its neighbours are tried
/// before a binary search.
#[inline]
fn find_key(times: &[f32], seconds: f32, hint: usize) -> usize {
    let holds = |key: usize| {
        times.get(key).is_some_and(|&time| time <= seconds || key == 0)
            && times.get(key + 1).is_none_or(|&next| seconds < next)
    };
    let near = [hint, hint + 1, hint.saturating_sub(1)].into_iter().find(|&key| holds(key));
    near.unwrap_or_else(|| times.partition_point(|&time| time <= seconds).saturating_sub(1))
}

/// Computes sin(x) / x from x² with a Taylor series. For x up to π/2, the error is below `f32` precision.
#[inline]
fn sinc(squared: Vec4) -> Vec4 {
    const TERMS: [f32; 5] = [1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
    TERMS.iter().fold(Vec4::splat(-1.0 / 39_916_800.0), |sum, &term| sum * squared + term)
}

impl Group {
    fn new(times: &[f32], interpolation: Interpolation, rotations: bool) -> Self {
        Self { times: times.into(), interpolation, rotations, width: 0, rows: Vec::new(), arcs: Vec::new() }
    }

    fn fill(&mut self, clip: &Clip, columns: &[Column]) {
        self.rows = vec![Vec4::ZERO; self.times.len() * rows_per_key(self.interpolation) * self.width];
        let mut first = 0;
        for column in columns {
            let numbers = clip.curves[column.curve].values.flat_floats();
            for (row, key) in self.rows.chunks_exact_mut(self.width).zip(numbers.chunks_exact(column.numbers)) {
                let lanes = bytemuck::cast_slice_mut::<_, f32>(&mut row[first..]).iter_mut();
                for (to, &from) in lanes.step_by(4 / column.lanes_per_cell).zip(key) {
                    let number = if from.is_nan() { 0.0 } else { from.clamp(-LARGEST_VALUE, LARGEST_VALUE) };
                    *to = if column.switch { f32::from(number != 0.0) } else { number };
                }
            }
            first += column.numbers.div_ceil(column.lanes_per_cell);
        }
        if self.rotations && self.interpolation != Interpolation::CubicSpline {
            self.rows.iter_mut().for_each(|key| *key = key.normalize_or(Vec4::W));
        }
        if self.rotations && self.interpolation == Interpolation::Linear {
            self.measure_arcs();
        }
    }

    /// Precomputes the slerp constants. Each quaternion is negated if necessary to lie in the same hemisphere as the
    /// previous keyframe's, so that interpolation takes the shorter arc.
    fn measure_arcs(&mut self) {
        let entries = self.width.div_ceil(4);
        self.arcs = vec![Arcs { angle_squared: Vec4::ZERO, inverse_sinc: Vec4::ONE }; (self.times.len() - 1) * entries];
        for at in self.width..self.rows.len() {
            let (from, to) = (self.rows[at - self.width], &mut self.rows[at]);
            if from.dot(*to) < 0.0 {
                *to = -*to;
            }
            // Compute the angle from the chord length, because an arc cosine is imprecise for the small angles between
            // most keyframes.
            let angle = 2.0 * (from.distance(*to) * 0.5).asin();
            let (key, column) = (at / self.width - 1, at % self.width);
            self.arcs[key * entries + column / 4].angle_squared[column % 4] = angle * angle;
        }
        self.arcs.iter_mut().for_each(|arcs| arcs.inverse_sinc = sinc(arcs.angle_squared).recip());
    }

    #[inline]
    fn row(&self, index: usize) -> &[Vec4] {
        &self.rows[index * self.width..][..self.width]
    }

    #[inline]
    fn sample(&self, key: usize, seconds: f32, values: &mut [Vec4]) {
        let start = self.times[key];
        let end = self.times.get(key + 1).filter(|_| seconds > start);
        let between = end.map(|end| (((seconds - start) / (end - start)).min(1.0), end - start));
        match (self.interpolation, between) {
            (Interpolation::CubicSpline, _) => self.spline(key, between, values),
            (Interpolation::Linear, Some((along, _))) if self.rotations => self.slerp(key, along, values),
            (Interpolation::Linear, Some((along, _))) => {
                for ((value, from), to) in values.iter_mut().zip(self.row(key)).zip(self.row(key + 1)) {
                    *value = from + (to - from) * along;
                }
            }
            _ => values.copy_from_slice(self.row(key)),
        }
    }

    /// Spherical linear interpolation (glTF 2.0, appendix C.4). The weights are computed for four joints at once with
    /// SIMD.
    #[inline]
    fn slerp(&self, key: usize, along: f32, values: &mut [Vec4]) {
        let entries = self.width.div_ceil(4);
        let arcs = &self.arcs[key * entries..][..entries];
        let weight = |arcs: &Arcs, part: f32| sinc(arcs.angle_squared * (part * part)) * arcs.inverse_sinc * part;
        let (values, last_values) = values.as_chunks_mut::<4>();
        let ((from, last_from), (to, last_to)) = (self.row(key).as_chunks::<4>(), self.row(key + 1).as_chunks::<4>());
        for (((values, from), to), arcs) in values.iter_mut().zip(from).zip(to).zip(arcs) {
            let (leaving, arriving) = (weight(arcs, 1.0 - along), weight(arcs, along));
            values[0] = from[0] * leaving.xxxx() + to[0] * arriving.xxxx();
            values[1] = from[1] * leaving.yyyy() + to[1] * arriving.yyyy();
            values[2] = from[2] * leaving.zzzz() + to[2] * arriving.zzzz();
            values[3] = from[3] * leaving.wwww() + to[3] * arriving.wwww();
        }
        if !last_values.is_empty() {
            let (leaving, arriving) = (weight(&arcs[entries - 1], 1.0 - along), weight(&arcs[entries - 1], along));
            for (lane, value) in last_values.iter_mut().enumerate() {
                *value = last_from[lane] * leaving[lane] + last_to[lane] * arriving[lane];
            }
        }
    }

    /// Cubic spline interpolation (glTF 2.0, appendix C.5). Tangents are per second, so they are scaled by the time
    /// between the keyframes.
    fn spline(&self, key: usize, between: Option<(f32, f32)>, values: &mut [Vec4]) {
        let from = self.row(3 * key + 1);
        values.copy_from_slice(from);
        if let Some((t, gap)) = between {
            let (leaving, arriving, to) = (self.row(3 * key + 2), self.row(3 * key + 3), self.row(3 * key + 4));
            let (eased, early, late) = (t * t * (3.0 - 2.0 * t), t * (t - 1.0) * (t - 1.0), t * t * (t - 1.0));
            for (at, value) in values.iter_mut().enumerate() {
                let bent = *value + (to[at] - *value) * eased + (leaving[at] * early + arriving[at] * late) * gap;
                if bent.abs().cmple(Vec4::splat(LARGEST_VALUE)).all() {
                    *value = bent;
                }
            }
        }
        if self.rotations {
            for (value, from) in values.iter_mut().zip(from) {
                *value = value.try_normalize().unwrap_or_else(|| from.normalize_or(Vec4::W));
            }
        }
    }
}
