//! Splits polygons into triangles that stay inside their outlines.

use glam::Vec3A;

/// Ear clipping takes quadratic time at worst, so a polygon with more corners than this becomes a fan.
const MOST_CLIPPED: usize = 1 << 14;

/// Holds the buffers that are used again for each polygon.
#[derive(Default)]
pub(crate) struct Triangulator {
    clipper: Option<earcut::Earcut<f32>>,
    flat: Vec<[f32; 2]>,
    ears: Vec<u32>,
}

impl Triangulator {
    /// Calls `triangle` with the corner numbers of each of the `count - 2` triangles of a polygon. They keep its winding.
    #[inline]
    pub fn split(&mut self, count: usize, position: impl Fn(usize) -> [f32; 3], mut triangle: impl FnMut([usize; 3])) {
        let point = |corner| Vec3A::from(position(corner));
        let mut apex = 0;
        if count == 4 {
            let [a, b, c, d] = [point(0), point(1), point(2), point(3)];
            let agreement = |[a, b, c, d]: [Vec3A; 4]| (b - a).cross(c - a).dot((c - a).cross(d - a));
            // If the halves face opposite ways, the first diagonal lies outside the outline.
            if agreement([a, b, c, d]) < 0.0 && agreement([b, c, d, a]) >= 0.0 {
                apex = 1;
            }
        } else if count > 4 && count <= MOST_CLIPPED && self.clip_if_concave(count, &point) {
            return self.ears.as_chunks::<3>().0.iter().for_each(|ear| triangle(ear.map(|corner| corner as usize)));
        }
        for corner in apex + 2..apex + count {
            triangle([apex, corner - 1, if corner == count { 0 } else { corner }]);
        }
    }

    /// Fills `ears` unless a fan serves, and returns whether it did.
    fn clip_if_concave(&mut self, count: usize, point: &dyn Fn(usize) -> Vec3A) -> bool {
        let first = point(0);
        let blades = (2..count).map(|corner| (point(corner - 1) - first).cross(point(corner) - first));
        let Some(normal) = blades.clone().sum::<Vec3A>().try_normalize() else { return false };
        if blades.into_iter().all(|blade| blade.dot(normal) > 0.0) {
            return false;
        }
        // Dropping the normal's largest axis keeps collinear corners collinear.
        let axis = normal.abs().max_position();
        let (u, v) = if normal[axis] > 0.0 { (axis + 1, axis + 2) } else { (axis + 2, axis + 1) };
        self.flat.clear();
        self.flat.extend((0..count).map(|corner| point(corner) - first).map(|point| [point[u % 3], point[v % 3]]));
        self.ears.clear();
        self.clipper.get_or_insert_with(earcut::Earcut::new).earcut(self.flat.iter().copied(), &[], &mut self.ears);
        for ear in self.ears.as_chunks_mut::<3>().0 {
            let [a, b, c] = ear.map(|corner| glam::Vec2::from(self.flat[corner as usize]));
            if (b - a).perp_dot(c - a) < 0.0 {
                ear.swap(1, 2);
            }
        }
        // Repeated and collinear corners give no ear. Their triangles have no area, as they would in a fan.
        self.ears.resize(3 * (count - 2), 0);
        true
    }
}
