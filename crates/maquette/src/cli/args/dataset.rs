//! The options of `render` that make a dataset: its cameras, its light, its layers and its files.

use std::path::PathBuf;

use maquette::{ArrayFormat, Layer, Layout, RenderOptions, Span, Views};

use super::value::{named, parsed};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Datasets")]
#[group(skip)]
pub struct DatasetArgs {
    /// Draw several numbered views: on a ring, spread over a sphere, at random, or from the six sides. With --animate,
    /// each sees every frame
    #[arg(long, value_name = "ring:N|sphere:N|random:N|sides", value_parser = parsed::<Views>)]
    #[arg(conflicts_with_all = ["eye", "camera", "turntable"])]
    views: Option<Views>,
    /// Take the views from a dataset's JSON or from a transforms.json
    #[arg(long, value_name = "FILE", conflicts_with_all = ["views", "eye", "camera", "turntable", "from", "fov"])]
    cameras: Option<PathBuf>,
    /// What to write for each view. OUT.json gets the cameras and the names of the ids
    #[arg(long, value_name = "LAYER,...", value_delimiter = ',', value_parser = named::<Layer>())]
    layers: Vec<Layer>,
    /// Add each joint's position in the world and in the picture to each view
    #[arg(long)]
    joints: bool,
    /// Also write this many samples of the surface, with normals and colours
    #[arg(long, value_name = "N")]
    points: Option<u32>,
    /// How the files are arranged. For one model, OUT is then a folder, or a .tar
    #[arg(long, default_value = "files", value_parser = named::<Layout>())]
    layout: Layout,
    /// The format of depth, ids and other arrays; npz loses nothing, and png is smallest [default: npy, or npz for
    /// colmap and webdataset]
    #[arg(long, value_name = "FORMAT", value_parser = named::<ArrayFormat>())]
    arrays: Option<ArrayFormat>,

    /// With the model's name, this decides all that is random
    #[arg(long, value_name = "N", default_value = "0", help_heading = "Chance")]
    seed: u32,
    /// The name that one model's random choices depend on [default: its file's name]
    #[arg(long, help_heading = "Chance")]
    name: Option<String>,
    /// The degrees above the horizon of random views or of a sphere [default: -10..60 for random views]
    #[arg(long, value_name = "LOW..HIGH", value_parser = parsed::<Span>, allow_hyphen_values = true, help_heading = "Chance")]
    elevation: Option<Span>,
    /// The degrees around the model of random views, from its front [default: 0..360]
    #[arg(long, value_name = "LOW..HIGH", value_parser = parsed::<Span>, allow_hyphen_values = true, help_heading = "Chance")]
    azimuth: Option<Span>,
    /// Each view's distance, where 1 just holds the model from any side
    #[arg(long, value_name = "LOW..HIGH", value_parser = parsed::<Span>, help_heading = "Chance")]
    distance: Option<Span>,
    /// Each view's vertical field of view in degrees
    #[arg(long, value_name = "LOW..HIGH", value_parser = parsed::<Span>, help_heading = "Chance")]
    fov_range: Option<Span>,
    /// Aim each view up to this share of the model's radius off its centre
    #[arg(long, value_name = "SHARE", help_heading = "Chance")]
    jitter: Option<f32>,
    /// Choose the environment from this folder of panoramas, or from these files. It may be repeated
    #[arg(long, value_name = "FOLDER|FILE", help_heading = "Chance")]
    environments: Vec<PathBuf>,
    /// Turn the environment by a random angle
    #[arg(long, help_heading = "Chance")]
    random_turn: bool,
    /// Add a sun from a random direction, with this many lux; that of --sun has 3.14
    #[arg(long, value_name = "LOW..HIGH", value_parser = parsed::<Span>, help_heading = "Chance")]
    random_sun: Option<Span>,
    /// Choose the light again for each view [default: once for each model]
    #[arg(long, help_heading = "Chance")]
    light_per_view: bool,
}

impl DatasetArgs {
    pub fn apply(&self, options: &mut RenderOptions) {
        let (args, random) = (self.clone(), &mut options.random);
        (random.seed, random.name, random.jitter) = (args.seed, args.name, args.jitter.unwrap_or(0.0));
        (random.elevation, random.azimuth, random.distance) = (args.elevation, args.azimuth, args.distance);
        (random.fov_range, random.environments, random.random_turn) =
            (args.fov_range, args.environments, args.random_turn);
        (random.random_sun, random.light_per_view) = (args.random_sun, args.light_per_view);
        (options.views, options.cameras, options.layers) = (args.views, args.cameras, args.layers);
        (options.joints, options.points) = (args.joints, args.points.unwrap_or(0));
        (options.layout, options.arrays) = (args.layout, args.arrays);
    }
}
