//! Measures how a clip moves its character over the ground.

use glam::Vec3;

use crate::animation::curves::frame_times;
use crate::{Bounds, Clip, Humanoid, Id, Node, Pose, Scene, Target};

/// A path that strays from a steady line by less than this share of the skeleton's size is that line, with some sway.
const SWAY: f32 = 0.08;

pub(super) struct Travel {
    scene: Scene,
    /// The node whose path this is: a humanoid's hips, or the translated node with the most below it.
    pub hips: Id<Node>,
    pub times: Vec<f32>,
    /// The horizontal displacement since the clip's start at each of `times`, without the body's sway.
    pub path: Vec<Vec3>,
    is_translated: Vec<bool>,
    size: f32,
}

impl Travel {
    /// It is `None` if the clip translates nothing.
    pub fn of(scene: &Scene, clip: Id<Clip>) -> Option<Self> {
        let (held, mut is_translated, mut sizes) =
            (&scene[clip], vec![false; scene.nodes.len()], vec![1usize; scene.nodes.len()]);
        for channel in held.channels.iter().filter(|channel| held.curves[channel.curve].varies()) {
            if let Target::Translation(node) = channel.target {
                is_translated[node.index()] = scene[node].camera.is_none() && scene[node].light.is_none();
            }
        }
        for (index, node) in scene.nodes.iter().enumerate().rev() {
            node.parent.into_iter().for_each(|parent| sizes[parent.index()] += sizes[index]);
        }
        let largest = (0..sizes.len()).rev().filter(|&node| is_translated[node]).max_by_key(|&node| sizes[node])?;
        let hips = Humanoid::of(scene).and_then(|humanoid| humanoid.bone("hips")).unwrap_or(Id::new(largest));

        let (mut pose, times) =
            (Pose::rest(scene), frame_times(held.curves.iter(), [held.start, held.end], 1.0 / 30.0));
        let mut extent = pose.bounds();
        if extent.is_empty() {
            extent = Bounds::EMPTY;
            scene
                .all::<Node>()
                .filter(|(id, _)| lineage(scene, *id).take(64).any(|node| node == hips))
                .for_each(|(id, _)| extent.include(pose.position(id).into()));
        }
        let mut position = |time: f32| {
            pose.sample(clip, time);
            pose.position(hips).with_y(0.0)
        };
        let (start, size) = (position(held.start), Vec3::from(extent.size()).max_element());
        let mut path: Vec<Vec3> = times.iter().map(|&time| position(time) - start).collect();
        let velocity = path[path.len() - 1] / held.duration().max(f32::MIN_POSITIVE);
        let steady: Vec<Vec3> = times.iter().map(|time| velocity * (time - held.start)).collect();
        if path.iter().zip(&steady).all(|(point, steady)| point.distance(*steady) < SWAY * size) {
            path = steady;
        }
        Some(Self { scene: scene.clone(), hips, times, path, is_translated, size })
    }

    pub fn whole(&self) -> Vec3 {
        self.path[self.path.len() - 1]
    }

    pub fn goes_somewhere(&self) -> bool {
        self.whole().length() > SWAY * self.size
    }

    /// The nodes whose translations hold the travel: the topmost translated ones below `top`, or in the tree of the hips.
    /// There are several if the feet are IK controls beside the hips.
    pub fn carriers(&self, top: Option<Id<Node>>) -> Vec<Id<Node>> {
        let tree = top.or(lineage(&self.scene, self.hips).last());
        let (mut is_open, mut carriers) = (Vec::new(), Vec::new());
        for (id, node) in self.scene.all::<Node>() {
            let is_inside = Some(id) == tree || node.parent.is_some_and(|parent| is_open[parent.index()]);
            let carries = is_inside && Some(id) != top && (self.is_translated[id.index()] || id == self.hips);
            carriers.extend(carries.then_some(id));
            is_open.push(is_inside && !carries);
        }
        carriers
    }
}

pub(super) fn lineage(scene: &Scene, node: Id<Node>) -> impl Iterator<Item = Id<Node>> {
    std::iter::successors(Some(node), |&node| scene[node].parent)
}
