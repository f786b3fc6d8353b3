//! Allocations that may fail, and growing long lists with few page faults.

pub(crate) use maquette_scene::memory::prefer_huge_pages;
use maquette_scene::{Error, codes, memory};

/// Whether `error` is from a limit or from a lack of memory. Such an error says nothing about the part that was being
/// read, so it must end the whole job and never become a warning that leaves the part out.
pub(crate) fn is_exhaustion(error: &Error) -> bool {
    matches!(error.code(), Some(codes::LIMIT_EXCEEDED | codes::OUT_OF_MEMORY))
}

/// `len` zero bytes, or an error with the code `OUT_OF_MEMORY` where `vec!` would abort.
pub(crate) fn zeroed(len: usize) -> Result<Vec<u8>, Error> {
    memory::zeroed(len)
}

/// Makes room in a list whose length is not known beforehand. A long one grows in few steps, and on huge pages.
#[inline]
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) {
    #[cold]
    fn grow<T>(items: &mut Vec<T>) {
        // Capacity that is never written takes only address space. If that runs out, the list doubles as usual.
        if items.try_reserve((items.len() * 255).min((30 << 20) / size_of::<T>().max(1))).is_ok() {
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
