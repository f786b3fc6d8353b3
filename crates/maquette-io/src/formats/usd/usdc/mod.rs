//! The binary format, USDC, which OpenUSD calls a crate file. It is read from version 0.4.0 on, and written as 0.8.0.
//!
//! A file has a header, then the data of its values, then tables of tokens, strings, fields, field sets, paths and specs.

mod compression;
mod cursor;
mod rep;
mod specs;
mod tables;
mod values;
mod write;

use maquette_scene::{Blob, Error};
pub(super) use write::write;

use super::layer::Layer;
use crate::context::Context;

pub(super) fn parse(file: &Blob, context: &Context) -> Result<Layer, Error> {
    let layer = tables::Tables::read(file, context).and_then(|tables| specs::assemble(file, &tables, context));
    layer.map_err(|fault| fault.in_binary(file))
}
