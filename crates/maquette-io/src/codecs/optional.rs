//! The decoders that a build may lack.

use maquette_scene::{Error, codes};

/// A decoder that is a cargo feature of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Codec {
    /// KTX2 textures in Basis Universal.
    Basis,
    /// Draco geometry.
    Draco,
    /// FBX files.
    Fbx,
    /// Meshopt geometry and animation.
    Meshopt,
    /// USD files.
    Usd,
    /// WebP textures.
    Webp,
    /// Zip archives.
    Zip,
}

impl Codec {
    /// Whether this build includes the decoder.
    pub const fn is_available(self) -> bool {
        match self {
            Self::Basis => cfg!(feature = "basis"),
            Self::Draco => cfg!(feature = "draco"),
            Self::Fbx => cfg!(feature = "fbx"),
            Self::Meshopt => cfg!(feature = "meshopt"),
            Self::Usd => cfg!(feature = "usd"),
            Self::Webp => cfg!(feature = "webp"),
            Self::Zip => cfg!(feature = "zip"),
        }
    }

    /// The error for a file that needs it, in a build that lacks it.
    pub(crate) fn missing(self) -> Error {
        let feature = format!("{self:?}").to_ascii_lowercase();
        Error::new(format!("this needs maquette to be built with its `{feature}` feature"))
            .with_code(codes::UNSUPPORTED_EXTENSION)
    }
}
