//! Makes the library's options of keyword arguments, which Python has already spelt as words.

use std::ffi::OsString;

use maquette::{CheckOptions, ConvertOptions, GpuOptions, LoadOptions, NamedOptions, RenderOptions, SpriteOptions};
use pyo3::prelude::*;

use crate::errors::{invalid, raise};

/// The name and the words of each option that was given.
pub type Words = Vec<(String, Vec<OsString>)>;

pub fn parse<T: NamedOptions + Default>(given: &Words) -> PyResult<T> {
    let mut options = T::default();
    given.iter().try_for_each(|(name, words)| options.set(name, words)).map_err(raise)?;
    Ok(options)
}

/// The names of the options of one kind of job.
#[pyfunction]
pub fn option_names(kind: &str) -> PyResult<Vec<String>> {
    match kind {
        "load" => Ok(LoadOptions::default().names()),
        "check" => Ok(CheckOptions::default().names()),
        "convert" => Ok(ConvertOptions::default().names()),
        "render" => Ok(RenderOptions::default().names()),
        "sprites" => Ok(SpriteOptions::default().names()),
        "gpu" => Ok(GpuOptions::default().names()),
        _ => Err(raise(invalid(format!("there are no options of the kind {kind}")))),
    }
}

/// Fails as a render job with these options would, whatever its model.
#[pyfunction]
pub fn validate_render_options(options: Words) -> PyResult<()> {
    parse::<RenderOptions>(&options)?.validate().map_err(raise)
}
