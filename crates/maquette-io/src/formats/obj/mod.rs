//! Wavefront OBJ, with its MTL material libraries.

mod attributes;
mod elements;
mod library;
mod materials;
mod read;
mod statements;
mod write;

use super::format::{Format, Holds, Match, Probe, Reading};
use super::mesh::text::Words;

pub(super) const FORMAT: Format = Format {
    name: "Wavefront OBJ",
    extensions: &["obj"],
    codec: None,
    holds: Holds::OnePose,
    sniff,
    read: Reading::Direct(read::read),
    validate: None,
    write: Some(write::encode),
};

fn sniff(file: &Probe) -> Match {
    // Comments may fill more than the probe's text.
    let head = super::mesh::text::without_mark(&file.bytes[..file.bytes.len().min(1 << 16)]);
    let mut keywords = statements::Statements::new(head).map(|line| Words(line).word());
    let is_preamble = |keyword: &&[u8]| matches!(*keyword, b"mtllib" | b"usemtl" | b"o" | b"g" | b"s");
    match keywords.find(|keyword| !is_preamble(keyword)) {
        Some(b"v" | b"vt" | b"vn") => Match::Plausible,
        _ => Match::named_if(file.extension == "obj"),
    }
}
