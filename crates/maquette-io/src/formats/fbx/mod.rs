//! Autodesk FBX, binary and ASCII.

#[cfg(feature = "fbx")]
mod read;

use memchr::memmem;

use super::format::{Format, Holds, Match, Probe, Reading};
use crate::Codec;

pub(super) const FORMAT: Format = Format {
    name: "FBX",
    extensions: &["fbx"],
    codec: Some(Codec::Fbx),
    holds: Holds::AllClips,
    sniff,
    #[cfg(feature = "fbx")]
    read: Reading::Direct(read::read),
    #[cfg(not(feature = "fbx"))]
    read: Reading::Direct(|_, _| Err(Codec::Fbx.missing())),
    validate: None,
    write: None,
};

fn sniff(file: &Probe) -> Match {
    if file.bytes.starts_with(b"Kaydara FBX Binary  \0\x1A") && file.bytes.get(22) != Some(&b'\r') {
        return Match::Signature;
    }
    let has = |word: &str| memmem::find(file.text, word.as_bytes()).is_some();
    let has_ascii_comment = file.text.starts_with(b";") && (has("FBX") || has("Kaydara"));
    let has_header = file.bytes.starts_with(b"Kaydara FBX Binary") || has("FBXHeaderExtension") || has("FBXVersion");
    Match::plausible_if(has_header || has_ascii_comment)
}
