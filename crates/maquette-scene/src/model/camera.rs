//! Cameras stored in a file.

use crate::Metadata;

/// A lens. The node that holds it places it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Camera {
    /// Its name in the file.
    pub name: Option<String>,
    /// What it takes in.
    pub projection: Projection,
    /// The distance to the near clip plane.
    pub near: f32,
    /// The distance to the far clip plane, if there is one.
    pub far: Option<f32>,
    /// What else the file says of it.
    pub metadata: Metadata,
    /// Its index in the [`GltfSource`](crate::GltfSource), if the scene has one and it came from there.
    pub file_index: Option<u32>,
}

/// What a camera takes in.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Projection {
    /// Distant things look smaller.
    Perspective {
        /// The vertical field of view, in radians.
        y_fov: f32,
        /// Width over height, or `None` to follow the picture.
        aspect: Option<f32>,
    },
    /// Distance changes nothing.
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
