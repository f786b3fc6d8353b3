//! Packs streams into accessors and buffer views. Bytes that need no change are written without being copied.

use std::hash::BuildHasher;

use maquette_scene::{Attribute, AttributeLayout, Blob, Component, Error, Format, Stream, Vertices, parallel};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::filters::filtered;
use crate::formats::gltf::names::{COMPONENTS, MESHOPT_EXT, SHAPES, code};
use crate::formats::memo::Memo;
use crate::json::Value;

const LONGEST_STRIDE: usize = 252;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Usage {
    Vertices,
    /// The indices of a triangle list.
    Triangles,
    Indices,
    /// Keyframes, matrices and other data that is not for the vertex stage.
    Other,
    Image,
}

impl Usage {
    /// The `target` of a buffer view with this usage.
    pub fn target(self) -> Option<usize> {
        match self {
            Self::Vertices => Some(34962),
            Self::Triangles | Self::Indices => Some(34963),
            Self::Other | Self::Image => None,
        }
    }
}

/// All data of one usage and stride shares a view, so that there are few views and each compresses as a whole.
struct View {
    usage: Usage,
    stride: usize,
    /// The source view whose name and extras it takes, if any.
    group: Option<usize>,
    /// The meshopt filter that its bytes are in.
    filter: Option<&'static str>,
    parts: Vec<Blob>,
    len: usize,
}

/// The annotated source views that the parts of an accessor came from. Data of different groups never shares a view.
#[derive(Clone, Copy, Default)]
pub(super) struct ViewGroups {
    pub base: Option<usize>,
    pub sparse_indices: Option<usize>,
    pub sparse_values: Option<usize>,
}

/// One vertex buffer as the scene stores it.
pub(super) struct Layout<'a> {
    pub attributes: &'a [AttributeLayout],
    pub stride: usize,
    pub bytes: &'a Blob,
}

/// What the streams that share a view have in common.
type ViewKind = (Usage, usize, Option<usize>, Option<&'static str>);

#[derive(Default)]
pub(super) struct Buffer<'a> {
    pub accessors: Vec<Value<'a>>,
    /// The index that the first new view gets.
    pub first_view: usize,
    /// Applies to the accessors that are added next.
    pub groups: ViewGroups,
    /// An existing accessor that the next new one replaces.
    pub slot: Option<usize>,
    /// The bits of a normal, if streams are to go through meshopt's filters.
    pub filter_bits: Option<u32>,
    views: Vec<View>,
    view_of: FxHashMap<ViewKind, usize>,
    vertex_accessors: Memo<Vec<bool>, Vec<usize>>,
    other_accessors: Memo<(Usage, bool), usize>,
    /// Accessors of keyframe times, by the hash of their bytes and their view group.
    times: FxHashMap<(u64, Option<usize>), Vec<Times>>,
}

/// The bytes of keyframe times, and their accessor.
type Times = (Blob, usize);

/// The JSON of a finished [`Buffer`].
pub(super) struct Packed<'a> {
    pub accessors: Vec<Value<'a>>,
    /// Each new view, with its group.
    pub views: Vec<(Value<'a>, Option<usize>)>,
    /// The length of the buffer that the compressed views decode into, which has no bytes of its own.
    pub decoded_len: usize,
}

fn zeros(len: usize) -> Blob {
    static ZEROS: [u8; 256] = [0; 256];
    Blob::new(&ZEROS[..len])
}

/// The stream's elements, `stride` bytes apart.
fn spaced(stream: &Stream, stride: usize) -> Blob {
    if stream.is_packed() && stream.stride() == stride {
        return stream.bytes().clone();
    }
    let mut bytes = vec![0; stream.len() * stride];
    bytes.chunks_exact_mut(stride).zip(stream.elements()).for_each(|(to, from)| to[..from.len()].copy_from_slice(from));
    bytes.into()
}

/// The minimum and the maximum of each component as it is stored, without normalisation.
pub(super) fn bounds(stream: &Stream) -> [Vec<f32>; 2] {
    fn of_width<const N: usize>(stream: &Stream, start: [f32; 2]) -> [Vec<f32>; 2] {
        let [mut min, mut max] = start.map(|value| [value; N]);
        stream.for_each(|element: [f32; N]| {
            for lane in 0..N {
                min[lane] = if element[lane] < min[lane] { element[lane] } else { min[lane] };
                max[lane] = if element[lane] > max[lane] { element[lane] } else { max[lane] };
            }
        });
        [min, max].map(|lanes| lanes[..stream.format().width.into()].to_vec())
    }
    let (stream, start) = match stream.sparse() {
        Some((_, values)) if values.len() < stream.len() => (values, [0.0; 2]),
        _ => (stream, [f32::MAX, f32::MIN]),
    };
    let format = Format::new(stream.format().component, stream.format().width);
    let count = if stream.stride() == 0 { 1 } else { stream.len() };
    let stored = Stream::new(stream.bytes(), 0, stream.stride(), count, format).unwrap_or_else(|_| stream.clone());
    match format.width {
        1 => of_width::<1>(&stored, start),
        2 | 3 => of_width::<3>(&stored, start),
        4 => of_width::<4>(&stored, start),
        _ => of_width::<16>(&stored, start),
    }
}

