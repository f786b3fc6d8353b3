//! From a path or bytes to a [`Scene`].

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use maquette_scene::{Blob, Error, PixelFormat, Scene};

use crate::context::Context;
use crate::limits::Budget;
use crate::sniff::{self, Container};
use crate::source::{Access, Folder, read_file};
use crate::{Limits, MemorySource, Source, gltf, images};

/// Loads the model at `path` with the default [`Loader`]. Its first bytes decide the format.
pub fn load(path: impl AsRef<Path>) -> Result<Scene, Error> {
    Loader::new().load(path)
}

pub(crate) type BlockFormat = dyn Fn() -> Option<PixelFormat> + Send + Sync;

/// How models are read. Flaws that do not stop a load are in the scene's `findings`.
///
/// ```no_run
/// # use maquette_io::Loader;
/// let scene = Loader::new().root("assets").decode_images(false).load("assets/props/lamp.gltf")?;
/// # Ok::<(), maquette_scene::Error>(())
/// ```
#[derive(Clone)]
pub struct Loader {
    pub(crate) root: Option<PathBuf>,
    pub(crate) texture_folders: Vec<PathBuf>,
    pub(crate) decode_images: bool,
    pub(crate) archive_entry: Option<String>,
    pub(crate) limits: Limits,
    pub(crate) block_format: Option<Arc<BlockFormat>>,
}

impl Default for Loader {
    fn default() -> Self {
        Self {
            root: None,
            texture_folders: Vec::new(),
            decode_images: true,
            archive_entry: None,
            limits: Limits::default(),
            block_format: None,
        }
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader")
            .field("root", &self.root)
            .field("texture_folders", &self.texture_folders)
            .field("decode_images", &self.decode_images)
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}

impl Loader {
    /// Reads only from the model's own folder and below, and decodes images.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets a model name files anywhere in `folder`, and searches it for missing textures.
    #[must_use]
    pub fn root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.root = Some(folder.into());
        self
    }

    /// Adds a folder to search for missing textures.
    #[must_use]
    pub fn texture_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.texture_folders.push(folder.into());
        self
    }

    /// Whether the images that materials use are decoded into pixels. Their encoded bytes are kept either way.
    #[must_use]
    pub fn decode_images(mut self, decode: bool) -> Self {
        self.decode_images = decode;
        self
    }

    /// Chooses the model in a zip archive that holds several, by its path there or its file name.
    #[must_use]
    pub fn archive_entry(mut self, path: impl Into<String>) -> Self {
        self.archive_entry = Some(path.into());
        self
    }

    /// Replaces the bounds on what a file may ask for.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Says which compressed format the GPU reads, for Basis images, which otherwise become RGBA.
    /// A cooked file's compressed textures become RGBA if it names another format or none.
    ///
    /// `choose` is called only when such an image is met, so it may wait for a device that is still starting.
    #[must_use]
    pub fn block_format(mut self, choose: impl Fn() -> Option<PixelFormat> + Send + Sync + 'static) -> Self {
        self.block_format = Some(Arc::new(choose));
        self
    }

    /// Loads the model at `path`. Each file is read once, and vertices stay in that buffer.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Scene, Error> {
        self.load_file(path.as_ref(), Access::Read, &Budget::new(&self.limits))
    }

    /// As [`Loader::load`], but maps files into memory, so that nothing is copied or read until it is used.
    ///
    /// # Safety
    /// The model and the files it names must not be changed or cut short while any of the scene's data lives.
    pub unsafe fn load_mapped(&self, path: impl AsRef<Path>) -> Result<Scene, Error> {
        self.load_file(path.as_ref(), Access::Map, &Budget::new(&self.limits))
    }

    /// Loads a model that needs no other file, such as most GLBs.
    pub fn load_bytes(&self, bytes: impl Into<Blob>) -> Result<Scene, Error> {
        self.load_from(bytes, &MemorySource::new())
    }

    /// Loads the model in `bytes`, and the files that it names from `source`.
    pub fn load_from(&self, bytes: impl Into<Blob>, source: &dyn Source) -> Result<Scene, Error> {
        self.parse(bytes)?.finish(source)
    }

    /// The first of two steps, for a caller that must fetch files in between, as a browser does.
    pub fn parse(&self, bytes: impl Into<Blob>) -> Result<Parsed, Error> {
        let bytes = bytes.into();
        self.limits.allow_file(bytes.len() as u64)?;
        let container = sniff::container(&bytes)?;
        let document = match container {
            Container::Glb | Container::Gltf => Some(Box::new(gltf::parse(&bytes, &self.limits)?)),
            _ => None,
        };
        Ok(Parsed { loader: self.clone(), bytes, container, document })
    }

    pub(crate) fn read(&self, path: &Path, access: Access) -> Result<Blob, Error> {
        read_file(path, access, self.limits.file_bytes).map_err(|error| {
            error
                .downcast()
                .unwrap_or_else(|error| Error::new(format!("cannot be read: {error}")).with_code("IO_ERROR"))
        })
    }

    pub(crate) fn load_file(&self, path: &Path, access: Access, budget: &Budget) -> Result<Scene, Error> {
        let folder = Folder::around(path, self.root.as_deref(), access);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let parsed = self.read(path, access).and_then(|bytes| self.parse(bytes));
        let scene = parsed.and_then(|parsed| parsed.finish_named(&folder, &name, budget));
        scene.map_err(|error| error.in_file(path.display()))
    }
}

