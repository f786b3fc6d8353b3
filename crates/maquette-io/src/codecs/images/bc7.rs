//! BC7 compression of cooked textures, and their decompression for a GPU that lacks BC7.
//!
//! Every build must open every cooked file, so decompression uses the small `bcdec_rs`. Compression uses `dds`, which
//! is slow to compile and is behind the feature `bc7`.

use maquette_scene::{Error, PixelFormat, Pixels, parallel};

use super::allowance::damaged;
use crate::memory::zeroed;

/// The rows of texels that one thread takes at a time.
const BAND_ROWS: usize = 16;

/// Every level of BC7 `pixels` as RGBA8.
pub(crate) fn decompress(pixels: &Pixels) -> Result<Pixels, Error> {
    let mut plain = pixels.clone();
    plain.format = PixelFormat::Rgba8;
    for (level, bytes) in plain.levels.iter_mut().enumerate() {
        let [width, height] = <[u32; 2]>::from(pixels.level_size(level)).map(|side| side as usize);
        let across = width.div_ceil(4);
        let blocks = bytes.as_chunks::<16>().0.get(..across * height.div_ceil(4));
        let (blocks, mut texels) = (blocks.ok_or_else(|| damaged("it is cut short"))?, zeroed(width * height * 4)?);
        let bands = blocks.chunks(across * BAND_ROWS / 4).zip(texels.chunks_mut(4 * width * BAND_ROWS));
        parallel::for_each(bands, |(blocks, rows)| {
            let mut decoded = [0; 64];
            for (index, block) in blocks.iter().enumerate() {
                bcdec_rs::bc7(block, &mut decoded, 16);
                for (row, line) in
                    rows.chunks_exact_mut(4 * width).skip(index / across * 4).zip(decoded.chunks_exact(16))
                {
                    row[index % across * 16..].iter_mut().zip(line).for_each(|(to, from)| *to = *from);
                }
            }
        });
        *bytes = texels.into();
    }
    Ok(plain)
}

/// Every level of RGBA8 `pixels` as BC7.
#[cfg(feature = "bc7")]
pub(crate) fn compress(pixels: &Pixels) -> Result<Pixels, Error> {
    let mut options = dds::EncodeOptions::default();
    options.quality = dds::CompressionQuality::Fast;
    let mut packed = pixels.clone();
    packed.format = PixelFormat::Bc7;
    for (level, bytes) in packed.levels.iter_mut().enumerate() {
        let (width, height) = pixels.level_size(level);
        let (row_len, mut blocks) = (4 * width as usize, zeroed(PixelFormat::Bc7.byte_len(width, height) as usize)?);
        let band_len = PixelFormat::Bc7.byte_len(width, BAND_ROWS as u32) as usize;
        parallel::for_each(bytes.chunks(row_len * BAND_ROWS).zip(blocks.chunks_mut(band_len)), |(rows, mut blocks)| {
            let size = dds::Size::new(width, (rows.len() / row_len) as u32);
            let band =
                dds::ImageView::new(rows, size, dds::ColorFormat::RGBA_U8).expect("the size is that of the slice");
            dds::encode(&mut blocks, band, dds::Format::BC7_UNORM, None, &options)
                .expect("the slice holds the band's blocks");
        });
        *bytes = blocks.into();
    }
    Ok(packed)
}

#[cfg(not(feature = "bc7"))]
pub(crate) fn compress(_: &Pixels) -> Result<Pixels, Error> {
    Err(missing_encoder())
}

/// The error for asking a build without the feature `bc7` to compress.
pub(crate) fn missing_encoder() -> Error {
    Error::new("compressing textures needs maquette to be built with its `bc7` feature")
}
