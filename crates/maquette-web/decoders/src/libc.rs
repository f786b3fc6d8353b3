//! What `ufbx` takes from a C library, which WebAssembly has none of. Rust's own runtime has `memcpy` and its kin.

use std::alloc::{self, Layout};
use std::ffi::{c_char, c_int};
use std::ptr;

macro_rules! maths {
    ($($name:ident($($argument:ident),*) = $value:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: f64),*) -> f64 {
            $value
        }
    )*};
}

maths! {
    ufbx_sqrt(x) = x.sqrt();
    ufbx_sin(x) = x.sin();
    ufbx_cos(x) = x.cos();
    ufbx_tan(x) = x.tan();
    ufbx_asin(x) = x.asin();
    ufbx_acos(x) = x.acos();
    ufbx_atan(x) = x.atan();
    ufbx_atan2(y, x) = y.atan2(x);
    ufbx_pow(x, y) = x.powf(y);
    ufbx_fmin(a, b) = a.min(b);
    ufbx_fmax(a, b) = a.max(b);
    ufbx_fabs(x) = x.abs();
    ufbx_copysign(x, y) = x.copysign(y);
    ufbx_nextafter(x, y) = if x < y { x.next_up() } else if x > y { x.next_down() } else { y };
    ufbx_rint(x) = x.round_ties_even();
    ufbx_floor(x) = x.floor();
    ufbx_ceil(x) = x.ceil();
}

#[unsafe(no_mangle)]
extern "C" fn ufbx_isnan(x: f64) -> c_int {
    x.is_nan().into()
}

fn layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.max(1), 8).ok()
}

#[unsafe(no_mangle)]
extern "C" fn ufbx_malloc(size: usize) -> *mut u8 {
    // SAFETY: the layout is not empty.
    layout(size).map_or(ptr::null_mut(), |layout| unsafe { alloc::alloc(layout) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ufbx_realloc(block: *mut u8, old_size: usize, new_size: usize) -> *mut u8 {
    match (layout(old_size), layout(new_size)) {
        _ if block.is_null() => ufbx_malloc(new_size),
        // SAFETY: ufbx gives a block of ours with the size that it asked for.
        (Some(old), Some(new)) => unsafe { alloc::realloc(block, old, new.size()) },
        _ => ptr::null_mut(),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ufbx_free(block: *mut u8, size: usize) {
    if let Some(layout) = layout(size).filter(|_| !block.is_null()) {
        // SAFETY: as for `ufbx_realloc`.
        unsafe { alloc::dealloc(block, layout) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memchr(bytes: *const u8, wanted: c_int, len: usize) -> *const u8 {
    // SAFETY: C's contract is that all bytes up to the first match can be read.
    (0..len).map(|at| bytes.wrapping_add(at)).find(|&byte| unsafe { *byte } == wanted as u8).unwrap_or(ptr::null())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strncmp(a: *const c_char, b: *const c_char, most: usize) -> c_int {
    // SAFETY: both strings end in a zero, and no pair is read after the first that holds one.
    let mut pairs = (0..most).map(|at| unsafe { (*a.add(at) as u8, *b.add(at) as u8) });
    pairs.find(|&(a, b)| a != b || a == 0).map_or(0, |(a, b)| c_int::from(a) - c_int::from(b))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcmp(a: *const c_char, b: *const c_char) -> c_int {
    // SAFETY: the contract is the same.
    unsafe { strncmp(a, b, usize::MAX) }
}
