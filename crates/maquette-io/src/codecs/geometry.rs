//! The trait through which the glTF reader reaches the decoders of compressed geometry.

use maquette_scene::{Attribute, Blob, Error, Format, Stream, Vertices};

use crate::limits::Budget;

/// Decodes compressed geometry. The browser viewer implements it with WebAssembly modules that it fetches on demand.
pub trait GeometryDecoders: Sync {
    /// The bytes of a buffer view, from its meshopt data `source`.
    fn meshopt(&self, view: &MeshoptView, source: &[u8], budget: &Budget) -> Result<Blob, Error>;

    /// The `attributes` and the indices of a primitive, from its Draco data `source`.
    fn draco(&self, source: &[u8], attributes: &[DracoAttribute], budget: &Budget) -> Result<DracoMesh, Error>;
}

/// Where a buffer view's meshopt data is, and how to decode it. The fields are those of `EXT_meshopt_compression`.
#[derive(Debug, Default)]
#[allow(missing_docs)]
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
