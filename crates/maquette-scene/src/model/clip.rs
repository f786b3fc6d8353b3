//! Animation as a file stores it.

use crate::{Camera, Factor, Id, Light, Material, Metadata, Node, Slot, Stream};

/// One animation: a walk, a wave, a door that opens.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Clip {
    /// Its name in the file, which need not be unique.
    pub name: Option<String>,
    /// What it changes.
    pub channels: Vec<Channel>,
    /// The keys that the channels follow: what glTF calls samplers. In a [`Scene`](crate::Scene) they are finite and
    /// in order of time, and only one that no channel follows may be empty.
    pub curves: Vec<Curve>,
    /// When it starts, in seconds. Building a scene sets it to the time of the first key.
    pub start: f32,
    /// When it ends, in seconds. Building a scene sets it to the time of the last key.
    pub end: f32,
    /// What else the file says of it.
    pub metadata: Metadata,
    /// Its index in the [`GltfSource`](crate::GltfSource), if the scene has one and it came from there.
    pub file_index: Option<u32>,
}

/// Drives one property with one curve.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Channel {
    /// What changes.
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
    /// Three numbers.
    Translation(Id<Node>),
    /// A quaternion.
    Rotation(Id<Node>),
    /// Three numbers.
    Scale(Id<Node>),
    /// One number for each morph target of the node's mesh.
    Weights(Id<Node>),
    /// One number: zero hides the node.
    Visible(Id<Node>),
    /// As many numbers as the factor has.
    Factor(Id<Material>, Factor),
    /// A part of a texture's [`UvTransform`](crate::UvTransform).
    Uv(Id<Material>, Slot, UvProperty),
    /// A part of a light.
    Light(Id<Light>, LightProperty),
    /// A part of a camera.
    Camera(Id<Camera>, CameraProperty),
    /// One number: the weight of the morph target with this index in the node's mesh.
    Weight(Id<Node>, u16),
}

/// The field of a [`UvTransform`](crate::UvTransform) that has this name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs, reason = "named after the fields")]
pub enum UvProperty {
    Offset,
    Rotation,
    Scale,
}

/// The field of a [`Light`] that has this name.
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

/// The field of a [`Camera`] that has this name.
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

/// What happens between two keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Interpolation {
    /// The earlier key holds.
    Step,
    /// A straight line, or for a rotation the shorter arc.
    #[default]
    Linear,
    /// A Hermite spline. Each key is its in-tangents, its values and its out-tangents.
    CubicSpline,
}

/// Values over time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Curve {
    /// The time of each key, in seconds.
    pub times: Stream,
    /// The keys' numbers, one key after another, however they are split into elements.
    pub values: Stream,
    /// What happens between keys.
    pub interpolation: Interpolation,
    /// Whether the file left the interpolation out, so that it is linear only by default.
    pub interpolation_implied: bool,
}

impl Curve {
    /// A curve that states its interpolation.
    pub fn new(times: Stream, values: Stream, interpolation: Interpolation) -> Self {
        Self { times, values, interpolation, interpolation_implied: false }
    }
}
