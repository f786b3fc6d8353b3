//! Merges equal vertices.

use rustc_hash::FxHashSet;

use super::gather::{gather_targets, gather_vertices};
use crate::{Component, Primitive, Stream, Vertices};

/// The bytes of one stream, read as 32-bit words. For floats, -0 and +0 compare equal.
struct Column<'a> {
    bytes: &'a [u8],
    stride: usize,
    size: usize,
    floats: bool,
}

impl Column<'_> {
    #[inline]
    fn words(&self, vertex: usize) -> impl Iterator<Item = u32> {
        let (whole, rest) = self.bytes[vertex * self.stride..][..self.size].as_chunks::<4>();
        let signless_zero = |word: u32| if self.floats && word << 1 == 0 { 0 } else { word };
        whole.iter().map(move |&word| signless_zero(u32::from_le_bytes(word))).chain(rest.iter().map(|&b| b.into()))
    }
}

/// For each vertex, the first that equals it in every stream of `sets`.
pub(super) fn first_equals<'a>(sets: impl Iterator<Item = &'a Vertices> + Clone) -> Vec<u32> {
    let count = sets.clone().next().map_or(0, Vertices::len);
    let column = |(_, stream): (_, &'a Stream)| Column {
        bytes: stream.bytes(),
        stride: stream.stride(),
        size: stream.format().size(),
        floats: stream.format().component == Component::F32,
    };
    let mut seen = FxHashSet::default();
    let distinct =
        sets.flat_map(Vertices::iter).filter(|(_, stream)| stream.stride() > 0 && seen.insert(stream.identity()));
    let columns: Vec<Column> = distinct.map(column).collect();

    // Hash one stream at a time, so that memory is read sequentially however many morph targets there are.
    let mut hashes = vec![0u64; count];
    for column in &columns {
        for (vertex, hash) in hashes.iter_mut().enumerate() {
            let mix = |hash: u64, word| (hash.rotate_left(23) ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            *hash = column.words(vertex).fold(*hash, mix);
        }
    }
    let equal = |a: usize, b: usize| hashes[a] == hashes[b] && columns.iter().all(|c| c.words(a).eq(c.words(b)));
    let mut table = vec![u32::MAX; (count * 2).next_power_of_two().max(2)];
    let (shift, mask) = (64 - table.len().ilog2(), table.len() - 1);
    let find = |vertex: usize| {
        let mut slot = (hashes[vertex] >> shift) as usize;
        while table[slot] != u32::MAX && !equal(table[slot] as usize, vertex) {
            slot = (slot + 1) & mask;
        }
        table[slot] = table[slot].min(vertex as u32);
        table[slot]
    };
    (0..count).map(find).collect()
}

/// `primitive` with indices, and with one vertex for all that are equal in every attribute and morph target.
/// Vertices keep their order, and so do triangles.
pub fn weld(primitive: &Primitive) -> Primitive {
    let mut places = first_equals([&primitive.vertices].into_iter().chain(&primitive.targets));
    let mut sources = Vec::new();
    for vertex in 0..places.len() {
        let first = places[vertex] as usize;
        places[vertex] = if first == vertex { sources.len() as u32 } else { places[first] };
        sources.extend((first == vertex).then_some(vertex as u32));
    }
    let mut welded = primitive.clone();
    welded.indices = Some(Stream::from_indices(primitive.elements().iter().map(|&old| places[old as usize]).collect()));
    if sources.len() < places.len() {
        welded.vertices = gather_vertices(&primitive.vertices, &sources);
        welded.targets = gather_targets(&primitive.targets, &sources);
    }
    welded
}
