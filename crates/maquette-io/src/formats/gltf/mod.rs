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

use super::format::{Format, Match, Reading};

pub(super) const GLB: Format = Format {
    name: "GLB",
    extensions: &["glb", "vrm"],
    codec: None,
    sniff: |file| Match::signature_if(file.bytes.starts_with(container::MAGIC)),
    read: Reading::Staged(|file, limits| Ok(Box::new(read::parse(file, limits, crate::json::parse_number)?))),
    validate: Some(validate::validate),
    write: Some(write::encode_glb),
};

pub(super) const GLTF: Format = Format {
    name: "glTF",
    extensions: &["gltf"],
    sniff: |file| Match::signature_if(file.text.starts_with(b"{")),
    write: Some(write::encode_gltf),
    ..GLB
};
