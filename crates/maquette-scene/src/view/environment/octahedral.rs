//! An octahedral map: radiance over the sphere, unfolded into a square.
//!
//! The outermost texels lie exactly on the folds, so that bilinear filtering shows no seam and needs no border.

use glam::{Vec2, Vec3A};

use crate::parallel;

/// A map of `side` by `side` texels, where `side` is a power of two plus one.
#[derive(Clone)]
pub struct OctahedralMap {
    /// The width and height in texels.
    pub side: usize,
    /// Linear RGB, row by row.
    pub texels: Vec<Vec3A>,
}

/// The point of the octahedron at `uv`, which runs from -1 to 1. +Y is in the middle.
pub(super) fn unfold(uv: Vec2) -> Vec3A {
    let y = 1.0 - uv.abs().element_sum();
    let flat = if y < 0.0 { (1.0 - Vec2::new(uv.y, uv.x).abs()).copysign(uv) } else { uv };
    Vec3A::new(flat.x, y, flat.y)
}

fn fold(direction: Vec3A) -> Vec2 {
    let flat = Vec2::new(direction.x, direction.z) / direction.abs().element_sum();
    if direction.y < 0.0 { (1.0 - Vec2::new(flat.y, flat.x).abs()).copysign(flat) } else { flat }
}

fn uv_of(side: usize, index: usize) -> Vec2 {
    Vec2::new((index % side) as f32, (index / side) as f32) * (2.0 / (side - 1) as f32) - 1.0
}

impl OctahedralMap {
    /// Calls `texel` with the coordinates of each texel, which run from -1 to 1.
    pub(super) fn from_coordinates(side: usize, texel: impl Fn(Vec2) -> Vec3A + Sync) -> Self {
        Self { side, texels: parallel::map(side * side, 256, |index| texel(uv_of(side, index))) }
    }

    pub(super) fn from_directions(side: usize, texel: impl Fn(Vec3A) -> Vec3A + Sync) -> Self {
        Self::from_coordinates(side, |uv| texel(unfold(uv).normalize()))
    }

    pub(super) fn sample(&self, direction: Vec3A) -> Vec3A {
        let at = (fold(direction) * 0.5 + 0.5) * (self.side - 1) as f32;
        let [x, y] = at.to_array().map(|along| (along as usize).min(self.side - 2));
        let row = |y: usize| self.texels[y * self.side + x].lerp(self.texels[y * self.side + x + 1], at.x - x as f32);
        row(y).lerp(row(y + 1), at.y - y as f32)
    }

    /// Downsamples to half the size with a tent filter, which keeps the energy of a small bright source.
    pub(super) fn halved(&self) -> Self {
        let last = self.side as isize - 1;
        let texel = |x: isize, y: isize| {
            // In an octahedral map, each edge wraps onto itself, mirrored.
            let (x, y) = if (0..=last).contains(&x) { (x, y) } else { (last - (last - x.abs()).abs(), last - y) };
            let (x, y) = if (0..=last).contains(&y) { (x, y) } else { (last - x, last - (last - y.abs()).abs()) };
            self.texels[y as usize * self.side + x as usize]
        };
        let side = self.side / 2 + 1;
        let filtered = |index: usize| {
            let (x, y) = (2 * (index % side) as isize, 2 * (index / side) as isize);
            let row = |y: isize| texel(x - 1, y) + texel(x, y) * 2.0 + texel(x + 1, y);
            (row(y - 1) + row(y) * 2.0 + row(y + 1)) / 16.0
        };
        Self { side, texels: (0..side * side).map(filtered).collect() }
    }

    /// Each texel's direction, its solid angle up to a constant, and its radiance.
    pub(super) fn patches(&self) -> impl Iterator<Item = (Vec3A, f32, Vec3A)> {
        self.texels.iter().enumerate().map(|(index, &radiance)| {
            let uv = uv_of(self.side, index);
            let shared_edges = uv.abs().cmpge(Vec2::splat(0.9999)).bitmask().count_ones();
            let point = unfold(uv);
            (point.normalize(), point.length().powi(-3) / (1 << shared_edges) as f32, radiance)
        })
    }
}
