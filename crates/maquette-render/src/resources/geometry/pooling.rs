//! Concatenates small primitives into pools, so that one draw call can cover many.
//!
//! Each vertex carries its primitive's number in the pool. The shader adds that to the draw's first placement, so the
//! primitives still move, hide and are picked one by one.

use std::ops::Range;

use maquette_scene::{Blob, Stream};

/// With fewer small primitives than this, their draws cost less than copying them would.
pub(super) const MIN_PRIMITIVES: usize = 256;
pub(super) const MAX_VERTICES: usize = 512;
pub(super) const MAX_ELEMENTS: usize = 3072;

#[derive(Default)]
pub(super) struct Pool {
    buffers: Vec<Vec<u8>>,
    members: Vec<u32>,
    indices: Vec<u16>,
}

impl Pool {
    /// Indices stay in 16 bits, and below the restart value.
    pub fn has_room(&self, vertices: usize) -> bool {
        self.members.len() + vertices < usize::from(u16::MAX) && self.indices.len() < 1 << 20
    }

    /// Appends a primitive, and returns its number in the pool and its range of indices.
    pub fn add(
        &mut self,
        buffers: &[Blob],
        strides: &[usize],
        vertices: usize,
        indices: Option<&Stream>,
    ) -> (u32, Range<u32>) {
        let (first_vertex, first_index) = (self.members.len(), self.indices.len() as u32);
        let member = self.members.last().map_or(0, |last| last + 1);
        self.members.resize(first_vertex + vertices, member);
        self.buffers.resize(buffers.len(), Vec::new());
        for ((pooled, bytes), stride) in self.buffers.iter_mut().zip(buffers).zip(strides) {
            pooled.extend_from_slice(bytes);
            pooled.resize(self.members.len() * stride, 0);
        }
        let moved = |index: usize| (first_vertex + index) as u16;
        match indices {
            Some(indices) => self.indices.extend(indices.integers().iter().map(|&index| moved(index as usize))),
            None => self.indices.extend((0..vertices).map(moved)),
        }
        // Stray indices at the end of one primitive would shift every triangle of the next.
        self.indices.truncate(self.indices.len() / 3 * 3);
        (member, first_index..self.indices.len() as u32)
    }

    /// The vertex buffers, with the members' numbers last, and the indices.
    pub fn finish(self) -> (Vec<Blob>, Blob) {
        let buffers = self.buffers.into_iter().map(Blob::from).chain([Blob::from_values(self.members)]);
        (buffers.collect(), Blob::from_values(self.indices))
    }
}
