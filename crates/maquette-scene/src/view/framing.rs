//! Places a camera so that the figures fill the picture.

use glam::{Mat4, Vec2, Vec3};

use super::camera_math::{corners, look_to};
use super::figure::Figure;
use super::see_through::{Card, is_invisible};
use super::viewpoint::Viewpoint;
use crate::{Bounds, Id, Image, Mesh, Node, Pixels, Pose, Primitive, Projection, cold_path};

/// Up to this many vertices, the framing uses each vertex. Beyond that it uses each node's bounding box.
const MAX_EXACT_VERTICES: usize = 200_000;
/// Cards beyond this many are framed whole. So many are foliage or hair, and not a helper.
const MAX_SAMPLED_CARDS: usize = 64;
/// How much wider than its subject a picture is by default.
const WIDENING: f32 = 1.1;
/// The direction of a three-quarter view from the front.
const DEFAULT_SIDE: Vec3 = Vec3::new(0.5, 0.3, 0.85);

/// The points that a picture must contain, from one pose or from all the poses of an animation.
#[derive(Clone, Debug, Default)]
pub struct Framing {
    points: Vec<Vec3>,
    /// The area-weighted sum of the triangles' normals, which points to the front of a flat model.
    facing: Vec3,
    /// The projected area, seen from the default side, of the triangles that are drawn and of those that are culled.
    drawn: f32,
    culled: f32,
    widening: Option<f32>,
    /// Whether the model's front is towards -Z.
    is_turned: bool,
}

impl Framing {
    /// The default vertical field of view, in radians.
    pub const Y_FOV: f32 = 30f32.to_radians();

    /// A framing that contains `figures`.
    pub fn of(figures: &[Figure]) -> Self {
        let mut framing = Self::default();
        figures.iter().for_each(|figure| framing.include(figure));
        framing
    }

    /// Leaves this share of the picture's width or height free on each side, from 0 to below 0.5.
    pub fn set_margin(&mut self, share: f32) {
        self.widening = Some((1.0 - 2.0 * share.clamp(0.0, 0.499)).recip());
    }

    /// Adds what can be seen of `figure` to what the picture must contain.
    ///
    /// Invisible primitives are left out. So are the transparent parts of a card that is much larger than the rest, and
    /// most of a painted shadow. If nothing can be seen, everything is framed.
    pub fn include(&mut self, figure: &Figure) {
        self.include_decoding(figure, &mut |_| None);
    }

    /// As [`Framing::include`], for a scene whose images are not decoded. It calls `decode` for the few that it needs.
    pub fn include_decoding(&mut self, figure: &Figure, decode: &mut dyn FnMut(Id<Image>) -> Option<Pixels>) {
        let (pose, world_from_scene) = (figure.pose, Mat4::from_cols_array_2d(&figure.transform));
        let vertices = |(node, mesh): (_, &Mesh)| {
            mesh.primitives
                .iter()
                .map(|part| part.vertices.len() + 8)
                .sum::<usize>()
                .saturating_mul(pose.instance_count(node))
        };
        let exact = shown_meshes(pose).map(vertices).fold(0, usize::saturating_add) <= MAX_EXACT_VERTICES;
        let (first, mut cards, mut invisible) = (self.points.len(), Vec::new(), Vec::new());
        let mut boxed = None;
        let mut add = |framing: &mut Self, node, primitive| match exact {
            true => framing.add_vertices(figure, node, primitive),
            false if boxed.replace(node) == Some(node) => {}
            false => framing.points.extend(corners(pose.node_bounds(node))),
        };
        self.is_turned |= pose.scene().faces_minus_z();
        for (node, mesh) in shown_meshes(pose) {
            for primitive in &mesh.primitives {
                let material = primitive.material_for(figure.variant).map(|material| pose.material(material));
                if material.is_some_and(|material| is_invisible(material, primitive)) {
                    invisible.push((node, primitive));
                } else if let Some(card) = material.and_then(|material| Card::new(pose, node, primitive, material)) {
                    cards.push(card);
                } else {
                    add(self, node, primitive);
                }
            }
        }
        let mut solid = Bounds::EMPTY;
        if !cards.is_empty() {
            self.points[first..].iter().for_each(|&point| solid.include(point.into()));
        }
        for (index, card) in cards.iter().enumerate() {
            match (index < MAX_SAMPLED_CARDS).then(|| cold_path(|| card.seen_points(pose, solid, decode))).flatten() {
                Some(points) => self.points.extend(points),
                None => add(self, card.node, card.primitive),
            }
        }
        if self.points.is_empty() {
            invisible.into_iter().for_each(|(node, primitive)| add(self, node, primitive));
        }
        self.points[first..].iter_mut().for_each(|point| *point = world_from_scene.transform_point3(*point));
        self.points.retain(|point| point.is_finite());
        if self.points.len() > 4 * MAX_EXACT_VERTICES {
            self.keep_outermost();
        }
    }

