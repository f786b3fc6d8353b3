//! The top level of a DirectDraw Surface: BC1 to BC5, BC7, or plain pixels.

use maquette_scene::{Error, Pixels};

use super::bc7::expand_blocks;
use super::{Allowance, damaged, rgba};

type DecodeBlock = fn(&[u8], &mut [u8; 64]);

fn bc4(block: &[u8], texels: &mut [u8; 64]) {
    let mut greys = [0; 16];
    bcdec_rs::bc4(block, &mut greys, 4, false);
    texels.copy_from_slice(greys.map(|grey| [grey, grey, grey, 255]).as_flattened());
}

/// BC5 holds a normal map's X and Y, from which Z follows.
fn bc5(block: &[u8], texels: &mut [u8; 64]) {
    let mut pairs = [[0; 2]; 16];
    bcdec_rs::bc5(block, pairs.as_flattened_mut(), 8, false);
    let with_z = |[red, green]: [u8; 2]| {
        let [x, y] = [red, green].map(|code| f32::from(code) / 127.5 - 1.0);
        [red, green, ((1.0 - x * x - y * y).max(0.0).sqrt() * 127.5 + 128.0) as u8, 255]
    };
    texels.copy_from_slice(pairs.map(with_z).as_flattened());
}

pub(super) fn decode(bytes: &[u8], allowance: Allowance) -> Result<Pixels, Error> {
    const HAS_ALPHA: u32 = 0x1;
    const HAS_FOUR_CC: u32 = 0x4;
    const IS_GREY: u32 = 0x20000;
    let cut_short = || damaged("it is cut short");
    let word = |at: usize| bytes.get(at..).and_then(<[u8]>::first_chunk).map(|word| u32::from_le_bytes(*word));
    let word = |at| word(at).ok_or_else(cut_short);
    let (height, width, flags) = (word(12)?, word(16)?, word(80)?);
    let four_cc = if flags & HAS_FOUR_CC != 0 { word(84)?.to_le_bytes() } else { [0; 4] };
    let (dxgi, start) = if &four_cc == b"DX10" { (word(128)?, 148) } else { (0, 128) };
    let data = bytes.get(start..).ok_or_else(cut_short)?;
    let count = allowance.rgba(width, height)? / 4;

    let blocks: Option<(usize, DecodeBlock)> = match (&four_cc, dxgi) {
        (b"DXT1", _) | (_, 70..=72) => Some((8, |block, texels| bcdec_rs::bc1(block, texels, 16))),
        (b"DXT2" | b"DXT3", _) | (_, 73..=75) => Some((16, |block, texels| bcdec_rs::bc2(block, texels, 16))),
        (b"DXT4" | b"DXT5", _) | (_, 76..=78) => Some((16, |block, texels| bcdec_rs::bc3(block, texels, 16))),
        (b"ATI1" | b"BC4U", _) | (_, 79 | 80) => Some((8, bc4)),
        (b"ATI2" | b"BC5U", _) | (_, 82 | 83) => Some((16, bc5)),
        (_, 97..=99) => Some((16, |block, texels| bcdec_rs::bc7(block, texels, 16))),
        _ => None,
    };
    if let Some((size, decode_block)) = blocks {
        return Ok(rgba(width, height, expand_blocks(data, [width, height], size, decode_block)?));
    }
    let (size, masks) = match (four_cc, dxgi) {
        (_, 27..=29) => (4, [0xFF, 0xFF00, 0xFF_0000, 0xFF00_0000]),
        (_, 87 | 90 | 91) => (4, [0xFF_0000, 0xFF00, 0xFF, 0xFF00_0000]),
        (_, 88 | 92 | 93) => (4, [0xFF_0000, 0xFF00, 0xFF, 0]),
        ([0, 0, 0, 0], _) if matches!(word(88)?, 8 | 16 | 24 | 32) => {
            let [red, green, blue] =
                if flags & IS_GREY != 0 { [word(92)?; 3] } else { [word(92)?, word(96)?, word(100)?] };
            (word(88)? as usize / 8, [red, green, blue, if flags & HAS_ALPHA != 0 { word(104)? } else { 0 }])
        }
        _ => {
            return Err(damaged(format_args!(
                "it is a kind of DDS that is not read ({} {dxgi})",
                four_cc.escape_ascii()
            )));
        }
    };
    let texels = data.get(..count * size).ok_or_else(cut_short)?.chunks_exact(size).flat_map(|stored| {
        let packed = stored.iter().rev().fold(0, |packed, &byte| packed << 8 | u32::from(byte));
        let channel = |mask: u32| (u64::from(packed & mask) * 255).checked_div(mask.into()).map(|value| value as u8);
        let [red, green, blue, alpha] = masks.map(channel);
        [red.unwrap_or(0), green.unwrap_or(0), blue.unwrap_or(0), alpha.unwrap_or(255)]
    });
    Ok(rgba(width, height, texels.collect()))
}
