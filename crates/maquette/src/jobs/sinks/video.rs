//! Encodes frames as MP4 or WebM, by piping them to the user's `ffmpeg`.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use maquette_scene::view::{Background, Picture};
use maquette_scene::{Error, codes};
use tempfile::TempDir;

use super::movie::Movie;
use crate::jobs::render::frame::Sequence;
use crate::jobs::render::values::PictureFormat;

const PROGRAM: &str = "ffmpeg";
const H264: &str = "-c:v libx264 -crf 17 -movflags +faststart -f mp4";
const VP9: &str = "-c:v libvpx-vp9 -crf 22 -b:v 0 -cpu-used 3 -row-mt 1 -f webm";
/// Without this, ffmpeg converts with BT.601's matrix and tags nothing, and players shift the colours.
const BT709: &str = "scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd+full_chroma_inp,\
    setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv";

/// Fails if `ffmpeg` cannot be run.
pub(crate) fn require_ffmpeg() -> Result<(), Error> {
    Command::new(PROGRAM).arg("-version").stdin(Stdio::null()).output().map(drop).map_err(|cause| {
        let message = format!(
            "an MP4 or a WebM needs the program {PROGRAM} on the PATH, and it cannot be run: {cause}. \
             Install it, or write a GIF, an APNG or an animated WebP"
        );
        Error::new(message).with_code(codes::FFMPEG_FAILED)
    })
}

pub(super) struct Video {
    encoder: Child,
    /// What the encoder printed.
    log: File,
    /// Holds the video until it is whole, since the encoder needs a file that it can open and seek in.
    scratch: TempDir,
    file: BufWriter<File>,
}

impl Video {
    pub fn new(file: BufWriter<File>, sequence: &Sequence, format: PictureFormat) -> io::Result<Self> {
        let (scratch, log) = (tempfile::Builder::new().prefix("maquette-").tempdir()?, tempfile::tempfile()?);
        let [width, height] = sequence.options.size.map(|side| side.next_multiple_of(2));
        let pixels = if sequence.options.background == Background::Transparent { "yuva420p" } else { "yuv420p" };
        let arguments = format!(
            "-loglevel error -f rawvideo -pix_fmt rgba -s {width}x{height} -framerate {} -i - \
             -vf {BT709},format={pixels} {} video",
            sequence.seconds_each.recip(),
            if format == PictureFormat::Mp4 { H264 } else { VP9 },
        );
        let mut command = Command::new(PROGRAM);
        command.args(arguments.split_whitespace()).current_dir(&scratch);
        let encoder = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log.try_clone()?).spawn()?;
        Ok(Self { encoder, log, scratch, file })
    }

    /// Ends the input and waits. If the encoder failed, the error has its own words.
    fn wait(&mut self) -> io::Result<PathBuf> {
        let status = self.encoder.wait()?;
        if status.success() {
            return Ok(self.scratch.path().join("video"));
        }
        let mut said = Vec::new();
        self.log.rewind().and_then(|()| (&self.log).take(1000).read_to_end(&mut said))?;
        let said = String::from_utf8_lossy(&said).lines().collect::<Vec<_>>().join("; ");
        Err(io::Error::other(format!("{PROGRAM} failed ({status}): {said}")))
    }
}

impl Movie for Video {
    /// Subsampled chroma needs an even size, so an odd one repeats its last column or row.
    fn add(&mut self, _: usize, picture: &Picture) -> io::Result<()> {
        let rows = picture.rgba.chunks_exact(4 * picture.width as usize);
        let mut frame = Vec::with_capacity(picture.rgba.len());
        for row in rows.clone().chain(rows.rev().take(picture.height as usize % 2)) {
            frame.extend_from_slice(row);
            frame.extend_from_slice(&row[row.len() - 4 * (picture.width as usize % 2)..]);
        }
        let written = self.encoder.stdin.iter_mut().try_for_each(|input| input.write_all(&frame));
        written.map_err(|cause| self.wait().err().unwrap_or(cause))
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        io::copy(&mut File::open(self.wait()?)?, &mut self.file)?;
        self.file.flush()
    }
}

impl Drop for Video {
    fn drop(&mut self) {
        let _ = self.encoder.kill().and_then(|()| self.encoder.wait());
    }
}
