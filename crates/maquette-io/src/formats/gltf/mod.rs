//! glTF 2.0 and GLB.

pub(crate) mod container;
pub(crate) mod names;
pub(crate) mod original;
pub(crate) mod pointer;
pub(crate) mod quantize;
pub(crate) mod read;
pub(crate) mod repair;
pub(crate) mod uri;
pub(crate) mod validate;
pub(crate) mod write;

use super::format::{Format, Holds, Match, Reading};

pub(super) const GLB: Format = Format {
    name: "GLB",
    extensions: &["glb", "vrm"],
    codec: None,
    holds: Holds::AllClips,
    sniff: |file| Match::signature_if(file.bytes.starts_with(container::MAGIC)),
    read: Reading::Staged(|file, limits| Ok(Box::new(read::parse(file, limits, crate::json::parse_number)?))),
    validate: Some(validate::validate),
    write: Some(write::encode_glb),
};

pub(super) const GLTF: Format = Format {
    name: "glTF",
    extensions: &["gltf"],
    // After a header of spaces, a binary STL's count of triangles may be the code of a brace.
    sniff: |file| Match::signature_if(file.text.starts_with(b"{") && !super::stl::has_stated_length(file.bytes)),
    write: Some(write::encode_gltf),
    ..GLB
};

/// Whether `bytes` start as a GLB or a glTF file does.
#[cfg(feature = "web")]
pub(crate) fn has_signature(bytes: &[u8]) -> bool {
    let text = bytes.strip_prefix(super::format::BYTE_ORDER_MARK).unwrap_or(bytes);
    bytes.starts_with(container::MAGIC) || text.trim_ascii_start().starts_with(b"{")
}
