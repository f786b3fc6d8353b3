//! Plans the camera and the moment of each frame: a single one, several views, a clip or a turntable.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};
use maquette_scene::Error;
use maquette_scene::view::Viewpoint;

use super::options::{MOST_FRAMES, RenderOptions};
use super::stage::{Stage, frame_times};
use super::values::Views;

const TURN_SECONDS: f32 = 4.0;

pub(crate) struct Shot {
    pub viewpoint: Viewpoint,
    /// The moment of the clip, if the clip is played.
    pub time: Option<f32>,
}

pub(crate) struct Shots {
    pub list: Vec<Shot>,
    pub seconds_each: f32,
    /// The lowest that the model gets in its clip, so that the ground stays still.
    pub ground_level: Option<f32>,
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
        let viewpoints = match options.views.or(options.turntable.then_some(Views::Ring(turn_frames))) {
            Some(views) => {
                let sides = directions(views, options.side().map(Vec3::from));
                stage.framing(&times).viewpoints_around(&sides, options.y_fov(), options.aspect())
            }
            None => vec![stage.viewpoint_for(options, &times)?; times.len().max(1)],
        };
        let shot = |(frame, viewpoint)| Shot { viewpoint, time: times.get(frame).copied() };
        let list = viewpoints.into_iter().enumerate().map(shot).collect();
        let ground_level = (options.animate && options.ground).then(|| stage.framing(&times).bounds().min[1]);
        Ok(Self { list, seconds_each, ground_level })
    }
}
