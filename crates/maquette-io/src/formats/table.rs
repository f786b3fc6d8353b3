//! The table of model formats. To add a format, give its folder a [`Format`] constant and list that here.

use std::path::Path;

use maquette_scene::{Error, codes, cold_path};

use super::format::{Encode, Format, Holds, Match, Probe, Reading, Validate};
use super::{bvh, cooked, fbx, gltf, impostors, obj, ply, stl, usd};
use crate::Codec;

/// Defines [`Kind`] with a variant for every row, and [`FileFormat`] with one for every format that can be written.
///
/// Each column is a function of its own, so that a program that only reads does not link the writers.
macro_rules! formats {
    (written { $($(#[$doc:meta])* $written:ident = $first:expr;)* } read_only { $($other:ident = $second:expr;)* }) => {
        /// A format that can be written.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FileFormat { $($(#[$doc])* $written),* }

        impl FileFormat {
            /// Every format that can be written.
            pub const ALL: &[Self] = &[$(Self::$written),*];

            pub(crate) const fn kind(self) -> Kind {
                match self { $(Self::$written => Kind::$written),* }
            }
        }

        formats!(@kinds $($written = $first;)* $($other = $second;)*);
    };
    (@kinds $($kind:ident = $format:expr;)*) => {
        /// A row of the table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Kind { $($kind),* }

        impl Kind {
            const ALL: &[Self] = &[$(Self::$kind),*];

            pub const fn name(self) -> &'static str { match self { $(Self::$kind => const { $format.name }),* } }
            pub const fn extensions(self) -> &'static [&'static str] {
                match self { $(Self::$kind => const { $format.extensions }),* }
            }
            pub fn codec(self) -> Option<Codec> { match self { $(Self::$kind => const { $format.codec }),* } }
            fn sniffer(self) -> fn(&Probe) -> Match { match self { $(Self::$kind => const { $format.sniff }),* } }
            pub fn holds(self) -> Holds { match self { $(Self::$kind => const { $format.holds }),* } }
            pub fn reading(self) -> Reading { match self { $(Self::$kind => const { $format.read }),* } }
            pub fn validator(self) -> Option<Validate> { match self { $(Self::$kind => const { $format.validate }),* } }
            pub fn encoder(self) -> Option<Encode> { match self { $(Self::$kind => const { $format.write }),* } }
        }
    };
}

formats! {
    written {
        /// glTF in one binary file.
        Glb = gltf::GLB;
        /// glTF as JSON, with a `.bin` and the images beside it.
        Gltf = gltf::GLTF;
        /// maquette's own `.maq`, which loads by memory mapping.
        Cooked = cooked::FORMAT;
        /// Wavefront OBJ: one pose as world-space triangles, with an `.mtl` and the images beside it.
        Obj = obj::FORMAT;
        /// Binary STL: one pose as world-space triangles, with +Z up.
        Stl = stl::FORMAT;
        /// Binary PLY: one pose as world-space triangles and points, with their colours.
        Ply = ply::FORMAT;
        /// USDZ, as AR Quick Look takes it: materials, textures and one clip. It needs the `usd` feature.
        Usdz = usd::PACKAGE;
    }
    read_only {
        Fbx = fbx::FORMAT;
        Usd = usd::LAYER;
        Bvh = bvh::FORMAT;
        Zip = ZIP;
    }
}

const ZIP: Format = Format {
    name: "a zip archive",
    extensions: &["zip"],
    codec: Some(Codec::Zip),
    holds: Holds::AllClips,
    sniff: |file| Match::signature_if(file.bytes.starts_with(b"PK\x03\x04") || file.bytes.starts_with(b"PK\x05\x06")),
    read: Reading::Archive,
    validate: None,
    write: None,
};

/// The extensions of common model formats that have no row. A row takes precedence over this list.
const OTHER_MODEL_EXTENSIONS: &[&str] = &[
    "3dm", "3ds", "3mf", "abc", "b3dm", "blend", "c4d", "dae", "drc", "ifc", "iges", "igs", "lwo", "ma", "max", "mb",
    "off", "pmx", "skp", "step", "stp", "vox", "wrl", "x3d",
];

impl FileFormat {
    /// Its file extension, without the dot.
    pub const fn extension(self) -> &'static str {
        self.kind().extensions()[0]
    }

    /// The format that has this extension, in any letter case.
    pub fn from_extension(extension: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.kind().has_extension(extension))
    }

    /// Whether it stores one pose of a model, in place of its nodes and clips.
    pub fn holds_one_pose(self) -> bool {
        self.kind().holds() == Holds::OnePose
    }

    /// Whether it stores every clip of a model. If neither this nor [`FileFormat::holds_one_pose`] is true, it stores one.
    pub fn holds_all_clips(self) -> bool {
        self.kind().holds() == Holds::AllClips
    }

    /// The format of a file that starts with `bytes`, if it is one that can be written.
    pub fn sniff(bytes: &[u8]) -> Option<Self> {
        let kind = Kind::sniff(bytes, "").ok()?;
        Self::ALL.iter().copied().find(|format| format.kind() == kind)
    }
}

