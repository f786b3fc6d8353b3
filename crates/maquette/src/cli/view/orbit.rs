//! An orbit camera, which rotates around a pivot point with +Y up.

use std::f32::consts::FRAC_PI_2;

use glam::{EulerRot, Mat4, Quat, Vec2, Vec3};
use maquette::{Bounds, Framing, Projection, Viewpoint};

#[derive(Clone, Copy)]
pub struct Orbit {
    pivot: Vec3,
    distance: f32,
    yaw: f32,
    pitch: f32,
    /// The vertical field of view. In orthographic mode, it sets the view's height together with `distance`.
    y_fov: f32,
    pub has_perspective: bool,
}

impl Orbit {
    /// Matches `viewpoint`, without its roll. The pivot is on the view axis, at the depth of the centre of `subject`.
    pub fn of(viewpoint: &Viewpoint, aspect: f32, subject: Bounds) -> Self {
        let frame = Mat4::from_cols_array_2d(&viewpoint.world_from_camera);
        let (eye, forward) = (frame.w_axis.truncate(), -frame.z_axis.truncate());
        let (yaw, pitch, _) = Quat::from_mat4(&frame).to_euler(EulerRot::YXZ);
        let depths = [(Vec3::from(subject.center()) - eye).dot(forward), Vec3::from(subject.size()).length()];
        let depth = depths.into_iter().find(|depth| depth.is_normal() && *depth > 0.0).unwrap_or(1.0);
        let half_height = viewpoint.half_extent(aspect)[1];
        let has_perspective = matches!(viewpoint.projection, Projection::Perspective { .. });
        let (y_fov, distance) = match has_perspective {
            true => (2.0 * half_height.atan(), depth),
            false => (Framing::Y_FOV, half_height / (Framing::Y_FOV / 2.0).tan()),
        };
        Self { pivot: eye + forward * depth, distance, yaw, pitch, y_fov, has_perspective }
    }

    fn rotation(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.yaw, self.pitch, 0.0)
    }

    /// The direction from the pivot to the eye.
    pub fn side(&self) -> Vec3 {
        self.rotation() * Vec3::Z
    }

    /// Half the height of the view at the pivot's depth, in world units.
    fn half_height(&self) -> f32 {
        self.distance * (self.y_fov / 2.0).tan()
    }

    pub fn y_fov(&self) -> Option<f32> {
        self.has_perspective.then_some(self.y_fov)
    }

    pub fn viewpoint(&self) -> Viewpoint {
        let frame = Mat4::from_rotation_translation(self.rotation(), self.pivot + self.side() * self.distance);
        let flat = Projection::Orthographic { x_mag: 0.0, y_mag: self.half_height() };
        let lens = self.y_fov().map_or(flat, |y_fov| Projection::Perspective { y_fov, aspect: None });
        let mut viewpoint = Viewpoint::new(frame.to_cols_array_2d(), lens);
        if !self.has_perspective {
            // An orthographic zoom only magnifies, so geometry that ends up behind the eye must not be clipped.
            viewpoint.near = f32::MIN;
        }
        viewpoint
    }

    /// Rotates around the pivot. Screen offsets, here and below, are in units of half the viewport's height, with +Y
    /// up.
    pub fn turn(&mut self, drag: Vec2) {
        self.yaw -= drag.x * FRAC_PI_2;
        self.pitch = (self.pitch + drag.y * FRAC_PI_2).clamp(-FRAC_PI_2, FRAC_PI_2);
    }

    pub fn pan(&mut self, drag: Vec2) {
        self.shift(self.rotation() * (-drag * self.half_height()).extend(0.0));
    }

    pub fn shift(&mut self, metres: Vec3) {
        self.pivot += metres;
    }

    /// Zooms in by `factor`, and keeps the point under `cursor` fixed on screen.
    pub fn zoom(&mut self, factor: f32, cursor: Vec2) {
        // At a smaller distance, the eye's offset from the pivot would be lost to floating-point rounding.
        let nearest = (1e-5 * self.pivot.abs().max_element()).clamp(1e-12, 1e12);
        let distance = (self.distance / factor).clamp(nearest, 1e15);
        self.pan(cursor * (distance / self.distance - 1.0));
        self.distance = distance;
    }

    /// Moves the pivot along the view axis to the depth of `point`. The rendered image does not change.
    pub fn focus(&mut self, point: Vec3) {
        let nearer = (point - self.pivot).dot(self.side());
        if nearer < self.distance {
            self.pivot += self.side() * nearer;
            self.distance -= if self.has_perspective { nearer } else { 0.0 };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: [u32; 2] = [400, 200];
    const CUBE: Bounds = Bounds { min: [-1.0; 3], max: [1.0; 3] };

    fn orbits() -> [Orbit; 2] {
        let orbit = Orbit::of(&Viewpoint::look_at([3.0, 2.0, 6.0], [0.0; 3], 0.6), 2.0, CUBE);
        [orbit, Orbit { has_perspective: false, ..orbit }]
    }

    /// How far `point` is from the ray through a pixel.
    fn miss(orbit: &Orbit, pixel: [f32; 2], point: Vec3) -> f32 {
        let (origin, direction) = orbit.viewpoint().ray(SIZE, pixel);
        (point - Vec3::from(origin)).cross(direction.into()).length()
    }

    fn point_at(orbit: &Orbit, pixel: [f32; 2], distance: f32) -> Vec3 {
        let (origin, direction) = orbit.viewpoint().ray(SIZE, pixel);
        Vec3::from(origin) + Vec3::from(direction) * distance
    }

    #[test]
    fn it_starts_where_the_viewpoint_was_and_turns_about_the_subject() {
        let [mut orbit, _] = orbits();
        assert!(Vec3::from_slice(&orbit.viewpoint().world_from_camera[3]).abs_diff_eq([3.0, 2.0, 6.0].into(), 1e-4));
        orbit.turn(Vec2::new(0.7, -0.3));
        assert!(miss(&orbit, [200.0, 100.0], Vec3::ZERO) < 1e-4);
    }

    #[test]
    fn zooming_keeps_what_is_under_the_cursor() {
        for mut orbit in orbits() {
            let (point, before) = (point_at(&orbit, [300.0, 50.0], 5.0), orbit.half_height());
            orbit.focus(point);
            orbit.zoom(3.0, Vec2::new(1.0, 0.5));
            assert!(miss(&orbit, [300.0, 50.0], point) < 1e-4 && orbit.half_height() < before / 2.9);
        }
    }

    #[test]
    fn panning_carries_the_point_in_focus_with_the_cursor() {
        for mut orbit in orbits() {
            let point = point_at(&orbit, [300.0, 50.0], 5.0);
            orbit.focus(point);
            orbit.pan(Vec2::new(-0.5, -1.0));
            assert!(miss(&orbit, [250.0, 150.0], point) < 1e-4);
        }
    }

    #[test]
    fn no_zoom_loses_the_camera() {
        for factor in [10.0, 0.1] {
            let [mut orbit, _] = orbits();
            (0..200).for_each(|_| orbit.zoom(factor, Vec2::ONE));
            assert!(Mat4::from_cols_array_2d(&orbit.viewpoint().world_from_camera).is_finite() && orbit.distance > 0.0);
        }
    }
}
