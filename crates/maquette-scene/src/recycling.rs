//! An allocator under which threads reuse each other's large blocks.
//!
//! glibc either returns a large block to the system or keeps it for the one thread that made it. In a batch, the first
//! costs page faults for every image, and the second costs the largest image's memory for every thread.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Large blocks are runs of slots in one region. A block that finds no room there comes from the system.
const SLOT: usize = 512 << 10;
const SLOTS: usize = 2048;
const SIZES: std::ops::RangeInclusive<usize> = SLOT..=64 << 20;
const ALIGN: usize = 4096;

static IS_WANTED: AtomicBool = AtomicBool::new(false);

/// Turns recycling on for the rest of the process, if its global allocator is a [`RecyclingAllocator`].
pub fn start() {
    IS_WANTED.store(cfg!(all(target_os = "linux", target_env = "gnu")), Ordering::Relaxed);
    drop(std::hint::black_box(Vec::<u8>::with_capacity(SLOT)));
}

/// A global allocator for a program that serves batches. It is the system's allocator, except that the threads of a
/// worker that renders share up to 1 GiB of large blocks, which lowers its peak memory on Linux.
#[derive(Debug)]
pub struct RecyclingAllocator {
    region: AtomicPtr<u8>,
    is_taken: Mutex<[bool; SLOTS]>,
}

impl RecyclingAllocator {
    /// An allocator that has taken no memory yet.
    #[expect(clippy::new_without_default, reason = "it is only ever a static")]
    pub const fn new() -> Self {
        Self { region: AtomicPtr::new(null_mut()), is_taken: Mutex::new([false; SLOTS]) }
    }

    fn slots(&self) -> MutexGuard<'_, [bool; SLOTS]> {
        self.is_taken.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    fn take(&self, layout: Layout) -> Option<*mut u8> {
        let is_recycled =
            SIZES.contains(&layout.size()) && layout.align() <= ALIGN && IS_WANTED.load(Ordering::Relaxed);
        is_recycled.then(|| self.take_slots(layout.size().div_ceil(SLOT)))?
    }

    /// Takes the first free run, so that the pages in use stay few.
    #[cold]
    fn take_slots(&self, count: usize) -> Option<*mut u8> {
        let mut slots = self.slots();
        if self.region.load(Ordering::Acquire).is_null() {
            // SAFETY: the size is not zero, and the region has that many bytes if there is one.
            unsafe {
                let region = std::ptr::NonNull::new(System.alloc(Layout::from_size_align(SLOTS * SLOT, ALIGN).ok()?))?;
                crate::memory::prefer_huge_pages(std::slice::from_raw_parts_mut(
                    region.cast::<std::mem::MaybeUninit<u8>>().as_ptr(),
                    SLOTS * SLOT,
                ));
                self.region.store(region.as_ptr(), Ordering::Release);
            }
            crate::memory::IS_RECYCLED.store(true, Ordering::Relaxed);
        }
        let mut free = 0;
        let last = slots.iter().position(|&is_taken| {
            free = if is_taken { 0 } else { free + 1 };
            free == count
        })?;
        slots[last + 1 - count..=last].fill(true);
        Some(self.region.load(Ordering::Acquire).wrapping_add((last + 1 - count) * SLOT))
    }

    /// The slots of a block of `size`, if it lies in the region.
    #[inline]
    fn slots_of(&self, block: *mut u8, size: usize) -> Option<std::ops::Range<usize>> {
        let region = (size >= SLOT).then(|| self.region.load(Ordering::Acquire)).filter(|region| !region.is_null())?;
        let first = block.addr().wrapping_sub(region.addr()) / SLOT;
        (first < SLOTS).then(|| first..first + size.div_ceil(SLOT))
    }
}

// SAFETY: a block is either the system's, or a run of slots that no other block has, which is large and aligned enough.
// Its address tells which.
unsafe impl GlobalAlloc for RecyclingAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps this function's contract, which is the same.
        self.take(layout).unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the slots have at least the layout's size, and the system's contract is the same.
        unsafe {
            self.take(layout)
                .inspect(|block| block.write_bytes(0, layout.size()))
                .unwrap_or_else(|| System.alloc_zeroed(layout))
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match self.slots_of(block, layout.size()) {
            Some(slots) => self.slots()[slots].fill(false),
            // SAFETY: the system made the block with this layout.
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let slots = self.slots_of(block, layout.size());
        if size >= SLOT && slots.as_ref().is_some_and(|slots| slots.len() == size.div_ceil(SLOT)) {
            return block;
        }
        let may_recycle = SIZES.contains(&size) && IS_WANTED.load(Ordering::Relaxed);
        // SAFETY: the caller has promised that the new layout is valid. Both blocks hold the bytes that are copied.
        unsafe {
            if !may_recycle && slots.is_none() {
                return System.realloc(block, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_reused_clean_and_never_overlap_and_a_full_region_leaves_them_to_the_system() {
        IS_WANTED.store(true, Ordering::Relaxed);
        let (heap, bytes) = (RecyclingAllocator::new(), |size| Layout::array::<u8>(size).unwrap());
        // SAFETY: each block is used within its size, and freed with its layout.
        unsafe {
            let first = heap.alloc(bytes(3_000_000));
            first.write_bytes(7, 3_000_000);
            heap.dealloc(first, bytes(3_000_000));
            let (mut block, mut size) = (heap.alloc_zeroed(bytes(2_000_000)), 2_000_000);
            assert!(block == first && std::slice::from_raw_parts(block, size).iter().all(|&byte| byte == 0));

            block.write_bytes(9, 100);
            for next in [3_100_000, 100, 5_000_000, 70_000_000, SLOT] {
                (block, size) = (heap.realloc(block, bytes(size), next), next);
                assert_eq!(std::slice::from_raw_parts(block, 100), [9; 100]);
            }
            heap.dealloc(block, bytes(size));

            let mut blocks = [(); 20].map(|()| heap.alloc(bytes(60_000_000)));
            blocks.sort_unstable();
            assert!(blocks.is_sorted_by(|a, b| a.addr() + 60_000_000 <= b.addr()) && !blocks[0].is_null());
            assert_eq!(blocks.iter().filter(|&&block| heap.slots_of(block, 60_000_000).is_some()).count(), 17);
            blocks.into_iter().for_each(|block| heap.dealloc(block, bytes(60_000_000)));
        }
        assert!(!heap.slots().contains(&true));
    }
}
