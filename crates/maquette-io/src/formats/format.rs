//! What a model format provides: a [`Format`] constant in its folder, which `table.rs` lists.

use std::io::{self, Write};

use maquette_scene::{Blob, Error, Finding, Pose, Scene, SceneData};

use super::report::Report;
use crate::context::Context;
use crate::output::companions::Companions;
use crate::{Codec, Limits, Writer};

pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// One row of the format table.
pub(crate) struct Format {
    /// The name that messages use.
    pub name: &'static str,
    /// File extensions in lower case, without the dot. Files are written with the first.
    pub extensions: &'static [&'static str],
    /// The cargo feature that reading needs, if any.
    pub codec: Option<Codec>,
    pub holds: Holds,
    pub sniff: fn(&Probe) -> Match,
    pub read: Reading,
    /// Checks a file against the format's specification, for `Loader::check`.
    pub validate: Option<Validate>,
    pub write: Option<Encode>,
}

/// How much of a model's motion a format stores, from the most to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Holds {
    AllClips,
    OneClip,
    OnePose,
}

/// What sniffing sees of a file.
pub(crate) struct Probe<'a> {
    pub bytes: &'a [u8],
    /// The first 2 KiB after any byte order mark and white space.
    pub text: &'a [u8],
    /// The extension of the file's name in lower case, or empty.
    pub extension: String,
}

impl<'a> Probe<'a> {
    pub fn new(bytes: &'a [u8], name: &str) -> Self {
        let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).trim_ascii_start();
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase();
        Self { bytes, text: &text[..text.len().min(2048)], extension }
    }
}

/// How well a file matches a format.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Match {
    No,
    /// Only the name suggests the format.
    Named,
    /// The format has no signature, but the contents suggest it. Any signature takes precedence.
    Plausible,
    /// The file starts with the format's signature.
    Signature,
}

impl Match {
    pub fn signature_if(found: bool) -> Self {
        if found { Self::Signature } else { Self::No }
    }

    pub fn named_if(found: bool) -> Self {
        if found { Self::Named } else { Self::No }
    }

    pub fn plausible_if(found: bool) -> Self {
        if found { Self::Plausible } else { Self::No }
    }
}

type Parse = fn(&Blob, &Limits) -> Result<Box<dyn Document>, Error>;

/// How a format is read.
#[derive(Clone, Copy)]
pub(crate) enum Reading {
    /// In one step. The reader fetches other files through the context as it finds their names.
    Direct(fn(&Blob, &Context) -> Result<SceneData, Error>),
    /// In two steps, so that the caller can list and fetch the model's other files in between.
    Staged(Parse),
    /// It is an archive, which the loader opens as a source that holds a model in another format.
    Archive,
}

/// A model whose own file has been parsed, but whose other files have not been read.
pub(crate) trait Document: Send + Sync {
    /// The other files that the model needs, as paths for a `Source`.
    fn files(&self) -> Vec<String>;

    /// The optional decoders that the model needs.
    fn codecs(&self) -> Vec<Codec>;

    /// Reads the other files, and passes the finished tables to `build`.
    fn finish(self: Box<Self>, context: &Context, build: &Build) -> Result<Scene, Error>;
}

pub(crate) type Build<'a> = dyn Fn(SceneData) -> Result<Scene, Error> + 'a;

/// Adds a finding for each violation. An error means that checking could not continue.
pub(crate) type Validate = fn(&Blob, &Context, &mut Vec<Finding>) -> Result<(), Error>;

/// Encodes a model. Its other files go to the `Companions`, which choose their names.
pub(crate) type Encode = for<'a> fn(Subject<'a>, &Writer, &mut Companions, &mut Report) -> Result<Contents<'a>, Error>;

/// What is to be written.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub scene: &'a Scene,
    /// The pose for a format that stores only one. `None` means the rest pose.
    pub pose: Option<&'a Pose>,
}

/// The bytes of a model's own file.
pub(crate) enum Contents<'a> {
    /// Pieces to concatenate. Most are slices of the input, so nothing is copied.
    Parts(Vec<Blob>),
    /// Produced while it is written, because it can be far larger than the scene.
    Streamed(Box<Produce<'a>>),
}

type Produce<'a> = dyn FnOnce(&mut dyn Write, &mut Report) -> io::Result<()> + 'a;

impl Contents<'_> {
    pub fn write_to(self, out: &mut dyn Write, report: &mut Report) -> io::Result<()> {
        match self {
            Self::Parts(parts) => parts.iter().try_for_each(|part| out.write_all(part)),
            Self::Streamed(produce) => produce(out, report),
        }
    }
}

pub(crate) fn concatenate(parts: &[Blob]) -> Vec<u8> {
    parts.iter().map(|part| &**part).collect::<Vec<_>>().concat()
}
