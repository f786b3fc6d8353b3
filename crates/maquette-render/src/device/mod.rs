//! The adapter and the device, and transfers to and from them.

pub(crate) mod adapter;
pub(crate) mod bind_layout;
pub(crate) mod gpu;
#[cfg(any(windows, all(unix, not(target_vendor = "apple"))))]
mod opengl;
pub(crate) mod readback;
pub(crate) mod staging;
