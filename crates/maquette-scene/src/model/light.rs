//! Punctual lights.

use crate::Metadata;

/// A light, as in `KHR_lights_punctual`. The node that holds it places it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Light {
    /// Its name in the file.
    pub name: Option<String>,
    /// How it spreads.
    pub kind: LightKind,
    /// Linear RGB.
    pub color: [f32; 3],
    /// Lux for a directional light, and candela for the others.
    pub intensity: f32,
    /// The distance at which it has faded out, if there is one.
    pub range: Option<f32>,
    /// What else the file says of it.
    pub metadata: Metadata,
    /// Its index in the [`GltfSource`](crate::GltfSource), if the scene has one and it came from there.
    pub file_index: Option<u32>,
}

/// How a light spreads.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LightKind {
    /// Along -Z, from infinitely far.
    Directional,
    /// Every way.
    Point,
    /// In a cone around -Z.
    Spot {
        /// Radians from the axis at which it starts to fade.
        inner_angle: f32,
        /// Radians from the axis at which it has faded out.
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
