//! The camera of an interactive viewer, which turns around a pivot with +Y up.

use std::f32::consts::FRAC_PI_2;

use glam::{Mat4, Vec2, Vec3};

use super::figure::Figure;
use super::framing::Framing;
use super::viewpoint::Viewpoint;
use super::zoom_anchor::{ZoomAnchor, pick_by_ray};
use crate::{Bounds, Id, Node, Projection};

/// Zooming out ends at this many times the size of the subject, or of the first distance if that is greater.
const FARTHEST: f32 = 100.0;
/// A zoom keeps its anchor until the cursor has moved this far, because finding one may read every triangle.
const CURSOR_SLACK: f32 = 0.02;

/// The camera of an interactive viewer, which turns around a pivot with +Y up.
///
/// Cursors and drags are measured from the picture's centre, in units of half its height, with +Y up.
#[derive(Clone, Copy, Debug)]
pub struct Orbit {
    /// Whether the projection is perspective, as opposed to orthographic.
    pub has_perspective: bool,
    /// Whether the user has left the camera where it was fitted. While that holds, a viewer may fit it again when the
    /// picture's shape or the clip changes.
    pub is_framed: bool,
    pivot: Vec3,
    distance: f32,
    farthest: f32,
    yaw: f32,
    /// Positive when the eye is above the pivot.
    pitch: f32,
    /// The tangent of half the vertical field of view. With `distance`, it also sets an orthographic view's height.
    slope: f32,
    /// What the current zoom approaches, and the cursor for which it was found.
    anchor: Option<(Vec2, Option<ZoomAnchor>)>,
}

impl Orbit {
    /// Matches `viewpoint`, without its roll. The pivot is on the view axis, at the depth of the centre of `subject`.
    pub fn of(viewpoint: &Viewpoint, aspect: f32, subject: Bounds) -> Self {
        let [right, _, back, eye] = viewpoint.world_from_camera.map(|column| Vec3::from_slice(&column));
        let usable = |length: f32| Some(length).filter(|length| length.is_normal() && *length > 0.0);
        let size = usable(Vec3::from(subject.size()).length());
        let depth = usable((eye - Vec3::from(subject.center())).dot(back)).or(size).unwrap_or(1.0);
        let half_height = viewpoint.half_extent(aspect)[1];
        let has_perspective = matches!(viewpoint.projection, Projection::Perspective { .. });
        let slope = if has_perspective { half_height } else { (Framing::Y_FOV / 2.0).tan() };
        let distance = if has_perspective { depth } else { half_height / slope };
        let level = back.with_y(0.0).length();
        Self {
            has_perspective,
            is_framed: false,
            pivot: eye - back * depth,
            distance,
            farthest: (FARTHEST * distance.max(size.unwrap_or(0.0))).min(1e15),
            yaw: if level > 1e-4 { back.x.atan2(back.z) } else { (-right.z).atan2(right.x) },
            pitch: back.y.atan2(level),
            slope,
            anchor: None,
        }
    }

    /// A camera at `eye` that turns around `pivot`, with the default field of view.
    pub fn looking_at(eye: [f32; 3], pivot: [f32; 3]) -> Self {
        Self::of(&Viewpoint::look_at(eye, pivot, Framing::Y_FOV), 1.0, Bounds { min: pivot, max: pivot })
    }

    /// The directions of the picture's right and top, and the one from the pivot to the eye.
    fn axes(&self) -> [Vec3; 3] {
        let ((sin, cos), (rise, level)) = (self.yaw.sin_cos(), self.pitch.sin_cos());
        [
            Vec3::new(cos, 0.0, -sin),
            Vec3::new(-rise * sin, level, -rise * cos),
            Vec3::new(level * sin, rise, level * cos),
        ]
    }

    /// The point that the camera looks at and turns around.
    pub fn pivot(&self) -> [f32; 3] {
        self.pivot.into()
    }

    /// The camera's position.
    pub fn eye(&self) -> [f32; 3] {
        (self.pivot + self.axes()[2] * self.distance).into()
    }

    fn y_fov(&self) -> Option<f32> {
        self.has_perspective.then(|| 2.0 * self.slope.atan())
    }

