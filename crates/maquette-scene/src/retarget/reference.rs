//! A skeleton's hierarchy, and its reference pose: the bind pose if it has one, and otherwise the rest pose.

use glam::{Mat3, Mat4, Quat, Vec3};

use super::geometry::{Point, degrees_between, snapped_rotation};
use crate::animation::Influences;
use crate::animation::ik::rotation_of;
use crate::{Bounds, Clip, Id, Node, Pose, Scene, Skin, Transform};

/// A skeleton is searched for a pose in at most this many clips, at this many moments of each.
const SEARCHED: (usize, usize) = (8, 32);

#[derive(Clone)]
pub(super) struct Reference {
    pub pose: Pose,
    /// Whether the pose is the one that the skins were bound in.
    pub is_bind: bool,
    /// Whether its position in the world is known. A bind pose can be in a space of its own.
    pub is_placed: bool,
    pub children: Vec<Vec<Id<Node>>>,
    /// Whether a node is a part of the skeleton that moves something visible. In a file with no mesh, any joint is.
    pub is_bone: Vec<bool>,
    /// Whether vertices are weighted to a node itself.
    pub is_weighted: Vec<bool>,
    /// Each node's range in a depth-first numbering.
    spans: Vec<(usize, usize)>,
}

impl Reference {
    pub fn new(scene: &Scene) -> Self {
        let (count, rest) = (scene.nodes.len(), Pose::rest(scene));
        let (mut children, mut is_weighted, mut is_joint) =
            (vec![Vec::new(); count], vec![false; count], vec![false; count]);
        scene.skins.iter().flat_map(|skin| &skin.joints).for_each(|joint| is_joint[joint.index()] = true);
        let (mut is_bone, mut sizes) = (vec![false; count], vec![1; count]);
        for (id, node) in scene.all::<Node>() {
            node.parent.into_iter().for_each(|parent| children[parent.index()].push(id));
            match (node.mesh, node.skin, node.parent) {
                (Some(mesh), Some(skin), _) => {
                    let weighted = scene.rig().reach(scene, mesh).joints.iter();
                    let joints = weighted.filter_map(|(joint, _)| scene[skin].joints.get(*joint));
                    joints.for_each(|joint| is_weighted[joint.index()] = true);
                }
                (Some(_), None, _) if scene.skins.is_empty() => is_bone[id.index()] = true,
                (Some(_), None, Some(parent)) => is_bone[parent.index()] |= is_joint[parent.index()],
                (None, ..) if scene.meshes.is_empty() => {
                    let is_marker = super::names::is_control(node.name.as_deref());
                    let is_equipment = node.camera.is_some() || node.light.is_some();
                    is_bone[id.index()] = !is_marker && !is_equipment;
                }
                _ => {}
            }
        }
        for (index, node) in scene.nodes.iter().enumerate().rev() {
            is_bone[index] = (is_bone[index] || is_weighted[index]) && rest.is_in_root_set(Id::new(index));
            if let Some(parent) = node.parent {
                is_bone[parent.index()] |= is_bone[index];
                sizes[parent.index()] += sizes[index];
            }
        }
        let (mut spans, mut next_child, mut next_root) = (Vec::new(), Vec::new(), 0);
        for (node, &size) in scene.nodes.iter().zip(&sizes) {
            let next = node.parent.map_or(&mut next_root, |parent| &mut next_child[parent.index()]);
            let start = std::mem::replace(next, *next + size);
            spans.push((start, start + size));
            next_child.push(start + 1);
        }
        let bound = bind_pose(&rest, &sizes);
        let is_bind = bound.is_some();
        let (pose, is_placed) = bound.unwrap_or((rest, true));
        Self { pose, is_bind, is_placed, children, is_bone, is_weighted, spans }
    }

    pub fn scene(&self) -> &Scene {
        self.pose.scene()
    }

    pub fn position(&self, node: Id<Node>) -> Vec3 {
        self.pose.position(node)
    }

    /// Whether `node` is `top` or one of its descendants.
    pub fn is_within(&self, node: Id<Node>, top: Id<Node>) -> bool {
        let (start, end) = self.spans[top.index()];
        (start..end).contains(&self.spans[node.index()].0)
    }

    /// `node`, and then its ancestors.
    pub fn lineage(&self, node: Id<Node>) -> impl Iterator<Item = Id<Node>> {
        std::iter::successors(Some(node), |&node| self.scene()[node].parent)
    }

    pub fn common_ancestor(&self, a: Id<Node>, b: Id<Node>) -> Option<Id<Node>> {
        self.lineage(a).find(|&above| self.is_within(b, above))
    }

