//! Writes a render job's frames to files: pictures, movies, arrays and cameras.

mod animated_webp;
mod colmap;
mod dataset;
pub(crate) mod files;
mod gif;
pub(crate) mod images;
mod layer_files;
mod movie;
mod names;
mod nerfstudio;
mod numpy;
mod points;
mod stills;
pub(crate) mod video;
mod webdataset;
