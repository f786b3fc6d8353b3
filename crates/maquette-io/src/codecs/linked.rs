//! The geometry decoders that this build's features link.

use maquette_scene::{Blob, Error};

use super::geometry::{DracoAttribute, DracoMesh, GeometryDecoders, MeshoptView};
use crate::limits::Budget;

/// The geometry decoders that are linked into this program.
#[derive(Debug)]
pub struct LinkedDecoders;

#[allow(unused_variables, reason = "a build may lack either decoder")]
impl GeometryDecoders for LinkedDecoders {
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
