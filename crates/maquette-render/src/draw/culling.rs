//! Frustum culling. Placements are tested in clusters, and one by one only where a cluster crosses the frustum's edge.

use std::ops::Range;

use glam::{Mat4, Vec3A, Vec4};

/// The number of consecutive placements in a cluster.
const CLUSTER: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Visibility {
    #[default]
    Hidden,
    Shown,
    Mirrored,
}

/// An axis-aligned bounding box in world space.
#[derive(Clone, Copy, Default)]
pub(crate) struct Aabb {
    pub center: Vec3A,
    pub half_size: Vec3A,
}

/// The four side planes of a view frustum, transposed so that SIMD tests them together.
pub(crate) struct Frustum([Vec4; 4]);

impl Frustum {
    pub fn new(clip_from_world: &Mat4) -> Self {
        let [x, y, w] = [0, 1, 3].map(|row| clip_from_world.row(row));
        let planes = Mat4::from_cols(w + x, w - x, w + y, w - y).transpose();
        Self([planes.x_axis, planes.y_axis, planes.z_axis, planes.w_axis])
    }

    /// For each plane, how far inside it the box's centre is, and how far the box reaches from there.
    #[inline]
    fn measure(&self, Aabb { center, half_size }: &Aabb) -> (Vec4, Vec4) {
        let [x, y, z, w] = self.0;
        let reach = x.abs() * half_size.x + y.abs() * half_size.y + z.abs() * half_size.z;
        (x * center.x + y * center.y + z * center.z + w, reach)
    }

    #[inline]
    pub fn touches(&self, aabb: &Aabb) -> bool {
        let (inside, reach) = self.measure(aabb);
        !(inside + reach).cmplt(Vec4::ZERO).any()
    }

    #[inline]
    fn holds(&self, aabb: &Aabb) -> bool {
        let (inside, reach) = self.measure(aabb);
        inside.cmpge(reach).all()
    }
}

#[derive(Clone, Copy)]
struct Cluster {
    /// The box around its placements that are not hidden.
    aabb: Aabb,
    /// A bit for each [`Visibility`] that it has.
    kinds: u8,
}

/// The box and the visibility of each placement.
#[derive(Default)]
pub(crate) struct Volumes {
    pub boxes: Vec<Aabb>,
    pub visibilities: Vec<Visibility>,
    clusters: Vec<Cluster>,
}

impl Volumes {
    /// Brings the clusters up to date with the boxes, and returns the least and the greatest corner of all of them.
    pub fn cluster(&mut self) -> [Vec3A; 2] {
        let mut all = [Vec3A::INFINITY, Vec3A::NEG_INFINITY];
        self.clusters.clear();
        for (boxes, visibilities) in self.boxes.chunks(CLUSTER).zip(self.visibilities.chunks(CLUSTER)) {
            let (mut min, mut max, mut kinds) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY, 0);
            for (Aabb { center, half_size }, &visibility) in boxes.iter().zip(visibilities) {
                kinds |= 1 << visibility as u8;
                if visibility != Visibility::Hidden {
                    (min, max) = (min.min(center - half_size), max.max(center + half_size));
                }
            }
            all = [all[0].min(min), all[1].max(max)];
            // The margin covers the rounding of the centre, so that no cluster is culled with a placement in view.
            let half_size = (max * 0.5 - min * 0.5) + max.abs().max(min.abs()) * 1e-6;
            self.clusters.push(Cluster { aabb: Aabb { center: min * 0.5 + max * 0.5, half_size }, kinds });
        }
        all
    }

    pub fn is_in_view(&self, placement: u32, frustum: &Frustum) -> bool {
        self.visibilities[placement as usize] != Visibility::Hidden && frustum.touches(&self.boxes[placement as usize])
    }

    /// Calls `visit` with each longest span of `placements` that is in `frustum` and has the visibility `wanted`.
    pub fn spans(
        &self,
        placements: Range<u32>,
        wanted: Visibility,
        frustum: &Frustum,
        visit: &mut dyn FnMut(Range<u32>),
    ) {
        let (mut at, end, bit) = (placements.start as usize, placements.end as usize, 1 << wanted as u8);
        let mut span = at..at;
        let mut add = |next: Range<usize>| {
            if span.end != next.start {
                if !span.is_empty() {
                    visit(span.start as u32..span.end as u32);
                }
                span.start = next.start;
            }
            span.end = next.end;
        };
        while at < end {
            let (cluster, members) = (&self.clusters[at / CLUSTER], at..(at / CLUSTER * CLUSTER + CLUSTER).min(end));
            at = members.end;
            if cluster.kinds == bit && frustum.holds(&cluster.aabb) {
                add(members);
            } else if cluster.kinds & bit != 0 && frustum.touches(&cluster.aabb) {
                let is_in_view = |&one: &usize| self.visibilities[one] == wanted && frustum.touches(&self.boxes[one]);
                members.filter(is_in_view).for_each(|one| add(one..one + 1));
            }
        }
        add(usize::MAX..usize::MAX);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clusters_cull_exactly_what_single_placements_do() {
        let mut volumes = Volumes::default();
        for index in 0..1000 {
            let center = Vec3A::new(index as f32 / 100.0 - 5.0, (index % 7) as f32 * 0.1, 0.0);
            volumes.boxes.push(Aabb { center, half_size: Vec3A::splat(0.01) });
            volumes.visibilities.push(match index {
                420..=500 => Visibility::Hidden,
                _ if index > 600 && index % 5 == 0 => Visibility::Mirrored,
                _ => Visibility::Shown,
            });
        }
        volumes.cluster();
        for (scale, placements) in [(0.1, 0..1000), (0.4, 3..997), (0.4, 350..351), (2.0, 0..1000), (0.3, 50..50)] {
            let frustum = Frustum::new(&Mat4::from_scale([scale; 3].into()));
            for wanted in [Visibility::Shown, Visibility::Mirrored] {
                let mut spans = Vec::new();
                volumes.spans(placements.clone(), wanted, &frustum, &mut |span| spans.push(span));
                let is_seen =
                    |&at: &u32| volumes.visibilities[at as usize] == wanted && volumes.is_in_view(at, &frustum);
                assert!(spans.windows(2).all(|pair| pair[0].end < pair[1].start), "{spans:?}");
                assert!(spans.into_iter().flatten().eq(placements.clone().filter(is_seen)), "{scale} {wanted:?}");
            }
        }
    }
}
