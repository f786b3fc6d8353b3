//! Checks clips. A channel that cannot be played is dropped, and the rest of its clip is kept.

use rustc_hash::{FxHashMap, FxHashSet};

use super::nodes::place_of;
use super::report::{MAX_LISTED_PER_CODE, Report};
use super::streams::{Identity, Memo, is_finite};
use crate::{
    Blob, Channel, Curve, Finding, Format, Interpolation, LightProperty, SceneData, Severity, Stream, Target,
    UvProperty, codes, cold_path, sort,
};

/// The Khronos validator's code for a fault, and a description of it.
type Fault = (&'static str, String);

#[derive(Clone, Copy)]
enum Times {
    Usable,
    OutOfOrder,
    NotFinite,
}

struct Curves {
    times: Memo<Times>,
    finite: Memo<bool>,
    sorted: FxHashMap<[Identity; 2], (Curve, Curve)>,
}

pub(super) fn check(data: &mut SceneData, report: &mut Report) {
    let mut curves = Curves { times: Memo::new(), finite: Memo::new(), sorted: FxHashMap::default() };
    let mut clips = std::mem::take(&mut data.clips);
    // For each node, the last clip that moved it and a bit for each property that that clip drives.
    let mut driven = vec![(u32::MAX, 0u8); if clips.is_empty() { 0 } else { data.nodes.len() }];
    let mut told = 0;
    for (index, clip) in (0..).zip(&mut clips) {
        let faults: Vec<Option<Fault>> = (clip.curves.iter_mut().enumerate())
            .map(|(number, curve)| {
                curves.check(curve, report, || format!("animations[{index}].samplers[{number}]")).err()
            })
            .collect();
        let (mut other_targets, mut is_used, mut number) = (FxHashSet::default(), vec![false; faults.len()], 0);
        clip.channels.retain(|channel| {
            number += 1;
            let outcome = check_channel(channel, &clip.curves, &faults, data).and_then(|()| {
                let is_first = match node_property(channel.target) {
                    Some((node, bit)) => {
                        let before = if driven[node].0 == index { driven[node].1 } else { 0 };
                        driven[node] = (index, before | bit);
                        before & bit == 0
                    }
                    None => other_targets.insert(channel.target),
                };
                let fault =
                    || (codes::ANIMATION_DUPLICATE_TARGETS, "an earlier channel drives the same property".into());
                if is_first { Ok(()) } else { Err(fault()) }
            });
            let Err((code, why)) = outcome else {
                is_used[channel.curve] = true;
                return true;
            };
            let place = format!("animations[{index}].channels[{}]", number - 1);
            let finding = Finding::new(Severity::Error, code, place, format!("dropped the channel: {why}")).with_loss();
            told += 1;
            if told <= MAX_LISTED_PER_CODE {
                report.0.push(finding)
            } else {
                finding.fold_into(&mut report.0)
            }
            false
        });

        let used = clip.curves.iter().zip(is_used).filter(|(_, is_used)| *is_used).map(|(curve, _)| &curve.times);
        let spans = used.map(|times| (times.get::<1>(0)[0], times.get::<1>(times.len() - 1)[0]));
        (clip.start, clip.end) = spans.reduce(|all, own| (all.0.min(own.0), all.1.max(own.1))).unwrap_or((0.0, 0.0));
        for (curve, _) in clip.curves.iter_mut().zip(&faults).filter(|(_, fault)| fault.is_some()) {
            (curve.times, curve.values) = (Stream::zeros(0, Format::float(1)), Stream::zeros(0, Format::float(1)));
        }
        for channel in &clip.channels {
            if let Some((index, 1..=4)) = node_property(channel.target)
                && data.nodes[index].matrix.take().is_some()
            {
                let message = "is animated but has a matrix that shears; the shear was left out";
                report.removed(
                    codes::ANIMATION_CHANNEL_TARGET_NODE_MATRIX,
                    place_of(&data.nodes[index], index),
                    message,
                );
            }
        }
    }
    data.clips = clips;
}

#[inline]
fn node_property(target: Target) -> Option<(usize, u8)> {
    match target {
        Target::Translation(node) => Some((node.index(), 1)),
        Target::Rotation(node) => Some((node.index(), 2)),
        Target::Scale(node) => Some((node.index(), 4)),
        Target::Weights(node) => Some((node.index(), 8)),
        _ => None,
    }
}

/// The number of components in the target property.
#[inline]
fn width_of(target: Target, data: &SceneData) -> Result<usize, Fault> {
    let width = match target {
        Target::Translation(node) | Target::Scale(node) => data.get(node).map(|_| 3),
        Target::Rotation(node) => data.get(node).map(|_| 4),
        Target::Visible(node) => data.get(node).map(|_| 1),
        Target::Weights(id) => match data.get(id).map(|node| node.mesh.map_or(0, |mesh| data[mesh].targets.len())) {
            Some(0) => {
                let why = format!(
                    "it animates the weights of {}, which has no morph targets",
                    place_of(&data[id], id.index())
                );
                return Err((codes::ANIMATION_CHANNEL_TARGET_NODE_WEIGHTS_NO_MORPHS, why));
            }
            width => width,
        },
        Target::Weight(node, index) => {
            data.get(node).and_then(|node| data[node.mesh?].targets.get(usize::from(index))).map(|_| 1)
        }
        Target::Factor(material, factor) => data.get(material).map(|_| factor.info().default.len()),
        Target::Uv(material, slot, property) => (data.get(material).and_then(|material| material.texture(slot)))
            .map(|_| if property == UvProperty::Rotation { 1 } else { 2 }),
        Target::Light(light, property) => data.get(light).map(|_| if property == LightProperty::Color { 3 } else { 1 }),
        Target::Camera(camera, _) => data.get(camera).map(|_| 1),
    };
    width.ok_or_else(|| (codes::UNRESOLVED_REFERENCE, format!("its target, {target:?}, does not exist")))
}

#[inline]
fn check_channel(channel: &Channel, curves: &[Curve], faults: &[Option<Fault>], data: &SceneData) -> Result<(), Fault> {
    let Some((curve, fault)) = curves.get(channel.curve).zip(faults.get(channel.curve)) else {
        return Err((
            codes::UNRESOLVED_REFERENCE,
            format!("it names sampler {}, but there are {}", channel.curve, curves.len()),
        ));
    };
    if let Some((code, why)) = fault {
        return Err((code, format!("sampler {} {why}", channel.curve)));
    }
    let parts = if curve.interpolation == Interpolation::CubicSpline { 3 } else { 1 };
    let (keys, width) = (curve.times.len() as u64, width_of(channel.target, data)? as u64);
    let (found, wanted) =
        (curve.values.len() as u64 * u64::from(curve.values.format().width), keys.saturating_mul(parts * width));
    if found != wanted {
        let why = format!("sampler {} has {found} numbers, where {keys} keys need {wanted}", channel.curve);
        return Err((codes::ANIMATION_SAMPLER_OUTPUT_ACCESSOR_INVALID_COUNT, why));
    }
    Ok(())
}

impl Curves {
    fn check(&mut self, curve: &mut Curve, report: &mut Report, place: impl FnOnce() -> String) -> Result<(), Fault> {
        if curve.times.is_empty() {
            return Err((
                codes::ANIMATION_SAMPLER_INPUT_ACCESSOR_TOO_FEW_ELEMENTS,
                "has no keys that can be read".into(),
            ));
        }
        if curve.times.format().width != 1 {
            let why = format!("has times that are {}, and not single numbers", curve.times.format());
            return Err((codes::ANIMATION_SAMPLER_INPUT_ACCESSOR_INVALID_FORMAT, why));
        }
        if curve.times.stride() == 0 && curve.times.len() > 1 {
            return Err((codes::ACCESSOR_ANIMATION_INPUT_NON_INCREASING, "has one time for all of its keys".into()));
        }
        let times = self.times.of(&curve.times, |times| match is_finite(times) {
            true if times.flat_floats().is_sorted() => Times::Usable,
            true => Times::OutOfOrder,
            false => Times::NotFinite,
        });
        if matches!(times, Times::NotFinite) {
            return Err((codes::ACCESSOR_INVALID_FLOAT, "has times that are not finite".into()));
        }
        if !self.finite.of(&curve.values, is_finite) {
            return Err((codes::ACCESSOR_INVALID_FLOAT, "has values that are not finite".into()));
        }
        if matches!(times, Times::OutOfOrder) {
            let code = codes::ACCESSOR_ANIMATION_INPUT_NON_INCREASING;
            // Sorting copies each pair of streams, so limit how many pairs are sorted.
            let pair = [curve.times.identity(), curve.values.identity()];
            if self.sorted.len() >= 4096 && !self.sorted.contains_key(&pair) {
                return Err((code, "has times that are out of order".into()));
            }
            let (_, sorted) =
                self.sorted.entry(pair).or_insert_with(|| (curve.clone(), cold_path(|| sorted_by_time(curve))));
            (curve.times, curve.values) = (sorted.times.clone(), sorted.values.clone());
            report.repaired(code, place(), "its times are out of order; the keys were sorted");
        }
        Ok(())
    }
}

fn sorted_by_time(curve: &Curve) -> Curve {
    let (times, values) = (curve.times.flat_floats(), curve.values.flat_floats());
    let mut order: Vec<usize> = (0..times.len()).collect();
    sort::by(&mut order, |&a, &b| times[a].total_cmp(&times[b]));
    let mut sorted = curve.clone();
    sorted.times = Stream::from_scalars(order.iter().map(|&key| times[key]).collect());
    // Values of the wrong length are left unsorted. Their channel is dropped later.
    if values.len() % times.len() == 0 {
        let per_key = values.len() / times.len();
        let values: Vec<f32> = order.iter().flat_map(|&key| &values[key * per_key..][..per_key]).copied().collect();
        sorted.values = Stream::packed(Blob::from_values(values), Format::float(curve.values.format().width));
    }
    sorted
}