/// What a file's name says that it holds. Loading itself goes by the file's first bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileKind {
    /// A model in a format that this build reads.
    Model,
    /// An archive that this build opens, which may hold a model.
    Archive,
    /// A model in a format that this build does not read.
    UnsupportedModel,
    /// Anything else.
    Other,
}

impl FileKind {
    /// Classifies `path` by its extension, in any letter case. The file is not opened.
    pub fn of(path: impl AsRef<Path>) -> Self {
        let extension = path.as_ref().extension().and_then(|extension| extension.to_str());
        Self::of_extension(&extension.unwrap_or_default().to_ascii_lowercase())
    }

    fn of_extension(extension: &str) -> Self {
        match Kind::ALL.iter().find(|kind| kind.extensions().contains(&extension)) {
            Some(Kind::Zip) if Kind::Zip.is_readable() => Self::Archive,
            Some(Kind::Zip) => Self::Other,
            Some(kind) if kind.is_readable() => Self::Model,
            Some(_) => Self::UnsupportedModel,
            None if OTHER_MODEL_EXTENSIONS.contains(&extension) => Self::UnsupportedModel,
            None => Self::Other,
        }
    }

    /// The extensions, in lower case and without the dot, of the formats of this kind that maquette knows.
    pub fn extensions(self) -> impl Iterator<Item = &'static str> {
        let all = Kind::ALL.iter().flat_map(|kind| kind.extensions()).chain(OTHER_MODEL_EXTENSIONS).copied();
        all.filter(move |extension| Self::of_extension(extension) == self)
    }
}

impl Kind {
    fn is_readable(self) -> bool {
        self.codec().is_none_or(Codec::is_available)
    }

    fn has_extension(self, extension: &str) -> bool {
        self.extensions().iter().any(|known| known.eq_ignore_ascii_case(extension))
    }

    /// The format that the extension of `path` names, if this build reads it and it is not an archive.
    #[cfg(feature = "zip")]
    pub fn of_model(path: &str) -> Option<Self> {
        let (_, extension) = path.rsplit_once('.')?;
        Self::ALL.iter().copied().find(|kind| *kind != Self::Zip && kind.is_readable() && kind.has_extension(extension))
    }

    /// Identifies the format of a file. Its first bytes decide, and its `name` matters only where they cannot.
    pub fn sniff(bytes: &[u8], name: &str) -> Result<Self, Error> {
        let probe = Probe::new(bytes, name);
        let find = |wanted: Match| Self::ALL.iter().copied().find(|kind| kind.sniffer()(&probe) == wanted);
        let found = find(Match::Signature).map(Ok).or_else(|| cold_path(|| impostors::describe(&probe)).map(Err));
        let message = match found.or_else(|| find(Match::Plausible).or_else(|| find(Match::Named)).map(Ok)) {
            Some(Ok(kind)) => return Ok(kind),
            Some(Err(what)) => format!("this {what}"),
            None => {
                let names: Vec<_> = Self::ALL.iter().map(|kind| kind.name()).collect();
                let start = bytes[..bytes.len().min(12)].escape_ascii();
                format!("starts with \"{start}\"; expected one of {}", names.join(", "))
            }
        };
        Err(Error::new(message).with_code(codes::UNKNOWN_FORMAT))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_consistent() {
        let mut extensions: Vec<_> =
            Kind::ALL.iter().flat_map(|kind| kind.extensions()).chain(OTHER_MODEL_EXTENSIONS).collect();
        let count = extensions.len();
        extensions.sort_unstable();
        extensions.dedup();
        assert_eq!(extensions.len(), count, "an extension is listed twice");
        for kind in Kind::ALL {
            assert_eq!(kind.encoder().is_some(), FileFormat::ALL.iter().any(|format| format.kind() == *kind));
        }
    }
}
