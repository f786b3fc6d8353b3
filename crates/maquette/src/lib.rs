//! Loads, animates, draws and converts glTF and FBX models, with no engine in between.

pub use maquette_scene::*;
