//! Reads numbers from a binary file, never past its end.

use crate::formats::mesh::text::Fault;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    file: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        Self { file, at: 0 }
    }

    #[cold]
    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::at(&self.file[self.at..], message)
    }

    /// A cursor at `offset` from the start of the file.
    pub fn to(&self, offset: u64) -> Result<Self, Fault> {
        let len = self.file.len();
        if offset > len as u64 {
            return Err(self.fault(format!("the offset {offset} is past the file's {len} bytes; it may be cut short")));
        }
        Ok(Self { at: offset as usize, ..*self })
    }

    /// Follows an offset that counts from its own position.
    pub fn jump(&mut self) -> Result<(), Fault> {
        let (from, distance) = (*self, self.u64()?);
        *self = from.to((from.at as u64).wrapping_add(distance.max(8)))?;
        Ok(())
    }

    /// The bytes of `count` items of `size` bytes each.
    pub fn take(&mut self, count: u64, size: usize) -> Result<&'a [u8], Fault> {
        let (len, rest) = (count.saturating_mul(size as u64), &self.file[self.at..]);
        if len > rest.len() as u64 {
            return Err(self.fault(format!("expected {len} more bytes, and found {}; it may be cut short", rest.len())));
        }
        self.at += len as usize;
        Ok(&rest[..len as usize])
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        Ok(self.take(1, N)?.as_chunks().0[0])
    }

    pub fn u32(&mut self) -> Result<u32, Fault> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64, Fault> {
        self.array().map(u64::from_le_bytes)
    }

    pub fn f64(&mut self) -> Result<f64, Fault> {
        self.array().map(f64::from_le_bytes)
    }

    /// Bytes that follow their own length.
    pub fn sized(&mut self) -> Result<&'a [u8], Fault> {
        let len = self.u64()?;
        self.take(len, 1)
    }

    /// The row of `table` at `index`.
    pub fn row<'t, T>(&self, table: &'t [T], index: u32, what: &str) -> Result<&'t T, Fault> {
        let missing = || self.fault(format!("this names {what} {index}, but the file has only {}", table.len()));
        table.get(index as usize).ok_or_else(missing)
    }
}
