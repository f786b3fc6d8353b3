//! Repairs nodes: removes properties that need a mesh, and splits matrices that have shear.

use glam::{DMat3, DQuat, DVec3, Mat4};
use maquette_scene::{Attribute, Id, Node, SceneData, Transform, codes};
use rustc_hash::FxHashMap;

use crate::formats::report::Report;

pub(super) fn drop_what_has_no_mesh(data: &mut SceneData, keeps_indices: bool, report: &mut Report) {
    let has_joints: Vec<bool> = (data.meshes.iter())
        .map(|mesh| {
            mesh.primitives
                .iter()
                .flat_map(|part| part.vertices.iter())
                .any(|(name, _)| matches!(name, Attribute::Joints(_)))
        })
        .collect();
    for (index, node) in data.nodes.iter_mut().enumerate() {
        if keeps_indices && node.mesh.is_some_and(|mesh| data.meshes[mesh.index()].primitives.is_empty()) {
            continue;
        }
        let no_copies = node.instances.as_ref().is_some_and(|instances| instances.is_empty());
        node.mesh = node.mesh.filter(|mesh| !no_copies && !data.meshes[mesh.index()].primitives.is_empty());
        if node.mesh.is_none() {
            (node.weights, node.instances) = Default::default();
        }
        if node.skin.is_some() && !node.mesh.is_some_and(|mesh| has_joints[mesh.index()]) {
            node.skin = None;
            let place = format!("nodes[{}]", node.file_index.map_or(index, |in_file| in_file as usize));
            report.removed(
                codes::NODE_SKIN_WITH_NON_SKINNED_MESH,
                place,
                "left out a skin that has no weighted mesh to move",
            );
        }
    }
}

/// `matrix` as a rotation, then a scale, then a rotation (one-sided Jacobi singular value decomposition).
fn split(matrix: DMat3) -> (DQuat, DVec3, DQuat) {
    let (mut columns, mut inner) = ([matrix.x_axis, matrix.y_axis, matrix.z_axis], DVec3::AXES);
    for (p, q) in [(0, 1), (0, 2), (1, 2)].into_iter().cycle().take(36) {
        let difference = columns[p].length_squared() - columns[q].length_squared();
        let (sin, cos) = (0.5 * (2.0 * columns[p].dot(columns[q])).atan2(difference)).sin_cos();
        for set in [&mut columns, &mut inner] {
            (set[p], set[q]) = (set[p] * cos + set[q] * sin, set[q] * cos - set[p] * sin);
        }
    }
    // Each Jacobi rotation leaves the longer column first, so only the last columns can be zero.
    let x = columns[0].normalize_or(DVec3::X);
    let y = columns[1].reject_from_normalized(x).normalize_or(x.any_orthonormal_vector());
    let outer = [x, y, x.cross(y)];
    let turn = |[x, y, z]: [DVec3; 3]| DQuat::from_mat3(&DMat3::from_cols(x, y, z)).normalize();
    (turn(inner).inverse(), [0, 1, 2].map(|axis| columns[axis].dot(outer[axis])).into(), turn(outer))
}

/// glTF forbids shear in a node's matrix, but a rotated node below a non-uniformly scaled one is equivalent.
pub(super) fn split_shears(data: &mut SceneData, report: &mut Report) {
    let mut new_roots = FxHashMap::default();
    for index in 0..data.nodes.len() {
        let Some(matrix) = data.nodes[index].matrix.take() else { continue };
        let matrix = Mat4::from_cols_array_2d(&matrix);
        let (inner, scale, outer) = split(DMat3::from_mat4(matrix.as_dmat4()));
        let mut stretch = Node::default();
        stretch.parent = data.nodes[index].parent;
        stretch.transform = Transform {
            translation: matrix.w_axis.truncate().into(),
            rotation: outer.as_quat().into(),
            scale: scale.as_vec3().into(),
        };
        let stretch = data.add(stretch);
        let node = &mut data.nodes[index];
        node.transform = Transform { rotation: inner.as_quat().into(), ..Transform::IDENTITY };
        if node.parent.replace(stretch).is_none() {
            new_roots.insert(Id::new(index), stretch);
        }
        let place = format!("nodes[{}]", node.file_index.map_or(index, |in_file| in_file as usize));
        report.note(codes::NODE_MATRIX_NON_TRS, place, "a matrix that shears became two nodes");
    }
    for root in data.root_sets.iter_mut().flat_map(|set| &mut set.roots) {
        *root = new_roots.get(root).copied().unwrap_or(*root);
    }
}
