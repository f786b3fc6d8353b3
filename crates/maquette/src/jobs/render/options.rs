//! What a render job draws, and how.

use std::f32::consts::PI;
use std::path::{Path, PathBuf};

use glam::DVec3;
use maquette_render::GpuOptions;
use maquette_scene::Error;
use maquette_scene::view::{Background, Environment, Framing, ToneMap, TraceOptions, View};

use super::random_options::RandomOptions;
use super::values::{ArrayFormat, EnvironmentSource, Layer, Layout, PictureFormat, Property, Views};
use crate::jobs::axis::Axis;
use crate::jobs::load_options::LoadOptions;
use crate::jobs::pose_options::PoseOptions;
use crate::jobs::settings::{OptionValue, Setting, Settings, invalid, refuse_any, settings};
use crate::pictures::load_environment;

pub(crate) const MOST_FRAMES: u32 = 100_000;
const MOST_POINTS: u32 = 10_000_000;

/// What a render job draws. The default is one framed, studio-lit picture of the rest pose, 640 pixels square.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RenderOptions {
    /// The width and height in pixels, each from 1 to 65,535.
    pub size: [u32; 2],
    /// The anti-aliasing samples a pixel: 1 or 4.
    pub samples: u32,
    /// Draws this many times as wide and high, from 1 to 8, and averages the pixels. That steadies thin highlights.
    pub supersample: u32,
    /// The bits of each colour: 8, or 16, with which frames have [`Frame::linear`](crate::Frame::linear).
    pub bit_depth: u32,
    /// What is behind the model. The default is white.
    pub background: Background,
    /// How radiance is mapped to the display.
    pub tone_map: ToneMap,
    /// The factor that all light is multiplied by. Without it and `lights`, the job meters the file's lights.
    pub exposure: Option<f32>,
    /// Shows the skeleton or one surface property in place of the shading.
    pub show: Option<Property>,
    /// Path-traces the colour, which needs the feature `trace`.
    pub trace: bool,
    /// How the colour is traced. The seed is that of `random`.
    pub tracing: TraceOptions,

    /// The position of a perspective camera with +Y up. Without it, the camera frames the model.
    pub eye: Option<[f64; 3]>,
    /// What the camera at `eye` looks at. The default is the model's centre.
    pub target: Option<[f64; 3]>,
    /// The vertical field of view in degrees. The default is 30.
    pub fov: Option<f32>,
    /// The direction from which the model is framed, or of the first of several views.
    pub from: Option<[f64; 3]>,
    /// The percentage of the picture that framing leaves free on each side, below 50. The default is about 4.5.
    pub margin: Option<f32>,
    /// Frames the model with an orthographic camera.
    pub orthographic: bool,
    /// Looks through a camera of the file, chosen by index or name.
    pub camera: Option<String>,

    /// The environment light.
    pub environment: EnvironmentSource,
    /// How far the environment is turned about +Y, in degrees. At 90, its +Z comes to +X.
    pub environment_rotation: f32,
    /// The factor that the file's own lights are multiplied by, so 0 turns them off.
    pub lights: Option<f32>,
    /// Adds a white directional light of π lux that travels along this vector.
    pub sun: Option<[f64; 3]>,
    /// Whether lights and the environment cast shadows. The latter is ambient occlusion.
    pub shadows: bool,
    /// Stands the model on an invisible shadow catcher.
    pub ground: bool,

    /// The scene of the file to draw, by index or name.
    pub scene: Option<String>,
    /// The material variant, by index or name. `all` draws each in turn, unless one has that name.
    pub variant: Option<String>,
    /// Hides the nodes whose own or whose mesh's name matches one of these patterns in any letter case, and all below
    /// them. `*` stands for any text, and `?` for one character.
    pub hide: Vec<String>,
    /// The model's axis that is turned to point up.
    pub up: Axis,
    /// Moves and scales the model so that it fits from -0.5 to 0.5 in every frame.
    pub unit_box: bool,
    /// The clip, and the moment in it.
    pub pose: PoseOptions,
    /// Draws a model with no animation at rest, where a clip or a time would otherwise be an error. A batch always does.
    pub rest_if_static: bool,

    /// Draws the whole clip.
    pub animate: bool,
    /// Moves the camera once around the model.
    pub turntable: bool,
    /// Turns the model once in front of the camera, under lights that stay where they are.
    pub spin: bool,
    /// The frames a second of a clip or a turntable.
    pub fps: f32,
    /// The number of frames. The default is `fps` times the clip's length, or times 4 seconds for a turntable.
    pub frames: Option<u32>,
    /// Draws the model from several cameras. With `animate`, each of them sees every frame of the clip.
    pub views: Option<Views>,
    /// Takes the views from this file: a dataset's own JSON, or a `transforms.json` as nerfstudio reads it.
    pub cameras: Option<PathBuf>,
    /// Varies the cameras and the light.
    pub random: RandomOptions,
    /// What each frame holds. If this is empty, it holds the colour alone.
    pub layers: Vec<Layer>,
    /// Gives each frame the positions of the model's joints.
    pub joints: bool,
    /// Takes this many samples of the surface, in the pose of the first frame.
    pub points: u32,
    /// How the files are arranged.
    pub layout: Layout,
    /// The format of depth, ids and the other arrays. The default is `npz` for COLMAP and WebDataset, and else `npy`.
    pub arrays: Option<ArrayFormat>,
    /// Lets frames and layers replace files that no earlier job wrote, or that were changed since.
    pub overwrite: bool,
    /// The format of the files where no file name gives one. The default is PNG.
    pub format: Option<PictureFormat>,

    /// How the model is read, in calls that take a path.
    pub load: LoadOptions,
    /// The adapter to draw with, in calls that open one.
    pub gpu: GpuOptions,
}

