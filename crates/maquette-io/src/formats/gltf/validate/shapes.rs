//! The JSON schemas of glTF and of the extensions that maquette reads. The schemas of material extensions are derived
//! from the `Slot` and `Factor` tables instead.

use Kind::{Bool, Codes, List, Number, Numbers, Object, Ref, RefMap, RefMaps, Refs, Table, Text, Texts, Whole, Words};

use crate::formats::gltf::names::{
    BASISU, DRACO, INSTANCING, LIGHTS, MESHOPT_EXT, MESHOPT_KHR, POINTER, TEXTURE_TRANSFORM, VARIANTS, VISIBILITY, WEBP,
};

/// The inclusive minimum and maximum.
pub(super) type Range = [f64; 2];

const ANY: Range = [f64::MIN, f64::MAX];
const FINITE: Range = [f32::MIN as f64, f32::MAX as f64];
const UNIT: Range = [0.0, 1.0];
const FROM_ZERO: Range = [0.0, f64::MAX];
pub(super) const ABOVE_ZERO: Range = [f64::MIN_POSITIVE, f64::MAX];
const FROM_ONE: Range = [1.0, f64::MAX];

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Bool,
    Text,
    /// A list of distinct strings.
    Texts,
    /// One of these strings.
    Words(&'static [&'static str]),
    /// One of these numbers.
    Codes(&'static [usize]),
    Whole(Range),
    Number(Range),
    /// An array of exactly this many numbers. A length of 0 allows any length.
    Numbers(usize, Range),
    /// An index into the array at this JSON path. If the path is empty, the schema does not check the upper bound.
    Ref(&'static str),
    /// An array of distinct indices into the array at this JSON path.
    Refs(&'static str),
    RefMap(&'static str),
    RefMaps(&'static str),
    Object(&'static Shape),
    List(&'static Shape),
    /// An array of objects that other objects refer to by index.
    Table(&'static Shape),
}

pub(super) struct Shape {
    /// The name by which `EXTENSIONS` refers to this kind of object.
    pub name: &'static str,
    pub required: &'static [&'static str],
    /// Property dependencies: if the first key of a pair is present, the second is required.
    pub needs: &'static [(&'static str, &'static str)],
    pub members: &'static [(&'static str, Kind)],
}

const fn shape(
    name: &'static str,
    required: &'static [&'static str],
    members: &'static [(&'static str, Kind)],
) -> Shape {
    Shape { name, required, needs: &[], members }
}

pub(super) const LIGHT_TABLE: &str = "extensions/KHR_lights_punctual/lights";
pub(super) const VARIANT_TABLE: &str = "extensions/KHR_materials_variants/variants";
const NAME: (&str, Kind) = ("name", Text);
const OFFSET: (&str, Kind) = ("byteOffset", Whole(FROM_ZERO));
const LENGTH: (&str, Kind) = ("byteLength", Whole(FROM_ONE));
const COUNT: (&str, Kind) = ("count", Whole(FROM_ONE));
const VIEW: (&str, Kind) = ("bufferView", Ref("bufferViews"));
const INDEX: (&str, Kind) = ("index", Ref("textures"));
const UV_SET: (&str, Kind) = ("texCoord", Whole(FROM_ZERO));
const WRAP: Kind = Codes(&[33071, 33648, 10497]);

#[rustfmt::skip]
pub(super) const ROOT: Shape = Shape {
    needs: &[("extensionsRequired", "extensionsUsed"), ("scene", "scenes")],
    ..shape("root", &["asset"], &[
        ("asset", Object(&shape("asset", &["version"], &[
            ("version", Text), ("minVersion", Text), ("generator", Text), ("copyright", Text),
        ]))),
        ("extensionsUsed", Texts), ("extensionsRequired", Texts), ("scene", Ref("scenes")),
        ("accessors", Table(&ACCESSOR)), ("animations", Table(&ANIMATION)), ("bufferViews", Table(&BUFFER_VIEW)),
        ("cameras", Table(&CAMERA)), ("materials", Table(&MATERIAL)), ("meshes", Table(&MESH)), ("nodes", Table(&NODE)),
        ("buffers", Table(&shape("buffer", &["byteLength"], &[NAME, LENGTH, ("uri", Text)]))),
        ("images", Table(&Shape {
            needs: &[("bufferView", "mimeType")],
            ..shape("image", &[], &[NAME, VIEW, ("uri", Text), ("mimeType", Text)])
        })),
        ("samplers", Table(&shape("sampler", &[], &[
            NAME, ("magFilter", Codes(&[9728, 9729])), ("minFilter", Codes(&[9728, 9729, 9984, 9985, 9986, 9987])),
            ("wrapS", WRAP), ("wrapT", WRAP),
        ]))),
        ("scenes", Table(&shape("scene", &[], &[NAME, ("nodes", Refs("nodes"))]))),
        ("skins", Table(&shape("skin", &["joints"], &[
            NAME, ("joints", Refs("nodes")), ("skeleton", Ref("nodes")), ("inverseBindMatrices", Ref("accessors")),
        ]))),
        ("textures", Table(&shape("texture", &[], &[NAME, ("sampler", Ref("samplers")), ("source", Ref("images"))]))),
    ])
};

#[rustfmt::skip]
const ACCESSOR: Shape = Shape {
    needs: &[("byteOffset", "bufferView")],
    ..shape("accessor", &["componentType", "count", "type"], &[
        VIEW, OFFSET, COUNT, ("componentType", Codes(&[5120, 5121, 5122, 5123, 5125, 5126])),
        ("type", Words(&["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"])),
        ("min", Numbers(0, ANY)), ("max", Numbers(0, ANY)), ("normalized", Bool), NAME,
        ("sparse", Object(&shape("sparse", &["count", "indices", "values"], &[
            COUNT,
            ("indices", Object(&shape("sparse indices", &["bufferView", "componentType"], &[
                VIEW, OFFSET, ("componentType", Codes(&[5121, 5123, 5125])),
            ]))),
            ("values", Object(&shape("sparse values", &["bufferView"], &[VIEW, OFFSET]))),
        ]))),
    ])
};

#[rustfmt::skip]
const BUFFER_VIEW: Shape = shape("buffer view", &["buffer", "byteLength"], &[
    ("buffer", Ref("buffers")), OFFSET, LENGTH, ("byteStride", Whole([4.0, 252.0])), ("target", Codes(&[34962, 34963])), NAME,
]);

#[rustfmt::skip]
const ANIMATION: Shape = shape("animation", &["channels", "samplers"], &[
    NAME,
    ("channels", List(&shape("channel", &["sampler", "target"], &[
        ("sampler", Ref("")),
        ("target", Object(&shape("channel target", &["path"], &[
            ("node", Ref("nodes")), ("path", Words(&["translation", "rotation", "scale", "weights", "pointer"])),
        ]))),
    ]))),
    ("samplers", List(&shape("animation sampler", &["input", "output"], &[
        ("input", Ref("accessors")), ("output", Ref("accessors")), ("interpolation", Words(&["LINEAR", "STEP", "CUBICSPLINE"])),
    ]))),
]);

#[rustfmt::skip]
const CAMERA: Shape = shape("camera", &["type"], &[
    NAME, ("type", Words(&["perspective", "orthographic"])),
    ("perspective", Object(&shape("lens", &["yfov", "znear"], &[
        ("yfov", Number(ABOVE_ZERO)), ("aspectRatio", Number(ABOVE_ZERO)), ("znear", Number(ABOVE_ZERO)), ("zfar", Number(ABOVE_ZERO)),
    ]))),
    ("orthographic", Object(&shape("lens", &["xmag", "ymag", "znear", "zfar"], &[
        ("xmag", Number(ANY)), ("ymag", Number(ANY)), ("znear", Number(FROM_ZERO)), ("zfar", Number(ABOVE_ZERO)),
    ]))),
]);

pub(super) const TEXTURE_USE: Shape = shape("texture use", &["index"], &[INDEX, UV_SET]);
pub(super) const NORMAL_TEXTURE_USE: Shape = shape("texture use", &["index"], &[INDEX, UV_SET, ("scale", Number(ANY))]);

#[rustfmt::skip]
const MATERIAL: Shape = Shape {
    needs: &[("alphaCutoff", "alphaMode")],
    ..shape("material", &[], &[
        NAME, ("doubleSided", Bool), ("alphaMode", Words(&["OPAQUE", "MASK", "BLEND"])), ("alphaCutoff", Number(FROM_ZERO)),
        ("emissiveFactor", Numbers(3, UNIT)), ("emissiveTexture", Object(&TEXTURE_USE)),
        ("normalTexture", Object(&NORMAL_TEXTURE_USE)),
        ("occlusionTexture", Object(&shape("texture use", &["index"], &[INDEX, UV_SET, ("strength", Number(UNIT))]))),
        ("pbrMetallicRoughness", Object(&shape("metallic-roughness", &[], &[
            ("baseColorFactor", Numbers(4, UNIT)), ("metallicFactor", Number(UNIT)), ("roughnessFactor", Number(UNIT)),
            ("baseColorTexture", Object(&TEXTURE_USE)), ("metallicRoughnessTexture", Object(&TEXTURE_USE)),
        ]))),
    ])
};

#[rustfmt::skip]
const MESH: Shape = shape("mesh", &["primitives"], &[
    NAME, ("weights", Numbers(0, FINITE)),
    ("primitives", List(&shape("primitive", &["attributes"], &[
        ("attributes", RefMap("accessors")), ("indices", Ref("accessors")), ("material", Ref("materials")),
        ("mode", Whole([0.0, 6.0])), ("targets", RefMaps("accessors")),
    ]))),
]);

#[rustfmt::skip]
const NODE: Shape = Shape {
    needs: &[("skin", "mesh"), ("weights", "mesh")],
    ..shape("node", &[], &[
        NAME, ("mesh", Ref("meshes")), ("translation", Numbers(3, FINITE)), ("rotation", Numbers(4, [-1.0, 1.0])),
        ("scale", Numbers(3, FINITE)), ("children", Refs("nodes")), ("matrix", Numbers(16, FINITE)), ("skin", Ref("skins")),
        ("camera", Ref("cameras")), ("weights", Numbers(0, FINITE)),
    ])
};

#[rustfmt::skip]
const LIGHT: Shape = shape("light", &["type"], &[
    NAME, ("type", Words(&["directional", "point", "spot"])), ("color", Numbers(3, UNIT)), ("intensity", Number(FROM_ZERO)),
    ("range", Number(ABOVE_ZERO)),
    ("spot", Object(&shape("cone", &[], &[
        ("innerConeAngle", Number([0.0, std::f64::consts::FRAC_PI_2.next_down()])),
        ("outerConeAngle", Number([f64::MIN_POSITIVE, std::f32::consts::FRAC_PI_2 as f64])),
    ]))),
]);

#[rustfmt::skip]
const MESHOPT_VIEW: Shape = shape("extension", &["buffer", "byteLength", "byteStride", "count", "mode"], &[
    ("buffer", Ref("buffers")), OFFSET, LENGTH, COUNT, ("byteStride", Whole([1.0, 256.0])),
    ("mode", Words(&["ATTRIBUTES", "TRIANGLES", "INDICES"])),
    ("filter", Words(&["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"])),
]);
const MESHOPT_BUFFER: Shape = shape("extension", &[], &[("fallback", Bool)]);
const OTHER_SOURCE: Shape = shape("extension", &[], &[("source", Ref("images"))]);

/// Each row has an extension's name, the kind of object that it may extend, and the schema of the extension object.
#[rustfmt::skip]
pub(super) const EXTENSIONS: &[(&str, &str, Shape)] = &[
    (BASISU, "texture", OTHER_SOURCE),
    (WEBP, "texture", OTHER_SOURCE),
    (DRACO, "primitive", shape("extension", &["bufferView", "attributes"], &[VIEW, ("attributes", RefMap(""))])),
    (INSTANCING, "node", shape("extension", &["attributes"], &[("attributes", RefMap("accessors"))])),
    (LIGHTS, "root", shape("extension", &["lights"], &[("lights", List(&LIGHT))])),
    (LIGHTS, "node", shape("extension", &["light"], &[("light", Ref(LIGHT_TABLE))])),
    (MESHOPT_EXT, "buffer view", MESHOPT_VIEW),
    (MESHOPT_KHR, "buffer view", MESHOPT_VIEW),
    (MESHOPT_EXT, "buffer", MESHOPT_BUFFER),
    (MESHOPT_KHR, "buffer", MESHOPT_BUFFER),
    (POINTER, "channel target", shape("extension", &["pointer"], &[("pointer", Text)])),
    (TEXTURE_TRANSFORM, "texture use", shape("extension", &[], &[
        ("offset", Numbers(2, ANY)), ("rotation", Number(ANY)), ("scale", Numbers(2, ANY)), UV_SET,
    ])),
    (VARIANTS, "root", shape("extension", &["variants"], &[("variants", List(&shape("variant", &["name"], &[NAME])))])),
    (VARIANTS, "primitive", shape("extension", &["mappings"], &[
        ("mappings", List(&shape("mapping", &["variants", "material"], &[
            NAME, ("variants", Refs(VARIANT_TABLE)), ("material", Ref("materials")),
        ]))),
    ])),
    (VISIBILITY, "node", shape("extension", &[], &[("visible", Bool)])),
];
