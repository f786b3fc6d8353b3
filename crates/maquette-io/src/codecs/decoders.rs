//! The trait through which readers and writers reach the decoders of images and of compressed geometry.

use maquette_scene::{Attribute, Blob, Error, Format, PixelFormat, Pixels, Stream, Vertices};

use crate::limits::{Budget, Limits};

/// Returns the block-compressed format that the GPU reads, if any.
pub type BlockFormat = dyn Fn() -> Option<PixelFormat> + Send + Sync;

/// Decodes images and compressed geometry. A program links only the decoders that its implementation calls, which
/// lets the browser viewer keep each in a WebAssembly module of its own.
pub trait Decoders: Sync + std::panic::RefUnwindSafe {
    /// An image file as RGBA8, or a Basis image in the format that `block_format` returns.
    fn image(
        &self,
        bytes: &[u8],
        limits: &Limits,
        budget: &Budget,
        block_format: Option<&BlockFormat>,
    ) -> Result<Pixels, Error>;

    /// The bytes of a buffer view, from its meshopt data `source`.
    fn meshopt(&self, view: &MeshoptView, source: &[u8], budget: &Budget) -> Result<Blob, Error>;

    /// The `attributes` and the indices of a primitive, from its Draco data `source`.
    fn draco(&self, source: &[u8], attributes: &[DracoAttribute], budget: &Budget) -> Result<DracoMesh, Error>;
}

/// Where a buffer view's meshopt data is, and how to decode it. The fields are those of `EXT_meshopt_compression`.
#[derive(Debug, Default)]
#[allow(missing_docs)]
#[cfg_attr(not(feature = "meshopt"), allow(dead_code, reason = "only the decoder reads all of it"))]
pub struct MeshoptView {
    pub buffer: usize,
    pub offset: usize,
    pub len: usize,
    pub stride: usize,
    pub count: usize,
    pub mode: String,
    pub filter: String,
}

/// An attribute, Draco's ID for it, and the format that its accessor states.
pub type DracoAttribute = (Attribute, usize, Format);

/// The contents of a primitive's Draco data.
#[derive(Clone, Debug)]
pub struct DracoMesh {
    /// The attributes that were asked for.
    pub vertices: Vertices,
    /// A triangle list, or `None` for a point cloud.
    pub indices: Option<Stream>,
}
