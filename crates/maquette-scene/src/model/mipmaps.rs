//! Makes mipmaps with a box filter, averaging colours as light and not as their sRGB codes.

use std::sync::LazyLock;

use crate::memory::TexelBuffer;
use crate::{Blob, Error, PixelFormat, Pixels};

/// Linear light is held in 14 bits, which tells all 256 codes apart and lets four texels add up in 16.
const LINEAR_ONE: usize = (1 << 14) - 1;

struct SrgbTables {
    linear: [u16; 256],
    code: [u8; LINEAR_ONE + 1],
}

/// The light that an sRGB value from 0 to 1 stands for.
pub fn linear_from_srgb(value: f64) -> f64 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

static SRGB: LazyLock<SrgbTables> = LazyLock::new(|| {
    let decode = |code: f32| LINEAR_ONE as f32 * linear_from_srgb(f64::from(code) / 255.0) as f32;
    let mut code = [0; LINEAR_ONE + 1];
    for value in 1..=255u8 {
        let [first, end] = [-0.5, 0.5].map(|half| decode(f32::from(value) + half).ceil() as usize);
        code[first..end.min(LINEAR_ONE + 1)].fill(value);
    }
    SrgbTables { linear: std::array::from_fn(|value| decode(value as f32).round() as u16), code }
});

/// The light, from 0 to 1, that an sRGB code stands for.
#[inline]
pub(crate) fn light_of_code(code: u8) -> f32 {
    f32::from(SRGB.linear[usize::from(code)]) / LINEAR_ONE as f32
}

#[inline]
pub(crate) fn code_of_light(light: f32) -> u8 {
    SRGB.code[((light * LINEAR_ONE as f32 + 0.5) as usize).min(LINEAR_ONE)]
}

impl Pixels {
    /// These texels with every mipmap down to 1x1. `srgb` says whether red, green and blue are sRGB colours.
    ///
    /// A full chain that was made the same way is kept, and so are the levels of a compressed format.
    ///
    /// # Panics
    /// If memory runs out. [`Pixels::try_with_mipmaps`] returns an error then.
    #[must_use]
    pub fn with_mipmaps(&self, srgb: bool) -> Self {
        self.try_with_mipmaps(srgb).unwrap_or_else(|error| panic!("{error}"))
    }

    /// As [`Pixels::with_mipmaps`], with an error of the code `OUT_OF_MEMORY` if the mipmaps cannot be allocated.
    pub fn try_with_mipmaps(&self, srgb: bool) -> Result<Self, Error> {
        let count = self.width.max(self.height).max(1).ilog2() as usize + 1;
        let complete = self.levels.len() == count && self.srgb_mipmaps == srgb;
        let size = self.format.byte_len(self.width, self.height);
        let sound = size > 0 && self.levels.first().is_some_and(|texels| texels.len() as u64 == size);
        if self.format != PixelFormat::Rgba8 || complete || !sound {
            return Ok(self.clone());
        }
        let sizes: Vec<_> =
            (0..count).map(|level| <[u32; 2]>::from(self.level_size(level)).map(|side| side as usize)).collect();
        // All mipmaps share one allocation, which is more often large enough for huge pages.
        let mut chain = TexelBuffer::zeroed(sizes[1..].iter().map(|[width, height]| 4 * width * height).sum())?;
        let (mut larger, mut rest) = (self.levels[0].as_chunks().0, chain.as_chunks_mut().0);
        for (&size, [width, height]) in sizes.iter().zip(&sizes[1..]) {
            let (smaller, after) = rest.split_at_mut(width * height);
            let halve = if size.iter().all(|side| side.is_multiple_of(2)) { halve_even } else { halve_any };
            halve(larger, size, srgb, smaller);
            (larger, rest) = (smaller, after);
        }
        let (chain, mut levels, mut end) = (Blob::from(chain), vec![self.levels[0].clone()], 0);
        for [width, height] in &sizes[1..] {
            let start = end;
            end += 4 * width * height;
            levels.extend(chain.slice(start..end));
        }
        Ok(Self { levels, srgb_mipmaps: srgb, ..*self })
    }
}

fn halve_even(texels: &[[u8; 4]], [width, _]: [usize; 2], srgb: bool, halved: &mut [[u8; 4]]) {
    for (rows, halved) in texels.chunks_exact(2 * width).zip(halved.chunks_exact_mut(width / 2)) {
        let (upper, lower) = rows.split_at(width);
        let squares = upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0);
        let squares = halved.iter_mut().zip(squares.map(|(&[a, b], &[c, d])| [a, b, c, d]));
        if srgb {
            let tables = &*SRGB;
            squares.for_each(|(mean, square)| *mean = mean_of_colors(square, tables));
        } else {
            squares.for_each(|(mean, square)| *mean = mean_of_numbers(square));
        }
    }
}

