//! The part of rayon's API that maquette uses, as plain iterators.
//!
//! A page has one thread. The real rayon would run there too, but its pool and its splitting would be downloaded.

/// Runs `first`, then `second`.
pub fn join<A, B>(first: impl FnOnce() -> A, second: impl FnOnce() -> B) -> (A, B) {
    (first(), second())
}

/// One.
pub fn current_num_threads() -> usize {
    1
}

/// An iterator that also has those of rayon's methods that `Iterator` lacks, or has with other arguments.
pub struct Serial<I>(I);

impl<I: Iterator> Iterator for Serial<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<I: Iterator> Serial<I> {
    pub fn fold<T>(self, start: impl Fn() -> T, add: impl FnMut(T, I::Item) -> T) -> Serial<std::iter::Once<T>> {
        Serial(std::iter::once(self.0.fold(start(), add)))
    }

    pub fn reduce(self, start: impl Fn() -> I::Item, add: impl FnMut(I::Item, I::Item) -> I::Item) -> I::Item {
        self.0.fold(start(), add)
    }
}

pub mod prelude {
    use std::iter::FlatMap;
    use std::slice::{Chunks, ChunksMut, Iter, IterMut};

    use crate::Serial;

    pub trait IntoParallelIterator: IntoIterator + Sized {
        fn into_par_iter(self) -> Serial<Self::IntoIter> {
            Serial(self.into_iter())
        }
    }

    impl<T: IntoIterator> IntoParallelIterator for T {}

    pub trait ParallelIterator: Iterator + Sized {
        fn par_bridge(self) -> Self {
            self
        }

        fn with_min_len(self, _: usize) -> Self {
            self
        }

        fn with_max_len(self, _: usize) -> Self {
            self
        }

        fn flat_map_iter<U: IntoIterator, F: FnMut(Self::Item) -> U>(self, expand: F) -> FlatMap<Self, U, F> {
            self.flat_map(expand)
        }
    }

    impl<I: Iterator> ParallelIterator for I {}

    pub trait ParallelSlice<T> {
        fn par_iter(&self) -> Serial<Iter<'_, T>>;
        fn par_iter_mut(&mut self) -> Serial<IterMut<'_, T>>;
        fn par_chunks(&self, len: usize) -> Chunks<'_, T>;
        fn par_chunks_mut(&mut self, len: usize) -> ChunksMut<'_, T>;
    }

    impl<T> ParallelSlice<T> for [T] {
        fn par_iter(&self) -> Serial<Iter<'_, T>> {
            Serial(self.iter())
        }

        fn par_iter_mut(&mut self) -> Serial<IterMut<'_, T>> {
            Serial(self.iter_mut())
        }

        fn par_chunks(&self, len: usize) -> Chunks<'_, T> {
            self.chunks(len)
        }

        fn par_chunks_mut(&mut self, len: usize) -> ChunksMut<'_, T> {
            self.chunks_mut(len)
        }
    }
}
