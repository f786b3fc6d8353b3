//! The cooked format, `.maq`, which `docs/cooked-format.md` specifies.

mod read;
mod records;
mod write;

use super::format::{Format, Holds, Match, Reading};

pub(super) const FORMAT: Format = Format {
    name: "a cooked .maq",
    extensions: &["maq"],
    codec: None,
    holds: Holds::AllClips,
    sniff: |file| Match::signature_if(file.bytes.starts_with(records::MAGIC)),
    read: Reading::Direct(read::read),
    validate: Some(|file, _, _| read::verify_bulk(file)),
    write: Some(write::encode),
};

#[cfg(target_endian = "big")]
compile_error!("maquette reads vertices and cooked tables in place, which needs a little-endian machine");