settings!(RenderOptions {
    size: "size", samples: "samples", background: "background", tone_map: "tonemap", exposure: "exposure", show: "show",
    eye: "eye", target: "target", fov: "fov", from: "from", orthographic: "orthographic", camera: "camera",
    environment: "environment", sun: "sun", shadows: "shadows", ground: "ground",
    scene: "scene", variant: "variant", up: "up", unit_box: "unit-box",
    animate: "animate", turntable: "turntable", fps: "fps", frames: "frames", views: "views", layers: "layers",
    format: "format", supersample: "supersample", bit_depth: "bit-depth", margin: "margin", lights: "lights",
    hide: "hide", spin: "spin", environment_rotation: "environment-rotation",
    rest_if_static: "rest-if-static", cameras: "cameras", joints: "joints", points: "points", layout: "layout",
    arrays: "arrays", overwrite: "overwrite", trace: "trace",
} and tracing and random and pose and load and gpu);

impl Settings for GpuOptions {
    fn visit(&mut self, visit: &mut dyn FnMut(&str, &mut dyn Setting)) {
        visit("backend", &mut self.backend);
        visit("adapter", &mut self.adapter);
    }
}

impl Settings for TraceOptions {
    fn visit(&mut self, visit: &mut dyn FnMut(&str, &mut dyn Setting)) {
        visit("trace-noise", &mut self.noise);
        visit("trace-samples", &mut self.samples);
        visit("trace-seconds", &mut self.seconds);
        visit("denoise", &mut self.denoise);
        visit("bounces", &mut self.bounces);
        visit("aperture", &mut self.aperture);
        visit("focus", &mut self.focus);
    }
}

impl Default for RenderOptions {
    fn default() -> Self {
        Self {
            size: [640; 2],
            samples: 4,
            background: Background::Color([u8::MAX; 3]),
            tone_map: ToneMap::Neutral,
            exposure: None,
            supersample: 1,
            bit_depth: 8,
            margin: None,
            lights: None,
            hide: Vec::new(),
            spin: false,
            show: None,
            trace: false,
            tracing: TraceOptions::default(),
            eye: None,
            target: None,
            fov: None,
            from: None,
            orthographic: false,
            camera: None,
            environment: EnvironmentSource::Studio,
            environment_rotation: 0.0,
            sun: None,
            shadows: true,
            ground: false,
            scene: None,
            variant: None,
            up: Axis::Y,
            unit_box: false,
            pose: PoseOptions::default(),
            animate: false,
            turntable: false,
            fps: 25.0,
            frames: None,
            views: None,
            layers: Vec::new(),
            rest_if_static: false,
            cameras: None,
            random: RandomOptions::default(),
            joints: false,
            points: 0,
            layout: Layout::Files,
            arrays: None,
            overwrite: false,
            format: None,
            load: LoadOptions::default(),
            gpu: GpuOptions::default(),
        }
    }
}