impl<'a> Buffer<'a> {
    /// Appends `bytes`, padded to whole strides, and returns their view and their offset in it.
    fn append(&mut self, usage: Usage, stride: usize, bytes: Blob) -> (usize, usize) {
        self.append_in(self.groups.base, usage, stride, bytes)
    }

    /// As [`Buffer::append`] for one stream, which goes through a filter if one suits it.
    fn append_stream(&mut self, usage: Usage, stride: usize, stream: &Stream, is_direction: bool) -> (usize, usize) {
        match self.filter_bits.and_then(|bits| filtered(stream, is_direction.then_some(bits))) {
            Some((filter, bytes)) => self.append_filtered((self.groups.base, Some(filter)), usage, stride, bytes),
            None => self.append(usage, stride, spaced(stream, stride)),
        }
    }

    fn append_in(&mut self, group: Option<usize>, usage: Usage, stride: usize, bytes: Blob) -> (usize, usize) {
        self.append_filtered((group, None), usage, stride, bytes)
    }

    fn append_filtered(
        &mut self,
        (group, filter): (Option<usize>, Option<&'static str>),
        usage: Usage,
        stride: usize,
        bytes: Blob,
    ) -> (usize, usize) {
        let new = self.views.len();
        let index = if usage == Usage::Image {
            new
        } else {
            *self.view_of.entry((usage, stride, group, filter)).or_insert(new)
        };
        if index == new {
            self.views.push(View { usage, stride, group, filter, parts: Vec::new(), len: 0 });
        }
        let view = &mut self.views[index];
        let (offset, padding) = (view.len, bytes.len().next_multiple_of(stride) - bytes.len());
        view.len += bytes.len() + padding;
        view.parts.push(bytes);
        view.parts.extend((padding > 0).then(|| zeros(padding)));
        (self.first_view + index, offset)
    }

    pub fn add_accessor(&mut self, stream: &Stream, place: Option<(usize, usize)>, with_range: bool) -> usize {
        let format = stream.format();
        let shape = SHAPES.iter().find(|(_, (rows, columns))| rows * columns == format.width);
        let mut accessor = Value::object()
            .with("bufferView", place.map(|(view, _)| view))
            .with("byteOffset", place.map(|(_, offset)| offset).filter(|offset| *offset > 0))
            .with("componentType", code(&COMPONENTS, format.component))
            .with("normalized", format.normalized.then_some(true))
            .with("count", stream.len())
            .with("type", shape.map(|(name, _)| *name));
        if with_range {
            let [min, max] = bounds(stream).map(Value::from_iter);
            accessor = accessor.with("min", min).with("max", max);
        }
        if let Some(slot) = self.slot.take() {
            self.accessors[slot] = accessor;
            return slot;
        }
        self.accessors.push(accessor);
        self.accessors.len() - 1
    }

    /// Adds a view that holds only `bytes`, such as an image.
    pub fn whole_view(&mut self, bytes: Blob, group: Option<usize>) -> usize {
        self.append_in(group, Usage::Image, 1, bytes).0
    }

    /// An accessor for a stream that is not a vertex attribute.
    pub fn packed(&mut self, stream: &Stream, usage: Usage) -> usize {
        if let Some(known) = self.other_accessors.get((usage, false), &[stream]) {
            return known;
        }
        // Meshopt has no 8-bit indices, and neither have most GPUs.
        let widened = (usage != Usage::Other && stream.format().size() == 1)
            .then(|| Stream::from_indices(stream.integers().into_owned()));
        let stored = widened.as_ref().unwrap_or(stream);
        let place = self.append_stream(usage, stored.format().size(), stored, false);
        let accessor = self.add_accessor(stored, Some(place), false);
        self.other_accessors.of((usage, false), &[stream], || accessor)
    }

    /// An accessor for key times, shared with any that has the same ones.
    pub fn times(&mut self, times: &Stream) -> usize {
        if let Some(known) = self.other_accessors.get((Usage::Other, true), &[times]) {
            return known;
        }
        let bytes = spaced(times, 4);
        let hash = (FxBuildHasher.hash_one(&*bytes), self.groups.base);
        let equal = self.times.get(&hash).and_then(|known| known.iter().find(|(held, _)| **held == *bytes));
        let accessor = equal.map(|(_, accessor)| *accessor).unwrap_or_else(|| {
            let place = self.append(Usage::Other, 4, bytes.clone());
            let accessor = self.add_accessor(times, Some(place), true);
            self.times.entry(hash).or_default().push((bytes, accessor));
            accessor
        });
        self.other_accessors.of((Usage::Other, true), &[times], || accessor)
    }

    /// An accessor for each attribute of one vertex buffer. Streams that are interleaved stay so.
    pub fn vertex_buffer(&mut self, vertices: &Vertices, &Layout { attributes, stride, bytes }: &Layout) -> Vec<usize> {
        let streams: Vec<&Stream> = attributes.iter().filter_map(|placed| vertices.get(&placed.attribute)).collect();
        let ranged: Vec<bool> = attributes.iter().map(|placed| placed.attribute == Attribute::Position).collect();
        if let Some(known) = self.vertex_accessors.get(ranged.clone(), &streams) {
            return known;
        }
        let needed: usize = attributes.iter().map(|placed| placed.format.size().next_multiple_of(4)).sum();
        let is_valid = stride % 4 == 0
            && (4..=needed.min(LONGEST_STRIDE)).contains(&stride)
            && attributes.iter().all(|placed| placed.offset % 4 == 0);
        let made: Vec<usize> = if let ([placed], [stream], Some(_)) = (attributes, &streams[..], self.filter_bits) {
            let is_direction = matches!(placed.attribute, Attribute::Normal | Attribute::Tangent);
            let place = self.append_stream(Usage::Vertices, needed, stream, is_direction);
            vec![self.add_accessor(stream, Some(place), ranged[0])]
        } else if is_valid {
            let (view, start) = self.append(Usage::Vertices, stride, bytes.clone());
            let each = attributes.iter().zip(&streams).zip(&ranged);
            each.map(|((placed, stream), &ranged)| {
                self.add_accessor(stream, Some((view, start + placed.offset)), ranged)
            })
            .collect()
        } else if attributes.len() > 1 && needed <= LONGEST_STRIDE {
            self.interleave(&streams, &ranged, needed)
        } else {
            streams
                .iter()
                .zip(&ranged)
                .map(|(stream, &ranged)| self.separate_attribute(stream, ranged, false))
                .collect()
        };
        self.vertex_accessors.of(ranged, &streams, || made)
    }

    fn interleave(&mut self, streams: &[&Stream], ranged: &[bool], stride: usize) -> Vec<usize> {
        let (mut bytes, mut offsets) = (vec![0; stride * streams[0].len()], vec![0]);
        for (at, stream) in streams.iter().enumerate() {
            let places = bytes.chunks_exact_mut(stride).map(|vertex| &mut vertex[offsets[at]..]);
            places.zip(stream.elements()).for_each(|(to, from)| to[..from.len()].copy_from_slice(from));
            offsets.push(offsets[at] + stream.format().size().next_multiple_of(4));
        }
        let (view, start) = self.append(Usage::Vertices, stride, bytes.into());
        let each = streams.iter().zip(offsets).zip(ranged);
        each.map(|((stream, offset), &ranged)| self.add_accessor(stream, Some((view, start + offset)), ranged))
            .collect()
    }

    /// An accessor for a vertex attribute that is not interleaved. A morph target that moves few vertices is stored sparse.
    pub fn separate_attribute(&mut self, stream: &Stream, with_range: bool, is_target: bool) -> usize {
        if let Some(known) = self.other_accessors.get((Usage::Vertices, with_range), &[stream]) {
            return known;
        }
        let accessor = is_target.then(|| self.sparse_accessor(stream, with_range)).flatten().unwrap_or_else(|| {
            let stride = stream.format().size().next_multiple_of(4);
            let place = self.append_stream(Usage::Vertices, stride, stream, false);
            self.add_accessor(stream, Some(place), with_range)
        });
        self.other_accessors.of((Usage::Vertices, with_range), &[stream], || accessor)
    }

    /// `None` unless a sparse accessor takes at most half the space, or the stream is sparse already.
    fn sparse_accessor(&mut self, stream: &Stream, with_range: bool) -> Option<usize> {
        let size = stream.format().size();
        let is_set = |element: &[u8]| element.iter().any(|byte| *byte != 0);
        let set: Vec<(u32, &[u8])> = if let Some((indices, values)) = stream.sparse() {
            indices.iter().copied().zip(values.elements()).collect()
        } else {
            let distinct = if stream.stride() == 0 && !is_set(stream.bytes()) { 0 } else { stream.len() };
            let set: Vec<_> =
                (0..).zip(stream.elements().take(distinct)).filter(|(_, element)| is_set(element)).collect();
            (set.len() * (size + 4) <= stream.len() * size / 2).then_some(set)?
        };
        // Under meshopt, a few thousand zeros take less room than the JSON of a sparse accessor.
        if self.filter_bits.is_some() && !set.is_empty() && stream.len() < 1000 + 32 * set.len() {
            return None;
        }
        let accessor = self.add_accessor(stream, None, with_range);
        if !set.is_empty() {
            let indices = Blob::from_values(set.iter().map(|(index, _)| *index).collect());
            let values: Vec<u8> = set.iter().flat_map(|(_, element)| *element).copied().collect();
            let part =
                |(view, offset): (usize, usize)| Value::object().with("bufferView", view).with("byteOffset", offset);
            let indices = part(self.append_in(self.groups.sparse_indices, Usage::Other, 4, indices))
                .with("componentType", code(&COMPONENTS, Component::U32));
            let values = part(self.append_in(self.groups.sparse_values, Usage::Other, size, values.into()));
            let sparse = Value::object().with("count", set.len()).with("indices", indices).with("values", values);
            self.accessors[accessor].set("sparse", sparse);
        }
        Some(accessor)
    }

    /// Appends the views' bytes to `parts`, which are those of the buffer with index `home`. Compressed views decode into
    /// the buffer after that one.
    pub fn finish(self, home: usize, parts: &mut Vec<Blob>, meshopt: bool) -> Result<Packed<'a>, Error> {
        let compressed: Vec<Option<Blob>> = if meshopt {
            parallel::map(self.views.len(), 1, |view| self.views[view].compress())
                .into_iter()
                .collect::<Result<_, _>>()?
        } else {
            vec![None; self.views.len()]
        };
        let existing: usize = parts.iter().map(|part| part.len()).sum();
        parts.extend((!existing.is_multiple_of(4)).then(|| zeros(4 - existing % 4)));
        let (mut lens, mut views) = ([existing.next_multiple_of(4), 0], Vec::new());
        for (view, compressed) in self.views.into_iter().zip(compressed) {
            let mut place = |buffer: usize, len: usize| {
                let offset = lens[buffer];
                lens[buffer] += len.next_multiple_of(4);
                Value::object().with("buffer", home + buffer).with("byteOffset", offset).with("byteLength", len)
            };
            let mut json = place(compressed.is_some().into(), view.len)
                .with("byteStride", (view.usage == Usage::Vertices).then_some(view.stride))
                .with("target", view.usage.target());
            let len = compressed.as_ref().map_or(view.len, |bytes| bytes.len());
            if compressed.is_some() {
                let mode = match view.usage {
                    Usage::Triangles => "TRIANGLES",
                    Usage::Indices => "INDICES",
                    _ => "ATTRIBUTES",
                };
                let source = place(0, len).with("byteStride", view.stride).with("count", view.len / view.stride);
                json.entry("extensions").set(MESHOPT_EXT, source.with("mode", mode).with("filter", view.filter));
            }
            views.push((json, view.group));
            parts.extend(compressed.map_or(view.parts, |bytes| vec![bytes]));
            parts.push(zeros(len.next_multiple_of(4) - len));
        }
        Ok(Packed { accessors: self.accessors, views, decoded_len: lens[1] })
    }
}

