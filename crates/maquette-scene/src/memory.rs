//! Large allocations, which may fail and whose cost is mostly that of the page faults on first use.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::codes::OUT_OF_MEMORY;
use crate::{Blob, Error};

#[cfg(target_os = "linux")]
const HUGE_PAGE: usize = 2 << 20;

pub(crate) static IS_RECYCLED: AtomicBool = AtomicBool::new(false);

/// Whether the global allocator recycles large blocks.
pub fn is_recycled() -> bool {
    IS_RECYCLED.load(Ordering::Relaxed)
}

/// The error for an allocation of `bytes` that failed.
#[cold]
pub fn out_of_memory(bytes: u64) -> Error {
    Error::new(format!("there is not enough memory for {bytes} more bytes")).with_code(OUT_OF_MEMORY)
}

/// `len` zeroed values on huge pages, or an error where `vec!` would abort. New pages are committed when written.
pub fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>, Error> {
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    let mut values = bytemuck::try_zeroed_vec(len).map_err(|()| out_of_memory(bytes))?;
    prefer_huge_pages(&mut values);
    Ok(values)
}

/// An empty vector with room for `len` values on huge pages, or an error where `Vec::with_capacity` would abort.
pub fn with_capacity<T>(len: usize) -> Result<Vec<T>, Error> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|_| out_of_memory((len as u64).saturating_mul(size_of::<T>() as u64)))?;
    prefer_huge_pages(values.spare_capacity_mut());
    Ok(values)
}

/// Asks Linux to back `memory` with 2 MiB pages. Faulting in 4 KiB pages costs more than reading a cached file into
/// them.
pub fn prefer_huge_pages<T>(memory: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        let start = memory.as_mut_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        let len = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if len > 0 {
            // SAFETY: the range lies inside `memory`, and this advice does not change its contents.
            let _ = unsafe { rustix::mm::madvise(start.add(skipped).cast(), len, rustix::mm::Advice::LinuxHugepage) };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = memory;
}

/// Zeroed bytes for the texels of an image.
///
/// On Linux a large one is a mapping of its own. It then lies wholly on huge pages, and returns to the system when it
/// is dropped, where `malloc` would keep it in the arena of whichever thread decoded the image. That
/// is not needed where the heap recycles large blocks.
pub struct TexelBuffer(Storage);

enum Storage {
    Heap(Vec<u8>),
    /// A mapping of whole huge pages, and the number of its bytes that are in use.
    #[cfg(target_os = "linux")]
    Mapped(memmap2::MmapMut, usize),
}

impl TexelBuffer {
    /// `len` zero bytes, or an error with the code `OUT_OF_MEMORY`.
    pub fn zeroed(len: usize) -> Result<Self, Error> {
        #[cfg(target_os = "linux")]
        if len >= HUGE_PAGE && !is_recycled() {
            let mapped = memmap2::MmapMut::map_anon(len.checked_next_multiple_of(HUGE_PAGE).unwrap_or(len));
            let mut mapped = mapped.map_err(|_| out_of_memory(len as u64))?;
            prefer_huge_pages(&mut mapped);
            return Ok(Self(Storage::Mapped(mapped, len)));
        }
        zeroed(len).map(|bytes| Self(Storage::Heap(bytes)))
    }
}

impl Deref for TexelBuffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Heap(bytes) => bytes,
            #[cfg(target_os = "linux")]
            Storage::Mapped(mapped, len) => &mapped[..*len],
        }
    }
}

impl DerefMut for TexelBuffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        match &mut self.0 {
            Storage::Heap(bytes) => bytes,
            #[cfg(target_os = "linux")]
            Storage::Mapped(mapped, len) => &mut mapped[..*len],
        }
    }
}

impl AsRef<[u8]> for TexelBuffer {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl From<TexelBuffer> for Blob {
    fn from(buffer: TexelBuffer) -> Self {
        Self::new(buffer)
    }
}

/// Makes it likely that this thread's next `malloc` of up to `bytes` gets huge pages, whoever calls it.
///
/// A software rasteriser allocates its textures with `malloc`, and clears them. glibc takes a block of up to 32 MiB
/// from its heap once a block of that size has been freed, and the heap keeps the advice that was given for that range.
/// With another allocator this has no effect.
pub fn prime_heap(bytes: u64) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if (2 * HUGE_PAGE as u64..30 << 20).contains(&bytes) {
        let len = bytes as usize + HUGE_PAGE / 2;
        unsafe extern "C" {
            safe fn malloc(len: usize) -> *mut std::ffi::c_void;
            fn free(block: *mut std::ffi::c_void);
        }
        for block in
            std::iter::repeat_with(|| std::hint::black_box(malloc(len))).take(2).filter(|block| !block.is_null())
        {
            // SAFETY: the block has `len` bytes, and is not used after it is freed.
            unsafe {
                prefer_huge_pages(std::slice::from_raw_parts_mut(block.cast::<std::mem::MaybeUninit<u8>>(), len));
                free(block);
            }
        }
    }
    let _ = bytes;
}

/// Returns the free pages of the heap to the system. glibc would keep the largest blocks that each thread has freed.
pub fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}
