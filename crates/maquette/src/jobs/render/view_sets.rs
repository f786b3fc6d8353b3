//! The cameras of a set of views: a ring, a sphere, the six sides, or random ones.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};
use maquette_scene::Projection;
use maquette_scene::view::{Framing, Viewpoint, look_to};

use super::options::RenderOptions;
use super::values::{Span, Views};

const RANDOM_ELEVATION: Span = Span { low: -10.0, high: 60.0 };
const WHOLE_SPHERE: Span = Span { low: -90.0, high: 90.0 };
const ALL_AROUND: Span = Span { low: 0.0, high: 360.0 };

/// The direction whose height lies `share` of the way up the band `elevation`. Equal shares have equal areas.
fn in_band(elevation: Span, share: f64, azimuth: f32) -> Vec3 {
    let y = Span { low: elevation.low.to_radians().sin(), high: elevation.high.to_radians().sin() }.at(share);
    Quat::from_rotation_y(azimuth) * Vec3::new(0.0, y, (1.0 - y * y).max(0.0).sqrt())
}

/// The direction to each camera. With the option `from`, the whole set is turned so that the first one lies there.
fn directions(views: Views, options: &RenderOptions) -> Vec<Vec3> {
    let (from, random) = (options.side().map(Vec3::from), &options.random);
    let sides: Vec<Vec3> = match views {
        Views::Ring(count) => {
            let first = from.unwrap_or(Vec3::new(0.0, 0.35, 1.0));
            return (0..count).map(|step| Quat::from_rotation_y(TAU * step as f32 / count as f32) * first).collect();
        }
        // A Fibonacci spiral, from the top down.
        Views::Sphere(count) => (0..count)
            .map(|step| {
                let share = 1.0 - (f64::from(step) + 0.5) / f64::from(count);
                in_band(random.elevation.unwrap_or(WHOLE_SPHERE), share, step as f32 * PI * (3.0 - 5f32.sqrt()))
            })
            .collect(),
        Views::Random(count) => (0..count as usize)
            .map(|view| {
                let mut numbers = random.numbers("direction", view);
                let azimuth = random.azimuth.unwrap_or(ALL_AROUND).at(numbers.share()).to_radians();
                in_band(random.elevation.unwrap_or(RANDOM_ELEVATION), numbers.share(), azimuth)
            })
            .collect(),
        Views::Sides => vec![Vec3::Z, Vec3::X, Vec3::NEG_Z, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y],
    };
    // The sphere and the sides start in the plane x = 0, so a pitch and then a yaw bring the first direction to `from`.
    let elevation = |side: Vec3| side.y.clamp(-1.0, 1.0).asin();
    let rotation = from.map(|from| {
        Quat::from_rotation_y(from.x.atan2(from.z)) * Quat::from_rotation_x(elevation(sides[0]) - elevation(from))
    });
    sides.into_iter().map(|side| rotation.map_or(side, |rotation| rotation * side)).collect()
}

/// `is_turned` says that the model's front is towards -Z.
pub(super) fn viewpoints(views: Views, options: &RenderOptions, framing: &Framing, is_turned: bool) -> Vec<Viewpoint> {
    let turn = if is_turned && options.from.is_none() { Vec3::new(-1.0, 1.0, -1.0) } else { Vec3::ONE };
    let (sides, random) = (directions(views, options).into_iter().map(|side| side * turn), &options.random);
    if !matches!(views, Views::Random(_)) && !random.varies_lens() {
        let sides: Vec<_> = sides.map(Into::into).collect();
        return framing.viewpoints_around(&sides, options.y_fov(), options.aspect());
    }
    // These cameras hold a sphere about the model, so that none depends on the others.
    let ((center, radius), narrowing) = (framing.enclosing_sphere(), options.aspect().min(1.0));
    let viewpoint = |(view, side): (usize, Vec3)| {
        let mut numbers = random.numbers("lens", view);
        let [far, wide, reach, up, around] = std::array::from_fn(|_| numbers.share());
        let factor = random.distance.map_or(1.0, |distance| distance.at(far));
        let (distance, projection) = match random.fov_range.map(|fov| fov.at(wide).to_radians()).or(options.y_fov()) {
            Some(y_fov) => {
                let half_angle = ((y_fov / 2.0).tan() * narrowing).atan();
                (factor * radius / half_angle.sin(), Projection::Perspective { y_fov, aspect: None })
            }
            None => (3.0 * radius, Projection::Orthographic { x_mag: factor * radius, y_mag: factor * radius }),
        };
        let aside = in_band(WHOLE_SPHERE, up, TAU * around as f32) * (reach.cbrt() as f32 * random.jitter * radius);
        let to_eye = side.normalize() * distance;
        Viewpoint::new(look_to(Vec3::from(center) + to_eye, aside - to_eye, Vec3::Y).to_cols_array_2d(), projection)
    };
    sides.enumerate().map(viewpoint).collect()
}
