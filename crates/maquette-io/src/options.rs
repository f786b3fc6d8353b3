//! How models are to be read.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use maquette_scene::PixelFormat;

use crate::Limits;
use crate::codecs::decoders::BlockFormat;
use crate::source::folder::Access;
use crate::source::inputs::InputLog;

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
    /// Leaves to the caller those that the reader itself does not need.
    pub(crate) defers_images: bool,
    pub(crate) archive_entry: Option<String>,
    pub(crate) limits: Limits,
    pub(crate) block_format: Option<Arc<BlockFormat>>,
    pub(crate) access: Access,
    pub(crate) input_log: Option<InputLog>,
}

impl Default for Loader {
    fn default() -> Self {
        Self {
            root: None,
            texture_folders: Vec::new(),
            decode_images: true,
            defers_images: false,
            archive_entry: None,
            limits: Limits::default(),
            block_format: None,
            access: Access::Read,
            input_log: None,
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
    /// Reads only from the model's own folder and below, never through a hidden name, and decodes images.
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

    /// Maps files into memory in place of reading them, so that nothing is copied or read until it is used.
    ///
    /// # Safety
    /// No file that this loader reads may be changed or cut short while any of the scene's data lives.
    #[must_use]
    pub unsafe fn map_files(mut self) -> Self {
        self.access = Access::Map;
        self
    }

    /// Records in `log` each file that is read from disk or looked for there.
    #[must_use]
    pub fn log_inputs(mut self, log: &InputLog) -> Self {
        self.input_log = Some(log.clone());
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
}
