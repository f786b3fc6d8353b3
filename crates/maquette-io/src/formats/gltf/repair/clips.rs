//! Repairs clips: times must increase strictly from zero, and values must have the format that their target needs.

use glam::Vec4;
use maquette_scene::{
    Blob, Clip, Component, Curve, Format, Interpolation, LightProperty, SceneData, Stream, Target, UvProperty, codes,
};
use rustc_hash::FxHashMap;

use crate::formats::memo::Memo;
use crate::formats::report::Report;

/// The format that a target needs for its keyframe values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shape {
    Floats(u8),
    Rotation,
    Weights,
    Switch,
}

/// `None` if the target is no longer there.
fn shape_of(target: Target, data: &SceneData) -> Option<Shape> {
    Some(match target {
        Target::Translation(_) | Target::Scale(_) | Target::Light(_, LightProperty::Color) => Shape::Floats(3),
        Target::Rotation(_) => Shape::Rotation,
        Target::Weights(node) => data[node].mesh.map(|_| Shape::Weights)?,
        Target::Weight(node, _) => data[node].mesh.map(|_| Shape::Floats(1))?,
        Target::Visible(_) => Shape::Switch,
        Target::Factor(_, factor) => Shape::Floats(factor.info().default.len() as u8),
        Target::Uv(material, slot, property) => {
            data[material].texture(slot).map(|_| Shape::Floats(if property == UvProperty::Rotation { 1 } else { 2 }))?
        }
        _ => Shape::Floats(1),
    })
}

/// Returns the times as strictly increasing floats, and whether any equal times had to be moved apart.
fn rising(times: &Stream, delay: f32) -> (Stream, bool) {
    let stored = times.flat_floats();
    let is_rising = stored.is_sorted_by(|a, b| a < b);
    if is_rising && delay == 0.0 && times.format() == Format::float(1) {
        return (times.clone(), false);
    }
    let mut last = f32::NEG_INFINITY;
    let later = stored.iter().map(|time| {
        last = (time + delay).max(if last < 0.0 { 0.0 } else { last.next_up().max(f32::MIN_POSITIVE) });
        last
    });
    (Stream::from_scalars(later.collect()), !is_rising)
}

/// The values in `shape`, and how many rotations had to be scaled. `interpolation` is the one that they were made for.
fn shaped(values: &Stream, shape: Shape, interpolation: Interpolation, drop_tangents: bool) -> (Stream, usize) {
    let (format, is_cubic) = (values.format(), interpolation == Interpolation::CubicSpline);
    let width = match shape {
        Shape::Floats(width) => width,
        Shape::Rotation => 4,
        Shape::Weights | Shape::Switch => 1,
    };
    let mut numbers = values.flat_floats();
    let mut scaled = 0;
    if shape == Shape::Rotation {
        for key in (usize::from(is_cubic)..numbers.len() / 4).step_by(if is_cubic { 3 } else { 1 }) {
            let rotation = Vec4::from_slice(&numbers[4 * key..]);
            if (rotation.length() - 1.0).abs() > 0.0076 {
                rotation.normalize_or(Vec4::W).write_to_slice(&mut numbers.to_mut()[4 * key..]);
                scaled += 1;
            }
        }
    }
    let may_be_short =
        matches!(shape, Shape::Rotation | Shape::Weights) && format.normalized && format.component != Component::U32;
    if shape == Shape::Switch {
        let keys = numbers.iter().skip(is_cubic.into()).step_by(if is_cubic { 3 } else { 1 });
        let bytes: Vec<u8> = keys.map(|&value| u8::from(value != 0.0)).collect();
        (Stream::packed(bytes.into(), Format::new(Component::U8, 1)), 0)
    } else if drop_tangents {
        let third = numbers.len() / 3;
        (Stream::packed(Blob::from_values(numbers[third..2 * third].to_vec()), Format::float(width)), scaled)
    } else if scaled == 0 && format.width == width && (format.component == Component::F32 || may_be_short) {
        (values.clone(), 0)
    } else {
        (Stream::packed(Blob::from_values(numbers.into_owned()), Format::float(width)), scaled)
    }
}

/// Leaves each clip with only the curves that it uses, each in a format that is valid for all of its channels.
pub(super) fn repair(data: &mut SceneData, report: &mut Report) {
    let (mut times, mut values) = (Memo::default(), Memo::default());
    let mut clips: Vec<Clip> = std::mem::take(&mut data.clips);
    for (index, clip) in clips.iter_mut().enumerate() {
        let delay = if clip.start < 0.0 { -clip.start } else { 0.0 };
        if delay > 0.0 {
            clip.markers.iter_mut().for_each(|marker| marker.time += delay);
            let message = format!("started before time 0, and now starts {delay} s later");
            report.warn(codes::ACCESSOR_ANIMATION_INPUT_NEGATIVE, format!("animations[{index}]"), message);
        }
        let (old, mut known) = (std::mem::take(&mut clip.curves), FxHashMap::default());
        clip.channels.retain_mut(|channel| {
            let Some(shape) = shape_of(channel.target, data) else {
                report.warn(
                    codes::CHANNEL_DROPPED,
                    format!("animations[{index}]"),
                    "left out a channel whose target is not written",
                );
                return false;
            };
            let (number, curve) = (channel.curve, &old[channel.curve]);
            channel.curve = *known.entry((number, shape)).or_insert_with(|| {
                let place = || format!("animations[{index}].samplers[{number}]");
                let (times, was_moved) = times.of(delay.to_bits(), &[&curve.times], || rising(&curve.times, delay));
                if was_moved {
                    report.note(
                        codes::ACCESSOR_ANIMATION_INPUT_NON_INCREASING,
                        place(),
                        "keys at the same time were moved apart",
                    );
                }
                // A spline needs two keys.
                let is_lone = curve.interpolation == Interpolation::CubicSpline && times.len() == 1;
                let key = (shape, curve.interpolation, is_lone);
                let (values, scaled) =
                    values.of(key, &[&curve.values], || shaped(&curve.values, shape, key.1, is_lone));
                if scaled > 0 {
                    let code = codes::ACCESSOR_ANIMATION_SAMPLER_OUTPUT_NON_NORMALIZED_QUATERNION;
                    report.warn(code, place(), format!("{scaled} rotations were scaled to length 1"));
                }
                let steps = is_lone || shape == Shape::Switch;
                clip.curves.push(Curve::new(
                    times,
                    values,
                    if steps { Interpolation::Step } else { curve.interpolation },
                ));
                clip.curves.len() - 1
            });
            true
        });
    }
    data.clips = clips;
}
