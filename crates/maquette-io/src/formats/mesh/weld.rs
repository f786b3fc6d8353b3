//! Turns a sequence of corners into distinct vertices and indices, on all cores.
//!
//! Each thread first welds its own corners in a small table that forgets a key when another takes its slot. That removes
//! most duplicates with no branches, because neighbouring faces are usually near each other in a file. Only what is left
//! goes through one large, exact table.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use maquette_scene::{Error, memory, parallel};

use crate::limits::{Budget, exceeded};

/// What makes a corner distinct: the bits of a position, or three indices.
pub(crate) type Key = [u32; 3];

/// The most keys in a [`Piece`].
const PIECE_KEYS: usize = 1 << 14;

/// A hash function that is chosen at random, so that no file can be made to collide. No result depends on it.
#[derive(Clone, Copy)]
struct Hasher([u64; 3]);

impl Default for Hasher {
    fn default() -> Self {
        static FACTORS: LazyLock<[u64; 3]> = LazyLock::new(|| [0, 1, 2].map(|n| RandomState::new().hash_one(n) | 1));
        Self(*FACTORS)
    }
}

impl Hasher {
    #[inline]
    fn sum(&self, key: Key) -> u64 {
        let term = |lane: usize| u64::from(key[lane]).wrapping_mul(self.0[lane]);
        term(0).wrapping_add(term(1)).wrapping_add(term(2))
    }

