//! Accessors, views and the one buffer. Bytes that need no change are written from where they were read.

use std::hash::BuildHasher;

use maquette_scene::{Attribute, Blob, Component, Error, Format, Stream, Vertices};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::formats::gltf::names::{COMPONENTS, SHAPES, code};
use crate::formats::gltf::uri;
use crate::formats::memo::Memo;
use crate::json::Value;
use crate::output::companions::Companions;

const LONGEST_STRIDE: usize = 252;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Usage {
    Vertices,
    /// Indices that come in threes.
    Triangles,
    Indices,
    /// Keys, matrices and the like.
    Other,
    Image,
}

/// Everything of one usage and stride, so that there are few views and each compresses as a whole.
struct View {
    usage: Usage,
    stride: usize,
    parts: Vec<Blob>,
    len: usize,
}

#[derive(Default)]
pub(super) struct Buffer {
    pub accessors: Vec<Value<'static>>,
    views: Vec<View>,
    view_of: FxHashMap<(Usage, usize), usize>,
    vertex_accessors: Memo<Vec<bool>, Vec<usize>>,
    other_accessors: Memo<(Usage, bool), usize>,
    /// Accessors of times, by the hash of their bytes.
    times: FxHashMap<u64, Vec<(Blob, usize)>>,
}

pub(super) fn zeros(len: usize) -> Blob {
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

/// The least and the greatest of each of `N` stored numbers.
fn range<const N: usize>(stream: &Stream) -> [[f32; N]; 2] {
    let stored = Format::new(stream.format().component, stream.format().width);
    let count = if stream.stride() == 0 { 1 } else { stream.len() };
    let [mut min, mut max] = [[f32::MAX; N], [f32::MIN; N]];
    for stored in Stream::new(stream.bytes(), 0, stream.stride(), count, stored).iter() {
        stored.for_each(|element: [f32; N]| {
            for lane in 0..N {
                min[lane] = if element[lane] < min[lane] { element[lane] } else { min[lane] };
                max[lane] = if element[lane] > max[lane] { element[lane] } else { max[lane] };
            }
        });
    }
    [min, max]
}

impl Buffer {
    /// Appends `bytes`, padded to whole strides, and gives their view and their offset in it.
    fn append(&mut self, usage: Usage, stride: usize, bytes: Blob) -> (usize, usize) {
        let new = self.views.len();
        let index = if usage == Usage::Image { new } else { *self.view_of.entry((usage, stride)).or_insert(new) };
        if index == new {
            self.views.push(View { usage, stride, parts: Vec::new(), len: 0 });
        }
        let view = &mut self.views[index];
        let (offset, padding) = (view.len, bytes.len().next_multiple_of(stride) - bytes.len());
        view.len += bytes.len() + padding;
        view.parts.push(bytes);
        view.parts.extend((padding > 0).then(|| zeros(padding)));
        (index, offset)
    }

    fn add_accessor(&mut self, stream: &Stream, place: Option<(usize, usize)>, with_range: bool) -> usize {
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
            let [min, max] = if format.width == 1 {
                range::<1>(stream).map(Value::from)
            } else {
                range::<3>(stream).map(Value::from)
            };
            accessor = accessor.with("min", min).with("max", max);
        }
        self.accessors.push(accessor);
        self.accessors.len() - 1
    }

    pub fn image(&mut self, bytes: Blob) -> usize {
        self.append(Usage::Image, 1, bytes).0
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
        let place = self.append(usage, stored.format().size(), spaced(stored, stored.format().size()));
        let accessor = self.add_accessor(stored, Some(place), false);
        self.other_accessors.of((usage, false), &[stream], || accessor)
    }

    /// An accessor for key times, shared with any that has the same ones.
    pub fn times(&mut self, times: &Stream) -> usize {
        if let Some(known) = self.other_accessors.get((Usage::Other, true), &[times]) {
            return known;
        }
        let bytes = spaced(times, 4);
        let hash = FxBuildHasher.hash_one(&*bytes);
        let equal = self.times.get(&hash).and_then(|known| known.iter().find(|(held, _)| **held == *bytes));
        let accessor = equal.map(|(_, accessor)| *accessor).unwrap_or_else(|| {
            let place = self.append(Usage::Other, 4, bytes.clone());
            let accessor = self.add_accessor(times, Some(place), true);
            self.times.entry(hash).or_default().push((bytes, accessor));
            accessor
        });
        self.other_accessors.of((Usage::Other, true), &[times], || accessor)
    }

    /// An `attributes` object. Streams that are interleaved stay so.
    pub fn attributes(&mut self, vertices: &Vertices, is_target: bool) -> Value<'static> {
        let (layout, buffers) = vertices.layout_and_buffers();
        let mut named = Vec::with_capacity(layout.attributes.len());
        for group in layout.attributes.chunk_by(|a, b| a.buffer == b.buffer) {
            let streams: Vec<&Stream> = group.iter().filter_map(|placed| vertices.get(&placed.attribute)).collect();
            let ranged: Vec<bool> = group.iter().map(|placed| placed.attribute == Attribute::Position).collect();
            let accessors = self.vertex_accessors.get(ranged.clone(), &streams).unwrap_or_else(|| {
                let (stride, bytes) = (layout.strides[group[0].buffer], &buffers[group[0].buffer]);
                let needed: usize = group.iter().map(|placed| placed.format.size().next_multiple_of(4)).sum();
                let is_fit = stride % 4 == 0
                    && (4..=needed.min(LONGEST_STRIDE)).contains(&stride)
                    && group.iter().all(|placed| placed.offset % 4 == 0);
                let made: Vec<usize> = if is_fit && !is_target {
                    let (view, start) = self.append(Usage::Vertices, stride, bytes.clone());
                    let each = group.iter().zip(&streams).zip(&ranged);
                    each.map(|((placed, stream), &ranged)| {
                        self.add_accessor(stream, Some((view, start + placed.offset)), ranged)
                    })
                    .collect()
                } else if group.len() > 1 && needed <= LONGEST_STRIDE && !is_target {
                    self.interleave(&streams, &ranged, needed)
                } else {
                    streams
                        .iter()
                        .zip(&ranged)
                        .map(|(stream, &ranged)| self.lone_attribute(stream, ranged, is_target))
                        .collect()
                };
                self.vertex_accessors.of(ranged, &streams, || made)
            });
            named.extend(group.iter().map(|placed| &placed.attribute).zip(accessors));
        }
        named.sort_unstable();
        Value::Object(named.into_iter().map(|(name, accessor)| (name.to_string().into(), accessor.into())).collect())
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

    /// A morph target that moves few vertices is stored sparse.
    fn lone_attribute(&mut self, stream: &Stream, with_range: bool, is_target: bool) -> usize {
        let size = stream.format().size();
        let is_set = |element: &[u8]| element.iter().any(|byte| *byte != 0);
        if is_target {
            let distinct = if stream.stride() == 0 && !is_set(stream.bytes()) { 0 } else { stream.len() };
            let set: Vec<(u32, &[u8])> =
                (0..).zip(stream.elements().take(distinct)).filter(|(_, element)| is_set(element)).collect();
            if set.len() * (size + 4) <= stream.len() * size / 2 {
                let accessor = self.add_accessor(stream, None, with_range);
                if !set.is_empty() {
                    let indices = Blob::from_values(set.iter().map(|(index, _)| *index).collect());
                    let values: Vec<u8> = set.iter().flat_map(|(_, element)| *element).copied().collect();
                    let part = |(view, offset): (usize, usize)| {
                        Value::object().with("bufferView", view).with("byteOffset", offset)
                    };
                    let indices = part(self.append(Usage::Other, 4, indices))
                        .with("componentType", code(&COMPONENTS, Component::U32));
                    let values = part(self.append(Usage::Other, size, values.into()));
                    let sparse =
                        Value::object().with("count", set.len()).with("indices", indices).with("values", values);
                    self.accessors[accessor].set("sparse", sparse);
                }
                return accessor;
            }
        }
        let place = self.append(Usage::Vertices, size.next_multiple_of(4), spaced(stream, size.next_multiple_of(4)));
        self.add_accessor(stream, Some(place), with_range)
    }

    /// Fills in `root`'s accessors, views and buffers, and gives the buffer's bytes.
    pub fn finish(
        self,
        root: &mut Value,
        companions: Option<&mut Companions>,
        meshopt: bool,
    ) -> Result<Vec<Blob>, Error> {
        use crate::formats::gltf::names::MESHOPT_EXT;
        use rayon::prelude::*;
        let compressed: Vec<Option<Blob>> = if meshopt {
            self.views.par_iter().map(View::compress).collect::<Result<_, _>>()?
        } else {
            vec![None; self.views.len()]
        };

        // The second buffer is what the compressed views decode into. It has no bytes of its own.
        let (mut parts, mut lens, mut views) = (Vec::new(), [0usize; 2], Vec::new());
        for (view, compressed) in self.views.into_iter().zip(compressed) {
            let mut place = |buffer: usize, len: usize| {
                let offset = lens[buffer];
                lens[buffer] += len.next_multiple_of(4);
                Value::object().with("buffer", buffer).with("byteOffset", offset).with("byteLength", len)
            };
            let (target, mode): (Option<usize>, _) = match view.usage {
                Usage::Vertices => (Some(34962), "ATTRIBUTES"),
                Usage::Triangles => (Some(34963), "TRIANGLES"),
                Usage::Indices => (Some(34963), "INDICES"),
                Usage::Other | Usage::Image => (None, "ATTRIBUTES"),
            };
            let mut json = place(compressed.is_some().into(), view.len)
                .with("byteStride", (view.usage == Usage::Vertices).then_some(view.stride))
                .with("target", target);
            let len = compressed.as_ref().map_or(view.len, |bytes| bytes.len());
            if compressed.is_some() {
                let source = place(0, len).with("byteStride", view.stride).with("count", view.len / view.stride);
                json.entry("extensions").set(MESHOPT_EXT, source.with("mode", mode));
            }
            views.push(json);
            parts.extend(compressed.map_or(view.parts, |bytes| vec![bytes]));
            parts.push(zeros(len.next_multiple_of(4) - len));
        }
        let name = companions.filter(|_| !parts.is_empty()).map(|companions| companions.add("bin", parts.clone()));
        let uri = name.as_deref().map(uri::escape);
        let mut fallback = Value::object().with("byteLength", lens[1]);
        fallback.entry("extensions").entry(MESHOPT_EXT).set("fallback", true);
        let buffers = [Value::object().with("byteLength", lens[0]).with("uri", uri), fallback];
        root.set("accessors", Value::Array(self.accessors));
        root.set("bufferViews", Value::Array(views));
        root.set(
            "buffers",
            Value::from_iter(buffers.into_iter().zip(lens).filter(|(_, len)| *len > 0).map(|(json, _)| json)),
        );
        Ok(parts)
    }
}

impl View {
    /// `None` for what the codec does not take.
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
