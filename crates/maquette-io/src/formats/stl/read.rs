//! Turns the solids of an STL into welded meshes.

use glam::{DVec3, Vec3};
use maquette_scene::{Attribute, Blob, Error, Factor, Primitive, SceneData, Stream, Vertices, codes, parallel};

use super::ascii::{self, Solid};
use super::binary::{self, Palette};
use crate::context::Context;
use crate::formats::format::Probe;
use crate::formats::mesh::creases::split_normals;
use crate::formats::mesh::vertices::{
    RUN, Srgb, color_stream, far_centre, gather, index_stream, node_with, plain_material, set_origin,
};
use crate::formats::mesh::weld::{self, Welder};
use crate::limits::Budget;

/// The sRGB colour of a triangle that has none, among others that do.
const GREY: [f32; 3] = [0.7; 3];

pub(super) fn read(file: &Blob, context: &Context) -> Result<SceneData, Error> {
    let mut data = SceneData::new();
    let is_text = !binary::has_stated_length(file) && ascii::starts_like_text(Probe::new(file, "").text);
    data.asset.format = Some(if is_text { "STL (ASCII)" } else { "STL" }.into());
    data.asset.z_up_assumed = true;
    let (mut solids, attributes) = if is_text {
        (ascii::parse(file, DVec3::ZERO, context).map_err(|fault| fault.in_text(file))?, Vec::new())
    } else {
        let records = binary::records(file, &mut data.findings).map_err(|fault| fault.in_binary(file))?;
        let (pieces, attributes) = binary::corners(file, records, context.budget)?;
        (vec![Solid { name: None, pieces }], attributes)
    };
    if let Some(origin) = centre_if_far(&solids) {
        if is_text {
            let in_file = DVec3::new(origin.x, -origin.z, origin.y);
            solids = ascii::parse(file, in_file, context).map_err(|fault| fault.in_text(file))?;
        } else {
            for key in solids.iter_mut().flat_map(|solid| &mut solid.pieces).flat_map(|piece| &mut piece.keys) {
                *key = (Vec3::from(key.map(f32::from_bits)).as_dvec3() - origin).as_vec3().to_array().map(f32::to_bits);
            }
        }
        set_origin(&mut data, origin);
    }
    solids.retain(|solid| !solid.pieces.is_empty());
    if solids.is_empty() {
        return Err(Error::new("this STL file has no triangles").with_code(codes::UNREADABLE));
    }

    let palette = if is_text { Palette::VisCam } else { Palette::of(file) };
    let first_color = attributes.first().map_or(palette.default_color(), |&attribute| palette.color(attribute));
    let is_varied = attributes.iter().any(|&attribute| palette.color(attribute) != first_color);
    let mut material = plain_material(is_varied).with_factor(Factor::Roughness, &[0.5]);
    if let Some(color) = first_color.filter(|_| !is_varied) {
        material
            .set_factor(Factor::BaseColor, &color.map(|value| maquette_scene::linear_from_srgb(value.into()) as f32));
    }
    let material = Some(data.add(material));

    let mut primitives: Vec<Result<Primitive, Error>> = solids.iter().map(|_| Ok(Primitive::default())).collect();
    parallel::for_each(solids.iter_mut().zip(&mut primitives), |(solid, primitive)| {
        let colors = is_varied.then_some((palette, &attributes[..]));
        *primitive = build(std::mem::take(&mut solid.pieces), colors, context.budget);
    });
    for (solid, primitive) in solids.into_iter().zip(primitives) {
        let mut primitive = primitive?;
        primitive.material = material;
        let node = node_with(&mut data, solid.name, vec![primitive]);
        data.add(node);
    }
    Ok(data)
}

fn centre_if_far(solids: &[Solid]) -> Option<DVec3> {
    let mut pieces = solids.iter().flat_map(|solid| &solid.pieces).map(|piece| bytemuck::cast_slice(&piece.keys));
    // If the first piece is not far for its own size, the whole is not.
    let first: &[[f32; 3]] = pieces.next()?;
    far_centre(first)?;
    far_centre(&first.iter().chain(pieces.flatten()).copied().collect::<Vec<_>>())
}

fn build(pieces: Vec<weld::Piece>, colors: Option<(Palette, &[u16])>, budget: &Budget) -> Result<Primitive, Error> {
    let (keys, mut indices) = weld::merge(pieces)?;
    let mut positions: Vec<[f32; 3]> = bytemuck::cast_vec(keys);
    let mut normals = split_normals(&mut positions, &mut indices, budget)?;
    let mut vertices = Vertices::new();
    if let Some((palette, attributes)) = colors {
        // A vertex is split again where triangles of different colours meet.
        let runs: Vec<_> = indices.chunks(3 * RUN).zip(attributes.chunks(RUN)).collect();
        let pieces = parallel::map(runs.len(), 1, |run| {
            let (mut welder, (corners, attributes)) = (Welder::default(), runs[run]);
            corners.iter().enumerate().for_each(|(at, &vertex)| welder.add([vertex, attributes[at / 3].into(), 0]));
            welder.take(budget)
        });
        let (keys, srgb);
        (keys, indices) =
            weld::merge(pieces.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())?;
        positions = gather(&keys, budget, |key| positions[key[0] as usize])?;
        (normals, srgb) = (gather(&keys, budget, |key| normals[key[0] as usize])?, Srgb::new());
        let color = |key: &weld::Key| {
            let [red, green, blue] = palette.color(key[1] as u16).unwrap_or(GREY);
            srgb.color([red, green, blue, 1.0])
        };
        vertices.insert(Attribute::Color(0), color_stream(gather(&keys, budget, color)?));
    }
    let indices = index_stream(indices, positions.len());
    vertices.insert(Attribute::Position, Stream::from_floats(positions));
    vertices.insert(Attribute::Normal, Stream::from_floats(normals));
    Ok(Primitive::new(vertices, Some(indices)))
}