    /// The camera to draw with.
    pub fn viewpoint(&self) -> Viewpoint {
        let [right, up, back] = self.axes().map(|axis| axis.extend(0.0));
        let world_from_camera = Mat4::from_cols(right, up, back, Vec3::from(self.eye()).extend(1.0));
        let flat = Projection::Orthographic { x_mag: 0.0, y_mag: self.distance * self.slope };
        let lens = self.y_fov().map_or(flat, |y_fov| Projection::Perspective { y_fov, aspect: None });
        let mut viewpoint = Viewpoint::new(world_from_camera.to_cols_array_2d(), lens);
        if !self.has_perspective {
            // An orthographic zoom only magnifies, so geometry that ends up behind the eye must not be clipped.
            viewpoint.near = f32::MIN;
        }
        viewpoint
    }

    /// Moves as close as it can while it sees all of `framing`, and keeps its direction.
    pub fn fit(&mut self, framing: &Framing, aspect: f32) {
        let viewpoint = framing.viewpoint(self.axes()[2].into(), self.y_fov(), aspect);
        *self = Self { is_framed: true, ..Self::of(&viewpoint, aspect, framing.bounds()) };
    }

    /// As [`Orbit::fit`], but far enough away that it still sees everything after any [`Orbit::spin`].
    pub fn fit_all_around(&mut self, framing: &Framing, aspect: f32) {
        self.fit(framing, aspect);
        let ((center, radius), slope) = (framing.enclosing_sphere(), self.slope * aspect.min(1.0));
        (self.pivot, self.distance) = (center.into(), radius / slope);
    }

    /// Magnifies the picture by `factor` about `cursor`, with no regard for the model. Use it to leave room around a fit.
    pub fn magnify(&mut self, factor: f32, cursor: [f32; 2]) {
        // At a smaller distance, the eye's offset from the pivot would be lost to floating-point rounding.
        let nearest = (1e-5 * self.pivot.abs().max_element()).max(1e-12);
        let distance = (self.distance / factor).min(self.farthest.max(self.distance)).max(nearest);
        self.slide(Vec2::from(cursor) * (distance / self.distance - 1.0));
        self.distance = distance;
    }

    /// Turns about the vertical axis through the pivot, as a turntable does. It does not count as a move by the user.
    pub fn spin(&mut self, radians: f32) {
        (self.yaw, self.anchor) = ((self.yaw - radians) % (4.0 * FRAC_PI_2), None);
    }

    /// Looks at the pivot from the direction `side`. From straight above or below, +X is to the right.
    pub fn look_from(&mut self, side: [f32; 3]) {
        let turned = Self::looking_at(side, [0.0; 3]);
        (self.yaw, self.pitch, self.anchor) = (turned.yaw, turned.pitch, None);
    }

    /// Turns around the pivot. A drag across the picture's height is half a turn.
    pub fn turn(&mut self, [right, up]: [f32; 2]) {
        self.spin(right * FRAC_PI_2);
        (self.pitch, self.is_framed) = ((self.pitch - up * FRAC_PI_2).clamp(-FRAC_PI_2, FRAC_PI_2), false);
    }

    /// Pans, so that a point at the pivot's depth follows the drag.
    pub fn pan(&mut self, drag: [f32; 2]) {
        self.slide(drag.into());
        self.anchor.iter_mut().for_each(|(cursor, _)| *cursor += Vec2::from(drag));
        self.is_framed = false;
    }

    fn slide(&mut self, drag: Vec2) {
        let [right, up, _] = self.axes();
        self.pivot -= (right * drag.x + up * drag.y) * (self.distance * self.slope);
    }

    /// Moves the camera and its pivot by an offset in the world.
    pub fn shift(&mut self, offset: [f32; 3]) {
        (self.pivot, self.anchor) = (self.pivot + Vec3::from(offset), None);
    }

    /// Moves the pivot along the view axis to the depth of `point`. The picture does not change.
    pub fn focus(&mut self, point: [f32; 3]) {
        let back = self.axes()[2];
        let nearer = (Vec3::from(point) - self.pivot).dot(back);
        if nearer < self.distance {
            self.pivot += back * nearer;
            self.distance -= if self.has_perspective { nearer } else { 0.0 };
        }
    }

