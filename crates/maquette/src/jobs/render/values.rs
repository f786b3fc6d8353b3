//! The values of the render options, with their text forms.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use maquette_render::Backend;
use maquette_scene::Error;
use maquette_scene::view::{Background, Show, ToneMap};

use crate::jobs::settings::{OptionValue, Word, invalid, named};

/// The file format of a picture or a movie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PictureFormat {
    /// PNG, with no alpha channel if the whole picture is opaque.
    Png,
    /// JPEG, which cannot be transparent.
    Jpeg,
    /// Lossless WebP.
    Webp,
    /// A looping GIF, with one palette for all frames.
    Gif,
    /// A looping animated PNG.
    Apng,
    /// A looping, lossless WebP. Its extension is also that of [`PictureFormat::Webp`], so it must be asked for.
    AnimatedWebp,
    /// OpenEXR: linear radiance that is not tone-mapped, with premultiplied alpha. It needs the feature `exr`.
    Exr,
    /// H.264 video, which the user's `ffmpeg` encodes. It cannot be transparent.
    Mp4,
    /// VP9 video with alpha, which the user's `ffmpeg` encodes.
    Webm,
}

named!(PictureFormat {
    Self::Png => "png", Self::Jpeg => "jpg" | "jpeg", Self::Webp => "webp", Self::Gif => "gif", Self::Apng => "apng",
    Self::AnimatedWebp => "animated-webp", Self::Exr => "exr", Self::Mp4 => "mp4", Self::Webm => "webm",
});

impl PictureFormat {
    /// The format that the extension of `path` names, in any letter case.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        Self::parse(path.as_ref().extension()?.to_str()?).ok().filter(|&format| format != Self::AnimatedWebp)
    }

    /// The extension of files in this format, without its dot.
    pub fn extension(self) -> String {
        if self == Self::AnimatedWebp { Self::Webp } else { self }.text()
    }

    /// `path` with this format's extension added, as in `chair.glb.png`.
    pub fn append_to(self, path: impl AsRef<Path>) -> PathBuf {
        path.as_ref().with_added_extension(self.extension())
    }

    /// Whether one file holds all frames.
    pub fn is_movie(self) -> bool {
        matches!(self, Self::Gif | Self::Apng | Self::AnimatedWebp) || self.is_video()
    }

    pub(crate) fn is_video(self) -> bool {
        matches!(self, Self::Mp4 | Self::Webm)
    }
}

/// What a [`Frame`](crate::Frame) can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Layer {
    /// The shaded picture.
    Color,
    /// Metres along the camera's axis.
    Depth,
    /// World-space normals.
    Normals,
    /// The unlit base colour.
    BaseColor,
    /// Where there is a surface.
    Mask,
    /// A number for each primitive of each node and instance.
    Ids,
    /// The perceptual roughness.
    Roughness,
    /// The metalness.
    Metalness,
    /// The emitted light.
    Emission,
    /// Normals in the camera's axes.
    CameraNormals,
    /// World-space positions.
    Position,
    /// How far each pixel's surface moves in the picture until the next frame.
    Flow,
}

named!(Layer {
    Self::Color => "color", Self::Depth => "depth", Self::Normals => "normals", Self::BaseColor => "base-color",
    Self::Mask => "mask", Self::Ids => "ids", Self::Roughness => "roughness", Self::Metalness => "metalness",
    Self::Emission => "emission", Self::CameraNormals => "camera-normals", Self::Position => "position",
    Self::Flow => "flow",
});

impl Layer {
    /// Every layer.
    pub const ALL: &'static [Self] = &[
        Self::Color,
        Self::Depth,
        Self::Normals,
        Self::BaseColor,
        Self::Mask,
        Self::Ids,
        Self::Roughness,
        Self::Metalness,
        Self::Emission,
        Self::CameraNormals,
        Self::Position,
        Self::Flow,
    ];

    /// Its name in options and in the names of files.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// Whether the properties pass gives it.
    pub(crate) fn is_property(self) -> bool {
        matches!(self, Self::Roughness | Self::Metalness | Self::Emission)
    }
}

