//! Cameras, and their projection matrices.

use std::ops::Range;

use glam::camera::rh::proj::directx;
use glam::{Mat4, Vec3, Vec4};

use super::camera_math::look_to;
use crate::{Id, Matrix, Node, Pose, Projection};

/// A camera in the world. It looks along its -Z, with +Y up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Viewpoint {
    /// The camera-to-world transform: rotation and translation only.
    pub world_from_camera: Matrix,
    /// The field of view. A picture of another aspect ratio shows all of it and more, and is never stretched.
    pub projection: Projection,
    /// The least distance that is drawn. The near plane is fitted to the scene beyond it, which avoids z-fighting.
    pub near: f32,
    /// The greatest distance that is drawn.
    pub far: f32,
    /// A projection matrix that overrides `projection`, `near` and `far`, for sharing a depth buffer with other
    /// drawing. Depth runs from 0 to 1.
    pub clip_from_camera: Option<Matrix>,
}

impl Viewpoint {
    /// A camera whose near and far planes are fitted to the scene.
    pub fn new(world_from_camera: Matrix, projection: Projection) -> Self {
        Self { world_from_camera, projection, near: 0.0, far: f32::INFINITY, clip_from_camera: None }
    }

    /// A perspective camera with +Y up, whose vertical field of view is `y_fov` radians.
    pub fn look_at(eye: [f32; 3], target: [f32; 3], y_fov: f32) -> Self {
        let world_from_camera = look_to(eye.into(), Vec3::from(target) - Vec3::from(eye), Vec3::Y);
        Self::new(world_from_camera.to_cols_array_2d(), Projection::Perspective { y_fov, aspect: None })
    }

    /// The camera attached to `node`, at its position in `pose`.
    pub fn of_node(pose: &Pose, node: Id<Node>) -> Option<Self> {
        let camera = pose.camera(pose.scene().get(node)?.camera?);
        // glTF 2.0, 3.10.2: a camera ignores its node's scale.
        let world = Mat4::from_cols_array_2d(&pose.world(node));
        let placed = look_to(world.w_axis.truncate(), -world.z_axis.truncate(), world.y_axis.truncate());
        let far = camera.far.unwrap_or(f32::INFINITY);
        Some(Self { near: camera.near, far, ..Self::new(placed.to_cols_array_2d(), camera.projection) })
    }

    /// This camera after the world is transformed by `matrix`, which may rotate, translate and scale uniformly.
    #[must_use]
    pub fn moved_by(self, matrix: &Matrix) -> Self {
        let world = Mat4::from_cols_array_2d(matrix) * Mat4::from_cols_array_2d(&self.world_from_camera);
        let placed = look_to(world.w_axis.truncate(), -world.z_axis.truncate(), world.y_axis.truncate());
        let scale = world.z_axis.length();
        let projection = match self.projection {
            Projection::Orthographic { x_mag, y_mag } => {
                Projection::Orthographic { x_mag: x_mag * scale, y_mag: y_mag * scale }
            }
            other => other,
        };
        Self {
            world_from_camera: placed.to_cols_array_2d(),
            projection,
            near: self.near * scale,
            far: self.far * scale,
            ..self
        }
    }

    /// Half the width and height of what a picture of this `aspect` shows. For a perspective camera they are measured
    /// at a distance of one.
    pub fn half_extent(&self, aspect: f32) -> [f32; 2] {
        let [width, height] = match self.projection {
            Projection::Orthographic { x_mag, y_mag } => [x_mag.abs(), y_mag.abs()],
            Projection::Perspective { y_fov, aspect: own } => {
                let height = (y_fov.clamp(1e-6, 179.9f32.to_radians()) / 2.0).tan();
                [height * own.unwrap_or(aspect), height]
            }
        };
        let height = height.max(width / aspect).max(f32::MIN_POSITIVE);
        [height * aspect, height]
    }

    /// The origin and direction of the ray through a point of a picture of `size`, in pixels from its top left corner.
    pub fn ray(&self, size: [u32; 2], [x, y]: [f32; 2]) -> ([f32; 3], [f32; 3]) {
        let clip_from_camera = projection_matrix(self, size[0] as f32 / size[1] as f32, 1.0..2.0, false);
        let (x, y) = (2.0 * x / size[0] as f32 - 1.0, 1.0 - 2.0 * y / size[1] as f32);
        let inside = clip_from_camera.inverse().project_point3(Vec3::new(x, y, 0.5));
        let (origin, direction) = match is_perspective(self) {
            true => (Vec3::ZERO, inside.normalize_or(Vec3::NEG_Z)),
            false => (inside.with_z(0.0), Vec3::NEG_Z),
        };
        let world_from_camera = Mat4::from_cols_array_2d(&self.world_from_camera);
        (world_from_camera.transform_point3(origin).into(), world_from_camera.transform_vector3(direction).into())
    }
}

/// Whether the camera has a perspective projection, as opposed to an orthographic one.
pub fn is_perspective(viewpoint: &Viewpoint) -> bool {
    let by_projection = !matches!(viewpoint.projection, Projection::Orthographic { .. });
    viewpoint.clip_from_camera.map_or(by_projection, |matrix| matrix[2][3] != 0.0)
}

/// The camera-to-clip matrix, with the near and far planes at the ends of `planes`. Depth runs from 0 to 1.
pub fn projection_matrix(viewpoint: &Viewpoint, aspect: f32, planes: Range<f32>, reversed_depth: bool) -> Mat4 {
    if let Some(matrix) = &viewpoint.clip_from_camera {
        return Mat4::from_cols_array_2d(matrix);
    }
    let ([x, y], (near, far)) = (viewpoint.half_extent(aspect), (planes.start, planes.end));
    let (first, last) = if reversed_depth { (far, near) } else { (near, far) };
    if !is_perspective(viewpoint) {
        return directx::orthographic(-x, x, -y, y, first, last);
    }
    let scale = last / (first - last);
    Mat4::from_cols(Vec4::X / x, Vec4::Y / y, Vec4::new(0.0, 0.0, scale, -1.0), Vec4::Z * (scale * first))
}

/// The near and far planes that enclose the distances `content`, with a margin for rounding, clamped to the camera's
/// own.
pub fn clip_range(viewpoint: &Viewpoint, content: Range<f32>) -> Range<f32> {
    let margin = 0.01 * (content.end - content.start) + 1e-3 * content.end.abs();
    let far = (content.end + margin).min(viewpoint.far);
    let mut near = (content.start - margin.min(0.1 * content.start.abs())).max(viewpoint.near);
    if is_perspective(viewpoint) {
        near = near.max(far * 1e-8);
    }
    if near < far && (far - near).is_normal() && (near > 0.0 || !is_perspective(viewpoint)) {
        return near..far;
    }
    // Nothing lies between the camera's own planes, so any valid range within them gives the same empty picture.
    let near = if viewpoint.near > 0.0 { viewpoint.near } else { 1.0 };
    near..(near * 2.0).min(viewpoint.far).max(near * 1.001)
}
