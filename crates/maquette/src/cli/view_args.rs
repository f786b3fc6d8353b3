//! The options that every drawing command has: the camera, the light and the adapter.

use std::f32::consts::PI;
use std::path::PathBuf;

use clap::ValueEnum;
use maquette::{Backend, Background, Environment, Error, GpuOptions, Show, ToneMap, View, load_environment};

#[derive(clap::Args, Clone)]
#[group(skip)]
pub struct ViewArgs {
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", default_value = "640x640", value_parser = size, help_heading = "Picture")]
    pub size: [u32; 2],
    /// Anti-aliasing samples a pixel
    #[arg(long, value_name = "1|4", default_value = "4", value_parser = samples, help_heading = "Picture")]
    samples: u32,
    /// An exact sRGB colour, or nothing
    #[arg(long, value_name = "RRGGBB|transparent", default_value = "ffffff", value_parser = background, help_heading = "Picture")]
    pub background: Background,
    /// How light is fitted to the display; neutral is Khronos PBR Neutral
    #[arg(long, value_name = "CURVE", default_value = "neutral", help_heading = "Picture")]
    tonemap: Curve,
    /// Multiplies all light
    #[arg(long, value_name = "FACTOR", default_value = "1", value_parser = positive, help_heading = "Picture")]
    exposure: f32,
    /// Show one property of each surface in place of its shading
    #[arg(long, value_name = "PROPERTY", help_heading = "Picture")]
    pub show: Option<Property>,

