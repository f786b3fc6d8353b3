//! Cameras stored in a file.

use crate::Metadata;

/// A camera's projection and clip planes. The node that holds it gives its position and orientation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Camera {
    /// Its name in the file.
    pub name: Option<String>,
    /// The projection.
    pub projection: Projection,
    /// The distance to the near clip plane.
    pub near: f32,
    /// The distance to the far clip plane, if there is one.
    pub far: Option<f32>,
    /// Its extras and unknown extensions.
    pub metadata: Metadata,
    /// Its index in the [`GltfSource`](crate::GltfSource), if the scene has one and it came from there.
    pub file_index: Option<u32>,
}

/// A camera's projection.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Projection {
    /// A perspective projection.
    Perspective {
        /// The vertical field of view, in radians.
        y_fov: f32,
        /// The aspect ratio (width over height), or `None` to use the viewport's.
        aspect: Option<f32>,
    },
    /// An orthographic projection.
    Orthographic {
        /// Half the width of the view.
        x_mag: f32,
        /// Half the height of the view.
        y_mag: f32,
    },
}

impl Camera {
    /// A camera with no name.
    pub fn new(projection: Projection, near: f32, far: Option<f32>) -> Self {
        Self { name: None, projection, near, far, metadata: Metadata::default(), file_index: None }
    }
}
