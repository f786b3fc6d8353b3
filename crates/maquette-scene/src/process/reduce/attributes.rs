//! Gives each primitive vertices of its own, as floats, and without the attributes that nothing reads.

use glam::Vec3;
use rustc_hash::FxHashSet;

use super::options::Reduction;
use crate::process::gather::{gather_stream, gather_targets};
use crate::process::weld;
use crate::{
    Attribute, Blob, Bounds, Channel, Component, Factor, Format, Id, Material, Mesh, Primitive, SceneData, Shading,
    Slot, Stream, Target, Topology, Vertices,
};

/// A normal within about three degrees of its triangle's is flat.
const FLAT_COSINE: f32 = 0.9986;
/// Rounding tilts small triangles, so theirs keep their normals: those whose sides are below this share of the primitive.
const SMALL_TRIANGLE: f32 = 0.01;

pub(super) fn skinned_meshes(data: &SceneData) -> Vec<bool> {
    let mut skinned = vec![false; data.meshes.len()];
    data.nodes
        .iter()
        .filter(|node| node.skin.is_some())
        .filter_map(|node| node.mesh)
        .for_each(|mesh| skinned[mesh.index()] = true);
    skinned
}

/// The primitive's own material, and those of its variants.
pub(super) fn materials_of<'a>(
    data: &'a SceneData,
    primitive: &'a Primitive,
) -> impl Iterator<Item = &'a Material> + Clone {
    primitive.material.iter().chain(primitive.variants.iter().map(|(_, material)| material)).map(|&id| &data[id])
}

/// `primitive` with `elements` as its indices, and with only the vertices that those use, in order of first use.
pub(super) fn with_elements(primitive: &Primitive, mut elements: Vec<u32>) -> Primitive {
    let (low, high) = elements.iter().fold((u32::MAX, 0), |(low, high), &at| (low.min(at), high.max(at)));
    let (mut places, mut sources) = (vec![u32::MAX; (high + 1).saturating_sub(low) as usize], Vec::new());
    for element in &mut elements {
        let place = &mut places[(*element - low) as usize];
        if *place == u32::MAX {
            *place = sources.len() as u32;
            sources.push(*element);
        }
        *element = *place;
    }
    let gathered = |(name, stream): (&Attribute, &Stream)| (name.clone(), gather_stream(stream, &sources));
    Primitive {
        vertices: primitive.vertices.iter().map(gathered).collect(),
        targets: gather_targets(&primitive.targets, &sources),
        indices: Some(Stream::from_indices(elements)),
        ..primitive.clone()
    }
}

pub(super) fn floats_like(stream: &Stream, numbers: Vec<f32>) -> Stream {
    Stream::packed(Blob::from_values(numbers), Format::float(stream.format().width))
}

fn as_floats(vertices: &Vertices) -> Vertices {
    let convert = |(name, stream): (&Attribute, &Stream)| {
        let is_geometry =
            matches!(name, Attribute::Position | Attribute::Normal | Attribute::Tangent | Attribute::TexCoord(_));
        let is_kept = !is_geometry || stream.format().component == Component::F32;
        (name.clone(), if is_kept { stream.clone() } else { floats_like(stream, stream.flat_floats().into_owned()) })
    };
    vertices.iter().map(convert).collect()
}

fn needs_tangents(material: &Material) -> bool {
    [Slot::Normal, Slot::ClearcoatNormal].into_iter().any(|slot| material.texture(slot).is_some())
        || material.scalar(Factor::Anisotropy) > 0.0
}

fn is_unused(
    data: &SceneData,
    primitive: &Primitive,
    attribute: &Attribute,
    stream: &Stream,
    is_skinned: bool,
) -> bool {
    let mut materials = materials_of(data, primitive);
    let is_morphed = || primitive.targets.iter().any(|target| target.get(attribute).is_some());
    match attribute {
        Attribute::Normal => {
            primitive.material.is_some() && materials.all(|material| material.shading == Shading::Unlit)
        }
        Attribute::Tangent => !materials.any(needs_tangents),
        // The sets must be numbered without a gap, so one stays if a later one is used.
        Attribute::TexCoord(set) => !materials.any(|material| {
            material.textures().any(|(_, texture)| texture.uv_set >= *set) || *set == 0 && needs_tangents(material)
        }),
        Attribute::Color(0) => !is_morphed() && stream.flat_floats().iter().all(|&value| value == 1.0),
        Attribute::Color(_) => true,
        Attribute::Joints(_) | Attribute::Weights(_) | Attribute::DualQuaternion => !is_skinned,
        _ => false,
    }
}

