//! The groups of options that several commands share, and how each becomes the library's options.

pub mod batch;
pub mod clips;
pub mod dataset;
pub mod formats;
pub mod load;
pub mod picture;
pub mod pose;
pub mod shrink;
pub mod trace;
pub mod value;
