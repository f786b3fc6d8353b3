//! The cooked format, `.maq`, which `docs/cooked-format.md` specifies.

mod read;
mod records;
mod write;

pub(crate) use read::{read, verify_bulk};
pub(crate) use write::{with_tangents, write};

#[cfg(target_endian = "big")]
compile_error!("maquette reads vertices and cooked tables in place, which needs a little-endian machine");
