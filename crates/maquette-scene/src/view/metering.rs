//! Finds an exposure for figures whose own lights are in physical units, and so far too bright for an exposure of one.

use std::borrow::Cow;
use std::f32::consts::PI;

use glam::{Mat4, Vec3};

use super::figure::Figure;
use super::framing::shown_meshes;
use super::settings::{ToneMap, View};
use crate::{Light, LightKind, Matrix, Mesh, sort};

/// Lights are measured at about this many vertices.
const PROBES: usize = 256;
/// Above this radiance of a white surface, the tone curve leaves no detail in ordinary colours.
const BURNT_OUT: f32 = 4.0;
/// The radiance that metered lights give a white surface, and the exposure of the environment that fills their shadows.
const KEY: f32 = 0.6;
const FILL: f32 = 0.5;

/// Measures the figures' own lights, in one pose or in all the poses of an animation.
#[derive(Clone, Copy, Debug, Default)]
pub struct LightMeter {
    /// The radiance of a white surface that faces the lights, in the brighter parts of the brightest pose.
    radiance: f32,
}

impl LightMeter {
    /// A meter that has measured `figures`.
    pub fn of(figures: &[Figure]) -> Self {
        let mut meter = Self::default();
        meter.measure(figures);
        meter
    }

    /// Measures one more frame. The brightest one decides.
    pub fn measure(&mut self, figures: &[Figure]) {
        let lights: Vec<_> = figures.iter().flat_map(Figure::lights).collect();
        if lights.is_empty() {
            return;
        }
        let mut points = Vec::new();
        let sampled = figures.iter().step_by(figures.len().div_ceil(16));
        sampled.for_each(|figure| probe(figure, &mut points));
        let lux = points.into_iter().map(|point| lights.iter().map(|light| illuminance(light, point)).sum::<f32>());
        let mut lit: Vec<f32> = lux.filter(|&lux| lux > 0.0 && lux.is_finite()).collect();
        sort::by(&mut lit, f32::total_cmp);
        // The brightest fifth may burn out, as the shade around a bulb does in a photograph.
        self.radiance = self.radiance.max(lit.get(lit.len() * 4 / 5).map_or(0.0, |lux| lux / PI));
    }

    /// Sets the `light_intensity` of `view`. If the lights would burn out the picture, it dims them, sets the `exposure`
    /// so that the environment only fills their shadows, and returns true.
    pub fn expose(&self, view: &mut View) -> bool {
        let (is_burnt_out, mut intensity) = (self.radiance > BURNT_OUT, 1.0);
        if is_burnt_out {
            (view.exposure, intensity) = match view.environment {
                Some(_) => (FILL, KEY / FILL / self.radiance),
                None => (1.0, 1.0 / self.radiance),
            };
        }
        view.light_intensity = Some(intensity);
        is_burnt_out
    }
}

/// `view`, exposed for `figures` if it leaves that to the renderer.
pub fn metered<'a>(view: &'a View, figures: &[Figure]) -> Cow<'a, View> {
    let mut view = Cow::Borrowed(view);
    if view.light_intensity.is_none() && view.exposure == 1.0 && view.tone_map != ToneMap::None {
        let meter = LightMeter::of(figures);
        if meter.radiance > BURNT_OUT {
            meter.expose(view.to_mut());
        }
    }
    view
}

/// Adds points that are evenly spread over the vertices of `figure`, so that detail counts for more than a bare floor.
fn probe(figure: &Figure, points: &mut Vec<Vec3>) {
    let (pose, world_from_scene) = (figure.pose, Mat4::from_cols_array_2d(&figure.transform));
    let vertices = |mesh: &Mesh| mesh.primitives.iter().map(|part| part.vertices.len()).sum::<usize>();
    let step = shown_meshes(pose).map(|(_, mesh)| vertices(mesh)).fold(0, usize::saturating_add).div_ceil(PROBES);
    let mut next = 0;
    for (node, mesh) in shown_meshes(pose).filter(|&(node, _)| pose.instance_count(node) > 0) {
        for positions in mesh.primitives.iter().filter_map(|part| part.positions()) {
            while next < positions.len() {
                let point = match pose.scene()[node].skin {
                    Some(_) => pose.node_bounds(node).center().into(),
                    None => {
                        let instance = points.len() % pose.instance_count(node);
                        pose.instance_matrix(node, instance).transform_point3(positions.get(next).into())
                    }
                };
                points.push(world_from_scene.transform_point3(point));
                next += step;
            }
            next -= positions.len();
        }
    }
}

/// The lux on a surface at `point` that faces the light, as `KHR_lights_punctual` defines it.
fn illuminance((light, world): &(Light, Matrix), point: Vec3) -> f32 {
    let (power, offset) =
        (light.intensity * Vec3::from(light.color).max_element(), point - Vec3::from_slice(&world[3]));
    let cone = match light.kind {
        LightKind::Directional => return power,
        LightKind::Point => 1.0,
        LightKind::Spot { inner_angle, outer_angle } => {
            let cosine = -Vec3::from_slice(&world[2]).normalize_or_zero().dot(offset.normalize_or_zero());
            ((cosine - outer_angle.cos()) / (inner_angle.cos() - outer_angle.cos()).max(1e-3)).clamp(0.0, 1.0)
        }
    };
    let reach = light.range.filter(|&range| range > 0.0).map_or(0.0, |range| offset.length_squared() / (range * range));
    power * cone * cone * (1.0 - reach * reach).max(0.0) / offset.length_squared()
}
