//! BC7 and BC5 compression of cooked textures, and their decompression for a GPU that lacks them.

use maquette_scene::memory::TexelBuffer;
use maquette_scene::{Error, PixelFormat, Pixels, parallel};

use super::allowance::damaged;

/// The rows of texels that one thread works on at a time.
const BAND_ROWS: usize = 16;

/// One block as RGBA. A BC5 normal gets the Z that makes it a unit vector.
fn decode_block(format: PixelFormat, block: &[u8; 16], decoded: &mut [u8; 64]) {
    if format != PixelFormat::Bc5 {
        return bcdec_rs::bc7(block, decoded, 16);
    }
    let mut pairs = [0; 32];
    bcdec_rs::bc5(block, &mut pairs, 8, false);
    for (texel, &[red, green]) in decoded.as_chunks_mut::<4>().0.iter_mut().zip(pairs.as_chunks().0) {
        let [x, y] = [red, green].map(|code| f32::from(code) / 127.5 - 1.0);
        *texel = [red, green, ((1.0 - x * x - y * y).max(0.0).sqrt() * 127.5 + 128.0) as u8, u8::MAX];
    }
}

/// Every level of BC7 or BC5 `pixels` as RGBA8.
pub(crate) fn decompress(pixels: &Pixels) -> Result<Pixels, Error> {
    let mut plain = pixels.clone();
    plain.format = PixelFormat::Rgba8;
    for (level, bytes) in plain.levels.iter_mut().enumerate() {
        let [width, height] = <[u32; 2]>::from(pixels.level_size(level)).map(|side| side as usize);
        let across = width.div_ceil(4);
        let blocks = bytes.as_chunks::<16>().0.get(..across * height.div_ceil(4));
        let (blocks, mut texels) =
            (blocks.ok_or_else(|| damaged("it is cut short"))?, TexelBuffer::zeroed(width * height * 4)?);
        let bands = blocks.chunks(across * BAND_ROWS / 4).zip(texels.chunks_mut(4 * width * BAND_ROWS));
        parallel::for_each(bands, |(blocks, rows)| {
            let mut decoded = [0; 64];
            for (index, block) in blocks.iter().enumerate() {
                decode_block(pixels.format, block, &mut decoded);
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

#[cfg(feature = "bc-encoder")]
fn encode_block(format: PixelFormat, mut texels: [[u8; 4]; 16]) -> [u8; 16] {
    use block_compression::{BC7Settings, CompressionVariant, encode::compress_rgba8};

    let is_opaque = texels.iter().all(|texel| texel[3] == u8::MAX);
    let variant = match format {
        PixelFormat::Bc5 => {
            // Z is made from X and Y as for a unit vector, and the normals of a mipmap are shorter.
            for texel in &mut texels {
                let normal = glam::Vec3::from([0, 1, 2].map(|lane| f32::from(texel[lane]) / 127.5 - 1.0)).normalize();
                [texel[0], texel[1]] = [normal.x, normal.y].map(|along| (along * 127.5 + 128.0) as u8);
            }
            CompressionVariant::BC5
        }
        _ if is_opaque => CompressionVariant::BC7(BC7Settings::opaque_very_fast()),
        _ => CompressionVariant::BC7(BC7Settings::alpha_very_fast()),
    };
    let mut block = [0; 16];
    compress_rgba8(variant, texels.as_flattened(), &mut block, 4, 4, 16);
    // In mode 6 alpha shares its lowest bit with the colour, and the encoder may give it up. Opaque must stay opaque.
    if format == PixelFormat::Bc7 && is_opaque && block[0].trailing_zeros() == 6 {
        block = (u128::from_le_bytes(block) | 0xffff << 49).to_le_bytes();
    }
    block
}

/// Every level of RGBA8 `pixels` in `format`, which is BC7 or BC5.
#[cfg(feature = "bc-encoder")]
pub(crate) fn compress(pixels: &Pixels, format: PixelFormat) -> Result<Pixels, Error> {
    let mut packed = pixels.clone();
    packed.format = format;
    for (level, bytes) in packed.levels.iter_mut().enumerate() {
        let [width, height] = <[u32; 2]>::from(pixels.level_size(level)).map(|side| side as usize);
        let (texels, across) = (bytes.as_chunks::<4>().0, width.div_ceil(4));
        let mut blocks = TexelBuffer::zeroed(16 * across * height.div_ceil(4))?;
        parallel::for_each(blocks.chunks_mut(16 * across).enumerate(), |(row, blocks)| {
            for (column, block) in blocks.as_chunks_mut().0.iter_mut().enumerate() {
                // The last row and column are repeated to fill whole blocks.
                let texel = |at: usize| {
                    texels[(4 * row + at / 4).min(height - 1) * width + (4 * column + at % 4).min(width - 1)]
                };
                *block = encode_block(format, std::array::from_fn(texel));
            }
        });
        *bytes = blocks.into();
    }
    Ok(packed)
}

#[cfg(not(feature = "bc-encoder"))]
pub(crate) fn compress(_: &Pixels, _: PixelFormat) -> Result<Pixels, Error> {
    Err(crate::codecs::encoders::missing("BC7", "bc-encoder"))
}
