//! Checks of whole streams, which run once for each distinct stream.

use rustc_hash::FxHashMap;

use crate::{Component, Format, Stream};

pub(super) type Identity = (usize, usize, u32, u32, Format);

/// Caches a result for each long stream, because a file can refer to one stream any number of times.
pub(super) struct Memo<T>(FxHashMap<Identity, (Stream, T)>);

impl<T: Clone> Memo<T> {
    pub fn new() -> Self {
        Self(FxHashMap::default())
    }

    #[inline]
    pub fn of(&mut self, stream: &Stream, work: impl FnOnce(&Stream) -> T) -> T {
        if stream.len() * stream.format().size() <= 512 {
            return work(stream);
        }
        // Keep the stream alive, so that no other stream can reuse its address.
        self.0.entry(stream.identity()).or_insert_with(|| (stream.clone(), work(stream))).1.clone()
    }
}

pub(super) fn all_finite(numbers: &[f32]) -> bool {
    numbers.iter().fold(true, |finite, number| finite & number.is_finite())
}

/// Whether every number of `stream` is finite.
pub(super) fn is_finite(stream: &Stream) -> bool {
    let repeated = if stream.stride() == 0 { stream.slice(0, 1) } else { None };
    stream.format().component != Component::F32 || all_finite(&repeated.as_ref().unwrap_or(stream).flat_floats())
}
