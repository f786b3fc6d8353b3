//! Decides which of a primitive's bytes a GPU can fetch as they are stored, and repacks the rest.
//!
//! The rules are WebGPU's, which are the narrowest of the APIs that maquette draws with.

use std::borrow::Cow;
use std::fmt;

use crate::{Attribute, AttributeLayout, Blob, Component, Format, Primitive, Stream, Topology, VertexLayout};

/// WebGPU guarantees eight vertex buffers, and instance data uses one of them.
const MOST_BUFFERS: usize = 7;
const LONGEST_STRIDE: usize = 2048;

/// Why stored bytes cannot go to the GPU as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repack {
    /// The stride is zero, too long, or not a multiple of four.
    Stride,
    /// An attribute starts at an offset that its format does not allow.
    Offset,
    /// No vertex format reads the attribute.
    Format,
    /// There are more buffers than a draw can bind.
    TooManyBuffers,
    /// The indices take one byte each.
    ByteIndices,
    /// The topology is a triangle fan or a line loop.
    Topology,
}

impl fmt::Display for Repack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Stride => "a stride must be a multiple of 4, from 4 to 2048",
            Self::Offset => "an attribute's offset is not aligned",
            Self::Format => "the GPU has no such vertex format",
            Self::TooManyBuffers => "a draw binds at most 7 vertex buffers",
            Self::ByteIndices => "the GPU has no 8-bit indices",
            Self::Topology => "the GPU has no fans or loops",
        })
    }
}

/// How to upload a primitive to the GPU.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UploadPlan {
    /// The layout of the attributes that are drawn. An attribute of three 8- or 16-bit components is always followed by
    /// padding for a fourth, except at the very end of a buffer, so that it can be fetched as four components.
    pub layout: VertexLayout,
    /// The attributes that are repacked into the layout's last buffer, and why. All others go as stored.
    pub repacked: Vec<(Attribute, Repack)>,
    /// The topology to draw with.
    pub topology: Topology,
    /// Why the indices are rewritten, if they are.
    pub repacked_indices: Option<Repack>,
    /// The bytes of vertices that are uploaded.
    pub vertex_bytes: u64,
    /// The bytes of indices that are uploaded.
    pub index_bytes: u64,
    stored: Vec<Blob>,
}

/// Says whether each stream of `primitive` can be fetched as it is, without touching its bytes.
pub fn upload_plan(primitive: &Primitive) -> UploadPlan {
    let drawn = match primitive.vertices.iter().all(|(attribute, _)| is_fetched(attribute)) {
        true => Cow::Borrowed(&primitive.vertices),
        false => {
            let fetched = primitive.vertices.iter().filter(|(attribute, _)| is_fetched(attribute));
            Cow::Owned(fetched.map(|(attribute, stream)| (attribute.clone(), stream.clone())).collect())
        }
    };
    let (found, buffers) = drawn.layout_and_buffers();
    let fits = |placed: &AttributeLayout| obstacle(placed, found.strides[placed.buffer]).is_none();
    let (layout, stored, repacked) = match buffers.len() <= MOST_BUFFERS && found.attributes.iter().all(fits) {
        true => (found, buffers, Vec::new()),
        false => plan_repacking(&found, buffers),
    };
    let repacked_bytes = layout.strides.get(stored.len()).map_or(0, |&stride| stride as u64 * drawn.len() as u64);
    let vertex_bytes = stored.iter().map(|bytes| bytes.len() as u64).sum::<u64>() + repacked_bytes;

    let index_size = primitive.indices.as_ref().map_or(0, |indices| indices.format().size());
    let new_size = if drawn.len() <= usize::from(u16::MAX) { 2 } else { 4 };
    let count = primitive.element_count();
    let (topology, repacked_indices, index_bytes) = match primitive.topology {
        Topology::TriangleFan => {
            (Topology::Triangles, Some(Repack::Topology), primitive.triangle_count() * 3 * new_size)
        }
        Topology::LineLoop => (Topology::LineStrip, Some(Repack::Topology), (count + 1) * new_size),
        kept if index_size == 1 => (kept, Some(Repack::ByteIndices), count * 2),
        kept => (kept, None, count * index_size),
    };
    UploadPlan { layout, repacked, topology, repacked_indices, vertex_bytes, index_bytes: index_bytes as u64, stored }
}

/// Returns the new layout, whose last buffer has the repacked attributes, then the buffers that stay as they are, and
/// the reason for repacking each attribute.
fn plan_repacking(found: &VertexLayout, buffers: Vec<Blob>) -> (VertexLayout, Vec<Blob>, Vec<(Attribute, Repack)>) {
    let in_buffer = |buffer: usize| found.attributes.iter().filter(move |placed| placed.buffer == buffer);
    let mut obstacles: Vec<Option<Repack>> = (found.strides.iter().enumerate())
        .map(|(buffer, &stride)| in_buffer(buffer).find_map(|placed| obstacle(placed, stride)))
        .collect();
    let fit = obstacles.iter().filter(|obstacle| obstacle.is_none()).count();
    if fit + usize::from(fit < obstacles.len()) > MOST_BUFFERS {
        let surplus = obstacles.iter_mut().filter(|obstacle| obstacle.is_none()).skip(MOST_BUFFERS - 1);
        surplus.for_each(|obstacle| *obstacle = Some(Repack::TooManyBuffers));
    }

    let (mut layout, mut stored, mut repacked, mut formats) = (VertexLayout::default(), vec![], vec![], vec![]);
    for (buffer, bytes) in buffers.into_iter().enumerate() {
        if let Some(reason) = obstacles[buffer] {
            repacked.extend(in_buffer(buffer).map(|placed| (placed.attribute.clone(), reason)));
            formats.extend(in_buffer(buffer).map(|placed| (placed.attribute.clone(), fetchable(placed.format))));
        } else {
            let moved = |placed: &AttributeLayout| AttributeLayout { buffer: stored.len(), ..placed.clone() };
            layout.attributes.extend(in_buffer(buffer).map(moved));
            layout.strides.push(found.strides[buffer]);
            stored.push(bytes);
        }
    }
    if !formats.is_empty() {
        layout = layout.with_buffer(formats);
    }
    (layout, stored, repacked)
}

