//! Bakes FBX takes (animation stacks) into clips.

use std::collections::BTreeSet;

use glam::Vec3;
use maquette_scene::{
    AlphaMode, Channel, Clip, Curve, Error, Factor, Id, Interpolation, Node, SceneData, Stream, Target, parallel,
};
use rustc_hash::FxHashMap;
use ufbx::{AnimCurve, AnimProp, Element, ElementType};

use super::bake::{Span, varies};
use super::file::{File, extras, name};
use super::keys::Samples;
use super::properties::{self, Converted};
use super::space::affine;
use super::{deformers, nodes};
use crate::context::Context;

/// The error allowed when dropping a keyframe: in radians for rotations, and otherwise as a fraction of the scale, of
/// the morph weight or of the distance travelled.
const TOLERANCE: f32 = 3e-5;

/// The properties that a node's transform is made of.
const TRANSFORM_PROPERTIES: [&str; 10] = [
    "Lcl Translation",
    "Lcl Rotation",
    "Lcl Scaling",
    "PreRotation",
    "PostRotation",
    "RotationOffset",
    "RotationOrder",
    "RotationPivot",
    "ScalingOffset",
    "ScalingPivot",
];

pub(super) fn convert(file: &File, context: &Context) -> Result<Vec<Clip>, Error> {
    let showing = nodes::showing(file);
    let convert = |at: usize| {
        let stack = &file.scene.anim_stacks[at];
        Take::new(file, stack, context)
            .bake(&showing)
            .map_err(|error| error.at(format!("AnimStack \"{}\"", stack.element.name)))
    };
    parallel::map(file.scene.anim_stacks.len(), 1, convert).into_iter().collect()
}

/// Adds the channels of cameras, lights and materials to the clips, which needs the ids that those got.
pub(super) fn add_properties(
    file: &File,
    context: &Context,
    converted: &Converted,
    data: &mut SceneData,
) -> Result<(), Error> {
    for (at, stack) in file.scene.anim_stacks.iter().enumerate() {
        let props = stack.layers.iter().flat_map(|layer| layer.anim_props.iter());
        let props: Vec<_> = props.filter(|prop| properties::is_carried(&prop.element, &prop.prop_name)).collect();
        let leaves_rest = |prop: &&AnimProp| {
            let at_rest = ufbx::find_prop(&prop.element.props, &prop.prop_name).map(|found| found.value_vec4);
            let at_rest = at_rest.map_or([f64::NAN; 3], |value| [value.x, value.y, value.z]);
            let curves = prop
                .anim_value
                .curves
                .iter()
                .zip(at_rest)
                .filter_map(|(curve, value)| Some((curve.as_deref()?, value)));
            curves.into_iter().any(|(curve, value)| {
                varies(curve)
                    || curve.keyframes.first().is_some_and(|key| (key.value - value).abs() > 1e-5 * value.abs())
            })
        };
        let props: Vec<_> = props.into_iter().filter(leaves_rest).collect();
        if !props.is_empty() {
            let mut take = Take { clip: std::mem::take(&mut data.clips[at]), ..Take::new(file, stack, context) };
            take.bake_properties(&props, converted, data)
                .map_err(|error| error.at(format!("AnimStack \"{}\"", stack.element.name)))?;
            data.clips[at] = take.clip;
        }
    }
    Ok(())
}

/// The names of the properties that some take animates but that are not imported.
pub(super) fn other_animated_properties(scene: &ufbx::Scene) -> Vec<String> {
    let is_carried = |prop: &AnimProp| match prop.element.type_ {
        ElementType::Node => TRANSFORM_PROPERTIES.contains(&&*prop.prop_name) || &*prop.prop_name == "Visibility",
        ElementType::BlendChannel | ElementType::AnimLayer => true,
        // Old files animate blend shapes through properties of the mesh.
        ElementType::Mesh => true,
        _ => properties::is_carried(&prop.element, &prop.prop_name),
    };
    let props = scene.anim_layers.iter().flat_map(|layer| layer.anim_props.iter());
    let lost = props.filter(|prop| !is_carried(prop) && curves_of(prop).any(varies));
    let names: BTreeSet<String> = lost.map(|prop| format!("{:?} {}", prop.element.type_, prop.prop_name)).collect();
    names.into_iter().take(20).collect()
}

