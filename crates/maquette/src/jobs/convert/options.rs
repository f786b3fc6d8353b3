//! What a conversion changes, and what it writes.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use maquette_io::{FileFormat, Writer};
use maquette_scene::{Arrangement, Attribute, Component, Error, Format, Processing};

use super::clip_options::ClipOptions;
use super::shrink_options::ShrinkOptions;
use crate::jobs::axis::Axis;
use crate::jobs::load_options::LoadOptions;
use crate::jobs::pose_options::PoseOptions;
use crate::jobs::settings::{OptionValue, Word, invalid, named, refuse_any, settings};

/// The point of a model's bounding box that a conversion moves to the origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// Its centre.
    Center,
    /// The centre of its bottom face, so that the model stands on the ground.
    Base,
}

named!(Origin { Self::Center => "center" | "centre", Self::Base => "base" });

/// What a conversion changes. By default it changes nothing that the output format can hold.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ConvertOptions {
    /// The output format where no file name gives one. The default is GLB.
    pub format: Option<FileFormat>,

    /// Removes the glTF extensions that maquette does not know, which otherwise block every change below.
    pub drop_unknown_extensions: bool,
    /// Welds, reorders, shares what is equal and drops what is unused. Names and the picture stay the same.
    pub optimize: bool,
    /// Joins equal vertices.
    pub weld: bool,
    /// Writes triangle strips in place of lists.
    pub strips: bool,
    /// Spreads the vertex attributes over buffers anew.
    pub layout: Option<Arrangement>,
    /// Generates normals, which are smooth where faces meet at up to this many degrees.
    pub normals: Option<f32>,
    /// Adds MikkTSpace tangents where a normal map lacks them.
    pub tangents: bool,
    /// Turns specular-glossiness materials into metallic-roughness ones.
    pub metallic_roughness: bool,
    /// Keeps only this many joint weights a vertex, the largest.
    pub max_weights: Option<u32>,
    /// Adds the clips of these files, retargeted to the model's skeleton.
    pub animations: Vec<PathBuf>,
    /// If this is not empty, keeps only these clips, each by index or name.
    pub keep_clips: Vec<String>,
    /// Leaves out these clips, each by index or name.
    pub drop_clips: Vec<String>,
    /// How clips are retargeted, edited and written.
    pub clips: ClipOptions,
    /// Base colour textures to assign.
    pub textures: Vec<TextureAssignment>,

    /// Multiplies every length, as by 0.001 for a file in millimetres.
    pub scale: Option<f32>,
    /// The axis that points up in the model. For an STL it is an axis of the file, and replaces the assumed +Z.
    pub up: Option<Axis>,
    /// Moves this point of the model, in its rest pose, to the origin.
    pub origin: Option<Origin>,

    /// See [`Writer::quantize`].
    pub quantize: bool,
    /// See [`Writer::meshopt`].
    pub meshopt: bool,
    /// See [`Writer::max_texture_size`].
    pub max_texture_size: Option<u32>,
    /// See [`Writer::compress_textures`].
    pub compress_textures: bool,
    /// The steps that make the model smaller at a loss.
    pub shrink: ShrinkOptions,
    /// Lets the files of levels of detail and of single clips replace files that no earlier conversion wrote.
    pub overwrite: bool,

    /// The pose for a format that stores one pose, or the clip for one that stores one clip.
    pub pose: PoseOptions,
    /// How the model and the files of `animations` are read.
    pub load: LoadOptions,
}

settings!(ConvertOptions {
    format: "to", drop_unknown_extensions: "drop-unknown-extensions", optimize: "optimize", weld: "weld",
    strips: "strips", layout: "layout", normals: "normals", tangents: "tangents",
    metallic_roughness: "metallic-roughness", max_weights: "max-weights", animations: "animations",
    keep_clips: "keep-clip", drop_clips: "drop-clip", textures: "texture", quantize: "quantize", meshopt: "meshopt",
    max_texture_size: "max-texture-size", compress_textures: "compress-textures", scale: "scale", up: "up",
    origin: "origin", overwrite: "overwrite",
} and clips and shrink and pose and load);

pub(crate) fn format_of(path: &Path) -> Option<FileFormat> {
    FileFormat::from_extension(path.extension()?.to_str()?)
}

impl ConvertOptions {
    /// The format of the file `output`, unless the options contradict it.
    pub(crate) fn format_for(&self, output: &Path) -> Result<FileFormat, Error> {
        match (format_of(output), self.format) {
            (Some(named), asked) if asked.is_none_or(|asked| asked == named) => self.validate(named).map(|()| named),
            (Some(_), _) => {
                Err(invalid("a format is chosen only for a folder; a single output's extension picks its own"))
            }
            (None, _) => {
                let known: Vec<_> = FileFormat::ALL.iter().map(|format| format.extension()).collect();
                Err(invalid(format!("the output's name must end in one of .{}", known.join(", ."))))
            }
        }
    }