    /// Adds the vertices of one primitive in the scene's space, and tallies which way its triangles face.
    fn add_vertices(&mut self, figure: &Figure, node: Id<Node>, primitive: &Primitive) {
        let (pose, world_from_scene) = (figure.pose, Mat4::from_cols_array_2d(&figure.transform));
        let (elements, triangles) = (primitive.elements(), primitive.triangles());
        let is_two_sided = primitive.material.is_some_and(|material| pose.scene()[material].double_sided);
        let default_side = world_from_scene.transpose().transform_vector3(self.default_side());
        for posed in pose.posed_vertices(node, primitive) {
            let at = |vertex: u32| Vec3::from(posed.positions[vertex as usize]);
            let mut unvisited = vec![true; posed.positions.len()];
            let used = elements.iter().filter(|&&vertex| std::mem::take(&mut unvisited[vertex as usize]));
            self.points.extend(used.map(|&vertex| at(vertex)));
            let (winding, mut sum) = (if posed.mirrored { -1.0 } else { 1.0 }, Vec3::ZERO);
            for &[a, b, c] in triangles.iter() {
                let area = (at(b) - at(a)).cross(at(c) - at(a)) * winding;
                let covered = area.dot(default_side);
                *if covered > 0.0 || is_two_sided { &mut self.drawn } else { &mut self.culled } += covered.abs();
                sum += area;
            }
            self.facing += world_from_scene.transform_vector3(sum);
        }
    }

    /// Adds the darker part of the soft shadow on the ground to what the picture must contain.
    pub fn include_ground(&mut self) {
        let bounds = self.bounds();
        let (center, spread) = (Vec3::from(bounds.center()), 0.1 * Vec3::from(bounds.size()).max_element());
        let below =
            |point: &Vec3| (*point + (*point - center).with_y(0.0).normalize_or_zero() * spread).with_y(bounds.min[1]);
        let low = self.points.iter().filter(|point| point.y < bounds.min[1] + 2.0 * spread);
        self.points.extend(low.map(below).collect::<Vec<_>>());
    }

    /// Keeps only the outermost point in each of many directions, so that a long animation takes little memory.
    fn keep_outermost(&mut self) {
        let center = Vec3::from(self.bounds().center());
        let mut farthest = vec![(0.0, center); 6 * 64 * 64];
        for &point in &self.points {
            let offset = point - center;
            let axis = offset.abs().max_position();
            let cell = |other: usize| ((offset[(axis + other) % 3] / offset[axis].abs() + 1.0) * 31.99) as usize;
            let kept = &mut farthest[((2 * axis + usize::from(offset[axis] < 0.0)) * 64 + cell(1)) * 64 + cell(2)];
            if offset.length_squared() > kept.0 {
                *kept = (offset.length_squared(), point);
            }
        }
        self.points = farthest.into_iter().map(|(_, point)| point).collect();
    }

    /// The bounding box of all that was included.
    pub fn bounds(&self) -> Bounds {
        let mut bounds = Bounds::EMPTY;
        self.points.iter().for_each(|&point| bounds.include(point.into()));
        bounds
    }

    fn default_side(&self) -> Vec3 {
        if self.is_turned { DEFAULT_SIDE * Vec3::new(-1.0, 1.0, -1.0) } else { DEFAULT_SIDE }
    }

    /// The best direction to look from: a three-quarter view from the front, or head-on if the model is flat.
    pub fn best_side(&self) -> [f32; 3] {
        let size = Vec3::from(self.bounds().size());
        let thinnest = size.min_position();
        if size[thinnest] > 0.02 * size.max_element() || size == Vec3::ZERO {
            // A closed surface has as much front-facing as back-facing area. Far more of the latter means an open
            // surface that faces away.
            let is_mostly_culled = self.drawn < 0.2 * self.culled;
            return (if is_mostly_culled {
                self.facing.normalize_or(-self.default_side())
            } else {
                self.default_side()
            })
            .into();
        }
        let toward = if thinnest == 1 { Vec3::new(0.3, 1.0, 0.6) } else { Vec3::AXES[thinnest] };
        let is_reversed = self.facing[thinnest] < -0.1 * size.max_element() * (size.element_sum() - size.max_element());
        (if is_reversed { -toward } else { toward }).into()
    }

