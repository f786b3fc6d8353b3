//! Turns batches into the draws of one view: culled, instanced, joined and put in order.

use std::ops::Range;

use glam::{Mat4, Vec4};
use maquette_scene::Factor;

use crate::batches::{Batch, Batches, Style};
use crate::keys::{Phase, Sides};
use crate::look::Solidity;
use crate::model::Model;
use crate::placements::{Extent, Placements, Presence};
use crate::prepare::geometry::Part;

/// A pool's draw runs on over this many indices that are out of view, which costs less than another draw.
const LONGEST_BRIDGE: u32 = 1536;

#[derive(Clone)]
pub(crate) struct Draw {
    pub style: u32,
    pub binding: u32,
    pub elements: Range<u32>,
    /// Counts through the frame's list of placements.
    pub instances: Range<u32>,
    pub mirrored: bool,
    pub phase: Phase,
    pub sides: Sides,
}

/// The draws of a picture, in their order.
#[derive(Default)]
pub(crate) struct Layers {
    pub opaque: Vec<Draw>,
    pub glass: Vec<Draw>,
    pub blended: Vec<Draw>,
    /// If any glass is in view, the blended draws that are seen through it.
    pub behind_glass: Option<Vec<Draw>>,
}

/// The four sides of a view, as planes whose coefficients lie side by side.
pub(crate) struct Frustum([Vec4; 4]);

impl Frustum {
    pub fn new(clip_from_world: &Mat4) -> Self {
        let [x, y, w] = [0, 1, 3].map(|row| clip_from_world.row(row));
        let planes = Mat4::from_cols(w + x, w - x, w + y, w - y).transpose();
        Self([planes.x_axis, planes.y_axis, planes.z_axis, planes.w_axis])
    }

    #[inline]
    pub fn touches(&self, Extent { center, reach }: &Extent) -> bool {
        let [x, y, z, w] = self.0;
        let middle = x * center.x + y * center.y + z * center.z + w;
        !(middle + x.abs() * reach.x + y.abs() * reach.y + z.abs() * reach.z).cmplt(Vec4::ZERO).any()
    }
}

/// What there is to draw, and the list of placements that all of a frame's draws count through.
pub(crate) struct Lister<'a> {
    pub batches: &'a Batches,
    pub placements: &'a Placements,
    pub models: &'a [Model],
    pub instances: Vec<u32>,
}

impl<'a> Lister<'a> {
    /// Everything in view, each once and in the order of the batches, as shadows and picking need it.
    pub fn unordered(&mut self, frustum: &Frustum, both_sides: bool) -> Vec<Draw> {
        let mut list = List::default();
        for batch in &self.batches.batches {
            let sides = if both_sides { Sides::Both } else { self.sides(batch) };
            self.add_batch(&mut list, batch, frustum, Phase::Whole, sides);
        }
        list.draws
    }

    /// `depth_plane` gives a point's distance in front of the camera.
    pub fn layers(&mut self, frustum: &Frustum, depth_plane: Vec4) -> Layers {
        let (mut opaque, mut glass, mut blended) = (List::default(), List::default(), Vec::new());
        let placements = self.placements;
        let depth = |placement: u32| depth_plane.dot(placements.middles[placement as usize].extend(1.0));
        let mut nearest_glass: Option<f32> = None;
        for batch in &self.batches.batches {
            let style = self.style(batch);
            let is_glass = self.is_glass(batch);
            if is_glass {
                let in_view = batch.placements.clone().filter(|&placement| self.is_in_view(placement, frustum));
                nearest_glass = in_view.map(depth).chain(nearest_glass).reduce(f32::min);
            }
            let (list, sides) = (if is_glass { &mut glass } else { &mut opaque }, self.sides(batch));
            match style.solidity {
                Solidity::Everywhere => self.add_batch(list, batch, frustum, Phase::Whole, sides),
                Solidity::InPlaces => self.add_batch(list, batch, frustum, Phase::SolidParts, sides),
                Solidity::Nowhere => {}
            }
            if style.solidity != Solidity::Everywhere {
                let in_view = batch.placements.clone().filter(|&placement| self.is_in_view(placement, frustum));
                blended.extend(in_view.map(|placement| (batch, placement)));
            }
        }
        let behind_glass = nearest_glass.map(|nearest| {
            let behind =
                blended.iter().filter(|&&(batch, placement)| !self.is_glass(batch) && depth(placement) >= nearest);
            let behind = behind.copied().collect();
            self.back_to_front(behind, depth)
        });
        Layers { opaque: opaque.draws, glass: glass.draws, blended: self.back_to_front(blended, depth), behind_glass }
    }

