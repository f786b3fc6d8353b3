//! Writes frames as a GIF or an APNG that loops, one at a time, so that a long one takes little memory.

use std::io::{self, Write};

use color_quant::NeuQuant;
use maquette::{Background, Picture};

/// Frames, as they are drawn.
pub type Frames<'a> = &'a mut dyn ExactSizeIterator<Item = io::Result<Picture>>;

pub fn encode_apng(file: &mut dyn Write, size: [u32; 2], frames: Frames, seconds_each: f32) -> io::Result<()> {
    let mut encoder = png::Encoder::new(file, size[0], size[1]);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_animated(frames.len() as u32, 0)?;
    let ticks = (60_000.0 / seconds_each.max(1.0)) as u16;
    encoder.set_frame_delay((seconds_each * f32::from(ticks)).round() as u16, ticks)?;
    let mut writer = encoder.write_header()?;
    for frame in frames {
        writer.write_image_data(&frame?.rgba)?;
    }
    Ok(writer.finish()?)
}

/// One set of colours for all frames, so that nothing flickers. The background is colour 0, and stays exact.
pub struct Palette {
    quantizer: NeuQuant,
    background: Background,
}

impl Palette {
    pub fn learn(examples: &[Picture], background: Background) -> Self {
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

pub fn encode_gif(
    file: &mut dyn Write,
    size: [u32; 2],
    frames: Frames,
    seconds_each: f32,
    palette: &Palette,
) -> io::Result<()> {
    let [width, height] = size.map(|side| side as u16);
    let behind = if let Background::Color(color) = palette.background { Some(color) } else { None };
    let colors = [&behind.unwrap_or_default()[..], &palette.quantizer.color_map_rgb()].concat();
    let mut encoder = gif::Encoder::new(file, width, height, &colors).map_err(io::Error::other)?;
    encoder.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
    // A GIF counts in hundredths of a second, and players slow down any frame of less than two.
    let hundredths = |frames: usize| (frames as f64 * f64::from(seconds_each) * 100.0).round();
    for (number, picture) in frames.enumerate() {
        let frame = gif::Frame {
            width,
            height,
            buffer: palette.indices(&picture?).into(),
            delay: (hundredths(number + 1) - hundredths(number)).max(2.0) as u16,
            transparent: behind.is_none().then_some(0),
            dispose: if behind.is_none() { gif::DisposalMethod::Background } else { gif::DisposalMethod::Keep },
            ..gif::Frame::default()
        };
        encoder.write_frame(&frame).map_err(io::Error::other)?;
    }
    encoder.into_inner().map(drop).map_err(io::Error::other)
}
