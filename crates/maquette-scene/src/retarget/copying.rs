//! Copies keyframes to a character: those of an identical skeleton, and those that are not transforms.

use glam::{Mat4, Quat, Vec3, Vec4};
use rustc_hash::{FxHashMap, FxHashSet};

use super::geometry::degrees_between;
use super::plan::{Plan, moving_nodes};
use crate::animation::cells_of;
use crate::animation::curves::transform_stream;
use crate::{Clip, Curve, Id, Interpolation, Node, Pose, Scene, Stream, Target};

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

/// Whether the two skeletons have the same hierarchy, bones of the same lengths, and the same axes.
fn is_identical(plan: &Plan) -> bool {
    let [motion, character] = &plan.references;
    let (moving, mut has_twin_above) = (moving_nodes(motion.scene()), Vec::new());
    let (mut is_posed_alike, mut is_turned_alike, mut bones) = (true, true, 0);
    for (id, node) in motion.scene().all::<Node>() {
        let is_below_twin = node.parent.is_some_and(|parent| has_twin_above[parent.index()]);
        has_twin_above.push(is_below_twin || plan.twins[id.index()].is_some());
        let (Some(twin), Some(parent), true) = (plan.twins[id.index()], node.parent, is_below_twin) else { continue };
        let Some(twin_parent) =
            character.scene()[twin].parent.filter(|&above| plan.twins[parent.index()] == Some(above))
        else {
            return false;
        };
        let pairs = [(motion, id, parent), (character, twin, twin_parent)];
        let [own, other] = pairs.map(|(pose, node, parent)| {
            Vec3::from(pose.transform(node).translation) * pose.world_matrix(parent).x_axis.length()
        });
        if !moving[id.index()][1] && own.distance(other) > 0.005 * other.length() + 1e-5 {
            return false;
        }
        let [own, other] = pairs.map(|(pose, node, parent)| pose.position(node) - pose.position(parent));
        is_posed_alike &= degrees_between(plan.turn * own, other) < 1.0;
        let [own, other] = pairs.map(|(pose, node, _)| Quat::from_array(pose.transform(node).rotation));
        is_turned_alike &= own.angle_between(other) < 0.02;
        bones += 1;
    }
    // Bones that lie alike but are rolled differently have equal offsets too.
    !plan.has_other_axes && (plan.scale - 1.0).abs() < 0.005 && (is_turned_alike || !is_posed_alike || bones == 0)
}

/// Copies the transform keys of a skeleton to an identical one. The two files may have it in different units, or under
/// parents with different rotations, as happens when one was exported from Blender.
pub(super) struct Copier<'a> {
    scenes: [&'a Scene; 2],
    /// For each node of the motion.
    adapters: Vec<Option<Adapter>>,
}

impl<'a> Copier<'a> {
    pub fn if_identical(plan: &'a Plan) -> Option<Self> {
        let scenes @ [motion, character] = plan.references.each_ref().map(Pose::scene);
        let world = |side: usize, node: Option<Id<Node>>| {
            node.map_or(Mat4::IDENTITY, |id| plan.references[side].world_matrix(id))
        };
        let mut adapters: Vec<Option<Adapter>> = Vec::with_capacity(motion.nodes.len());
        for ((id, node), twin) in motion.all::<Node>().zip(&plan.twins) {
            let adapter = twin.map(|twin| {
                if let Some(Adapter { units, .. }) = node.parent.and_then(|parent| adapters[parent.index()]) {
                    return Adapter {
                        twin,
                        parents: Mat4::from_scale(Vec3::splat(units)),
                        turn: Quat::IDENTITY,
                        units,
                    };
                }
                let (own, other) =
                    (Mat4::from_quat(plan.turn) * world(0, node.parent), world(1, character[twin].parent));
                // The character stays where it stands.
                let moved = Mat4::from_translation((other.w_axis - own.w_axis).truncate().with_y(0.0));
                let into_twin = other.try_inverse().map(|inverse| inverse * moved * own);
                let parents = into_twin.filter(|m| m.is_finite() && m.determinant() > 0.0).unwrap_or(Mat4::IDENTITY);
                let ratio = world(0, Some(id)).x_axis.length() / world(1, Some(twin)).x_axis.length();
                // A ratio near one comes from the pose that a file was saved in, and not from its units.
                let units = if ratio.is_normal() && !(0.5..2.0).contains(&ratio) { ratio } else { 1.0 };
                Adapter { twin, parents, turn: parents.to_scale_rotation_translation().1.normalize(), units }
            });
            adapters.push(adapter);
        }
        is_identical(plan).then_some(Self { scenes, adapters })
    }

