//! Turns the library's errors and panics into `maquette.Error`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use maquette::{Error, Id, codes};
use pyo3::prelude::*;

pub fn raise(error: Error) -> PyErr {
    Python::attach(|py| {
        let fields = (error.to_string(), error.code(), error.file(), error.place(), error.message());
        let made = py.import("maquette._error").and_then(|module| module.getattr("Error")?.call1(fields));
        made.map_or_else(|failure| failure, PyErr::from_value)
    })
}

/// The error for an argument that is out of range.
pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(message).with_code(codes::INVALID_OPTIONS)
}

/// The id of item `index` of `table`, whose items are called `kind`.
pub fn id_in<T>(table: &[T], kind: &str, index: usize) -> PyResult<Id<T>> {
    let missing = || raise(invalid(format!("there is no {kind} {index}; the model has {}", table.len())));
    (index < table.len()).then(|| Id::new(index)).ok_or_else(missing)
}

/// Runs `job`, and makes an error of a panic in it.
pub fn catching<T>(job: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::new(format!("maquette failed: {}", cause.unwrap_or("a panic"))).with_code(codes::CRASHED))
    })
}
