//! The module behind `<maquette-viewer>`. An instance loads one model and shows it, and is then dropped whole.
//!
//! A worker calls the functions of `loading` in their order, and then `stage`. The page then copies that instance's
//! memory into an instance of its own, and calls the functions of `stage`, `playback` and `camera` for as long as it
//! likes. So all state must be in linear memory, and no call to the page may return a handle.

mod camera;
mod loading;
mod math;
mod playback;
mod stage;
mod webgpu;
