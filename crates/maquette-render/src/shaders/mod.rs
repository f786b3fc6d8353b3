//! The WGSL sources, and the code that specialises them for each kind of draw.

pub(crate) mod compose;
pub(crate) mod preprocess;
#[cfg(test)]
pub(crate) mod translation;
