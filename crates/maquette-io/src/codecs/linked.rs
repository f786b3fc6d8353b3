//! The decoders that this build's features link.

use maquette_scene::{Blob, Error, Pixels};

use super::decoders::{BlockFormat, Decoders, DracoAttribute, DracoMesh, MeshoptView};
use crate::limits::{Budget, Limits};

/// The decoders that are linked into this program.
#[derive(Debug)]
pub struct LinkedDecoders;

#[allow(unused_variables, reason = "a build may lack either decoder")]
impl Decoders for LinkedDecoders {
    fn image(
        &self,
        bytes: &[u8],
        limits: &Limits,
        budget: &Budget,
        block_format: Option<&BlockFormat>,
    ) -> Result<Pixels, Error> {
        super::images::decode(bytes, limits, budget, block_format)
    }

    fn meshopt(&self, view: &MeshoptView, source: &[u8], budget: &Budget) -> Result<Blob, Error> {
        #[cfg(feature = "meshopt")]
        return super::meshopt::decode(view, source, budget);
        #[cfg(not(feature = "meshopt"))]
        Err(super::Codec::Meshopt.missing())
    }

    fn draco(&self, source: &[u8], attributes: &[DracoAttribute], budget: &Budget) -> Result<DracoMesh, Error> {
        #[cfg(feature = "draco")]
        return super::draco::decode(source, attributes, budget);
        #[cfg(not(feature = "draco"))]
        Err(super::Codec::Draco.missing())
    }
}
