//! Validates the structure of animations. Keyframe times and values are checked in `data`.

use std::fmt::Display;

use maquette_scene::{Component, Format, codes};
use rustc_hash::FxHashMap;

use super::accessors::{Accessors, Usage};
use super::findings::Findings;
use super::meshes::MeshFacts;
use super::tables::{Tables, named};
use crate::formats::gltf::names::POINTER;
use crate::json::Value;

fn is_cubic(sampler: &Value) -> bool {
    sampler.get("interpolation").str() == Some("CUBICSPLINE")
}

fn check_sampler(sampler: &Value, accessors: &mut Accessors, place: &dyn Display, out: &mut Findings) {
    accessors.claim(sampler.get("output"), Usage::Keys, &format_args!("{place}.output"), out);
    let place = format_args!("{place}.input");
    let Some(times) = accessors.claim(sampler.get("input"), Usage::Times, &place, out) else { return };
    if times.accessor.format != Format::float(1) {
        let message = format_args!("the times are {}; expected scalar floats", times.accessor.format);
        out.error(codes::ANIMATION_SAMPLER_INPUT_ACCESSOR_INVALID_FORMAT, place, message);
    }
    if !times.has_bounds {
        let message = format_args!("accessors[{}] has no min and max", sampler.get("input"));
        out.error(codes::ANIMATION_SAMPLER_INPUT_ACCESSOR_WITHOUT_BOUNDS, place, message);
    }
    if is_cubic(sampler) && times.accessor.count < 2 {
        out.error(
            codes::ANIMATION_SAMPLER_INPUT_ACCESSOR_TOO_FEW_ELEMENTS,
            place,
            "a cubic spline needs two keys, and this has one",
        );
    }
}

fn check_pointer(target: &Value, place: &dyn Display, out: &mut Findings) {
    let place = format_args!("{place}.target.extensions.{POINTER}");
    if target.get("node").is_some() {
        out.error(
            codes::KHR_ANIMATION_POINTER_ANIMATION_CHANNEL_TARGET_NODE,
            place,
            "the channel names a node as well as a pointer",
        );
    }
    if let Some(path) = target.get("path").str().filter(|path| *path != "pointer") {
        out.error(
            codes::KHR_ANIMATION_POINTER_ANIMATION_CHANNEL_TARGET_PATH,
            place,
            format_args!("the path is \"{path}\"; expected \"pointer\""),
        );
    }
    let is_sound = |text: &str| {
        (text.is_empty() || text.starts_with('/')) && text.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']))
    };
    if let Some(text) = target.extension(POINTER).get("pointer").str().filter(|text| !is_sound(text)) {
        out.error(
            codes::PATTERN_MISMATCH,
            format_args!("{place}.pointer"),
            format_args!("\"{text}\" is not a JSON pointer"),
        );
    }
}

/// Checks a sampler's output accessor. `per_key` is the number of elements in one keyframe's value, if it is known.
fn check_output(
    sampler: &Value,
    path: &str,
    per_key: Option<usize>,
    accessors: &mut Accessors,
    place: &dyn Display,
    out: &mut Findings,
) {
    let keys = accessors.get(sampler.get("input")).map(|times| times.accessor.count);
    let Some(Some(values)) = sampler.get("output").index().and_then(|index| accessors.entries.get_mut(index)) else {
        return;
    };
    let (format, place) = (values.accessor.format, format_args!("{place}.sampler"));
    let is_fraction = format.component == Component::F32 || format.normalized && format.component.size() < 4;
    let (is_allowed, wanted) = match path {
        "rotation" => (format.width == 4 && is_fraction, "quaternions"),
        "weights" => (format.width == 1 && is_fraction, "scalar floats or normalized integers"),
        _ => (format == Format::float(3), "three floats"),
    };
    if !is_allowed || values.accessor.columns > 1 {
        let message = format_args!("its values are {format}, but a {path} needs {wanted}");
        out.error(codes::ANIMATION_SAMPLER_OUTPUT_ACCESSOR_INVALID_FORMAT, place, message);
    } else if path == "rotation" {
        (values.demands.rotations, values.demands.cubic) = (true, is_cubic(sampler));
    }
    if let Some((keys, per_key)) = keys.zip(per_key) {
        let (found, wanted) =
            (values.accessor.count, u64::from(keys) * per_key as u64 * if is_cubic(sampler) { 3 } else { 1 });
        if u64::from(found) != wanted {
            let message = format_args!("it has {found} values, but {keys} keys of this {path} need {wanted}");
            out.error(codes::ANIMATION_SAMPLER_OUTPUT_ACCESSOR_INVALID_COUNT, place, message);
        }
    }
}

pub(super) fn check(tables: &Tables, meshes: &[MeshFacts], accessors: &mut Accessors, out: &mut Findings) {
    let facts: Vec<_> = tables.nodes.iter().map(|node| (node.get("matrix").is_some(), node.get("mesh"))).collect();
    for (index, animation) in tables.root.get("animations").items().iter().enumerate() {
        let (samplers, mut targets) = (animation.get("samplers").items(), FxHashMap::default());
        for (number, sampler) in samplers.iter().enumerate() {
            check_sampler(sampler, accessors, &format_args!("animations[{index}].samplers[{number}]"), out);
        }
        for (number, channel) in animation.get("channels").items().iter().enumerate() {
            let (place, target) = (format_args!("animations[{index}].channels[{number}]"), channel.get("target"));
            if let Some(sampler) = channel.get("sampler").index().filter(|sampler| *sampler >= samplers.len()) {
                let message = format_args!("names sampler {sampler}, but the animation has {}", samplers.len());
                out.error(codes::UNRESOLVED_REFERENCE, format_args!("{place}.sampler"), message);
            }
            if target.extension(POINTER).is_some() && tables.declared.contains(POINTER) {
                check_pointer(target, &place, out);
            }
            let (node, path) = (named(&facts, target.get("node")), target.get("path").str().unwrap_or(""));
            let earlier = node.map_or(number, |(node, _)| *targets.entry((node, path)).or_insert(number));
            if earlier != number {
                out.error(
                    codes::ANIMATION_DUPLICATE_TARGETS,
                    format_args!("{place}.target"),
                    format_args!("channel {earlier} already animates this node's {path}"),
                );
            }
            let per_key = match (path, node) {
                ("translation" | "rotation" | "scale", node) => {
                    if let Some((node, (true, _))) = node {
                        let message = format_args!("animates the {path} of nodes[{node}], which has a matrix");
                        out.error(codes::ANIMATION_CHANNEL_TARGET_NODE_MATRIX, format_args!("{place}.target"), message);
                    }
                    Some(1)
                }
                ("weights", Some((node, (_, mesh)))) => {
                    let count = named(meshes, mesh).map(|(_, mesh)| mesh.targets).filter(|count| *count > 0);
                    if count.is_none() {
                        let message = format_args!("animates the weights of nodes[{node}], which has no morph targets");
                        out.error(
                            codes::ANIMATION_CHANNEL_TARGET_NODE_WEIGHTS_NO_MORPHS,
                            format_args!("{place}.target"),
                            message,
                        );
                    }
                    count
                }
                ("weights", None) => None,
                _ => continue,
            };
            if let Some((_, sampler)) = named(samplers, channel.get("sampler")) {
                check_output(sampler, path, per_key, accessors, &place, out);
            }
        }
    }
}
