//! Wavefront OBJ.

mod write;

pub(crate) use write::{Library, write};
