//! Converts skins and blend shapes, which FBX stores per control point.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat4, Mat4};
use maquette_scene::{Attribute, Blob, Component, Error, Format, Id, MorphTarget, Node, Skin, Stream, Vertices};
use rustc_hash::FxHashMap;

use super::file::{File, name};
use super::space::{affine, index, vector};
use crate::context::Context;

/// The most joint influences kept per vertex. Further ones are negligible, and would enlarge every vertex of the mesh.
const MOST_WEIGHTS: usize = 64;

/// The joints of a mesh, and their inverse bind matrices.
pub(super) struct Binding {
    /// `None` means the mesh's own node, to which vertices without any weight are bound.
    pub joints: Vec<Option<Id<Node>>>,
    pub inverse_binds: Stream,
}

/// Adds joint and weight attributes to the control points in `points`, if `mesh` is skinned.
pub(super) fn bind(
    file: &File,
    mesh: &ufbx::Mesh,
    points: &mut Vertices,
    context: &Context,
) -> Result<Option<Binding>, Error> {
    let Some(skin) = mesh.skin_deformers.iter().next().filter(|skin| !skin.weights.is_empty()) else { return Ok(None) };
    let old_from_mesh = file.space.meshes[index(&mesh.element)].new_from_old().inverse();
    let (mut joints, mut inverse_binds, mut known) = (Vec::new(), Vec::new(), FxHashMap::default());
    let mut join = |node: Option<Id<Node>>, joint_from_mesh: DAffine3| {
        *known.entry(node).or_insert_with(|| {
            let matrix = DMat4::from(joint_from_mesh).as_mat4();
            joints.push(node);
            inverse_binds.push(if matrix.is_finite() { matrix } else { Mat4::IDENTITY }.to_cols_array());
            joints.len() - 1
        })
    };
    let own_node = mesh.element.instances.iter().next().and_then(|node| file.space.id(node));
    let mut cluster_joint = |cluster: &ufbx::Ref<ufbx::SkinCluster>| {
        let bone = cluster.bone_node.as_ref()?;
        let joint_from_old = file.space.nodes[index(&bone.element)].new_from_old() * affine(&cluster.geometry_to_bone);
        let id = file.space.id(bone)?;
        Some(join(Some(id).filter(|_| Some(id) != own_node), joint_from_old * old_from_mesh))
    };
    let joint_of: Vec<Option<usize>> = skin.clusters.iter().map(&mut cluster_joint).collect();

    let (count, width) = (mesh.vertices.len(), skin.max_weights_per_vertex.clamp(1, MOST_WEIGHTS));
    context.budget.spend(count as u64 * width as u64 * 8)?;
    let (mut sets, mut pulls) = (Vec::<(Vec<[u16; 4]>, Vec<[f32; 4]>)>::new(), Vec::<(usize, f64)>::new());
    for point in 0..count {
        pulls.clear();
        let range = skin
            .vertices
            .get(point)
            .map_or(0..0, |v| v.weight_begin as usize..(v.weight_begin + v.num_weights) as usize);
        // `ufbx` sorts each vertex's weights in descending order.
        for pull in
            skin.weights.as_ref()[range].iter().filter(|pull| pull.weight > 0.0 && pull.weight.is_finite()).take(width)
        {
            let Some(joint) = joint_of[pull.cluster_index as usize] else { continue };
            match pulls.iter_mut().find(|(held, _)| *held == joint) {
                Some((_, weight)) => *weight += pull.weight,
                None => pulls.push((joint, pull.weight)),
            }
        }
        if pulls.is_empty() {
            pulls.push((join(None, DAffine3::IDENTITY), 1.0));
        }
        let total: f64 = pulls.iter().map(|(_, weight)| weight).sum();
        let shares = pulls.iter().map(|&(joint, weight)| (joint, (weight / total) as f32));
        for (slot, (joint, share)) in shares.filter(|(_, share)| *share > 0.0).enumerate() {
            if sets.len() == slot / 4 {
                sets.push((vec![[0; 4]; count], vec![[0.0; 4]; count]));
            }
            let (joints, weights) = &mut sets[slot / 4];
            (joints[point][slot % 4], weights[point][slot % 4]) = (joint as u16, share);
        }
    }
    if joints.len() > 1 << 16 {
        return Err(Error::new(format!("its skin has {} joints; at most 65536 can be stored", joints.len())));
    }

    for (set, (indices, weights)) in (0..).zip(sets) {
        let indices = if joints.len() <= 256 {
            let bytes: Vec<[u8; 4]> = indices.iter().map(|four| four.map(|joint| joint as u8)).collect();
            Stream::packed(Blob::from_values(bytes), Format::new(Component::U8, 4))
        } else {
            Stream::packed(Blob::from_values(indices), Format::new(Component::U16, 4))
        };
        points.insert(Attribute::Joints(set), indices);
        points.insert(Attribute::Weights(set), Stream::from_floats(weights));
    }
    if skin.vertices.iter().any(|vertex| vertex.dq_weight > 0.0) {
        let share =
            |point: usize| skin.vertices.get(point).map_or(0.0, |vertex| (vertex.dq_weight.max(0.0) as f32).min(1.0));
        points.insert(Attribute::DualQuaternion, Stream::from_scalars((0..count).map(share).collect()));
    }
    Ok(Some(Binding { joints, inverse_binds: Stream::from_floats(inverse_binds) }))
}

