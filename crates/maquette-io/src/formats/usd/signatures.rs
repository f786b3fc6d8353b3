//! How USD files are told by their first bytes and their names.

pub(super) const BINARY_SIGNATURE: &[u8] = b"PXR-USDC";
pub(super) const TEXT_SIGNATURE: &[u8] = b"#usda";
pub(super) const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";

pub(super) const LAYER_EXTENSIONS: &[&str] = &["usd", "usda", "usdc"];

pub(super) fn is_layer_name(name: &[u8]) -> bool {
    let extension = name.rsplit(|&byte| byte == b'.').next().filter(|extension| extension.len() < name.len());
    LAYER_EXTENSIONS.iter().any(|known| extension.is_some_and(|found| found.eq_ignore_ascii_case(known.as_bytes())))
}
