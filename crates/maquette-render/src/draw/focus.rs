//! Finds the part of a large scene that the camera is looking at, which deserves the finest shadow maps.

use glam::{Vec3, Vec3A};
use maquette_scene::Bounds;

use super::culling::{Frustum, Visibility};
use super::placements::Placements;
use crate::resources::uniforms::CameraUniform;

const SAMPLED_PLACEMENTS: usize = 2048;

#[derive(Clone, Copy)]
pub(crate) struct Focus {
    /// The camera's axis.
    origin: Vec3,
    forward: Vec3,
    /// How far along the axis the subject is.
    distance: f32,
    /// The radius of a sphere around the subject that holds what is in view there.
    pub radius: f32,
}

impl Focus {
    pub fn new(camera: &CameraUniform, placements: &Placements, bounds: Bounds) -> Self {
        let is_perspective = camera.eye.w > 0.0;
        let [right, up, forward, origin] = [0, 1, 2, 3].map(|axis| camera.world_from_view.col(axis).truncate());
        let half_diagonal = |depth: f32| (right + up).length() * if is_perspective { depth } else { 1.0 };
        // The depths at which a ray enters and leaves the bounds.
        let span = |ray: Vec3| {
            let [a, b] = [bounds.min, bounds.max].map(|corner| (Vec3::from(corner) - origin) / ray);
            let (enters, leaves) = (a.min(b).max_element().max(0.0), a.max(b).min_element());
            (enters <= leaves && leaves > 0.0).then_some([enters, leaves])
        };
        let middle = span(forward).map_or(f32::INFINITY, |[enters, leaves]| enters.midpoint(leaves));
        // A camera that looks along a floor sees it first at the bottom of the picture.
        let bottom = span(forward - up).filter(|_| is_perspective).map_or(f32::INFINITY, |[_, leaves]| 1.5 * leaves);
        let (mut distance, mut largest) = (middle.min(bottom), 0.1);
        let (frustum, farthest) = (Frustum::new(&camera.clip_from_world), distance);
        let step = placements.volumes.boxes.len().div_ceil(SAMPLED_PLACEMENTS).max(1);
        for (aabb, visibility) in placements.volumes.boxes.iter().zip(&placements.volumes.visibilities).step_by(step) {
            // The largest thing that fits into the picture is its subject.
            let depth = camera.depth_plane.dot(aabb.center.extend(1.0));
            let share = Vec3A::length(aabb.half_size) / half_diagonal(depth);
            if *visibility != Visibility::Hidden && (largest..1.5).contains(&share) && frustum.touches(aabb) {
                (distance, largest) = (depth.min(farthest), share);
            }
        }
        Self { origin, forward, distance, radius: 1.5 * half_diagonal(distance) }
    }

    /// The centre and the radius of a sphere of about `radius` that holds the subject, and then what lies beyond it.
    ///
    /// Both change only in steps, so that shadows stay still while the camera moves.
    pub fn sphere(&self, radius: f32) -> (Vec3, f32) {
        let center = self.origin + self.forward * (self.distance + 0.5 * (radius - self.radius));
        // Keeping two bits of the mantissa leaves four sizes for each doubling.
        let radius = f32::from_bits((radius.to_bits() & !0x1f_ffff) + 0x20_0000);
        ((center * (8.0 / radius)).round() * (radius / 8.0), radius)
    }
}