/// How a dataset's files are arranged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// Numbered files beside the output, and one JSON file with the cameras.
    #[default]
    Files,
    /// A folder with nerfstudio's `transforms.json`.
    Nerfstudio,
    /// A folder with a COLMAP model in `sparse/0`.
    Colmap,
    /// A tar file with a WebDataset sample for each frame.
    WebDataset,
}

named!(Layout {
    Self::Files => "files", Self::Nerfstudio => "nerfstudio", Self::Colmap => "colmap", Self::WebDataset => "webdataset",
});

impl Layout {
    pub(crate) fn is_folder(self) -> bool {
        matches!(self, Self::Nerfstudio | Self::Colmap)
    }
}

/// The file format of the layers that hold numbers and not colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArrayFormat {
    /// NumPy's format, uncompressed.
    Npy,
    /// NumPy's compressed archive, with one array that has the layer's name. It loses nothing.
    Npz,
    /// Depth and ids as 16-bit PNGs, which round the depth, and the other layers as [`ArrayFormat::Npz`].
    Png,
}

named!(ArrayFormat { Self::Npy => "npy", Self::Npz => "npz", Self::Png => "png" });

/// The numbers from `low` to `high`, written as `-10..60`. One number alone is both ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// The least.
    pub low: f32,
    /// The greatest.
    pub high: f32,
}

impl Span {
    /// The number that lies `share` of the way from the low end to the high one.
    pub(crate) fn at(self, share: f64) -> f32 {
        self.low + (self.high - self.low) * share as f32
    }

    pub(crate) fn is_within(self, least: f32, most: f32) -> bool {
        least <= self.low && self.low <= self.high && self.high <= most
    }
}

impl OptionValue for Span {
    fn parse(text: &str) -> Result<Self, Error> {
        let (low, high) = text.split_once("..").or_else(|| text.split_once([',', ':'])).unwrap_or((text, text));
        let ends = low.trim().parse().ok().zip(high.trim().parse().ok());
        ends.map(|(low, high)| Self { low, high }).ok_or_else(|| invalid("expected a range, as in -10..60"))
    }

    fn text(&self) -> String {
        format!("{}..{}", self.low, self.high)
    }
}

/// A set of cameras around the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Views {
    /// This many, evenly spaced on a horizontal ring.
    Ring(u32),
    /// This many, evenly spread over a sphere.
    Sphere(u32),
    /// The six sides: +Z, +X, -Z, -X, +Y and -Y.
    Sides,
    /// This many in random directions. See [`RandomOptions`](crate::RandomOptions).
    Random(u32),
}

impl OptionValue for Views {
    fn parse(text: &str) -> Result<Self, Error> {
        match text.split_once(':').map(|(kind, count)| (kind, count.parse())) {
            Some(("ring", Ok(count))) => Ok(Self::Ring(count)),
            Some(("sphere", Ok(count))) => Ok(Self::Sphere(count)),
            Some(("random", Ok(count))) => Ok(Self::Random(count)),
            None if text == "sides" => Ok(Self::Sides),
            _ => Err(invalid("expected ring:N, sphere:N, random:N or sides")),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Ring(count) => format!("ring:{count}"),
            Self::Sphere(count) => format!("sphere:{count}"),
            Self::Random(count) => format!("random:{count}"),
            Self::Sides => "sides".to_owned(),
        }
    }
}

/// What a picture shows in place of the shaded model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Property {
    /// The joints and bones, inside a translucent model.
    Skeleton,
    /// One property of each surface.
    Surface(Show),
}

