//! What the formats that store one pose have in common: which meshes they hold, and their colours.

use std::borrow::Cow;

use maquette_scene::{AlphaMode, Factor, Id, Material, Mesh, Node, Pose, Primitive, Shading, TextureRef};

use crate::formats::format::Subject;

pub(crate) fn pose_of(subject: Subject<'_>) -> Cow<'_, Pose> {
    subject.pose.map_or_else(|| Cow::Owned(Pose::rest(subject.scene)), Cow::Borrowed)
}

/// The nodes whose meshes are written: those of the pose's root set that are not hidden.
pub(crate) fn exported(pose: &Pose) -> Vec<(Id<Node>, Id<Mesh>)> {
    let (mut left_out, mut nodes) = (Vec::<bool>::with_capacity(pose.scene().nodes.len()), Vec::new());
    for (id, node) in pose.scene().all::<Node>() {
        let is_hidden = pose.is_hidden(id) && !node.hiding_is_display_only;
        left_out.push(is_hidden || node.parent.map_or(!pose.is_in_root_set(id), |parent| left_out[parent.index()]));
        nodes.extend(node.mesh.filter(|_| !left_out[id.index()]).map(|mesh| (id, mesh)));
    }
    nodes
}

/// Each primitive of each node in [`exported`].
pub(crate) fn exported_primitives(pose: &Pose) -> Vec<(Id<Node>, &Primitive)> {
    let of_node =
        |(node, mesh): (Id<Node>, Id<Mesh>)| pose.scene()[mesh].primitives.iter().map(move |part| (node, part));
    exported(pose).into_iter().flat_map(of_node).collect()
}

/// The linear base colour of `material` in either shading model, with an alpha of one unless alpha is used.
pub(crate) fn base_color(material: &Material) -> [f32; 4] {
    let is_glossy = material.shading == Shading::SpecularGlossiness;
    let color = material.factor(if is_glossy { Factor::GlossyDiffuse } else { Factor::BaseColor });
    [color[0], color[1], color[2], if material.alpha_mode == AlphaMode::Opaque { 1.0 } else { color[3] }]
}

/// The texture coordinates of `primitive` for `texture`, with its transform applied and (0, 0) at the bottom left.
pub(crate) fn flipped_uvs(
    pose: &Pose,
    node: Id<Node>,
    primitive: &Primitive,
    texture: Option<&TextureRef>,
) -> Vec<[f32; 2]> {
    let texture = texture.copied().unwrap_or(TextureRef::new(Id::new(0)));
    let (rows, uvs) = (texture.transform.rows(), pose.posed_uvs(node, primitive, texture.uv_set).unwrap_or_default());
    let transformed = uvs.iter().map(|&[u, v]| rows.map(|row| row[0] * u + row[1] * v + row[2]));
    transformed.map(|[u, v]| [u, 1.0 - v]).collect()
}