/// Adds two channels at a time in the halves of a word, which compilers turn into vector code.
#[inline]
fn mean_of_numbers(square: [[u8; 4]; 4]) -> [u8; 4] {
    const PAIR: u32 = 0x00ff_00ff;
    let [a, b, c, d] = square.map(u32::from_le_bytes);
    let mean = |shift: u32| {
        let pair = |word: u32| (word >> shift) & PAIR;
        (((pair(a) + pair(b) + pair(c) + pair(d) + 0x0002_0002) >> 2) & PAIR) << shift
    };
    (mean(0) | mean(8)).to_le_bytes()
}

#[inline]
fn mean_of_colors([a, b, c, d]: [[u8; 4]; 4], tables: &SrgbTables) -> [u8; 4] {
    if a == b && c == d && a == c {
        return a;
    }
    let light = |code: u8| usize::from(tables.linear[usize::from(code)]);
    let mean = |i: usize| tables.code[((light(a[i]) + light(b[i]) + light(c[i]) + light(d[i]) + 2) / 4) & LINEAR_ONE];
    let alpha = (u16::from(a[3]) + u16::from(b[3]) + u16::from(c[3]) + u16::from(d[3]) + 2) / 4;
    [mean(0), mean(1), mean(2), alpha as u8]
}

/// An odd side does not halve evenly, so each new texel covers parts of three old ones.
fn halve_any(texels: &[[u8; 4]], [width, height]: [usize; 2], srgb: bool, halved: &mut [[u8; 4]]) {
    let taps = |side: usize| -> Vec<[(usize, f32); 3]> {
        let half = side / 2;
        let weights = |i: usize| match side % 2 {
            0 => [0.5, 0.5, 0.0],
            _ => [half - i, half, i + 1].map(|share| share as f32 / side as f32),
        };
        (0..half.max(1)).map(|i| std::array::from_fn(|k| ((2 * i + k).min(side - 1), weights(i)[k]))).collect()
    };
    let tables = &*SRGB;
    let color: [f32; 256] = std::array::from_fn(|code| if srgb { tables.linear[code].into() } else { code as f32 });
    let encode =
        |mean: f32| if srgb { tables.code[((mean + 0.5) as usize).min(LINEAR_ONE)] } else { (mean + 0.5) as u8 };

    let (columns, mut blended_row) = (taps(width), vec![glam::Vec4::ZERO; width]);
    for (rows, halved) in taps(height).into_iter().zip(halved.chunks_exact_mut(columns.len())) {
        blended_row.fill(glam::Vec4::ZERO);
        for (row, weight) in rows.into_iter().filter(|(_, weight)| *weight > 0.0) {
            for (sum, &[r, g, b, a]) in blended_row.iter_mut().zip(&texels[row * width..]) {
                let [r, g, b] = [r, g, b].map(|code| color[usize::from(code)]);
                *sum += glam::Vec4::new(r, g, b, a.into()) * weight;
            }
        }
        for (texel, taps) in halved.iter_mut().zip(&columns) {
            let mean: glam::Vec4 = taps.iter().map(|&(column, weight)| blended_row[column] * weight).sum();
            *texel = [encode(mean.x), encode(mean.y), encode(mean.z), (mean.w + 0.5) as u8];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn smallest(width: u32, height: u32, grays: &[u8], srgb: bool) -> Vec<u8> {
        let texels: Vec<u8> = grays.iter().flat_map(|&gray| [gray; 4]).collect();
        let pixels = Pixels::new(width, height, PixelFormat::Rgba8, texels).with_mipmaps(srgb);
        pixels.levels.last().unwrap().to_vec()
    }

    #[test]
    fn colours_are_averaged_as_light_and_alpha_as_a_number() {
        let [r, g, b, a] = smallest(2, 2, &[0, 255, 255, 0], true)[..] else { panic!("one texel") };
        assert!((187..=188).contains(&r) && r == g && g == b && a == 128);
        assert_eq!(smallest(2, 2, &[0, 255, 255, 0], false), [128; 4]);
    }

    #[test]
    fn every_texel_of_an_odd_side_counts_equally() {
        assert_eq!(smallest(5, 1, &[0, 0, 0, 0, 250], false), [50; 4]);
        assert_eq!(smallest(1, 3, &[30, 0, 0], false), [10; 4]);
    }

    #[test]
    fn a_flat_colour_keeps_its_code() {
        (0..=255).for_each(|gray| assert_eq!(smallest(3, 3, &[gray; 9], true), [gray; 4]));
    }
}