    /// The nodes from just below `top` down to `bottom`. If `top` is not above `bottom`, that is `bottom` alone.
    pub fn path(&self, top: Id<Node>, bottom: Id<Node>) -> Vec<Id<Node>> {
        if !self.is_within(bottom, top) {
            return vec![bottom];
        }
        let mut path: Vec<_> = self.lineage(bottom).take_while(|&node| node != top).collect();
        path.reverse();
        path
    }

    pub fn bones_below(&self, node: Id<Node>) -> impl Iterator<Item = Id<Node>> + Clone {
        self.children[node.index()].iter().copied().filter(|child| self.is_bone[child.index()])
    }

    /// The mean position of the furthest children of `node`, unless they all lie at the node itself.
    pub fn end_by_children(&self, node: Id<Node>) -> Option<Vec3> {
        let joints = self.children[node.index()].iter().filter(|&&child| self.scene()[child].mesh.is_none());
        let offsets = joints.map(|&child| self.position(child) - self.position(node));
        let reach = offsets.clone().map(Vec3::length).fold(0.0, f32::max);
        let (sum, count) = offsets
            .filter(|offset| offset.length() > 0.7 * reach)
            .fold((Vec3::ZERO, 0.0), |(sum, count), offset| (sum + offset, count + 1.0));
        (reach > 1e-5 * self.position(node).length()).then(|| self.position(node) + sum / count)
    }

    /// Where the bone that starts at `node` ends: at its children, or else at the far end of the vertices that it moves.
    pub fn end_of(&self, node: Id<Node>) -> Option<Point> {
        let end = self.end_by_children(node).or_else(|| {
            let (origin, vertices) = (self.position(node), self.vertices_of(node));
            let direction = vertices.iter().map(|&vertex| vertex - origin).sum::<Vec3>().try_normalize()?;
            Some(origin + direction * vertices.iter().map(|&vertex| direction.dot(vertex - origin)).fold(0.0, f32::max))
        });
        Some(Point::on(&self.pose, node, end?))
    }

    /// The vertices that follow `bone` more than any other.
    fn vertices_of(&self, bone: Id<Node>) -> Vec<Vec3> {
        let (scene, mut vertices) = (self.scene(), Vec::new());
        for (id, node) in scene.all::<Node>() {
            let is_held = node.skin.map_or(self.is_within(id, bone), |skin| scene[skin].joints.contains(&bone));
            for primitive in node.mesh.filter(|_| is_held).iter().flat_map(|&mesh| &scene[mesh].primitives) {
                let influences = Influences::of(&primitive.vertices);
                let Some(posed) = self.pose.posed_vertices(id, primitive).next() else { continue };
                for (vertex, &position) in posed.positions.iter().enumerate() {
                    let mut follows = node.skin.is_none();
                    influences.for_each(vertex, |joint, weight| {
                        follows |=
                            weight >= 0.5 && node.skin.and_then(|skin| scene[skin].joints.get(joint)) == Some(&bone);
                    });
                    vertices.extend(follows.then_some(Vec3::from(position)));
                }
            }
        }
        vertices
    }

    /// Calls `visit` with the rest pose, and then with poses from throughout the first clips.
    pub fn for_each_frame(&self, mut visit: impl FnMut(&Pose)) {
        let mut pose = Pose::rest(self.scene());
        visit(&pose);
        for (id, clip) in self.scene().all::<Clip>().filter(|(_, clip)| !clip.channels.is_empty()).take(SEARCHED.0) {
            for step in 0..SEARCHED.1 {
                pose.sample(id, clip.start + clip.duration() * step as f32 / SEARCHED.1 as f32);
                visit(&pose);
            }
        }
    }

    /// The first frame of the first clip that has motion.
    pub fn first_frame(&self) -> Option<Pose> {
        let (clip, mut pose) = (self.scene().default_clip()?, Pose::rest(self.scene()));
        pose.sample(clip, self.scene()[clip].start);
        Some(pose)
    }
}