    /// The closest camera in the direction `side` that sees everything, in a picture of this `aspect`.
    ///
    /// `y_fov` is in radians, and `None` gives an orthographic view.
    pub fn viewpoint(&self, side: [f32; 3], y_fov: Option<f32>, aspect: f32) -> Viewpoint {
        let ((center, radius), widening) = (self.sphere(), self.widening.unwrap_or(WIDENING));
        let frame = look_to(center, -Vec3::from(side), Vec3::Y);
        let frame_from_world = frame.inverse();
        let slope = Vec2::new(aspect, 1.0) * y_fov.map_or(0.0, |y_fov| (y_fov / 2.0).tan() / widening);
        // Each side plane of the frustum is moved inward until it touches a point.
        let (mut low, mut high) = (Vec2::splat(radius * -1e-3), Vec2::splat(radius * 1e-3));
        let mut front = 0f32;
        for (index, &point) in self.points.iter().enumerate() {
            let point = frame_from_world.transform_point3(point);
            let (below, above) = (point.truncate() - slope * point.z, point.truncate() + slope * point.z);
            (low, high) = if index == 0 { (below, above) } else { (low.min(below), high.max(above)) };
            front = front.max(point.z);
        }
        let half = ((high - low) / 2.0).max(Vec2::splat(radius * 1e-3));
        let distance =
            if y_fov.is_some() { (half / slope).max_element().max(front + 0.1 * radius) } else { 3.0 * radius };
        let eye = frame.transform_point3(low.midpoint(high).extend(distance));
        let world_from_camera = Mat4 { w_axis: eye.extend(1.0), ..frame };
        Viewpoint::new(world_from_camera.to_cols_array_2d(), projection(y_fov, half * widening))
    }

    /// A camera in each direction of `sides`. All are at the same distance from the centre, and each sees everything.
    pub fn viewpoints_around(&self, sides: &[[f32; 3]], y_fov: Option<f32>, aspect: f32) -> Vec<Viewpoint> {
        let ((center, radius), widening) = (self.sphere(), self.widening.unwrap_or(WIDENING));
        let slope = Vec2::new(aspect, 1.0) * y_fov.map_or(1.0, |y_fov| (y_fov / 2.0).tan() / widening);
        let frames: Vec<Mat4> = sides.iter().map(|&side| look_to(center, -Vec3::from(side), Vec3::Y)).collect();
        let (mut distance, mut half) = (1.1 * radius, Vec2::splat(radius * 1e-3));
        for frame_from_world in frames.iter().map(Mat4::inverse) {
            for point in self.points.iter().map(|&point| frame_from_world.transform_point3(point)) {
                half = half.max(point.truncate().abs());
                distance = distance.max(point.z + (point.truncate().abs() / slope).max_element());
            }
        }
        let backed_off = |frame: &Mat4| *frame * Mat4::from_translation(Vec3::Z * distance);
        let viewpoint =
            |frame| Viewpoint::new(backed_off(frame).to_cols_array_2d(), projection(y_fov, half * widening));
        frames.iter().map(viewpoint).collect()
    }

    /// The centre of the bounding box, and the radius about it that holds everything with the margin.
    pub fn enclosing_sphere(&self) -> ([f32; 3], f32) {
        let (center, to_corner) = self.sphere();
        let reach = self.points.iter().map(|point| ((*point - center) / to_corner).length()).fold(0.0, f32::max);
        (center.into(), to_corner * if reach > 0.0 { reach } else { 1.0 } * self.widening.unwrap_or(WIDENING))
    }

    fn sphere(&self) -> (Vec3, f32) {
        let bounds = self.bounds();
        let radius = Vec3::from(bounds.size()).as_dvec3().length() as f32 / 2.0;
        let center = if bounds.is_empty() { Vec3::ZERO } else { bounds.center().into() };
        (center, if radius.is_normal() { radius } else { 1.0 })
    }
}

fn projection(y_fov: Option<f32>, half: Vec2) -> Projection {
    let flat = Projection::Orthographic { x_mag: half.x, y_mag: half.y };
    y_fov.map_or(flat, |y_fov| Projection::Perspective { y_fov, aspect: None })
}

pub(super) fn shown_meshes(pose: &Pose) -> impl Iterator<Item = (Id<Node>, &Mesh)> {
    let scene = pose.scene();
    scene.all::<Node>().filter_map(move |(id, node)| Some((id, &scene[node.mesh.filter(|_| pose.is_shown(id))?])))
}
