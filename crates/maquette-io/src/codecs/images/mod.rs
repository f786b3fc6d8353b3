//! Image codecs. An image's first bytes decide its format, whatever its name and MIME type claim.

pub(crate) mod allowance;
pub(crate) mod blocks;
mod channels;
#[cfg(feature = "legacy-images")]
mod dds;
pub(crate) mod decode;
pub(crate) mod encode;
#[cfg(feature = "hdr")]
mod hdr;
mod header;
pub(crate) mod height_map;
mod kind;
mod png_jpeg;
#[cfg(feature = "legacy-images")]
mod psd;
mod raster;
#[cfg(test)]
mod tests;
#[cfg(any(feature = "legacy-images", feature = "webp"))]
mod through_image_crate;

pub(crate) use decode::decode;
#[cfg(feature = "hdr")]
pub use hdr::decode_hdr;
#[cfg(feature = "exr")]
pub use hdr::encode_exr;
pub(crate) use header::why_not_an_image;
pub use header::{ImageHeader, image_header};
pub(crate) use kind::Kind;
pub use png_jpeg::ImageDecoder;
pub use raster::Raster;