fn unit(direction: [f64; 3]) -> [f32; 3] {
    DVec3::from(direction).normalize().as_vec3().into()
}

impl RenderOptions {
    /// Fails with the code `INVALID_OPTIONS` if a value is out of range, or if two options contradict each other.
    pub fn validate(&self) -> Result<(), Error> {
        let is_positive = |number: f32| number.is_finite() && number > 0.0;
        let is_count = |count| (1..=MOST_FRAMES).contains(&count);
        let points = [self.eye, self.target, self.from, self.sun].into_iter().flatten();
        let mut directions = [self.from, self.sun].into_iter().flatten();
        let has_fixed_camera = self.eye.is_some() || self.camera.is_some();
        let is_moving = self.animate || self.turntable || self.spin;
        self.pose.validate()?;
        self.random.validate(self.views)?;
        self.tracing.validate()?;
        refuse_any([
            (self.trace && !cfg!(feature = "trace"), "path tracing needs the feature trace"),
            (self.trace && self.show.is_some(), "a traced picture cannot show a property in place of the shading"),
            (
                self.trace && self.supersample > 1,
                "a traced picture is anti-aliased already, and takes no supersampling",
            ),
            (!self.trace && self.tracing != TraceOptions::default(), "the options of tracing need tracing to be on"),
            (!self.size.iter().all(|side| (1..=65535).contains(side)), "the width and height must be from 1 to 65535"),
            (!matches!(self.samples, 1 | 4), "the number of samples must be 1 or 4"),
            (!(1..=8).contains(&self.supersample), "the supersampling must be from 1 to 8"),
            (!matches!(self.bit_depth, 8 | 16), "the bit depth must be 8 or 16"),
            (self.margin.is_some_and(|margin| !(0.0..50.0).contains(&margin)), "the margin must be from 0 to below 50"),
            (
                self.lights.is_some_and(|factor| factor != 0.0 && !is_positive(factor)),
                "the lights' factor must be 0 or more",
            ),
            (self.spin && self.turntable, "either the model spins or the camera goes around it, and not both"),
            (self.exposure.is_some_and(|exposure| !is_positive(exposure)), "the exposure must be above 0"),
            (!self.environment_rotation.is_finite(), "the environment's rotation is not a number"),
            (
                self.background == Background::Environment && self.environment == EnvironmentSource::None,
                "there is no environment to show as the background",
            ),
            (!is_positive(self.fps), "the frames a second must be above 0"),
            (
                self.fov.is_some_and(|fov| !is_positive(fov) || fov >= 180.0),
                "the field of view must be above 0 and below 180",
            ),
            (!points.flatten().all(|number| number.abs() < 1e30), "a coordinate is too large, or not a number"),
            (
                directions.any(|direction| DVec3::from(direction).try_normalize().is_none()),
                "a direction cannot be zero",
            ),
            (self.frames.is_some_and(|count| !is_count(count)), "the number of frames must be from 1 to 100000"),
            (
                matches!(self.views, Some(Views::Ring(count) | Views::Sphere(count) | Views::Random(count)) if !is_count(count)),
                "the number of views must be from 1 to 100000",
            ),
            (self.frames.is_some() && !is_moving, "a number of frames needs an animation or a turntable"),
            (self.has_views() && (self.turntable || self.spin), "several views cannot be combined with a turntable"),
            (
                self.cameras.is_some() && (self.views.is_some() || self.fov.is_some() || self.orthographic),
                "a file of cameras gives the views and their lenses, so they cannot also be chosen",
            ),
            (
                self.from.is_some() && (self.cameras.is_some() || matches!(self.views, Some(Views::Random(_)))),
                "random views and a file of cameras have no first direction to choose",
            ),
            (
                self.random.fov_range.is_some() && (self.fov.is_some() || self.orthographic),
                "a range for the field of view takes no fixed one, and no orthographic camera",
            ),
            (
                !self.random.environments.is_empty() && self.environment != EnvironmentSource::Studio,
                "give either one environment or a pool of them",
            ),
            (self.has_layer(Layer::Flow) && self.is_one_frame(), "optical flow needs views, a clip or a turntable"),
            (self.points > MOST_POINTS, "the number of points must be at most 10000000"),
            (self.layout.is_folder() && self.orthographic, "nerfstudio and COLMAP need perspective cameras"),
            (self.layout.is_folder() && !self.has_layer(Layer::Color), "nerfstudio and COLMAP need the color layer"),
            (
                self.layout == Layout::Nerfstudio && self.arrays == Some(ArrayFormat::Npz),
                "nerfstudio reads depth as npy or png, and not as npz",
            ),
            (
                has_fixed_camera && (self.has_views() || self.turntable),
                "several views and a turntable move the camera, so it cannot also be fixed",
            ),
            (self.animate && self.pose.time.is_some(), "an animation draws the whole clip, so it takes no time"),
        ])
    }

