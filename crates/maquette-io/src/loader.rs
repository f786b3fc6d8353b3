//! From a path or bytes to a [`Scene`].

use std::fmt;
use std::path::Path;

use maquette_scene::{Blob, Error, Scene, codes};

use crate::context::Context;
use crate::formats::format::{Document, Reading};
use crate::formats::table::Kind;
use crate::limits::Budget;
use crate::source::files::Files;
use crate::source::{Access, Folder, Inputs, Stamp, read_file};
use crate::{Codec, Loader, MemorySource, Source, UndecodedImages, used_images};

/// Loads the model at `path` with the default [`Loader`]. Its first bytes decide the format.
pub fn load(path: impl AsRef<Path>) -> Result<Scene, Error> {
    Loader::new().load(path)
}

impl Loader {
    /// Loads the model at `path`. Each file is read once, and vertices stay in that buffer.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Scene, Error> {
        self.load_file(path.as_ref(), self.access, &Budget::new(&self.limits))
    }

    /// As [`Loader::load`], but maps files into memory, so that nothing is copied or read until it is used.
    ///
    /// # Safety
    /// The model and the files it names must not be changed or cut short while any of the scene's data lives.
    pub unsafe fn load_mapped(&self, path: impl AsRef<Path>) -> Result<Scene, Error> {
        self.load_file(path.as_ref(), Access::Map, &Budget::new(&self.limits))
    }

    /// As [`Loader::load`], but leaves the decoding of images to the caller, who can then upload and free each one as
    /// soon as it is decoded.
    pub fn load_in_steps(&self, path: impl AsRef<Path>) -> Result<(Scene, UndecodedImages), Error> {
        let (loader, budget) = (Self { defers_images: true, ..self.clone() }, Budget::new(&self.limits));
        let scene = loader.load_file(path.as_ref(), self.access, &budget)?;
        Ok((scene.clone(), UndecodedImages { scene, loader, budget }))
    }

    /// Loads a model that needs no other file, such as most GLBs.
    pub fn load_bytes(&self, bytes: impl Into<Blob>) -> Result<Scene, Error> {
        self.load_from(bytes, &MemorySource::new())
    }

    /// Loads the model in `bytes`, and the files that it names from `source`.
    pub fn load_from(&self, bytes: impl Into<Blob>, source: &dyn Source) -> Result<Scene, Error> {
        self.parse(bytes)?.finish(source)
    }

    /// As [`Loader::load_from`], for bytes whose file is called `name`. That decides the format where they cannot.
    pub fn load_named(&self, name: &str, bytes: impl Into<Blob>, source: &dyn Source) -> Result<Scene, Error> {
        self.parse_named(bytes.into(), name)?.finish_named(source, name, &Budget::new(&self.limits))
    }

    /// The first of two steps, for a caller that must fetch files in between, as a browser does.
    pub fn parse(&self, bytes: impl Into<Blob>) -> Result<Parsed, Error> {
        self.parse_named(bytes.into(), "")
    }

    /// `name` is the file's name, which decides the format where the first bytes cannot.
    pub(crate) fn parse_named(&self, bytes: Blob, name: &str) -> Result<Parsed, Error> {
        self.limits.allow_file(bytes.len() as u64)?;
        let kind = Kind::sniff(&bytes, name)?;
        let document =
            if let Reading::Staged(parse) = kind.reading() { Some(parse(&bytes, &self.limits)?) } else { None };
        Ok(Parsed { loader: self.clone(), bytes, kind, document })
    }

    pub(crate) fn read(&self, path: &Path, access: Access) -> Result<Blob, Error> {
        self.input_log.iter().for_each(|log| log.add_file(path));
        read_file(path, access, self.limits.file_bytes).map_err(|error| {
            error
                .downcast()
                .unwrap_or_else(|error| Error::new(format!("cannot be read: {error}")).with_code(codes::IO_ERROR))
        })
    }

    pub(crate) fn folder_around(&self, model: &Path, access: Access) -> Folder {
        Folder::new(model.parent().unwrap_or(Path::new("")), self.root.as_deref(), access, self.input_log.clone())
    }

    /// Whether loading `model` again would read what `inputs` records: no file has changed, appeared or gone, and each
    /// search finds the same file.
    pub fn is_current(&self, model: impl AsRef<Path>, inputs: &Inputs) -> bool {
        let folder = self.folder_around(model.as_ref(), Access::Read);
        let name = model.as_ref().file_name().unwrap_or_default().to_string_lossy();
        let files = Files::new(self, &folder, &name);
        inputs.files.iter().all(|(path, stamp)| Stamp::of(path) == *stamp)
            && inputs.searches.iter().all(|(stated, found)| files.search_result(stated) == *found)
    }

    fn load_file(&self, path: &Path, access: Access, budget: &Budget) -> Result<Scene, Error> {
        let folder = self.folder_around(path, access);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let parsed = self.read(path, access).and_then(|bytes| self.parse_named(bytes, &name));
        let scene = parsed.and_then(|parsed| parsed.finish_named(&folder, &name, budget));
        scene.map_err(|error| error.in_file(path.display()))
    }
}

/// A model whose own file has been read, but none of those that it names.
pub struct Parsed {
    pub(crate) loader: Loader,
    pub(crate) bytes: Blob,
    pub(crate) kind: Kind,
    pub(crate) document: Option<Box<dyn Document>>,
}

impl fmt::Debug for Parsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parsed").field("format", &self.kind).finish_non_exhaustive()
    }
}

impl Parsed {
    /// The buffers and images that a glTF file names, as the [`Source`] will be asked for them.
    ///
    /// Other formats list none: an FBX file's paths are only hints, to be matched against [`Source::list`].
    pub fn files(&self) -> Vec<String> {
        self.document.as_ref().map_or_else(Vec::new, |document| document.files())
    }

    /// The optional decoders that the model uses.
    pub fn codecs(&self) -> Vec<Codec> {
        self.document.as_ref().map_or_else(|| Vec::from_iter(self.kind.codec()), |document| document.codecs())
    }

    /// The second step. An image that `source` lacks is a warning, and a buffer an error.
    pub fn finish(self, source: &dyn Source) -> Result<Scene, Error> {
        let budget = Budget::new(&self.loader.limits);
        self.finish_named(source, "", &budget)
    }

    pub(crate) fn finish_named(self, source: &dyn Source, name: &str, budget: &Budget) -> Result<Scene, Error> {
        let context = Context::new(&self.loader, budget, source, name);
        let build = |mut data: maquette_scene::SceneData| {
            if self.loader.decode_images && !self.loader.defers_images {
                used_images::decode_used(&mut data, &context)?;
            }
            data.build()
        };
        let scene = match (self.document, self.kind.reading()) {
            (Some(document), _) => document.finish(&context, &build)?,
            (None, Reading::Direct(read)) => build(read(&self.bytes, &context)?)?,
            #[cfg(feature = "zip")]
            (None, Reading::Archive) => {
                let archive = crate::source::archive::Archive::open(&self.bytes, &self.loader, budget)?;
                let parsed = archive.model().and_then(|bytes| self.loader.parse_named(bytes, archive.model_name()));
                let scene = parsed.and_then(|parsed| parsed.finish_named(&archive, archive.model_name(), budget));
                return scene.map_err(|error| archive.name_in(error));
            }
            #[cfg(not(feature = "zip"))]
            (None, Reading::Archive) => return Err(Codec::Zip.missing()),
            (None, Reading::Staged(_)) => unreachable!("`parse_named` parses these"),
        };
        context.limits.allow_placements(&scene)?;
        Ok(scene)
    }
}
