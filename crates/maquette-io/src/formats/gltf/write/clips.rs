//! Animations.

use glam::DVec3;
use maquette_scene::{CameraProperty, Clip, Curve, Id, LightKind, LightProperty, Projection, Shading, Target, codes};

use rustc_hash::FxHashMap;

use super::buffer::Usage;
use super::document::Document;
use super::materials;
use crate::formats::gltf::names::{GLOSSINESS, INTERPOLATIONS, LIGHTS, POINTER, TEXTURE_TRANSFORM, VISIBILITY, code};
use crate::formats::gltf::pointer::{self, CAMERA_PROPERTIES, LIGHT_PROPERTIES, UV_PROPERTIES, material_path};
use crate::formats::recentre::shifted_curve;
use crate::json::Value;

/// What the `target` of a source channel animates, with the source's indices, if maquette plays that.
fn target_of(target: &Value) -> Option<Target> {
    match target.extension(POINTER).get("pointer").str() {
        Some(text) => pointer::target_of(text),
        None => pointer::node_target(target.get("node").index()?, target.get("path").str()?.as_bytes()),
    }
}

impl<'a> Document<'a> {
    /// The JSON pointer to `target`, if the file will have something there.
    fn pointer(&self, target: Target) -> Option<String> {
        let data = self.data;
        Some(match target {
            Target::Visible(node) => format!("/nodes/{}/extensions/{VISIBILITY}/visible", self.node_index(node)),
            Target::Weight(node, index) => format!("/nodes/{}/weights/{index}", self.node_index(node)),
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
        Some(Value::object().with("node", self.node_index(node)).with("path", path))
    }

    /// `target` with the indices that its object has in the source.
    fn source_target(&self, target: Target) -> Option<Target> {
        fn id<T>(file_index: Option<u32>) -> Option<Id<T>> {
            file_index.map(|index| Id::new(index as usize))
        }
        let (data, node) = (self.data, target.node().and_then(|node| id(self.data[node].file_index)));
        Some(match target {
            Target::Translation(_) => Target::Translation(node?),
            Target::Rotation(_) => Target::Rotation(node?),
            Target::Scale(_) => Target::Scale(node?),
            Target::Weights(_) => Target::Weights(node?),
            Target::Weight(_, index) => Target::Weight(node?, index),
            Target::Visible(_) => Target::Visible(node?),
            Target::Factor(material, factor) => Target::Factor(id(data[material].file_index)?, factor),
            Target::Uv(material, slot, property) => Target::Uv(id(data[material].file_index)?, slot, property),
            Target::Light(light, property) => Target::Light(id(data[light].file_index)?, property),
            Target::Camera(camera, property) => Target::Camera(id(data[camera].file_index)?, property),
            _ => return None,
        })
    }

    fn sampler(&mut self, curve: &Curve, original: &'a Value<'a>) -> Value<'a> {
        let mut json = Value::object()
            .with("input", self.times(&curve.times, original.get("input")))
            .with("interpolation", code(&INTERPOLATIONS, curve.interpolation))
            .with("output", self.accessor(&curve.values, Usage::Other, original.get("output")));
        self.annotate(&mut json, original);
        json
    }

    /// `None` for a clip with no channels, which glTF cannot hold.
    pub fn clip(&mut self, index: usize, clip: &'a Clip) -> Option<Value<'a>> {
        let (origin, place) = (DVec3::from(self.data.origin), || format!("animations[{index}]"));
        let original = self.original.item("animations", clip.file_index);
        let (source_channels, source_samplers) = (original.get("channels"), original.get("samplers"));
        let mut source_numbers = FxHashMap::default();
        let (mut channels, mut samplers) = (Vec::new(), Vec::new());
        for (number, channel) in source_channels.items().iter().enumerate() {
            let target = target_of(channel.get("target"));
            target.into_iter().for_each(|target| _ = source_numbers.entry(target).or_insert(number));
            // A channel that maquette cannot play is copied. The others' places are filled in below.
            channels.extend(self.keeps_indices.then(|| if target.is_none() { channel.clone() } else { Value::Null }));
        }
        if self.keeps_indices {
            samplers = source_samplers.items().to_vec();
        }
        let (mut is_replaced, mut written) = (vec![false; samplers.len()], vec![[None; 2]; clip.curves.len()]);
        for channel in &clip.channels {
            let Some(target) = self.target(channel.target) else {
                self.report.warn(codes::CHANNEL_DROPPED, place(), "left out a channel whose target is not written");
                continue;
            };
            let number = original.is_some().then(|| source_numbers.get(&self.source_target(channel.target)?)).flatten();
            let source = number.map_or(Value::NULL, |&number| source_channels.item(number));
            let moves_root = matches!(channel.target, Target::Translation(node) if self.data[node].parent.is_none());
            let (curve, is_shifted) = (&clip.curves[channel.curve], moves_root && origin != DVec3::ZERO);
            let sampler = *written[channel.curve][usize::from(is_shifted)].get_or_insert_with(|| {
                let (shifted, stated) =
                    (is_shifted.then(|| shifted_curve(curve, origin)), source.get("sampler").index());
                let json = self.sampler(
                    shifted.as_ref().unwrap_or(curve),
                    stated.map_or(Value::NULL, |at| source_samplers.item(at)),
                );
                match stated
                    .filter(|&at| is_replaced.get_mut(at).is_some_and(|is_taken| !std::mem::replace(is_taken, true)))
                {
                    Some(at) => (samplers[at] = json, at).1,
                    None => (samplers.push(json), samplers.len() - 1).1,
                }
            });
            let mut json = Value::object().with("sampler", sampler).with("target", target);
            self.annotate(&mut json, source);
            match number.filter(|_| self.keeps_indices) {
                Some(&number) => channels[number] = json,
                None => channels.push(json),
            }
        }
        channels.retain(Value::is_some);
        if channels.is_empty() && self.keeps_indices && original.is_some() {
            return Some(original.clone());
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
        if self.keeps_unused && !self.keeps_indices {
            samplers.extend(self.unused_samplers(original, &place()));
        }
        let mut json = self.object(clip.name.as_deref(), &clip.metadata);
        self.copy_undefined(&mut json, original);
        Some(json.with("channels", Value::Array(channels)).with("samplers", Value::Array(samplers)))
    }
}
