//! The encoder of `KHR_draco_mesh_compression`.

use draco_core::{DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh, MeshEncoder, PointAttribute};
use maquette_scene::{Attribute, Component, Error, Primitive, Stream};

/// The bits of what is not on a coarser grid already. They are those that Draco's own tools use for glTF.
const POSITION_BITS: u32 = 14;
const UV_BITS: u32 = 12;
const COMPRESSION_LEVEL: i32 = 7;

/// The bits that keep all of `stream`'s precision, if it lies on a grid, and else `usual`.
fn bits_for(stream: &Stream, usual: u32) -> u32 {
    let (numbers, width) = (stream.flat_floats(), usize::from(stream.format().width));
    let range = |lane: usize| {
        let lanes = numbers.iter().skip(lane).step_by(width).copied();
        lanes.clone().fold(f32::MIN, f32::max) - lanes.fold(f32::MAX, f32::min)
    };
    let extent = (0..width).map(range).fold(0.0, f32::max);
    let steps = crate::codecs::grid::exponent(&numbers).map(|exponent| extent / (exponent as f32).exp2());
    steps.map_or(usual, |steps| ((steps + 1.0).log2().ceil() as u32).clamp(4, 20))
}

/// The primitive's triangles and vertices as one bitstream, in which each attribute's id is its place in the primitive.
pub(crate) fn encode(primitive: &Primitive, normal_bits: u32) -> Result<Vec<u8>, Error> {
    let (mut mesh, mut options) = (Mesh::new(), EncoderOptions::new());
    options.set_compression_level(COMPRESSION_LEVEL);
    mesh.set_num_points(primitive.vertices.len());
    for (attribute, stream) in primitive.vertices.iter() {
        let (format, mut values) = (stream.format(), PointAttribute::new());
        let data_type = match format.component {
            Component::I8 => DataType::Int8,
            Component::U8 => DataType::Uint8,
            Component::I16 => DataType::Int16,
            Component::U16 => DataType::Uint16,
            Component::U32 => DataType::Uint32,
            _ => DataType::Float32,
        };
        let is_float = format.component == Component::F32;
        let (kind, bits) = match attribute {
            Attribute::Position => (GeometryAttributeType::Position, Some(bits_for(stream, POSITION_BITS))),
            Attribute::Normal if is_float => (GeometryAttributeType::Normal, Some(normal_bits)),
            Attribute::TexCoord(_) => (GeometryAttributeType::TexCoord, Some(bits_for(stream, UV_BITS))),
            Attribute::Color(_) => (GeometryAttributeType::Color, None),
            Attribute::Tangent => (GeometryAttributeType::Generic, Some(12)),
            _ => (GeometryAttributeType::Generic, None),
        };
        values.init(kind, format.width, data_type, format.normalized, stream.len());
        values.buffer_mut().write(0, &stream.elements().collect::<Vec<_>>().concat());
        let id = mesh.add_attribute(values);
        bits.filter(|_| is_float).into_iter().for_each(|bits| options.set_attribute_quantization(id, bits as i32));
    }
    mesh.set_num_faces(primitive.triangle_count());
    mesh.set_faces_from_flat_indices(primitive.triangles().as_flattened());
    let (mut encoder, mut buffer) = (MeshEncoder::new(), EncoderBuffer::new());
    let failed = |cause| Error::new(format!("Draco compression failed: {cause}"));
    mesh.finalize().map_err(failed)?;
    encoder.set_mesh(mesh);
    encoder.encode(&options, &mut buffer).map_err(failed)?;
    Ok(buffer.data().to_vec())
}