    /// Put a perspective camera here, with +Y up [default: frame the model]
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true, help_heading = "Camera")]
    pub eye: Option<[f64; 3]>,
    /// What it looks at [default: the middle of the model]
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true, requires = "eye", help_heading = "Camera")]
    pub target: Option<[f64; 3]>,
    /// The vertical field of view [default: 30]
    #[arg(long, value_name = "DEGREES", value_parser = angle, help_heading = "Camera")]
    pub fov: Option<f32>,
    /// Frame the model from this direction
    #[arg(long, value_name = "X,Y,Z", value_parser = direction, allow_hyphen_values = true, conflicts_with = "eye", help_heading = "Camera")]
    pub from: Option<[f32; 3]>,
    /// Frame the model with no perspective
    #[arg(long, conflicts_with_all = ["eye", "fov"], help_heading = "Camera")]
    pub orthographic: bool,
    /// Look through a camera of the file
    #[arg(long, value_name = "INDEX|NAME", conflicts_with_all = ["eye", "fov", "from", "orthographic"], help_heading = "Camera")]
    pub camera: Option<String>,

    /// Light from all around: an equirectangular panorama, the built-in studio, or none
    #[arg(long, value_name = "FILE.hdr|studio|none", default_value = "studio", help_heading = "Light")]
    environment: PathBuf,
    /// Add a white directional light that travels along this vector
    #[arg(long, value_name = "X,Y,Z", value_parser = direction, allow_hyphen_values = true, help_heading = "Light")]
    sun: Option<[f32; 3]>,
    /// Whether the sun and the model's lights cast shadows
    #[arg(long, default_value = "on", help_heading = "Light")]
    shadows: Switch,
    /// Stand the model on an unseen ground that catches its shadow
    #[arg(long, help_heading = "Light")]
    pub ground: bool,

    /// Draw this scene of the file
    #[arg(long, value_name = "INDEX|NAME", help_heading = "Model")]
    pub scene: Option<String>,
    /// Draw with this choice of materials
    #[arg(long, value_name = "INDEX|NAME", help_heading = "Model")]
    pub variant: Option<String>,
    /// Turn the model so that this axis of it points up
    #[arg(long, value_name = "AXIS", default_value = "y", allow_hyphen_values = true, help_heading = "Model")]
    pub up: Axis,
    /// Move and scale the whole model so that it fits from -0.5 to 0.5
    #[arg(long, help_heading = "Model")]
    pub unit_box: bool,

    #[command(flatten)]
    pub gpu: GpuArgs,
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Adapter")]
#[group(skip)]
pub struct GpuArgs {
    /// The graphics API [default: the best adapter's, a GPU before a software rasteriser]
    #[arg(long, value_name = "API")]
    backend: Option<Api>,
    /// The adapter, by its index or a part of its name
    #[arg(long, value_name = "INDEX|NAME")]
    adapter: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Api {
    Vulkan,
    Gl,
    Dx12,
    Metal,
}

#[derive(Clone, Copy, ValueEnum)]
enum Curve {
    Neutral,
    Aces,
    None,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Switch {
    On,
    Off,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Axis {
    X,
    Y,
    Z,
    #[value(name = "-x")]
    MinusX,
    #[value(name = "-y")]
    MinusY,
    #[value(name = "-z")]
    MinusZ,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Property {
    Wireframe,
    Skeleton,
    Normals,
    Uvs,
    Weights,
    BaseColor,
    Alpha,
    Metallic,
    Roughness,
    Occlusion,
    Emissive,
}

impl Property {
    /// `None` for the skeleton, which is a figure of its own and not a way to shade.
    pub fn show(self) -> Option<Show> {
        Some(match self {
            Self::Skeleton => return None,
            Self::Wireframe => Show::Wireframe,
            Self::Normals => Show::Normals,
            Self::Uvs => Show::Uvs,
            Self::Weights => Show::Weights,
            Self::BaseColor => Show::BaseColor,
            Self::Alpha => Show::Alpha,
            Self::Metallic => Show::Metallic,
            Self::Roughness => Show::Roughness,
            Self::Occlusion => Show::Occlusion,
            Self::Emissive => Show::Emissive,
        })
    }
}

impl GpuArgs {
    pub fn options(&self, quick_start: bool) -> GpuOptions {
        let mut options = GpuOptions::default();
        options.backend = self.backend.map(|api| match api {
            Api::Vulkan => Backend::Vulkan,
            Api::Gl => Backend::Gl,
            Api::Dx12 => Backend::Dx12,
            Api::Metal => Backend::Metal,
        });
        (options.adapter, options.quick_start) = (self.adapter.clone(), quick_start);
        options
    }
}

impl ViewArgs {
    pub fn aspect(&self) -> f32 {
        self.size[0] as f32 / self.size[1] as f32
    }

    /// Everything but the viewpoint, which depends on the model.
    pub fn view(&self) -> Result<View, Error> {
        let mut view = View::without_light(self.size[0], self.size[1]);
        view.environment = self.environment()?;
        (view.samples, view.background, view.exposure) = (self.samples, self.background, self.exposure);
        (view.shadows, view.ground, view.show) =
            (self.shadows == Switch::On, self.ground, self.show.and_then(Property::show));
        view.tone_map = match self.tonemap {
            Curve::Neutral => ToneMap::Neutral,
            Curve::Aces => ToneMap::Aces,
            Curve::None => ToneMap::None,
        };
        Ok(self.sun.into_iter().fold(view, |view, direction| view.with_sun(direction, PI)))
    }

    fn environment(&self) -> Result<Option<Environment>, Error> {
        match self.environment.to_str() {
            Some("none") => Ok(None),
            Some("studio") => Ok(Some(Environment::studio())),
            _ => load_environment(&self.environment).map(Some),
        }
    }
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |side: &str| side.parse().ok().filter(|side| (1..=65535).contains(side));
    let (width, height) = text.split_once(['x', 'X']).unwrap_or((text, text));
    side(width).zip(side(height)).map(Into::into).ok_or("expected a width and a height from 1 to 65535, as in 1280x720")
}

fn samples(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|count| matches!(count, 1 | 4)).ok_or("expected 1 or 4")
}

fn background(text: &str) -> Result<Background, &'static str> {
    let digits = text.strip_prefix('#').unwrap_or(text);
    match u32::from_str_radix(digits, 16).map(u32::to_be_bytes) {
        _ if text == "transparent" => Ok(Background::Transparent),
        Ok([_, color @ ..]) if digits.len() == 6 && !digits.starts_with('+') => Ok(Background::Color(color)),
        _ => Err("expected six hexadecimal digits, as in 808080, or transparent"),
    }
}

pub fn positive(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|number: &f32| number.is_finite() && *number > 0.0).ok_or("expected a number above 0")
}

fn angle(text: &str) -> Result<f32, &'static str> {
    positive(text).ok().filter(|&degrees| degrees < 180.0).map(f32::to_radians).ok_or("expected above 0 and below 180")
}

fn vector(text: &str) -> Result<[f64; 3], &'static str> {
    let numbers = text.split(',').map(|number| number.trim().parse().ok().filter(|number: &f64| number.abs() < 1e30));
    let numbers = numbers.collect::<Option<Vec<f64>>>().and_then(|numbers| numbers.try_into().ok());
    numbers.ok_or("expected three numbers, as in 1,0.5,-2")
}

fn direction(text: &str) -> Result<[f32; 3], &'static str> {
    let unit = glam::DVec3::from(vector(text)?).try_normalize();
    unit.map(|unit| unit.as_vec3().into()).ok_or("a direction cannot be zero")
}
