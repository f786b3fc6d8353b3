//! Wavefront OBJ.

mod write;

use super::format::{Format, Match, Reading};

pub(super) const FORMAT: Format = Format {
    name: "Wavefront OBJ",
    extensions: &["obj"],
    codec: None,
    sniff: |file| {
        let starts_like_obj = matches!(file.text.first(), Some(b'#' | b'v' | b'o' | b'm'));
        Match::plausible_if(
            file.extension == "obj" || starts_like_obj && memchr::memmem::find(file.text, b"\nv ").is_some(),
        )
    },
    read: Reading::Unsupported,
    validate: None,
    write: Some(write::encode),
};