impl View {
    /// Compresses the view with meshopt, or returns `None` if the codec does not support its data.
    #[cfg(feature = "meshopt")]
    fn compress(&self) -> Result<Option<Blob>, Error> {
        use meshoptimizer_rs::codec::{self, IndexEncoding, VertexEncoding};
        let is_index = matches!(self.usage, Usage::Triangles | Usage::Indices);
        if self.usage == Usage::Image || !is_index && !self.stride.is_multiple_of(4) {
            return Ok(None);
        }
        let (bytes, workspace) =
            (crate::formats::format::concatenate(&self.parts), &mut crate::codecs::meshopt::workspace());
        let component = if self.stride == 2 { Component::U16 } else { Component::U32 };
        let indices = |bytes: Vec<u8>| Stream::packed(bytes.into(), Format::new(component, 1)).integers().into_owned();
        let packed = match self.usage {
            Usage::Triangles => codec::encode_index_buffer(&indices(bytes), IndexEncoding::DEFAULT, workspace),
            Usage::Indices => codec::encode_index_sequence(&indices(bytes), IndexEncoding::DEFAULT, workspace),
            // The EXT extension, which every viewer reads, has only version 0.
            _ => VertexEncoding::new(0, 0).and_then(|version| {
                codec::encode_vertex_buffer(&bytes, self.len / self.stride, self.stride, version, workspace)
            }),
        };
        packed
            .map(|bytes| Some(bytes.into()))
            .map_err(|cause| Error::new(format!("meshopt compression failed: {cause}")))
    }

    #[cfg(not(feature = "meshopt"))]
    fn compress(&self) -> Result<Option<Blob>, Error> {
        Ok(None)
    }
}
