//! The data model of maquette, with animation and mesh kernels. It uses no file system and no GPU.
//!
//! This crate is a part of `maquette`, which is the supported way to use it.

mod animation;
pub mod codes;
mod diagnose;
mod finding;
mod gpu_layout;
mod hint;
mod invariants;
pub mod memory;
mod model;
pub mod parallel;
mod process;
pub mod random;
pub mod recycling;
mod retarget;
pub mod sort;
mod spatial;
pub mod view;

pub use animation::{
    Action, Blend, Event, LookAtIk, Mask, Mixer, Pose, PosedVertices, Repeat, RootMotion, RootStep, TwoBoneIk,
};
pub use diagnose::{diagnose, diagnose_with_image_sizes};
pub use finding::{Error, Finding, Severity};
pub use gpu_layout::graphics_apis::{
    Direct3dElement, GraphicsApi, OpenGlAttribute, Unfetchable, WebGpuAttribute, WebGpuBuffer,
};
pub use gpu_layout::upload_plan::{Repack, UploadPlan, upload_plan};
pub use hint::cold_path;
pub use model::blob::{Blob, Numbers};
pub use model::camera::{Camera, Projection};
pub use model::clip::{CameraProperty, Channel, Clip, Curve, Interpolation, LightProperty, Marker, Target, UvProperty};
pub use model::gltf_source::GltfSource;
pub use model::id::Id;
pub use model::light::{Light, LightKind};
pub use model::material::{AlphaMode, Material, Shading, Variant};
pub use model::material_tables::{Factor, FactorInfo, Slot, SlotInfo};
pub use model::mesh::{Bounds, Mesh, MorphTarget, Primitive, Topology};
pub use model::metadata::Metadata;
pub use model::mipmaps::{AlphaUse, halve_even, is_opaque, linear_from_srgb, mipmapped};
pub use model::node::{Instances, Node, RootSet, Skin};
pub use model::scene::Scene;
pub use model::scene_data::{Asset, SceneData};
pub use model::stream::{Component, Format, Stream};
pub use model::texture::{Filter, Image, PixelFormat, Pixels, Sampler, TextureRef, UvTransform, Wrap};
pub use model::transform::{Matrix, Transform};
pub use model::vertices::{Attribute, AttributeLayout, VertexLayout, Vertices};
pub use process::{
    Arrangement, Processing, Statistics, generate_morph_normals, generate_normals, generate_tangents, weld,
};
#[cfg(feature = "optimize")]
pub use process::{
    Reduction, ReductionErrors, StripJoin, Tolerance, fold_constant_textures, texels_needed, triangle_strips,
};
pub use retarget::{BoneMap, Humanoid, Retargeting};
pub use spatial::Hit;
#[cfg(feature = "bvh")]
pub use spatial::{Bvh, WideBvh};
