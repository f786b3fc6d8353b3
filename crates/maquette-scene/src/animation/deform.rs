//! Morphing and skinning on the CPU, for bounds, picking and export.

use std::borrow::Cow;

use glam::{Mat3A, Mat4, Vec3A};

use super::Pose;
use super::dual_quaternion::DualQuaternion;
use super::influences::Influences;
use crate::{Attribute, Id, Matrix, Node, Primitive, Stream};

/// A primitive's morphed and skinned vertices in world space, for one instance of its mesh.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PosedVertices {
    /// An index into the node's [`Instances`](crate::Instances), or zero if the node is not instanced.
    pub instance: usize,
    /// The position of each vertex.
    pub positions: Vec<[f32; 3]>,
    /// The unit normals, if the primitive has normals.
    pub normals: Option<Vec<[f32; 3]>>,
    /// The unit tangents, with the bitangent's sign in the fourth component, if the primitive has tangents.
    pub tangents: Option<Vec<[f32; 4]>>,
    /// Whether the transform mirrors the mesh, so that its front faces are wound clockwise.
    pub mirrored: bool,
}

/// Transforms a primitive's vertices from mesh space to world space, with skinning, for one instance.
pub(crate) struct Placer<'a> {
    influences: Influences<'a>,
    joints: Vec<Mat4>,
    /// Each vertex's share of dual-quaternion skinning and the joints for that, if the primitive has any.
    dual: Option<(Cow<'a, [f32]>, Vec<DualQuaternion>)>,
    pub world_from_mesh: Mat4,
}

impl Placer<'_> {
    /// Calls `visit` with the index and the mesh-to-world matrix of each of the first `count` vertices.
    #[inline]
    fn for_each(&self, count: usize, mut visit: impl FnMut(usize, &Mat4)) {
        if self.influences.is_empty() {
            (0..count).for_each(|vertex| visit(vertex, &self.world_from_mesh));
        } else {
            (0..count).for_each(|vertex| visit(vertex, &self.matrix(vertex)));
        }
    }

    #[inline]
    fn matrix(&self, vertex: usize) -> Mat4 {
        let linear = self.influences.blend(vertex, &self.joints, &self.world_from_mesh);
        self.dual.as_ref().map_or(linear, |(shares, joints)| self.with_dual(vertex, linear, shares[vertex], joints))
    }

    #[inline(never)]
    fn with_dual(&self, vertex: usize, linear: Mat4, share: f32, joints: &[DualQuaternion]) -> Mat4 {
        let (mut sum, mut total) = (DualQuaternion::default(), 0.0);
        self.influences.for_each(vertex, |joint, weight| {
            if let Some(joint) = joints.get(joint) {
                sum.add(joint, weight);
                total += weight;
            }
        });
        Some(linear + (sum.to_matrix(total) - linear) * share.clamp(0.0, 1.0)).filter(Mat4::is_finite).unwrap_or(linear)
    }

    #[inline]
    pub fn for_each_position(&self, positions: &[[f32; 3]], mut visit: impl FnMut(Vec3A)) {
        self.for_each(positions.len(), |vertex, matrix| visit(matrix.transform_point3a(positions[vertex].into())));
    }

    pub fn positions(&self, positions: &[[f32; 3]]) -> Vec<[f32; 3]> {
        let mut placed = Vec::with_capacity(positions.len());
        self.for_each_position(positions, |position| placed.push(position.into()));
        placed
    }

    pub fn normal(&self, vertex: usize, normal: [f32; 3]) -> Vec3A {
        turn_normal(&self.matrix(vertex), normal)
    }
}

/// Transforms a normal by the inverse transpose of `matrix`, and normalises it. The cofactor matrix stands in for the
/// inverse transpose because it needs no division by the determinant, so a mesh with a zero scale on one axis works.
fn turn_normal(matrix: &Mat4, normal: [f32; 3]) -> Vec3A {
    let linear = Mat3A::from_mat4(*matrix);
    let largest = linear.x_axis.abs().max(linear.y_axis.abs()).max(linear.z_axis.abs()).max_element();
    let (x, y, z) = (linear.x_axis / largest, linear.y_axis / largest, linear.z_axis / largest);
    let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
    let side = if x.dot(cofactors.x_axis) < 0.0 { -1.0 } else { 1.0 };
    (cofactors * Vec3A::from(normal) * side).normalize_or(Vec3A::Y)
}

