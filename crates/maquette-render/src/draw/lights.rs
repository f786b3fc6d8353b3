//! Gathers a frame's punctual lights into the form that shaders read.

use glam::{Mat4, Vec3, Vec4};
use maquette_scene::view::{Figure, View};
use maquette_scene::{Light, LightKind};

use crate::resources::model::Model;
use crate::resources::uniforms::LightRecord;

/// A light in the world.
pub(crate) struct PlacedLight {
    pub kind: LightKind,
    pub direction: Vec3,
    pub record: LightRecord,
}

impl PlacedLight {
    /// `scale` is that of its figure. Intensity and range follow it, so that a figure looks the same at any size.
    fn new(light: &Light, world_from_light: &Mat4, scale: f32, dimming: f32) -> Option<Self> {
        let direction = world_from_light.transform_vector3(Vec3::NEG_Z).normalize_or(Vec3::NEG_Z);
        let is_local = light.kind != LightKind::Directional;
        let power = Vec3::from(light.color) * light.intensity * dimming * if is_local { scale * scale } else { 1.0 };
        let range = light.range.filter(|&range| range > 0.0 && is_local).map(|range| range * scale);
        let cone = match light.kind {
            LightKind::Spot { inner_angle, outer_angle } => {
                direction.extend(-outer_angle.cos()) / (inner_angle.cos() - outer_angle.cos()).max(1e-3)
            }
            _ => Vec4::W,
        };
        let position = if is_local { world_from_light.w_axis.with_w(1.0) } else { (-direction).extend(0.0) };
        let record =
            LightRecord { position, power: power.extend(range.map_or(0.0, f32::recip)), cone, shadow: Vec4::ZERO };
        let shines = power.max_element() > 0.0 && power.is_finite() && position.is_finite();
        shines.then_some(Self { kind: light.kind, direction, record })
    }
}

/// The view's lights, then those of each figure that are shown. `model_of` has each figure's model.
pub(crate) fn gather(view: &View, figures: &[Figure], models: &[Model], model_of: &[usize]) -> Vec<PlacedLight> {
    let added = view
        .lights
        .iter()
        .filter_map(|(light, world)| PlacedLight::new(light, &Mat4::from_cols_array_2d(world), 1.0, 1.0));
    let own = figures.iter().zip(model_of).flat_map(|(figure, &model)| {
        let shown = models[model].light_nodes.iter().filter(|&&node| figure.pose.is_shown(node));
        shown.filter_map(|&node| {
            let world =
                Mat4::from_cols_array_2d(&figure.transform) * Mat4::from_cols_array_2d(&figure.pose.world(node));
            PlacedLight::new(
                figure.pose.light(figure.pose.scene()[node].light?),
                &world,
                Vec3::from_slice(&figure.transform[0]).length(),
                view.light_intensity.unwrap_or(1.0),
            )
        })
    });
    added.chain(own).collect()
}
