//! PLY, in ASCII and in both byte orders: meshes, point clouds and Gaussian splats.

mod body;
mod faces;
mod header;
mod read;
mod records;
mod vertices;
mod write;

use super::format::{Format, Holds, Match, Reading};

pub(super) const FORMAT: Format = Format {
    name: "PLY",
    extensions: &["ply"],
    codec: None,
    holds: Holds::OnePose,
    sniff: |file| Match::signature_if(matches!(file.text, [b'p' | b'P', b'l' | b'L', b'y' | b'Y', ..=b' ', ..])),
    read: Reading::Direct(read::read),
    validate: None,
    write: Some(write::encode),
};
