//! Draws posed scenes with wgpu. It reads and writes no files.
//!
//! This crate is a part of `maquette`, which is the supported way to use it. Each folder uses only those above it here:
//!
//! | folder | job |
//! |---|---|
//! | `device/` | Chooses an adapter, opens it, and moves bytes to and from it. |
//! | `shaders/`, `pipeline/` | Generate the WGSL for each kind of draw, and build and cache its pipeline. |
//! | `resources/` | Holds geometry, images, materials, render targets and per-frame data on the GPU. |
//! | `draw/` | Turns figures into sorted, culled and instanced draw calls. |
//! | `passes/` | Has a file for each pass, and `frame.rs`, which runs them in order. |
//! | `trace/` | Path-traces figures in compute shaders, with the feature `trace`. |

mod device;
mod draw;
mod offscreen;
mod passes;
mod picking;
mod pipeline;
mod renderer;
mod resources;
mod shaders;
#[cfg(feature = "trace")]
mod trace;
pub mod wgpu30;

pub use device::adapter::{Adapter, Backend, GpuOptions};
pub use device::readback::Readback;
pub use draw::batches::Object;
pub use maquette_scene::view::{
    Background, Change, Environment, Figure, Framing, LinearPicture, Picture, Show, ToneMap, TraceOptions, View,
    Viewpoint,
};
pub use picking::{Pick, SurfaceProperties, Surfaces};
pub use renderer::{RenderStats, Renderer};
pub use resources::image_uses::{ImageUses, PreparedImage};
pub use resources::prepared::{Prepared, UploadedImages};
#[cfg(feature = "trace")]
pub use trace::Tracing;