/// A skin that only records the bind pose of a file with no skinned mesh, if it states one. Retargeting reads it.
pub(super) fn bare_bind_pose(file: &File) -> Option<Skin> {
    let poses = file.scene.poses.iter().filter(|pose| pose.is_bind_pose && file.scene.meshes.is_empty());
    let bone = |bone: &ufbx::BonePose| {
        let joint_from_old = file.space.nodes[index(&bone.bone_node.element)].new_from_old();
        let matrix = DMat4::from(joint_from_old * affine(&bone.bone_to_world).inverse()).as_mat4();
        Some((file.space.id(&bone.bone_node).filter(|_| matrix.is_finite())?, matrix.to_cols_array()))
    };
    let bones: BTreeMap<_, _> =
        poses.max_by_key(|pose| pose.bone_poses.len())?.bone_poses.iter().filter_map(bone).collect();
    let mut skin = Skin::default();
    (skin.name, skin.joints) = (Some("bind pose".into()), bones.keys().copied().collect());
    skin.inverse_binds = Some(Stream::from_floats(bones.into_values().collect()));
    (skin.joints.len() > 1).then_some(skin)
}

/// The blend shape channels of `mesh`. Each shape of a channel, including in-betweens, becomes one morph target.
pub(super) fn channels(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendChannel> {
    mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels).filter(|channel| !channel.keyframes.is_empty())
}

/// Appends the weight of each of `channel`'s shapes when the channel is at `amount`, where 1 is fully on.
///
/// The weights interpolate between the two shapes on either side of `amount`, and the base mesh counts as a shape at
/// zero. Beyond the last shape, they extrapolate from the last two.
pub(super) fn push_weights(channel: &ufbx::BlendChannel, amount: f64, weights: &mut Vec<f32>) {
    let (keys, first) = (channel.keyframes.as_ref(), weights.len());
    weights.resize(first + keys.len(), 0.0);
    let negatives = keys.iter().take_while(|key| key.target_weight < 0.0).count();
    let stop = |at: usize| match at.cmp(&negatives) {
        std::cmp::Ordering::Equal => (None, 0.0),
        std::cmp::Ordering::Less => (Some(at), keys[at].target_weight),
        std::cmp::Ordering::Greater => (Some(at - 1), keys[at - 1].target_weight),
    };
    let upper = (1..keys.len()).find(|&at| stop(at).1 > amount).unwrap_or(keys.len());
    let ((below, from), (above, to)) = (stop(upper - 1), stop(upper));
    let along = ((amount - from) / (to - from)) as f32;
    for (key, weight) in [(below, 1.0 - along), (above, along)] {
        key.filter(|_| weight.is_finite()).into_iter().for_each(|key| weights[first + key] = weight);
    }
}

/// Returns the morph targets of `mesh`, and each target's position deltas per control point.
pub(super) fn morph_targets(
    file: &File,
    mesh: &ufbx::Mesh,
    context: &Context,
) -> Result<(Vec<MorphTarget>, Vec<Vertices>), Error> {
    let factor = file.space.meshes[index(&mesh.element)].factor;
    let (mut targets, mut moves, mut weights) = (Vec::new(), Vec::new(), Vec::new());
    for channel in channels(mesh) {
        push_weights(channel, channel.weight, &mut weights);
        for (at, key) in channel.keyframes.iter().enumerate() {
            let (shape, mut target) = (&key.shape, MorphTarget::default());
            // Maya prefixes the channel's name with the deformer's name and a dot.
            let deformers = channel.element.connections_src.iter().map(|link| &*link.dst.name);
            let mut stripped =
                deformers.filter_map(|deformer| channel.element.name.strip_prefix(deformer)?.strip_prefix('.'));
            let channel_name = stripped.next().unwrap_or(&channel.element.name);
            target.name = if at + 1 == channel.keyframes.len() {
                name(channel_name).or_else(|| name(&shape.element.name))
            } else {
                let own = name(&shape.element.name).filter(|own| own != channel_name);
                own.or_else(|| Some(format!("{channel_name} {:.0}%", key.target_weight * 100.0)))
            };
            target.weight = weights[targets.len()];
            targets.push(target);

            context.budget.spend(mesh.vertices.len() as u64 * 12)?;
            let mut deltas = vec![[0.0f32; 3]; mesh.vertices.len()];
            for (offset, (&point, &delta)) in
                shape.offset_vertices.iter().zip(shape.position_offsets.iter()).enumerate()
            {
                let delta =
                    (vector(delta) * factor * shape.offset_weights.get(offset).copied().unwrap_or(1.0)).as_vec3();
                if let Some(sum) = deltas.get_mut(point as usize).filter(|_| delta.is_finite()) {
                    *sum = (glam::Vec3::from(*sum) + delta).into();
                }
            }
            moves.push(Vertices::new().with(Attribute::Position, Stream::from_floats(deltas)));
        }
    }
    Ok((targets, moves))
}