    /// Fails if a value is out of range, or if `format` would ignore an option.
    pub(crate) fn validate(&self, format: FileFormat) -> Result<(), Error> {
        let is_gltf = matches!(format, FileFormat::Glb | FileFormat::Gltf);
        self.pose.validate()?;
        self.clips.validate(format, !self.animations.is_empty(), self.shrink.lods > 0)?;
        self.validate_shrinking(format)?;
        refuse_any([
            (
                self.pose != PoseOptions::default() && format.holds_all_clips(),
                "a clip and a time are for a format that stores one pose; this one keeps every clip that is not dropped",
            ),
            (self.pose.time.is_some() && !format.holds_one_pose(), "a time is for a format that stores one pose"),
            (
                self.scale.is_some_and(|scale| !(scale.is_normal() && scale > 0.0)),
                "the scale must be a number above zero",
            ),
            (self.meshopt && !is_gltf, "meshopt compression is for .glb and .gltf"),
            (self.compress_textures && format != FileFormat::Cooked, "texture compression is for .maq"),
            (self.quantize && !is_gltf && format != FileFormat::Cooked, "quantising is for .glb, .gltf and .maq"),
            (
                self.normals.is_some_and(|angle| !(0.0..=180.0).contains(&angle)),
                "the crease angle must be from 0 to 180",
            ),
            (self.max_weights == Some(0), "a vertex must keep at least one weight"),
            (self.max_texture_size == Some(0), "a texture must keep at least one pixel"),
        ])
    }

    /// The steps that change geometry.
    pub(crate) fn geometry_processing(&self) -> Processing {
        let mut processing = if self.optimize { Processing::optimize() } else { Processing::default() };
        processing.weld |= self.weld;
        (processing.normals, processing.tangents) = (self.normals.map(f32::to_radians), self.tangents);
        (processing.strips, processing.arrangement) = (self.strips, self.layout.clone());
        processing.max_weights = self.max_weights.map(|most| most as usize);
        processing
    }

    pub(crate) fn writer(&self) -> Writer {
        let writer = Writer::new().quantize(self.quantize).meshopt(self.meshopt).limits(self.load.limits);
        let writer = self
            .shrink
            .normal_bits
            .into_iter()
            .fold(writer.draco(self.shrink.draco).compact(self.shrink.compact), Writer::normal_bits);
        self.max_texture_size
            .into_iter()
            .fold(writer.compress_textures(self.compress_textures), Writer::max_texture_size)
    }
}

/// Gives a material a base colour texture. Its text form is `MATERIAL=FILE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextureAssignment {
    /// The material's name, or `*` for every material.
    pub material: String,
    /// The image file.
    pub image: PathBuf,
}

impl TextureAssignment {
    /// Reads `MATERIAL=FILE`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let parts = text.split_once('=').filter(|(material, image)| !material.is_empty() && !image.is_empty());
        let assignment = parts.map(|(material, image)| Self { material: material.into(), image: image.into() });
        assignment.ok_or_else(|| invalid("expected MATERIAL=FILE"))
    }
}

impl Word for TextureAssignment {
    fn from_word(word: &OsStr) -> Result<Self, Error> {
        Self::parse(&word.to_string_lossy())
    }

    fn word(&self) -> OsString {
        format!("{}={}", self.material, self.image.display()).into()
    }
}

/// `interleaved`, `separate`, or buffers such as `position/normal:snorm8+texcoord_0:unorm16`.
impl OptionValue for Arrangement {
    fn parse(text: &str) -> Result<Self, Error> {
        match text {
            "interleaved" => Ok(Self::Interleaved),
            "separate" => Ok(Self::Separate),
            _ => {
                let buffer = |buffer: &str| buffer.split('+').map(attribute_and_format).collect();
                text.split('/').map(buffer).collect::<Result<_, _>>().map(Self::Grouped).map_err(invalid)
            }
        }
    }

    fn text(&self) -> String {
        let spelt = |(attribute, format): &(Attribute, Option<Format>)| match format {
            Some(format) if format.normalized => format!("{attribute}:{}", Format::normalized(format.component, 1)),
            Some(format) => format!("{attribute}:{}", Format::new(format.component, 1)),
            None => attribute.to_string(),
        };
        match self {
            Self::Grouped(buffers) => {
                let each = buffers.iter().map(|buffer| buffer.iter().map(spelt).collect::<Vec<_>>().join("+"));
                each.collect::<Vec<_>>().join("/")
            }
            Self::Separate => "separate".to_owned(),
            _ => "interleaved".to_owned(),
        }
    }
}

fn attribute_and_format(text: &str) -> Result<(Attribute, Option<Format>), String> {
    let (name, format) = text.split_once(':').map_or((text, None), |(name, format)| (name, Some(format)));
    let attribute = match Attribute::from_name(&name.to_uppercase()) {
        Attribute::Custom(_) if name.starts_with('_') => Attribute::Custom(name.into()),
        Attribute::Custom(_) => {
            return Err(format!(
                "there is no layout or attribute called \"{name}\"; expected interleaved, separate, or attributes \
                 such as position, normal, tangent, texcoord_0, color_0, joints_0 and weights_0"
            ));
        }
        known => known,
    };
    let Some(format) = format else { return Ok((attribute, None)) };
    let small = [Component::I8, Component::U8, Component::I16, Component::U16];
    let all = small.into_iter().flat_map(|component| [Format::normalized(component, 1), Format::new(component, 1)]);
    // What glTF allows, with KHR_mesh_quantization.
    let allowed = all.chain([Format::float(1)]).filter(|format| {
        let (signed, float) =
            (matches!(format.component, Component::I8 | Component::I16), format.component == Component::F32);
        match attribute {
            Attribute::Normal | Attribute::Tangent => float || (signed && format.normalized),
            Attribute::Color(_) | Attribute::Weights(_) => float || (!signed && format.normalized),
            Attribute::Joints(_) => !float && !signed && !format.normalized,
            _ => true,
        }
    });
    match allowed.clone().find(|known| known.to_string() == format) {
        Some(format) => Ok((attribute, Some(format))),
        None => {
            let names: Vec<_> = allowed.map(|format| format.to_string()).collect();
            Err(format!("{attribute} cannot be stored as \"{format}\"; expected one of {}", names.join(", ")))
        }
    }
}
