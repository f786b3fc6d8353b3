//! Animations.

use maquette_scene::{Channel, Clip, Curve, Error, Finding, Format, Interpolation, Metadata, Severity, Stream, codes};

use super::accessors::Accessors;
use super::common::{self, Notes};
use crate::formats::gltf::names::{INTERPOLATIONS, POINTER, meaning};
use crate::formats::gltf::pointer;
use crate::formats::markers;
use crate::json::Reader;

/// An animation sampler whose accessors have not been resolved yet.
#[derive(Default)]
pub(super) struct Sampler {
    input: Option<u32>,
    output: Option<u32>,
    /// `Some(None)` if the file states one that does not exist.
    interpolation: Option<Option<Interpolation>>,
}

/// Reads an index. An invalid one gives `None`, so that only its channel is lost.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn lenient_index(json: &mut Reader) -> Result<Option<u32>, Error> {
    json.unsigned().map(Some).or_else(|_| json.skip().map(|()| None))
}

fn parse_sampler(json: &mut Reader, notes: &mut Notes) -> Result<Sampler, Error> {
    let (mut sampler, mut metadata) = (Sampler::default(), Metadata::default());
    json.object(|json, key| {
        match key {
            b"input" => sampler.input = lenient_index(json)?,
            b"output" => sampler.output = lenient_index(json)?,
            b"interpolation" => sampler.interpolation = Some(meaning(&INTERPOLATIONS, &*json.string()?)),
            _ => notes.other_member(json, key, &mut metadata)?,
        }
        Ok(())
    })?;
    notes.leave_in_source(&metadata);
    Ok(sampler)
}

/// A channel, or why it cannot be used.
#[inline]
fn parse_channel(json: &mut Reader, notes: &mut Notes) -> Result<Result<Channel, String>, Error> {
    let (mut sampler, mut node, mut path, mut pointer, mut metadata) = (None, None, None, None, Metadata::default());
    json.object(|json, key| match key {
        b"sampler" => lenient_index(json).map(|index| sampler = index),
        b"target" => json.object(|json, key| match key {
            b"node" => lenient_index(json).map(|index| node = index),
            b"path" => json.bytes().map(|text| path = Some(text)),
            b"extensions" => notes.extensions(json, &mut metadata, |json, name| {
                if name == POINTER {
                    pointer = json.value()?.get("pointer").string();
                }
                Ok(name == POINTER)
            }),
            _ => notes.other_member(json, key, &mut metadata),
        }),
        _ => notes.other_member(json, key, &mut metadata),
    })?;
    notes.leave_in_source(&metadata);
    notes.has_unplayed_channels |= pointer.as_deref().is_some_and(|pointer| pointer::target_of(pointer).is_none());
    let target = match (&pointer, node, &path) {
        (Some(pointer), ..) => pointer::target_of(pointer).ok_or_else(|| format!("{pointer} cannot be animated")),
        (_, Some(node), Some(path)) => pointer::node_target(node as usize, path)
            .ok_or_else(|| format!("\"{}\" is not a property of a node", path.escape_ascii())),
        _ => Err("it names no node and path".into()),
    };
    Ok(target.and_then(|target| Ok(Channel::new(target, sampler.ok_or("it names no sampler")? as usize))))
}

pub(super) fn parse(json: &mut Reader, index: usize, notes: &mut Notes) -> Result<(Clip, Vec<Sampler>), Error> {
    let (mut clip, mut samplers) = (Clip::default(), Vec::new());
    json.object(|json, key| {
        match key {
            b"name" => clip.name = common::name(json)?,
            b"samplers" => samplers = notes.list(json, parse_sampler)?,
            b"channels" => {
                let parsed = notes.list(json, parse_channel)?;
                clip.channels.reserve(parsed.len());
                for (number, channel) in parsed.into_iter().enumerate() {
                    match channel {
                        Ok(channel) => clip.channels.push(channel),
                        Err(why) => {
                            let place = format!("animations[{index}].channels[{number}]");
                            let message = format!("dropped the channel: {why}");
                            Finding::new(Severity::Warning, codes::CHANNEL_DROPPED, place, message)
                                .fold_into(&mut notes.findings);
                        }
                    }
                }
            }
            _ => notes.other_member(json, key, &mut clip.metadata)?,
        }
        Ok(())
    })?;
    markers::load(&mut clip);
    let mut is_used = vec![false; samplers.len()];
    clip.channels.iter().for_each(|channel| is_used.get_mut(channel.curve).into_iter().for_each(|used| *used = true));
    notes.needs_source |= is_used.contains(&false);
    Ok((clip, samplers))
}

/// Gives `clip` its curves. One that cannot be read is left with no keys, so that the constructor drops its channels.
pub(super) fn finish(
    clip: &mut Clip,
    index: usize,
    samplers: &[Sampler],
    accessors: &mut Accessors,
) -> Result<(), Error> {
    clip.curves.reserve_exact(samplers.len());
    for (number, sampler) in samplers.iter().enumerate() {
        let mut stream = |accessor: Option<u32>, key: &str| {
            accessors.stream(accessor.ok_or_else(|| common::missing(key))?, &|| key.into())
        };
        let read = stream(sampler.input, "input").and_then(|times| {
            let unknown = || common::not_in_list("of an unknown interpolation", "LINEAR, STEP or CUBICSPLINE");
            let interpolation = sampler.interpolation.unwrap_or(Some(Interpolation::Linear)).ok_or_else(unknown)?;
            Ok(Curve::new(times, stream(sampler.output, "output")?, interpolation))
        });
        let mut curve = match read {
            Ok(curve) => curve,
            Err(error) if crate::memory::is_exhaustion(&error) => return Err(error),
            Err(error) => {
                let place = format!("animations[{index}].samplers[{number}]");
                let finding = Finding::new(Severity::Warning, codes::SAMPLER_UNREADABLE, place, error.to_string());
                finding.fold_into(&mut accessors.findings);
                let empty = Stream::zeros(0, Format::float(1));
                Curve::new(empty.clone(), empty, Interpolation::Linear)
            }
        };
        curve.interpolation_implied = sampler.interpolation.is_none();
        clip.curves.push(curve);
    }
    Ok(())
}
