//! Adds the clips of another file to a character, matching bones by name.

use std::collections::VecDeque;

use glam::{Mat4, Quat, Vec3, Vec4};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Channel, Clip, Curve, Error, Finding, Id, Interpolation, Node, Pose, Scene, Severity, Stream, Target, codes,
};

/// A name without the prefixes that exporters add, so that `mixamorig9:Hips`, `mixamorigHips` and `Armature|hips` are
/// equal.
fn bare_name(name: &str) -> String {
    let name = name.rsplit([':', '|']).next().unwrap_or(name).to_lowercase();
    let bare = name.strip_prefix("mixamorig").map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    bare.unwrap_or(&name).chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Whether a clip's name is an exporter's default, which does not describe the motion.
fn is_placeholder(name: &str) -> bool {
    let name = name.to_lowercase();
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || " ._".contains(c));
    name.contains("mixamo.com")
        || ["", "take", "unreal take", "scene", "anim", "animation", "animstack"].contains(&stem)
}

/// For each node of `source`, the node of `character` with the same name, or else the same bare name. Nodes that
/// share a name pair off in order.
fn match_nodes(character: &Scene, source: &Scene) -> Vec<Option<Id<Node>>> {
    let (mut matches, mut taken) = (vec![None; source.nodes.len()], vec![false; character.nodes.len()]);
    for simplify in [str::to_owned, bare_name] {
        let key = |node: &Node| node.name.as_deref().map(simplify).filter(|name| !name.is_empty());
        let mut free = FxHashMap::<String, VecDeque<Id<Node>>>::default();
        for (id, node) in character.all::<Node>().filter(|(id, _)| !taken[id.index()]) {
            key(node).into_iter().for_each(|name| free.entry(name).or_default().push_back(id));
        }
        for (node, found) in source.nodes.iter().zip(&mut matches).filter(|(_, found)| found.is_none()) {
            *found = key(node).and_then(|name| free.get_mut(&name)?.pop_front());
            found.iter().for_each(|id: &Id<Node>| taken[id.index()] = true);
        }
    }
    matches
}

/// Converts a source node's local transform to that of its twin, which is the matching node of the character.
#[derive(Clone, Copy)]
struct Adapter {
    twin: Id<Node>,
    /// The transform from the space of the source node's parent to that of the twin's parent.
    parents: Mat4,
    turn: Quat,
    /// The length of one of the source node's units, in the twin's units.
    units: f32,
}

impl Adapter {
    /// `is_tangent` is set for a spline's tangents, which are differences.
    fn adapt(&self, target: Target, value: Vec4, is_tangent: bool) -> Vec4 {
        match target {
            Target::Translation(_) => self.parents * value.truncate().extend(f32::from(!is_tangent)),
            Target::Rotation(_) => (self.turn * Quat::from_vec4(value)).into(),
            _ => value * (self.parents.x_axis.length() / self.units),
        }
    }
}

/// Computes the adapter of each source node. The two files may have the same skeleton in different units, or under
/// parents with different rotations, as happens when one was exported from Blender.
fn adapters(character: &Scene, source: &Scene) -> Vec<Option<Adapter>> {
    let poses = [Pose::rest(character), Pose::rest(source)];
    let world = |side: usize, node: Option<Id<Node>>| {
        node.map_or(Mat4::IDENTITY, |id| Mat4::from_cols_array_2d(&poses[side].world(id)))
    };
    let mut adapters: Vec<Option<Adapter>> = Vec::with_capacity(source.nodes.len());
    for ((id, node), twin) in source.all::<Node>().zip(match_nodes(character, source)) {
        let adapter = twin.map(|twin| {
            let above = node.parent.and_then(|parent| adapters[parent.index()]);
            if let Some(Adapter { units, .. }) = above.filter(|above| character[twin].parent == Some(above.twin)) {
                return Adapter { twin, parents: Mat4::from_scale(Vec3::splat(units)), turn: Quat::IDENTITY, units };
            }
            let into_twin =
                world(0, character[twin].parent).try_inverse().map(|inverse| inverse * world(1, node.parent));
            let parents = into_twin.filter(|m| m.is_finite() && m.determinant() > 0.0).unwrap_or(Mat4::IDENTITY);
            let ratio = world(1, Some(id)).x_axis.length() / world(0, Some(twin)).x_axis.length();
            // A ratio near one comes from the pose that a file was saved in, and not from its units.
            let units = if ratio.is_normal() && !(0.5..2.0).contains(&ratio) { ratio } else { 1.0 };
            Adapter { twin, parents, turn: parents.to_scale_rotation_translation().1.normalize(), units }
        });
        adapters.push(adapter);
    }
    adapters
}

