//! Whole jobs: plain options in, typed results out, with progress and cancelling through a callback.

pub(crate) mod axis;
pub(crate) mod batch;
pub(crate) mod check;
pub(crate) mod compare;
pub(crate) mod convert;
pub(crate) mod describe;
mod file_names;
pub(crate) mod gate;
mod guard;
pub(crate) mod json;
pub(crate) mod load_options;
pub(crate) mod named_options;
mod patterns;
pub(crate) mod pose_options;
#[cfg(feature = "render")]
pub(crate) mod posed;
pub(crate) mod progress;
#[cfg(feature = "render")]
pub(crate) mod render;
mod series;
pub(crate) mod settings;
#[cfg(feature = "render")]
pub(crate) mod sinks;
#[cfg(feature = "render")]
pub(crate) mod sprites;
pub(crate) mod triangles;
mod written;
