//! Encodes frames into one file as they come, so that a long movie takes little memory.

use std::fs::File;
use std::io::{self, BufWriter};

use maquette_scene::view::Picture;

use crate::jobs::render::frame::Sequence;

pub(super) trait Movie: Send {
    fn add(&mut self, index: usize, picture: &Picture) -> io::Result<()>;
    fn finish(self: Box<Self>) -> io::Result<()>;
}

/// Starts a looping animated PNG.
pub(super) fn apng(file: BufWriter<File>, sequence: &Sequence) -> io::Result<impl Movie + use<>> {
    let mut encoder = png::Encoder::new(file, sequence.options.size[0], sequence.options.size[1]);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_animated(sequence.frames as u32, 0)?;
    let ticks = (60_000.0 / sequence.seconds_each.max(1.0)) as u16;
    encoder.set_frame_delay((sequence.seconds_each * f32::from(ticks)).round() as u16, ticks)?;
    Ok(encoder.write_header()?)
}

impl Movie for png::Writer<BufWriter<File>> {
    fn add(&mut self, _: usize, picture: &Picture) -> io::Result<()> {
        Ok(self.write_image_data(&picture.rgba)?)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        Ok(png::Writer::finish(*self)?)
    }
}
