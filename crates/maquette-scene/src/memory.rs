//! Large allocations, which may fail and whose cost is mostly that of the page faults on first use.

use crate::Error;
use crate::codes::OUT_OF_MEMORY;

/// The error for an allocation of `bytes` that failed.
#[cold]
pub fn out_of_memory(bytes: u64) -> Error {
    Error::new(format!("there is not enough memory for {bytes} more bytes")).with_code(OUT_OF_MEMORY)
}

/// `len` zeroed values on huge pages, or an error where `vec!` would abort. Pages are committed as they are written.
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

/// Asks Linux to back `memory` with 2 MiB pages. Faulting in 4 KiB pages costs more than reading a cached file into them.
pub fn prefer_huge_pages<T>(memory: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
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