    /// Zooms in by `factor`, or out if that is below 1, and keeps what is under `cursor` in its place.
    ///
    /// Zooming in approaches the surface of `figures` under the cursor, and stops short of it. If there is none, it
    /// approaches the vertex that is nearest to the cursor. So it never ends inside the model, or with none of it in view.
    pub fn zoom(&mut self, factor: f32, cursor: [f32; 2], figures: &[Figure]) {
        self.zoom_picking(factor, cursor, figures, |viewpoint, cursor| pick_by_ray(figures, viewpoint, cursor));
    }

    /// As [`Orbit::zoom`], with a way of your own to find the surface, such as picking on the GPU.
    ///
    /// `pick` gets a camera and a cursor. It gives the index of the figure that is seen there, the node, and the point in
    /// the world.
    pub fn zoom_picking(
        &mut self,
        factor: f32,
        cursor: [f32; 2],
        figures: &[Figure],
        mut pick: impl FnMut(&Viewpoint, [f32; 2]) -> Option<(usize, Id<Node>, [f32; 3])>,
    ) {
        self.is_framed = false;
        if factor <= 1.0 {
            self.anchor = None;
            return self.magnify(factor, cursor);
        }
        let ([right, up, back], eye, at) = (self.axes(), Vec3::from(self.eye()), Vec2::from(cursor));
        let kept = self.anchor.filter(|(aimed, _)| aimed.distance(at) < CURSOR_SLACK);
        let find = || (at, ZoomAnchor::find(&self.viewpoint(), at, figures, &mut pick));
        self.anchor = Some(kept.unwrap_or_else(find));
        let Some((_, Some(ZoomAnchor { point, closest }))) = self.anchor else { return self.magnify(factor, cursor) };

        let offset = point - eye;
        if !self.has_perspective {
            let on_screen = Vec2::new(offset.dot(right), offset.dot(up)) / (self.distance * self.slope);
            return self.magnify(factor.min(self.distance / closest).max(1.0), on_screen.into());
        }
        let depth = -offset.dot(back);
        let left = (depth / factor).max(closest);
        if left < depth {
            // The pivot stays at its depth while that is near the anchor's, so a small zoom still turns about the centre.
            self.distance = (self.distance - (depth - left)).min(2.0 * left).max(0.5 * left);
            self.pivot = point - offset * (left / depth) - back * self.distance;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Attribute, Mesh, Pose, Primitive, SceneData, Stream, Topology, Transform, Vertices};

    const SIZE: [u32; 2] = [400, 200];
    const CUBE: Bounds = Bounds { min: [-1.0; 3], max: [1.0; 3] };

    fn orbits() -> [Orbit; 2] {
        let orbit = Orbit::of(&Viewpoint::look_at([3.0, 2.0, 6.0], [0.0; 3], 0.6), 2.0, CUBE);
        [orbit, Orbit { has_perspective: false, ..orbit }]
    }

    /// A square from -1 to 1 in the plane z = 1, or only its corners.
    fn square(topology: Topology) -> Pose {
        let corners = Stream::from_floats(vec![[-1.0, -1.0, 1.0], [1.0, -1.0, 1.0], [-1.0, 1.0, 1.0], [1.0, 1.0, 1.0]]);
        let mut primitive = Primitive::new(Vertices::new().with(Attribute::Position, corners), None);
        primitive.topology = topology;
        let mut data = SceneData::new();
        let mesh = data.add(Mesh::new([primitive]));
        data.add(Node::with_mesh(mesh, Transform::IDENTITY));
        Pose::rest(&data.build().unwrap())
    }

    /// Where `point` is in the picture, as a cursor.
    fn place(orbit: &Orbit, point: Vec3) -> Vec2 {
        let viewpoint = orbit.viewpoint();
        let seen = Mat4::from_cols_array_2d(&viewpoint.world_from_camera).inverse().transform_point3(point);
        seen.truncate() / viewpoint.half_extent(2.0)[1] / if orbit.has_perspective { -seen.z } else { 1.0 }
    }

    #[test]
    fn it_starts_where_the_viewpoint_was_and_turns_about_the_subject() {
        let [mut orbit, _] = orbits();
        assert!(Vec3::from(orbit.eye()).abs_diff_eq([3.0, 2.0, 6.0].into(), 1e-4));
        orbit.turn([0.7, -0.3]);
        assert!(place(&orbit, Vec3::ZERO).length() < 1e-4);
        orbit.look_from([0.0, 1.0, 0.0]);
        assert!(place(&orbit, Vec3::new(1.0, 0.0, -1.0)).abs_diff_eq(Vec2::splat(1.0 / 7.0 / 0.3f32.tan()), 1e-4));
    }

    #[test]
    fn panning_carries_the_point_in_focus_with_the_cursor() {
        for mut orbit in orbits() {
            let (origin, direction) = orbit.viewpoint().ray(SIZE, [300.0, 50.0]);
            let point = Vec3::from(origin) + Vec3::from(direction) * 5.0;
            orbit.focus(point.into());
            orbit.pan([-0.5, -1.0]);
            assert!(place(&orbit, point).abs_diff_eq(Vec2::new(0.5, -0.5), 1e-4));
        }
    }

    #[test]
    fn zooming_keeps_what_is_under_the_cursor_and_stops_in_front_of_it() {
        let (pose, point) = (square(Topology::TriangleStrip), Vec3::new(0.5, 0.25, 1.0));
        for mut orbit in orbits() {
            let (cursor, beside) = (place(&orbit, point), point + Vec3::Y * 0.01);
            let gap = place(&orbit, beside).distance(cursor);
            orbit.zoom(3.0, cursor.into(), &[Figure::new(&pose)]);
            assert!((place(&orbit, beside).distance(cursor) / gap - 3.0).abs() < 0.02);
            (0..200).for_each(|_| orbit.zoom(1.5, cursor.into(), &[Figure::new(&pose)]));
            assert!(place(&orbit, point).abs_diff_eq(cursor, 1e-2) && place(&orbit, beside).distance(cursor) < 2.0);
            assert!(!orbit.has_perspective || orbit.eye()[2] > 1.01);
        }
    }

    #[test]
    fn zooming_at_nothing_approaches_the_nearest_vertex() {
        for (mut orbit, topology) in orbits().into_iter().zip([Topology::TriangleStrip, Topology::Points]) {
            let (pose, before) = (square(topology), place(&orbit, Vec3::ONE));
            (0..200).for_each(|_| orbit.zoom(1.5, [1.8, 0.9], &[Figure::new(&pose)]));
            assert!(place(&orbit, Vec3::ONE).abs_diff_eq(before, 1e-2) && orbit.distance < 0.1, "{orbit:?}");
        }
    }

    #[test]
    fn no_zoom_loses_the_camera() {
        for factor in [10.0, 0.1] {
            let [mut orbit, _] = orbits();
            (0..200).for_each(|_| orbit.zoom(factor, [1.0; 2], &[]));
            assert!(Vec3::from(orbit.eye()).is_finite() && orbit.distance > 0.0 && orbit.distance < 701.0);
        }
    }

    #[test]
    fn only_the_user_s_moves_end_the_framing_and_a_fit_all_around_outlasts_a_spin() {
        let (pose, [mut orbit, _]) = (square(Topology::TriangleStrip), orbits());
        orbit.fit_all_around(&Framing::of(&[Figure::new(&pose)]), 0.5);
        for _ in 0..20 {
            orbit.spin(0.4);
            assert!(place(&orbit, Vec3::ONE).abs().cmplt(Vec2::new(0.5, 1.0)).all() && orbit.is_framed);
        }
        let moves: [fn(&mut Orbit); 3] =
            [|it| it.turn([0.1; 2]), |it| it.pan([0.1; 2]), |it| it.zoom(0.9, [0.0; 2], &[])];
        for act in moves {
            let mut moved = orbit;
            act(&mut moved);
            assert!(!moved.is_framed);
        }
    }
}
