//! Shows a bug in the optimiser of Rust 1.95.0 on x86-64, which `Reader::eat` in the JSON reader avoids.
//!
//!     rustc -O scripts/optimiser-bug.rs -o target/optimiser-bug && target/optimiser-bug
//!
//! The assertion holds at `-C opt-level=0` and 1, and fails at 2 and 3. When it holds with `-O` on the oldest Rust that
//! maquette supports, delete this file and the comments that refer to it.

/// The result of the comparison is both added to `at` and branched on by the caller.
fn eat(text: &[u8], at: &mut usize, byte: u8) -> bool {
    let found = text[*at] == byte;
    *at += usize::from(found);
    found
}

#[inline(never)]
fn is_empty_list(text: &[u8], at: &mut usize) -> bool {
    eat(text, at, b'[') && eat(text, at, b']')
}

fn main() {
    let mut at = 0;
    assert_eq!((is_empty_list(std::hint::black_box(b"[]"), &mut at), at), (true, 2));
}
