//! Encodes frames as a looping GIF, with one palette for all of them.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use color_quant::NeuQuant;
use maquette_scene::view::{Background, Picture};

use super::movie::Movie;
use crate::jobs::render::frame::Sequence;

/// The number of sample pictures that a GIF's palette is chosen from.
pub(super) const PALETTE_PREVIEWS: usize = 6;

pub(super) struct Gif {
    encoder: gif::Encoder<BufWriter<File>>,
    palette: Palette,
    seconds_each: f32,
    /// The hundredths of a second that the frames so far fill.
    filled: u64,
}

impl Gif {
    pub fn new(file: BufWriter<File>, sequence: &Sequence) -> io::Result<Self> {
        let ([width, height], background) = (sequence.options.size, sequence.options.background);
        let palette = Palette::learn(&sequence.previews, background);
        let behind = if let Background::Color(color) = background { color } else { [0; 3] };
        let colors = [&behind[..], &palette.quantizer.color_map_rgb()].concat();
        let mut encoder = gif::Encoder::new(file, width as u16, height as u16, &colors).map_err(io::Error::other)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
        Ok(Self { encoder, palette, seconds_each: sequence.seconds_each, filled: 0 })
    }
}

impl Movie for Gif {
    /// A GIF counts in hundredths of a second, and players slow down any frame of less than two. So above 50 frames a
    /// second, frames are dropped to keep the speed.
    fn add(&mut self, index: usize, picture: &Picture) -> io::Result<()> {
        let end = ((index + 1) as f64 * f64::from(self.seconds_each) * 100.0).round() as u64;
        if index > 0 && end <= self.filled {
            return Ok(());
        }
        let delay = end.saturating_sub(self.filled).clamp(2, u16::MAX.into());
        self.filled += delay;
        let is_transparent = self.palette.background == Background::Transparent;
        let frame = gif::Frame {
            width: picture.width as u16,
            height: picture.height as u16,
            buffer: self.palette.indices(picture).into(),
            delay: delay as u16,
            transparent: is_transparent.then_some(0),
            dispose: if is_transparent { gif::DisposalMethod::Background } else { gif::DisposalMethod::Keep },
            ..gif::Frame::default()
        };
        self.encoder.write_frame(&frame).map_err(io::Error::other)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.encoder.into_inner().map_err(io::Error::other)?.flush()
    }
}

/// One set of colours for all frames, so that nothing flickers. The background is colour 0, and stays exact.
struct Palette {
    quantizer: NeuQuant,
    background: Background,
}

impl Palette {
    fn learn(examples: &[Picture], background: Background) -> Self {
        let pixels = examples.iter().flat_map(|picture| picture.rgba.as_chunks::<4>().0);
        let subject = pixels.filter(|pixel| !is_background(pixel, background));
        let mut colors: Vec<u8> = subject.flat_map(|&[r, g, b, _]| [r, g, b, u8::MAX]).collect();
        // The quantiser needs some thousands of samples to settle.
        while colors.len() < 1 << 16 {
            if colors.is_empty() { colors.extend([0, 0, 0, u8::MAX]) } else { colors.extend_from_within(..) }
        }
        Self { quantizer: NeuQuant::new((colors.len() >> 19).clamp(1, 30) as i32, 255, &colors), background }
    }

    fn indices(&self, picture: &Picture) -> Vec<u8> {
        // A fixed dither hides banding, and does not crawl from frame to frame.
        const DITHER: [[i8; 2]; 2] = [[-3, 1], [3, -1]];
        let index = |(at, pixel @ &[r, g, b, _]): (usize, &[u8; 4])| {
            let nudge = DITHER[at / picture.width as usize % 2][at % picture.width as usize % 2];
            let [r, g, b] = [r, g, b].map(|value| value.saturating_add_signed(nudge));
            if is_background(pixel, self.background) {
                0
            } else {
                1 + self.quantizer.index_of(&[r, g, b, u8::MAX]) as u8
            }
        };
        picture.rgba.as_chunks().0.iter().enumerate().map(index).collect()
    }
}

fn is_background(&[r, g, b, alpha]: &[u8; 4], background: Background) -> bool {
    alpha < 128 || background == Background::Color([r, g, b])
}
