//! The JSON pointers of `KHR_animation_pointer`.

use maquette_scene::{CameraProperty, Factor, Id, LightProperty, Slot, Target, UvProperty, cold_path};

use super::names::{LIGHTS, TEXTURE_TRANSFORM, meaning};

pub(crate) const UV_PROPERTIES: [(&str, UvProperty); 3] =
    [("offset", UvProperty::Offset), ("rotation", UvProperty::Rotation), ("scale", UvProperty::Scale)];

pub(crate) const LIGHT_PROPERTIES: [(&str, LightProperty); 5] = [
    ("color", LightProperty::Color),
    ("intensity", LightProperty::Intensity),
    ("range", LightProperty::Range),
    ("spot/innerConeAngle", LightProperty::InnerAngle),
    ("spot/outerConeAngle", LightProperty::OuterAngle),
];

pub(crate) const CAMERA_PROPERTIES: [(&str, CameraProperty); 8] = [
    ("perspective/yfov", CameraProperty::YFov),
    ("perspective/aspectRatio", CameraProperty::Aspect),
    ("orthographic/xmag", CameraProperty::XMag),
    ("orthographic/ymag", CameraProperty::YMag),
    ("perspective/znear", CameraProperty::Near),
    ("perspective/zfar", CameraProperty::Far),
    ("orthographic/znear", CameraProperty::Near),
    ("orthographic/zfar", CameraProperty::Far),
];

/// The keys from a material to one of its factors or slots.
pub(crate) fn material_path(extension: Option<&str>, path: &str) -> String {
    extension.map_or(path.into(), |name| format!("extensions/{name}/{path}"))
}

/// The property of node `index` at `path`, which is a channel's `path` or the end of a pointer.
#[inline]
pub(crate) fn node_target(index: usize, path: &[u8]) -> Option<Target> {
    Some(match path {
        b"rotation" => Target::Rotation(Id::new(index)),
        b"translation" => Target::Translation(Id::new(index)),
        b"scale" => Target::Scale(Id::new(index)),
        b"weights" => Target::Weights(Id::new(index)),
        b"extensions/KHR_node_visibility/visible" => Target::Visible(Id::new(index)),
        _ => return None,
    })
}

/// What `pointer` names, if it is something that maquette animates.
pub(crate) fn target_of(pointer: &str) -> Option<Target> {
    cold_path(|| parse(pointer))
}

fn parse(pointer: &str) -> Option<Target> {
    let lights = pointer.strip_prefix("/extensions/").and_then(|rest| rest.strip_prefix(LIGHTS));
    let (table, rest) = lights.unwrap_or(pointer).strip_prefix('/')?.split_once('/')?;
    let (index, path) = rest.split_once('/')?;
    let index = index.parse().ok()?;
    match (table, lights.is_some()) {
        ("lights", true) => Some(Target::Light(Id::new(index), meaning(&LIGHT_PROPERTIES, path)?)),
        ("nodes", false) => match path.strip_prefix("weights/") {
            Some(weight) => Some(Target::Weight(Id::new(index), weight.parse().ok()?)),
            None => node_target(index, path.as_bytes()),
        },
        ("cameras", false) => Some(Target::Camera(Id::new(index), meaning(&CAMERA_PROPERTIES, path)?)),
        ("materials", false) => {
            let is_at = |extension, own: &str, path: &str| path.ends_with(own) && material_path(extension, own) == path;
            if let Some((texture, property)) = path.split_once(&format!("/extensions/{TEXTURE_TRANSFORM}/")) {
                let slot = Slot::ALL.iter().find(|slot| is_at(slot.info().extension, slot.info().path, texture))?;
                return Some(Target::Uv(Id::new(index), *slot, meaning(&UV_PROPERTIES, property)?));
            }
            let factor = Factor::ALL.iter().find(|factor| is_at(factor.info().extension, factor.info().path, path))?;
            Some(Target::Factor(Id::new(index), *factor))
        }
        _ => None,
    }
}
