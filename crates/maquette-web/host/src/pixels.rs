//! A decoded image as bytes: its width, height and format as little-endian words, and then its levels.

use maquette::{Blob, PixelFormat, Pixels};

/// By the number that the page knows each by.
pub const FORMATS: [PixelFormat; 4] =
    [PixelFormat::Rgba8, PixelFormat::Bc7, PixelFormat::Astc4x4, PixelFormat::Etc2Rgba8];

pub fn number_of(format: PixelFormat) -> usize {
    FORMATS.iter().position(|known| *known == format).unwrap_or(0)
}

pub fn pack(pixels: &Pixels) -> Vec<u8> {
    let mut bytes = [pixels.width, pixels.height, number_of(pixels.format) as u32].map(u32::to_le_bytes).concat();
    pixels.levels.iter().for_each(|level| bytes.extend_from_slice(level));
    bytes
}

pub fn unpack(bytes: Blob) -> Pixels {
    let word = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
    let mut pixels = Pixels::new(word(0), word(1), FORMATS[word(2) as usize], Blob::default());
    pixels.levels.clear();
    let mut start = 12;
    loop {
        let (width, height) = pixels.level_size(pixels.levels.len());
        let end = start + pixels.format.byte_len(width, height) as usize;
        let Some(level) = bytes.slice(start..end) else { return pixels };
        pixels.levels.push(level);
        start = end;
    }
}
