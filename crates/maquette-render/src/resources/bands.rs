//! Takes a large image from its decoder to the GPU in bands of rows, each of which is free again once it is uploaded.
//!
//! A band holds its rows of the first two mipmap levels, which are made while the rows are still in the cache. The
//! third level is a sixteenth of the image, and is gathered whole to make the rest from.

use std::sync::{Arc, Mutex, PoisonError};

use maquette_scene::memory::TexelBuffer;
use maquette_scene::{AlphaUse, Blob, PixelFormat, Pixels, halve_even, mipmapped};

use crate::device::staging::Rows;

/// One huge page.
const BAND_BYTES: usize = 2 << 20;
const ROWS_AT_ONCE: usize = 32;
const MOST_SPARES: usize = 4;

/// The buffers of bands that have been uploaded.
pub(super) type SpareBands = Arc<Mutex<Vec<TexelBuffer>>>;

pub(crate) struct Band {
    /// The size and the number of levels of the whole image. Only the last band has texels here, from the third level on.
    pub image: Pixels,
    pub srgb: bool,
    rows: std::ops::Range<usize>,
    buffer: Option<TexelBuffer>,
    spares: SpareBands,
}

impl Band {
    pub fn is_last(&self) -> bool {
        self.rows.end == self.image.height as usize
    }

    /// Its rows of each level.
    pub fn parts(&self) -> impl Iterator<Item = Rows<'_>> {
        let (len, first_row) = (4 * self.image.width as usize * self.rows.len(), self.rows.start as u32);
        let (full, halved) = self.buffer.as_deref().unwrap_or_default().split_at(len);
        let own = [(0, first_row, full), (1, first_row / 2, &halved[..len / 4])];
        let rest = (0..).zip(&self.image.levels).skip(2).map(|(level, texels)| (level, 0, &texels[..]));
        own.into_iter().chain(rest).map(|(level, first_row, texels)| Rows { level, first_row, texels })
    }
}

impl Drop for Band {
    fn drop(&mut self) {
        let mut spares = self.spares.lock().unwrap_or_else(PoisonError::into_inner);
        if spares.len() < MOST_SPARES {
            spares.extend(self.buffer.take());
        }
    }
}

/// Has `read` fill the rows of an image in order, and gives each band to `send`. It returns `None` if the image is small,
/// if it does not halve evenly twice, or if `read` fails.
pub(super) fn split(
    size: [u32; 2],
    (srgb, spares): (bool, &SpareBands),
    read: &mut dyn FnMut(&mut [u8]) -> Option<()>,
    send: &mut dyn FnMut(Band),
) -> Option<()> {
    let [width, height] = size.map(|side| side as usize);
    let (row_bytes, fitting) = (4 * width, BAND_BYTES / (5 * width).max(1));
    if fitting < 4 || row_bytes * height <= BAND_BYTES || size.iter().any(|side| !side.is_multiple_of(4)) {
        return None;
    }
    let rows_per_band = fitting - fitting % if fitting < ROWS_AT_ONCE { 4 } else { ROWS_AT_ONCE };
    let mut third = Some(TexelBuffer::zeroed(row_bytes * height / 16).ok()?);
    let mut image = Pixels::new(size[0], size[1], PixelFormat::Rgba8, Blob::default());
    image.levels.resize(width.max(height).ilog2() as usize + 1, Blob::default());
    for first in (0..height).step_by(rows_per_band) {
        let rows = first..height.min(first + rows_per_band);
        let spare = spares.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut buffer = spare.or_else(|| TexelBuffer::zeroed(BAND_BYTES).ok())?;
        let ((full, halved), step) = (buffer.split_at_mut(row_bytes * rows.len()), row_bytes * ROWS_AT_ONCE);
        let quartered = third.as_mut()?[row_bytes * first / 16..].chunks_mut(step / 16);
        for ((full, halved), quartered) in full.chunks_mut(step).zip(halved.chunks_mut(step / 4)).zip(quartered) {
            // The decoder of a damaged file may skip texels, which must not show an earlier image.
            full.fill(0);
            read(full)?;
            let halved = halved[..full.len() / 4].as_chunks_mut().0;
            halve_even(full.as_chunks().0, [width, height], srgb, halved);
            halve_even(halved, [width / 2, height / 2], srgb, quartered.as_chunks_mut().0);
        }
        if rows.end == height {
            let third = Pixels::new(size[0] / 4, size[1] / 4, PixelFormat::Rgba8, third.take()?);
            image.levels.splice(2.., mipmapped(&third, srgb, AlphaUse::default()).ok()?.levels);
        }
        send(Band { image: image.clone(), srgb, rows, buffer: Some(buffer), spares: spares.clone() });
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bands_add_up_to_the_mipmaps_of_the_whole_image() {
        for ([width, height], srgb) in [([1024, 1000], true), ([20_000, 36], false), ([4, 140_004], true)] {
            let texels: Vec<u8> =
                (0..4 * width * height).map(|at: u32| (at.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
            let whole = Pixels::new(width, height, PixelFormat::Rgba8, texels.clone()).with_mipmaps(srgb);
            let (mut unread, mut levels) = (&texels[..], vec![Vec::new(); whole.levels.len()]);
            let mut read = |rows: &mut [u8]| unread.split_off(..rows.len()).map(|next| rows.copy_from_slice(next));
            let mut gather = |band: Band| {
                for Rows { level, first_row, texels } in band.parts() {
                    assert_eq!(levels[level as usize].len() as u32, 4 * first_row * (width >> level));
                    levels[level as usize].extend_from_slice(texels);
                }
            };
            split([width, height], (srgb, &SpareBands::default()), &mut read, &mut gather).unwrap();
            assert!(
                levels.iter().zip(&whole.levels).all(|(banded, whole)| banded[..] == whole[..]),
                "{width}x{height}"
            );
        }
    }
}