/// Whether `matrix` has a negative determinant. It is computed in double precision, because it underflows in single
/// precision for a tiny scale.
pub(super) fn mirrors(matrix: &Mat4) -> bool {
    Mat3A::from_mat4(*matrix).as_dmat3().determinant() < 0.0
}

/// The first three components of `attribute` with the weighted morph target deltas added, in mesh space.
pub(crate) fn morphed<'a>(
    primitive: &'a Primitive,
    attribute: &Attribute,
    weights: &[f32],
) -> Option<Cow<'a, [[f32; 3]]>> {
    morphed_components(primitive, attribute, weights)
}

fn morphed_components<'a, const N: usize>(
    primitive: &'a Primitive,
    attribute: &Attribute,
    weights: &[f32],
) -> Option<Cow<'a, [[f32; N]]>> {
    let mut values = primitive.vertices.get(attribute)?.floats::<N>();
    for (target, &weight) in primitive.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
        let Some(deltas) = target.get(attribute) else { continue };
        let mut each = values.to_mut().iter_mut();
        deltas.for_each(|delta: [f32; N]| {
            if let Some(value) = each.next() {
                *value = std::array::from_fn(|part| value[part] + delta[part] * weight);
            }
        });
    }
    Some(values)
}

impl Pose {
    /// Appends the skinning matrix palette of `node`: the mesh-to-world matrix of each joint in its skin, followed by
    /// the node's own world matrix, which applies to vertices that have no skin weights.
    pub fn joint_matrices(&self, node: Id<Node>, matrices: &mut Vec<Matrix>) {
        matrices.extend(self.joints(node).map(|matrix| matrix.to_cols_array_2d()));
        matrices.push(self.world(node));
    }

    fn joints(&self, node: Id<Node>) -> impl ExactSizeIterator<Item = Mat4> {
        let (joints, inverse_binds) = self.skin_of(node);
        (0..joints.len()).map(move |joint| self.joint_matrix(joints, inverse_binds, joint))
    }

    /// The joints and inverse bind matrices of `node`'s skin. Both are empty if the node has no skin.
    pub(super) fn skin_of(&self, node: Id<Node>) -> (&[Id<Node>], &[Mat4]) {
        let scene = &self.scene;
        scene[node].skin.map_or((&[], &[]), |skin| (&scene[skin].joints, scene.rig().inverse_binds(scene, skin)))
    }

    #[inline]
    pub(super) fn joint_matrix(&self, joints: &[Id<Node>], inverse_binds: &[Mat4], joint: usize) -> Mat4 {
        let world_from_joint = self.worlds[joints[joint].index()];
        inverse_binds.get(joint).map_or(world_from_joint, |joint_from_mesh| world_from_joint * *joint_from_mesh)
    }

    /// Whether `node`'s mesh is mirrored, so that its front faces are wound clockwise. Per-instance transforms are not
    /// taken into account. A skinned mesh ignores its node's transform, so the joint with the largest total skin weight
    /// decides instead.
    pub fn is_mirrored(&self, node: Id<Node>) -> bool {
        let (joints, inverse_binds) = self.skin_of(node);
        let skinned = self.scene[node].mesh.filter(|_| !joints.is_empty());
        match skinned.and_then(|mesh| self.scene.rig().reach(&self.scene, mesh).heaviest_joint) {
            Some(joint) if joint < joints.len() => mirrors(&self.joint_matrix(joints, inverse_binds, joint)),
            _ => mirrors(&self.worlds[node.index()]),
        }
    }

    /// How many instances of its mesh `node` draws. A skinned mesh ignores its node's transform and instances, so it
    /// always has one.
    pub fn instance_count(&self, node: Id<Node>) -> usize {
        let node = &self.scene[node];
        node.instances.as_ref().filter(|_| node.skin.is_none()).map_or(1, |instances| instances.len())
    }

    /// The mesh-to-world matrix of one instance, without skinning.
    #[doc(hidden)]
    #[inline]
    pub fn instance_matrix(&self, node: Id<Node>, instance: usize) -> Mat4 {
        let (world, node) = (self.worlds[node.index()], &self.scene[node]);
        let instances = node.instances.as_ref().filter(|_| node.skin.is_none());
        instances
            .map_or(world, |instances| world * Mat4::from_cols_array_2d(&instances.transform(instance).to_matrix()))
    }