fn has_flat_normals(data: &SceneData, primitive: &Primitive) -> bool {
    let (Some(positions), Some(normals)) = (primitive.positions(), primitive.vertices.get(&Attribute::Normal)) else {
        return false;
    };
    let (size, triangles) = (Vec3::from(Bounds::of_stream(positions).size()).length(), primitive.triangles());
    let (positions, normals, mut sides) = (positions.floats::<3>(), normals.floats::<3>(), 0.0);
    let is_flat = triangles.iter().all(|triangle| {
        let [a, b, c] = triangle.map(|at| Vec3::from(positions[at as usize]));
        sides += a.distance(b);
        let agrees = |face: Vec3| {
            triangle.iter().all(|&at| Vec3::from(normals[at as usize]).normalize_or_zero().dot(face) > FLAT_COSINE)
        };
        ((b - a) / size).cross((c - a) / size).try_normalize().is_none_or(agrees)
    });
    is_flat
        && sides > SMALL_TRIANGLE * size * triangles.len() as f32
        && !materials_of(data, primitive).any(needs_tangents)
}

fn cleaned_primitive(data: &SceneData, primitive: &Primitive, is_skinned: bool, reduction: &Reduction) -> Primitive {
    let mut own = match primitive.topology.has_triangles() {
        true => Primitive {
            topology: Topology::Triangles,
            ..with_elements(primitive, primitive.triangles().as_flattened().to_vec())
        },
        false => with_elements(primitive, primitive.elements().into_owned()),
    };
    if own.vertices.is_empty() {
        return primitive.clone();
    }
    own.vertices = as_floats(&own.vertices);
    own.targets = own.targets.iter().map(as_floats).collect();
    let unused = own
        .vertices
        .iter()
        .filter(|(name, stream)| reduction.drop_unused_attributes && is_unused(data, &own, name, stream, is_skinned));
    let mut dropped: Vec<Attribute> = unused.map(|(name, _)| name.clone()).collect();
    // Normals that are flat at rest need not be so in motion.
    if reduction.drop_flat_normals && !is_skinned && own.targets.is_empty() && has_flat_normals(data, &own) {
        dropped.extend([Attribute::Normal, Attribute::Tangent]);
    }
    for attribute in &dropped {
        own.vertices.remove(attribute);
        own.targets.iter_mut().for_each(|target| drop(target.remove(attribute)));
    }
    weld(&own)
}

/// The materials whose anisotropy a clip changes. They need their tangent frames even if it is 0 at rest.
pub(super) fn with_animated_anisotropy(data: &SceneData) -> FxHashSet<Id<Material>> {
    let material = |channel: &Channel| match channel.target {
        Target::Factor(material, Factor::Anisotropy) => Some(material),
        _ => None,
    };
    data.clips.iter().flat_map(|clip| &clip.channels).filter_map(material).collect()
}

/// Primitives with one of the materials `spared` keep all their attributes.
pub(super) fn cleaned(
    data: &SceneData,
    mesh: &Mesh,
    is_skinned: bool,
    spared: &FxHashSet<Id<Material>>,
    reduction: &Reduction,
) -> Mesh {
    let clean = |at: usize| {
        let (primitive, nothing) = (&mesh.primitives[at], Reduction::default());
        let mut materials = primitive.material.iter().chain(primitive.variants.iter().map(|(_, material)| material));
        let reduction = if materials.any(|id| spared.contains(id)) { &nothing } else { reduction };
        cleaned_primitive(data, primitive, is_skinned, reduction)
    };
    Mesh { primitives: crate::parallel::map(mesh.primitives.len(), 1, clean), ..mesh.clone() }
}