fn stream_of(target: Target, values: impl Iterator<Item = Vec4>) -> Stream {
    match target {
        Target::Rotation(_) => Stream::from_floats(values.map(|value| value.to_array()).collect()),
        _ => Stream::from_floats(values.map(|value| value.truncate().to_array()).collect()),
    }
}

struct Joiner<'a> {
    character: &'a Scene,
    source: &'a Scene,
    adapters: Vec<Option<Adapter>>,
    left_over: FxHashSet<String>,
}

impl Joiner<'_> {
    fn clip(&mut self, clip: &Clip) -> Option<Clip> {
        let mut joined = Clip { start: clip.start, end: clip.end, metadata: clip.metadata.clone(), ..Clip::default() };
        // Indices in the clip's unknown extensions refer to its own file.
        joined
            .metadata
            .retain_extensions(&|name| !self.source.unknown_extensions().iter().any(|unknown| unknown == name));
        let mut add = |target, curve| {
            joined.channels.push(Channel::new(target, joined.curves.len()));
            joined.curves.push(curve);
        };
        let mut animated = FxHashSet::default();
        for channel in &clip.channels {
            if let Some((target, curve)) = self.channel(channel.target, &clip.curves[channel.curve]) {
                animated.insert(target);
                add(target, curve);
            } else {
                let name = channel.target.node().map(|node| self.source[node].name.as_deref().unwrap_or("(no name)"));
                self.left_over.insert(name.unwrap_or("(a material, light or camera)").to_owned());
            }
        }
        if animated.is_empty() {
            return None;
        }
        // Properties that the clip does not animate must have the rest values of its own file, which can differ from
        // the character's.
        let times =
            Stream::from_scalars(if clip.end > clip.start { vec![clip.start, clip.end] } else { vec![clip.start] });
        for (node, adapter) in self.source.nodes.iter().zip(&self.adapters).filter_map(|(n, a)| Some((n, a.as_ref()?)))
        {
            let [own, twins] =
                [node, &self.character[adapter.twin]].map(|node| crate::animation::cells_of(&node.transform));
            for (part, kind) in [Target::Translation, Target::Rotation, Target::Scale].into_iter().enumerate() {
                let target = kind(adapter.twin);
                let value = adapter.adapt(target, own[part], false);
                let value = if part == 1 { value * value.dot(twins[1]).signum() } else { value.with_w(0.0) };
                if !animated.contains(&target) && value.distance(twins[part]) > 1e-4 * twins[part].length() + 1e-6 {
                    let values = stream_of(target, std::iter::repeat_n(value, times.len()));
                    add(target, Curve::new(times.clone(), values, Interpolation::Linear));
                }
            }
        }
        Some(joined)
    }

    fn channel(&self, mut target: Target, curve: &Curve) -> Option<(Target, Curve)> {
        let node = target.node()?;
        let adapter = self.adapters[node.index()]?;
        *target.node_mut()? = adapter.twin;
        let (numbers, spline) = (curve.values.flat_floats(), curve.interpolation == Interpolation::CubicSpline);
        let values = match target {
            Target::Weights(twin) => self.morph_weights(node, twin, &numbers, spline)?,
            Target::Weight(twin, index) => {
                target = Target::Weight(twin, self.matching_morph_target(node, twin, index)?);
                curve.values.clone()
            }
            Target::Visible(_) => curve.values.clone(),
            _ => {
                let rows = numbers.chunks_exact(if matches!(target, Target::Rotation(_)) { 4 } else { 3 });
                let rows = rows.map(|row| Vec3::from_slice(row).extend(row.get(3).copied().unwrap_or(0.0)));
                stream_of(
                    target,
                    rows.enumerate().map(|(row, value)| adapter.adapt(target, value, spline && row % 3 != 1)),
                )
            }
        };
        Some((target, Curve { values, ..curve.clone() }))
    }

    /// The index in `twin`'s mesh of the morph target that has `index` in `node`'s.
    fn matching_morph_target(&self, node: Id<Node>, twin: Id<Node>, index: u16) -> Option<u16> {
        let name = &self.source[self.source[node].mesh?].targets.get(usize::from(index))?.name;
        let mut targets = (0..=u16::MAX).zip(&self.character[self.character[twin].mesh?].targets);
        targets.find(|(at, target)| target.name == *name && (name.is_some() || *at == index)).map(|(at, _)| at)
    }

    /// Remaps morph weights. Morph targets are matched by name, or by index if they have none.
    fn morph_weights(&self, node: Id<Node>, twin: Id<Node>, numbers: &[f32], spline: bool) -> Option<Stream> {
        let (from, to) =
            (&self.source[self.source[node].mesh?].targets, &self.character[self.character[twin].mesh?].targets);
        let key = |(index, target): (usize, &crate::MorphTarget)| target.name.clone().ok_or(index);
        let columns: FxHashMap<_, usize> = from.iter().enumerate().map(key).zip(0..).collect();
        let columns: Vec<_> = to.iter().enumerate().map(|target| columns.get(&key(target)).copied()).collect();
        columns.iter().flatten().next()?;
        let mut values = Vec::new();
        for (row, weights) in numbers.chunks_exact(from.len()).enumerate() {
            let at_rest = |index: usize| self.character[twin].weights.get(index).copied().unwrap_or(to[index].weight);
            let other = |index| if spline && row % 3 != 1 { 0.0 } else { at_rest(index) };
            values.extend(
                columns.iter().enumerate().map(|(index, column)| column.map_or_else(|| other(index), |at| weights[at])),
            );
        }
        Some(Stream::from_scalars(values))
    }
}

