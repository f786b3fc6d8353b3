//! The pictures that are taken of one model: a single one, several views, a clip or a turntable.

use std::f32::consts::{PI, TAU};
use std::io;
use std::path::{Path, PathBuf};

use glam::{Quat, Vec3};
use indicatif::ProgressBar;
use maquette::{Error, Finding, Picture, RenderStats, Renderer, Severity, Surfaces, View, Viewpoint};
use maquette_io::write_whole;

use super::dataset::{Dataset, Layer};
use super::files::{self, Format};
use super::movie::{self, Palette};
use crate::paths;
use crate::stage::{Stage, StageArgs, y_fov};
use crate::view_args::positive;

const MOST_SHOTS: u32 = 100_000;
const TURN_SECONDS: f32 = 4.0;

#[derive(clap::Args)]
#[group(skip)]
pub struct ShootArgs {
    /// Draw the whole clip: as numbered pictures, or as one .gif or .apng, for which --clip is enough
    #[arg(long, conflicts_with_all = ["rest", "time"], help_heading = "Motion")]
    animate: bool,
    /// Go once around the model, which is the default for a .gif or .apng with no clip
    #[arg(long, conflicts_with_all = ["eye", "camera"], help_heading = "Motion")]
    turntable: bool,
    /// Frames a second
    #[arg(long, value_name = "N", default_value = "25", value_parser = positive, help_heading = "Motion")]
    fps: f32,
    /// The number of frames [default: the clip's length, or 4 seconds, times --fps]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_SHOTS)), help_heading = "Motion")]
    frames: Option<u32>,
    /// Several views, numbered: on a ring, spread over a sphere, or the six sides
    #[arg(long, value_name = "ring:N|sphere:N|sides", value_parser = views, help_heading = "Datasets")]
    #[arg(conflicts_with_all = ["eye", "camera", "animate", "turntable", "frames"])]
    views: Option<Views>,
    /// What to write for each view. With this or --views, OUT.json gets the cameras and the ids' names
    #[arg(long, value_name = "LAYER,...", value_delimiter = ',', help_heading = "Datasets")]
    layers: Vec<Layer>,
}

#[derive(Clone, Copy)]
enum Views {
    Ring(u32),
    Sphere(u32),
    Sides,
}

fn views(text: &str) -> Result<Views, &'static str> {
    let counted =
        text.split_once(':').map(|(kind, count)| (kind, count.parse().ok().filter(|n| (1..=MOST_SHOTS).contains(n))));
    match counted {
        Some(("ring", Some(count))) => Ok(Views::Ring(count)),
        Some(("sphere", Some(count))) => Ok(Views::Sphere(count)),
        None if text == "sides" => Ok(Views::Sides),
        _ => Err("expected ring:N, sphere:N or sides"),
    }
}

impl Views {
    /// The direction to each camera. A ring starts at `first`, and keeps its height.
    fn sides(self, first: Vec3) -> Vec<[f32; 3]> {
        let turned = |side: Vec3, angle: f32| (Quat::from_rotation_y(angle) * side).to_array();
        match self {
            Self::Ring(count) => (0..count).map(|step| turned(first, TAU * step as f32 / count as f32)).collect(),
            // A Fibonacci spiral, from the top down.
            Self::Sphere(count) => (0..count)
                .map(|step| {
                    let y = 1.0 - (2.0 * step as f32 + 1.0) / count as f32;
                    turned(Vec3::new(0.0, y, (1.0 - y * y).sqrt()), step as f32 * PI * (3.0 - 5f32.sqrt()))
                })
                .collect(),
            Self::Sides => [Vec3::Z, Vec3::X, Vec3::NEG_Z, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y].map(Into::into).into(),
        }
    }
}

impl ShootArgs {
    pub fn is_one_picture(&self, format: Format) -> bool {
        !self.animate && !self.turntable && self.views.is_none() && !format.is_movie()
    }

    fn plays(&self, format: Format, stage: &StageArgs) -> bool {
        let names_clip = stage.pose.clip.is_some() || stage.pose.clip_name.is_some();
        self.animate || (format.is_movie() && names_clip && stage.pose.time.is_none())
    }

