//! Cameras, and the matrices that follow from them.

use std::ops::Range;

use glam::camera::rh::proj::directx;
use glam::{Mat4, Vec3, Vec4};
use maquette_scene::{Id, Matrix, Node, Pose, Projection};

/// A camera in the world. It looks along its -Z, with +Y up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Viewpoint {
    /// Places it. It must not scale.
    pub world_from_camera: Matrix,
    /// What it takes in. A picture of another shape shows all of that and more, and never stretches it.
    pub projection: Projection,
    /// Nothing nearer is drawn. The clip plane itself follows the bounds, so that close surfaces do not flicker.
    pub near: f32,
    /// Nothing farther is drawn.
    pub far: f32,
    /// Takes the place of the three above, exactly, as is needed to share a depth buffer. Depth runs from 0 to 1.
    pub clip_from_camera: Option<Matrix>,
}

impl Viewpoint {
    /// A camera with no clip planes of its own.
    pub fn new(world_from_camera: Matrix, projection: Projection) -> Self {
        Self { world_from_camera, projection, near: 0.0, far: f32::INFINITY, clip_from_camera: None }
    }

    /// A perspective camera with +Y up, whose vertical field of view is `y_fov` radians.
    pub fn look_at(eye: [f32; 3], target: [f32; 3], y_fov: f32) -> Self {
        let world_from_camera = facing(eye.into(), Vec3::from(target) - Vec3::from(eye), Vec3::Y);
        Self::new(world_from_camera.to_cols_array_2d(), Projection::Perspective { y_fov, aspect: None })
    }

    /// The camera that `node` holds, where `pose` has it.
    pub fn of_node(pose: &Pose, node: Id<Node>) -> Option<Self> {
        let camera = pose.camera(pose.scene().get(node)?.camera?);
        // glTF 2.0, 3.10.2: a camera ignores its node's scale.
        let world = Mat4::from_cols_array_2d(&pose.world(node));
        let placed = facing(world.w_axis.truncate(), -world.z_axis.truncate(), world.y_axis.truncate());
        let far = camera.far.unwrap_or(f32::INFINITY);
        Some(Self { near: camera.near, far, ..Self::new(placed.to_cols_array_2d(), camera.projection) })
    }

    /// The same camera in a world that `matrix` has turned, moved and evenly scaled.
    #[must_use]
    pub fn moved_by(self, matrix: &Matrix) -> Self {
        let world = Mat4::from_cols_array_2d(matrix) * Mat4::from_cols_array_2d(&self.world_from_camera);
        let placed = facing(world.w_axis.truncate(), -world.z_axis.truncate(), world.y_axis.truncate());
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

    /// Half the width and height that a picture of this `aspect` shows: at a distance of one, if it has perspective.
    pub fn half_extent(&self, aspect: f32) -> [f32; 2] {
        let [width, height] = match self.projection {
            Projection::Orthographic { x_mag, y_mag } => [x_mag.abs(), y_mag.abs()],
            Projection::Perspective { y_fov, aspect: own } => {
                let height = (y_fov.clamp(1e-6, 179.9f32.to_radians()) / 2.0).tan();
                [height * own.unwrap_or(aspect), height]
            }
            _ => [1.0, 1.0],
        };
        let height = height.max(width / aspect).max(f32::MIN_POSITIVE);
        [height * aspect, height]
    }

    /// The origin and direction of the ray through a point of a picture of `size`, in pixels from its top left corner.
    pub fn ray(&self, size: [u32; 2], [x, y]: [f32; 2]) -> ([f32; 3], [f32; 3]) {
        let clip_from_camera = self.clip_from_camera(size[0] as f32 / size[1] as f32, 1.0..2.0, false);
        let (x, y) = (2.0 * x / size[0] as f32 - 1.0, 1.0 - 2.0 * y / size[1] as f32);
        let inside = clip_from_camera.inverse().project_point3(Vec3::new(x, y, 0.5));
        let (origin, direction) = match self.has_perspective() {
            true => (Vec3::ZERO, inside.normalize_or(Vec3::NEG_Z)),
            false => (inside.with_z(0.0), Vec3::NEG_Z),
        };
        let world_from_camera = Mat4::from_cols_array_2d(&self.world_from_camera);
        (world_from_camera.transform_point3(origin).into(), world_from_camera.transform_vector3(direction).into())
    }

    pub(crate) fn has_perspective(&self) -> bool {
        let by_lens = !matches!(self.projection, Projection::Orthographic { .. });
        self.clip_from_camera.map_or(by_lens, |matrix| matrix[2][3] != 0.0)
    }

    /// `content` is the range of distances at which there is something to draw.
    pub(crate) fn clip_from_camera(&self, aspect: f32, content: Range<f32>, reversed_depth: bool) -> Mat4 {
        if let Some(matrix) = &self.clip_from_camera {
            return Mat4::from_cols_array_2d(matrix);
        }
        let ([x, y], (near, far)) = (self.half_extent(aspect), (content.start, content.end));
        let (first, last) = if reversed_depth { (far, near) } else { (near, far) };
        if !self.has_perspective() {
            return directx::orthographic(-x, x, -y, y, first, last);
        }
        let scale = last / (first - last);
        Mat4::from_cols(Vec4::X / x, Vec4::Y / y, Vec4::new(0.0, 0.0, scale, -1.0), Vec4::Z * (scale * first))
    }

    /// The clip planes around `content`, with room for rounding, and within the camera's own.
    pub(crate) fn clip_range(&self, content: Range<f32>) -> Range<f32> {
        let margin = 0.01 * (content.end - content.start) + 1e-3 * content.end.abs();
        let far = (content.end + margin).min(self.far);
        let mut near = (content.start - margin.min(0.1 * content.start.abs())).max(self.near);
        if self.has_perspective() {
            near = near.max(far * 1e-8);
        }
        let sound = near < far && (far - near).is_normal() && (near > 0.0 || !self.has_perspective());
        // Nothing is in view, so any planes will do as long as they keep it so.
        let nearest = if self.near > 0.0 { self.near } else { 1.0 };
        if sound { near..far } else { nearest..(nearest * 2.0).min(self.far).max(nearest * 1.001) }
    }
}

/// A frame at `position` whose -Z is `forward`, and whose +Y is as near to `up` as can be.
pub(crate) fn facing(position: Vec3, forward: Vec3, up: Vec3) -> Mat4 {
    let unit = |v: Vec3| (v / v.abs().max_element()).try_normalize();
    let back = unit(-forward).unwrap_or(Vec3::Z);
    let across = unit(up).map(|up| up.cross(back)).filter(|across| across.length() > 1e-6);
    let right = across.and_then(unit).or(Vec3::X.reject_from(back).try_normalize()).unwrap_or(Vec3::NEG_Z);
    Mat4::from_cols(right.extend(0.0), back.cross(right).extend(0.0), back.extend(0.0), position.extend(1.0))
}