    pub fn channel(&self, mut target: Target, curve: &Curve) -> Option<(Target, Curve)> {
        let adapter = self.adapters[target.node()?.index()]?;
        *target.node_mut()? = adapter.twin;
        if adapter.units == 1.0 && adapter.parents.abs_diff_eq(Mat4::IDENTITY, 1e-6) {
            return Some((target, curve.clone()));
        }
        let (numbers, spline) = (curve.values.flat_floats(), curve.interpolation == Interpolation::CubicSpline);
        let rows = numbers.chunks_exact(if matches!(target, Target::Rotation(_)) { 4 } else { 3 });
        let rows = rows.map(|row| Vec3::from_slice(row).extend(row.get(3).copied().unwrap_or(0.0)));
        let values = rows.enumerate().map(|(row, value)| adapter.adapt(target, value, spline && row % 3 != 1));
        Some((target, Curve { values: transform_stream(target, values), ..curve.clone() }))
    }

    /// Adds channels for what `clip` does not animate. That must have the rest values of the clip's own file, which can
    /// differ from the character's.
    pub fn hold_the_rest(&self, clip: &Clip, channels: &mut Vec<(Target, Curve)>) {
        let animated: FxHashSet<_> = channels.iter().map(|(target, _)| *target).collect();
        let times =
            Stream::from_scalars(if clip.end > clip.start { vec![clip.start, clip.end] } else { vec![clip.start] });
        for (node, adapter) in
            self.scenes[0].nodes.iter().zip(&self.adapters).filter_map(|(n, a)| Some((n, a.as_ref()?)))
        {
            let [own, twins] = [node, &self.scenes[1][adapter.twin]].map(|node| cells_of(&node.transform));
            for (part, kind) in [Target::Translation, Target::Rotation, Target::Scale].into_iter().enumerate() {
                let target = kind(adapter.twin);
                let value = adapter.adapt(target, own[part], false);
                let value = if part == 1 { value * value.dot(twins[1]).signum() } else { value.with_w(0.0) };
                if !animated.contains(&target) && value.distance(twins[part]) > 1e-4 * twins[part].length() + 1e-6 {
                    let values = transform_stream(target, std::iter::repeat_n(value, times.len()));
                    channels.push((target, Curve::new(times.clone(), values, Interpolation::Linear)));
                }
            }
        }
    }
}

/// The character's channel for one of morph weights or of visibility.
pub(super) fn other_channel(plan: &Plan, target: Target, curve: &Curve) -> Option<(Target, Curve)> {
    let (scenes, node) = (plan.references.each_ref().map(Pose::scene), target.node()?);
    let nodes @ [_, twin] = [node, plan.twins[node.index()]?];
    match target {
        Target::Weights(_) => {
            let spline = curve.interpolation == Interpolation::CubicSpline;
            let values = morph_weights(scenes, nodes, &curve.values.flat_floats(), spline)?;
            Some((Target::Weights(twin), Curve { values, ..curve.clone() }))
        }
        Target::Weight(_, index) => {
            Some((Target::Weight(twin, matching_morph_target(scenes, nodes, index)?), curve.clone()))
        }
        Target::Visible(_) => Some((Target::Visible(twin), curve.clone())),
        _ => None,
    }
}

/// The index in `twin`'s mesh of the morph target that has `index` in `node`'s.
pub(super) fn matching_morph_target(
    [motion, character]: [&Scene; 2],
    [node, twin]: [Id<Node>; 2],
    index: u16,
) -> Option<u16> {
    let name = &motion[motion[node].mesh?].targets.get(usize::from(index))?.name;
    let mut targets = (0..=u16::MAX).zip(&character[character[twin].mesh?].targets);
    targets.find(|(at, target)| target.name == *name && (name.is_some() || *at == index)).map(|(at, _)| at)
}

/// Remaps morph weights. Morph targets are matched by name, or by index if they have none.
fn morph_weights(
    [motion, character]: [&Scene; 2],
    [node, twin]: [Id<Node>; 2],
    numbers: &[f32],
    spline: bool,
) -> Option<Stream> {
    let (from, to) = (&motion[motion[node].mesh?].targets, &character[character[twin].mesh?].targets);
    let key = |(index, target): (usize, &crate::MorphTarget)| target.name.clone().ok_or(index);
    let columns: FxHashMap<_, usize> = from.iter().enumerate().map(key).zip(0..).collect();
    let columns: Vec<_> = to.iter().enumerate().map(|target| columns.get(&key(target)).copied()).collect();
    columns.iter().flatten().next()?;
    let mut values = Vec::new();
    for (row, weights) in numbers.chunks_exact(from.len()).enumerate() {
        let at_rest = |index: usize| character[twin].weights.get(index).copied().unwrap_or(to[index].weight);
        let other = |index| if spline && row % 3 != 1 { 0.0 } else { at_rest(index) };
        values.extend(
            columns.iter().enumerate().map(|(index, column)| column.map_or_else(|| other(index), |at| weights[at])),
        );
    }
    Some(Stream::from_scalars(values))
}
