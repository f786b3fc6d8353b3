//! DirectDraw Surface (DDS) files, of which only the first surface is read.

use dds::header::{Header, ParseOptions};
use dds::{ColorFormat, Format, ImageViewMut, PixelInfo, Size};
use maquette_scene::memory::TexelBuffer;
use maquette_scene::{Error, Pixels, parallel};

use super::allowance::{Allowance, damaged, rgba};

/// The rows that one thread decodes at a time. Every block height of DDS divides it.
const BAND_ROWS: u32 = 240;

pub(super) fn decode(mut bytes: &[u8], allowance: Allowance) -> Result<Pixels, Error> {
    let options = ParseOptions::new_permissive(Some(bytes.len() as u64));
    let header = Header::read(&mut bytes, &options).map_err(damaged)?;
    let (format, Size { width, height }) = (Format::from_header(&header).map_err(damaged)?, header.size());
    let (len, layout) = (allowance.rgba(width, height)?, PixelInfo::from(format));
    let stored_len = |rows| layout.surface_bytes(Size::new(width, rows)).and_then(|len| usize::try_from(len).ok());
    let stored = stored_len(height).and_then(|len| bytes.get(..len)).ok_or_else(|| damaged("it is cut short"))?;

    // The planes of a video format follow each other, so it cannot be split into bands.
    let band_rows = if matches!(layout, PixelInfo::BiPlanar(_)) { height } else { BAND_ROWS.min(height) };
    let (mut texels, row_len) = (TexelBuffer::zeroed(len)?, 4 * width as usize);
    let mut outcomes = vec![Ok(()); height.div_ceil(band_rows) as usize];
    let stored_bands = stored.chunks(stored_len(band_rows).unwrap_or(stored.len()));
    let bands = stored_bands.zip(texels.chunks_mut(band_rows as usize * row_len)).zip(&mut outcomes);
    parallel::for_each(bands, |((mut stored, texels), outcome)| {
        let size = Size::new(width, (texels.len() / row_len) as u32);
        let band = ImageViewMut::new(texels, size, ColorFormat::RGBA_U8).expect("the size is that of the slice");
        *outcome = dds::decode(&mut stored, band, format, &Default::default()).map_err(damaged);
        if matches!(format, Format::BC5_UNORM | Format::BC5_SNORM) {
            texels.as_chunks_mut().0.iter_mut().for_each(reconstruct_z);
        }
    });
    outcomes.into_iter().collect::<Result<(), _>>().map(|()| rgba(width, height, texels))
}

/// BC5 stores only the X and Y of a normal map.
fn reconstruct_z([red, green, blue, _]: &mut [u8; 4]) {
    let [x, y] = [*red, *green].map(|code| f32::from(code) / 127.5 - 1.0);
    *blue = ((1.0 - x * x - y * y).max(0.0).sqrt() * 127.5 + 128.0) as u8;
}
