//! The options of a conversion that make a model smaller at a loss.

use maquette_io::TextureFormat;
use maquette_scene::{Error, Reduction, Tolerance};

use crate::jobs::settings::{OptionValue, invalid, named, settings};

/// A set of options for one kind of destination. An option that is given beside it takes its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// The smallest download that still looks right on a desktop screen: Draco, WebP, and meshopt for the clips.
    Web,
    /// Coarser than [`Preset::Web`], with meshopt, which decodes fast, and KTX2 textures, which stay compressed in the GPU's memory.
    Mobile,
    /// For importing into a game engine: every name and node stays, and no extension is added.
    Engine,
}

named!(Preset { Self::Web => "web", Self::Mobile => "mobile", Self::Engine => "engine" });
named!(TextureFormat {
    Self::Webp => "webp", Self::Jpeg => "jpeg" | "jpg", Self::Ktx2 => "ktx2", Self::Etc1s => "etc1s", Self::Uastc => "uastc",
});

/// Millimetres, as `0.5` or `0.5mm`, or a share of the model's size, as `0.05%`.
impl OptionValue for Tolerance {
    fn parse(text: &str) -> Result<Self, Error> {
        let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| (0.0..1e9).contains(number));
        let parsed = match text.strip_suffix('%') {
            Some(percent) => number(percent).map(|percent| Self::Share((percent / 100.0) as f32)),
            None => number(text.to_lowercase().trim_end_matches("mm")).map(|mm| Self::Metres((mm / 1000.0) as f32)),
        };
        parsed.ok_or_else(|| invalid("expected millimetres, as in 0.5mm, or a share of the model's size, as in 0.05%"))
    }

    fn text(&self) -> String {
        let (factor, unit) = if matches!(self, Self::Share(_)) { (100.0, "%") } else { (1000.0, "mm") };
        format!("{}{unit}", (f64::from(self.amount()) * factor) as f32)
    }
}

/// A number that may end in K, M or G, for a thousand, a million or a billion, as in `2.5M`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amount(pub u64);

impl OptionValue for Amount {
    fn parse(text: &str) -> Result<Self, Error> {
        let lower = text.trim().to_lowercase();
        let bare = lower.strip_suffix('b').unwrap_or(&lower);
        let suffixed = [('k', 1e3), ('m', 1e6), ('g', 1e9)]
            .into_iter()
            .find_map(|(end, unit)| Some((bare.strip_suffix(end)?, unit)));
        let (digits, unit) = suffixed.unwrap_or((bare, 1.0));
        let number = digits.trim().parse::<f64>().ok().filter(|number| (0.0..1e18).contains(&(number * unit)));
        number
            .map(|number| Self((number * unit).round() as u64))
            .ok_or_else(|| invalid("expected a number, as in 800000, 800K or 2.5M"))
    }

    fn text(&self) -> String {
        self.0.to_string()
    }
}

/// The steps of a conversion that lose something. By default none is taken.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ShrinkOptions {
    /// Gives the other options their values, where they have none.
    pub preset: Option<Preset>,
    /// Finds, by drawing them, the best-looking result of at most this many bytes.
    pub max_bytes: Option<Amount>,
    /// Finds, by drawing them, the best-looking result that draws at most this many triangles.
    pub max_triangles: Option<Amount>,

    /// Removes the nodes whose own or whose mesh's name matches one of these patterns, with all below them.
    pub drop_nodes: Vec<String>,
    /// Removes all but the nodes that match one of these patterns, and those below them.
    pub keep_nodes: Vec<String>,
    /// See [`Reduction::simplify`]. Zero turns it off.
    pub simplify: Option<Tolerance>,
    /// Keeps at most this share of the triangles.
    pub simplify_ratio: Option<f32>,
    /// Adds this many levels of detail as `MSFT_lod`, each with half the triangles of the one before.
    pub lods: u32,
    /// Writes those levels as files of their own, such as `hero.lod1.glb`.
    pub lod_files: bool,
    /// See [`Reduction::join`].
    pub join: bool,
    /// See [`Reduction::instance`].
    pub instance: bool,
    /// See [`Reduction::keep_names`].
    pub keep_names: bool,
    /// See [`Reduction::drop_unused_attributes`].
    pub drop_unused_attributes: bool,
    /// See [`Reduction::position_error`]. Zero turns it off.
    pub position_error: Option<Tolerance>,
    /// See [`Writer::normal_bits`](crate::Writer::normal_bits). It also drops the normals of flat faces.
    pub normal_bits: Option<u32>,
    /// See [`Reduction::uv_bits`].
    pub uv_bits: Option<u32>,
    /// See [`Writer::draco`](crate::Writer::draco).
    pub draco: bool,
    /// See [`Reduction::clip_error`]. Zero turns it off.
    pub clip_error: Option<Tolerance>,
    /// See [`Writer::compact`](crate::Writer::compact).
    pub compact: bool,

    /// Encodes the textures anew.
    pub texture_format: Option<TextureFormat>,
    /// The encoder's quality, from 1 to 100. The default is 75.
    pub texture_quality: Option<u32>,
    /// Halves each texture while it has more texels than show when the model is this many pixels across.
    pub screen_size: Option<u32>,
    /// Replaces each texture that has one colour by a factor of its material.
    pub fold_textures: bool,
}

settings!(ShrinkOptions {
    preset: "preset",
    max_bytes: "max-bytes",
    max_triangles: "max-triangles",
    drop_nodes: "drop-node",
    keep_nodes: "keep-node",
    simplify: "simplify",
    simplify_ratio: "simplify-ratio",
    lods: "lods",
    lod_files: "lod-files",
    join: "join",
    instance: "instance",
    keep_names: "keep-names",
    drop_unused_attributes: "drop-unused-attributes",
    position_error: "position-error",
    normal_bits: "normal-bits",
    uv_bits: "uv-bits",
    draco: "draco",
    clip_error: "clip-error",
    compact: "compact",
    texture_format: "texture-format",
    texture_quality: "texture-quality",
    screen_size: "screen-size",
    fold_textures: "fold-textures",
});

impl ShrinkOptions {
    pub(crate) fn is_used(&self) -> bool {
        *self != Self::default()
    }

    pub(crate) fn encodes_textures(&self) -> bool {
        self.texture_format.is_some() || self.screen_size.is_some()
    }

    pub(crate) fn has_budget(&self) -> bool {
        self.max_bytes.is_some() || self.max_triangles.is_some()
    }

    /// The reduction of a model that draws `triangles`.
    pub(crate) fn reduction(&self, triangles: u64, meshopt: bool) -> Reduction {
        let (mut reduction, positive) = (Reduction::default(), |tolerance: &Tolerance| tolerance.amount() > 0.0);
        let by_ratio = self.simplify_ratio.map(|ratio| (f64::from(ratio) * triangles as f64) as u64);
        reduction.max_triangles = by_ratio.into_iter().chain(self.max_triangles.map(|most| most.0)).min();
        (reduction.simplify, reduction.clip_error) = (self.simplify.filter(positive), self.clip_error.filter(positive));
        (reduction.position_error, reduction.uv_bits) = (self.position_error.filter(positive), self.uv_bits);
        (reduction.join, reduction.instance, reduction.keep_names) = (self.join, self.instance, self.keep_names);
        (reduction.drop_unused_attributes, reduction.drop_flat_normals) =
            (self.drop_unused_attributes, self.normal_bits.is_some());
        reduction.short_rotations = meshopt && reduction.clip_error.is_some();
        reduction
    }
}
