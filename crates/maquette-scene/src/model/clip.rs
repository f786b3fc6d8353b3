//! Animation as a file stores it.

use crate::{Camera, Factor, Id, Light, Material, Metadata, Node, Slot, Stream};

/// An animation clip, such as a walk cycle.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Clip {
    /// Its name in the file, which need not be unique.
    pub name: Option<String>,
    /// The channels, each of which animates one property.
    pub channels: Vec<Channel>,
    /// The keyframe curves that the channels use, which glTF calls samplers. In a [`Scene`](crate::Scene) their
    /// keyframes are finite and sorted by time, and only an unused curve may be empty.
    pub curves: Vec<Curve>,
    /// The start time in seconds. Building a scene sets it to the time of the first keyframe.
    pub start: f32,
    /// The end time in seconds. Building a scene sets it to the time of the last keyframe.
    pub end: f32,
    /// Named moments, which a [`Mixer`](crate::Mixer) reports as it passes them.
    pub markers: Vec<Marker>,
    /// Its extras and unknown extensions.
    pub metadata: Metadata,
    /// Its index in the [`GltfSource`](crate::GltfSource), if the scene has one and it came from there.
    pub file_index: Option<u32>,
}

/// A named moment of a clip, such as a footstep.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Marker {
    /// Its name, which need not be unique.
    pub name: String,
    /// Its time in seconds, on the clip's keyframe timeline.
    pub time: f32,
}

impl Marker {
    /// A marker called `name` at `time` seconds.
    pub fn new(name: impl Into<String>, time: f32) -> Self {
        Self { name: name.into(), time }
    }
}

/// Drives one property with one curve.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Channel {
    /// The animated property.
    pub target: Target,
    /// An index into [`Clip::curves`].
    pub curve: usize,
}

impl Channel {
    /// Drives `target` with the clip's curve at index `curve`.
    pub fn new(target: Target, curve: usize) -> Self {
        Self { target, curve }
    }
}

/// A property that a clip can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Target {
    /// A node's translation: three components.
    Translation(Id<Node>),
    /// A node's rotation: a quaternion.
    Rotation(Id<Node>),
    /// A node's scale: three components.
    Scale(Id<Node>),
    /// A node's morph weights: one component for each morph target of its mesh.
    Weights(Id<Node>),
    /// A node's visibility: one component, where zero hides the node.
    Visible(Id<Node>),
    /// A material factor, with as many components as the factor has.
    Factor(Id<Material>, Factor),
    /// A property of a texture's [`UvTransform`](crate::UvTransform).
    Uv(Id<Material>, Slot, UvProperty),
    /// A property of a light.
    Light(Id<Light>, LightProperty),
    /// A property of a camera.
    Camera(Id<Camera>, CameraProperty),
    /// A single morph weight: that of the morph target with this index in the node's mesh.
    Weight(Id<Node>, u16),
}

/// An animatable field of a [`UvTransform`](crate::UvTransform).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs, reason = "named after the fields")]
pub enum UvProperty {
    Offset,
    Rotation,
    Scale,
}

/// An animatable field of a [`Light`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs, reason = "named after the fields")]
pub enum LightProperty {
    Color,
    Intensity,
    Range,
    InnerAngle,
    OuterAngle,
}

/// An animatable field of a [`Camera`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs, reason = "named after the fields")]
pub enum CameraProperty {
    YFov,
    Aspect,
    XMag,
    YMag,
    Near,
    Far,
}

/// How values are interpolated between two keyframes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Interpolation {
    /// The earlier keyframe's value is held until the next keyframe.
    Step,
    /// Linear interpolation, or slerp along the shorter arc for a rotation.
    #[default]
    Linear,
    /// A cubic Hermite spline. Each keyframe stores its in-tangents, then its values, then its out-tangents.
    CubicSpline,
}

/// A keyframe curve.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Curve {
    /// The time of each keyframe, in seconds.
    pub times: Stream,
    /// The components of all keyframes, in order. How they are grouped into stream elements does not matter.
    pub values: Stream,
    /// The interpolation between keyframes.
    pub interpolation: Interpolation,
    /// Whether the file left the interpolation out, so that it is linear only by default.
    pub interpolation_implied: bool,
}

impl Curve {
    /// Creates a curve with an explicit interpolation.
    pub fn new(times: Stream, values: Stream, interpolation: Interpolation) -> Self {
        Self { times, values, interpolation, interpolation_implied: false }
    }
}
