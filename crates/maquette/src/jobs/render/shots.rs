//! Plans the camera and the moment of each frame: a single one, several views, a clip or a turntable.

use std::f32::consts::TAU;
use std::path::Path;

use glam::{Mat4, Vec3};
use maquette_scene::Error;
use maquette_scene::view::{Figure, Framing, LightMeter, View, Viewpoint};

use super::lighting::Lighting;
use super::options::{MOST_FRAMES, RenderOptions};
use super::stage::{Stage, frame_times};
use super::values::Views;
use super::{camera_file, view_sets};

const TURN_SECONDS: f32 = 4.0;

#[derive(Clone, Copy)]
pub(crate) struct Shot {
    pub viewpoint: Viewpoint,
    pub view: usize,
    pub step: usize,
    /// The moment of the clip, if the clip is played.
    pub time: Option<f32>,
    /// The radians by which the camera and all lights have gone around the model, which then seems to spin.
    pub spin: f32,
}

pub(crate) struct Shots {
    /// All views of the first step, then those of the second, and so on.
    pub list: Vec<Shot>,
    pub views: usize,
    /// How far on in the list the shot lies that optical flow leads to.
    stride: usize,
    /// The random light of each view, or of all, or none.
    lightings: Vec<Lighting>,
    pub seconds_each: f32,
    /// The lowest that can be seen of the model in its clip, so that the ground stays still.
    pub ground_level: Option<f32>,
    /// A point on the vertical axis that the model spins about, if it does.
    pub pivot: Option<Vec3>,
    /// The brightness of the model's lights, unless the options fix the exposure.
    pub meter: Option<LightMeter>,
}

impl Shots {
    pub fn plan(stage: &mut Stage, options: &RenderOptions) -> Result<Self, Error> {
        let (mut times, mut seconds_each) = (Vec::new(), 1.0 / options.fps);
        if let Some(clip) = stage.clip.filter(|_| options.animate).map(|clip| &stage.scene()[clip]) {
            times = frame_times(clip, options)?;
            seconds_each = if clip.duration() > 0.0 { clip.duration() / times.len() as f32 } else { seconds_each };
        }
        let steps = match times.len() {
            0 if options.turntable || options.spin => {
                options.frames.unwrap_or((TURN_SECONDS * options.fps).ceil() as u32).min(MOST_FRAMES)
            }
            played => played.max(1) as u32,
        };
        let is_fixed = stage.camera.is_some() || options.eye.is_some();
        let is_aimed = stage.camera.is_some() || (options.eye.is_some() && options.target.is_some());
        let needs_outline = !is_aimed || options.ground || options.spin;
        let framing = if needs_outline { stage.framing(&times) } else { Framing::default() };
        let ring = ((options.turntable || options.spin) && !is_fixed).then_some(Views::Ring(steps));
        let viewpoints = match (&options.cameras, options.views.or(ring)) {
            (Some(path), _) => camera_file::read(path, options.size, stage.origin, framing.bounds())?,
            (_, Some(views)) => view_sets::viewpoints(views, options, &framing, stage.scene().faces_minus_z()),
            _ => vec![stage.own_viewpoint().map_or_else(|| Stage::viewpoint(options, &framing, stage.origin), Ok)?],
        };
        let (views, steps) = (if options.has_views() { viewpoints.len() } else { 1 }, steps as usize);
        if views.saturating_mul(steps) > MOST_FRAMES as usize {
            return Err(Error::new(format!("{views} views of {steps} frames are more than {MOST_FRAMES} pictures")));
        }
        let shot = |index: usize| {
            let (view, step) = (index % views, index / views);
            let spin = if options.spin { TAU / steps as f32 * step as f32 } else { 0.0 };
            let viewpoint = viewpoints[if options.turntable { step } else { view }];
            Shot { viewpoint, view, step, time: times.get(step).copied(), spin }
        };
        let bounds = (options.ground || options.spin).then(|| framing.bounds()).filter(|bounds| !bounds.is_empty());
        Ok(Self {
            list: (0..views * steps).map(shot).collect(),
            views,
            stride: if options.animate { views } else { 1 },
            seconds_each,
            ground_level: bounds.map(|bounds| bounds.min[1]),
            pivot: bounds.filter(|_| options.spin).map(|bounds| bounds.center().into()),
            meter: options.is_metered().then(|| stage.meter(&times)),
            lightings: Lighting::choose(options, views)?,
        })
    }

    /// The shot that the optical flow of `shot` leads to. After the last, the camera is back at its start, and a clip is
    /// at its end.
    pub fn after(&self, shot: &Shot) -> Shot {
        let index = shot.step * self.views + shot.view + self.stride;
        let at_end =
            || Shot { time: shot.time.map(|time| time + self.seconds_each), ..self.list[index % self.list.len()] };
        self.list.get(index).copied().unwrap_or_else(at_end)
    }

    pub fn lighting(&self, shot: &Shot) -> Option<&Lighting> {
        self.lightings.get(shot.view).or(self.lightings.first())
    }

    /// The panoramas that were chosen from a pool.
    pub fn environment_files(&self) -> impl Iterator<Item = &Path> {
        self.lightings.iter().filter_map(|lighting| Some(&*lighting.environment.as_ref()?.0))
    }
}

/// `view` with its camera, its environment and all lights turned by `angle` about the vertical axis through `pivot`.
/// The model stays where it is, so a dataset's world is the same in every frame.
pub(crate) fn spun(mut view: View, model: &Figure, pivot: Vec3, angle: f32) -> View {
    let turn = Mat4::from_translation(pivot) * Mat4::from_rotation_y(angle) * Mat4::from_translation(-pivot);
    let dimming = view.light_intensity.replace(0.0).unwrap_or(1.0);
    view.lights.extend(model.lights().map(|(mut light, placed)| {
        light.intensity *= dimming;
        (light, placed)
    }));
    for (_, placed) in &mut view.lights {
        *placed = (turn * Mat4::from_cols_array_2d(placed)).to_cols_array_2d();
    }
    view.viewpoint = view.viewpoint.map(|viewpoint| viewpoint.moved_by(&turn.to_cols_array_2d()));
    view.environment_rotation += angle;
    view
}
