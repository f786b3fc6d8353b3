//! Morphing and skinning on the CPU, for bounds, picking and export.

use std::borrow::Cow;

use glam::{Mat3A, Mat4, Vec3, Vec3A};

use super::Pose;
use crate::{Attribute, Id, Matrix, Node, Primitive, Stream, Vertices};

/// A primitive's vertices in the scene's space, for one copy of its mesh.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PosedVertices {
    /// Which of the node's [`Instances`](crate::Instances) this is, or zero if it has none.
    pub instance: usize,
    /// One for each vertex.
    pub positions: Vec<[f32; 3]>,
    /// Unit vectors, if the primitive has normals.
    pub normals: Option<Vec<[f32; 3]>>,
    /// Unit vectors and the bitangent's sign, if the primitive has tangents.
    pub tangents: Option<Vec<[f32; 4]>>,
    /// Whether front faces have become clockwise.
    pub mirrored: bool,
}

/// Four joints and their weights for every vertex.
pub(crate) struct InfluenceSet<'a> {
    joints: Cow<'a, [u32]>,
    weights: Cow<'a, [[f32; 4]]>,
}

/// Every set of joints and weights of some vertices.
pub(crate) struct Influences<'a>(Vec<InfluenceSet<'a>>);

impl<'a> Influences<'a> {
    pub fn of(vertices: &'a Vertices) -> Self {
        let set = |(attribute, joints): (&Attribute, &'a Stream)| match attribute {
            Attribute::Joints(set) if joints.format().width == 4 => {
                let weights = vertices.get(&Attribute::Weights(*set))?.floats();
                Some(InfluenceSet { joints: joints.integers(), weights })
            }
            _ => None,
        };
        Self(vertices.iter().filter_map(set).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Calls `visit` with each joint that pulls on `vertex`, and its weight as stored.
    #[inline]
    pub fn for_each(&self, vertex: usize, mut visit: impl FnMut(usize, f32)) {
        for set in &self.0 {
            for (&joint, &weight) in set.joints[vertex * 4..][..4].iter().zip(&set.weights[vertex]) {
                if weight > 0.0 && weight.is_finite() {
                    visit(joint as usize, weight);
                }
            }
        }
    }

    /// The weighted mean of `joints` for `vertex`, or `unweighted` if none pulls on it.
    #[inline]
    fn blend(&self, vertex: usize, joints: &[Mat4], unweighted: &Mat4) -> Mat4 {
        let (mut sum, mut total) = (Mat4::ZERO, 0.0);
        self.for_each(vertex, |joint, weight| {
            if let Some(matrix) = joints.get(joint) {
                sum += *matrix * weight;
                total += weight;
            }
        });
        if total >= f32::MIN_POSITIVE { sum * total.recip() } else { *unweighted }
    }
}

/// Moves a primitive's vertices from its mesh's space to the scene's, for one copy.
pub(super) struct Placer<'a> {
    influences: Influences<'a>,
    joints: Vec<Mat4>,
    pub world_from_mesh: Mat4,
}

impl Placer<'_> {
    /// Calls `visit` with each of `count` vertices and its matrix.
    #[inline]
    fn for_each(&self, count: usize, mut visit: impl FnMut(usize, &Mat4)) {
        if self.influences.is_empty() {
            (0..count).for_each(|vertex| visit(vertex, &self.world_from_mesh));
        } else {
            let blend = |vertex| self.influences.blend(vertex, &self.joints, &self.world_from_mesh);
            (0..count).for_each(|vertex| visit(vertex, &blend(vertex)));
        }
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
        turn_normal(&self.influences.blend(vertex, &self.joints, &self.world_from_mesh), normal)
    }
}

/// By the inverse transpose, up to a positive factor. The cofactors need no division, so a flattened mesh works.
fn turn_normal(matrix: &Mat4, normal: [f32; 3]) -> Vec3A {
    let linear = Mat3A::from_mat4(*matrix);
    let largest = linear.x_axis.abs().max(linear.y_axis.abs()).max(linear.z_axis.abs()).max_element();
    let (x, y, z) = (linear.x_axis / largest, linear.y_axis / largest, linear.z_axis / largest);
    let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
    let side = if x.dot(cofactors.x_axis) < 0.0 { -1.0 } else { 1.0 };
    (cofactors * Vec3A::from(normal) * side).normalize_or(Vec3A::Y)
}

/// Whether `matrix` mirrors. In double precision, since the determinant of a tiny scale underflows.
pub(super) fn mirrors(matrix: &Mat4) -> bool {
    Mat3A::from_mat4(*matrix).as_dmat3().determinant() < 0.0
}

