//! BC7 compression of cooked textures, and their decompression for a GPU that lacks BC7.
//!
//! The encoder uses mode 6 alone: each block is one line through RGBA space, with sixteen steps along it. It is our own
//! because the fastest settings of the `block_compression` and `dds` crates took 5 and 27 times as long.

use glam::Vec4;
use maquette_scene::memory::TexelBuffer;
use maquette_scene::{Error, PixelFormat, Pixels, parallel};

use super::allowance::damaged;

/// The position of each index between the two endpoints, in 64ths.
const STEPS: [f32; 16] = [0., 4., 9., 13., 17., 21., 26., 30., 34., 38., 43., 47., 51., 55., 60., 64.];

/// The rows of texels that one thread decompresses at a time.
const BAND_ROWS: usize = 16;

/// Every level of BC7 `pixels` as RGBA8.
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
pub(crate) fn compress(pixels: &Pixels) -> Result<Pixels, Error> {
    let mut packed = pixels.clone();
    packed.format = PixelFormat::Bc7;
    for (level, bytes) in packed.levels.iter_mut().enumerate() {
        let [width, height] = <[u32; 2]>::from(pixels.level_size(level)).map(|side| side as usize);
        let (texels, across) = (bytes.as_chunks::<4>().0, width.div_ceil(4));
        let mut blocks = TexelBuffer::zeroed(16 * across * height.div_ceil(4))?;
        parallel::for_each(blocks.as_chunks_mut().0.chunks_mut(across).enumerate(), |(row, blocks)| {
            for (column, block) in blocks.iter_mut().enumerate() {
                *block = encode_block(&std::array::from_fn(|at| {
                    let (x, y) = (column * 4 + at % 4, row * 4 + at / 4);
                    Vec4::from(texels[y.min(height - 1) * width + x.min(width - 1)].map(f32::from))
                }));
            }
        });
        *bytes = blocks.into();
    }
    Ok(packed)
}

/// The nearest colour that an endpoint can hold: seven bits a channel, and a lowest bit that all four share.
fn quantize_endpoint(colour: Vec4) -> Vec4 {
    let with_low_bit = |bit: f32| ((colour - bit) * 0.5).round().clamp(Vec4::ZERO, Vec4::splat(127.0)) * 2.0 + bit;
    let (even, odd) = (with_low_bit(0.0), with_low_bit(1.0));
    // An alpha of 255 or of 0 must stay exact.
    let is_odd = colour.w > 254.5 || colour.w >= 0.5 && odd.distance_squared(colour) < even.distance_squared(colour);
    if is_odd { odd } else { even }
}

fn indices_along(texels: &[Vec4; 16], [from, to]: [Vec4; 2]) -> [usize; 16] {
    let along = (to - from) * 15.0 / from.distance_squared(to).max(1.0);
    texels.map(|texel| (((texel - from).dot(along) + 0.5) as usize).min(15))
}

fn encode_block(texels: &[Vec4; 16]) -> [u8; 16] {
    let mean = texels.iter().sum::<Vec4>() / 16.0;
    let offsets = texels.map(|texel| texel - mean);
    // The principal axis, by power iteration from the farthest texel.
    let mut axis =
        offsets.into_iter().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or_default();
    for _ in 0..3 {
        axis = offsets.iter().map(|offset| *offset * offset.dot(axis)).sum::<Vec4>().normalize_or_zero();
    }
    let distances = offsets.map(|offset| offset.dot(axis));
    let mut ends = [f32::min, f32::max].map(|pick| mean + axis * distances.into_iter().fold(0.0, pick));

    // With the indices fixed, least squares gives better endpoints.
    let shares = indices_along(texels, ends).map(|index| STEPS[index] / 64.0);
    let middle = shares.iter().sum::<f32>() / 16.0;
    let spread: f32 = shares.iter().map(|share| (share - middle).powi(2)).sum();
    if spread > 0.01 {
        let slope = offsets.iter().zip(shares).map(|(offset, share)| *offset * (share - middle)).sum::<Vec4>() / spread;
        ends = [mean - slope * middle, mean + slope * (1.0 - middle)];
    }
    let mut ends = ends.map(quantize_endpoint);
    let mut indices = indices_along(texels, ends);
    // The first index has only three bits.
    if indices[0] > 7 {
        ends.reverse();
        indices = indices.map(|index| 15 - index);
    }

    let (mut bits, mut used) = (1u128 << 6, 7);
    let mut put = |value: usize, width: u32| (bits, used) = (bits | (value as u128) << used, used + width);
    (0..4).for_each(|channel| ends.iter().for_each(|end| put(end[channel] as usize >> 1, 7)));
    ends.iter().for_each(|end| put(end.x as usize & 1, 1));
    indices.iter().enumerate().for_each(|(at, &index)| put(index, if at == 0 { 3 } else { 4 }));
    bits.to_le_bytes()
}
