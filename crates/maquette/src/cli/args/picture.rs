//! The options that every drawing command has: the picture, the camera, the light and the adapter.

use std::ffi::OsString;

use maquette::{Axis, Backend, Background, Error, GpuOptions, OptionValue, Property, RenderOptions, ToneMap};

use super::load::LoadArgs;
use super::pose::PoseArgs;
use super::trace::TraceArgs;
use super::value::{named, parsed};

#[derive(clap::Args, Clone)]
#[group(skip)]
pub struct PictureArgs {
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", default_value = "640x640", value_parser = parsed::<[u32; 2]>, help_heading = "Picture")]
    size: [u32; 2],
    /// The anti-aliasing samples for each pixel
    #[arg(long, value_name = "1|4", default_value = "4", help_heading = "Picture")]
    samples: u32,
    /// Draw this many times as wide and high, and average the pixels; for thin chrome and wires
    #[arg(long, value_name = "1..8", default_value = "1", help_heading = "Picture")]
    supersample: u32,
    /// An exact sRGB colour, transparent, or the environment
    #[arg(long, value_name = "RRGGBB|transparent|environment", default_value = "ffffff", value_parser = parsed::<Background>, help_heading = "Picture")]
    background: Background,
    /// The tone mapping curve; neutral is Khronos PBR Neutral
    #[arg(long, value_name = "CURVE", default_value = "neutral", value_parser = named::<ToneMap>(), help_heading = "Picture")]
    tonemap: ToneMap,
    /// Multiply all light by this factor [default: 1, or metered if the file's lights would burn out the picture]
    #[arg(long, value_name = "FACTOR", help_heading = "Picture")]
    exposure: Option<f32>,
    /// Show the skeleton, or one property of each surface, in place of the shading
    #[arg(long, value_name = "PROPERTY", value_parser = named::<Property>(), help_heading = "Picture")]
    show: Option<Property>,

    /// Put a perspective camera here, with +Y up [default: frame the model]
    #[arg(long, value_name = "X,Y,Z", value_parser = parsed::<[f64; 3]>, allow_hyphen_values = true, help_heading = "Camera")]
    eye: Option<[f64; 3]>,
    /// The point that the camera looks at [default: the centre of the model]
    #[arg(long, value_name = "X,Y,Z", value_parser = parsed::<[f64; 3]>, allow_hyphen_values = true, requires = "eye", help_heading = "Camera")]
    target: Option<[f64; 3]>,
    /// The vertical field of view [default: 30]
    #[arg(long, value_name = "DEGREES", help_heading = "Camera")]
    fov: Option<f32>,
    /// Frame the model from this direction. Of several views, this is the first
    #[arg(long, value_name = "X,Y,Z", value_parser = parsed::<[f64; 3]>, allow_hyphen_values = true, conflicts_with = "eye", help_heading = "Camera")]
    from: Option<[f64; 3]>,
    /// Leave this much of the picture free on each side of the framed model [default: 4.5]
    #[arg(long, value_name = "PERCENT", conflicts_with_all = ["eye", "camera"], help_heading = "Camera")]
    margin: Option<f32>,
    /// Frame the model with an orthographic camera
    #[arg(long, conflicts_with_all = ["eye", "fov"], help_heading = "Camera")]
    orthographic: bool,
    /// Look through a camera of the file
    #[arg(long, value_name = "INDEX|NAME", conflicts_with_all = ["eye", "fov", "from", "orthographic"], help_heading = "Camera")]
    camera: Option<String>,

