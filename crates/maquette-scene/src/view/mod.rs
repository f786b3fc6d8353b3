//! What a renderer is asked to draw, and the picture that it returns. Nothing here needs a GPU.
//!
//! `maquette` exports the types. The free functions serve renderers, and use glam's types.

mod camera_math;
mod clip_frames;
mod environment;
mod figure;
mod framing;
mod in_place;
mod linear;
mod metering;
mod orbit;
mod picture;
mod player;
mod samples;
mod see_through;
mod settings;
mod skeleton;
mod tracing;
mod viewpoint;
mod zoom_anchor;

pub use camera_math::{corners, look_to};
pub use clip_frames::ClipFrames;
pub use environment::{
    ENVIRONMENT_MAPS, Environment, LIGHT_SOURCES, LightSource, OctahedralMap, environment_maps, environment_sources,
    pack_environment, unpack_environment,
};
pub use figure::{Change, Figure};
pub use framing::Framing;
pub use in_place::InPlace;
pub use metering::{LightMeter, metered};
pub use orbit::Orbit;
pub use picture::{LinearPicture, Picture};
pub use player::Player;
pub use samples::SurfaceSamples;
pub use settings::{Background, Show, ToneMap, View};
pub use skeleton::Skeleton;
pub use tracing::TraceOptions;
pub use viewpoint::{Viewpoint, clip_range, is_perspective, projection_matrix};
