//! Writes files, and decides which may be replaced.

pub(crate) mod whole_file;