    pub fn misuse(&self, format: Format, stage: &StageArgs) -> Option<&'static str> {
        let has_fixed_camera = stage.view.eye.is_some() || stage.view.camera.is_some();
        if format.is_movie() && (self.views.is_some() || !self.layers.is_empty()) {
            Some("--views and --layers write still pictures, and not a .gif or an .apng")
        } else if format.is_movie() && has_fixed_camera && !self.plays(format, stage) {
            Some("nothing would move: give --clip or --animate, or leave the camera free to go around the model")
        } else if self.frames.is_some() && self.is_one_picture(format) {
            Some("--frames needs --animate or --turntable")
        } else {
            None
        }
    }
}

pub struct Shot {
    pub viewpoint: Viewpoint,
    /// The moment of the clip, if it is played.
    pub time: Option<f32>,
}

pub struct Shoot {
    shots: Vec<Shot>,
    format: Format,
    seconds_each: f32,
    is_numbered: bool,
    layers: Vec<Layer>,
    is_dataset: bool,
    /// The lowest that the model gets in its clip.
    ground_level: Option<f32>,
}

/// Lends the renderer for one piece of drawing, so that others may use it in between.
pub type Lend<'a> = &'a mut dyn FnMut(&mut dyn FnMut(&mut Renderer) -> Result<(), Error>) -> Result<(), Error>;

impl Shoot {
    pub fn plan(stage: &mut Stage, args: &ShootArgs, options: &StageArgs, format: Format) -> Result<Self, Error> {
        let plays = args.plays(format, options);
        let turns = args.turntable || (format.is_movie() && !plays);
        let (mut times, mut seconds_each) = (Vec::new(), 1.0 / args.fps);
        if plays {
            let no_clip = || Error::new("--animate needs a clip, and the model has none that animates anything");
            let clip = stage.clip.or(stage.scene().default_clip()).ok_or_else(no_clip)?;
            let (start, length) = (stage.scene()[clip].start, stage.scene()[clip].duration());
            let count = args.frames.unwrap_or((length * args.fps).round().max(1.0) as u32);
            if count > MOST_SHOTS {
                return Err(Error::new(format!(
                    "a clip of {length} s takes {count} frames; choose at most {MOST_SHOTS} with --frames"
                )));
            }
            // The end is left out, since in a loop it is the start again.
            times = (0..count).map(|frame| start + length * frame as f32 / count as f32).collect();
            seconds_each = if length > 0.0 { length / count as f32 } else { seconds_each };
            stage.clip = Some(clip);
            stage.seek(start);
        }
        let turn_frames =
            if plays { times.len() as u32 } else { args.frames.unwrap_or((TURN_SECONDS * args.fps).ceil() as u32) };
        let viewpoints = match args.views.or(turns.then_some(Views::Ring(turn_frames.min(MOST_SHOTS)))) {
            Some(views) => {
                let first = options.view.from.map_or(Vec3::new(0.0, 0.35, 1.0), Vec3::from);
                stage.framing(times.clone()).viewpoints_around(
                    &views.sides(first),
                    y_fov(&options.view),
                    options.view.aspect(),
                )
            }
            None => vec![stage.viewpoint(&options.view, times.clone())?; times.len().max(1)],
        };
        let shots = viewpoints
            .into_iter()
            .enumerate()
            .map(|(frame, viewpoint)| Shot { viewpoint, time: times.get(frame).copied() });
        let ground_level = (plays && options.view.ground).then(|| stage.framing(times.clone()).bounds().min[1]);
        let is_dataset = args.views.is_some() || !args.layers.is_empty();
        let layers = if args.layers.is_empty() { vec![Layer::Color] } else { args.layers.clone() };
        Ok(Self {
            shots: shots.collect(),
            format,
            seconds_each,
            is_numbered: !args.is_one_picture(format),
            layers,
            is_dataset,
            ground_level,
        })
    }

    pub fn len(&self) -> usize {
        self.shots.len()
    }

    /// Where `layer` of shot `number` goes.
    fn path(&self, output: &Path, number: usize, layer: Layer) -> PathBuf {
        let digits = (self.shots.len() - 1).to_string().len().max(3);
        let infix = if self.is_numbered { format!("{number:0digits$}.") } else { String::new() };
        match layer.ending() {
            None if !self.is_numbered || self.format.is_movie() => output.to_owned(),
            ending => output.with_extension(infix + ending.unwrap_or(self.format.extension())),
        }
    }

