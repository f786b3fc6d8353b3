//! Tells flat and convex primitives from others, since a ray meets those only once or twice.

use glam::Vec3;
use maquette_scene::{Bounds, Primitive, Topology};

/// About this many triangles are tested against about this many vertices.
const SAMPLED_TRIANGLES: usize = 64;
const SAMPLED_VERTICES: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Convexity {
    Flat,
    Convex,
    Other,
}

impl Convexity {
    /// Judges by a sample, so it can overlook a small dent.
    pub fn of(primitive: &Primitive, bounds: Bounds) -> Self {
        let Some(positions) = primitive.positions().filter(|_| primitive.topology == Topology::Triangles) else {
            return Self::Other;
        };
        let at = |element: usize| {
            let vertex = primitive.indices.as_ref().map_or(element, |indices| indices.get::<1>(element)[0] as usize);
            Vec3::from(positions.get(vertex.min(positions.len() - 1)))
        };
        // An odd step does not fall in with the rows of a grid or the halves of quads.
        let sampled = |count: usize, wanted: usize| (0..count).step_by((count / wanted) | 1);
        let points: Vec<Vec3> = sampled(primitive.element_count(), SAMPLED_VERTICES).map(at).collect();
        let (tolerance, mut found) = (1e-3 * Vec3::from(bounds.size()).length(), Self::Flat);
        for triangle in sampled(primitive.triangle_count(), SAMPLED_TRIANGLES) {
            let [a, b, c] = [0, 1, 2].map(|corner| at(3 * triangle + corner));
            let normal = (b - a).cross(c - a).normalize_or_zero();
            for height in points.iter().map(|&point| normal.dot(point - a)) {
                if height > tolerance {
                    return Self::Other;
                } else if height < -tolerance {
                    found = Self::Convex;
                }
            }
        }
        found
    }
}
