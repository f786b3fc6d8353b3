//! The model formats, a folder each. `table.rs` lists them, and `format.rs` says what each one provides.

pub(crate) mod bvh;
pub(crate) mod cooked;
pub(crate) mod dual_quaternions;
pub(crate) mod fbx;
pub(crate) mod format;
pub(crate) mod gltf;
mod impostors;
pub(crate) mod markers;
pub(crate) mod memo;
pub(crate) mod mesh;
pub(crate) mod node_matrix;
pub(crate) mod obj;
pub(crate) mod ply;
pub(crate) mod recentre;
pub(crate) mod report;
pub(crate) mod stl;
pub(crate) mod table;
pub(crate) mod usd;
pub(crate) mod write_images;
