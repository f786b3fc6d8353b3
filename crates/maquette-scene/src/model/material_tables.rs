//! The tables of material factors and texture slots, which readers, writers, animation and shaders all use.
//!
//! Cooked files store row indices, so new rows must go at the end.

/// The description of a [`Factor`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FactorInfo {
    /// A short name in snake case.
    pub name: &'static str,
    /// The glTF extension whose object holds it, or `None` for the material itself.
    pub extension: Option<&'static str>,
    /// The keys that lead to it from that object, joined by `/`.
    pub path: &'static str,
    /// The default value. Its length is the factor's number of components.
    pub default: &'static [f32],
    /// The minimum and the maximum of each component.
    pub range: [f32; 2],
}

/// The description of a [`Slot`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SlotInfo {
    /// A short name in snake case.
    pub name: &'static str,
    /// The glTF extension whose object holds it, or `None` for the material itself.
    pub extension: Option<&'static str>,
    /// The keys that lead to it from that object, joined by `/`.
    pub path: &'static str,
    /// Whether the red, green and blue channels are sRGB-encoded.
    pub srgb: bool,
    /// The channels that are read, out of `rgba`.
    pub channels: &'static str,
}

macro_rules! table {
    ($(#[$doc:meta])* $table:ident, $info:ident { $first:ident, $second:ident }:
        $($row:ident $name:literal $extension:ident $path:literal $a:expr, $b:expr;)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum $table {
            $(#[doc = concat!("glTF's `", $path, "`.")] $row,)*
        }

        impl $table {
            /// Every variant, in order: `ALL[x as usize] == x`.
            pub const ALL: &'static [Self] = &[$(Self::$row),*];

            /// This variant's row of the table.
            pub const fn info(self) -> &'static $info {
                match self {
                    $(Self::$row => &$info { name: $name, extension: $extension, path: $path, $first: $a, $second: $b },)*
                }
            }
        }
    };
}

const CORE: Option<&str> = None;
const ANISOTROPY: Option<&str> = Some("KHR_materials_anisotropy");
const CLEARCOAT: Option<&str> = Some("KHR_materials_clearcoat");
const DIFFUSE_TRANSMISSION: Option<&str> = Some("KHR_materials_diffuse_transmission");
const DISPERSION: Option<&str> = Some("KHR_materials_dispersion");
const EMISSIVE_STRENGTH: Option<&str> = Some("KHR_materials_emissive_strength");
const GLOSSINESS: Option<&str> = Some("KHR_materials_pbrSpecularGlossiness");
const IOR: Option<&str> = Some("KHR_materials_ior");
const IRIDESCENCE: Option<&str> = Some("KHR_materials_iridescence");
const SHEEN: Option<&str> = Some("KHR_materials_sheen");
const SPECULAR: Option<&str> = Some("KHR_materials_specular");
const TRANSMISSION: Option<&str> = Some("KHR_materials_transmission");
const VOLUME: Option<&str> = Some("KHR_materials_volume");

const UNIT: [f32; 2] = [0.0, 1.0];
const POSITIVE: [f32; 2] = [0.0, f32::MAX];
const ANY: [f32; 2] = [f32::MIN, f32::MAX];

table! {
    /// A scalar or colour parameter of a [`Material`](crate::Material). Colours are linear.
    Factor, FactorInfo { default, range }:
    BaseColor "base_color" CORE "pbrMetallicRoughness/baseColorFactor" &[1.0; 4], UNIT;
    Metallic "metallic" CORE "pbrMetallicRoughness/metallicFactor" &[1.0], UNIT;
    Roughness "roughness" CORE "pbrMetallicRoughness/roughnessFactor" &[1.0], UNIT;
    Emissive "emissive" CORE "emissiveFactor" &[0.0; 3], UNIT;
    AlphaCutoff "alpha_cutoff" CORE "alphaCutoff" &[0.5], POSITIVE;
    NormalScale "normal_scale" CORE "normalTexture/scale" &[1.0], ANY;
    OcclusionStrength "occlusion_strength" CORE "occlusionTexture/strength" &[1.0], UNIT;
    EmissiveStrength "emissive_strength" EMISSIVE_STRENGTH "emissiveStrength" &[1.0], POSITIVE;
    Ior "ior" IOR "ior" &[1.5], POSITIVE;
    Specular "specular" SPECULAR "specularFactor" &[1.0], UNIT;
    SpecularColor "specular_color" SPECULAR "specularColorFactor" &[1.0; 3], POSITIVE;
    Clearcoat "clearcoat" CLEARCOAT "clearcoatFactor" &[0.0], UNIT;
    ClearcoatRoughness "clearcoat_roughness" CLEARCOAT "clearcoatRoughnessFactor" &[0.0], UNIT;
    ClearcoatNormalScale "clearcoat_normal_scale" CLEARCOAT "clearcoatNormalTexture/scale" &[1.0], ANY;
    SheenColor "sheen_color" SHEEN "sheenColorFactor" &[0.0; 3], UNIT;
    SheenRoughness "sheen_roughness" SHEEN "sheenRoughnessFactor" &[0.0], UNIT;
    Transmission "transmission" TRANSMISSION "transmissionFactor" &[0.0], UNIT;
    Thickness "thickness" VOLUME "thicknessFactor" &[0.0], POSITIVE;
    AttenuationDistance "attenuation_distance" VOLUME "attenuationDistance" &[f32::MAX], [f32::MIN_POSITIVE, f32::MAX];
    AttenuationColor "attenuation_color" VOLUME "attenuationColor" &[1.0; 3], UNIT;
    Dispersion "dispersion" DISPERSION "dispersion" &[0.0], POSITIVE;
    Iridescence "iridescence" IRIDESCENCE "iridescenceFactor" &[0.0], UNIT;
    IridescenceIor "iridescence_ior" IRIDESCENCE "iridescenceIor" &[1.3], [1.0, f32::MAX];
    IridescenceThinnest "iridescence_thinnest" IRIDESCENCE "iridescenceThicknessMinimum" &[100.0], POSITIVE;
    IridescenceThickest "iridescence_thickest" IRIDESCENCE "iridescenceThicknessMaximum" &[400.0], POSITIVE;
    Anisotropy "anisotropy" ANISOTROPY "anisotropyStrength" &[0.0], UNIT;
    AnisotropyRotation "anisotropy_rotation" ANISOTROPY "anisotropyRotation" &[0.0], ANY;
    DiffuseTransmission "diffuse_transmission" DIFFUSE_TRANSMISSION "diffuseTransmissionFactor" &[0.0], UNIT;
    DiffuseTransmissionColor "diffuse_transmission_color" DIFFUSE_TRANSMISSION "diffuseTransmissionColorFactor"
        &[1.0; 3], UNIT;
    GlossyDiffuse "glossy_diffuse" GLOSSINESS "diffuseFactor" &[1.0; 4], UNIT;
    GlossySpecular "glossy_specular" GLOSSINESS "specularFactor" &[1.0; 3], UNIT;
    Glossiness "glossiness" GLOSSINESS "glossinessFactor" &[1.0], UNIT;
}

table! {
    /// A texture slot of a [`Material`](crate::Material).
    Slot, SlotInfo { srgb, channels }:
    BaseColor "base_color" CORE "pbrMetallicRoughness/baseColorTexture" true, "rgba";
    MetallicRoughness "metallic_roughness" CORE "pbrMetallicRoughness/metallicRoughnessTexture" false, "gb";
    Normal "normal" CORE "normalTexture" false, "rgb";
    Occlusion "occlusion" CORE "occlusionTexture" false, "r";
    Emissive "emissive" CORE "emissiveTexture" true, "rgb";
    Specular "specular" SPECULAR "specularTexture" false, "a";
    SpecularColor "specular_color" SPECULAR "specularColorTexture" true, "rgb";
    Clearcoat "clearcoat" CLEARCOAT "clearcoatTexture" false, "r";
    ClearcoatRoughness "clearcoat_roughness" CLEARCOAT "clearcoatRoughnessTexture" false, "g";
    ClearcoatNormal "clearcoat_normal" CLEARCOAT "clearcoatNormalTexture" false, "rgb";
    SheenColor "sheen_color" SHEEN "sheenColorTexture" true, "rgb";
    SheenRoughness "sheen_roughness" SHEEN "sheenRoughnessTexture" false, "a";
    Transmission "transmission" TRANSMISSION "transmissionTexture" false, "r";
    Thickness "thickness" VOLUME "thicknessTexture" false, "g";
    Iridescence "iridescence" IRIDESCENCE "iridescenceTexture" false, "r";
    IridescenceThickness "iridescence_thickness" IRIDESCENCE "iridescenceThicknessTexture" false, "g";
    Anisotropy "anisotropy" ANISOTROPY "anisotropyTexture" false, "rgb";
    DiffuseTransmission "diffuse_transmission" DIFFUSE_TRANSMISSION "diffuseTransmissionTexture" false, "a";
    DiffuseTransmissionColor "diffuse_transmission_color" DIFFUSE_TRANSMISSION "diffuseTransmissionColorTexture"
        true, "rgb";
    GlossyDiffuse "glossy_diffuse" GLOSSINESS "diffuseTexture" true, "rgba";
    SpecularGlossiness "specular_glossiness" GLOSSINESS "specularGlossinessTexture" true, "rgba";
}
