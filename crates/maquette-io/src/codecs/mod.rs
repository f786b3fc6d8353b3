//! The codecs of images and of compressed geometry.

#[cfg(feature = "basis")]
pub(crate) mod basis;
pub(crate) mod decoders;
#[cfg(feature = "draco")]
pub(crate) mod draco;
pub(crate) mod encoders;
#[cfg(any(feature = "meshopt", feature = "draco-encoder"))]
pub(crate) mod grid;
pub(crate) mod images;
pub(crate) mod linked;
#[cfg(feature = "meshopt")]
pub(crate) mod meshopt;
mod optional;

pub use optional::Codec;
