//! The lossy encoders. Each is behind a feature of its own, and without it gives an error that names the feature.

#[cfg(feature = "draco-encoder")]
pub(crate) mod draco;
#[cfg(feature = "ktx2-encoder")]
mod ktx2;
pub(crate) mod texture;
#[cfg(feature = "webp-encoder")]
mod webp;

/// The error for a format whose encoder was not compiled in.
pub(crate) fn missing(format: &str, feature: &str) -> maquette_scene::Error {
    maquette_scene::Error::new(format!("writing {format} needs the feature {feature}"))
}
