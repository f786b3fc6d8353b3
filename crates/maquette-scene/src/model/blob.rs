//! Shared bytes that stay where they were read.

use std::any::Any;
use std::fmt;
use std::ops::{Deref, Range};
use std::ptr::NonNull;
use std::sync::Arc;

/// Reference-counted bytes: a mapped file, a `Vec`, or a part of either. Cloning and slicing copy nothing.
#[derive(Clone)]
pub struct Blob {
    whole: Arc<Whole>,
    start: usize,
    len: usize,
}

/// The bytes that an owner gave when it was asked, once.
///
/// A scene's checks hold only for the bytes that were checked. A safe `AsRef` may give other bytes at each call, so
/// the first answer is kept. The owner stays borrowed from then on, and so safe code cannot change those bytes.
struct Whole {
    bytes: NonNull<[u8]>,
    owner: Arc<dyn Any + Send + Sync>,
}

// SAFETY: `bytes` stands for a `&[u8]` that is borrowed from the owner, and both are `Send` and `Sync`.
unsafe impl Send for Whole {}
// SAFETY: as for `Send`.
unsafe impl Sync for Whole {}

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
    /// Takes ownership of anything that holds bytes. It is asked for them only once.
    pub fn new(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        let owner = Arc::new(owner);
        let bytes = NonNull::from((*owner).as_ref());
        Self { whole: Arc::new(Whole { bytes, owner }), start: 0, len: bytes.len() }
    }

    /// Takes ownership of numbers, or arrays of them, without copying.
    pub fn from_values<T: Numbers>(values: Vec<T>) -> Self {
        Self::new(PodVec(values))
    }

    /// A part of these bytes, or `None` if `range` reaches outside them.
    pub fn slice(&self, range: Range<usize>) -> Option<Self> {
        (range.start <= range.end && range.end <= self.len).then(|| Self {
            whole: self.whole.clone(),
            start: self.start + range.start,
            len: range.len(),
        })
    }

    /// All of the allocation that this is a part of.
    pub fn whole(&self) -> Self {
        Self { whole: self.whole.clone(), start: 0, len: self.whole.bytes.len() }
    }

    /// Where this lies in [`Blob::whole`].
    pub fn range_in_whole(&self) -> Range<usize> {
        self.start..self.start + self.len
    }

    /// What [`Blob::new`] was given, if that is a `T`.
    #[doc(hidden)]
    pub fn owner<T: Any>(&self) -> Option<&T> {
        self.whole.owner.downcast_ref()
    }

    /// A number that all parts of one allocation share, for as long as any of them lives.
    pub fn allocation_id(&self) -> usize {
        Arc::as_ptr(&self.whole).cast::<()>() as usize
    }
}

impl Deref for Blob {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes are borrowed from the owner, which `whole` keeps alive, never moves and never borrows
        // mutably.
        let whole = unsafe { self.whole.bytes.as_ref() };
        &whole[self.start..self.start + self.len]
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

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn an_owner_cannot_swap_the_bytes_after_they_were_checked() {
        struct Changing(AtomicUsize);
        impl AsRef<[u8]> for Changing {
            fn as_ref(&self) -> &[u8] {
                if self.0.fetch_add(1, Ordering::Relaxed) < 2 { &[0, 1, 2] } else { &[200, 201, 202] }
            }
        }
        let blob = Blob::new(Changing(AtomicUsize::new(0)));
        for _ in 0..3 {
            assert_eq!((&blob[..], &blob.whole()[..]), (&[0, 1, 2][..], &[0, 1, 2][..]));
        }
    }
}
