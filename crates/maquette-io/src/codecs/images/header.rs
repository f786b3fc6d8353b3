//! An image's format and size, without decoding it.

use std::io::Cursor;

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, options::DecoderOptions};

use super::kind::Kind;

/// The format and size that an image file's header states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageHeader {
    /// The format's name, such as `PNG` or `KTX2`.
    pub format: &'static str,
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
}

/// Reads the header of an [`Image::encoded`](maquette_scene::Image::encoded), if it is valid and of a known format.
pub fn image_header(encoded: &[u8]) -> Option<ImageHeader> {
    let kind = Kind::of(encoded)?;
    let word = |at: usize| encoded.get(at..)?.first_chunk().map(|word| u32::from_le_bytes(*word));
    let (width, height) = match kind {
        Kind::Png => {
            let mut decoder = png::Decoder::new(Cursor::new(encoded));
            decoder.set_ignore_text_chunk(true);
            decoder.set_ignore_iccp_chunk(true);
            decoder.read_info().ok()?.info().size()
        }
        Kind::Jpeg => {
            let options = DecoderOptions::new_fast().set_max_width(usize::MAX).set_max_height(usize::MAX);
            let mut decoder = JpegDecoder::new_with_options(ZCursor::new(encoded), options);
            decoder.decode_headers().ok()?;
            decoder.info().map(|info| (info.width.into(), info.height.into()))?
        }
        Kind::Ktx2 => (word(20)?, word(24)?),
        Kind::Dds => (word(16)?, word(12)?),
        Kind::Psd => (word(18)?.swap_bytes(), word(14)?.swap_bytes()),
        #[cfg(any(feature = "legacy-images", feature = "webp"))]
        Kind::Webp | Kind::Bmp | Kind::Tiff | Kind::Tga => super::through_image_crate::size(kind, encoded)?,
        _ => return None,
    };
    (width > 0 && height > 0).then_some(ImageHeader { format: kind.name(), width, height })
}

/// Says why `bytes` are not an image file, unless they are one. It may still be damaged, or of an unsupported format.
pub(crate) fn why_not_an_image(bytes: &[u8]) -> Option<String> {
    let unknown =
        || format!("it starts with \"{}\", which is no known image format", bytes[..bytes.len().min(4)].escape_ascii());
    match Kind::of(bytes) {
        None => Some(unknown()),
        Some(Kind::Other(name)) if str::from_utf8(bytes).is_ok() => Some(format!("it is {name}, and holds only text")),
        // These signatures are so short that other files can match them.
        Some(Kind::Bmp) if bytes.get(15..18) != Some(&[0; 3]) => Some(unknown()),
        Some(Kind::Tga) if bytes[12..14] == [0; 2] || bytes[14..16] == [0; 2] || bytes.len() < 18 => Some(unknown()),
        Some(_) => None,
    }
}
