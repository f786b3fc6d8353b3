//! Converts FBX cameras and lights.

use std::f32::consts::{FRAC_PI_2, PI};

use maquette_scene::{Camera, Finding, Id, Light, LightKind, Node, Projection, SceneData, Severity, codes};

use super::file::{File, extras, name};
use super::look_at::Aim;
use super::space::{aim, index, is_aimed, vector};

/// The id that each of the file's items got, by `typed_id`.
type Ids<T> = Vec<Option<Id<T>>>;

/// Returns the aims of those that have a look-at target, and the ids of all.
pub(super) fn attach(file: &File, data: &mut SceneData) -> (Vec<Aim>, Ids<Camera>, Ids<Light>) {
    let mut aims = Vec::new();
    let (mut cameras, mut lights) = (vec![None; file.scene.cameras.len()], vec![None; file.scene.lights.len()]);
    for (at, node) in file.space.order.iter().map(|&node| &file.scene.nodes[node]).enumerate() {
        if let Some(source) = &node.camera {
            let camera = *cameras[index(&source.element)].get_or_insert_with(|| {
                let mut camera = camera(source);
                (camera.name, camera.metadata) =
                    (name(&node.element.name).or_else(|| name(&source.element.name)), extras(&source.element));
                data.add(camera)
            });
            let holder = holder(file, node, Id::new(at), true, data);
            data[holder].camera = Some(camera);
            aims.extend(Aim::of(file, node, holder));
        }
        if let Some(source) = &node.light {
            let light = *lights[index(&source.element)].get_or_insert_with(|| {
                if matches!(source.type_, ufbx::LightType::Area | ufbx::LightType::Volume) {
                    let (place, message) =
                        (format!("Light \"{}\"", node.element.name), "an area or volume light became a point light");
                    Finding::new(Severity::Warning, codes::FBX_LIGHT_APPROXIMATED, place, message)
                        .fold_into(&mut data.findings);
                }
                let mut light = light(&file.scene, source);
                (light.name, light.metadata) =
                    (name(&node.element.name).or_else(|| name(&source.element.name)), extras(&source.element));
                data.add(light)
            });
            let holder = holder(file, node, Id::new(at), false, data);
            data[holder].light = Some(light);
            aims.extend(Aim::of(file, node, holder));
        }
    }
    (aims, cameras, lights)
}

/// Returns the node to attach a camera or a light to. That is the node itself if it was rotated to glTF's -Z
/// convention, and otherwise a new child that has this rotation.
fn holder(file: &File, node: &ufbx::Node, id: Id<Node>, is_camera: bool, data: &mut SceneData) -> Id<Node> {
    if is_aimed(node) {
        return id;
    }
    let mut child = Node::default();
    child.name = Some(format!("{} ({})", node.element.name, if is_camera { "camera" } else { "light" }));
    child.parent = Some(id);
    child.transform.translation = file.space.nodes[index(&node.element)].point(ufbx::Vec3::default());
    child.transform.rotation = aim(is_camera).as_quat().into();
    data.add(child)
}

fn positive(number: f64) -> Option<f32> {
    Some(number as f32).filter(|number| number.is_normal() && *number > 0.0)
}

pub(super) fn camera(source: &ufbx::Camera) -> Camera {
    let near = positive(source.near_plane).unwrap_or(0.01);
    let far = positive(source.far_plane).filter(|&far| far > near);
    match source.projection_mode {
        ufbx::ProjectionMode::Perspective => {
            let y_fov = positive(source.field_of_view_deg.y.to_radians()).filter(|&angle| angle < PI).unwrap_or(0.7);
            let aspect = positive(source.field_of_view_tan.x / source.field_of_view_tan.y);
            Camera::new(Projection::Perspective { y_fov, aspect }, near, far)
        }
        ufbx::ProjectionMode::Orthographic => {
            let [x_mag, y_mag] = [source.orthographic_size.x, source.orthographic_size.y]
                .map(|size| positive(size / 2.0).unwrap_or(1.0));
            Camera::new(Projection::Orthographic { x_mag, y_mag }, near, far.or(Some(near + 1e4)))
        }
    }
}

pub(super) fn light(scene: &ufbx::Scene, source: &ufbx::Light) -> Light {
    let kind = match source.type_ {
        ufbx::LightType::Directional => LightKind::Directional,
        ufbx::LightType::Point | ufbx::LightType::Area | ufbx::LightType::Volume => LightKind::Point,
        ufbx::LightType::Spot => {
            // FBX stores the full cone angle in degrees, and glTF the half angle in radians.
            let [inner, outer] = [source.inner_angle, source.outer_angle].map(|cone| positive(cone.to_radians() / 2.0));
            let outer_angle = outer.or(inner).unwrap_or(PI / 8.0).min(FRAC_PI_2);
            LightKind::Spot { inner_angle: inner.unwrap_or(0.0).min(outer_angle * 0.999), outer_angle }
        }
    };
    // Blender 2.80 and later (exporter version 4.12) writes the total power in watts, so divide by the sphere's 4π.
    let in_watts =
        scene.metadata.exporter == ufbx::Exporter::BlenderBinary && scene.metadata.exporter_version >= 4_012_000;
    let spread = if in_watts && kind != LightKind::Directional { 4.0 * PI } else { 1.0 };
    let mut light = Light::new(kind, positive(source.intensity).filter(|_| source.cast_light).unwrap_or(0.0) / spread);
    light.color = vector(source.color).to_array().map(|part| positive(part).unwrap_or(0.0).min(1.0));
    light
}