/// The first three numbers of `attribute` with the morph targets added, in the mesh's space.
pub(super) fn morphed<'a>(
    primitive: &'a Primitive,
    attribute: &Attribute,
    weights: &[f32],
) -> Option<Cow<'a, [[f32; 3]]>> {
    let mut values = primitive.vertices.get(attribute)?.floats::<3>();
    for (target, &weight) in primitive.targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
        let Some(deltas) = target.get(attribute) else { continue };
        let mut each = values.to_mut().iter_mut();
        deltas.for_each(|delta: [f32; 3]| {
            if let Some(value) = each.next() {
                *value = (Vec3::from(*value) + Vec3::from(delta) * weight).into();
            }
        });
    }
    Some(values)
}

impl Pose {
    /// Appends the matrix from the mesh's space to the scene's for each joint of `node`'s skin, and last the
    /// node's own world matrix, which is for vertices that have no weight.
    pub fn joint_matrices(&self, node: Id<Node>, matrices: &mut Vec<Matrix>) {
        matrices.extend(self.joints(node).map(|matrix| matrix.to_cols_array_2d()));
        matrices.push(self.world(node));
    }

    fn joints(&self, node: Id<Node>) -> impl ExactSizeIterator<Item = Mat4> {
        let (joints, inverse_binds) = self.skin_of(node);
        (0..joints.len()).map(move |joint| self.joint_matrix(joints, inverse_binds, joint))
    }

    /// The joints and inverse bind matrices of `node`'s skin, or none.
    pub(super) fn skin_of(&self, node: Id<Node>) -> (&[Id<Node>], &[Mat4]) {
        let scene = &self.scene;
        scene[node].skin.map_or((&[], &[]), |skin| (&scene[skin].joints, scene.rig().inverse_binds(scene, skin)))
    }

    #[inline]
    pub(super) fn joint_matrix(&self, joints: &[Id<Node>], inverse_binds: &[Mat4], joint: usize) -> Mat4 {
        let world_from_joint = self.worlds[joints[joint].index()];
        inverse_binds.get(joint).map_or(world_from_joint, |joint_from_mesh| world_from_joint * *joint_from_mesh)
    }

    /// Whether the front faces of `node`'s mesh have become clockwise, before any of its instances' transforms.
    /// A skinned mesh ignores its node, so there the joint that carries most weight decides.
    pub fn is_mirrored(&self, node: Id<Node>) -> bool {
        let (joints, inverse_binds) = self.skin_of(node);
        let skinned = self.scene[node].mesh.filter(|_| !joints.is_empty());
        match skinned.and_then(|mesh| self.scene.rig().reach(&self.scene, mesh).heaviest_joint) {
            Some(joint) if joint < joints.len() => mirrors(&self.joint_matrix(joints, inverse_binds, joint)),
            _ => mirrors(&self.worlds[node.index()]),
        }
    }

    /// How many copies of its mesh `node` shows. A skinned mesh ignores its node, and so its node's instances.
    pub fn instance_count(&self, node: Id<Node>) -> usize {
        let node = &self.scene[node];
        node.instances.as_ref().filter(|_| node.skin.is_none()).map_or(1, |instances| instances.len())
    }

    /// From the mesh's space to the scene's, for one copy and before skinning.
    pub(super) fn instance_matrix(&self, node: Id<Node>, instance: usize) -> Mat4 {
        let (world, node) = (self.worlds[node.index()], &self.scene[node]);
        let instances = node.instances.as_ref().filter(|_| node.skin.is_none());
        instances
            .map_or(world, |instances| world * Mat4::from_cols_array_2d(&instances.transform(instance).to_matrix()))
    }

    pub(super) fn placer<'a>(&self, node: Id<Node>, primitive: &'a Primitive, instance: usize) -> Placer<'a> {
        let joints: Vec<Mat4> = self.joints(node).collect();
        let influences = if joints.is_empty() { Influences(Vec::new()) } else { Influences::of(&primitive.vertices) };
        Placer { influences, joints, world_from_mesh: self.instance_matrix(node, instance) }
    }

    /// Whether a copy's front faces are clockwise, given the placer of that copy.
    pub(super) fn is_copy_mirrored(&self, node: Id<Node>, placer: &Placer<'_>) -> bool {
        if placer.influences.is_empty() { mirrors(&placer.world_from_mesh) } else { self.is_mirrored(node) }
    }

    /// The vertices of `primitive`, which is one of those of `node`'s mesh: morphed, skinned and placed, once
    /// for each of the node's instances.
    pub fn posed_vertices<'a>(
        &'a self,
        node: Id<Node>,
        primitive: &'a Primitive,
    ) -> impl ExactSizeIterator<Item = PosedVertices> + 'a {
        let [positions, normals, tangents] = [Attribute::Position, Attribute::Normal, Attribute::Tangent]
            .map(|attribute| morphed(primitive, &attribute, self.morph_weights(node)));
        let signs = primitive.vertices.get(&Attribute::Tangent).map(Stream::floats::<4>);
        (0..self.instance_count(node)).map(move |instance| {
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
