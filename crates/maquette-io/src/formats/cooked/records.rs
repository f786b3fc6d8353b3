//! The records of a cooked file. Released fields never change, and new fields go at the end of a record.
//!
//! A record holds counts and lengths, never offsets into another table, and each table is consumed in order. No entry
//! can be used twice, so reading takes time and memory in proportion to the size of the tables.

use bytemuck::{Pod, Zeroable};
use maquette_scene::{
    AlphaMode, CameraProperty, Component, Filter, Interpolation, LightProperty, PixelFormat, SceneData, Shading,
    UvProperty, Wrap,
};

pub(super) const MAGIC: &[u8; 8] = b"\x89MAQ\r\n\x1a\n";
pub(super) const VERSION: u32 = 1;
/// No text, no id, or no list.
pub(super) const NONE: u32 = u32::MAX;
/// A section with this flag cannot be skipped by a reader that does not know it.
pub(super) const REQUIRED: u32 = 1;
pub(super) const TEXT: [u8; 4] = *b"TEXT";
pub(super) const BULK: [u8; 4] = *b"BULK";
/// Every section, and every run of bulk data, starts on a multiple of this.
pub(super) const ALIGNMENT: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Header {
    pub magic: [u8; 8],
    pub version: u32,
    pub section_count: u32,
    pub file_len: u64,
    /// Where the checksummed tables end.
    pub tables_end: u64,
    pub tables_crc: u32,
    pub bulk_crc: u32,
    pub reserved: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Section {
    pub tag: [u8; 4],
    pub flags: u32,
    pub record_size: u64,
    pub offset: u64,
    pub len: u64,
}

const _: () = assert!(size_of::<Header>() == 48 && size_of::<Section>() == 32);

pub(super) trait Record: Pod {
    /// Its place in [`TABLES`].
    const TABLE: usize;
}

macro_rules! records {
    ($($(#[$doc:meta])* $name:ident $tag:literal $size:literal { $($field:ident: $type:ty),* })*) => {
        enum Table { $($name),* }

        /// Each table's tag and the size of its records.
        pub(super) const TABLES: &[([u8; 4], usize)] = &[$((*$tag, $size)),*];

        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Pod, Zeroable)]
            #[repr(C)]
            pub(super) struct $name { $(pub $field: $type),* }

            const _: () = assert!(size_of::<$name>() == $size);

            impl Record for $name {
                const TABLE: usize = Table::$name as usize;
            }
        )*
    };
}

records! {
    Asset b"ASET" 56 {
        origin: [f64; 3], generator: u32, copyright: u32, extensions_used: u32, variants: u32, asset_metadata: u32,
        metadata: u32, default_root_set: u32, reserved: u32
    }
    /// An id, a count, a text's length or a float's bits, as the record that claims it says.
    Word b"WORD" 4 { value: u32 }
    /// Extras if it has no name, and otherwise an extension.
    Entry b"META" 8 { name: u32, json: u32 }
    Node b"NODE" 80 {
        name: u32, metadata: u32, translation: [f32; 3], rotation: [f32; 4], scale: [f32; 3], parent: u32, mesh: u32,
        skin: u32, camera: u32, light: u32, flags: u32, weights: u32, instance_attributes: u32
    }
    RootSet b"ROOT" 12 { name: u32, metadata: u32, roots: u32 }
    Mesh b"MESH" 16 { name: u32, metadata: u32, targets: u32, primitives: u32 }
    Primitive b"PRIM" 28 {
        metadata: u32, topology: u32, material: u32, attributes: u32, has_indices: u32, targets: u32, variants: u32
    }
    /// `meaning` is for attributes: the kind in the low byte, then the set, or the length of a custom name.
    Stream b"STRM" 24 { offset: u64, stride: u32, count: u32, component: u8, width: u8, normalized: u8, reserved: u8, meaning: u32 }
    Material b"MATL" 28 { name: u32, metadata: u32, shading: u32, alpha_mode: u32, double_sided: u32, factors: u32, textures: u32 }
    Factor b"FACT" 20 { row: u32, value: [f32; 4] }
    Texture b"TEXR" 36 {
        row: u32, image: u32, uv_set: u8, filters: [u8; 3], wrap: [u16; 2], offset: [f32; 2], rotation: f32, scale: [f32; 2]
    }
    Image b"IMAG" 36 {
        name: u32, metadata: u32, path: u32, has_encoded: u32, width: u32, height: u32, format: u32, levels: u32,
        srgb_mipmaps: u32
    }
    Span b"SPAN" 16 { offset: u64, len: u64 }
    Skin b"SKIN" 20 { name: u32, metadata: u32, joints: u32, has_inverse_binds: u32, skeleton: u32 }
    Clip b"CLIP" 16 { name: u32, metadata: u32, curves: u32, channels: u32 }
    Curve b"CURV" 8 { interpolation: u32, interpolation_implied: u32 }
    Channel b"CHAN" 12 { curve: u32, object: u32, kind: u8, property: u8, row: u16 }
    Camera b"CAMR" 28 { name: u32, metadata: u32, is_orthographic: u32, lens: [f32; 2], near: f32, far: f32 }
    Light b"LGHT" 40 { name: u32, metadata: u32, kind: u32, color: [f32; 3], intensity: f32, range: f32, angles: [f32; 2] }
    /// The glTF source. It is read last, so a reader that skips it is not affected by the entries that it claims.
    Source b"GLTF" 24 { flags: u32, json_crc: u32, buffers: u32, decoded_views: u32, fallback_images: u32, unknown_extensions: u32 }
}

