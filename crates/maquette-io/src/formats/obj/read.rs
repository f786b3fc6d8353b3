//! Turns the objects and groups of an OBJ into nodes and meshes.

use glam::{DVec3, Vec3A};
use maquette_scene::{
    Attribute, Blob, Error, Finding, Node, Primitive, SceneData, Severity, Stream, Topology, Vertices, codes, memory,
    parallel,
};
use rustc_hash::FxHashMap;

use super::attributes::{self, Attributes, NO_COLOR, Outline};
use super::elements::{self, ABSENT, Label, Part, SMOOTHED};
use super::materials::Materials;
use crate::context::Context;
use crate::formats::mesh::text::{self, Fault, Words};
use crate::formats::mesh::vertices::{
    RUN, Srgb, add_normals, color_stream, far_centre, gather, index_stream, node_with, normal_stream, plain_material,
    set_origin,
};
use crate::formats::mesh::weld::{self, Key};
use crate::limits::Budget;

pub(super) fn read(file: &Blob, context: &Context) -> Result<SceneData, Error> {
    let mut data = SceneData::new();
    data.asset.format = Some("OBJ".into());
    let scan = |origin| attributes::scan(file, origin, context.budget).map_err(|fault| fault.in_text(file));
    let mut outline = scan(DVec3::ZERO)?;
    if let Some(origin) = far_centre(&outline.attributes.positions) {
        outline = scan(origin)?;
        set_origin(&mut data, origin);
    }
    report_omissions(file, &outline, &mut data)?;
    let Outline { mut attributes, chunks, libraries, has_free_forms, .. } = outline;
    normalize_colors(&mut attributes.colors);
    let parts = elements::read(file, &chunks, &attributes, context.budget).map_err(|fault| fault.in_text(file))?;
    if parts.is_empty() {
        if has_free_forms {
            let message = "this OBJ has only free-form curves and surfaces; export it again as polygons";
            return Err(Error::new(message).with_code(codes::NOT_LOADABLE));
        }
        add_point_cloud(attributes, context.budget, &mut data)?;
        return Ok(data);
    }

    let (mut materials, mut parents) = (Materials::read(&libraries, context, &mut data)?, FxHashMap::default());
    let mut meshes = by_mesh(parts);
    let mut built: Vec<Result<Vec<_>, Error>> = meshes.iter().map(|_| Ok(Vec::new())).collect();
    parallel::for_each(meshes.iter_mut().zip(&mut built), |(parts, built)| {
        *built = build(std::mem::take(parts), &attributes, context.budget);
    });
    drop(attributes);
    for built in built {
        let (labels, mut primitives): (Vec<Label>, Vec<Primitive>) = built?.into_iter().unzip();
        for (label, primitive) in labels.iter().zip(&mut primitives) {
            primitive.material = Some(materials.for_primitive(label.material, primitive, &mut data)?);
        }
        let Label { object, group, .. } = labels[0];
        let name = [group, object].into_iter().find(|name| !name.is_empty());
        let mut node = node_with(&mut data, name.map(text::name), primitives);
        if !object.is_empty() && !group.is_empty() {
            node.parent = Some(*parents.entry(object).or_insert_with(|| {
                let mut parent = Node::default();
                parent.name = Some(text::name(object));
                data.add(parent)
            }));
        }
        data.add(node);
    }
    Ok(data)
}

fn report_omissions(file: &[u8], outline: &Outline, data: &mut SceneData) -> Result<(), Error> {
    let unknown = outline.unknown.map(|statement| {
        Fault::at(statement, format!("{} is not a keyword of OBJ", text::quoted(Words(statement).word()))).in_text(file)
    });
    if outline.attributes.positions.is_empty() {
        let cause = unknown.map_or(String::new(), |unknown| format!(" ({unknown})"));
        return Err(Error::new(format!("this OBJ file has no vertices{cause}")).with_code(codes::UNREADABLE));
    }
    let mut warn = |place: &str, message: String| {
        data.findings.push(Finding::new(Severity::Warning, codes::CONTENT_LEFT_OUT, place, message));
    };
    if let Some(unknown) = unknown {
        warn(unknown.place().unwrap_or_default(), format!("{}; such lines were left out", unknown.message()));
    }
    if outline.has_free_forms {
        warn("", "free-form curves and surfaces were left out".into());
    }
    Ok(())
}

/// Some programs write colours from 0 to 255.
fn normalize_colors(colors: &mut [[f32; 3]]) {
    if colors.iter().any(|color| *color != NO_COLOR && color.iter().any(|&value| value >= 2.0)) {
        colors.as_flattened_mut().iter_mut().for_each(|value| *value /= 255.0);
    }
}