    pub(crate) fn placer<'a>(&self, node: Id<Node>, primitive: &'a Primitive, instance: usize) -> Placer<'a> {
        let joints: Vec<Mat4> = self.joints(node).collect();
        let influences = if joints.is_empty() { Influences::default() } else { Influences::of(&primitive.vertices) };
        let shares = primitive.vertices.get(&Attribute::DualQuaternion).filter(|_| !influences.is_empty());
        let dual = shares.map(|shares| (shares.flat_floats(), joints.iter().map(DualQuaternion::of).collect()));
        Placer { influences, joints, dual, world_from_mesh: self.instance_matrix(node, instance) }
    }

    /// Whether the front faces of the instance that `placer` transforms are wound clockwise.
    pub(crate) fn is_copy_mirrored(&self, node: Id<Node>, placer: &Placer<'_>) -> bool {
        if placer.influences.is_empty() { mirrors(&placer.world_from_mesh) } else { self.is_mirrored(node) }
    }

    /// The texture coordinates of `set` with `node`'s morph targets applied, if `primitive` has that set.
    pub fn posed_uvs<'a>(&self, node: Id<Node>, primitive: &'a Primitive, set: u8) -> Option<Cow<'a, [[f32; 2]]>> {
        morphed_components(primitive, &Attribute::TexCoord(set), self.morph_weights(node))
    }

    /// The linear RGBA vertex colours with `node`'s morph targets applied, from 0 to 1, if `primitive` has colours.
    pub fn posed_colors(&self, node: Id<Node>, primitive: &Primitive) -> Option<Vec<[f32; 4]>> {
        let has_alpha = primitive.vertices.get(&Attribute::Color(0))?.format().width == 4;
        let colors = morphed_components(primitive, &Attribute::Color(0), self.morph_weights(node))?;
        let clamped = |&[r, g, b, a]: &[f32; 4]| [r, g, b, if has_alpha { a } else { 1.0 }].map(|n| n.clamp(0.0, 1.0));
        Some(colors.iter().map(clamped).collect())
    }

    /// Morphs and skins the vertices of `primitive` and transforms them to world space, once for each of `node`'s
    /// instances. `primitive` must belong to the node's mesh.
    pub fn posed_vertices<'a>(
        &'a self,
        node: Id<Node>,
        primitive: &'a Primitive,
    ) -> impl ExactSizeIterator<Item = PosedVertices> + 'a {
        self.posed_instances(node, primitive, 0..self.instance_count(node))
    }

    /// As [`Pose::posed_vertices`], for some of the instances.
    #[doc(hidden)]
    pub fn posed_instances<'a>(
        &'a self,
        node: Id<Node>,
        primitive: &'a Primitive,
        instances: std::ops::Range<usize>,
    ) -> impl ExactSizeIterator<Item = PosedVertices> + 'a {
        let [positions, normals, tangents] = [Attribute::Position, Attribute::Normal, Attribute::Tangent]
            .map(|attribute| morphed(primitive, &attribute, self.morph_weights(node)));
        let signs = primitive.vertices.get(&Attribute::Tangent).map(Stream::floats::<4>);
        instances.map(move |instance| {
            let placer = self.placer(node, primitive, instance);
            let (positions, mirrored) =
                (positions.as_deref().unwrap_or_default(), self.is_copy_mirrored(node, &placer));
            let mut posed = PosedVertices {
                instance,
                positions: Vec::with_capacity(positions.len()),
                normals: normals.as_ref().map(|normals| Vec::with_capacity(normals.len())),
                tangents: tangents.as_ref().map(|tangents| Vec::with_capacity(tangents.len())),
                mirrored,
            };
            placer.for_each(positions.len(), |vertex, matrix| {
                posed.positions.push(matrix.transform_point3a(positions[vertex].into()).into());
                if let (Some(posed), Some(normals)) = (&mut posed.normals, &normals) {
                    posed.push(turn_normal(matrix, normals[vertex]).into());
                }
                if let (Some(posed), Some(tangents), Some(signs)) = (&mut posed.tangents, &tangents, &signs) {
                    let along = matrix.transform_vector3a(tangents[vertex].into()).normalize_or(Vec3A::X);
                    posed.push(along.extend(if mirrored { -signs[vertex][3] } else { signs[vertex][3] }).into());
                }
            });
            posed
        })
    }
}
