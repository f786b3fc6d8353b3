//! Recognises an image file's format from its first bytes.

/// An image file's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Png,
    Jpeg,
    Webp,
    Ktx2,
    Bmp,
    Tiff,
    Dds,
    Psd,
    Tga,
    /// A format that is not decoded, and is recognised only so that a warning can name it.
    Other(&'static str),
}

impl Kind {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        Some(match bytes {
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            [0xFF, 0xD8, ..] => Self::Jpeg,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Self::Webp,
            [0xAB, b'K', b'T', b'X', b' ', b'2', b'0', ..] => Self::Ktx2,
            [0xAB, b'K', b'T', b'X', ..] => Self::Other("KTX 1"),
            [b'B', b'M', ..] => Self::Bmp,
            [b'I', b'I', 42, 0, ..] | [b'M', b'M', 0, 42, ..] => Self::Tiff,
            [b'D', b'D', b'S', b' ', ..] => Self::Dds,
            [b'8', b'B', b'P', b'S', ..] => Self::Psd,
            [b'G', b'I', b'F', b'8', ..] => Self::Other("GIF"),
            [0x76, 0x2F, 0x31, 0x01, ..] => Self::Other("OpenEXR"),
            [b'#', b'?', ..] => Self::Other("Radiance HDR"),
            // Videos have the same container, and only the brand tells them apart.
            [_, _, _, _, b'f', b't', b'y', b'p', brand @ ..] => match brand.get(..4)? {
                b"avif" | b"avis" => Self::Other("AVIF"),
                b"heic" | b"heix" | b"mif1" => Self::Other("HEIF"),
                _ => return None,
            },
            _ if bytes.starts_with(b"version https://git-lfs") => Self::Other("a Git LFS pointer"),
            // TGA has no magic number, but few headers are plausible.
            [_, 0 | 1, 1..=3 | 9..=11, _, _, _, _, _, _, _, _, _, _, _, _, _, 8 | 15 | 16 | 24 | 32, ..] => Self::Tga,
            _ => return None,
        })
    }

    /// The glTF extension that lets a texture have this format.
    pub fn extension(self) -> Option<&'static str> {
        match self {
            Self::Webp => Some(crate::formats::gltf::names::WEBP),
            Self::Ktx2 => Some(crate::formats::gltf::names::BASISU),
            _ => None,
        }
    }

    /// Its MIME type, if glTF can hold it.
    pub fn mime_type(self) -> Option<&'static str> {
        match self {
            Self::Png => Some("image/png"),
            Self::Jpeg => Some("image/jpeg"),
            Self::Webp => Some("image/webp"),
            Self::Ktx2 => Some("image/ktx2"),
            _ => None,
        }
    }

    /// The MIME type of a format that only an unknown extension lets glTF hold.
    pub fn foreign_mime_type(self) -> &'static str {
        match self {
            Self::Other("AVIF") => "image/avif",
            Self::Dds => "image/vnd-ms.dds",
            _ => "application/octet-stream",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Png => "PNG",
            Self::Jpeg => "JPEG",
            Self::Webp => "WebP",
            Self::Ktx2 => "KTX2",
            Self::Bmp => "BMP",
            Self::Tiff => "TIFF",
            Self::Dds => "DDS",
            Self::Psd => "PSD",
            Self::Tga => "TGA",
            Self::Other(name) => name,
        }
    }
}
