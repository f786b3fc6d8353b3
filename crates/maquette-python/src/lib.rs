//! `maquette._native`, the extension module of the Python package.
//!
//! It turns Python's values into calls of the library, and the results into arrays, dictionaries and JSON. The classes
//! that users see are in `python/maquette`, where `_native.pyi` has the types of all that is here.

mod arrays;
mod building;
mod errors;
mod files;
mod frames;
mod mixer;
mod model;
mod options;
mod pose;
mod renderer;
mod retargeting;
mod source;
mod stream;
mod tables;
mod work;

#[global_allocator]
static ALLOCATOR: maquette::RecyclingAllocator = maquette::RecyclingAllocator::new();

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        building::build,
        files::{check, command, convert, fix, quiet_driver_variable, render_file, render_sprites, run_batch},
        mixer::Mixer,
        model::{Model, compare, load},
        options::{option_names, validate_render_options},
        pose::Pose,
        renderer::Renderer,
        retargeting::{Retargeting, bone_map, humanoid, with_clips_of},
        stream::Stream,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
