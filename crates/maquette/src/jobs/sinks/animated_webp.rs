//! Encodes frames as a looping, lossless WebP, in the container that RFC 9649 describes.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};

use maquette_io::Raster;
use maquette_scene::view::{Background, Picture};

use super::movie::Movie;
use crate::jobs::render::frame::Sequence;

/// Browsers slow down any frame of 10 ms or less.
const SHORTEST_FRAME_MS: u64 = 11;

pub(super) struct AnimatedWebp {
    file: BufWriter<File>,
    /// The width and the height, each less one, in three bytes each.
    size: Vec<u8>,
    seconds_each: f32,
    /// The milliseconds that the frames so far fill.
    filled: u64,
}

fn chunk(name: &[u8; 4], parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [name, &(body.len() as u32).to_le_bytes(), &body[..], &[0][..body.len() % 2]].concat()
}

impl AnimatedWebp {
    pub fn new(mut file: BufWriter<File>, sequence: &Sequence) -> io::Result<Self> {
        const ANIMATED: u8 = 0x02;
        const ALPHA: u8 = 0x10;
        let size = sequence.options.size.map(|side| (side - 1).to_le_bytes()[..3].to_vec()).concat();
        let flags = ANIMATED | if sequence.options.background == Background::Transparent { ALPHA } else { 0 };
        file.write_all(b"RIFF\0\0\0\0WEBP")?;
        file.write_all(&chunk(b"VP8X", &[&[flags, 0, 0, 0], &size]))?;
        // The canvas is transparent, and a count of zero loops for ever.
        file.write_all(&chunk(b"ANIM", &[&[0; 6]]))?;
        Ok(Self { file, size, seconds_each: sequence.seconds_each, filled: 0 })
    }
}

impl Movie for AnimatedWebp {
    /// Frames that would be too short are dropped, to keep the speed.
    fn add(&mut self, index: usize, picture: &Picture) -> io::Result<()> {
        const REPLACES_CANVAS: u8 = 0x02;
        let end = ((index + 1) as f64 * f64::from(self.seconds_each) * 1e3).round() as u64;
        if index > 0 && end <= self.filled {
            return Ok(());
        }
        let duration = end.saturating_sub(self.filled).clamp(SHORTEST_FRAME_MS, 0xff_ffff);
        self.filled += duration;
        let mut still = Vec::new();
        Raster::from_rgba([picture.width, picture.height], &picture.rgba).write_webp(&mut still)?;
        // After its 12 bytes of header, a still WebP is the one chunk that a frame holds.
        let parts: [&[u8]; 5] = [&[0; 6], &self.size, &duration.to_le_bytes()[..3], &[REPLACES_CANVAS], &still[12..]];
        self.file.write_all(&chunk(b"ANMF", &parts))
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        let length = u32::try_from(self.file.stream_position()?.saturating_sub(8));
        let length = length.map_err(|_| io::Error::other("a WebP holds at most 4 GB; write a .webm"))?;
        self.file.seek(SeekFrom::Start(4))?;
        self.file.write_all(&length.to_le_bytes())?;
        self.file.flush()
    }
}
