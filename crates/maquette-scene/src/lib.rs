//! The data model of maquette, with animation and mesh kernels. It uses no file system and no GPU.
//!
//! This crate is a part of `maquette`, which is the supported way to use it.

mod animation;
mod blob;
mod camera;
mod check;
mod clip;
mod diagnose;
mod finding;
mod graphics_apis;
mod id;
mod light;
mod material;
mod material_tables;
mod mesh;
mod metadata;
mod mipmaps;
mod node;
mod process;
mod scene;
mod scene_data;
mod stream;
mod texture;
mod transform;
mod upload_plan;
mod vertices;

pub use animation::{Action, Blend, Event, Hit, Mask, Mixer, Pose, PosedVertices, Repeat, RootMotion, RootStep};
pub use blob::{Blob, Numbers};
pub use camera::{Camera, Projection};
pub use clip::{CameraProperty, Channel, Clip, Curve, Interpolation, LightProperty, Target, UvProperty};
pub use diagnose::{diagnose, diagnose_with_image_sizes};
pub use finding::{Error, Finding, Severity};
pub use graphics_apis::{Direct3dElement, GraphicsApi, OpenGlAttribute, Unfetchable, WebGpuAttribute, WebGpuBuffer};
pub use id::Id;
pub use light::{Light, LightKind};
pub use material::{AlphaMode, Material, Shading, Variant};
pub use material_tables::{Factor, FactorInfo, Slot, SlotInfo};
pub use mesh::{Bounds, Mesh, MorphTarget, Primitive, Topology};
pub use metadata::Metadata;
pub use mipmaps::linear_from_srgb;
pub use node::{Instances, Node, RootSet, Skin};
pub use process::{
    Arrangement, Processing, Statistics, generate_morph_normals, generate_normals, generate_tangents, weld,
};
#[cfg(feature = "optimize")]
pub use process::{StripJoin, triangle_strips};
pub use scene::Scene;
pub use scene_data::{Asset, SceneData};
pub use stream::{Component, Format, Stream};
pub use texture::{Filter, Image, PixelFormat, Pixels, Sampler, TextureRef, UvTransform, Wrap};
pub use transform::{Matrix, Transform};
pub use upload_plan::{Repack, UploadPlan, upload_plan};
pub use vertices::{Attribute, AttributeLayout, VertexLayout, Vertices};
