//! The two compressions of USDC: LZ4 in chunks, and integers as differences of varying size inside that.

use maquette_scene::memory;
use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use crate::formats::mesh::text::Fault;
use crate::formats::mesh::vertices::allocate;
use crate::limits::Budget;

/// LZ4 cannot expand its input by more than this factor.
const LARGEST_RATIO: u64 = 255;

/// The most bytes that LZ4 takes at once.
const LARGEST_CHUNK: usize = 0x7E00_0000;

/// Unpacks the sized data at `cursor`, which gives at most `most` bytes.
pub(super) fn unpack(cursor: &mut Cursor, most: u64, budget: &Budget) -> Result<Vec<u8>, Fault> {
    let packed = cursor.sized()?;
    let damaged = || Fault::at(packed, "this compressed data is damaged");
    let mut bytes: Vec<u8> = memory::zeroed(budget.spend(most.min(packed.len() as u64 * LARGEST_RATIO))?)?;
    let ((&chunks, mut rest), mut len) = (packed.split_first().ok_or_else(damaged)?, 0);
    for _ in 0..chunks.max(1) {
        let mut chunk = rest;
        if chunks > 0 {
            let (size, after) = rest.split_first_chunk().ok_or_else(damaged)?;
            (chunk, rest) = after.split_at_checked(u32::from_le_bytes(*size) as usize).ok_or_else(damaged)?;
        }
        len += lz4_flex::block::decompress_into(chunk, &mut bytes[len..]).map_err(|_| damaged())?;
    }
    bytes.truncate(len);
    Ok(bytes)
}

/// Appends `bytes` as [`unpack`] reads them.
pub(super) fn pack(bytes: &[u8], out: &mut Vec<u8>) {
    let mut packed = vec![0];
    if bytes.len() <= LARGEST_CHUNK {
        packed.extend(lz4_flex::block::compress(bytes));
    } else {
        for chunk in bytes.chunks(LARGEST_CHUNK).map(lz4_flex::block::compress) {
            packed[0] += 1;
            packed.extend((chunk.len() as u32).to_le_bytes());
            packed.extend(chunk);
        }
    }
    out.extend((packed.len() as u64).to_le_bytes());
    out.extend(packed);
}

/// Unpacks `count` integers of `N` 32-bit words each.
///
/// The data is the commonest difference, then two bits for each integer, then the other differences. The bits say that a
/// difference is the commonest, or that it takes a quarter, a half or all of an integer's size.
pub(super) fn unpack_integers<const N: usize>(
    cursor: &mut Cursor,
    count: u64,
    budget: &Budget,
) -> Result<Vec<[u32; N]>, Fault>
where
    [u32; N]: bytemuck::Zeroable,
{
    let (start, size) = (*cursor, 4 * N);
    let most = count.saturating_mul(size as u64).saturating_add(count.div_ceil(4) + size as u64);
    let bytes = unpack(cursor, most, budget)?;
    if count == 0 {
        return Ok(Vec::new());
    }
    let damaged = || start.fault(format!("this compressed data does not hold the {count} integers that it should"));
    let signed = |bytes: &[u8], len: usize| {
        let word = bytes.first_chunk().copied().or_else(|| {
            let mut word = [0; 8];
            word[..len].copy_from_slice(bytes.get(..len)?);
            Some(word)
        })?;
        Some(i64::from_le_bytes(word) << (64 - 8 * len) >> (64 - 8 * len))
    };
    let commonest = signed(&bytes, size).ok_or_else(damaged)?;
    let code_bytes = usize::try_from(count.div_ceil(4)).map_err(|_| damaged())?;
    let (codes, mut rest) = bytes[size..].split_at_checked(code_bytes).ok_or_else(damaged)?;
    let (mut integers, mut value) = (allocate::<[u32; N]>(count as usize, budget)?, 0i64);
    for (index, integer) in integers.iter_mut().enumerate() {
        let difference = match codes[index / 4] >> (2 * (index % 4)) & 3 {
            0 => commonest,
            code => {
                let len = N << (code - 1);
                let difference = signed(rest, len).ok_or_else(damaged)?;
                rest = &rest[len..];
                difference
            }
        };
        value = value.wrapping_add(difference);
        *integer = std::array::from_fn(|word| (value >> (32 * word)) as u32);
    }
    Ok(integers)
}

/// Unpacks `count` 32-bit integers.
pub(super) fn unpack_words(cursor: &mut Cursor, count: u64, budget: &Budget) -> Result<Vec<u32>, Fault> {
    unpack_integers::<1>(cursor, count, budget).map(Vec::into_flattened)
}

/// Appends `words` as [`unpack_words`] reads them.
pub(super) fn pack_words(words: &[u32], out: &mut Vec<u8>) {
    let differences =
        || words.iter().scan(0, |last, &word| Some(word.wrapping_sub(std::mem::replace(last, word)) as i32));
    let mut counts = FxHashMap::<i32, usize>::default();
    differences().take(1 << 12).for_each(|difference| *counts.entry(difference).or_default() += 1);
    let commonest = counts.into_iter().max_by_key(|&(difference, count)| (count, difference)).unwrap_or_default().0;
    let mut bytes = if words.is_empty() { Vec::new() } else { commonest.to_le_bytes().to_vec() };
    bytes.resize(bytes.len() + words.len().div_ceil(4), 0);
    for (index, difference) in differences().enumerate().filter(|(_, difference)| *difference != commonest) {
        let code = 1 + u8::from(i8::try_from(difference).is_err()) + u8::from(i16::try_from(difference).is_err());
        bytes[4 + index / 4] |= code << (2 * (index % 4));
        bytes.extend(&difference.to_le_bytes()[..1 << (code - 1)]);
    }
    pack(&bytes, out);
}
