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
mod signatures;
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
use signatures::{BINARY_SIGNATURE, LAYER_EXTENSIONS, TEXT_SIGNATURE, ZIP_SIGNATURE, is_layer_name};

pub(super) const LAYER: Format = Format {
    name: "USD",
    extensions: LAYER_EXTENSIONS,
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
