//! Makes mipmaps with a box filter, averaging colours as light and not as their sRGB codes.

use std::sync::LazyLock;

use glam::{Vec3, Vec4};

use crate::memory::TexelBuffer;
use crate::{AlphaMode, Blob, Error, Material, PixelFormat, Pixels, Slot, cold_path};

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

/// Whether the materials that take an image as their colour also take its alpha as their opacity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AlphaUse {
    /// Some material hides the colour of a texel whose alpha is zero.
    hides: bool,
    /// Some material shows that colour.
    shows: bool,
}

impl AlphaUse {
    /// Notes that `material` has the image in `slot`.
    pub fn include(&mut self, material: &Material, slot: Slot) {
        if matches!(slot, Slot::BaseColor | Slot::GlossyDiffuse) {
            *if material.alpha_mode == AlphaMode::Opaque { &mut self.shows } else { &mut self.hides } = true;
        }
    }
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
        mipmapped(self, srgb, AlphaUse::default())
    }
}

/// As [`Pixels::try_with_mipmaps`]. Where alpha is opacity, colours are weighted by it, so that the colour of a
/// transparent texel leaves no fringe.
pub fn mipmapped(pixels: &Pixels, srgb: bool, alpha: AlphaUse) -> Result<Pixels, Error> {
    let count = pixels.width.max(pixels.height).max(1).ilog2() as usize + 1;
    let complete = pixels.levels.len() == count && pixels.srgb_mipmaps == srgb;
    let size = pixels.format.byte_len(pixels.width, pixels.height);
    let sound = size > 0 && pixels.levels.first().is_some_and(|texels| texels.len() as u64 == size);
    if pixels.format != PixelFormat::Rgba8 || complete || !sound {
        return Ok(pixels.clone());
    }
    let sizes: Vec<_> =
        (0..count).map(|level| <[u32; 2]>::from(pixels.level_size(level)).map(|side| side as usize)).collect();
    let is_weighted = srgb && alpha.hides && !is_opaque(pixels);
    // All mipmaps share one allocation, which is more often large enough for huge pages.
    let mut chain = TexelBuffer::zeroed(sizes[1..].iter().map(|[width, height]| 4 * width * height).sum())?;
    let (mut larger, mut rest) = (pixels.levels[0].as_chunks().0, chain.as_chunks_mut().0);
    for (&size, [width, height]) in sizes.iter().zip(&sizes[1..]) {
        let (smaller, after) = rest.split_at_mut(width * height);
        let halve = if size.iter().all(|side| side.is_multiple_of(2)) { halve_even } else { halve_any };
        halve(larger, size, srgb, smaller);
        if is_weighted {
            cold_path(|| halve_weighted(larger, size, smaller));
        }
        (larger, rest) = (smaller, after);
    }
    if is_weighted && !alpha.shows {
        cold_path(|| {
            let (mut rest, mut smaller) = (chain.as_chunks_mut().0, &[][..]);
            for [width, height] in sizes[1..].iter().rev() {
                let (before, level) = rest.split_at_mut(rest.len() - width * height);
                if !smaller.is_empty() {
                    bleed(level, *width, smaller);
                }
                (rest, smaller) = (before, level);
            }
        });
    }
    let (chain, mut levels, mut end) = (Blob::from(chain), vec![pixels.levels[0].clone()], 0);
    for [width, height] in &sizes[1..] {
        let start = end;
        end += 4 * width * height;
        levels.extend(chain.slice(start..end));
    }
    Ok(Pixels { levels, srgb_mipmaps: srgb, ..*pixels })
}

/// Whether every texel is known to have an alpha of one.
pub fn is_opaque(pixels: &Pixels) -> bool {
    let all_opaque = |run: &[[u8; 4]]| run.iter().fold(u8::MAX, |all, texel| all & texel[3]) == u8::MAX;
    pixels.format == PixelFormat::Rgba8 && pixels.levels[0].as_chunks().0.chunks(4096).all(all_opaque)
}