pub(super) const HIDDEN: u32 = 1;
pub(super) const HAS_MATRIX: u32 = 2;
pub(super) const HIDING_IS_DISPLAY_ONLY: u32 = 4;

pub(super) const IS_PROCESSED: u32 = 1;
pub(super) const HAS_UNPLAYED_CHANNELS: u32 = 2;

/// Visits the `file_index` of every item, in the order in which a [`Source`] stores them.
pub(super) fn for_each_file_index(data: &mut SceneData, visit: &mut dyn FnMut(&mut Option<u32>)) {
    macro_rules! tables {
        ($($table:ident),*) => {$(data.$table.iter_mut().for_each(|item| visit(&mut item.file_index));)*};
    }
    tables!(nodes, root_sets, meshes, materials, images, skins, clips, cameras, lights);
    data.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives).for_each(|primitive| visit(&mut primitive.file_index));
}

// A value is stored as its position in one of these.
pub(super) const COMPONENTS: [Component; 6] =
    [Component::I8, Component::U8, Component::I16, Component::U16, Component::U32, Component::F32];
pub(super) const SHADINGS: [Shading; 3] = [Shading::MetallicRoughness, Shading::SpecularGlossiness, Shading::Unlit];
pub(super) const ALPHA_MODES: [AlphaMode; 3] = [AlphaMode::Opaque, AlphaMode::Mask, AlphaMode::Blend];
pub(super) const FILTERS: [Option<Filter>; 3] = [None, Some(Filter::Nearest), Some(Filter::Linear)];
pub(super) const WRAPS: [Wrap; 3] = [Wrap::Repeat, Wrap::Mirror, Wrap::Clamp];
pub(super) const PIXEL_FORMATS: [PixelFormat; 5] =
    [PixelFormat::Rgba8, PixelFormat::Bc7, PixelFormat::Etc2Rgba8, PixelFormat::Astc4x4, PixelFormat::Bc5];
pub(super) const INTERPOLATIONS: [Interpolation; 3] =
    [Interpolation::Step, Interpolation::Linear, Interpolation::CubicSpline];
pub(super) const UV_PROPERTIES: [UvProperty; 3] = [UvProperty::Offset, UvProperty::Rotation, UvProperty::Scale];
pub(super) const LIGHT_PROPERTIES: [LightProperty; 5] = [
    LightProperty::Color,
    LightProperty::Intensity,
    LightProperty::Range,
    LightProperty::InnerAngle,
    LightProperty::OuterAngle,
];
pub(super) const CAMERA_PROPERTIES: [CameraProperty; 6] = [
    CameraProperty::YFov,
    CameraProperty::Aspect,
    CameraProperty::XMag,
    CameraProperty::YMag,
    CameraProperty::Near,
    CameraProperty::Far,
];