    /// The options for writing to `output`, whose extension gives the format. See [`RenderOptions::for_format`].
    ///
    /// A `.tar` is a WebDataset. With the layouts of nerfstudio and COLMAP, `output` is a folder.
    pub fn for_output(&self, output: impl AsRef<Path>) -> Result<Self, Error> {
        let name = output.as_ref().display();
        let is_tar = output.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tar"));
        let layout = if is_tar && self.layout == Layout::Files { Layout::WebDataset } else { self.layout };
        if layout == Layout::WebDataset && !is_tar {
            return Err(invalid(format!("a WebDataset is a .tar, which {name} does not end in")));
        } else if layout.is_folder() && (is_tar || PictureFormat::of(&output).is_some()) {
            return Err(invalid(format!("the layout {} is a folder, and {name} is a file's name", layout.text())));
        } else if layout != Layout::Files {
            return Self { layout, ..self.clone() }.for_format(self.format.unwrap_or(PictureFormat::Png));
        }
        match (PictureFormat::of(&output), self.format) {
            (Some(named), Some(asked)) if named.extension() != asked.extension() => {
                Err(invalid(format!("the format is not what {name} ends in")))
            }
            (_, Some(format)) | (Some(format), _) => self.for_format(format),
            (None, None) => Err(invalid(format!(
                "{name} does not end in .png, .jpg, .webp, .exr, .gif, .apng, .mp4, .webm or .tar"
            ))),
        }
    }

    /// The options for writing in `format`, validated. A movie plays the chosen clip, and with none is a turntable.
    pub fn for_format(&self, format: PictureFormat) -> Result<Self, Error> {
        let mut options = Self { format: Some(format), ..self.clone() };
        options.layers.sort_unstable();
        options.layers.dedup();
        if format.is_movie() {
            let names_clip = self.pose.clip.is_some() || self.pose.clip_name.is_some();
            options.animate |= names_clip && self.pose.time.is_none();
            options.turntable |= !options.animate && !options.spin;
        }
        if format == PictureFormat::Exr {
            (options.bit_depth, options.tone_map) = (16, ToneMap::None);
        }
        let has_fixed_camera = self.eye.is_some() || self.camera.is_some();
        refuse_any([
            (
                format == PictureFormat::Jpeg && self.background == Background::Transparent,
                "a JPEG cannot be transparent; write a .png or a .webp",
            ),
            (
                format == PictureFormat::Mp4 && self.background == Background::Transparent,
                "an MP4 cannot be transparent; write a .webm",
            ),
            (format == PictureFormat::Exr && !cfg!(feature = "exr"), "writing OpenEXR needs the feature exr"),
            (
                self.bit_depth == 16 && !matches!(format, PictureFormat::Png | PictureFormat::Exr),
                "only a .png or an .exr holds 16 bits",
            ),
            (format.is_movie() && self.is_dataset(), "views and layers are still pictures, and not a movie"),
            (
                format.is_movie() && has_fixed_camera && !options.animate && !options.spin,
                "nothing would move: choose a clip, or leave the camera free to go around the model",
            ),
        ])?;
        options.validate().map(|()| options)
    }

