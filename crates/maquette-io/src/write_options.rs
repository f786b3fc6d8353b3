//! The options for writing models. `writer.rs` has the methods that write.

use maquette_scene::{Id, Node};

use crate::Limits;
use crate::codecs::decoders::Decoders;
use crate::codecs::linked::LinkedDecoders;

/// How models are written. The same scene always gives the same bytes.
///
/// Every method returns what had to be changed or left out. Written glTF is valid, whatever was loaded.
///
/// ```no_run
/// # use maquette_io::{load, Writer};
/// let findings = Writer::new().max_texture_size(1024).save(&load("lamp.fbx")?, "lamp.glb")?;
/// # Ok::<(), maquette_scene::Error>(())
/// ```
#[derive(Clone)]
pub struct Writer {
    pub(crate) quantize: bool,
    pub(crate) meshopt: bool,
    pub(crate) normal_bits: Option<u32>,
    pub(crate) draco: bool,
    pub(crate) compact: bool,
    /// Keeps dual-quaternion skinning in a glTF as a custom attribute, for a file that only maquette will read.
    pub(crate) keeps_dual_quaternions: bool,
    /// Each node that has coarser levels, with the nodes of those.
    pub(crate) lods: Vec<(Id<Node>, Vec<Id<Node>>)>,
    pub(crate) compress_textures: bool,
    pub(crate) max_texture_size: Option<u32>,
    pub(crate) limits: Limits,
    pub(crate) decoders: &'static dyn Decoders,
}

impl std::fmt::Debug for Writer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Writer")
            .field("quantize", &self.quantize)
            .field("meshopt", &self.meshopt)
            .field("normal_bits", &self.normal_bits)
            .field("draco", &self.draco)
            .field("compact", &self.compact)
            .field("compress_textures", &self.compress_textures)
            .field("max_texture_size", &self.max_texture_size)
            .field("limits", &self.limits)
            .finish()
    }
}

impl Default for Writer {
    fn default() -> Self {
        Self::with_decoders(&LinkedDecoders)
    }
}

impl Writer {
    pub(crate) fn with_decoders(decoders: &'static dyn Decoders) -> Self {
        let (quantize, meshopt, normal_bits, draco, compact, lods, compress_textures, max_texture_size, limits) =
            Default::default();
        Self {
            quantize,
            meshopt,
            normal_bits,
            draco,
            compact,
            keeps_dual_quaternions: false,
            lods,
            compress_textures,
            max_texture_size,
            limits,
            decoders,
        }
    }

    /// Keeps vertices and images as they are.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stores vertices in 8 and 16 bits, as `KHR_mesh_quantization` allows, except where too much precision would be
    /// lost.
    #[must_use]
    pub fn quantize(mut self, quantize: bool) -> Self {
        self.quantize = quantize;
        self
    }

    /// Compresses glTF's buffers with `EXT_meshopt_compression`, which loses nothing. Needs the `meshopt` feature.
    #[must_use]
    pub fn meshopt(mut self, compress: bool) -> Self {
        self.meshopt = compress;
        self
    }

    /// With meshopt or Draco, keeps this many bits of each normal's two angles, from 4 to 16, and 8 bits of skin weights
    /// and colours. It also turns on meshopt's filters.
    #[must_use]
    pub fn normal_bits(mut self, bits: u32) -> Self {
        self.normal_bits = Some(bits.clamp(4, 16));
        self
    }

    /// Compresses glTF's triangles with `KHR_draco_mesh_compression`. Positions and texture coordinates that `Scene::reduce`
    /// has rounded stay exact, and others keep 20 bits. Needs the `draco-encoder` feature.
    #[must_use]
    pub fn draco(mut self, compress: bool) -> Self {
        self.draco = compress;
        self
    }

    /// Leaves out of glTF's JSON the defaults, the names of accessors, images and textures, and digits that are only noise.
    #[must_use]
    pub fn compact(mut self, compact: bool) -> Self {
        self.compact = compact;
        self
    }

    /// Writes `MSFT_lod` on each first node, with the nodes that stand in for it from further away.
    #[doc(hidden)]
    #[must_use]
    pub fn lods(mut self, lods: Vec<(Id<Node>, Vec<Id<Node>>)>) -> Self {
        self.lods = lods;
        self
    }

    /// Stores a cooked file's normal maps as BC5 and its other textures as BC7, in a quarter of the space, at a small loss.
    /// Needs the `bc-encoder` feature.
    #[must_use]
    pub fn compress_textures(mut self, compress: bool) -> Self {
        self.compress_textures = compress;
        self
    }

    /// Halves each image until neither side is longer than `pixels`.
    #[must_use]
    pub fn max_texture_size(mut self, pixels: u32) -> Self {
        self.max_texture_size = Some(pixels.max(1));
        self
    }

    /// Sets the limits for images that must be decoded before they are written.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }
}