    /// Fails if anything that it writes would replace an image of `model`.
    pub fn spare_images(&self, stage: &Stage, model: &Path, output: &Path) -> Result<(), Error> {
        let mut files = (0..self.shots.len()).flat_map(|number| self.layers.iter().map(move |&layer| (number, layer)));
        files.try_for_each(|(number, layer)| {
            paths::spare_images(stage.scene(), model, &self.path(output, number, layer))
        })
    }

    /// Draws and writes everything, and gives the paths that it wrote.
    pub fn take(
        &self,
        stage: &mut Stage,
        view: &View,
        output: &Path,
        bar: &ProgressBar,
        lend: Lend,
    ) -> Result<Vec<PathBuf>, Error> {
        let mut camera = Camera { stage, view: view.clone(), lend };
        camera.view.ground_level = self.ground_level;
        if self.format.is_movie() {
            return self.film(&mut camera, output, bar).map(|()| vec![output.to_owned()]);
        }
        let (mut written, mut dataset) = (Vec::new(), self.is_dataset.then(|| Dataset::new(view.size)));
        for (number, shot) in self.shots.iter().enumerate() {
            let path = |layer: Layer| self.path(output, number, layer);
            let first = written.len();
            if self.layers.contains(&Layer::Color) {
                let path = path(Layer::Color);
                files::write_rgba(&path, self.format, view.size, &camera.picture(shot)?.rgba)?;
                written.push(path);
            }
            if let Some(dataset) = &mut dataset {
                if self.layers.iter().any(|&layer| layer != Layer::Color) {
                    written.extend(dataset.write_layers(&self.layers, &camera.surfaces(shot)?, path)?);
                }
                let viewpoint = camera.view.viewpoint.unwrap_or(shot.viewpoint);
                dataset.add_view(&Shot { viewpoint, ..*shot }, camera.stage, &written[first..]);
            }
            bar.inc(1);
        }
        if let Some(dataset) = dataset {
            written.push(output.with_extension("json"));
            dataset.write_json(&output.with_extension("json"), camera.stage)?;
        }
        Ok(written)
    }

    fn film(&self, camera: &mut Camera, output: &Path, bar: &ProgressBar) -> Result<(), Error> {
        let size = camera.view.size;
        let examples = self.shots.iter().step_by(self.shots.len().div_ceil(6)).filter(|_| self.format == Format::Gif);
        let examples = examples.map(|shot| camera.picture(shot)).collect::<Result<Vec<_>, _>>()?;
        let palette = (self.format == Format::Gif).then(|| Palette::learn(&examples, camera.view.background));
        let mut failure = None;
        let mut frames = self.shots.iter().map(|shot| {
            bar.inc(1);
            camera.picture(shot).map_err(|error| io::Error::other(failure.insert(error).clone()))
        });
        let written = write_whole(output, |file| match &palette {
            Some(palette) => movie::encode_gif(file, size, &mut frames, self.seconds_each, palette),
            None => movie::encode_apng(file, size, &mut frames, self.seconds_each),
        });
        failure.map_or(written, Err)
    }
}

struct Camera<'a, 'b> {
    stage: &'a mut Stage,
    view: View,
    lend: Lend<'b>,
}

impl Camera<'_, '_> {
    fn picture(&mut self, shot: &Shot) -> Result<Picture, Error> {
        self.draw(shot, |renderer, stage, view| renderer.render(&stage.figures(), view)?.wait())
    }

    fn surfaces(&mut self, shot: &Shot) -> Result<Surfaces, Error> {
        self.draw(shot, |renderer, stage, view| renderer.render_surfaces(&[stage.figure()], view)?.wait())
    }

    fn draw<T>(&mut self, shot: &Shot, draw: fn(&mut Renderer, &Stage, &View) -> Result<T, Error>) -> Result<T, Error> {
        shot.time.into_iter().for_each(|time| self.stage.seek(time));
        self.view.viewpoint = self.stage.own_viewpoint().or(Some(shot.viewpoint));
        let mut drawn = None;
        (self.lend)(&mut |renderer| draw(renderer, self.stage, &self.view).map(|result| drawn = Some(result)))?;
        drawn.ok_or_else(|| Error::new("the renderer was not lent"))
    }
}

/// The warning for a last picture that shows no mesh.
pub fn blankness(stats: RenderStats) -> Option<Finding> {
    let message = "nothing is in view, so the picture shows only the background";
    stats.is_blank.then(|| Finding::new(Severity::Warning, "NOTHING_IN_VIEW", "", message))
}
