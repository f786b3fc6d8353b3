//! The encoder of `KHR_draco_mesh_compression`.

use draco_core::{DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh, MeshEncoder, PointAttribute};
use maquette_scene::{Attribute, Component, Error, Primitive, Stream};

/// The most bits that Draco's predictors take, which numbers that lie on no grid get.
const MOST_BITS: u32 = 20;
const COMPRESSION_LEVEL: i32 = 7;

/// How to quantise a stream whose numbers lie on a grid, so that they stay exact.
struct Grid {
    bits: u32,
    /// Draco divides the extent of the values into `2^bits - 1` steps. With this among them, those are the grid's.
    far_corner: Vec<f32>,
}

impl Grid {
    fn of(stream: &Stream) -> Option<Self> {
        let (numbers, width) = (stream.flat_floats(), usize::from(stream.format().width));
        let step = (crate::codecs::grid::exponent(&numbers)? as f32).exp2();
        let lane = |lane: usize| numbers.iter().skip(lane).step_by(width).copied();
        let lows: Vec<f32> = (0..width).map(|at| lane(at).fold(f32::MAX, f32::min)).collect();
        let extent = (0..width).map(|at| lane(at).fold(f32::MIN, f32::max) - lows[at]).fold(0.0, f32::max);
        let bits = (u32::BITS - ((extent / step) as u32).leading_zeros()).max(4);
        let far_corner = lows.iter().map(|low| low + ((1u64 << bits) - 1) as f32 * step).collect();
        (bits <= MOST_BITS).then_some(Self { bits, far_corner })
    }
}

/// The primitive's triangles and vertices as one bitstream, in which each attribute's id is its place in the primitive.
pub(crate) fn encode(primitive: &Primitive, normal_bits: u32) -> Result<Vec<u8>, Error> {
    let (mut mesh, mut options, mut corners) = (Mesh::new(), EncoderOptions::new(), Vec::new());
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
            Attribute::Position => (GeometryAttributeType::Position, Some(MOST_BITS)),
            Attribute::Normal if is_float => (GeometryAttributeType::Normal, Some(normal_bits)),
            Attribute::TexCoord(_) => (GeometryAttributeType::TexCoord, Some(MOST_BITS)),
            Attribute::Color(_) => (GeometryAttributeType::Color, None),
            Attribute::Tangent => (GeometryAttributeType::Generic, Some(12)),
            _ => (GeometryAttributeType::Generic, None),
        };
        values.init(kind, format.width, data_type, format.normalized, stream.len());
        values.buffer_mut().write(0, &stream.elements().collect::<Vec<_>>().concat());
        let id = mesh.add_attribute(values);
        let grid = (is_float && bits == Some(MOST_BITS)).then(|| Grid::of(stream)).flatten();
        let bits = grid.as_ref().map(|grid| grid.bits).or(bits).filter(|_| is_float);
        bits.into_iter().for_each(|bits| options.set_attribute_quantization(id, bits as i32));
        corners.extend(grid.map(|grid| (id, grid.far_corner)));
    }
    mesh.set_num_faces(primitive.triangle_count());
    mesh.set_faces_from_flat_indices(primitive.triangles().as_flattened());
    let (mut encoder, mut buffer) = (MeshEncoder::new(), EncoderBuffer::new());
    let failed = |cause| Error::new(format!("Draco compression failed: {cause}"));
    mesh.finalize().map_err(failed)?;
    for (id, corner) in corners {
        // No point refers to this value, so it is not stored.
        let (values, corner) = (mesh.attribute_mut(id), bytemuck::cast_slice::<f32, u8>(&corner));
        let count = values.size();
        values.resize_unique_entries(count + 1).map_err(failed)?;
        values.buffer_mut().write(count * corner.len(), corner);
    }
    encoder.set_mesh(mesh);
    encoder.encode(&options, &mut buffer).map_err(failed)?;
    Ok(buffer.data().to_vec())
}