/// A decoder that is a cargo feature of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Codec {
    /// KTX2 textures in Basis Universal.
    Basis,
    /// Draco geometry.
    Draco,
    /// FBX files.
    Fbx,
    /// Meshopt geometry and animation.
    Meshopt,
    /// WebP textures.
    Webp,
    /// Zip archives.
    Zip,
}

impl Codec {
    /// Whether this build has it.
    pub const fn is_available(self) -> bool {
        match self {
            Self::Basis => cfg!(feature = "basis"),
            Self::Draco => cfg!(feature = "draco"),
            Self::Fbx => cfg!(feature = "fbx"),
            Self::Meshopt => cfg!(feature = "meshopt"),
            Self::Webp => cfg!(any(feature = "webp", maquette_web)),
            Self::Zip => cfg!(feature = "zip"),
        }
    }

    /// The error for a file that needs it, in a build that lacks it.
    pub(crate) fn missing(self) -> Error {
        let feature = format!("{self:?}").to_ascii_lowercase();
        Error::new(format!("this needs maquette to be built with its `{feature}` feature"))
            .with_code("UNSUPPORTED_EXTENSION")
    }
}

/// A model whose own file has been read, but none of those that it names.
pub struct Parsed {
    pub(crate) loader: Loader,
    bytes: Blob,
    container: Container,
    pub(crate) document: Option<Box<gltf::Document>>,
}

impl fmt::Debug for Parsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parsed").field("container", &self.container).finish_non_exhaustive()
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
        match (self.container, &self.document) {
            (_, Some(document)) => document.codecs(),
            (Container::Fbx, _) => vec![Codec::Fbx],
            (Container::Zip, _) => vec![Codec::Zip],
            _ => Vec::new(),
        }
    }

    /// The second step. An image that `source` lacks is a warning, and a buffer an error.
    pub fn finish(self, source: &dyn Source) -> Result<Scene, Error> {
        let budget = Budget::new(&self.loader.limits);
        self.finish_named(source, "", &budget)
    }

    pub(crate) fn finish_named(self, source: &dyn Source, name: &str, budget: &Budget) -> Result<Scene, Error> {
        let context = Context::new(&self.loader, budget, source, name);
        let build = |mut data: maquette_scene::SceneData| {
            if self.loader.decode_images {
                images::decode_used(&mut data, &context)?;
            }
            data.build()
        };
        let scene = match (self.container, self.document) {
            (_, Some(document)) => document.finish(&context, build)?,
            #[cfg(feature = "fbx")]
            (Container::Fbx, _) => build(crate::fbx::read(&self.bytes, &context)?)?,
            #[cfg(not(feature = "fbx"))]
            (Container::Fbx, _) => return Err(Codec::Fbx.missing()),
            #[cfg(feature = "zip")]
            (Container::Zip, _) => {
                let archive = crate::archive::Archive::open(&self.bytes, &self.loader, budget)?;
                let parsed = archive.model().and_then(|bytes| self.loader.parse(bytes));
                let scene = parsed.and_then(|parsed| parsed.finish_named(&archive, archive.model_name(), budget));
                return scene.map_err(|error| archive.name_in(error));
            }
            #[cfg(not(feature = "zip"))]
            (Container::Zip, _) => return Err(Codec::Zip.missing()),
            _ => build(crate::cooked::read(&self.bytes, &context)?)?,
        };
        context.limits.allow_placements(&scene)?;
        Ok(scene)
    }
}