impl Scene {
    /// This character with the clips of `source` added, which has the same skeleton and perhaps no mesh.
    ///
    /// Nodes are matched by name, and failing that without case, punctuation and prefixes such as `mixamorig:`.
    /// Animated nodes that find no match are listed in one finding, and it is an error if none does. Empty clips
    /// are left out. A clip whose name is an exporter's default, or is taken, is named after `label`, for which
    /// the file's stem serves.
    pub fn with_clips_of(self, source: &Scene, label: &str) -> Result<Self, Error> {
        let mut joiner =
            Joiner { character: &self, source, adapters: adapters(&self, source), left_over: FxHashSet::default() };
        let clips: Vec<_> = source.clips.iter().filter_map(|clip| Some((clip, joiner.clip(clip)?))).collect();
        let mut left_over = Vec::from_iter(joiner.left_over);
        crate::sort::by(&mut left_over, Ord::cmp);
        let listed = left_over.iter().take(40).map(String::as_str).collect::<Vec<_>>().join(", ");
        let listed = if left_over.len() > 40 { format!("{listed} and {} more", left_over.len() - 40) } else { listed };
        if clips.is_empty() {
            return Err(Error::new(if left_over.is_empty() {
                "it has no clip that animates anything".to_owned()
            } else {
                format!("the character has none of the nodes that its clips animate: {listed}")
            }));
        }

        let mut data = self.edit();
        let mut taken: FxHashSet<String> = data.clips.iter().filter_map(|clip| clip.name.clone()).collect();
        let mut numbered = (2..).map(|number| format!("{label} {number}"));
        for (original, mut clip) in clips {
            let wishes = match original.name.as_deref().filter(|name| !is_placeholder(name)) {
                Some(name) => vec![name.to_owned(), label.to_owned(), format!("{label} {name}")],
                None => vec![label.to_owned()],
            };
            clip.name = wishes.into_iter().chain(&mut numbered).find(|name| taken.insert(name.clone()));
            data.clips.push(clip);
        }
        if !left_over.is_empty() {
            let message =
                format!("the clips of {label} also animate what the character lacks, which was left out: {listed}");
            data.findings.push(Finding::new(Severity::Warning, codes::CLIP_NODES_UNMATCHED, "", message));
        }
        data.build()
    }
}
