//! STL, binary and ASCII. Its +Z is up.

mod ascii;
mod binary;
mod read;
mod write;

pub(super) use binary::has_stated_length;

use super::format::{Format, Holds, Match, Probe, Reading};

pub(super) const FORMAT: Format = Format {
    name: "STL",
    extensions: &["stl"],
    codec: None,
    holds: Holds::OnePose,
    sniff,
    read: Reading::Direct(read::read),
    validate: None,
    write: Some(write::encode),
};

fn sniff(file: &Probe) -> Match {
    if has_stated_length(file.bytes) && file.bytes.len() > binary::HEADER {
        Match::Signature
    } else if ascii::starts_like_text(file.text) {
        Match::Plausible
    } else {
        Match::named_if(file.extension == "stl")
    }
}
