//! `KHR_draco_mesh_compression`.

#[cfg(maquette_web)]
pub(crate) mod remote;

use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointAttribute, PointIndex};
use maquette_scene::{Attribute, Component, Error, Format, Stream};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::formats::gltf::read::accessors::Accessors;
use crate::formats::gltf::read::meshes::{Links, Unpacked};
use crate::limits::Budget;
use crate::memory::zeroed;

/// An attribute, Draco's id for it, and the format that its accessor states.
pub(crate) type Wanted = (Attribute, usize, Format);

/// What each primitive that has Draco data holds, in order. Data that several share is decoded once.
pub(crate) fn decode_all(links: &Links, accessors: &Accessors) -> Vec<Result<Unpacked, Error>> {
    let (mut jobs, mut known, mut job_of) = (Vec::new(), FxHashMap::default(), Vec::new());
    for (primitive, draco) in
        links.primitives.iter().filter_map(|primitive| Some((primitive, primitive.draco.as_ref()?)))
    {
        let ids: FxHashMap<_, _> = draco.attributes.iter().map(|(attribute, id)| (attribute, *id)).collect();
        let wanted = links.attributes[primitive.attributes.clone()].iter().filter_map(|(attribute, accessor)| {
            Some((attribute.clone(), *ids.get(attribute)?, accessors.list.get(*accessor as usize)?.format))
        });
        let job = (draco.view, wanted.collect::<Vec<Wanted>>());
        job_of.push(*known.entry(job.clone()).or_insert_with(|| {
            jobs.push(job);
            jobs.len() - 1
        }));
    }
    if jobs.is_empty() {
        return Vec::new();
    }
    let (views, budget) = (accessors.views, accessors.budget);
    #[cfg(maquette_web)]
    use remote::ask as decode;
    let run =
        |(view, wanted): &(usize, Vec<Wanted>)| decode(&views.bytes(*view, || "bufferView".into())?, wanted, budget);
    let done: Vec<_> = jobs.par_iter().map(run).collect();
    job_of.into_iter().map(|job| done[job].clone()).collect()
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("the Draco data cannot be decoded: {cause}")).with_code("DRACO_DATA_INVALID")
}

pub(crate) fn decode(bytes: &[u8], wanted: &[Wanted], budget: &Budget) -> Result<Unpacked, Error> {
    // The decoder's tables take about a hundred bytes a face while it works.
    let left = budget.left();
    let limits =
        DecodeLimits::default().with_max_faces(left / 128).with_max_points(left / 64).with_max_decoded_bytes(left);
    let mut mesh = Mesh::new();
    MeshDecoder::new().decode(&mut DecoderBuffer::new(bytes).with_limits(limits), &mut mesh).map_err(damaged)?;

    let streams = wanted.iter().map(|(attribute, id, format)| {
        let values = u32::try_from(*id).ok().and_then(|id| mesh.attribute_by_unique_id(id));
        let values =
            values.ok_or_else(|| damaged(format_args!("it has no attribute {id}, which {attribute} names")))?;
        Ok((attribute.clone(), stream_of(values, mesh.num_points(), *format, budget)?))
    });
    let vertices = streams.collect::<Result<_, Error>>()?;
    budget.spend(mesh.num_faces() as u64 * 12)?;
    let corners: Vec<u32> = mesh.faces().iter().flatten().map(|point| point.0).collect();
    Ok(Unpacked { vertices, indices: (!corners.is_empty()).then(|| Stream::from_indices(corners)) })
}

/// One element for each point, in the type that Draco stored, which the accessor only says how to read.
fn stream_of(values: &PointAttribute, count: usize, stated: Format, budget: &Budget) -> Result<Stream, Error> {
    let component = match values.data_type() {
        DataType::Int8 => Component::I8,
        DataType::Uint8 => Component::U8,
        DataType::Int16 => Component::I16,
        DataType::Uint16 => Component::U16,
        DataType::Int32 | DataType::Uint32 => Component::U32,
        DataType::Float32 => Component::F32,
        other => return Err(damaged(format_args!("it has an attribute of type {other:?}"))),
    };
    let width = values.num_components().clamp(1, 16);
    let format = if stated.normalized { Format::normalized(component, width) } else { Format::new(component, width) };
    let (size, stride) = (format.size(), format.size().next_multiple_of(4));
    let mut bytes = zeroed(budget.spend((count as u64).saturating_mul(stride as u64))?)?;
    let (stored, stored_stride) = (values.buffer().data(), values.byte_stride() as usize);
    for (point, element) in (0..).zip(bytes.chunks_exact_mut(stride)) {
        let start = (values.mapped_index(PointIndex(point)).0 as usize).saturating_mul(stored_stride);
        let value = stored.get(start..).and_then(|rest| rest.get(..size));
        element[..size].copy_from_slice(value.ok_or_else(|| damaged(format_args!("point {point} has no value")))?);
    }
    Stream::new(&bytes.into(), 0, stride, count, format)
}
