//! From figures to draw calls: batching, placing, culling and recording.

pub(crate) mod batches;
pub(crate) mod camera;
pub(crate) mod culling;
pub(crate) mod focus;
pub(crate) mod layers;
pub(crate) mod lights;
pub(crate) mod lists;
pub(crate) mod placements;
pub(crate) mod points;
pub(crate) mod recorder;