    fn back_to_front(&mut self, mut blended: Vec<(&Batch, u32)>, depth: impl Fn(u32) -> f32) -> Vec<Draw> {
        // Of two around one middle, the inner comes first. After that, the file's order decides.
        blended.sort_by_cached_key(|&(_, placement)| {
            let (Extent { reach, .. }, object) =
                (self.placements.extents[placement as usize], self.batches.objects[placement as usize]);

            (std::cmp::Reverse(in_order(depth(placement))), in_order(reach.element_sum()), object)
        });
        let mut list = List::default();
        for (batch, placement) in blended {
            let mirrored = self.placements.presences[placement as usize] == Presence::Mirrored;
            let phase = if self.style(batch).solidity == Solidity::InPlaces {
                Phase::TranslucentParts
            } else {
                Phase::Translucent
            };
            // The far side of a closed shape lies behind its near side.
            let passes =
                if self.sides(batch) == Sides::Both { &[Sides::Back, Sides::Front][..] } else { &[Sides::Front] };
            for &sides in passes {
                let first = self.instances.len() as u32;
                self.instances.push(placement.wrapping_sub(self.part(batch).member.unwrap_or(0)));
                let draw = self.draw(batch, first, mirrored, phase, sides);
                list.push(draw, self.part(batch).member.is_some(), &mut self.instances);
            }
        }
        list.draws
    }

    fn style(&self, batch: &Batch) -> &'a Style {
        &self.batches.styles[batch.style as usize]
    }

    fn is_glass(&self, batch: &Batch) -> bool {
        self.batches.looks[self.style(batch).look].features.has(Factor::Transmission)
    }

    fn part(&self, batch: &Batch) -> &'a Part {
        &self.models[self.style(batch).model].geometry.parts[batch.part as usize]
    }

    /// Points and lines have no back.
    fn sides(&self, batch: &Batch) -> Sides {
        let style = self.style(batch);
        let has_faces =
            self.models[style.model].geometry.shapes[self.part(batch).shape as usize].topology.has_triangles();
        if has_faces && self.batches.looks[style.look].features.double_sided { Sides::Both } else { Sides::Front }
    }

    fn is_in_view(&self, placement: u32, frustum: &Frustum) -> bool {
        self.placements.presences[placement as usize] != Presence::Hidden
            && frustum.touches(&self.placements.extents[placement as usize])
    }

    /// Draws the instances from `first` to the last one listed.
    fn draw(&self, batch: &Batch, first: u32, mirrored: bool, phase: Phase, sides: Sides) -> Draw {
        let (Part { binding, elements, .. }, instances) = (self.part(batch), first..self.instances.len() as u32);
        Draw { style: batch.style, binding: *binding, elements: elements.clone(), instances, mirrored, phase, sides }
    }

    fn add_batch(&mut self, list: &mut List, batch: &Batch, frustum: &Frustum, phase: Phase, sides: Sides) {
        let (part, range) = (self.part(batch), batch.placements.start as usize..batch.placements.end as usize);
        let (presences, extents) = (&self.placements.presences[range.clone()], &self.placements.extents[range]);
        let member = part.member.unwrap_or(0);
        for wanted in [Presence::Shown, Presence::Mirrored] {
            if !presences.contains(&wanted) {
                continue;
            }
            let first = self.instances.len() as u32;
            let each = batch.placements.clone().zip(presences.iter().zip(extents));
            let in_view = each.filter(|(_, (presence, extent))| **presence == wanted && frustum.touches(extent));
            self.instances.extend(in_view.map(|(placement, _)| placement.wrapping_sub(member)));
            let draw = self.draw(batch, first, wanted == Presence::Mirrored, phase, sides);
            if !draw.instances.is_empty() {
                list.push(draw, part.member.is_some(), &mut self.instances);
            } else if part.member.is_some() && presences.len() == 1 {
                list.pass_over(&draw, batch.placements.start.wrapping_sub(member), &self.instances);
            }
        }
    }
}

/// A key that sorts as the number does.
fn in_order(number: f32) -> i32 {
    let bits = number.to_bits() as i32;
    if bits < 0 { bits ^ i32::MAX } else { bits }
}

#[derive(Default)]
struct List {
    draws: Vec<Draw>,
    /// How far the last draw could run on through its pool without showing anything that it should not.
    could_end: u32,
}

impl List {
    fn is_alike(last: &Draw, next: &Draw) -> bool {
        let state = |draw: &Draw| (draw.style, draw.binding, draw.mirrored, draw.phase, draw.sides);
        state(last) == state(next)
    }

    /// Whether `next`, with the one instance `instance`, lies right after the last draw in its pool.
    fn follows(&self, next: &Draw, instance: u32, instances: &[u32]) -> bool {
        self.draws.last().is_some_and(|last| {
            Self::is_alike(last, next)
                && last.instances.len() == 1
                && instances[last.instances.start as usize] == instance
                && self.could_end == next.elements.start
                && self.could_end - last.elements.end <= LONGEST_BRIDGE
        })
    }

    fn pass_over(&mut self, unseen: &Draw, instance: u32, instances: &[u32]) {
        if self.follows(unseen, instance, instances) {
            self.could_end = unseen.elements.end;
        }
    }

    /// `draw`'s instances are the last ones listed.
    fn push(&mut self, draw: Draw, pooled: bool, instances: &mut Vec<u32>) {
        let runs_on =
            pooled && draw.instances.len() == 1 && self.follows(&draw, instances[instances.len() - 1], instances);
        self.could_end = draw.elements.end;
        match self.draws.last_mut() {
            Some(last) if runs_on => {
                last.elements.end = draw.elements.end;
                instances.pop();
            }
            Some(last)
                if Self::is_alike(last, &draw)
                    && last.elements == draw.elements
                    && last.instances.end == draw.instances.start =>
            {
                last.instances.end = draw.instances.end;
            }
            _ => self.draws.push(draw),
        }
    }
}
