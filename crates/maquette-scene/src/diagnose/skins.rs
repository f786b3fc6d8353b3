//! Checks for skinning: missing skins or weights, bind pose mismatches and scaled armatures.

use glam::{Mat4, Vec3};
use rustc_hash::FxHashSet;

use super::report::{Report, length, mesh_name, node_name, node_place};
use crate::{Attribute, Id, Mesh, Node, Pose, Severity, Skin, codes};

pub(super) fn examine(rest: &Pose, report: &mut Report) {
    let (scene, mut seen, mut scaled) = (rest.scene(), FxHashSet::default(), FxHashSet::default());
    for (id, node) in scene.all::<Node>() {
        let Some(mesh) = node.mesh.filter(|&mesh| seen.insert((mesh, node.skin))) else { continue };
        let weighted = scene[mesh].primitives.iter().any(|part| part.vertices.get(&Attribute::Joints(0)).is_some());
        match node.skin {
            Some(skin) if weighted => {
                examine_binding(rest, id, mesh, skin, report);
                examine_scale(rest, skin, &mut scaled, report);
            }
            Some(_) => report.warn(codes::SKIN_WITHOUT_WEIGHTS, |scene| {
                let message = format!(
                    "{} has a skin, but {} has no joint indices or skin weights, so it stays rigid; export it with its \
                     vertex groups",
                    node_name(scene, id),
                    mesh_name(scene, mesh)
                );
                (node_place(scene, id), message)
            }),
            None if weighted => report.warn(codes::NODE_SKINNED_MESH_WITHOUT_SKIN, |scene| {
                let message = format!(
                    "{} has skin weights, but {} has no skin, so the mesh stays rigid; export it with its armature",
                    mesh_name(scene, mesh),
                    node_name(scene, id)
                );
                (node_place(scene, id), message)
            }),
            None => {}
        }
    }
}

fn scale_of(matrix: &Mat4) -> f32 {
    (matrix.x_axis.length() * matrix.y_axis.length() * matrix.z_axis.length()).cbrt()
}

/// Checks the rest pose against the inverse bind matrices. In the bind pose, all of a mesh's joint matrices are equal.
/// Files are often saved in another pose, which is harmless, so only a mismatch that pulls the mesh apart is reported.
fn examine_binding(rest: &Pose, node: Id<Node>, mesh: Id<Mesh>, skin: Id<Skin>, report: &mut Report) {
    let (scene, mut matrices) = (rest.scene(), Vec::new());
    rest.joint_matrices(node, &mut matrices);
    matrices.pop();
    let reach = scene.rig().reach(scene, mesh);
    let matrix = |joint: usize| matrices.get(joint).map(Mat4::from_cols_array_2d);
    let place_of: rustc_hash::FxHashMap<Id<Node>, usize> = scene[skin].joints.iter().copied().zip(0..).collect();
    let Some(main) = reach.heaviest_joint.and_then(matrix) else { return };
    let size = Vec3::from(reach.stored.size()).length() * scale_of(&main);

    // Posing rotates a joint about its own origin, so its skinning matrix and its parent's still map that origin to the
    // same point. The distance between the two points measures the mismatch.
    let torn = |&(joint, _): &(usize, _)| {
        let (own, id) = (matrix(joint)?, scene[skin].joints[joint]);
        let parent =
            place_of.get(&scene[id].parent?).filter(|&&at| reach.joints.binary_search_by_key(&at, |j| j.0).is_ok());
        let (parent, origin) = (matrix(*parent?)?, Mat4::from_cols_array_2d(&rest.world(id)).w_axis.truncate());
        let in_mesh = own.try_inverse()?.transform_point3(origin);
        Some((id, parent.transform_point3(in_mesh).distance(origin)))
    };
    let worst =
        reach.joints.iter().filter_map(torn).filter(|(_, gap)| gap.is_finite()).max_by(|a, b| a.1.total_cmp(&b.1));
    if let Some((joint, gap)) = worst.filter(|&(_, gap)| gap > 0.1 * size) {
        // Cartoon rigs do translate bones to pose them, but seldom by more than 30% of the mesh's size.
        report.add(
            if gap > 0.3 * size { Severity::Warning } else { Severity::Info },
            codes::BIND_POSE_MISMATCH,
            |scene| {
                let (mesh, joint, advice) =
                    (mesh_name(scene, mesh), node_name(scene, joint), "apply the armature's transforms and bind again");
                (
                    format!("skins[{}]", skin.index()),
                    format!(
                        "in the rest pose, {joint} is {} from where its inverse bind matrix puts it, which stretches \
                     {mesh}; {advice}",
                        length(gap)
                    ),
                )
            },
        );
    }
}

fn examine_scale(rest: &Pose, skin: Id<Skin>, told: &mut FxHashSet<Id<Node>>, report: &mut Report) {
    let scene = rest.scene();
    let Some(&top) = scene[skin].joints.iter().min() else { return };
    let is_odd = |scale: f32| scale >= 50.0 || (scale > 0.0 && scale <= 0.02);
    let mut above = std::iter::successors(Some(top), |&node| scene[node].parent).take(64);
    let own_scale = |node: Id<Node>| scale_of(&Mat4::from_cols_array_2d(&scene[node].transform.to_matrix()));
    if is_odd(scale_of(&Mat4::from_cols_array_2d(&rest.world(top))))
        && let Some(node) = above.find(|&node| is_odd(own_scale(node))).filter(|&node| told.insert(node))
    {
        report.note(codes::ARMATURE_SCALED, |scene| {
            let advice = "anything attached to a bone or retargeted to the skeleton is scaled by the same factor; \
                          apply the scale before exporting";
            (
                node_place(scene, node),
                format!(
                    "{} scales the skeleton by {}: {advice}",
                    node_name(scene, node),
                    (own_scale(node) * 1e4).round() / 1e4
                ),
            )
        });
    }
}
