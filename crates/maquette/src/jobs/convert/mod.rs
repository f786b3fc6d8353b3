//! Converts one model's file to another format.

mod edits;
pub(crate) mod job;
pub(crate) mod loaded;
pub(crate) mod options;
pub(crate) mod placing;
