//! Moves primitives into one space, and joins those that can be one draw.

use glam::{Mat3, Mat4, Vec3};
use rustc_hash::FxHashMap;

use super::attributes::materials_of;
use crate::{AlphaMode, Attribute, Blob, Factor, Primitive, SceneData, Stream, Topology};

/// Whether the primitive looks the same when it is part of a larger one. What is see-through is sorted by its own
/// centre, and the thickness of a volume is in its mesh's units.
pub(super) fn can_join(data: &SceneData, primitive: &Primitive) -> bool {
    matches!(primitive.topology, Topology::Triangles | Topology::Lines | Topology::Points)
        && primitive.targets.is_empty()
        && primitive.metadata.is_empty()
        && materials_of(data, primitive)
            .all(|material| material.alpha_mode != AlphaMode::Blend && material.scalar(Factor::Transmission) == 0.0)
}

/// `primitive` with `matrix` applied to its vertices.
pub(super) fn transformed(primitive: &Primitive, matrix: &Mat4) -> Primitive {
    let (mut moved, linear) = (primitive.clone(), Mat3::from_mat4(*matrix));
    if *matrix == Mat4::IDENTITY {
        return moved;
    }
    let (turn, side) = (linear.inverse().transpose(), linear.determinant().signum());
    let vectors = |stream: &Stream, change: &dyn Fn(Vec3) -> Vec3| {
        Stream::from_floats(stream.floats::<3>().iter().map(|&vector| change(vector.into()).to_array()).collect())
    };
    for (attribute, stream) in primitive.vertices.iter() {
        let changed = match attribute {
            Attribute::Position => vectors(stream, &|position| matrix.transform_point3(position)),
            Attribute::Normal => vectors(stream, &|normal| (turn * normal).normalize_or(Vec3::Y)),
            Attribute::Tangent => {
                let turned = |&[x, y, z, w]: &[f32; 4]| {
                    (linear * Vec3::new(x, y, z)).normalize_or(Vec3::X).extend(w * side).to_array()
                };
                Stream::from_floats(stream.floats::<4>().iter().map(turned).collect())
            }
            _ => continue,
        };
        moved.vertices.insert(attribute.clone(), changed);
    }
    if side < 0.0 && primitive.topology == Topology::Triangles {
        moved.indices =
            Some(Stream::from_indices(primitive.triangles().iter().flat_map(|&[a, b, c]| [a, c, b]).collect()));
    }
    moved
}

fn concatenated(group: &[Primitive]) -> Primitive {
    let (mut whole, mut indices, mut first) = (group[0].clone(), Vec::new(), 0);
    for part in group {
        let elements = part.elements();
        let whole_lines = elements.len() - if part.topology == Topology::Lines { elements.len() % 2 } else { 0 };
        indices.extend(elements[..whole_lines].iter().map(|index| index + first));
        first += part.vertices.len() as u32;
    }
    for (attribute, stream) in group[0].vertices.iter() {
        let mut bytes = Vec::with_capacity(first as usize * stream.format().size());
        let streams = group.iter().filter_map(|part| part.vertices.get(attribute));
        streams.flat_map(Stream::elements).for_each(|element| bytes.extend_from_slice(element));
        whole.vertices.insert(attribute.clone(), Stream::packed(Blob::from(bytes), stream.format()));
    }
    Primitive { indices: Some(Stream::from_indices(indices)), ..whole }
}

/// `primitives`, with those joined that have the same materials and the same kinds of attributes.
pub(super) fn joined(data: &SceneData, primitives: Vec<Primitive>) -> Vec<Primitive> {
    let (mut groups, mut group_of) = (Vec::<Vec<Primitive>>::new(), FxHashMap::default());
    for primitive in primitives {
        let formats: Vec<_> = primitive.vertices.iter().map(|(name, stream)| (name.clone(), stream.format())).collect();
        let key = (primitive.material, primitive.variants.clone(), primitive.topology, formats);
        let group =
            if can_join(data, &primitive) { *group_of.entry(key).or_insert(groups.len()) } else { groups.len() };
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(primitive);
    }
    groups.into_iter().map(|mut group| if group.len() == 1 { group.remove(0) } else { concatenated(&group) }).collect()
}
