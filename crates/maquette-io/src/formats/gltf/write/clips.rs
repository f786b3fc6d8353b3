//! Animations.

use glam::DVec3;
use maquette_scene::{CameraProperty, Clip, Curve, LightKind, LightProperty, Projection, Shading, Target, codes};

use super::buffer::Usage;
use super::{Document, materials};
use crate::formats::gltf::names::{GLOSSINESS, INTERPOLATIONS, LIGHTS, POINTER, TEXTURE_TRANSFORM, VISIBILITY, code};
use crate::formats::gltf::pointer::{CAMERA_PROPERTIES, LIGHT_PROPERTIES, UV_PROPERTIES, material_path};
use crate::formats::gltf::read::recentre::shifted_curve;
use crate::json::Value;

impl<'a> Document<'a> {
    /// The JSON pointer to `target`, if the file will have something there.
    fn pointer(&self, target: Target) -> Option<String> {
        let data = self.data;
        Some(match target {
            Target::Visible(node) => format!("/nodes/{}/extensions/{VISIBILITY}/visible", node.index()),
            Target::Factor(material, factor) if materials::has_place(&data[material], factor) => {
                format!(
                    "/materials/{}/{}",
                    material.index(),
                    material_path(factor.info().extension, factor.info().path)
                )
            }
            Target::Uv(material, slot, property) => {
                let info = slot.info();
                (info.extension != Some(GLOSSINESS) || data[material].shading == Shading::SpecularGlossiness)
                    .then_some(())?;
                let (texture, property) = (material_path(info.extension, info.path), code(&UV_PROPERTIES, property)?);
                format!("/materials/{}/{texture}/extensions/{TEXTURE_TRANSFORM}/{property}", material.index())
            }
            Target::Light(light, property) => {
                let is_there = match property {
                    LightProperty::InnerAngle | LightProperty::OuterAngle => {
                        matches!(data[light].kind, LightKind::Spot { .. })
                    }
                    LightProperty::Range => data[light].range.is_some(),
                    _ => true,
                };
                let path = code(&LIGHT_PROPERTIES, property).filter(|_| is_there)?;
                format!("/extensions/{LIGHTS}/lights/{}/{path}", light.index())
            }
            Target::Camera(camera, property) => {
                let (kind, has_aspect) = match data[camera].projection {
                    Projection::Perspective { aspect, .. } => ("perspective", aspect.is_some()),
                    _ => ("orthographic", false),
                };
                let is_there = (property != CameraProperty::Aspect || has_aspect)
                    && (property != CameraProperty::Far || data[camera].far.is_some());
                let (path, _) = CAMERA_PROPERTIES
                    .iter()
                    .find(|(path, known)| is_there && *known == property && path.starts_with(kind))?;
                format!("/cameras/{}/{path}", camera.index())
            }
            _ => return None,
        })
    }

    fn target(&mut self, target: Target) -> Option<Value<'a>> {
        let (node, path) = match target {
            Target::Translation(node) => (node, "translation"),
            Target::Rotation(node) => (node, "rotation"),
            Target::Scale(node) => (node, "scale"),
            Target::Weights(node) => (node, "weights"),
            _ => {
                let (pointer, mut json) = (self.pointer(target)?, Value::object().with("path", "pointer"));
                self.extension(&mut json, POINTER).set("pointer", pointer);
                return Some(json);
            }
        };
        Some(Value::object().with("node", node.index()).with("path", path))
    }

    fn sampler(&mut self, curve: &Curve) -> Value<'a> {
        Value::object()
            .with("input", self.buffer.times(&curve.times))
            .with("interpolation", code(&INTERPOLATIONS, curve.interpolation))
            .with("output", self.buffer.packed(&curve.values, Usage::Other))
    }

    /// `None` for a clip with no channels, which glTF cannot hold.
    pub(super) fn clip(&mut self, index: usize, clip: &'a Clip) -> Option<Value<'a>> {
        let (origin, place) = (DVec3::from(self.data.origin), || format!("animations[{index}]"));
        let (mut samplers, mut channels, mut written) = (Vec::new(), Vec::new(), vec![[None; 2]; clip.curves.len()]);
        for channel in &clip.channels {
            let Some(target) = self.target(channel.target) else {
                self.report.warn(codes::CHANNEL_DROPPED, place(), "left out a channel whose target is not written");
                continue;
            };
            let moves_root = matches!(channel.target, Target::Translation(node) if self.data[node].parent.is_none());
            let (curve, is_shifted) = (&clip.curves[channel.curve], moves_root && origin != DVec3::ZERO);
            let sampler = *written[channel.curve][usize::from(is_shifted)].get_or_insert_with(|| {
                samplers.push(if is_shifted {
                    self.sampler(&shifted_curve(curve, origin))
                } else {
                    self.sampler(curve)
                });
                samplers.len() - 1
            });
            channels.push(Value::object().with("sampler", sampler).with("target", target));
        }
        if channels.is_empty() {
            let name = clip.name.as_ref().map_or(String::new(), |name| format!(" \"{name}\""));
            self.report.warn(
                codes::CLIP_DROPPED,
                place(),
                format!("left out the clip{name}: glTF cannot hold one that animates nothing"),
            );
            return None;
        }
        let json = self.object(clip.name.as_deref(), &clip.metadata);
        Some(json.with("channels", Value::Array(channels)).with("samplers", Value::Array(samplers)))
    }
}