/// Averages colours by their alpha. Where all of them are transparent, they count equally.
fn halve_weighted(texels: &[[u8; 4]], [width, height]: [usize; 2], halved: &mut [[u8; 4]]) {
    let columns = taps(width);
    for (rows, halved) in taps(height).into_iter().zip(halved.chunks_exact_mut(columns.len())) {
        for (mean, columns) in halved.iter_mut().zip(&columns) {
            // The plain mean, which is there already, is right where alpha does not vary.
            let is_flat = |&(row, _): &(usize, f32)| {
                texels[row * width..][columns[0].0..=columns[2].0].iter().all(|texel| texel[3] == mean[3])
            };
            if rows.iter().all(is_flat) {
                continue;
            }
            let mut sum = Vec4::ZERO;
            for (row, down) in rows {
                for &(column, across) in columns {
                    let [r, g, b, a] = texels[row * width + column];
                    sum += Vec3::from([r, g, b].map(light_of_code)).extend(1.0) * (down * across * f32::from(a));
                }
            }
            if sum.w > 0.0 {
                mean[..3].copy_from_slice(&(sum.truncate() / sum.w).to_array().map(code_of_light));
            }
        }
    }
}

/// Gives each transparent texel of `larger` the colour of its parent, which bilinear filtering would mix in.
fn bleed(larger: &mut [[u8; 4]], width: usize, smaller: &[[u8; 4]]) {
    let half = (width / 2).max(1);
    for (y, row) in larger.chunks_exact_mut(width).enumerate() {
        let parents = &smaller[(y / 2 * half).min(smaller.len() - half)..][..half];
        for (x, texel) in row.iter_mut().enumerate().filter(|(_, texel)| texel[3] == 0) {
            texel[..3].copy_from_slice(&parents[(x / 2).min(half - 1)][..3]);
        }
    }
}

/// Makes the rows of the next mipmap from an even number of rows of an even `width`.
pub fn halve_even(texels: &[[u8; 4]], [width, _]: [usize; 2], srgb: bool, halved: &mut [[u8; 4]]) {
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

/// For each texel of a halved side, the old texels that it covers and their weights. An odd side does not halve evenly,
/// so there each covers parts of three.
fn taps(side: usize) -> Vec<[(usize, f32); 3]> {
    let half = side / 2;
    let weights = |i: usize| match side % 2 {
        0 => [0.5, 0.5, 0.0],
        _ => [half - i, half, i + 1].map(|share| share as f32 / side as f32),
    };
    let place = |i: usize, k: usize| (2 * i + k.min(1 + side % 2)).min(side - 1);
    (0..half.max(1)).map(|i| std::array::from_fn(|k| (place(i, k), weights(i)[k]))).collect()
}

fn halve_any(texels: &[[u8; 4]], [width, height]: [usize; 2], srgb: bool, halved: &mut [[u8; 4]]) {
    let tables = &*SRGB;
    let color: [f32; 256] = std::array::from_fn(|code| if srgb { tables.linear[code].into() } else { code as f32 });
    let encode =
        |mean: f32| if srgb { tables.code[((mean + 0.5) as usize).min(LINEAR_ONE)] } else { (mean + 0.5) as u8 };

    let (columns, mut blended_row) = (taps(width), vec![Vec4::ZERO; width]);
    for (rows, halved) in taps(height).into_iter().zip(halved.chunks_exact_mut(columns.len())) {
        blended_row.fill(Vec4::ZERO);
        for (row, weight) in rows.into_iter().filter(|(_, weight)| *weight > 0.0) {
            for (sum, &[r, g, b, a]) in blended_row.iter_mut().zip(&texels[row * width..]) {
                let [r, g, b] = [r, g, b].map(|code| color[usize::from(code)]);
                *sum += Vec4::new(r, g, b, a.into()) * weight;
            }
        }
        for (texel, taps) in halved.iter_mut().zip(&columns) {
            let mean: Vec4 = taps.iter().map(|&(column, weight)| blended_row[column] * weight).sum();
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
    fn transparent_texels_lend_no_colour_unless_an_opaque_material_shows_them() {
        for side in [8, 9] {
            let texel = |at: u32| if at == side + 1 { [255, 0, 0, 255] } else { [0, 200, 0, 0] };
            let texels: Vec<u8> = (0..side * side).flat_map(texel).collect();
            let pixels = Pixels::new(side, side, PixelFormat::Rgba8, texels);
            let colors = |hides, shows| {
                let halved = &mipmapped(&pixels, true, AlphaUse { hides, shows }).unwrap().levels[1];
                [0, 1].map(|texel| [halved[4 * texel], halved[4 * texel + 1]])
            };
            assert_eq!(colors(true, false), [[255, 0], [255, 0]]);
            assert_eq!(colors(true, true), [[255, 0], [0, 200]]);
            assert!(colors(false, true)[0][1] > 170);
        }
    }

    #[test]
    fn a_flat_colour_keeps_its_code() {
        (0..=255).for_each(|gray| assert_eq!(smallest(3, 3, &[gray; 9], true), [gray; 4]));
    }
}
