//! Writes a render job's frames to files: pictures, movies, arrays and cameras.

mod dataset;
pub(crate) mod files;
pub(crate) mod images;
mod movie;
mod series;
