//! The passes of a frame, each in a file of its own. `frame.rs` runs them in order.
//!
//! A pass works in two steps. `plan` lists its draws and requests their pipelines and cameras through a
//! [`Planner`](context::Planner). Once all pipelines are built and all uniforms uploaded, the pass records its commands
//! through a [`Context`](context::Context).

mod blend;
mod context;
pub(crate) mod frame;
mod glass;
mod ground;
mod light;
mod occlusion;
mod opaque;
mod peel;
mod shadow;
mod shadow_layout;
mod sky;
mod surfaces;
