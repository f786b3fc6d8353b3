//! Plans the camera and the moment of each frame: a single one, several views, a clip or a turntable.

use std::f32::consts::{PI, TAU};

use glam::{Mat4, Quat, Vec3};
use maquette_scene::Error;
use maquette_scene::view::{Figure, Framing, LightMeter, View, Viewpoint};

use super::options::{MOST_FRAMES, RenderOptions};
use super::stage::{Stage, frame_times};
use super::values::Views;

const TURN_SECONDS: f32 = 4.0;

pub(crate) struct Shot {
    pub viewpoint: Viewpoint,
    /// The moment of the clip, if the clip is played.
    pub time: Option<f32>,
    /// The radians by which the camera and all lights have gone around the model, which then seems to spin.
    pub spin: f32,
}

pub(crate) struct Shots {
    pub list: Vec<Shot>,
    pub seconds_each: f32,
    /// The lowest that can be seen of the model in its clip, so that the ground stays still.
    pub ground_level: Option<f32>,
    /// A point on the vertical axis that the model spins about, if it does.
    pub pivot: Option<Vec3>,
    /// The brightness of the model's lights, unless the options fix the exposure.
    pub meter: Option<LightMeter>,
}

/// The direction to each camera. If `from` is given, the whole set is turned so that the first one lies there.
fn directions(views: Views, from: Option<Vec3>) -> Vec<[f32; 3]> {
    let turned = |side: Vec3, angle: f32| Quat::from_rotation_y(angle) * side;
    let sides: Vec<Vec3> = match views {
        Views::Ring(count) => {
            let first = from.unwrap_or(Vec3::new(0.0, 0.35, 1.0));
            return (0..count).map(|step| turned(first, TAU * step as f32 / count as f32).into()).collect();
        }
        // A Fibonacci spiral, from the top down.
        Views::Sphere(count) => (0..count)
            .map(|step| {
                let y = 1.0 - (2.0 * step as f32 + 1.0) / count as f32;
                turned(Vec3::new(0.0, y, (1.0 - y * y).sqrt()), step as f32 * PI * (3.0 - 5f32.sqrt()))
            })
            .collect(),
        Views::Sides => vec![Vec3::Z, Vec3::X, Vec3::NEG_Z, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y],
    };
    // Both sets start in the plane x = 0, so a pitch and then a yaw bring the first direction to `from`.
    let elevation = |side: Vec3| side.y.clamp(-1.0, 1.0).asin();
    let rotation = from.map(|from| {
        Quat::from_rotation_y(from.x.atan2(from.z)) * Quat::from_rotation_x(elevation(sides[0]) - elevation(from))
    });
    sides.into_iter().map(|side| rotation.map_or(side, |rotation| rotation * side).into()).collect()
}

impl Shots {
    pub fn plan(stage: &mut Stage, options: &RenderOptions) -> Result<Self, Error> {
        let (mut times, mut seconds_each) = (Vec::new(), 1.0 / options.fps);
        if let Some(clip) = stage.clip.filter(|_| options.animate).map(|clip| &stage.scene()[clip]) {
            times = frame_times(clip, options)?;
            seconds_each = if clip.duration() > 0.0 { clip.duration() / times.len() as f32 } else { seconds_each };
        }
        let turn_frames = match times.len() {
            0 => options.frames.unwrap_or((TURN_SECONDS * options.fps).ceil() as u32).min(MOST_FRAMES),
            played => played as u32,
        };
        let is_fixed = stage.camera.is_some() || options.eye.is_some();
        let is_aimed = stage.camera.is_some() || (options.eye.is_some() && options.target.is_some());
        let needs_outline = !is_aimed || options.ground || options.spin;
        let framing = if needs_outline { stage.framing(&times) } else { Framing::default() };
        let ring = ((options.turntable || options.spin) && !is_fixed).then_some(Views::Ring(turn_frames));
        let mut viewpoints = match options.views.or(ring) {
            Some(views) => {
                let mut sides = directions(views, options.side().map(Vec3::from));
                if options.side().is_none() && stage.scene().faces_minus_z() {
                    sides.iter_mut().for_each(|[x, _, z]| (*x, *z) = (-*x, -*z));
                }
                framing.viewpoints_around(&sides, options.y_fov(), options.aspect())
            }
            None => {
                let viewpoint =
                    stage.own_viewpoint().map_or_else(|| Stage::viewpoint(options, &framing, stage.origin), Ok)?;
                vec![viewpoint; times.len().max(1)]
            }
        };
        let mut spin_each = 0.0;
        if options.spin {
            (viewpoints, spin_each) = (vec![viewpoints[0]; turn_frames as usize], TAU / turn_frames as f32);
        }
        let shot =
            |(frame, viewpoint)| Shot { viewpoint, time: times.get(frame).copied(), spin: spin_each * frame as f32 };
        let bounds = (options.ground || options.spin).then(|| framing.bounds()).filter(|bounds| !bounds.is_empty());
        Ok(Self {
            list: viewpoints.into_iter().enumerate().map(shot).collect(),
            seconds_each,
            ground_level: bounds.map(|bounds| bounds.min[1]),
            pivot: bounds.filter(|_| options.spin).map(|bounds| bounds.center().into()),
            meter: options.is_metered().then(|| stage.meter(&times)),
        })
    }
}

/// `view` with its camera, its environment and all lights turned by `angle` about the vertical axis through `pivot`.
/// The model stays where it is, so a dataset's world is the same in every frame.
pub(crate) fn spun(view: &View, model: &Figure, pivot: Vec3, angle: f32) -> View {
    let turn = Mat4::from_translation(pivot) * Mat4::from_rotation_y(angle) * Mat4::from_translation(-pivot);
    let mut view = view.clone();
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
