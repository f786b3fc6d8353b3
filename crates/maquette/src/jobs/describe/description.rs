//! The result types of `describe`.

#![allow(missing_docs, reason = "most fields are named for what they hold, and the others are documented")]

use std::collections::BTreeMap;

use serde::Serialize;

/// A summary of a model's contents, returned by [`describe`](crate::describe). Node indices are the source file's.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Description {
    /// The format that it was read from, such as `GLB` or `FBX 7400`.
    pub format: Option<String>,
    pub generator: Option<String>,
    pub copyright: Option<String>,
    pub extensions_used: Vec<String>,
    pub extensions_required: Vec<String>,
    /// The position of the scene's origin in the file's coordinates. It is zero unless the model was recentred.
    pub origin: [f64; 3],
    /// The bounding box of the rest pose, in the file's coordinates.
    pub bounds: Option<BoundsInfo>,
    /// The number of triangles that the default scene draws, with every instance counted.
    pub triangles: u64,
    pub stored_triangles: u64,
    pub stored_vertices: u64,
    pub gpu_bytes: GpuBytes,
    /// The length of each list below before any truncation, keyed by the list's name.
    pub counts: BTreeMap<&'static str, usize>,
    pub default_scene: usize,
    pub scenes: Vec<SceneInfo>,
    pub nodes: Vec<NodeInfo>,
    pub meshes: Vec<MeshInfo>,
    pub materials: Vec<MaterialInfo>,
    pub images: Vec<ImageInfo>,
    pub skins: Vec<SkinInfo>,
    pub clips: Vec<ClipInfo>,
    pub cameras: Vec<CameraInfo>,
    pub lights: Vec<LightInfo>,
    pub variants: Vec<VariantInfo>,
}

macro_rules! parts {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Serialize)]
        #[non_exhaustive]
        pub struct $name { $($(#[$field_meta])* pub $field: $type),* }
    )*};
}

parts! {
    /// An axis-aligned bounding box, in metres.
    #[derive(serde::Deserialize)]
    BoundsInfo { min: [f64; 3], max: [f64; 3], size: [f64; 3] }

    /// The GPU memory that a model takes, with shared data counted once and mipmaps included.
    GpuBytes { vertices: u64, indices: u64, morph_targets: u64, textures: u64, total: u64 }

    /// One of the file's scenes.
    SceneInfo { name: Option<String>, roots: Vec<usize> }

    /// A node, with the indices of its parent and of the objects attached to it.
    NodeInfo {
        index: usize,
        name: Option<String>,
        parent: Option<usize>,
        mesh: Option<usize>,
        skin: Option<usize>,
        camera: Option<usize>,
        light: Option<usize>,
        /// The number of its GPU instances.
        instances: Option<usize>,
        hidden: bool,
    }

    /// A mesh.
    MeshInfo {
        name: Option<String>,
        triangles: u64,
        primitive_count: usize,
        primitives: Vec<PrimitiveInfo>,
        morph_targets: Vec<MorphTargetInfo>,
    }

    /// A morph target, with its default weight.
    MorphTargetInfo { name: Option<String>, weight: f32 }

    /// A primitive, its vertex layout, and how it is uploaded.
    PrimitiveInfo {
        /// Its topology, such as `triangle strip`.
        mode: String,
        vertices: usize,
        triangles: usize,
        material: Option<usize>,
        interleaved: bool,
        attributes: Vec<AttributeInfo>,
        indices: Option<IndicesInfo>,
        /// The reason why the indices must be converted for the GPU, or `None` if they are uploaded as stored.
        indices_repacked: Option<String>,
        uploaded_as_stored: bool,
        vertex_bytes: u64,
        index_bytes: u64,
    }

    /// A vertex attribute, and where it is stored.
    AttributeInfo {
        name: String,
        format: String,
        /// The index of its vertex buffer.
        stream: usize,
        offset: usize,
        stride: usize,
        /// The reason why the attribute must be repacked for the GPU, or `None` if it is uploaded as stored.
        repacked: Option<String>,
    }

    /// A primitive's index buffer.
    IndicesInfo { count: usize, format: String }

    /// A material.
    MaterialInfo {
        name: Option<String>,
        shading: String,
        alpha_mode: String,
        double_sided: bool,
        /// The factors that differ from their defaults.
        factors: BTreeMap<&'static str, Vec<f32>>,
        textures: BTreeMap<&'static str, TextureInfo>,
    }

    /// A material's texture: an image and the UV set that samples it.
    TextureInfo { image: usize, uv_set: u8 }

    /// An image.
    ImageInfo {
        name: Option<String>,
        /// The file that it was read from, unless it is embedded.
        path: Option<String>,
        missing: bool,
        format: Option<String>,
        width: Option<u32>,
        height: Option<u32>,
        /// The size of its encoded file.
        bytes: Option<usize>,
    }

    /// A skin.
    SkinInfo { name: Option<String>, joints: usize, skeleton: Option<usize> }

    /// A clip.
    ClipInfo {
        name: Option<String>,
        start: f32,
        end: f32,
        channel_count: usize,
        sampler_count: usize,
        /// The number of channels with each interpolation.
        interpolations: BTreeMap<&'static str, usize>,
        /// The number of channels that are linear only because the file states no interpolation.
        linear_by_default: usize,
        time_accessors: usize,
        shared_time_accessors: usize,
        #[serde(skip_serializing_if = "Option::is_none")]
        channels: Option<Vec<ChannelInfo>>,
    }

    /// An animation channel.
    ChannelInfo {
        node: Option<usize>,
        node_name: Option<String>,
        /// The property that it animates.
        path: String,
        sampler: usize,
        interpolation: &'static str,
        interpolation_stated: bool,
        keys: usize,
    }

    /// A camera.
    CameraInfo {
        name: Option<String>,
        #[serde(rename = "type")]
        projection: String,
    }

    /// A punctual light.
    LightInfo {
        name: Option<String>,
        #[serde(rename = "type")]
        kind: String,
        intensity: f32,
    }

    /// A material variant.
    VariantInfo { name: String }
}
