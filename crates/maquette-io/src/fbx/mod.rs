//! Reads FBX.

use maquette_scene::{Blob, Error, SceneData};

use crate::context::Context;

pub(crate) fn read(_bytes: &Blob, _context: &Context) -> Result<SceneData, Error> {
    Err(Error::new("reading FBX is not built yet"))
}
