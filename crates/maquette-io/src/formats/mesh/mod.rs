//! What the readers and writers of polygon formats share: OBJ, STL, PLY and USD.

pub(crate) mod creases;
pub(crate) mod maps;
pub(crate) mod polygon;
pub(crate) mod posed;
pub(crate) mod text;
pub(crate) mod vertices;
pub(crate) mod weld;