named!(Property {
    Self::Surface(Show::Wireframe) => "wireframe",
    Self::Skeleton => "skeleton",
    Self::Surface(Show::Normals) => "normals",
    Self::Surface(Show::Uvs) => "uvs",
    Self::Surface(Show::Weights) => "weights",
    Self::Surface(Show::BaseColor) => "base-color",
    Self::Surface(Show::Alpha) => "alpha",
    Self::Surface(Show::Metallic) => "metallic",
    Self::Surface(Show::Roughness) => "roughness",
    Self::Surface(Show::Occlusion) => "occlusion",
    Self::Surface(Show::Emissive) => "emissive",
});

impl Property {
    /// The value for [`View::show`](crate::View::show). The skeleton has none, since it is a figure of its own.
    pub fn show(self) -> Option<Show> {
        match self {
            Self::Skeleton => None,
            Self::Surface(show) => Some(show),
        }
    }
}

/// Where the environment light comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EnvironmentSource {
    /// The built-in studio.
    #[default]
    Studio,
    /// There is no environment light.
    None,
    /// An equirectangular panorama in a file.
    File(PathBuf),
}

impl EnvironmentSource {
    pub(crate) fn file(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

/// The words `studio` and `none` have those meanings, and anything else is a file.
impl From<&OsStr> for EnvironmentSource {
    fn from(word: &OsStr) -> Self {
        match word.to_str() {
            Some("studio") => Self::Studio,
            Some("none") => Self::None,
            _ => Self::File(word.into()),
        }
    }
}

impl Word for EnvironmentSource {
    fn from_word(word: &OsStr) -> Result<Self, Error> {
        Ok(word.into())
    }

    fn word(&self) -> OsString {
        match self {
            Self::Studio => "studio".into(),
            Self::None => "none".into(),
            Self::File(path) if Self::from(path.as_os_str()) == *self => path.into(),
            Self::File(path) => Path::new(".").join(path).into(),
        }
    }
}

named!(ToneMap { Self::Neutral => "neutral", Self::Aces => "aces", Self::None => "none" });
named!(Backend { Self::Vulkan => "vulkan", Self::Gl => "gl", Self::Dx12 => "dx12", Self::Metal => "metal" });

impl OptionValue for Background {
    fn parse(text: &str) -> Result<Self, Error> {
        let digits = text.strip_prefix('#').unwrap_or(text);
        match u32::from_str_radix(digits, 16).map(u32::to_be_bytes) {
            _ if text == "transparent" => Ok(Self::Transparent),
            _ if text == "environment" => Ok(Self::Environment),
            Ok([_, color @ ..]) if digits.len() == 6 && !digits.starts_with('+') => Ok(Self::Color(color)),
            _ => Err(invalid("expected six hexadecimal digits, as in 808080, transparent or environment")),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Color([r, g, b]) => format!("{r:02x}{g:02x}{b:02x}"),
            Self::Environment => "environment".to_owned(),
            _ => "transparent".to_owned(),
        }
    }
}

/// A size, as `1280x720`, or one number for a square.
impl OptionValue for [u32; 2] {
    fn parse(text: &str) -> Result<Self, Error> {
        let (width, height) = text.split_once(['x', 'X']).unwrap_or((text, text));
        let size = width.parse().ok().zip(height.parse().ok());
        size.map(Into::into).ok_or_else(|| invalid("expected a width and a height, as in 1280x720"))
    }

    fn text(&self) -> String {
        format!("{}x{}", self[0], self[1])
    }
}

/// A point or a direction, as `1,0.5,-2`.
impl OptionValue for [f64; 3] {
    fn parse(text: &str) -> Result<Self, Error> {
        let finite = |number: &str| number.trim().parse().ok().filter(|number: &f64| number.is_finite());
        let numbers: Option<Vec<f64>> = text.split(',').map(finite).collect();
        numbers.and_then(|all| all.try_into().ok()).ok_or_else(|| invalid("expected three numbers, as in 1,0.5,-2"))
    }

    fn text(&self) -> String {
        self.map(|number| number.to_string()).join(",")
    }
}
