//! Draws a scene in a pose with wgpu. It reads and writes no files.
//!
//! This crate is a part of `maquette`, which is the supported way to use it.

mod adapter;
mod backdrop;
mod batches;
mod canvases;
mod draws;
mod encode;
mod environment;
mod features;
mod figure;
mod frame;
mod frame_data;
mod framing;
#[cfg(any(windows, all(unix, not(target_vendor = "apple"))))]
mod gl_bindings;
#[cfg(any(windows, all(unix, not(target_vendor = "apple"))))]
mod gl_upload;
mod gpu;
mod ground;
mod group_layout;
mod image_uses;
mod images;
mod keys;
mod layouts;
mod lights;
mod look;
mod model;
mod offscreen;
mod pipelines;
mod placements;
mod prepare;
mod readback;
mod renderer;
mod shader;
mod shadows;
mod staging;
mod surfaces;
mod view;
mod viewpoint;
pub mod wgpu30;

pub use adapter::{Adapter, AdapterSearch, Backend, GpuOptions};
pub use environment::Environment;
pub use figure::{Change, Figure};
pub use framing::Framing;
pub use image_uses::{ImageUses, PreparedImage};
pub use offscreen::Picture;
pub use prepare::{Prepared, UploadedImages};
pub use readback::Readback;
pub use renderer::{RenderStats, Renderer};
pub use surfaces::{Object, Pick, Surfaces};
pub use view::{Background, Show, ToneMap, View};
pub use viewpoint::Viewpoint;