fn curves_of(prop: &AnimProp) -> impl Iterator<Item = &AnimCurve> {
    prop.anim_value.curves.iter().flatten().map(|curve| &**curve).filter(|curve| !curve.keyframes.is_empty())
}

struct Take<'a> {
    file: &'a File,
    context: &'a Context<'a>,
    stack: &'a ufbx::AnimStack,
    span: Span,
    /// Each element's animated properties in all layers, by `element_id`.
    props: FxHashMap<u32, Vec<&'a AnimProp>>,
    clip: Clip,
    shared_times: FxHashMap<Vec<u32>, Stream>,
    /// A channel that only holds the rest pose. It is added if the take has keyframes but would otherwise have no
    /// channel.
    still: Option<(Target, Curve)>,
}

impl<'a> Take<'a> {
    fn new(file: &'a File, stack: &'a ufbx::AnimStack, context: &'a Context<'a>) -> Self {
        let (mut props, mut keyed) = (FxHashMap::<u32, Vec<_>>::default(), (f64::MAX, f64::MIN));
        for prop in stack.layers.iter().flat_map(|layer| layer.anim_props.iter()) {
            props.entry(prop.element.element_id).or_default().push(prop);
            keyed = curves_of(prop)
                .fold(keyed, |(first, last), curve| (first.min(curve.min_time), last.max(curve.max_time)));
        }
        let is_stated = stack.time_end > stack.time_begin || keyed.0 >= keyed.1;
        let (begin, end) = if is_stated { (stack.time_begin, stack.time_end.max(stack.time_begin)) } else { keyed };
        let stated_rate = Some(file.scene.settings.frames_per_second).filter(|rate| (0.1..=1000.0).contains(rate));
        // Raise a low rate to a whole multiple of itself, so that the samples still include every frame of the file.
        let rate = stated_rate.map_or(30.0, |rate| rate * (23.0 / rate).ceil());
        let span = Span { begin, end, rate, stated_rate: stated_rate.unwrap_or(rate) };
        Self {
            file,
            context,
            stack,
            span,
            props,
            clip: Clip::default(),
            shared_times: FxHashMap::default(),
            still: None,
        }
    }

    fn bake(mut self, showing: &[bool]) -> Result<Clip, Error> {
        let file = self.file;
        for (at, node) in file.space.order.iter().map(|&node| &file.scene.nodes[node]).enumerate() {
            self.bake_transform(node, Id::new(at))?;
            if let Some(mesh) = &node.mesh {
                self.bake_weights(mesh, Id::new(at))?;
            }
            if showing[at] && nodes::has_visibility(&file.scene) && !nodes::is_coarser_level(node) {
                self.bake_visibility(node, Id::new(at))?;
            }
        }
        let has_keys = self.props.values().flatten().any(|prop| curves_of(prop).next().is_some());
        if let Some((target, curve)) = self.still.take().filter(|_| self.clip.channels.is_empty() && has_keys) {
            self.add(target, curve);
        }
        (self.clip.name, self.clip.metadata) = (name(&self.stack.element.name), extras(&self.stack.element));
        Ok(self.clip)
    }

