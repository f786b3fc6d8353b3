//! Hands memory to NumPy without copying it, through the array interface.

use std::any::Any;

use maquette::Blob;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

/// A type of number that NumPy has too.
pub trait Number: Copy + Send + Sync + 'static {
    /// NumPy's name for it.
    const TYPE: &'static str;
}

macro_rules! numbers {
    ($($number:ty: $name:literal),*) => {$(
        impl Number for $number {
            const TYPE: &'static str = $name;
        }
    )*};
}

numbers!(u8: "u1", i8: "i1", u16: "u2", i16: "i2", u32: "u4", f32: "f4", f64: "f8");

/// Memory with a type and a shape. It becomes a NumPy array when it is passed to Python.
pub struct Array(Memory);

/// The base object of an array, which keeps its memory alive.
#[pyclass(frozen, module = "maquette._native")]
struct Memory {
    _owner: Box<dyn Any + Send + Sync>,
    address: usize,
    is_read_only: bool,
    number: &'static str,
    shape: Vec<usize>,
    /// In bytes, or `None` for packed rows.
    strides: Option<Vec<usize>>,
}

#[pymethods]
impl Memory {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("typestr", format!("<{}", self.number))?;
        interface.set_item("data", (self.address, self.is_read_only))?;
        interface.set_item("shape", PyTuple::new(py, &self.shape)?)?;
        interface.set_item("strides", self.strides.as_ref().map(|strides| PyTuple::new(py, strides)).transpose()?)?;
        Ok(interface)
    }
}

impl Array {
    /// A writable array that owns `values`. Its first axis is as long as fits, and `item` is the shape of the others.
    pub fn new<T: Number>(values: Vec<T>, item: &[usize]) -> Self {
        let count = values.len().checked_div(item.iter().product()).unwrap_or(0);
        Self::shaped(values, [&[count], item].concat())
    }

    /// A writable array that owns `values`, which must be as many as `shape` holds.
    pub fn shaped<T: Number>(mut values: Vec<T>, shape: Vec<usize>) -> Self {
        assert_eq!(values.len(), shape.iter().product::<usize>(), "an array's shape fits its values");
        let address = values.as_mut_ptr().expose_provenance();
        Self(Memory { _owner: Box::new(values), address, is_read_only: false, number: T::TYPE, shape, strides: None })
    }

    /// An array with a row for each of `vectors`.
    pub fn rows<T: Number, const N: usize>(vectors: Vec<[T; N]>) -> Self {
        Self::new(vectors.into_flattened(), &[N])
    }

    /// A read-only view of `bytes`, which must hold every element that `shape` and `strides` reach.
    pub fn view<T: Number>(bytes: &Blob, shape: Vec<usize>, strides: Vec<usize>) -> Self {
        let last: usize = shape.iter().zip(&strides).map(|(count, stride)| count.saturating_sub(1) * stride).sum();
        assert!(shape.contains(&0) || last + size_of::<T>() <= bytes.len(), "a view lies inside its bytes");
        Self(Memory {
            _owner: Box::new(bytes.clone()),
            address: bytes.as_ptr().expose_provenance(),
            is_read_only: true,
            number: T::TYPE,
            shape,
            strides: Some(strides),
        })
    }
}

impl<'py> IntoPyObject<'py> for Array {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        py.import("numpy")?.call_method1("asarray", (self.0,))
    }
}
