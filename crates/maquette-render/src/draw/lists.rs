//! Turns batches into the draw calls of one camera: frustum-culled, instanced and merged.

use std::ops::Range;

use maquette_scene::Topology;

use super::batches::{Batch, Batches, DrawState};
use super::culling::{Frustum, Visibility};
use super::placements::Placements;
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
        for run in self.runs_where(is_wanted) {
            let sides = if both_sides { Sides::Both } else { self.sides(&run[0]) };
            self.add_run(&mut list, run, frustum, Phase::Whole, sides);
        }
        list.draws
    }

    /// Draws the fragments in `frustum` that need no blending: either those of glass, or those of all other materials.
    pub fn unblended(&mut self, frustum: &Frustum, glass: bool) -> Vec<Draw> {
        let mut list = DrawList::default();
        for run in self.runs_where(|state| state.opacity != Opacity::Translucent && state.is_glass == glass) {
            let phase = if self.state(&run[0]).opacity == Opacity::Mixed { Phase::OpaqueTexels } else { Phase::Whole };
            self.add_run(&mut list, run, frustum, phase, self.sides(&run[0]));
        }
        list.draws
    }

    /// The placements in `frustum` whose state `is_wanted`, each with its batch.
    pub fn visible(&self, frustum: &Frustum, is_wanted: fn(&DrawState) -> bool) -> Vec<(&'a Batch, u32)> {
        let mut visible = Vec::new();
        for batch in self.runs_where(is_wanted).flatten() {
            let in_view =
                batch.placements.clone().filter(|&placement| self.placements.volumes.is_in_view(placement, frustum));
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
        let mirrored = self.placements.volumes.visibilities[placement as usize] == Visibility::Mirrored;
        self.instances.push(placement.wrapping_sub(member.unwrap_or(0)));
        let draw = self.draw(batch, first, mirrored, phase, sides);
        list.push(draw, member.is_some(), &mut self.instances);
    }

    /// The runs of the states that are wanted. If no state is, the runs are not scanned.
    fn runs_where<F: Fn(&DrawState) -> bool>(&self, is_wanted: F) -> impl Iterator<Item = &'a [Batch]> + use<'a, F> {
        let Batches { batches, runs, states, .. } = self.batches;
        let runs = if states.iter().any(&is_wanted) { &runs[..] } else { &[] };
        runs.iter().map(|run| &batches[run.clone()]).filter(move |run| is_wanted(&states[run[0].state as usize]))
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

    fn add_run(&mut self, list: &mut DrawList, run: &[Batch], frustum: &Frustum, phase: Phase, sides: Sides) {
        let (volumes, first) = (&self.placements.volumes, &run[0]);
        let (placements, member) = (first.placements.start..run[run.len() - 1].placements.end, self.part(first).member);
        for wanted in [Visibility::Shown, Visibility::Mirrored] {
            let (listed, mirrored) = (self.instances.len() as u32, wanted == Visibility::Mirrored);
            if run.len() == 1 {
                let instance = |placement: u32| placement.wrapping_sub(member.unwrap_or(0));
                volumes
                    .spans(placements.clone(), wanted, frustum, &mut |span| self.instances.extend(span.map(instance)));
                if self.instances.len() as u32 > listed {
                    list.push(self.draw(first, listed, mirrored, phase, sides), false, &mut self.instances);
                }
                continue;
            }
            let mut last_end = None;
            volumes.spans(placements.clone(), wanted, frustum, &mut |span| {
                let [start, end] =
                    [span.start, span.end - 1].map(|at| self.part(&run[(at - placements.start) as usize]));
                let elements = start.elements.start..end.elements.end;
                let is_culled =
                    |from| volumes.visibilities[from as usize..span.start as usize].iter().all(|&kind| kind == wanted);
                match (last_end.replace(span.end), list.draws.last_mut()) {
                    (Some(gap), Some(last))
                        if elements.start - last.elements.end <= MAX_SKIPPED_INDICES && is_culled(gap) =>
                    {
                        last.elements.end = elements.end;
                    }
                    (gap, _) => {
                        self.instances
                            .extend(gap.is_none().then(|| placements.start.wrapping_sub(member.unwrap_or(0))));
                        list.draws.push(Draw { elements, ..self.draw(first, listed, mirrored, phase, sides) });
                    }
                }
            });
        }
    }
}

/// A list of draws that merges each new draw into the last one where it can.
#[derive(Default)]
pub(crate) struct DrawList {
    pub draws: Vec<Draw>,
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
                && last.elements.end == next.elements.start
        })
    }

    /// The instances of `draw` must be the last ones in `instances`.
    fn push(&mut self, draw: Draw, pooled: bool, instances: &mut Vec<u32>) {
        let merges =
            pooled && draw.instances.len() == 1 && self.follows(&draw, instances[instances.len() - 1], instances);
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