    /// What is added to a model's name to name its result: the format's extension, `tar`, or the layout of a folder.
    pub fn extension(&self) -> String {
        match self.layout {
            Layout::Files => self.format.unwrap_or(PictureFormat::Png).extension(),
            Layout::WebDataset => "tar".to_owned(),
            layout => layout.text(),
        }
    }

    /// The [`View`] that these options describe, without its viewpoint and random light, which depend on the model.
    pub fn view(&self) -> Result<View, Error> {
        let mut view = View::without_light(self.size[0], self.size[1]);
        view.environment = match &self.environment {
            EnvironmentSource::Studio => Some(Environment::studio()),
            EnvironmentSource::None => None,
            EnvironmentSource::File(path) => Some(load_environment(path)?),
        };
        (view.samples, view.background, view.exposure) = (self.samples, self.background, self.exposure.unwrap_or(1.0));
        view.light_intensity = self.lights.or(self.exposure.map(|_| 1.0));
        (view.shadows, view.ground, view.tone_map) = (self.shadows, self.ground, self.tone_map);
        view.environment_rotation = self.environment_rotation.to_radians();
        view.show = self.show.and_then(Property::show);
        Ok(self.sun.into_iter().fold(view, |view, direction| view.with_sun(unit(direction), PI)))
    }

    /// The adapter that these options need.
    pub fn gpu_options(&self) -> GpuOptions {
        let mut gpu = self.gpu.clone();
        gpu.compute |= self.trace;
        gpu
    }

    /// The width over the height.
    pub fn aspect(&self) -> f32 {
        self.size[0] as f32 / self.size[1] as f32
    }

    /// The vertical field of view in radians, or `None` for an orthographic camera.
    pub(crate) fn y_fov(&self) -> Option<f32> {
        (!self.orthographic).then(|| self.fov.map_or(Framing::Y_FOV, f32::to_radians))
    }

    pub(crate) fn side(&self) -> Option<[f32; 3]> {
        self.from.map(unit)
    }

    pub(crate) fn is_one_frame(&self) -> bool {
        !self.animate && !self.turntable && !self.spin && !self.has_views()
    }

    pub(crate) fn has_views(&self) -> bool {
        self.views.is_some() || self.cameras.is_some()
    }

    /// The files that these options name, and that shape every frame.
    pub(crate) fn named_files(&self) -> impl Iterator<Item = &Path> {
        self.environment.file().into_iter().chain(self.cameras.as_deref())
    }

    pub(crate) fn array_format(&self) -> ArrayFormat {
        let is_compressed = matches!(self.layout, Layout::Colmap | Layout::WebDataset);
        self.arrays.unwrap_or(if is_compressed { ArrayFormat::Npz } else { ArrayFormat::Npy })
    }

    pub(crate) fn is_metered(&self) -> bool {
        self.exposure.is_none() && self.lights.is_none() && self.show.and_then(Property::show).is_none()
    }

    /// Whether the cameras and object ids are written beside the pictures.
    pub(crate) fn is_dataset(&self) -> bool {
        self.has_views() || !self.layers.is_empty() || self.joints || self.points > 0 || self.layout != Layout::Files
    }

    pub(crate) fn drawn_layers(&self) -> impl Iterator<Item = Layer> {
        Layer::ALL.iter().copied().filter(|&layer| self.has_layer(layer))
    }

    pub(crate) fn has_layer(&self, layer: Layer) -> bool {
        self.layers.contains(&layer) || (self.layers.is_empty() && layer == Layer::Color)
    }
}
