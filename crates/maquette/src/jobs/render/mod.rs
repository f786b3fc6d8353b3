//! Pictures of one model: stills, sets of views, clips and turntables.

pub(crate) mod bench;
mod choices;
pub(crate) mod draw;
pub(crate) mod frame;
pub(crate) mod job;
pub(crate) mod options;
pub(crate) mod pick;
mod picture;
pub(crate) mod shots;
pub(crate) mod stage;
pub(crate) mod startup;
pub(crate) mod values;
