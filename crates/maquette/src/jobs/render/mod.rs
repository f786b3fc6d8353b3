//! Pictures of one model: stills, sets of views, clips and turntables.

pub(crate) mod arrays;
pub(crate) mod bench;
mod camera_file;
mod choices;
pub(crate) mod draw;
mod flow;
pub(crate) mod frame;
pub(crate) mod job;
mod joints;
mod layers;
pub(crate) mod lighting;
mod measures;
pub(crate) mod options;
pub(crate) mod pick;
pub(crate) mod picture;
pub(crate) mod random_options;
pub(crate) mod shots;
pub(crate) mod stage;
pub(crate) mod startup;
pub(crate) mod values;
mod view_sets;
