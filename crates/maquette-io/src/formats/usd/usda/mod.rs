//! The text format, USDA.

mod lexer;
mod specs;
mod values;

use maquette_scene::Error;

use super::layer::Layer;
use crate::context::Context;
use crate::formats::mesh::text::without_mark;

pub(super) fn parse(file: &[u8], context: &Context) -> Result<Layer, Error> {
    specs::parse(lexer::Lexer::new(without_mark(file), context)).map_err(|fault| fault.in_text(file))
}
