//! Turns batches into the draw calls of one camera: frustum-culled, instanced and merged.

use std::ops::Range;

use glam::{Mat4, Vec4};
use maquette_scene::Topology;

use super::batches::{Batch, Batches, DrawState};
use super::placements::{Aabb, Placements, Visibility};
use crate::pipeline::keys::{Phase, Sides};
use crate::resources::geometry::Part;
use crate::resources::material::Opacity;
use crate::resources::model::Model;

/// Two draws of a pool are merged across up to this many culled indices, since drawing those costs less than a draw
/// call.
const MAX_SKIPPED_INDICES: u32 = 1536;

#[derive(Clone)]
pub(crate) struct Draw {
    pub state: u32,
    pub binding: u32,
    pub elements: Range<u32>,
    /// A range of the frame's instance buffer.
    pub instances: Range<u32>,
    pub mirrored: bool,
    pub phase: Phase,
    pub sides: Sides,
}

/// The four side planes of a view frustum, transposed so that SIMD tests them together.
pub(crate) struct Frustum([Vec4; 4]);

impl Frustum {
    pub fn new(clip_from_world: &Mat4) -> Self {
        let [x, y, w] = [0, 1, 3].map(|row| clip_from_world.row(row));
        let planes = Mat4::from_cols(w + x, w - x, w + y, w - y).transpose();
        Self([planes.x_axis, planes.y_axis, planes.z_axis, planes.w_axis])
    }

    #[inline]
    pub fn touches(&self, Aabb { center, half_size }: &Aabb) -> bool {
        let [x, y, z, w] = self.0;
        let middle = x * center.x + y * center.y + z * center.z + w;
        !(middle + x.abs() * half_size.x + y.abs() * half_size.y + z.abs() * half_size.z).cmplt(Vec4::ZERO).any()
    }
}

/// Lists a frame's draws, and fills its instance buffer.
pub(crate) struct DrawLister<'a> {
    pub batches: &'a Batches,
    pub placements: &'a Placements,
    pub models: &'a [Model],
    /// The instance buffer: the placement of each instance, less the primitive's number in its pool.
    pub instances: Vec<u32>,
    /// The bits that move a point to each of its further pixels.
    pub point_offsets: Vec<u32>,
}

impl<'a> DrawLister<'a> {
    pub fn new(batches: &'a Batches, placements: &'a Placements, models: &'a [Model]) -> Self {
        Self { batches, placements, models, instances: Vec::new(), point_offsets: Vec::new() }
    }

    /// Draws once, without blending, all in `frustum` whose state `is_wanted`.
    pub fn all(&mut self, frustum: &Frustum, both_sides: bool, is_wanted: fn(&DrawState) -> bool) -> Vec<Draw> {
        let mut list = DrawList::default();
        for batch in self.batches_where(is_wanted) {
            let sides = if both_sides { Sides::Both } else { self.sides(batch) };
            self.add_batch(&mut list, batch, frustum, Phase::Whole, sides);
        }
        list.draws
    }

    /// Draws the fragments in `frustum` that need no blending: either those of glass, or those of all other materials.
    pub fn unblended(&mut self, frustum: &Frustum, glass: bool) -> Vec<Draw> {
        let mut list = DrawList::default();
        for batch in self.batches_where(|state| state.opacity != Opacity::Translucent && state.is_glass == glass) {
            let phase = if self.state(batch).opacity == Opacity::Mixed { Phase::OpaqueTexels } else { Phase::Whole };
            self.add_batch(&mut list, batch, frustum, phase, self.sides(batch));
        }
        list.draws
    }

    /// The placements in `frustum` whose state `is_wanted`, each with its batch.
    pub fn visible(&self, frustum: &Frustum, is_wanted: fn(&DrawState) -> bool) -> Vec<(&'a Batch, u32)> {
        let mut visible = Vec::new();
        for batch in self.batches_where(is_wanted) {
            let in_view = batch.placements.clone().filter(|&placement| self.is_in_view(placement, frustum));
            visible.extend(in_view.map(|placement| (batch, placement)));
        }
        visible
    }

    /// Appends a draw of one placement to `list`, for a pass that chooses the order itself.
    pub fn add_placement(
        &mut self,
        list: &mut DrawList,
        (batch, placement): (&Batch, u32),
        phase: Phase,
        sides: Sides,
    ) {
        let (first, member) = (self.instances.len() as u32, self.part(batch).member);
        let mirrored = self.placements.visibilities[placement as usize] == Visibility::Mirrored;
        self.instances.push(placement.wrapping_sub(member.unwrap_or(0)));
        let draw = self.draw(batch, first, mirrored, phase, sides);
        list.push(draw, member.is_some(), &mut self.instances);
    }

    /// The batches of the states that are wanted. If no state is, the batches are not scanned.
    fn batches_where<F: Fn(&DrawState) -> bool>(&self, is_wanted: F) -> impl Iterator<Item = &'a Batch> + use<'a, F> {
        let Batches { batches, states, .. } = self.batches;
        let batches = if states.iter().any(&is_wanted) { &batches[..] } else { &[] };
        batches.iter().filter(move |batch| is_wanted(&states[batch.state as usize]))
    }

