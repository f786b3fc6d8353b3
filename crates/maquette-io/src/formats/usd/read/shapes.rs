//! Tessellates the basic shapes: cubes, planes, spheres, cylinders, cones and capsules.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DVec2, DVec3};
use maquette_scene::Topology;

use super::geometry::Geometry;
use super::primvars::Primvar;
use super::space::Space;
use crate::formats::usd::stage::Prim;

/// The number of faces around a round shape. It is a multiple of four, so the mesh reaches the shape's bounds.
const SEGMENTS: u32 = 32;

/// A shape along +Z.
#[derive(Default)]
struct Builder {
    points: Vec<DVec3>,
    normals: Vec<DVec3>,
    corners: Vec<u32>,
    ends: Vec<u32>,
}

/// A point of an outline, as its distance from the axis and its height, and the outward normal there.
type Outline = (DVec2, DVec2);

impl Builder {
    fn face(&mut self, corners: impl IntoIterator<Item = u32>) {
        self.corners.extend(corners);
        self.ends.push(self.corners.len() as u32);
    }

    /// A rectangle that reaches `u` and `v` from its centre, and faces along their cross product.
    fn rectangle(&mut self, centre: DVec3, u: DVec3, v: DVec3) {
        let first = self.points.len() as u32;
        self.points.extend([centre - u - v, centre + u - v, centre + u + v, centre - u + v]);
        self.normals.extend([u.cross(v); 4]);
        self.face(first..first + 4);
    }

    /// The surface of revolution of an outline that runs from the bottom to the top.
    fn lathe(&mut self, outline: &[Outline]) {
        let first = self.points.len() as u32;
        for (point, normal) in outline {
            for segment in 0..SEGMENTS {
                let around = DVec2::from_angle(TAU * f64::from(segment) / f64::from(SEGMENTS));
                self.points.push((around * point.x).extend(point.y));
                self.normals.push((around * normal.x).extend(normal.y));
            }
        }
        for (ring, pair) in (0..).zip(outline.windows(2)) {
            let [has_below, has_above] = [0, 1].map(|end| pair[end].0.x > 0.0);
            for segment in (0..SEGMENTS).filter(|_| has_below || has_above) {
                let [a, b] = [segment, (segment + 1) % SEGMENTS].map(|at| first + ring * SEGMENTS + at);
                let corners = [Some(a), has_below.then_some(b), Some(b + SEGMENTS), has_above.then_some(a + SEGMENTS)];
                self.face(corners.into_iter().flatten());
            }
        }
    }

    fn frustum(&mut self, [bottom, top]: [f64; 2], height: f64) {
        let (low, high) = (DVec2::new(bottom, -height / 2.0), DVec2::new(top, height / 2.0));
        let outward = DVec2::new(height, bottom - top);
        self.lathe(&[(low.with_x(0.0), DVec2::NEG_Y), (low, DVec2::NEG_Y)]);
        self.lathe(&[(low, outward), (high, outward)]);
        self.lathe(&[(high, DVec2::Y), (high.with_x(0.0), DVec2::Y)]);
    }

    fn capsule(&mut self, [bottom, top]: [f64; 2], height: f64) {
        const RINGS: i32 = SEGMENTS as i32 / 4;
        let on_cap = |ring: i32, radius: f64, centre: f64| {
            let normal = DVec2::from_angle(FRAC_PI_2 * f64::from(ring) / f64::from(RINGS));
            let normal = if ring.abs() == RINGS { normal.with_x(0.0) } else { normal };
            (normal * radius + DVec2::Y * centre, normal)
        };
        let lower = (-RINGS..=0).map(|ring| on_cap(ring, bottom, -height / 2.0));
        let mut outline = Vec::from_iter(lower.chain((0..=RINGS).map(|ring| on_cap(ring, top, height / 2.0))));
        outline.dedup();
        self.lathe(&outline);
    }
}

/// `None` if `prim` is not a basic shape.
pub(super) fn tessellate(prim: Prim, space: Space) -> Option<Geometry<'static>> {
    let size = |name, fallback| prim.number(name).unwrap_or(fallback).abs();
    let radii = |fallback| ["radiusBottom", "radiusTop"].map(|name| size(name, fallback));
    let (mut shape, axis) = (Builder::default(), prim.text("axis").unwrap_or("Z"));
    match prim.type_name() {
        "Cube" => {
            let reach = |axis: usize| DVec3::AXES[axis % 3] * size("size", 2.0) / 2.0;
            for axis in 0..3 {
                shape.rectangle(reach(axis), reach(axis + 1), reach(axis + 2));
                shape.rectangle(-reach(axis), reach(axis + 2), reach(axis + 1));
            }
        }
        "Plane" => {
            // Its width lies along Z if its axis is X, and otherwise along X.
            let sides = DVec2::new(size("width", 2.0), size("length", 2.0)) / 2.0;
            let [u, v] = if axis == "Z" { [sides.x, sides.y] } else { [sides.y, sides.x] };
            shape.rectangle(DVec3::ZERO, DVec3::X * u, DVec3::Y * v);
        }
        "Sphere" => shape.capsule([size("radius", 1.0); 2], 0.0),
        "Capsule" => shape.capsule([size("radius", 0.5); 2], size("height", 1.0)),
        "Capsule_1" => shape.capsule(radii(0.5), size("height", 1.0)),
        "Cylinder" => shape.frustum([size("radius", 1.0); 2], size("height", 2.0)),
        "Cylinder_1" => shape.frustum(radii(1.0), size("height", 2.0)),
        "Cone" => shape.frustum([size("radius", 1.0), 0.0], size("height", 2.0)),
        _ => return None,
    }
    let turned = |vector: DVec3| match (axis, vector.as_vec3().to_array()) {
        ("X", [x, y, z]) => [z, x, y],
        ("Y", [x, y, z]) => [y, z, x],
        (_, unturned) => unturned,
    };
    let points = shape.points.iter().map(|&point| turned(point * space.unit)).collect();
    let normals = Primvar::for_points(shape.normals.iter().map(|normal| turned(normal.normalize_or_zero())).collect());
    let starts = [0].into_iter().chain(shape.ends).collect();
    Some(Geometry {
        normals: Some(normals),
        ..Geometry::new(Topology::Triangles, points, shape.corners.into(), starts)
    })
}
