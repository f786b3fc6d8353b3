//! Encodes KTX2 with Basis Universal, as `KHR_texture_basisu` wants it.
//!
//! The encoder's bindings write only its own `.basis` container, whose slices and codebooks are the same bytes that a KTX2
//! file holds. They are moved over here.

use basis_universal::{BasisTextureFormat, ColorSpace, Compressor, CompressorParams};
use maquette_scene::Error;

/// The encoder's limit on either side.
pub(super) const LONGEST_SIDE: u32 = 16384;
const IDENTIFIER: &[u8; 12] = b"\xABKTX 20\xBB\r\n\x1A\n";
/// Below this quality, UASTC blocks are changed so that they compress better.
const UASTC_RDO_BELOW: u32 = 75;
const ZSTD_LEVEL: i32 = 9;

/// A `.basis` file that the encoder has just written.
struct Basis<'a>(&'a [u8]);

impl<'a> Basis<'a> {
    fn number(&self, offset: usize, bytes: usize) -> usize {
        self.0[offset..][..bytes].iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
    }

    /// The bytes whose offset is stored at `offset`, followed by their length in `length_bytes`.
    fn part(&self, offset: usize, length_bytes: usize) -> &'a [u8] {
        &self.0[self.number(offset, 4)..][..self.number(offset + 4, length_bytes)]
    }

    /// The slices of each level, the largest first: the colour, and for ETC1S with alpha a second one.
    fn levels(&self) -> Vec<Vec<&'a [u8]>> {
        let descriptions: Vec<usize> = (0..self.number(14, 3)).map(|slice| self.number(65, 4) + 23 * slice).collect();
        let levels = descriptions.chunk_by(|a, b| self.number(a + 3, 1) == self.number(b + 3, 1));
        levels.map(|slices| slices.iter().map(|slice| self.part(slice + 13, 4)).collect()).collect()
    }

    /// KTX 2.0's global data for BasisLZ: the sizes of the codebooks, where each level's slices lie, and the codebooks.
    fn global_data(&self) -> Vec<u8> {
        let books = [self.part(41, 3), self.part(50, 3), self.part(57, 4)];
        let mut words =
            vec![self.number(39, 2) | self.number(48, 2) << 16, books[0].len(), books[1].len(), books[2].len(), 0];
        for slices in self.levels() {
            let alpha = slices.get(1).map_or([0; 2], |alpha| [slices[0].len(), alpha.len()]);
            words.extend([0, 0, slices[0].len(), alpha[0], alpha[1]]);
        }
        [bytes_of(&words), books.concat()].concat()
    }
}

fn bytes_of(words: &[usize]) -> Vec<u8> {
    words.iter().flat_map(|&word| (word as u32).to_le_bytes()).collect()
}

/// The Khronos data format descriptor.
fn descriptor(is_uastc: bool, srgb: bool, has_alpha: bool) -> Vec<u8> {
    // Each sample is its offset in bits, its length less one, and its channel.
    let (model, planes, samples): (_, _, &[[usize; 3]]) = match (is_uastc, has_alpha) {
        (true, false) => (166, 16, &[[0, 127, 0]]),
        (true, true) => (166, 16, &[[0, 127, 3]]),
        (false, false) => (163, 8, &[[0, 63, 0]]),
        (false, true) => (163, 8 | 8 << 8, &[[0, 63, 0], [64, 63, 15]]),
    };
    let (block, (primaries, transfer)) = (24 + 16 * samples.len(), if srgb { (1, 2) } else { (0, 1) });
    let mut words = vec![4 + block, 0, 2 | block << 16, model | primaries << 8 | transfer << 16, 3 | 3 << 8, planes, 0];
    samples.iter().for_each(|[offset, last, channel]| {
        words.extend([offset | last << 16 | channel << 24, 0, 0, u32::MAX as usize])
    });
    bytes_of(&words)
}

/// A file with all mipmaps. The sides must be multiples of four, and `quality` is from 1 to 100.
pub(super) fn encode(
    [width, height]: [u32; 2],
    rgba: &[u8],
    is_uastc: bool,
    srgb: bool,
    quality: u32,
) -> Result<Vec<u8>, Error> {
    assert!(rgba.len() as u64 == 4 * u64::from(width) * u64::from(height) && width.max(height) <= LONGEST_SIDE);
    let failed = |cause: &dyn std::fmt::Debug| Error::new(format!("cannot be encoded as KTX2: {cause:?}"));
    let (mut params, space) = (CompressorParams::new(), if srgb { ColorSpace::Srgb } else { ColorSpace::Linear });
    params.set_basis_format(if is_uastc { BasisTextureFormat::UASTC4x4 } else { BasisTextureFormat::ETC1S });
    params.set_etc1s_quality_level((2 * quality).clamp(1, 255));
    params.set_uastc_quality_level(basis_universal::UASTC_QUALITY_DEFAULT);
    params.set_rdo_uastc((is_uastc && quality < UASTC_RDO_BELOW).then(|| (UASTC_RDO_BELOW - quality) as f32 / 10.0));
    params.set_color_space(space);
    params.set_mip_color_space(space);
    params.set_generate_mipmaps(true);
    params.source_image_mut(0).init(rgba, width, height, 4);
    // With several threads its result would depend on their timing.
    let mut compressor = Compressor::new(1);
    // SAFETY: the parameters hold one whole image within the encoder's limits, and outlive the compressor.
    unsafe { compressor.init(&params).then(|| compressor.process()) }
        .ok_or_else(|| failed(&"the image is refused"))?
        .map_err(|cause| failed(&cause))?;

    let basis = Basis(compressor.basis_file());
    let (descriptor, levels) = (descriptor(is_uastc, srgb, compressor.any_source_image_has_alpha()), basis.levels());
    let descriptor_offset = 80 + 24 * levels.len();
    let (mut body, mut global) = (descriptor.clone(), [0; 4]);
    if !is_uastc {
        body.resize((descriptor_offset + body.len()).next_multiple_of(8) - descriptor_offset, 0);
        let data = basis.global_data();
        global = [descriptor_offset + body.len(), 0, data.len(), 0];
        body.extend(data);
    }
    // The smallest level comes first in the file, and last in the index.
    let mut index = Vec::new();
    for plain in levels.iter().rev().map(|slices| slices.concat()) {
        let stored = if is_uastc {
            zstd::bulk::compress(&plain, ZSTD_LEVEL).map_err(|cause| failed(&cause))?
        } else {
            plain.clone()
        };
        index
            .insert(0, [descriptor_offset + body.len(), 0, stored.len(), 0, if is_uastc { plain.len() } else { 0 }, 0]);
        body.extend(stored);
    }
    let scheme = if is_uastc { 2 } else { 1 };
    let header = [
        0,
        1,
        width as usize,
        height as usize,
        0,
        0,
        1,
        levels.len(),
        scheme,
        descriptor_offset,
        descriptor.len(),
        0,
        0,
    ];
    Ok([IDENTIFIER.to_vec(), bytes_of(&header), bytes_of(&global), bytes_of(index.as_flattened()), body].concat())
}
