//! glTF's extension names and enumeration values, shared by the reader, the writer and the validator.

use maquette_scene::{Component, Factor, Filter, Interpolation, Topology, Wrap};

use crate::Codec;

pub(crate) const BASISU: &str = "KHR_texture_basisu";
pub(crate) const DRACO: &str = "KHR_draco_mesh_compression";
pub(crate) const GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";
pub(crate) const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub(crate) const LIGHTS: &str = "KHR_lights_punctual";
pub(crate) const MESHOPT_EXT: &str = "EXT_meshopt_compression";
pub(crate) const MESHOPT_KHR: &str = "KHR_meshopt_compression";
pub(crate) const POINTER: &str = "KHR_animation_pointer";
pub(crate) const QUANTIZATION: &str = "KHR_mesh_quantization";
pub(crate) const TEXTURE_TRANSFORM: &str = "KHR_texture_transform";
pub(crate) const UNLIT: &str = "KHR_materials_unlit";
pub(crate) const VARIANTS: &str = "KHR_materials_variants";
pub(crate) const VISIBILITY: &str = "KHR_node_visibility";
pub(crate) const WEBP: &str = "EXT_texture_webp";

pub(crate) fn codec_of(extension: &str) -> Option<Codec> {
    match extension {
        BASISU => Some(Codec::Basis),
        DRACO => Some(Codec::Draco),
        MESHOPT_EXT | MESHOPT_KHR => Some(Codec::Meshopt),
        WEBP => Some(Codec::Webp),
        _ => None,
    }
}

pub(crate) fn is_material_extension(name: &str) -> bool {
    name == UNLIT || Factor::ALL.iter().any(|factor| factor.info().extension == Some(name))
}

/// Whether maquette reads the extension, given the codec that it may need.
pub(crate) fn is_known(name: &str) -> bool {
    [INSTANCING, LIGHTS, POINTER, QUANTIZATION, TEXTURE_TRANSFORM, VARIANTS, VISIBILITY].contains(&name)
        || codec_of(name).is_some()
        || is_material_extension(name)
}

/// Whether maquette does not know the extension, and so must assume that it refers to the file's objects by index.
///
/// The XMP extensions are not read either, but by their specifications they refer only to their own packets.
pub(crate) fn is_opaque(name: &str) -> bool {
    !is_known(name) && !matches!(name, "KHR_xmp" | "KHR_xmp_json_ld")
}

/// Whether glTF allows `name` for an attribute that the core specification does not define. An application's own starts
/// with an underscore, and an extension's with that extension's name and a colon.
pub(crate) fn is_custom_attribute(name: &str, is_declared: &dyn Fn(&str) -> bool) -> bool {
    name.starts_with('_') || name.split_once(':').is_some_and(|(extension, _)| is_declared(extension))
}

pub(crate) const COMPONENTS: [(usize, Component); 6] = [
    (5126, Component::F32),
    (5123, Component::U16),
    (5125, Component::U32),
    (5121, Component::U8),
    (5122, Component::I16),
    (5120, Component::I8),
];

/// An accessor's `type`, with its rows and columns.
pub(crate) const SHAPES: [(&str, (u8, u8)); 7] = [
    ("VEC3", (3, 1)),
    ("SCALAR", (1, 1)),
    ("VEC2", (2, 1)),
    ("VEC4", (4, 1)),
    ("MAT4", (4, 4)),
    ("MAT3", (3, 3)),
    ("MAT2", (2, 2)),
];

/// In the order of a primitive's `mode`.
pub(crate) const TOPOLOGIES: [Topology; 7] = [
    Topology::Points,
    Topology::Lines,
    Topology::LineLoop,
    Topology::LineStrip,
    Topology::Triangles,
    Topology::TriangleStrip,
    Topology::TriangleFan,
];

pub(crate) const INTERPOLATIONS: [(&str, Interpolation); 3] =
    [("LINEAR", Interpolation::Linear), ("STEP", Interpolation::Step), ("CUBICSPLINE", Interpolation::CubicSpline)];

pub(crate) const WRAPS: [(usize, Wrap); 3] = [(10497, Wrap::Repeat), (33648, Wrap::Mirror), (33071, Wrap::Clamp)];

/// The filter within a level, and the one between levels.
pub(crate) const FILTERS: [(usize, (Filter, Option<Filter>)); 6] = [
    (9728, (Filter::Nearest, None)),
    (9729, (Filter::Linear, None)),
    (9984, (Filter::Nearest, Some(Filter::Nearest))),
    (9985, (Filter::Linear, Some(Filter::Nearest))),
    (9986, (Filter::Nearest, Some(Filter::Linear))),
    (9987, (Filter::Linear, Some(Filter::Linear))),
];

/// What `code` stands for in one of the tables above.
#[inline]
pub(crate) fn meaning<C: PartialEq<K>, K, T: Copy>(table: &[(C, T)], code: K) -> Option<T> {
    table.iter().find(|(known, _)| *known == code).map(|(_, meaning)| *meaning)
}

/// The code for `meaning` in one of the tables above.
pub(crate) fn code<C: Copy, T: PartialEq>(table: &[(C, T)], meaning: T) -> Option<C> {
    table.iter().find(|(_, known)| *known == meaning).map(|(code, _)| *code)
}
