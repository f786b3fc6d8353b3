//! Large allocations, whose cost is mostly that of first touching them.

use maquette_scene::Error;

/// `len` zero bytes, or an error where `vec!` would abort. The system gives pages only as they are written.
pub(crate) fn zeroed(len: usize) -> Result<Vec<u8>, Error> {
    let mut bytes =
        bytemuck::try_zeroed_vec(len).map_err(|()| Error::new(format!("there is no memory for {len} bytes")))?;
    prefer_huge_pages(&mut bytes);
    Ok(bytes)
}

/// Touching fresh memory 4 KiB at a time costs more than reading a cached file into it.
pub(crate) fn prefer_huge_pages<T>(memory: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = memory.as_mut_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        let len = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if len > 0 {
            // SAFETY: the range lies inside `memory`, and this advice changes nothing that it holds.
            let _ = unsafe { rustix::mm::madvise(start.add(skipped).cast(), len, rustix::mm::Advice::LinuxHugepage) };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = memory;
}

/// Makes room in a list whose length is not known beforehand. A long one grows in few steps, and on huge pages.
#[inline]
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) {
    #[cold]
    fn grow<T>(items: &mut Vec<T>) {
        // Room that is never touched takes only addresses. If even those are short, the list doubles as usual.
        if items.try_reserve((items.len() * 63).min((30 << 20) / size_of::<T>().max(1))).is_ok() {
            prefer_huge_pages(items.spare_capacity_mut());
        }
    }
    if items.capacity() - items.len() < more && size_of_val(&items[..]) >= 128 << 10 {
        grow(items);
    }
}

#[inline]
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) {
    reserve(items, 1);
    items.push(item);
}