    /// The environment light: an equirectangular panorama, the built-in studio, or none
    #[arg(long, value_name = "FILE.hdr|FILE.exr|studio|none", default_value = "studio", help_heading = "Light")]
    environment: OsString,
    /// Turn the environment about the vertical axis
    #[arg(long, value_name = "DEGREES", default_value = "0", allow_hyphen_values = true, help_heading = "Light")]
    environment_rotation: f32,
    /// Turn the file's own lights on or off, or multiply them by a factor [default: on, and metered]
    #[arg(long, value_name = "on|off|FACTOR", value_parser = light_factor, help_heading = "Light")]
    lights: Option<f32>,
    /// Add a white directional light that travels along this vector
    #[arg(long, value_name = "X,Y,Z", value_parser = parsed::<[f64; 3]>, allow_hyphen_values = true, help_heading = "Light")]
    sun: Option<[f64; 3]>,
    /// Whether lights cast shadows, and the environment is occluded
    #[arg(long, default_value = "on", value_parser = named::<bool>(), action = clap::ArgAction::Set, help_heading = "Light")]
    shadows: bool,
    /// Stand the model on an invisible ground that catches its shadow
    #[arg(long, help_heading = "Light")]
    ground: bool,

    /// Draw this scene of the file
    #[arg(long, value_name = "INDEX|NAME", help_heading = "Model")]
    scene: Option<String>,
    /// Draw this material variant; render also takes all
    #[arg(long, value_name = "INDEX|NAME", help_heading = "Model")]
    variant: Option<String>,
    /// Hide the nodes or meshes with this name, in which * and ? are wildcards. It may be repeated
    #[arg(long, value_name = "PATTERN", help_heading = "Model")]
    hide: Vec<String>,
    /// Turn the model so that this axis of it points up
    #[arg(long, value_name = "AXIS", default_value = "y", value_parser = named::<Axis>(), allow_hyphen_values = true, help_heading = "Model")]
    up: Axis,
    /// Move and scale the model so that it fits from -0.5 to 0.5 in every frame
    #[arg(long, help_heading = "Model")]
    unit_box: bool,

    #[command(flatten)]
    pub trace: TraceArgs,
    #[command(flatten)]
    gpu: GpuArgs,
    #[command(flatten)]
    pub pose: PoseArgs,
    #[command(flatten)]
    pub load: LoadArgs,
}

fn light_factor(text: &str) -> Result<f32, &'static str> {
    bool::parse(text).map(f32::from).or_else(|_| f32::parse(text)).map_err(|_| "expected on, off or a number")
}

impl PictureArgs {
    pub fn options(&self) -> Result<RenderOptions, Error> {
        let (mut options, args) = (RenderOptions::default(), self.clone());
        (options.size, options.samples, options.background) = (args.size, args.samples, args.background);
        (options.tone_map, options.exposure, options.show) = (args.tonemap, args.exposure, args.show);
        (options.eye, options.target, options.fov, options.from) = (args.eye, args.target, args.fov, args.from);
        (options.orthographic, options.camera) = (args.orthographic, args.camera);
        (options.environment, options.sun) = (args.environment.as_os_str().into(), args.sun);
        (options.supersample, options.margin, options.lights, options.hide) =
            (args.supersample, args.margin, args.lights, args.hide);
        options.environment_rotation = args.environment_rotation;
        (options.shadows, options.ground) = (args.shadows, args.ground);
        (options.scene, options.variant, options.up, options.unit_box) =
            (args.scene, args.variant, args.up, args.unit_box);
        (options.pose, options.load, options.gpu) = (args.pose.options(), args.load.options()?, args.gpu.options());
        (options.trace, options.tracing) = (args.trace.trace, args.trace.options());
        options.validate().map(|()| options)
    }
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Adapter")]
#[group(skip)]
pub struct GpuArgs {
    /// The graphics API [default: that of the best adapter, a GPU before a software rasteriser]
    #[arg(long, value_name = "API", value_parser = named::<Backend>())]
    backend: Option<Backend>,
    /// The adapter, by its index, a part of its name, or its address as in pci:0000:3b:00.0
    #[arg(long, value_name = "INDEX|NAME")]
    adapter: Option<String>,
}

impl GpuArgs {
    pub fn options(&self) -> GpuOptions {
        let mut options = GpuOptions::default();
        (options.backend, options.adapter) = (self.backend, self.adapter.clone());
        options
    }
}
