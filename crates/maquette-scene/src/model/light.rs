//! Punctual lights.

use crate::Metadata;

/// A punctual light, as in `KHR_lights_punctual`. The node that holds it gives its position and direction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Light {
    /// Its name in the file.
    pub name: Option<String>,
    /// The type of light.
    pub kind: LightKind,
    /// Linear RGB.
    pub color: [f32; 3],
    /// Lux for a directional light, and candela for the others.
    pub intensity: f32,
    /// The distance at which its intensity reaches zero, if there is one.
    pub range: Option<f32>,
    /// Its extras and unknown extensions.
    pub metadata: Metadata,
    /// Its index in the [`GltfSource`](crate::GltfSource), if the scene has one and it came from there.
    pub file_index: Option<u32>,
}

/// The type of a light.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LightKind {
    /// A directional light, which shines along -Z.
    Directional,
    /// A point light, which shines in all directions.
    Point,
    /// A spot light, which shines in a cone around -Z.
    Spot {
        /// The angle from the axis, in radians, at which the falloff starts.
        inner_angle: f32,
        /// The angle from the axis, in radians, at which the intensity reaches zero.
        outer_angle: f32,
    },
}

impl Light {
    /// A white light with no name and no range.
    pub fn new(kind: LightKind, intensity: f32) -> Self {
        Self {
            name: None,
            kind,
            color: [1.0; 3],
            intensity,
            range: None,
            metadata: Metadata::default(),
            file_index: None,
        }
    }
}
