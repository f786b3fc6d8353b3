//! Optical flow: where the surface at each pixel is in the next frame.
//!
//! Each pixel starts as the point that its depth gives, so the flow agrees with the depth and the cameras. A rigid object
//! moves that point by its node's matrices. On a skinned or morphed one, it moves as the nearest triangle does.

use std::collections::BTreeMap;

use glam::{DMat4, DVec2, DVec3, Mat4, Vec3};
use maquette_render::{Object, Surfaces};
use maquette_scene::{Pose, Primitive};

use super::frame::{FrameCamera, from_rows, pixel_centre};

/// The model and the camera at one moment.
pub(super) struct Moment<'a> {
    pub pose: &'a Pose,
    pub camera: FrameCamera,
}

/// What each pixel shows.
struct Seen {
    size: [u32; 2],
    objects: Vec<Option<Object>>,
    /// In the camera's axes.
    points: Vec<DVec3>,
    /// How far each point moves, in the same axes.
    motions: Vec<DVec3>,
    /// The squared distance from each point to the triangle that its motion came from.
    misses: Vec<f64>,
}

/// `world_from_scene` takes both poses into the cameras' world.
pub(super) fn flow(surfaces: &Surfaces, world_from_scene: DMat4, now: &Moment, next: &Moment) -> Vec<[f32; 2]> {
    let (size, objects) = (surfaces.size(), surfaces.objects().collect::<Vec<_>>());
    let points: Vec<_> =
        surfaces.depths().enumerate().map(|(at, depth)| now.camera.unproject(at, size[0], depth)).collect();
    let (motions, misses) = (vec![DVec3::ZERO; points.len()], vec![f64::INFINITY; points.len()]);
    let mut seen = Seen { size, objects, points, motions, misses };
    if now.pose.revision() != next.pose.revision() {
        seen.follow(from_rows(&now.camera.camera_from_world) * world_from_scene, now, next.pose);
    }
    let next_from_now = from_rows(&next.camera.camera_from_world) * from_rows(&now.camera.world_from_camera);
    let moved = |at: usize| {
        let pixel = next.camera.project(next_from_now.transform_point3(seen.points[at] + seen.motions[at]));
        pixel.map_or([f32::NAN; 2], |pixel| (pixel - pixel_centre(at, size[0])).as_vec2().into())
    };
    seen.objects.iter().enumerate().map(|(at, object)| object.map_or([0.0; 2], |_| moved(at))).collect()
}

impl Seen {
    fn follow(&mut self, camera_from_scene: DMat4, now: &Moment, next: &Pose) {
        let (scene, mut pixels_of) = (now.pose.scene(), BTreeMap::<_, Vec<usize>>::new());
        for (at, object) in self.objects.iter().enumerate() {
            object.iter().for_each(|object| pixels_of.entry((object.node, object.primitive)).or_default().push(at));
        }
        for ((node, index), pixels) in pixels_of {
            let Some(primitive) = scene[node].mesh.map(|mesh| &scene[mesh].primitives[index]) else { continue };
            let placed = |pose: &Pose| camera_from_scene * Mat4::from_cols_array_2d(&pose.world(node)).as_dmat4();
            let (from, to) = (placed(now.pose), placed(next));
            let is_deformed = scene[node].skin.is_some() || now.pose.morph_weights(node) != next.morph_weights(node);
            // A node that is scaled flat has no inverse.
            if let Some(undo) = from.try_inverse().filter(|_| !is_deformed) {
                let moved = to * undo;
                pixels
                    .into_iter()
                    .for_each(|at| self.motions[at] = moved.transform_point3(self.points[at]) - self.points[at]);
                continue;
            }
            let faces = faces(primitive);
            for (before, after) in now.pose.posed_vertices(node, primitive).zip(next.posed_vertices(node, primitive)) {
                let [from, to] = [&before, &after].map(|copy| {
                    let in_camera = |&point| camera_from_scene.transform_point3(Vec3::from_array(point).as_dvec3());
                    copy.positions.iter().map(in_camera).collect::<Vec<_>>()
                });
                let is_own =
                    |seen: Object| (seen.node, seen.primitive, seen.instance) == (node, index, before.instance);
                for face in &faces {
                    self.paint(&now.camera, is_own, [&from, &to].map(|points| face.map(|at| points[at as usize])));
                }
            }
        }
    }

    /// Gives the motion of a triangle to the pixels of its object that it is nearer to than any other so far.
    fn paint(&mut self, camera: &FrameCamera, is_own: impl Fn(Object) -> bool, [from, to]: [[DVec3; 3]; 2]) {
        let limit = DVec2::from(self.size.map(f64::from));
        let (low, high) = match from.map(|corner| camera.project(corner)) {
            [Some(a), Some(b), Some(c)] => (a.min(b).min(c), a.max(b).max(c)),
            [None, None, None] => return,
            _ => (DVec2::ZERO, limit),
        };
        // A point is drawn several pixels wide, and a triangle reaches a little past its corners by rounding.
        let slack = if from[0] == from[1] { 8.0 } else { 0.6 };
        let [low, high] =
            [(low - slack).round(), (high + slack).round()].map(|corner| corner.clamp(DVec2::ZERO, limit));
        for y in low.y as usize..high.y as usize {
            for at in (low.x as usize..high.x as usize).map(|x| y * self.size[0] as usize + x) {
                if !self.objects[at].is_some_and(&is_own) {
                    continue;
                }
                let weights = nearest_weights(from, self.points[at]);
                let [before, after] = [from, to].map(|[a, b, c]| a * weights.x + b * weights.y + c * weights.z);
                let miss = before.distance_squared(self.points[at]);
                if miss < self.misses[at] {
                    (self.misses[at], self.motions[at]) = (miss, after - before);
                }
            }
        }
    }
}

/// The triangles, or else each point as a triangle of no size and each line as one of no width.
fn faces(primitive: &Primitive) -> Vec<[u32; 3]> {
    use maquette_scene::Topology;
    let elements = || primitive.elements().into_owned();
    match primitive.topology {
        Topology::Points => elements().into_iter().map(|at| [at; 3]).collect(),
        Topology::Lines => elements().as_chunks().0.iter().map(|&[a, b]| [a, b, b]).collect(),
        topology if topology.has_triangles() => primitive.triangles().into_owned(),
        _ => elements().array_windows().map(|&[a, b]| [a, b, b]).collect(),
    }
}

/// The barycentric coordinates of the point of the triangle that is nearest to `point`.
fn nearest_weights(corners @ [a, b, c]: [DVec3; 3], point: DVec3) -> DVec3 {
    let normal = (b - a).cross(c - a);
    let across = |from: DVec3, to: DVec3| (from - point).cross(to - point).dot(normal);
    let inside = DVec3::new(across(b, c), across(c, a), across(a, b)) / normal.length_squared();
    if inside.cmpge(DVec3::ZERO).all() {
        return inside;
    }
    let on_edge = |first: usize| {
        let (from, edge) = (corners[first], corners[(first + 1) % 3] - corners[first]);
        let along = ((point - from).dot(edge) / edge.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        (point.distance_squared(from + edge * along), DVec3::AXES[first].lerp(DVec3::AXES[(first + 1) % 3], along))
    };
    [1, 2].map(on_edge).into_iter().fold(on_edge(0), |best, other| if other.0 < best.0 { other } else { best }).1
}