    fn props_of(&self, element: &Element) -> impl Iterator<Item = &'a AnimProp> {
        self.props.get(&element.element_id).into_iter().flatten().copied()
    }

    /// Returns the sample times for `props` twice: on the file's timeline, and relative to the start of the clip.
    fn moments(&self, props: &[&'a AnimProp], numbers: usize) -> Result<(Vec<f64>, Vec<f32>), Error> {
        let layer_weights = self.stack.layers.iter().filter(|layer| layer.weight_is_animated);
        let all = props.iter().copied().chain(layer_weights.flat_map(|layer| self.props_of(&layer.element)));
        let (mut curves, mut angles) = (Vec::new(), Vec::new());
        for prop in all {
            let first = curves.len();
            curves.extend(curves_of(prop).filter(|curve| varies(curve)));
            if &*prop.prop_name == "Lcl Rotation" {
                angles.extend(&curves[first..]);
            }
        }
        let moments = self.span.moments(&curves, &angles);
        self.context.budget.spend(moments.len() as u64 * (numbers as u64 + 64) * 4)?;
        let times = moments.iter().map(|moment| (moment - self.span.begin) as f32).collect();
        Ok((moments, times))
    }

    fn add(&mut self, target: Target, curve: Curve) {
        self.clip.channels.push(Channel::new(target, self.clip.curves.len()));
        self.clip.curves.push(curve);
    }

    /// Adds a channel, unless the samples never leave the rest pose.
    fn add_samples(&mut self, target: Target, samples: Samples<'_>, at_rest: &[f32]) {
        let is_still = samples.stays_at(at_rest);
        if is_still && self.still.is_some() {
            return;
        }
        let curve = samples.into_curve(|times| match self.shared_times.get(bytemuck::cast_slice::<f32, u32>(times)) {
            Some(known) => known.clone(),
            None => {
                let stream = Stream::from_scalars(times.to_vec());
                self.shared_times.insert(bytemuck::cast_slice(times).to_vec(), stream.clone());
                stream
            }
        });
        if is_still { self.still = Some((target, curve)) } else { self.add(target, curve) }
    }

    fn bake_transform(&mut self, node: &'a ufbx::Node, id: Id<Node>) -> Result<(), Error> {
        // Even if a node does not inherit scale, its ancestors' scale affects its translation or its scale helper.
        let parent = node.parent.as_deref();
        let scaling = std::iter::successors(parent, |above| {
            above.inherit_scale_node.as_deref().filter(|next| next.scale_helper.is_some())
        });
        let helpers = scaling.filter_map(|above| above.scale_helper.as_deref());
        let props = [node].into_iter().chain(helpers).flat_map(|node| self.props_of(&node.element));
        let props: Vec<_> = props.filter(|prop| TRANSFORM_PROPERTIES.contains(&&*prop.prop_name)).collect();
        if props.is_empty() {
            return Ok(());
        }

        let (placing, (moments, times)) = (self.file.space.placing(node), self.moments(&props, 10)?);
        let at_rest = placing.apply(&node.local_transform);
        let [mut translations, mut rotations, mut scales] =
            [3, 4, 3].map(|width| Vec::with_capacity(times.len() * width));
        for &moment in &moments {
            let transform = placing.apply(&ufbx::evaluate_transform(&self.stack.anim, node, moment));
            translations.extend(transform.translation);
            rotations.extend(transform.rotation);
            scales.extend(transform.scale);
        }

        let largest = |values: &[f32]| values.iter().fold(0.0, |largest: f32, value| largest.max(value.abs()));
        let start = Vec3::from_slice(&translations);
        let travel = translations.as_chunks().0.iter().map(|&at| start.distance(Vec3::from(at))).fold(0.0, f32::max);
        // In baked animation, static bones have noise of about a millionth of the model's size.
        let metres = parent.map_or(1.0, |parent| affine(&parent.node_to_world).x_axis.length() / placing.parent.factor);
        let noise = 2e-6 * (self.file.space.size / metres.max(1.0)).min(100.0) as f32;
        let tolerances = [noise.max(TOLERANCE * travel.min(10.0)), TOLERANCE, TOLERANCE * largest(&scales)];
        let samples = |values, part: usize| Samples {
            times: &times,
            values,
            width: if part == 1 { 4 } else { 3 },
            is_rotation: part == 1,
            tolerance: tolerances[part],
        };
        self.add_samples(Target::Translation(id), samples(translations, 0), &at_rest.translation);
        self.add_samples(Target::Rotation(id), samples(rotations, 1), &at_rest.rotation);
        self.add_samples(Target::Scale(id), samples(scales, 2), &at_rest.scale);
        Ok(())
    }

    fn bake_weights(&mut self, mesh: &'a ufbx::Mesh, id: Id<Node>) -> Result<(), Error> {
        let channels: Vec<_> = deformers::channels(mesh).collect();
        let drivers = channels.iter().map(|channel| &channel.element).chain(channels.first().map(|_| &mesh.element));
        let props: Vec<_> = drivers.flat_map(|element| self.props_of(element)).collect();
        if props.is_empty() {
            return Ok(());
        }
        let (mut at_rest, mut values) = (Vec::new(), Vec::new());
        channels.iter().for_each(|channel| deformers::push_weights(channel, channel.weight, &mut at_rest));
        let (moments, times) = self.moments(&props, at_rest.len())?;
        for (&moment, channel) in
            moments.iter().flat_map(|moment| channels.iter().map(move |channel| (moment, channel)))
        {
            deformers::push_weights(
                channel,
                ufbx::evaluate_blend_weight(&self.stack.anim, channel, moment),
                &mut values,
            );
        }
        let samples = Samples { times: &times, values, width: at_rest.len(), is_rotation: false, tolerance: TOLERANCE };
        self.add_samples(Target::Weights(id), samples, &at_rest);
        Ok(())
    }

    /// `ufbx` derives a camera's or a material's values from its properties only in a copy of the whole scene.
    fn bake_properties(
        &mut self,
        props: &[&'a AnimProp],
        converted: &Converted,
        data: &mut SceneData,
    ) -> Result<(), Error> {
        let (scene, (moments, times)) = (&self.file.scene, self.moments(props, 16 * props.len())?);
        let elements: BTreeSet<u32> = props.iter().map(|prop| prop.element.element_id).collect();
        let values = |at: &ufbx::Scene| {
            Vec::from_iter(elements.iter().flat_map(|&id| converted.values(&scene.elements[id as usize], at, data)))
        };
        let at_rest = values(scene);
        self.context.budget.spend(moments.len() as u64 * (scene.elements.len() as u64 + at_rest.len() as u64) * 16)?;
        let mut samples = vec![Vec::new(); at_rest.len()];
        for &moment in &moments {
            let evaluated = ufbx::evaluate_scene(scene, &self.stack.anim, moment, ufbx::EvaluateOpts::default())
                .map_err(|error| Error::new(format!("cannot be evaluated: {}", error.description)))?;
            let now = values(&evaluated);
            // A light or a camera may change its kind, and then lacks some targets.
            for (place, (samples, (target, value))) in samples.iter_mut().zip(&at_rest).enumerate() {
                samples.extend_from_slice(
                    now.get(place).filter(|(same, _)| same == target).map_or(value, |(_, value)| value),
                );
            }
        }
        for ((target, at_rest), values) in at_rest.into_iter().zip(samples) {
            let tolerance = TOLERANCE * values.iter().fold(0.0, |largest: f32, value| largest.max(value.abs()));
            let samples = Samples { times: &times, values, width: at_rest.len(), is_rotation: false, tolerance };
            if let Target::Factor(material, Factor::BaseColor) = target
                && samples.values.chunks_exact(4).any(|color| color[3] < 0.999)
                && !samples.stays_at(&at_rest)
            {
                data[material].alpha_mode = AlphaMode::Blend;
            }
            self.add_samples(target, samples, &at_rest);
        }
        Ok(())
    }

    fn bake_visibility(&mut self, node: &'a ufbx::Node, id: Id<Node>) -> Result<(), Error> {
        let props: Vec<_> = self.props_of(&node.element).filter(|prop| &*prop.prop_name == "Visibility").collect();
        if props.is_empty() {
            return Ok(());
        }
        let (moments, times) = self.moments(&props, 1)?;
        let visible = |&moment: &f64| {
            ufbx::evaluate_prop_flags(&self.stack.anim, &node.element, "Visibility", moment, 0).value_vec4.x > 1e-3
        };
        let flags: Vec<bool> = moments.iter().map(visible).collect();
        if flags.iter().any(|&flag| flag != node.visible) {
            let kept =
                (0..flags.len()).filter(|&key| key == 0 || key + 1 == flags.len() || flags[key] != flags[key - 1]);
            let (times, flags) = kept.map(|key| (times[key], f32::from(flags[key]))).unzip();
            self.add(
                Target::Visible(id),
                Curve::new(Stream::from_scalars(times), Stream::from_scalars(flags), Interpolation::Step),
            );
        }
        Ok(())
    }
}