/// A file with vertices and no elements is a scan.
fn add_point_cloud(attributes: Attributes, budget: &Budget, data: &mut SceneData) -> Result<(), Error> {
    let (Attributes { positions, colors, normals, .. }, mut vertices, srgb) =
        (attributes, Vertices::new(), Srgb::new());
    if !colors.is_empty() {
        let linear = gather(&colors, budget, |&[red, green, blue]| srgb.color([red, green, blue, 1.0]))?;
        vertices.insert(Attribute::Color(0), color_stream(linear));
    }
    if normals.len() == positions.len()
        && let Some(normals) = normal_stream(normals, &positions, &[])
    {
        vertices.insert(Attribute::Normal, normals);
    }
    let mut points = Primitive::new(vertices.with(Attribute::Position, Stream::from_floats(positions)), None);
    (points.topology, points.material) = (Topology::Points, Some(data.add(plain_material(!colors.is_empty()))));
    let node = node_with(data, None, vec![points]);
    data.add(node);
    Ok(())
}

/// The parts of each group of each object.
fn by_mesh(parts: Vec<Part>) -> Vec<Vec<Part>> {
    let (mut meshes, mut places) = (Vec::<Vec<Part>>::new(), FxHashMap::default());
    for part in parts {
        let place = *places.entry((part.0.object, part.0.group)).or_insert(meshes.len());
        meshes.resize_with(meshes.len().max(place + 1), Vec::new);
        meshes[place].push(part);
    }
    meshes
}

struct Welded<'a> {
    label: Label<'a>,
    keys: Vec<Key>,
    indices: Vec<u32>,
    normals: Vec<[f32; 3]>,
}

fn build<'a>(parts: Vec<Part<'a>>, file: &Attributes, budget: &Budget) -> Result<Vec<(Label<'a>, Primitive)>, Error> {
    let weld = |(label, pieces): Part<'a>| {
        let (keys, indices) = weld::merge(pieces)?;
        let stated = |key: &Key| file.normals.get(key[2] as usize).copied().unwrap_or_default();
        let normals = if label.has_normals { gather(&keys, budget, stated)? } else { Vec::new() };
        Ok(Welded { label, keys, indices, normals })
    };
    let mut parts = parts.into_iter().map(weld).collect::<Result<Vec<_>, Error>>()?;
    smooth(&mut parts, file, budget)?;
    parts.into_iter().map(|part| Ok((part.label, primitive(part, file, budget)?))).collect()
}

/// Generates the normals of smoothing groups. They are continuous across texture seams and changes of material.
fn smooth(parts: &mut [Welded], file: &Attributes, budget: &Budget) -> Result<(), Error> {
    let is_smoothed = |key: &Key| (SMOOTHED..ABSENT).contains(&key[2]);
    let mut parts: Vec<_> =
        parts.iter_mut().filter(|part| part.label.has_normals && part.keys.iter().any(is_smoothed)).collect();
    let mut points: Vec<Key> = parts.iter().flat_map(|part| &part.keys).map(|key| [key[0], key[2], 0]).collect();
    let mut places = weld::deduplicate(&mut points)?;
    let places = weld::split(&mut places, parts.iter().map(|part| part.keys.len()));
    let mut sums = memory::zeroed(points.len())?;
    for (part, places) in parts.iter().zip(&places) {
        let positions = gather(&part.keys, budget, |key| file.positions[key[0] as usize])?;
        add_normals(&mut sums, &positions, &part.indices, |vertex| places[vertex as usize]);
    }
    for (part, places) in parts.iter_mut().zip(places) {
        for ((normal, key), &place) in part.normals.iter_mut().zip(&part.keys).zip(&*places) {
            if is_smoothed(key) {
                *normal = Vec3A::from(sums[place as usize]).normalize_or(Vec3A::Y).into();
            }
        }
    }
    Ok(())
}

fn primitive(part: Welded, file: &Attributes, budget: &Budget) -> Result<Primitive, Error> {
    let (Welded { label, mut keys, indices, normals }, mut vertices) = (part, Vertices::new());
    if !file.uvs.is_empty() && keys.iter().any(|key| key[1] != ABSENT) {
        let uvs = gather(&keys, budget, |key| file.uvs.get(key[1] as usize).copied().unwrap_or([0.0, 1.0]))?;
        vertices.insert(Attribute::TexCoord(0), Stream::from_floats(uvs));
    }
    if !file.colors.is_empty() && keys.iter().any(|key| file.colors[key[0] as usize] != NO_COLOR) {
        let srgb = Srgb::new();
        let color = |key: &Key| {
            let [red, green, blue] = file.colors[key[0] as usize];
            srgb.color([red, green, blue, 1.0])
        };
        vertices.insert(Attribute::Color(0), color_stream(gather(&keys, budget, color)?));
    }
    // The positions take the place of the keys, which are as large.
    parallel::for_each(keys.chunks_mut(RUN), |keys| {
        keys.iter_mut().for_each(|key| *key = file.positions[key[0] as usize].map(f32::to_bits));
    });
    let (count, positions) = (keys.len(), bytemuck::cast_vec::<Key, [f32; 3]>(keys));
    let triangles = if label.topology == Topology::Triangles { &indices[..] } else { &[] };
    if let Some(normals) = normal_stream(normals, &positions, triangles) {
        vertices.insert(Attribute::Normal, normals);
    }
    vertices.insert(Attribute::Position, Stream::from_floats(positions));
    let mut primitive = Primitive::new(vertices, Some(index_stream(indices, count)));
    primitive.topology = label.topology;
    Ok(primitive)
}
