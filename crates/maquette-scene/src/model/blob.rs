//! Shared bytes that stay where they were read.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

/// Reference-counted bytes: a mapped file, a `Vec`, or a part of either. Cloning and slicing copy nothing.
#[derive(Clone)]
pub struct Blob {
    owner: Arc<dyn AsRef<[u8]> + Send + Sync>,
    start: usize,
    len: usize,
}

/// A number, or an array of them. `maquette` does not export it, which keeps `bytemuck` out of the API.
pub trait Numbers: bytemuck::Pod + Send + Sync {}

macro_rules! numbers {
    ($($number:ty),*) => {$(impl Numbers for $number {})*};
}

numbers!(u8, i8, u16, i16, u32, i32, f32);
impl<T: Numbers, const N: usize> Numbers for [T; N] where [T; N]: bytemuck::Pod {}

struct PodVec<T>(Vec<T>);

impl<T: bytemuck::NoUninit> AsRef<[u8]> for PodVec<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl Blob {
    /// Takes ownership of anything that holds bytes. It must give the same bytes every time it is asked.
    pub fn new(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        let len = owner.as_ref().len();
        Self { owner: Arc::new(owner), start: 0, len }
    }

    /// Takes ownership of numbers, or arrays of them, without copying.
    pub fn from_values<T: Numbers>(values: Vec<T>) -> Self {
        Self::new(PodVec(values))
    }

    /// A part of these bytes, or `None` if `range` reaches outside them.
    pub fn slice(&self, range: Range<usize>) -> Option<Self> {
        (range.start <= range.end && range.end <= self.len).then(|| Self {
            owner: self.owner.clone(),
            start: self.start + range.start,
            len: range.len(),
        })
    }

    /// All of the allocation that this is a part of.
    pub fn whole(&self) -> Self {
        Self { owner: self.owner.clone(), start: 0, len: (*self.owner).as_ref().len() }
    }

    /// Where this lies in [`Blob::whole`].
    pub fn range_in_whole(&self) -> Range<usize> {
        self.start..self.start + self.len
    }

    /// A number that all parts of one allocation share, for as long as any of them lives.
    pub fn allocation_id(&self) -> usize {
        Arc::as_ptr(&self.owner).cast::<()>() as usize
    }
}

impl Deref for Blob {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &(*self.owner).as_ref()[self.start..self.start + self.len]
    }
}

impl AsRef<[u8]> for Blob {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl From<Vec<u8>> for Blob {
    fn from(bytes: Vec<u8>) -> Self {
        Self::new(bytes)
    }
}

impl From<&'static [u8]> for Blob {
    fn from(bytes: &'static [u8]) -> Self {
        Self::new(bytes)
    }
}

impl Default for Blob {
    fn default() -> Self {
        Self::new([0u8; 0])
    }
}

impl fmt::Debug for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blob({} bytes)", self.len)
    }
}
