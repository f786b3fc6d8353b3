//! Loads, animates, draws and converts glTF and FBX models, with no engine in between.

pub use maquette_io::*;
#[cfg(feature = "render")]
pub use maquette_render::*;
pub use maquette_scene::*;