/// The pose in which the skins were bound, and whether its position in the world is known. It is `None` if there is no
/// skin, or if the inverse bind matrices do not describe a pose of this skeleton.
fn bind_pose(rest: &Pose, subtree_sizes: &[usize]) -> Option<(Pose, bool)> {
    let scene = rest.scene();
    let (mut bound, mut is_placed) = (vec![None::<Mat4>; scene.nodes.len()], true);
    let mut skins: Vec<Id<Skin>> = scene.all::<Skin>().map(|(id, _)| id).collect();
    skins.sort_by_key(|&skin| std::cmp::Reverse(scene[skin].joints.len()));
    let mut holders = vec![None; skins.len()];
    scene
        .all::<Node>()
        .filter_map(|(id, node)| Some((node.skin?, id)))
        .for_each(|(skin, id)| holders[skin.index()] = Some(id));
    for skin in skins {
        let joints = scene[skin].joints.iter().copied().zip(scene.rig().inverse_binds(scene, skin).iter().copied());
        let joints: Vec<_> = joints.filter(|(_, matrix)| matrix.inverse().is_finite()).collect();
        let Some(&top) = joints.iter().max_by_key(|(joint, _)| subtree_sizes[joint.index()]) else { continue };
        let shared = joints.iter().find_map(|&(joint, matrix)| Some(bound[joint.index()]? * matrix));
        let world_from_mesh = shared.unwrap_or_else(|| {
            let mut extent = Bounds::EMPTY;
            joints.iter().for_each(|&(joint, _)| extent.include(rest.position(joint).into()));
            let (space, is_known) = bind_space(rest, holders[skin.index()], top, Vec3::from(extent.size()).length());
            is_placed &= is_known;
            space
        });
        for (joint, matrix) in joints {
            bound[joint.index()].get_or_insert(world_from_mesh * matrix.inverse());
        }
    }

    let (mut worlds, mut changes, mut votes) = (Vec::<Mat4>::new(), Vec::new(), [0usize; 2]);
    for (id, node) in scene.all::<Node>() {
        let (parent, mut local) = (node.parent.map_or(Mat4::IDENTITY, |parent| worlds[parent.index()]), node.transform);
        let stated = bound[id.index()].map(|world| parent.inverse() * world).filter(Mat4::is_finite);
        if let Some(stated) = stated {
            let (offset, at_rest) = (stated.w_axis.truncate(), Vec3::from(local.translation));
            if node.parent.is_some_and(|parent| bound[parent.index()].is_some()) {
                votes[usize::from((offset.length() - at_rest.length()).abs() <= 0.1 * at_rest.length() + 1e-6)] += 1;
            }
            // A bone keeps the length that it has at rest, unless the rest pose has moved it away.
            if offset.distance(at_rest) > 0.1 * at_rest.length() || degrees_between(offset, at_rest) > 0.3 {
                local.translation = offset.into();
            }
            let rotation = rotation_of(Mat3::from_mat4(stated) * Mat3::from_diagonal(Vec3::from(local.scale).signum()));
            if rotation.angle_between(Quat::from_array(local.rotation)) > 2e-3 {
                local.rotation = rotation.into();
            }
            changes.push((id, local));
        }
        worlds.push(parent * Mat4::from_cols_array_2d(&Transform::to_matrix(&local)));
    }
    let mut pose = rest.clone();
    let is_usable = !changes.is_empty() && votes[1] >= 2 * votes[0];
    pose.set_transforms(changes);
    is_usable.then_some((pose, is_placed))
}

/// The transform from the space that a skin was bound in to the world, and whether it is known. Exporters bind either in
/// the space of the mesh's node or in the world. Otherwise the skin's main joint stays where it is at rest.
fn bind_space(
    rest: &Pose,
    holder: Option<Id<Node>>,
    (top, joint_from_mesh): (Id<Node>, Mat4),
    size: f32,
) -> (Mat4, bool) {
    let (as_posed, origin) = (rest.world_matrix(top) * joint_from_mesh, joint_from_mesh.inverse().w_axis.truncate());
    let misfit = |space: &Mat4| {
        let change = Mat3::from_mat4(*space) * Mat3::from_mat4(as_posed).inverse();
        let distance = space.transform_point3(origin).distance(rest.position(top)) / size.max(f32::MIN_POSITIVE);
        distance + rotation_of(change).angle_between(Quat::IDENTITY) / 2.5 + 2.0 * (change.determinant() - 1.0).abs()
    };
    let candidates = [holder.map_or(Mat4::IDENTITY, |node| rest.world_matrix(node)), Mat4::IDENTITY, as_posed];
    let [of_holder, of_world, _] = candidates.map(|space| misfit(&space));
    if of_holder.min(of_world) < 0.6 {
        return (candidates[usize::from(of_world < of_holder)], true);
    }
    let rotation = rotation_of(Mat3::from_mat4(as_posed));
    let squared = Mat4::from_quat(snapped_rotation(rotation) * rotation.inverse()) * as_posed;
    (Mat4::from_translation(rest.position(top) - squared.transform_point3(origin)) * squared, false)
}
