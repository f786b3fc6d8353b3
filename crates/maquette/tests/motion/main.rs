//! Animation, FBX, mesh processing and diagnosis, on models that the tests build.

mod allocations;
mod bvh;
mod clip_editing;
mod commands;
mod deforming;
mod diagnoses;
mod fbx_animation;
mod fbx_geometry;
mod fbx_materials;
mod fbx_text;
mod fbx_versions;
mod fixtures;
mod graphics_apis;
mod inverse_kinematics;
mod mixing;
mod people;
mod picking;
mod processing;
mod retargeting;
mod sampling;
