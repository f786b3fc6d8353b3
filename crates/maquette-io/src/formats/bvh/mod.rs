//! Biovision Hierarchy: a skeleton and one motion, as motion capture gives them.

mod hierarchy;
mod read;

use super::format::{Format, Holds, Match, Probe, Reading};

pub(super) const FORMAT: Format = Format {
    name: "BVH",
    extensions: &["bvh"],
    codec: None,
    holds: Holds::OneClip,
    sniff,
    read: Reading::Direct(read::read),
    validate: None,
    write: None,
};

fn sniff(file: &Probe) -> Match {
    match file.text.get(..9) {
        Some(word) if word.eq_ignore_ascii_case(b"HIERARCHY") => Match::Plausible,
        _ => Match::named_if(file.extension == "bvh"),
    }
}
