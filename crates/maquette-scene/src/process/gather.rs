//! Copies selected vertices into new streams.

use rustc_hash::FxHashMap;

use crate::{Blob, Primitive, Stream, Topology, VertexLayout, Vertices};

/// The elements of `stream` at `sources`, in the same format and padded to four bytes.
pub(crate) fn gather_stream(stream: &Stream, sources: &[u32]) -> Stream {
    if let Some((stored, values)) = stream.sparse() {
        let found = (0..).zip(sources).filter_map(|(to, from)| Some((to, stored.binary_search(from).ok()? as u32)));
        let (indices, kept): (Vec<u32>, Vec<u32>) = found.unzip();
        let gathered = Stream::from_sparse(sources.len() as u32, indices, &gather_stream(values, &kept));
        return gathered.expect("the indices ascend, and each has a value");
    }
    let (format, from, from_stride) = (stream.format(), &**stream.bytes(), stream.stride());
    if from_stride == 0 && from.iter().all(|&byte| byte == 0) {
        return Stream::zeros(sources.len() as u32, format);
    }
    let (size, stride) = (format.size(), format.size().next_multiple_of(4));
    // Allocate as `u32` for alignment, so that floats can be borrowed from the result.
    let mut words = vec![0u32; sources.len() * stride / 4];
    let mut copy = |size: usize| {
        for (to, &source) in bytemuck::cast_slice_mut::<_, u8>(&mut words).chunks_exact_mut(stride).zip(sources) {
            to[..size].copy_from_slice(&from[source as usize * from_stride..][..size]);
        }
    };
    // With a constant size, the copy compiles to a few moves instead of a call to `memcpy`.
    match size {
        8 => copy(8),
        12 => copy(12),
        16 => copy(16),
        _ => copy(size),
    }
    Stream::new(&Blob::from_values(words), 0, stride, sources.len(), format).expect("the stream was sized to fit")
}

/// The vertices at the indices in `sources`. Interleaved attributes stay interleaved.
pub(crate) fn gather_vertices(vertices: &Vertices, sources: &[u32]) -> Vertices {
    let gathered: Vertices =
        vertices.iter().map(|(attribute, stream)| (attribute.clone(), gather_stream(stream, sources))).collect();
    let old = vertices.layout();
    if !old.is_interleaved() {
        return gathered;
    }
    let buffers = old.attributes.chunk_by(|a, b| a.buffer == b.buffer);
    let layout = buffers.fold(VertexLayout::default(), |layout, buffer| {
        layout.with_buffer(buffer.iter().map(|placed| (placed.attribute.clone(), placed.format)))
    });
    gathered.to_layout(&layout).unwrap_or(gathered)
}

/// [`gather_vertices`] for each morph target. A stream that several targets share is copied once, and stays shared.
pub(crate) fn gather_targets(targets: &[Vertices], sources: &[u32]) -> Vec<Vertices> {
    let (mut sets, mut streams) = (FxHashMap::default(), FxHashMap::default());
    let gather = |target: &Vertices| {
        if target.iter().len() > 1 && target.layout().is_interleaved() {
            let key: Vec<_> = target.iter().map(|(name, stream)| (name.clone(), stream.identity())).collect();
            return sets.entry(key).or_insert_with(|| gather_vertices(target, sources)).clone();
        }
        let each = target.iter().map(|(name, stream)| {
            (name.clone(), streams.entry(stream.identity()).or_insert_with(|| gather_stream(stream, sources)).clone())
        });
        each.collect()
    };
    targets.iter().map(gather).collect()
}

/// `primitive` as a list of triangles whose vertices, and those of its morph targets, are copies of `sources`.
pub(crate) fn rebuilt(primitive: &Primitive, sources: &[u32], indices: Vec<u32>) -> Primitive {
    Primitive {
        topology: Topology::Triangles,
        vertices: gather_vertices(&primitive.vertices, sources),
        indices: Some(Stream::from_indices(indices)),
        targets: gather_targets(&primitive.targets, sources),
        ..primitive.clone()
    }
}

/// Assigns a value to each triangle corner, and splits a vertex only where its corners get different values.
pub(crate) struct Splitter<T> {
    /// For each vertex, including the new ones, the original vertex that it is a copy of.
    pub sources: Vec<u32>,
    pub values: Vec<Option<T>>,
    copies: FxHashMap<(u32, [u32; 4]), u32>,
}

impl<const N: usize> Splitter<[f32; N]> {
    pub fn new(vertex_count: usize) -> Self {
        Self { sources: (0..vertex_count as u32).collect(), values: vec![None; vertex_count], copies: <_>::default() }
    }

    /// Returns the index of `vertex`, or of a copy of it, that has `value`.
    pub fn assign(&mut self, vertex: u32, value: [f32; N]) -> u32 {
        if *self.values[vertex as usize].get_or_insert(value) == value {
            return vertex;
        }
        let bits = std::array::from_fn(|lane| value.get(lane).map_or(0, |number| (number + 0.0).to_bits()));
        *self.copies.entry((vertex, bits)).or_insert_with(|| {
            self.sources.push(vertex);
            self.values.push(Some(value));
            self.sources.len() as u32 - 1
        })
    }

    /// `primitive` with the copies added. If there are none, it keeps its streams and its topology.
    pub fn apply(&self, primitive: &Primitive, corners: Vec<u32>) -> Primitive {
        if self.copies.is_empty() { primitive.clone() } else { rebuilt(primitive, &self.sources, corners) }
    }
}
