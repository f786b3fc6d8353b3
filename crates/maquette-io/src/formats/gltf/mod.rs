//! glTF 2.0 and GLB.

pub(crate) mod codes;
pub(crate) mod container;
pub(crate) mod pointer;
pub(crate) mod quantize;
pub(crate) mod read;
pub(crate) mod repair;
pub(crate) mod uri;
pub(crate) mod validate;
pub(crate) mod write;
