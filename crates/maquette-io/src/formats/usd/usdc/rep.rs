//! The 64 bits that stand for a value: its type, some flags, and either the value itself or its offset in the file.

use crate::formats::usd::layer::{Edit, Scalar, Shape};

pub(super) const STRING: u8 = 10;
pub(super) const TOKEN: u8 = 11;
pub(super) const ASSET: u8 = 12;
pub(super) const TOKEN_LIST_OP: u8 = 32;
pub(super) const STRING_LIST_OP: u8 = 33;
pub(super) const PATH_LIST_OP: u8 = 34;
pub(super) const REFERENCE_LIST_OP: u8 = 35;
pub(super) const INT64_LIST_OP: u8 = 37;
pub(super) const TOKEN_VECTOR: u8 = 41;
pub(super) const SPECIFIER: u8 = 42;
pub(super) const VARIABILITY: u8 = 44;
pub(super) const VARIANT_SELECTIONS: u8 = 45;
pub(super) const TIME_SAMPLES: u8 = 46;
pub(super) const PAYLOAD: u8 = 47;
pub(super) const DOUBLE_VECTOR: u8 = 48;
pub(super) const LAYER_OFFSET_VECTOR: u8 = 49;
pub(super) const STRING_VECTOR: u8 = 50;
pub(super) const VALUE_BLOCK: u8 = 51;
pub(super) const PAYLOAD_LIST_OP: u8 = 55;
const TIME_CODE: u8 = 56;

/// An array shorter than this is stored as it is, even if it is marked as compressed.
pub(super) const SHORTEST_COMPRESSED: usize = 16;

/// The bit of a list operation's first byte that says that it is explicit, even if it has no items.
pub(super) const IS_EXPLICIT: u8 = 1;

/// The parts of a list operation in the order of the file, each with its bit in the first byte.
pub(super) const LIST_PARTS: [(Edit, u8); 6] = [
    (Edit::Explicit, 2),
    (Edit::Add, 4),
    (Edit::Prepend, 32),
    (Edit::Append, 64),
    (Edit::Delete, 8),
    (Edit::Reorder, 16),
];

/// The scalar and the shape of a type that is made of numbers.
pub(super) fn numeric(kind: u8) -> Option<(Scalar, Shape)> {
    use Scalar::{Bool, F16, F32, F64, I32, I64, U8, U32, U64};
    let row = usize::from(kind);
    Some(match kind {
        1..=9 => ([Bool, U8, I32, U32, I64, U64, F16, F32, F64][row - 1], Shape::Vector(1)),
        13..=15 => (F64, Shape::Matrix(kind - 11)),
        16..=18 => ([F64, F32, F16][row - 16], Shape::Quaternion),
        19..=30 => ([F64, F32, F16, I32][(row - 19) % 4], Shape::Vector(2 + (kind - 19) / 4)),
        TIME_CODE => (F64, Shape::Vector(1)),
        _ => return None,
    })
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Rep(pub u64);

impl Rep {
    pub const ARRAY: u64 = 1 << 63;
    pub const INLINED: u64 = 1 << 62;
    pub const COMPRESSED: u64 = 1 << 61;
    pub const ARRAY_EDIT: u64 = 1 << 60;

    pub fn new(kind: u8, flags: u64, payload: u64) -> Self {
        Self(flags | u64::from(kind) << 48 | payload)
    }

    pub fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    pub fn kind(self) -> u8 {
        (self.0 >> 48) as u8
    }

    pub fn payload(self) -> u64 {
        self.0 & ((1 << 48) - 1)
    }
}
