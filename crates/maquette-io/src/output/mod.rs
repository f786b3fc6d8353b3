//! Writes files, and decides which may be replaced.

pub(crate) mod companions;
pub(crate) mod file;
pub(crate) mod model;
