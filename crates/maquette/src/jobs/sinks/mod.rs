//! Writes a render job's frames to files: pictures, movies, arrays and cameras.

mod animated_webp;
mod dataset;
pub(crate) mod files;
mod gif;
pub(crate) mod images;
mod movie;
mod series;
pub(crate) mod video;
