//! Keeps a character in one place while its clip travels.

use glam::{Mat4, Vec3};

use super::figure::Figure;
use crate::{Clip, Id, Node, Pose, Scene, Target};

/// The travel of a node is measured at this many moments after the clip's start.
const MOMENTS: u16 = 8;

/// Keeps a character in one place while its clip travels, by moving its whole figure back along the ground.
///
/// Unlike [`RootMotion`](crate::RootMotion) it leaves the pose alone, so it also suits rigs whose feet are not below
/// their hips in the hierarchy.
#[derive(Clone, Copy, Debug)]
pub struct InPlace {
    node: Id<Node>,
    at_rest: Vec3,
}

impl InPlace {
    /// Follows the topmost node that carries the character in `clip`. It returns `None` if the clip moves no node.
    pub fn of(scene: &Scene, clip: Id<Clip>) -> Option<Self> {
        let mut descendants = vec![0usize; scene.nodes.len()];
        for (index, node) in scene.nodes.iter().enumerate().rev() {
            node.parent.into_iter().for_each(|parent| descendants[parent.index()] += descendants[index] + 1);
        }
        let moved = scene[clip].targets().filter_map(|target| match target {
            Target::Translation(node) => Some(node),
            _ => None,
        });
        // A foot's control may travel further than the hips, but it has few nodes below it.
        let most = moved.clone().map(|node| descendants[node.index()]).max()?;
        let mut trunk: Vec<_> =
            moved.filter(|node| 3 * descendants[node.index()] >= most).map(|node| (node, 0.0)).collect();

        let (rest, mut first, mut later) = (Pose::rest(scene), Pose::rest(scene), Pose::rest(scene));
        first.sample(clip, scene[clip].start);
        for moment in 1..=MOMENTS {
            later.sample(clip, scene[clip].start + scene[clip].duration() * f32::from(moment) / f32::from(MOMENTS));
            for (node, travel) in &mut trunk {
                *travel = (position(&later, *node) - position(&first, *node)).length().max(*travel);
            }
        }
        let furthest = trunk.iter().map(|&(_, travel)| travel).fold(0.0, f32::max);
        let node = trunk.into_iter().filter(|&(_, travel)| travel >= 0.5 * furthest).map(|(node, _)| node).min()?;
        Some(Self { node, at_rest: position(&rest, node) })
    }

    /// `figure`, moved along the world's ground so that the character is where it stands in the rest pose.
    pub fn hold<'a>(&self, figure: Figure<'a>) -> Figure<'a> {
        let world_from_scene = Mat4::from_cols_array_2d(&figure.transform);
        let back = world_from_scene.transform_vector3(self.at_rest - position(figure.pose, self.node)).with_y(0.0);
        figure.at((Mat4::from_translation(back) * world_from_scene).to_cols_array_2d())
    }
}

fn position(pose: &Pose, node: Id<Node>) -> Vec3 {
    Vec3::from_slice(&pose.world(node)[3])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Channel, Curve, Interpolation, SceneData, Stream};

    #[test]
    fn it_follows_the_hips_and_neither_a_still_root_nor_a_foot() {
        let (mut data, mut clip) = (SceneData::new(), Clip::default());
        let root = data.add(Node::default());
        let [foot, hips] = [(); 2].map(|()| data.add(Node { parent: Some(root), ..Node::default() }));
        (0..4).for_each(|_| _ = data.add(Node { parent: Some(hips), ..Node::default() }));
        for (node, end) in [(root, [0.0; 3]), (foot, [0.0, 0.0, 9.0]), (hips, [2.0, 1.0, 4.0])] {
            let path = Stream::from_floats(vec![[0.0; 3], end]);
            clip.channels.push(Channel::new(Target::Translation(node), clip.curves.len()));
            clip.curves.push(Curve::new(Stream::from_scalars(vec![0.0, 1.0]), path, Interpolation::Linear));
        }
        let clip = data.add(clip);
        let scene = data.build().unwrap();
        let mut pose = Pose::rest(&scene);
        pose.sample(clip, 0.5);
        assert_eq!(InPlace::of(&scene, clip).unwrap().hold(Figure::new(&pose)).transform[3], [-1.0, 0.0, -2.0, 1.0]);
    }
}
