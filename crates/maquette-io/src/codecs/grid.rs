//! Finds the grid that numbers were rounded to, so that an encoder can store them as small integers and lose nothing.

/// Numbers that need more bits than this gain nothing from being integers.
const MOST_BITS: i32 = 21;

/// The largest `e` for which each of `numbers` is a small multiple of two to the power of `e`, if there is one.
pub(crate) fn exponent(numbers: &[f32]) -> Option<i32> {
    let (mut lowest, mut highest) = (100, -100);
    for bits in numbers.iter().filter(|&&number| number != 0.0).map(|number| number.to_bits()) {
        let top = (bits >> 23 & 255) as i32 - 127;
        (lowest, highest) = (lowest.min(top - 23 + (bits | 1 << 23).trailing_zeros() as i32), highest.max(top));
    }
    (lowest >= -100 && highest <= 100 && highest - lowest < MOST_BITS).then_some(lowest)
}
