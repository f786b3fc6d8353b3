//! Universal Scene Description: USDA, USDC and USDZ.
//!
//! `usda/` and `usdc/` parse a file into a `layer/`. `stage/` composes layers into prims, and `read/` turns those into a
//! scene. `write/` builds one layer from a scene, which `usdc/` and `package.rs` store.

#[cfg(feature = "usd")]
mod findings;
#[cfg(feature = "usd")]
mod layer;
#[cfg(feature = "usd")]
mod package;
#[cfg(feature = "usd")]
mod read;
#[cfg(feature = "usd")]
mod stage;
#[cfg(feature = "usd")]
mod usda;
#[cfg(feature = "usd")]
mod usdc;
#[cfg(feature = "usd")]
mod write;

use super::format::{Format, Holds, Match, Probe, Reading};
use crate::Codec;

const BINARY_SIGNATURE: &[u8] = b"PXR-USDC";
const TEXT_SIGNATURE: &[u8] = b"#usda";
const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";

pub(super) const LAYER: Format = Format {
    name: "USD",
    extensions: &["usd", "usda", "usdc"],
    codec: Some(Codec::Usd),
    holds: Holds::OneClip,
    sniff: |file| {
        Match::signature_if(file.bytes.starts_with(BINARY_SIGNATURE) || file.text.starts_with(TEXT_SIGNATURE))
    },
    #[cfg(feature = "usd")]
    read: Reading::Direct(read::read),
    #[cfg(not(feature = "usd"))]
    read: Reading::Direct(|_, _| Err(Codec::Usd.missing())),
    validate: None,
    write: None,
};

pub(super) const PACKAGE: Format = Format {
    name: "USDZ",
    extensions: &["usdz"],
    sniff: sniff_package,
    #[cfg(feature = "usd")]
    write: Some(write::encode),
    #[cfg(not(feature = "usd"))]
    write: Some(|_, _, _, _| Err(Codec::Usd.missing())),
    ..LAYER
};

/// A USDZ is a zip archive whose first entry is a layer. An ordinary archive can be one too, and then its name tells.
fn sniff_package(file: &Probe) -> Match {
    let first_name = || {
        let len = u16::from_le_bytes(*file.bytes.get(26..)?.first_chunk()?);
        file.bytes.get(30..30 + usize::from(len))
    };
    let is_package = || match &*file.extension {
        "usdz" => true,
        "zip" => false,
        _ => first_name().is_some_and(is_layer_name),
    };
    Match::signature_if(file.bytes.starts_with(ZIP_SIGNATURE) && is_package())
}

fn is_layer_name(name: &[u8]) -> bool {
    let extension = name.rsplit(|&byte| byte == b'.').next().filter(|extension| extension.len() < name.len());
    LAYER.extensions.iter().any(|known| extension.is_some_and(|found| found.eq_ignore_ascii_case(known.as_bytes())))
}
