//! A model's stored numbers, as arrays.

use maquette::Component;
use pyo3::prelude::*;

use crate::arrays::{Array, Number};
use crate::work;

#[pyclass(frozen, module = "maquette._native")]
pub struct Stream(pub maquette::Stream);

impl Stream {
    fn view<T: Number>(&self) -> Array {
        let shape = vec![self.0.len(), self.0.format().width.into()];
        Array::view::<T>(self.0.bytes(), shape, vec![self.0.stride(), size_of::<T>()])
    }
}

#[pymethods]
impl Stream {
    /// A view of the numbers as the file has them.
    fn stored(&self) -> Array {
        match self.0.format().component {
            Component::I8 => self.view::<i8>(),
            Component::U8 => self.view::<u8>(),
            Component::I16 => self.view::<i16>(),
            Component::U16 => self.view::<u16>(),
            Component::U32 => self.view::<u32>(),
            _ => self.view::<f32>(),
        }
    }

    /// A view if the numbers are stored as floats, and otherwise a converted copy.
    fn floats(&self, py: Python) -> PyResult<Array> {
        let format = self.0.format();
        if format.component == Component::F32 {
            return Ok(self.view::<f32>());
        }
        work::briefly(py, || Ok(Array::new(self.0.flat_floats().into_owned(), &[format.width.into()])))
    }
}
