//! Caches results by the identity of the streams that they were computed from.

use maquette_scene::{Format, Stream};
use rustc_hash::FxHashMap;

type Identity = (usize, usize, u32, u32, Format);

/// Caches a result for each key and list of streams, so that shared data is processed once and stays shared.
pub(crate) struct Memo<K, T>(FxHashMap<(K, Vec<Identity>), (T, Vec<Stream>)>);

impl<K, T> Default for Memo<K, T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: std::hash::Hash + Eq, T: Clone> Memo<K, T> {
    pub(crate) fn get(&self, key: K, streams: &[&Stream]) -> Option<T> {
        self.0.get(&(key, streams.iter().map(|stream| stream.identity()).collect())).map(|(made, _)| made.clone())
    }

    pub(crate) fn of(&mut self, key: K, streams: &[&Stream], make: impl FnOnce() -> T) -> T {
        let entry = self.0.entry((key, streams.iter().map(|stream| stream.identity()).collect()));
        // Keep the streams alive, so that no other stream can reuse their addresses.
        entry.or_insert_with(|| (make(), streams.iter().map(|&stream| stream.clone()).collect())).0.clone()
    }
}
