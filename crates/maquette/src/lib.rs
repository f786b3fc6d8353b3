//! Loads, animates, draws and converts 3D models, with no engine in between.
//!
//! ```text
//! bytes ──load──▶ Scene ──animate──▶ Pose ──render──▶ Picture
//!                   └──save──▶ GLB, glTF, .maq
//! ```
//!
//! | to | start at |
//! |---|---|
//! | read a model | [`load`], or a [`Loader`] for options, bytes and archives |
//! | get its vertices | [`Primitive`], [`Stream`], [`VertexLayout`] |
//! | build or edit one | [`SceneData`], [`Processing`] |
//! | animate it | [`Pose`], [`Mixer`], [`Retargeting`] |
//! | draw it, with the feature `render` | `Renderer`, `View`, and `wgpu30` for a device of your own |
//! | learn what is wrong with it | [`Loader::check`], [`diagnose`] |
//! | write it | [`Writer`] |
//! | do a whole job, with the feature `jobs` | `render_file`, `render_frames`, `convert`, `fix`, `compare`, `describe` |
//! | do a job on thousands of models | `Batch` |
//!
//! Space is metres, right-handed, with +Y up. Vectors are plain arrays, and a [`Matrix`] is four columns.

#[cfg(feature = "cli")]
extern crate self as maquette;

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "jobs")]
mod jobs;
#[cfg(feature = "render")]
mod pictures;

// Everything is named here, so that what the three parts share among themselves does not become API.
#[cfg(feature = "web")]
pub use maquette_io::web;
pub use maquette_io::{Codec, FileFormat, FileKind, Limits, Loader, MemorySource, Parsed, Source, Writer, load};
#[cfg(feature = "trace")]
pub use maquette_render::Tracing;
#[cfg(feature = "wgpu30")]
pub use maquette_render::wgpu30;
#[cfg(feature = "render")]
pub use maquette_render::{
    Adapter, Backend, Background, Change, Environment, Figure, Framing, GpuOptions, LinearPicture, Object, Pick,
    Picture, Prepared, Readback, RenderStats, Renderer, Show, SurfaceProperties, Surfaces, ToneMap, TraceOptions, View,
    Viewpoint,
};
pub use maquette_scene::codes::{self, advice};
#[cfg(feature = "render")]
pub use maquette_scene::view::{ClipFrames, InPlace, LightMeter, Orbit, Player, Skeleton, SurfaceSamples};
pub use maquette_scene::{
    Action, AlphaMode, Arrangement, Asset, Attribute, AttributeLayout, Blend, Blob, BoneMap, Bounds, Camera,
    CameraProperty, Channel, Clip, Component, Curve, Direct3dElement, Error, Event, Factor, FactorInfo, Filter,
    Finding, Format, GltfSource, GraphicsApi, Hit, Humanoid, Id, Image, Instances, Interpolation, Light, LightKind,
    LightProperty, LookAtIk, Marker, Mask, Material, Matrix, Mesh, Metadata, Mixer, MorphTarget, Node, OpenGlAttribute,
    PixelFormat, Pixels, Pose, PosedVertices, Primitive, Processing, Projection, Repack, Repeat, Retargeting,
    RootMotion, RootSet, RootStep, Sampler, Scene, SceneData, Severity, Shading, Skin, Slot, SlotInfo, Statistics,
    Stream, Target, TextureRef, Topology, Transform, TwoBoneIk, Unfetchable, UploadPlan, UvProperty, UvTransform,
    Variant, VertexLayout, Vertices, WebGpuAttribute, WebGpuBuffer, Wrap, diagnose, generate_morph_normals,
    generate_normals, generate_tangents, upload_plan, weld,
};
#[cfg(feature = "optimize")]
pub use maquette_scene::{Reduction, ReductionErrors, StripJoin, Tolerance, triangle_strips};
#[cfg(feature = "render")]
pub use pictures::{load_environment, save_png};

#[cfg(feature = "jobs")]
pub use maquette_io::TextureFormat;
pub use maquette_io::{InputLog, Inputs, Naming, OutputFile, StagedModel, Stamp, UndecodedImages};
#[cfg(feature = "jobs")]
pub use maquette_scene::recycling::RecyclingAllocator;

/// The parts of a [`Description`].
#[cfg(feature = "jobs")]
pub mod description {
    pub use crate::jobs::describe::description::{
        AttributeInfo, BoundsInfo, CameraInfo, ChannelInfo, ClipInfo, GpuBytes, ImageInfo, IndicesInfo, LightInfo,
        MaterialInfo, MeshInfo, MorphTargetInfo, NodeInfo, PrimitiveInfo, SceneInfo, SkinInfo, TextureInfo,
        VariantInfo,
    };
}

#[cfg(feature = "jobs")]
pub use jobs::{
    axis::Axis,
    batch::listing::parse_list,
    batch::options::{Batch, Task},
    batch::results::{Outcome, Summary},
    batch::worker::serve_batch,
    check::{Fixed, fix},
    compare::verdicts::{ClipName, Comparison, PictureVerdict, PoseVerdict},
    compare::{CompareOptions, compare},
    convert::breakdown::Breakdown,
    convert::clip_options::{ClipOptions, Named, TimeRange},
    convert::job::{Converted, convert, convert_with_progress},
    convert::loaded::{edit_scene, encode_scene, save_scene},
    convert::options::Origin,
    convert::options::{ConvertOptions, TextureAssignment},
    convert::shrink::Losses,
    convert::shrink_options::{Amount, Preset, ShrinkOptions},
    describe::description::Description,
    describe::facts::Facts,
    describe::{DescribeOptions, describe},
    gate::sarif::sarif,
    gate::{CheckOptions, Deny, Gate},
    json::{JSON_VERSION, Json},
    load_options::LoadOptions,
    named_options::NamedOptions,
    pose_options::PoseOptions,
    progress::{Progress, no_progress},
    settings::OptionValue,
    triangles::{Triangles, world_triangles},
};
#[cfg(all(feature = "jobs", feature = "render"))]
pub use jobs::{
    compare::files::{FileComparer, ModelFile, ModelPair, pair_models},
    compare::pictures::{PictureOptions, compare_pictures},
    posed::{pick_pose, render_pose, save_pose, stage_pose},
    render::arrays::{ArrayData, LayerArray},
    render::bench::{Benchmark, bench},
    render::draw::render_frames,
    render::frame::{Exposure, Frame, FrameCamera, FrameJoint, FrameLight, FrameObject, FrameSink, Rendered, Sequence},
    render::job::{RenderJob, render_file},
    render::options::RenderOptions,
    render::pick::Picked,
    render::random_options::RandomOptions,
    render::stage::Stage,
    render::values::{ArrayFormat, EnvironmentSource, Layer, Layout, PictureFormat, Property, Span, Views},
    sinks::files::FileSink,
    sprites::{Sprite, SpriteOptions, SpriteSheet, render_sprites, render_sprites_file},
};