impl UploadPlan {
    /// The bytes of each buffer of [`UploadPlan::layout`]. Only what is repacked is copied.
    ///
    /// `primitive` must be the one that the plan was made for.
    pub fn vertex_buffers(&self, primitive: &Primitive) -> Vec<Blob> {
        let mut buffers = self.stored.clone();
        if let Some(&stride) = self.layout.strides.get(buffers.len()) {
            let mut packed = vec![0; stride * primitive.vertices.len()];
            for placed in self.layout.attributes.iter().filter(|placed| placed.buffer == buffers.len()) {
                let Some(stream) = primitive.vertices.get(&placed.attribute) else { continue };
                let size = placed.format.size();
                let places = packed.chunks_exact_mut(stride).map(|vertex| &mut vertex[placed.offset..][..size]);
                if stream.format() == placed.format {
                    places.zip(stream.elements()).for_each(|(to, from)| to.copy_from_slice(from));
                } else {
                    let floats = stream.flat_floats();
                    let elements = bytemuck::cast_slice::<f32, u8>(&floats).chunks_exact(size);
                    places.zip(elements).for_each(|(to, from)| to.copy_from_slice(from));
                }
            }
            buffers.push(packed.into());
        }
        buffers
    }

    /// The 16- or 32-bit indices that go with [`UploadPlan::topology`], if any do.
    ///
    /// `primitive` must be the one that the plan was made for.
    pub fn indices(&self, primitive: &Primitive) -> Option<Stream> {
        if self.repacked_indices.is_none() {
            return primitive.indices.clone();
        }
        Some(Stream::from_indices(match primitive.topology {
            Topology::TriangleFan => primitive.triangles().into_owned().into_flattened(),
            Topology::LineLoop => {
                let elements = primitive.elements();
                elements.iter().chain(elements.first()).copied().collect()
            }
            _ => primitive.elements().into_owned(),
        }))
    }
}

/// Joint sets after the first are read from a texture, so that their number is not limited.
fn is_fetched(attribute: &Attribute) -> bool {
    use Attribute::{Color, DualQuaternion, Joints, Normal, Position, Tangent, TexCoord, Weights};
    matches!(attribute, Position | Normal | Tangent | TexCoord(_) | Color(0) | Joints(0) | Weights(0) | DualQuaternion)
}

fn fetchable(format: Format) -> Format {
    if format.component == Component::U32 && format.normalized { Format::float(format.width) } else { format }
}

fn obstacle(placed: &AttributeLayout, stride: usize) -> Option<Repack> {
    let size = placed.format.size();
    let fetched = if placed.format.width == 3 { size.next_multiple_of(4) } else { size };
    if stride == 0 || stride > LONGEST_STRIDE || !stride.is_multiple_of(4) {
        Some(Repack::Stride)
    } else if !placed.offset.is_multiple_of(fetched.min(4)) {
        Some(Repack::Offset)
    } else if placed.offset + fetched > stride || fetchable(placed.format) != placed.format {
        Some(Repack::Format)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn primitive(streams: impl IntoIterator<Item = (Attribute, Stream)>) -> Primitive {
        Primitive::new(streams.into_iter().collect(), None)
    }

    #[test]
    fn padded_shorts_go_as_stored_and_tight_ones_are_padded() {
        let bytes = Blob::from((0..24).collect::<Vec<u8>>());
        let shorts = |stride| Stream::new(&bytes, 0, stride, 3, Format::new(Component::I16, 3)).unwrap();

        let padded = primitive([(Attribute::Position, shorts(8))]);
        let plan = upload_plan(&padded);
        assert_eq!(plan.repacked, []);
        assert_eq!(plan.vertex_buffers(&padded)[0].allocation_id(), bytes.allocation_id());

        let tight = primitive([(Attribute::Position, shorts(6))]);
        let plan = upload_plan(&tight);
        assert_eq!(plan.repacked, [(Attribute::Position, Repack::Stride)]);
        assert_eq!(plan.vertex_buffers(&tight)[0][..16], [0, 1, 2, 3, 4, 5, 0, 0, 6, 7, 8, 9, 10, 11, 0, 0]);
    }

    #[test]
    fn streams_beyond_seven_are_merged() {
        let sets = (0..9).map(|set| (Attribute::TexCoord(set), Stream::from_floats(vec![[f32::from(set); 2]; 3])));
        let plan = upload_plan(&primitive(sets));
        assert_eq!(plan.layout.strides, [8, 8, 8, 8, 8, 8, 24]);
        assert_eq!(plan.vertex_bytes, 9 * 3 * 8);
    }

    #[test]
    fn fans_and_loops_get_indices() {
        let mut square = primitive([(Attribute::Position, Stream::from_floats(vec![[0.0; 3]; 4]))]);
        square.topology = Topology::TriangleFan;
        assert_eq!(*upload_plan(&square).indices(&square).unwrap().integers(), [1, 2, 0, 2, 3, 0]);
        square.topology = Topology::LineLoop;
        let plan = upload_plan(&square);
        assert_eq!((plan.topology, plan.index_bytes), (Topology::LineStrip, 10));
        assert_eq!(*plan.indices(&square).unwrap().integers(), [0, 1, 2, 3, 0]);
    }
}