    pub fn state(&self, batch: &Batch) -> &'a DrawState {
        &self.batches.states[batch.state as usize]
    }

    fn part(&self, batch: &Batch) -> &'a Part {
        &self.models[self.state(batch).model].geometry.parts[batch.part as usize]
    }

    /// The sides that are drawn. Points and lines have only a front.
    pub fn sides(&self, batch: &Batch) -> Sides {
        let state = self.state(batch);
        let has_faces =
            self.models[state.model].geometry.shapes[self.part(batch).shape as usize].topology.has_triangles();
        if has_faces && self.batches.materials[state.material].features.double_sided {
            Sides::Both
        } else {
            Sides::Front
        }
    }

    pub fn is_in_view(&self, placement: u32, frustum: &Frustum) -> bool {
        self.placements.visibilities[placement as usize] != Visibility::Hidden
            && frustum.touches(&self.placements.boxes[placement as usize])
    }

    /// Draws the instances from `first` to the last one listed.
    fn draw(&mut self, batch: &Batch, first: u32, mirrored: bool, phase: Phase, sides: Sides) -> Draw {
        if !self.point_offsets.is_empty() && self.state(batch).topology == Topology::Points {
            for listed in first as usize..self.instances.len() {
                let placement = self.instances[listed];
                self.instances.extend(self.point_offsets.iter().map(|offset| placement | offset));
            }
        }
        let (Part { binding, elements, .. }, instances) = (self.part(batch), first..self.instances.len() as u32);
        Draw { state: batch.state, binding: *binding, elements: elements.clone(), instances, mirrored, phase, sides }
    }

    fn add_batch(&mut self, list: &mut DrawList, batch: &Batch, frustum: &Frustum, phase: Phase, sides: Sides) {
        let (part, range) = (self.part(batch), batch.placements.start as usize..batch.placements.end as usize);
        let (visibilities, boxes) = (&self.placements.visibilities[range.clone()], &self.placements.boxes[range]);
        let member = part.member.unwrap_or(0);
        for wanted in [Visibility::Shown, Visibility::Mirrored] {
            if !visibilities.contains(&wanted) {
                continue;
            }
            let first = self.instances.len() as u32;
            let each = batch.placements.clone().zip(visibilities.iter().zip(boxes));
            let in_view = each.filter(|(_, (visibility, aabb))| **visibility == wanted && frustum.touches(aabb));
            self.instances.extend(in_view.map(|(placement, _)| placement.wrapping_sub(member)));
            let draw = self.draw(batch, first, wanted == Visibility::Mirrored, phase, sides);
            if !draw.instances.is_empty() {
                list.push(draw, part.member.is_some(), &mut self.instances);
            } else if part.member.is_some() && visibilities.len() == 1 {
                list.skip_culled(&draw, batch.placements.start.wrapping_sub(member), &self.instances);
            }
        }
    }
}

/// A list of draws that merges each new draw into the last one where it can.
#[derive(Default)]
pub(crate) struct DrawList {
    pub draws: Vec<Draw>,
    /// The index in its pool up to which the last draw could be extended, because all in between is outside the
    /// frustum.
    mergeable_end: u32,
}

impl DrawList {
    fn has_same_state(last: &Draw, next: &Draw) -> bool {
        let state = |draw: &Draw| (draw.state, draw.binding, draw.mirrored, draw.phase, draw.sides);
        state(last) == state(next)
    }

    /// Whether `next`, with the one instance `instance`, lies right after the last draw in its pool.
    fn follows(&self, next: &Draw, instance: u32, instances: &[u32]) -> bool {
        self.draws.last().is_some_and(|last| {
            Self::has_same_state(last, next)
                && last.instances.len() == 1
                && instances[last.instances.start as usize] == instance
                && self.mergeable_end == next.elements.start
                && self.mergeable_end - last.elements.end <= MAX_SKIPPED_INDICES
        })
    }

    fn skip_culled(&mut self, culled: &Draw, instance: u32, instances: &[u32]) {
        if self.follows(culled, instance, instances) {
            self.mergeable_end = culled.elements.end;
        }
    }

    /// The instances of `draw` must be the last ones in `instances`.
    fn push(&mut self, draw: Draw, pooled: bool, instances: &mut Vec<u32>) {
        let merges =
            pooled && draw.instances.len() == 1 && self.follows(&draw, instances[instances.len() - 1], instances);
        self.mergeable_end = draw.elements.end;
        match self.draws.last_mut() {
            Some(last) if merges => {
                last.elements.end = draw.elements.end;
                instances.pop();
            }
            Some(last)
                if Self::has_same_state(last, &draw)
                    && last.elements == draw.elements
                    && last.instances.end == draw.instances.start =>
            {
                last.instances.end = draw.instances.end;
            }
            _ => self.draws.push(draw),
        }
    }
}
