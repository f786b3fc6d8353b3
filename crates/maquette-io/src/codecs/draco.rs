//! The decoder of `KHR_draco_mesh_compression`.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, ErrorKind, Mesh, MeshDecoder, PointAttribute, PointIndex};
use maquette_scene::{Component, Error, Format, Stream, codes};

use super::decoders::{DracoAttribute, DracoMesh};
use crate::limits::Budget;
use crate::memory::zeroed;

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("the Draco data cannot be decoded: {cause}")).with_code(codes::DRACO_DATA_INVALID)
}

pub(crate) fn decode(bytes: &[u8], wanted: &[DracoAttribute], budget: &Budget) -> Result<DracoMesh, Error> {
    // The decoder's tables take about a hundred bytes a face while it works.
    let left = budget.left();
    let limits =
        DecodeLimits::default().with_max_faces(left / 128).with_max_points(left / 64).with_max_decoded_bytes(left);
    let mut mesh = Mesh::new();
    let decoded = MeshDecoder::new().decode(&mut DecoderBuffer::new(bytes).with_limits(limits), &mut mesh);
    decoded.map_err(|cause| match cause.kind() {
        ErrorKind::LimitExceeded => {
            let message =
                format!("the Draco data needs more than the {left} bytes that the limit decoded-bytes leaves");
            Error::new(message).with_code(codes::LIMIT_EXCEEDED)
        }
        _ => damaged(cause),
    })?;

    let streams = wanted.iter().map(|(attribute, id, format)| {
        let values = u32::try_from(*id).ok().and_then(|id| mesh.attribute_by_unique_id(id));
        let values =
            values.ok_or_else(|| damaged(format_args!("it has no attribute {id}, which {attribute} names")))?;
        Ok((attribute.clone(), stream_of(values, mesh.num_points(), *format, budget)?))
    });
    let vertices = streams.collect::<Result<_, Error>>()?;
    budget.spend(mesh.num_faces() as u64 * 12)?;
    let corners: Vec<u32> = mesh.faces().iter().flatten().map(|point| point.0).collect();
    Ok(DracoMesh { vertices, indices: (!corners.is_empty()).then(|| Stream::from_indices(corners)) })
}

/// One element for each point, in the component type that Draco stored. The accessor says only whether it is
/// normalised.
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
