//! The module behind `<maquette-viewer>`. An instance loads one model and shows it, and is then dropped whole.
//!
//! The page calls the functions of `loading` in their order, and then those of `stage` for as long as it likes.

mod loading;
mod math;
mod stage;
mod webgpu;
