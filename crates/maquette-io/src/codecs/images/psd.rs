//! The composite image at the end of a Photoshop file: grey, indexed or RGB, in 8 or 16 bits.

use std::borrow::Cow;

use maquette_scene::{Error, Pixels, memory};

use super::allowance::{Allowance, damaged, rgba};

const GREY: usize = 1;
const INDEXED: usize = 2;
const RGB: usize = 3;

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take(&mut self, len: usize) -> Result<&'a [u8], Error> {
        self.0.split_off(..len).ok_or_else(|| damaged("it is cut short"))
    }

    fn number(&mut self, len: usize) -> Result<usize, Error> {
        Ok(self.take(len)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    fn section(&mut self) -> Result<&'a [u8], Error> {
        self.number(4).and_then(|len| self.take(len))
    }

    /// `len` bytes that are run-length coded with PackBits.
    fn unpack(&mut self, len: usize) -> Result<Vec<u8>, Error> {
        // Two bytes unpack to at most 128, and the last run may reach 127 bytes past the end.
        let mut bytes = memory::with_capacity(len.min(self.0.len().saturating_mul(64)) + 128)?;
        while bytes.len() < len {
            match self.number(1)? {
                128 => {}
                literal @ ..128 => bytes.extend_from_slice(self.take(literal + 1)?),
                repeat => bytes.resize(bytes.len() + 257 - repeat, self.take(1)?[0]),
            }
        }
        Ok(bytes)
    }
}

pub(super) fn decode(bytes: &[u8], allowance: Allowance) -> Result<Pixels, Error> {
    let mut rest = Cursor(bytes);
    let version = rest.take(12)?[5];
    let (channels, height, width) = (rest.number(2)?, rest.number(4)?, rest.number(4)?);
    let (depth, mode) = (rest.number(2)?, rest.number(2)?);
    let colours = if mode == RGB { 3 } else { 1 };
    if version != 1 || !matches!(depth, 8 | 16) || !matches!(mode, GREY | INDEXED | RGB) || channels < colours {
        return Err(damaged(format_args!("it is a kind of PSD that is not read (colour mode {mode}, {depth} bits)")));
    }
    let count = allowance.rgba(width as u32, height as u32)? / 4;
    let (palette, _resources, layers) = (rest.section()?, rest.section()?, rest.section()?);
    // A negative number of layers says that the first extra channel is transparency, and not a saved selection.
    let has_alpha = channels > colours && layers.get(4).is_none_or(|high| *high >= 0x80 || layers[..4] == [0; 4]);

    let (size, planes) = (depth / 8, colours + usize::from(has_alpha));
    let stored = match rest.number(2)? {
        0 => Cow::Borrowed(rest.take(count * size * planes)?),
        1 => rest
            .take(height.saturating_mul(channels * 2))
            .and_then(|_row_lengths| rest.unpack(count * size * planes))?
            .into(),
        other => return Err(damaged(format_args!("it uses compression {other}, which is not read"))),
    };
    let mut texels = memory::with_capacity(count)?;
    texels.extend((0..count).map(|pixel| {
        let value = |plane: usize| stored[(plane * count + pixel) * size];
        let [red, green, blue] = [0, 1, 2].map(|channel| match mode {
            RGB => value(channel),
            INDEXED => palette.get(channel * 256 + usize::from(value(0))).copied().unwrap_or(0),
            _ => value(0),
        });
        [red, green, blue, if has_alpha { value(colours) } else { 255 }]
    }));
    Ok(rgba(width as u32, height as u32, texels.into_flattened()))
}
