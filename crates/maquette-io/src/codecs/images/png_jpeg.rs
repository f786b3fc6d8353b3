//! PNG and JPEG, which every build reads.

use std::io::Cursor;

use maquette_scene::memory::{self, TexelBuffer};
use maquette_scene::{Error, Pixels};
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};
use zune_jpeg::{JpegDecoder, ScanlineReadStatus};

use super::allowance::{Allowance, check_working_memory, damaged, rgba};
use super::channels::expand_to_rgba;

/// A PNG or a JPEG whose header has been read and allowed.
pub struct ImageDecoder<'a> {
    size: [u32; 2],
    /// The bytes of a pixel as the codec gives it.
    channels: usize,
    codec: Codec<'a>,
    rows_read: usize,
}

enum Codec<'a> {
    Png(Box<png::Reader<Cursor<&'a [u8]>>>),
    /// With the size of its coefficients if it is progressive, and all that follows its headers.
    Jpeg(Box<JpegDecoder<ZCursor<&'a [u8]>>>, u64, &'a [u8]),
}

impl<'a> ImageDecoder<'a> {
    pub(crate) fn png(bytes: &'a [u8], allowance: Allowance) -> Result<Self, Error> {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
        let len = allowance.rgba(width, height)?;
        // Deflate packs at most 1,032 bytes in one, and a byte holds at most eight pixels.
        if len / 4 / 8 / 1032 > bytes.len() {
            return Err(damaged(format_args!("{} bytes cannot hold {width} by {height} pixels", bytes.len())));
        }
        let reader = Box::new(decoder.read_info().map_err(damaged)?);
        Ok(Self {
            size: [width, height],
            channels: reader.output_color_type().0.samples(),
            codec: Codec::Png(reader),
            rows_read: 0,
        })
    }

    pub(crate) fn jpeg(bytes: &'a [u8], allowance: Allowance) -> Result<Self, Error> {
        let options = DecoderOptions::new_fast().set_max_width(usize::MAX).set_max_height(usize::MAX);
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
        decoder.decode_headers().map_err(damaged)?;
        let (width, height) = decoder.info().map_or((0, 0), |info| (info.width.into(), info.height.into()));
        let len = allowance.rgba(width, height)?;
        // Every block of 64 pixels takes at least a bit.
        if len / 4 / 64 / 8 > bytes.len() {
            return Err(damaged(format_args!("{} bytes cannot hold {width} by {height} pixels", bytes.len())));
        }
        // A progressive JPEG is decoded through a 16-bit coefficient for each sample of the whole image.
        let progressive_channels = decoder.info().filter(|info| info.sof.is_progressive()).map(|info| info.components);
        let coefficient_bytes = len as u64 / 2 * u64::from(progressive_channels.unwrap_or(0));
        let output = match decoder.input_colorspace() {
            Some(ColorSpace::YCbCr) => ColorSpace::RGBA,
            Some(ColorSpace::Luma) => ColorSpace::Luma,
            _ => ColorSpace::RGB,
        };
        let scan = bytes
            .get(decoder.inner_reader().position().map_err(|error| damaged(format_args!("{error:?}")))? as usize..)
            .unwrap_or_default();
        // The decoder picks its colour conversion while it reads the headers, so it must start again.
        let decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options.jpeg_set_out_colorspace(output));
        let codec = Codec::Jpeg(Box::new(decoder), coefficient_bytes, scan);
        Ok(Self { size: [width, height], channels: output.num_components(), codec, rows_read: 0 })
    }

    /// The width and the height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Whether the file holds its rows one after another, so that [`ImageDecoder::read_rows`] can give them.
    pub(crate) fn is_sequential(&self) -> bool {
        match &self.codec {
            Codec::Png(reader) => !reader.info().interlaced && reader.info().animation_control.is_none(),
            Codec::Jpeg(_, coefficient_bytes, scan) => *coefficient_bytes == 0 && is_last_scan(scan),
        }
    }

    /// Fills `texels` with the next rows, as RGBA. It gives `None` if the file is damaged or ends early.
    pub fn read_rows(&mut self, texels: &mut [u8]) -> Option<()> {
        let (row_bytes, stored) = (self.size[0] as usize * self.channels, texels.len() / 4 * self.channels);
        let mut rest = &mut texels[..stored];
        while !rest.is_empty() {
            let rows = match &mut self.codec {
                Codec::Png(reader) => reader.read_row(rest.get_mut(..row_bytes)?).ok()?.map(|_| 1)?,
                Codec::Jpeg(decoder, ..) => match decoder.scanline_output().read_scanlines(rest, row_bytes).ok()? {
                    ScanlineReadStatus::RowsProcessed { rows: rows @ 1.. } => rows,
                    _ => return None,
                },
            };
            rest = rest.get_mut(rows * row_bytes..)?;
        }
        self.rows_read += stored / row_bytes;
        // What follows the last row may still show damage, such as a wrong checksum.
        match &mut self.codec {
            _ if self.rows_read < self.size[1] as usize => {}
            Codec::Png(reader) => _ = reader.next_row().ok()?,
            Codec::Jpeg(decoder, ..) => _ = decoder.scanline_output().finish().ok()?,
        }
        expand_to_rgba(texels, self.channels);
        Some(())
    }

    pub(crate) fn read_all(self) -> Result<Pixels, Error> {
        let [width, height] = self.size;
        let count = width as usize * height as usize;
        let mut texels = TexelBuffer::zeroed(4 * count)?;
        match self.codec {
            Codec::Png(mut reader) => _ = reader.next_frame(&mut texels).map_err(damaged)?,
            Codec::Jpeg(mut decoder, coefficient_bytes, _) => {
                check_working_memory(coefficient_bytes)?;
                memory::prime_heap(if memory::is_recycled() { 0 } else { coefficient_bytes });
                decoder.decode_into(&mut texels[..count * self.channels]).map_err(damaged)?;
            }
        }
        expand_to_rgba(&mut texels, self.channels);
        Ok(rgba(width, height, texels))
    }
}

/// Whether the first marker in `scan` that is not a restart ends the image. Reading rows would overlook a damaged one.
fn is_last_scan(scan: &[u8]) -> bool {
    let mut markers = memchr::memchr_iter(0xFF, scan).filter_map(|at| scan.get(at + 1));
    markers.find(|marker| !matches!(marker, 0x00 | 0xD0..=0xD7 | 0xFF)) == Some(&0xD9)
}