    /// The high bits are the best mixed.
    #[inline]
    fn hash(&self, key: Key) -> u64 {
        let sum = self.sum(key);
        (sum ^ sum >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

/// Consecutive corners, as indices into their keys, a few of which may be equal.
#[derive(Default)]
pub(crate) struct Piece {
    pub keys: Vec<Key>,
    indices: Vec<u16>,
}

/// Collects the corners of one thread into pieces.
#[derive(Default)]
pub(crate) struct Welder {
    /// For each hash, the index of the latest key that had it. It may be one from an earlier piece.
    table: Vec<u16>,
    open: Piece,
    closed: Vec<Piece>,
}

impl Welder {
    /// A collision only leaves a duplicate, so this hash is fixed, and so is the memory that a file takes.
    const HASHER: Hasher = Hasher([0x9e37_79b9_7f4a_7c15, 0xc2b2_ae3d_27d4_eb4f, 0x1656_67b1_9e37_79f9]);

    #[inline(always)]
    pub fn add(&mut self, key: Key) {
        if self.open.keys.len() * 2 >= self.table.len() {
            self.make_room();
        }
        let (Piece { keys, indices }, mask) = (&mut self.open, self.table.len() - 1);
        let (slot, next) = (&mut self.table[(Self::HASHER.sum(key) >> 49) as usize & mask], keys.len());
        keys.push(key);
        let known = usize::from(*slot).min(next);
        let difference = (keys[known][0] ^ key[0]) | (keys[known][1] ^ key[1]) | (keys[known][2] ^ key[2]);
        let index = std::hint::select_unpredictable(difference == 0, known, next);
        keys.truncate(next.max(index + 1));
        *slot = index as u16;
        indices.push(index as u16);
    }

    #[cold]
    fn make_room(&mut self) {
        if self.open.keys.len() == PIECE_KEYS {
            self.close();
        } else {
            self.table = vec![0; (self.table.len() * 16).clamp(128, 2 * PIECE_KEYS)];
        }
    }

    fn close(&mut self) {
        let mut piece = std::mem::take(&mut self.open);
        piece.keys.shrink_to_fit();
        piece.indices.shrink_to_fit();
        self.closed.extend(Some(piece).filter(|piece| !piece.keys.is_empty()));
    }

    /// Takes the pieces so far, and charges `budget` for them and for the indices that they will become.
    pub fn take(&mut self, budget: &Budget) -> Result<Vec<Piece>, Error> {
        self.close();
        self.table = Vec::new();
        budget.spend(
            self.closed.iter().map(|piece| 12 * piece.keys.len() + 4 * piece.indices.len()).sum::<usize>() as u64
        )?;
        Ok(std::mem::take(&mut self.closed))
    }
}

/// Splits `items` into consecutive slices of the given lengths, for threads to fill.
pub(crate) fn split<T>(mut items: &mut [T], lens: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    lens.map(|len| items.split_off_mut(..len.min(items.len())).unwrap_or_default()).collect()
}

/// Joins `parts` end to end on all cores, and frees each as soon as it is copied.
pub(crate) fn concatenate<T: bytemuck::Pod + Send>(mut parts: Vec<Vec<T>>) -> Result<Vec<T>, Error> {
    parts.retain(|part| !part.is_empty());
    if parts.len() <= 1 {
        return Ok(parts.pop().unwrap_or_default());
    }
    let mut whole = memory::zeroed(parts.iter().map(Vec::len).sum())?;
    let rooms = split(&mut whole, parts.iter().map(Vec::len));
    parallel::for_each(rooms.into_iter().zip(parts), |(room, part)| room.copy_from_slice(&part));
    if size_of_val(&whole[..]) >= 8 << 20 {
        memory::trim_heap();
    }
    Ok(whole)
}

/// The distinct keys of `pieces` in the order of their first use, and the index of each corner among them.
pub(crate) fn merge(mut pieces: Vec<Piece>) -> Result<(Vec<Key>, Vec<u32>), Error> {
    let mut starts = vec![0];
    starts.extend(pieces.iter().scan(0, |end, piece| {
        *end += piece.keys.len();
        Some(*end)
    }));
    let mut keys = concatenate(pieces.iter_mut().map(|piece| std::mem::take(&mut piece.keys)).collect())?;
    let places = deduplicate(&mut keys)?;
    let lens = Vec::from_iter(pieces.iter().map(|piece| piece.indices.len()));
    let mut indices = memory::zeroed(allow_count("corners", lens.iter().sum())?)?;
    let is_large = indices.len() >= 1 << 22;
    let mut tasks = split(&mut indices, lens.into_iter()).into_iter().zip(pieces).zip(starts);
    // The pieces are freed in a few waves, so that they are never all held beside the indices.
    let wave = if is_large { tasks.len().div_ceil(4) } else { tasks.len() };
    while tasks.len() > 0 {
        parallel::for_each(tasks.by_ref().take(wave), |((room, piece), start)| {
            room.iter_mut().zip(piece.indices).for_each(|(to, local)| *to = places[start + usize::from(local)]);
        });
        if is_large {
            memory::trim_heap();
        }
    }
    Ok((keys, indices))
}

/// Refuses more of `what` than an index can number.
pub(crate) fn allow_count(what: &str, count: usize) -> Result<usize, Error> {
    const MOST: u64 = i32::MAX as u64;
    if count as u64 > MOST { Err(exceeded(what, count as u64, "placed_elements", MOST)) } else { Ok(count) }
}

/// Removes all but the first of equal keys, and returns the new index of each old one.
pub(crate) fn deduplicate(keys: &mut Vec<Key>) -> Result<Vec<u32>, Error> {
    let count = allow_count("vertices", keys.len())?;
    let mut places: Vec<AtomicU32> = memory::with_capacity(count)?;
    places.extend((0..count as u32).map(AtomicU32::new));
    // Each thread scans all keys and takes those whose hash falls in its share, so it meets equal keys in order.
    let shares = if count < 1 << 16 { 1 } else { parallel::threads().min(8) };
    parallel::map(shares, 1, |share| find_repeats(keys, share, shares, &places))
        .into_iter()
        .collect::<Result<(), _>>()?;

    let mut places: Vec<u32> = places.into_iter().map(AtomicU32::into_inner).collect();
    let mut kept = 0;
    for index in 0..count {
        let first = places[index] as usize;
        if first == index {
            (keys[kept], places[index]) = (keys[index], kept as u32);
            kept += 1;
        } else {
            places[index] = places[first];
        }
    }
    keys.truncate(kept);
    keys.shrink_to_fit();
    Ok(places)
}

/// For each key in `share` that repeats an earlier one, stores the earlier one's index in `firsts`.
fn find_repeats(keys: &[Key], share: usize, shares: usize, firsts: &[AtomicU32]) -> Result<(), Error> {
    const BATCH: usize = 256;
    let hasher = Hasher::default();
    let is_own = |hash: u64| (((hash >> 16) as u16 as usize) * shares) >> 16 == share;
    let own = if shares == 1 { keys.len() } else { keys.iter().filter(|&&key| is_own(hasher.hash(key))).count() };
    // An entry is an index plus one. Its spare high bits hold some of the hash, which saves looking at most keys.
    let mut table: Vec<u32> = memory::zeroed(2 * own + 1)?;
    let index_mask = u32::MAX >> (keys.len() as u32 | 1).leading_zeros();
    let mut batch = [(0usize, 0u32); BATCH];
    for (number, run) in keys.chunks(BATCH).enumerate() {
        let mut len = 0;
        for (index, &key) in (number * BATCH..).zip(run) {
            let hash = hasher.hash(key);
            let entry = ((hash as u32) << 16 & !index_mask) | (index as u32 + 1);
            batch[len] = ((((hash >> 32) * table.len() as u64) >> 32) as usize, entry);
            len += usize::from(is_own(hash));
        }
        // Touching the slots in a loop with no branches lets their cache misses overlap.
        std::hint::black_box(batch[..len].iter().fold(0, |all, &(slot, _)| all | table[slot]));
        for &(mut slot, entry) in &batch[..len] {
            let index_of = |entry: u32| (entry & index_mask) as usize - 1;
            let is_equal =
                |held: u32| (held ^ entry) & !index_mask == 0 && keys[index_of(held)] == keys[index_of(entry)];
            while table[slot] != 0 && !is_equal(table[slot]) {
                slot = if slot + 1 == table.len() { 0 } else { slot + 1 };
            }
            match table[slot] {
                0 => table[slot] = entry,
                held => firsts[index_of(entry)].store(index_of(held) as u32, Relaxed),
            }
        }
    }
    Ok(())
}
