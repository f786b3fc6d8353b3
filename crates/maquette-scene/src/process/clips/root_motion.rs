//! Takes a character's travel out of a clip, or moves it to a root bone.

use std::sync::Arc;

use glam::{Mat4, Vec3};

use super::travel::{Travel, lineage};
use crate::{Channel, Clip, Curve, Error, Id, Interpolation, Node, Pose, Scene, Stream, Target};

impl Scene {
    /// Makes `clip` play in place, by taking the character's horizontal travel out of it. A character that travels at a
    /// steady speed keeps its sway. Any other has its hips held above one spot.
    pub fn with_clip_in_place(self, clip: Id<Clip>) -> Result<Self, Error> {
        let Some(travel) = Travel::of(&self, clip) else { return Ok(self) };
        let carriers = travel.carriers(None);
        self.rekey(clip, &travel, &carriers, |pose, step| {
            carriers.iter().for_each(|&node| pose.move_in_world(node, pose.position(node) - step));
        })
    }

    /// Moves the character's horizontal travel in `clip` to the bone called `name`, from which game engines read root
    /// motion. The clip looks the same afterwards. If no node has that name, it is added above the skeleton.
    pub fn with_travel_on_bone(self, clip: Id<Clip>, name: &str) -> Result<Self, Error> {
        let Some(travel) = Travel::of(&self, clip) else { return Ok(self) };
        let Some(root) = lineage(&self, travel.hips).skip(1).find(|&node| self[node].name.as_deref() == Some(name))
        else {
            if self.node_named(name).is_some() {
                let hips = self[travel.hips].name.as_deref().unwrap_or("(no name)");
                return Err(Error::new(format!(
                    "{name:?} cannot be the root bone, since it is not above {hips:?}, which travels"
                )));
            }
            return self.with_root_bone(&travel, name)?.with_travel_on_bone(clip, name);
        };
        let (carriers, mut start) = (travel.carriers(Some(root)), Pose::rest(&self));
        start.sample(clip, self[clip].start);
        let (origin, nodes) = (start.position(root), [&carriers[..], &[root]].concat());
        self.rekey(clip, &travel, &nodes, |pose, step| {
            let positions: Vec<Vec3> = carriers.iter().map(|&node| pose.position(node)).collect();
            pose.move_in_world(root, (origin + step).with_y(pose.position(root).y));
            carriers.iter().zip(positions).for_each(|(&node, position)| pose.move_in_world(node, position));
        })
    }

    /// Replaces the translations of `nodes` in `clip` by those that they have after `change`, which is given each frame
    /// and the travel so far.
    fn rekey(
        self,
        clip: Id<Clip>,
        travel: &Travel,
        nodes: &[Id<Node>],
        change: impl Fn(&mut Pose, Vec3),
    ) -> Result<Self, Error> {
        crate::animation::curves::allow_keys(travel.times.len(), nodes.len())?;
        let (mut pose, mut keys) = (Pose::rest(&self), vec![Vec::new(); nodes.len()]);
        for (&time, &step) in travel.times.iter().zip(&travel.path) {
            pose.set_transforms(nodes.iter().map(|&node| (node, self[node].transform)));
            pose.sample(clip, time);
            change(&mut pose, step);
            keys.iter_mut().zip(nodes).for_each(|(keys, &node)| keys.push(pose.transform(node).translation));
        }
        let (times, mut data) = (Stream::from_scalars(travel.times.clone()), self.edit());
        let mut channels: Vec<_> = data[clip]
            .channels
            .iter()
            .map(|channel| (channel.target, data[clip].curves[channel.curve].clone()))
            .collect();
        channels.retain(|(target, _)| !matches!(target, Target::Translation(node) if nodes.contains(node)));
        let curve = |keys| Curve::new(times.clone(), Stream::from_floats(keys), Interpolation::Linear);
        channels.extend(nodes.iter().zip(keys).map(|(&node, keys)| (Target::Translation(node), curve(keys))));
        let numbered =
            channels.into_iter().enumerate().map(|(index, (target, curve))| (Channel::new(target, index), curve));
        (data[clip].channels, data[clip].curves) = numbered.unzip();
        data.build()
    }

    /// Adds a bone between the top of the skeleton and its parent.
    fn with_root_bone(self, travel: &Travel, name: &str) -> Result<Self, Error> {
        let is_joint = |node: &Id<Node>| self.skins.iter().any(|skin| skin.joints.contains(node));
        let carriers = travel.carriers(None);
        let tops = lineage(&self, travel.hips).filter(|node| is_joint(node) || carriers.contains(node));
        let parent = self[tops.last().unwrap_or(travel.hips)].parent;
        let (rest, mut data) = (Pose::rest(&self), self.clone().edit());
        data.gltf_source.iter_mut().for_each(|source| Arc::make_mut(source).is_processed = true);
        let root = data.add(Node { name: Some(name.into()), parent, ..Node::default() });
        let members = self.skins.iter().flat_map(|skin| &skin.joints).chain(&carriers);
        let below = |node: &Id<Node>| lineage(&self, *node).find(|&node| self[node].parent == parent);
        let moved: rustc_hash::FxHashSet<_> = members
            .filter_map(below)
            .filter(|&node| {
                parent.is_some() || carriers.contains(&node) || lineage(&self, travel.hips).any(|above| above == node)
            })
            .collect();
        moved.iter().for_each(|&node| data[node].parent = Some(root));
        for set in data.root_sets.iter_mut().filter(|set| set.roots.iter().any(|node| moved.contains(node))) {
            set.roots.retain(|node| !moved.contains(node));
            set.roots.push(root);
        }
        // Engines take only the joints of a skin for bones.
        let joint_from_world = parent.map_or(Mat4::IDENTITY, |parent| rest.world_matrix(parent).inverse());
        for skin in data
            .skins
            .iter_mut()
            .filter(|skin| skin.joints.first().and_then(below).is_some_and(|top| moved.contains(&top)))
        {
            if let Some(binds) = &mut skin.inverse_binds {
                let stored = binds.floats::<16>();
                *binds = Stream::from_floats(
                    stored.iter().copied().take(skin.joints.len()).chain([joint_from_world.to_cols_array()]).collect(),
                );
            }
            skin.joints.push(root);
            skin.skeleton = skin.skeleton.map(|_| root);
        }
        data.build()
    }
}
