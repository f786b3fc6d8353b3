//! The tables of a scene, and the types in them.

pub(crate) mod blob;
pub(crate) mod camera;
pub(crate) mod clip;
pub(crate) mod gltf_source;
pub(crate) mod id;
pub(crate) mod light;
pub(crate) mod material;
pub(crate) mod material_tables;
pub(crate) mod mesh;
pub(crate) mod metadata;
pub(crate) mod mipmaps;
pub(crate) mod node;
pub(crate) mod scene;
pub(crate) mod scene_data;
pub(crate) mod stream;
pub(crate) mod texture;
pub(crate) mod transform;
pub(crate) mod vertices;
