//! Reads a BVH file. It states no unit, so its numbers are kept.

use glam::{Quat, Vec3};
use maquette_scene::{Blob, Channel, Clip, Curve, Error, Interpolation, SceneData, Stream, Target};

use super::hierarchy::{self, Column, expect, finite, unexpected};
use crate::context::Context;
use crate::formats::mesh::text::{Fault, Words, without_mark};

pub(super) fn read(file: &Blob, context: &Context) -> Result<SceneData, Error> {
    let (mut words, mut data) = (Words(without_mark(file)), SceneData::new());
    data.asset.format = Some("BVH".into());
    let mut clip = hierarchy::read(&mut words, &mut data, context)
        .and_then(|columns| motion(&mut words, &columns, &data, context))
        .map_err(|fault| fault.in_text(file))?;
    clip.name = context.model_name.rsplit_once('.').map(|(stem, _)| stem.to_owned());
    data.clips.extend((!clip.channels.is_empty()).then_some(clip));
    Ok(data)
}

/// Reads the `MOTION` section.
fn motion(words: &mut Words, columns: &[Column], data: &SceneData, context: &Context) -> Result<Clip, Fault> {
    ["Frames", ":"].into_iter().try_for_each(|keyword| expect(words, keyword))?;
    let stated = words.word();
    let frames = Words(stated).leading_integer().filter(|_| stated.iter().all(u8::is_ascii_digit));
    let frames = frames.ok_or_else(|| unexpected(stated, "the number of frames"))? as u64;
    ["Frame", "Time", ":"].into_iter().try_for_each(|keyword| expect(words, keyword))?;
    let (mut place, seconds) = (*words, finite(words)?);
    if frames > 1 && !(seconds > 0.0 && (seconds * frames as f32).is_finite()) {
        return Err(unexpected(place.word(), "a frame time above zero"));
    }
    if frames == 0 || columns.is_empty() {
        return Ok(Clip::default());
    }
    let miscounted = |place: &[u8], found: String| {
        Fault::at(place, format!("the file states {frames} frames of {} numbers, but {found}", columns.len()))
    };
    // Each number takes at least two bytes.
    let possible = frames.min((words.0.len() / 2 / columns.len() + 1) as u64);
    let joints: Vec<&[Column]> = columns.chunk_by(|a, b| a.node == b.node).collect();
    context.budget.spend(possible * (4 + 28 * joints.len() as u64))?;

    let mut keys = vec![(Vec::<[f32; 3]>::new(), Vec::<[f32; 4]>::new()); joints.len()];
    for frame in 0..frames {
        for (own, (translations, rotations)) in joints.iter().zip(&mut keys) {
            let (mut translation, mut rotation) = (None, None);
            for column in *own {
                if words.rest().is_empty() {
                    return Err(miscounted(
                        words.0,
                        format!("it ends in frame {}; it may have been cut short", frame + 1),
                    ));
                }
                let number = finite(words)?;
                // Rotations apply from the last channel to the first. A position takes the place of the joint's offset.
                if column.is_rotation {
                    *rotation.get_or_insert(Quat::IDENTITY) *=
                        Quat::from_axis_angle(Vec3::AXES[column.axis], number.to_radians());
                } else {
                    translation.get_or_insert(data[column.node].transform.translation)[column.axis] = number;
                }
            }
            let before = rotations.last().map_or(Quat::IDENTITY, |&before| Quat::from_array(before));
            translations.extend(translation);
            rotations.extend(rotation.map(|rotation| (rotation * rotation.dot(before).signum()).to_array()));
        }
    }
    if !words.is_done() {
        return Err(miscounted(words.0, "more follow them".to_owned()));
    }

    let times = Stream::from_scalars((0..frames).map(|frame| (frame as f64 * f64::from(seconds)) as f32).collect());
    let mut clip = Clip::default();
    for (own, (mut translations, rotations)) in joints.into_iter().zip(keys) {
        let node = own[0].node;
        // Some writers mean positions to be added to the offset, and write zeros for every joint but the root.
        if data[node].parent.is_some() && translations.iter().all(|translation| *translation == [0.0; 3]) {
            translations.clear();
        }
        let channels = [
            (Target::Translation(node), Stream::from_floats(translations)),
            (Target::Rotation(node), Stream::from_floats(rotations)),
        ];
        for (target, values) in channels.into_iter().filter(|(_, values)| !values.is_empty()) {
            clip.channels.push(Channel::new(target, clip.curves.len()));
            clip.curves.push(Curve::new(times.clone(), values, Interpolation::Linear));
        }
    }
    Ok(clip)
}
