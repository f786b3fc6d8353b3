//! The animatable properties that are not transforms or morph weights, as in `KHR_animation_pointer`.

use std::collections::BTreeMap;
use std::f32::consts::{FRAC_PI_2, PI};

use glam::Vec4;

use crate::{
    Camera, CameraProperty, Id, Light, LightKind, LightProperty, Material, Projection, SceneData, Target, UvProperty,
};

/// A pose's copy-on-write overrides of the scene's materials, lights and cameras.
#[derive(Clone, Debug, Default)]
pub(super) struct Copies {
    pub materials: BTreeMap<Id<Material>, Material>,
    pub lights: BTreeMap<Id<Light>, Light>,
    pub cameras: BTreeMap<Id<Camera>, Camera>,
}

impl Copies {
    pub fn material(&mut self, scene: &SceneData, id: Id<Material>) -> &mut Material {
        self.materials.entry(id).or_insert_with(|| scene[id].clone())
    }

    pub fn light(&mut self, scene: &SceneData, id: Id<Light>) -> &mut Light {
        self.lights.entry(id).or_insert_with(|| scene[id].clone())
    }

    pub fn camera(&mut self, scene: &SceneData, id: Id<Camera>) -> &mut Camera {
        self.cameras.entry(id).or_insert_with(|| scene[id].clone())
    }

    /// Sets a property, clamped to its valid range, because a cubic spline or an additive layer can overshoot.
    pub fn set(&mut self, scene: &SceneData, target: Target, value: Vec4) {
        match target {
            Target::Factor(id, factor) => self.material(scene, id).set_factor(factor, &value.to_array()),
            Target::Uv(id, slot, property) => {
                let Some(texture) = self.material(scene, id).texture_mut(slot) else { return };
                match property {
                    UvProperty::Offset => texture.transform.offset = [value.x, value.y],
                    UvProperty::Rotation => texture.transform.rotation = value.x,
                    UvProperty::Scale => texture.transform.scale = [value.x, value.y],
                }
            }
            Target::Light(id, property) => set_light(self.light(scene, id), property, value.max(Vec4::ZERO)),
            Target::Camera(id, property) => set_camera(self.camera(scene, id), property, value.x),
            _ => {}
        }
    }
}

/// Decodes an optional property, such as a light's range or a far plane. A cell stores an absent value as zero.
fn limit(value: f32) -> Option<f32> {
    (value > 0.0).then_some(value)
}

fn set_light(light: &mut Light, property: LightProperty, value: Vec4) {
    match (property, &mut light.kind) {
        (LightProperty::Color, _) => light.color = value.min(Vec4::ONE).truncate().into(),
        (LightProperty::Intensity, _) => light.intensity = value.x,
        (LightProperty::Range, _) => light.range = limit(value.x),
        (LightProperty::InnerAngle, LightKind::Spot { inner_angle: angle, .. })
        | (LightProperty::OuterAngle, LightKind::Spot { outer_angle: angle, .. }) => *angle = value.x.min(FRAC_PI_2),
        _ => {}
    }
}

fn set_camera(camera: &mut Camera, property: CameraProperty, value: f32) {
    match (property, &mut camera.projection) {
        (CameraProperty::Near, _) => camera.near = value.max(0.0),
        (CameraProperty::Far, _) => camera.far = limit(value),
        (CameraProperty::YFov, Projection::Perspective { y_fov, .. }) => *y_fov = value.clamp(1e-4, PI - 1e-4),
        (CameraProperty::Aspect, Projection::Perspective { aspect, .. }) => *aspect = limit(value),
        (CameraProperty::XMag, Projection::Orthographic { x_mag: half, .. })
        | (CameraProperty::YMag, Projection::Orthographic { y_mag: half, .. }) => *half = value,
        _ => {}
    }
}

/// The number of float components in a property.
pub(super) fn width(target: Target) -> usize {
    match target {
        Target::Factor(_, factor) => factor.info().default.len(),
        Target::Uv(_, _, UvProperty::Offset | UvProperty::Scale) => 2,
        Target::Light(_, LightProperty::Color) => 3,
        _ => 1,
    }
}

/// A property's rest value, as stored in the scene. Returns `None` if the scene has no such property, and for
/// transforms and morph weights.
pub(super) fn at_rest(scene: &SceneData, target: Target) -> Option<Vec4> {
    let cell = |numbers: &[f32]| Some(Vec4::from_array(std::array::from_fn(|i| *numbers.get(i).unwrap_or(&0.0))));
    match target {
        Target::Translation(_) | Target::Rotation(_) | Target::Scale(_) => None,
        Target::Weights(_) | Target::Weight(..) => None,
        Target::Visible(node) => cell(&[f32::from(!scene.get(node)?.hidden)]),
        Target::Factor(id, factor) => cell(scene.get(id)?.factor(factor)),
        Target::Uv(id, slot, property) => {
            let transform = scene.get(id)?.texture(slot)?.transform;
            match property {
                UvProperty::Offset => cell(&transform.offset),
                UvProperty::Rotation => cell(&[transform.rotation]),
                UvProperty::Scale => cell(&transform.scale),
            }
        }
        Target::Light(id, property) => {
            let light = scene.get(id)?;
            match (property, light.kind) {
                (LightProperty::Color, _) => cell(&light.color),
                (LightProperty::Intensity, _) => cell(&[light.intensity]),
                (LightProperty::Range, _) => cell(light.range.as_slice()),
                (LightProperty::InnerAngle, LightKind::Spot { inner_angle: angle, .. })
                | (LightProperty::OuterAngle, LightKind::Spot { outer_angle: angle, .. }) => cell(&[angle]),
                _ => None,
            }
        }
        Target::Camera(id, property) => {
            let camera = scene.get(id)?;
            match (property, camera.projection) {
                (CameraProperty::Near, _) => cell(&[camera.near]),
                (CameraProperty::Far, _) => cell(camera.far.as_slice()),
                (CameraProperty::Aspect, Projection::Perspective { aspect, .. }) => cell(aspect.as_slice()),
                (CameraProperty::YFov, Projection::Perspective { y_fov: value, .. })
                | (CameraProperty::XMag, Projection::Orthographic { x_mag: value, .. })
                | (CameraProperty::YMag, Projection::Orthographic { y_mag: value, .. }) => cell(&[value]),
                _ => None,
            }
        }
    }
}
