//! The animatable properties of cameras, lights and materials, as the scene's targets and their values.

use maquette_scene::{
    Camera, CameraProperty, Id, Light, LightKind, LightProperty, Material, Projection, SceneData, Slot, Target,
    UvProperty,
};
use ufbx::{Element, ElementType};

use super::images::{file_texture, uv_transform};
use super::space::{index, is_from_blender};
use super::{attachments, factors};

/// The properties whose animation is carried. Which ones a material has depends on its shader.
pub(super) fn is_carried(element: &Element, property: &str) -> bool {
    let known: &[&str] = match element.type_ {
        ElementType::Light => &["Intensity", "Color", "InnerAngle", "OuterAngle", "HotSpot", "Cone angle", "ConeAngle"],
        ElementType::Camera => &[
            "FocalLength",
            "FieldOfView",
            "FieldOfViewX",
            "FieldOfViewY",
            "NearPlane",
            "FarPlane",
            "OrthoZoom",
            "FilmWidth",
            "FilmHeight",
        ],
        ElementType::Texture => &["Translation", "Rotation", "Scaling"],
        _ => return ufbx::as_material(element).is_some_and(|material| factors::depends_on(material, property)),
    };
    known.contains(&property)
}

/// What the file's cameras, lights and materials have become, each by its `typed_id`. A material may have copies.
pub(super) struct Converted {
    pub cameras: Vec<Option<Id<Camera>>>,
    pub lights: Vec<Option<Id<Light>>>,
    pub materials: Vec<Vec<Id<Material>>>,
}

impl Converted {
    /// The targets that `element` decides, with their values in `scene`, which may be the file at any moment. The list
    /// has the same targets for all moments.
    pub fn values(&self, element: &Element, scene: &ufbx::Scene, data: &SceneData) -> Vec<(Target, Vec<f32>)> {
        let (at, mut values) = (index(element), Vec::new());
        match element.type_ {
            ElementType::Light if let Some(id) = self.lights[at] => {
                let light = attachments::light(scene, &scene.lights[at]);
                let mut add = |property, value: &[f32]| values.push((Target::Light(id, property), value.to_vec()));
                add(LightProperty::Color, &light.color);
                add(LightProperty::Intensity, &[light.intensity]);
                if let LightKind::Spot { inner_angle, outer_angle } = light.kind {
                    add(LightProperty::InnerAngle, &[inner_angle]);
                    add(LightProperty::OuterAngle, &[outer_angle]);
                }
            }
            ElementType::Camera if let Some(id) = self.cameras[at] => {
                let camera = attachments::camera(&scene.cameras[at]);
                let mut add = |property, value: f32| values.push((Target::Camera(id, property), vec![value]));
                add(CameraProperty::Near, camera.near);
                data[id].far.into_iter().for_each(|far| add(CameraProperty::Far, camera.far.unwrap_or(far)));
                match camera.projection {
                    Projection::Perspective { y_fov, .. } => add(CameraProperty::YFov, y_fov),
                    Projection::Orthographic { x_mag, y_mag } => {
                        add(CameraProperty::XMag, x_mag);
                        add(CameraProperty::YMag, y_mag);
                    }
                    _ => {}
                }
            }
            ElementType::Material => {
                for &id in &self.materials[at] {
                    let factors = factors::animatable(&scene.materials[at], &data[id], is_from_blender(scene));
                    values.extend(factors.into_iter().map(|(factor, value)| (Target::Factor(id, factor), value)));
                }
            }
            ElementType::Texture => {
                let transform = uv_transform(&scene.textures[at]);
                let parts = [
                    (UvProperty::Offset, &transform.offset[..]),
                    (UvProperty::Rotation, &[transform.rotation]),
                    (UvProperty::Scale, &transform.scale),
                ];
                for (source, ids) in scene.materials.iter().zip(&self.materials) {
                    let pbr = &source.pbr;
                    let maps = [
                        (Slot::BaseColor, &pbr.base_color),
                        (Slot::Emissive, &pbr.emission_color),
                        (Slot::Normal, &pbr.normal_map),
                        (Slot::MetallicRoughness, &pbr.roughness),
                        (Slot::Occlusion, &pbr.ambient_occlusion),
                    ];
                    let slots = maps
                        .into_iter()
                        .filter(|(_, map)| file_texture(map).is_some_and(|used| index(&used.element) == at));
                    for (slot, &id) in slots
                        .flat_map(|(slot, _)| ids.iter().map(move |id| (slot, id)))
                        .filter(|(slot, id)| data[**id].texture(*slot).is_some())
                    {
                        values.extend(parts.map(|(property, value)| (Target::Uv(id, slot, property), value.to_vec())));
                    }
                }
            }
            _ => {}
        }
        values
    }
}
