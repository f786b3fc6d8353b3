//! The values of fields. Arrays of numbers stay in the file's bytes where its format allows.

use std::borrow::Cow;
use std::rc::Rc;

use glam::DMat4;
use maquette_scene::Blob;

use super::list_op::ListOp;
use super::path::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    U8,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

impl Scalar {
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 => 1,
            Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Appends `number` in little-endian order, as the nearest value of this type.
    #[inline]
    pub fn push(self, number: f64, bytes: &mut Vec<u8>) {
        match self {
            Self::Bool => bytes.push(u8::from(number != 0.0)),
            Self::U8 => bytes.push(number as u8),
            Self::I32 => bytes.extend((number as i32).to_le_bytes()),
            Self::U32 => bytes.extend((number as u32).to_le_bytes()),
            Self::I64 => bytes.extend((number as i64).to_le_bytes()),
            Self::U64 => bytes.extend((number as u64).to_le_bytes()),
            Self::F16 => bytes.extend(half::f16::from_f64(number).to_le_bytes()),
            Self::F32 => bytes.extend((number as f32).to_le_bytes()),
            Self::F64 => bytes.extend(number.to_le_bytes()),
        }
    }
}

/// How the scalars of one element are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A single number has a width of one.
    Vector(u8),
    /// The imaginary part first, and then the real part.
    Quaternion,
    /// A square matrix with this many rows. USD's rows are glam's columns.
    Matrix(u8),
}

impl Shape {
    pub fn width(self) -> usize {
        match self {
            Self::Vector(width) => width.into(),
            Self::Quaternion => 4,
            Self::Matrix(side) => usize::from(side * side),
        }
    }
}

/// One element or an array of them, in little-endian bytes that need not be aligned.
#[derive(Clone, Debug)]
pub struct Numbers {
    pub scalar: Scalar,
    pub shape: Shape,
    pub is_array: bool,
    pub bytes: Blob,
}

impl Numbers {
    pub fn new(scalar: Scalar, shape: Shape, is_array: bool, numbers: impl IntoIterator<Item = f64>) -> Self {
        let mut bytes = Vec::new();
        numbers.into_iter().for_each(|number| scalar.push(number, &mut bytes));
        Self { scalar, shape, is_array, bytes: bytes.into() }
    }

    pub fn width(&self) -> usize {
        self.shape.width()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.bytes.len() / (self.scalar.size() * self.width())
    }

    /// The scalar at `index`, counted through all elements.
    #[inline]
    pub fn at(&self, index: usize) -> Option<f64> {
        let bytes = self.bytes.get(index.checked_mul(self.scalar.size())?..)?;
        Some(match self.scalar {
            Scalar::Bool | Scalar::U8 => (*bytes.first()?).into(),
            Scalar::I32 => i32::from_le_bytes(*bytes.first_chunk()?).into(),
            Scalar::U32 => u32::from_le_bytes(*bytes.first_chunk()?).into(),
            Scalar::I64 => i64::from_le_bytes(*bytes.first_chunk()?) as f64,
            Scalar::U64 => u64::from_le_bytes(*bytes.first_chunk()?) as f64,
            Scalar::F16 => half::f16::from_le_bytes(*bytes.first_chunk()?).to_f64(),
            Scalar::F32 => f32::from_le_bytes(*bytes.first_chunk()?).into(),
            Scalar::F64 => f64::from_le_bytes(*bytes.first_chunk()?),
        })
    }

    pub fn doubles(&self) -> impl Iterator<Item = f64> {
        (0..self.len() * self.width()).filter_map(|index| self.at(index))
    }

    /// The first `N` scalars of an element, if it has so many.
    #[inline]
    pub fn element<const N: usize>(&self, index: usize) -> Option<[f64; N]> {
        let first = Some(index.checked_mul(self.width())?).filter(|_| N <= self.width())?;
        let mut element = [0.0; N];
        for (lane, number) in element.iter_mut().enumerate() {
            *number = self.at(first + lane)?;
        }
        Some(element)
    }

    pub fn matrix(&self, index: usize) -> Option<DMat4> {
        self.element(index).map(|numbers| DMat4::from_cols_array(&numbers))
    }

    /// Every scalar as a float.
    pub fn floats(&self) -> Cow<'_, [f32]> {
        self.cast(self.scalar == Scalar::F32, |number| number as f32)
    }

    /// Every scalar as an index. A negative one becomes too large for any list.
    pub fn indices(&self) -> Cow<'_, [u32]> {
        self.cast(self.scalar == Scalar::I32, |number| if number >= 0.0 { number as u32 } else { u32::MAX })
    }

    fn cast<T: bytemuck::Pod>(&self, is_stored: bool, convert: impl Fn(f64) -> T) -> Cow<'_, [T]> {
        match bytemuck::try_cast_slice(&self.bytes) {
            _ if !is_stored => self.doubles().map(convert).collect(),
            Ok(aligned) => Cow::Borrowed(aligned),
            Err(_) => Cow::Owned(bytemuck::pod_collect_to_vec(&self.bytes)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    String,
    Token,
    Asset,
}

/// How a prim spec is introduced. The order is that of the binary format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specifier {
    Def,
    Over,
    Class,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// `None`, which hides the values of weaker layers.
    Blocked,
    /// A value of a type that is not read, such as a dictionary.
    Other,
    Numbers(Numbers),
    Text(TextKind, Name),
    Texts(Rc<[Name]>),
    /// Values by time code, in ascending order.
    Samples(Rc<[(f64, Value)]>),
    List(Rc<ListOp>),
    /// The chosen variant of each variant set.
    Selections(Rc<std::collections::BTreeMap<Name, Name>>),
    Specifier(Specifier),
}

impl Value {
    /// Sorts `samples`. Of those with equal times the last is kept, and none whose time is not finite.
    pub fn from_samples(mut samples: Vec<(f64, Self)>) -> Self {
        samples.retain(|(time, _)| time.is_finite());
        samples.reverse();
        samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        samples.dedup_by_key(|sample| sample.0);
        Self::Samples(samples.into())
    }

    pub fn from_number(scalar: Scalar, number: f64) -> Self {
        Self::Numbers(Numbers::new(scalar, Shape::Vector(1), false, [number]))
    }

    pub fn numbers(&self) -> Option<&Numbers> {
        if let Self::Numbers(numbers) = self { Some(numbers) } else { None }
    }

    pub fn number(&self) -> Option<f64> {
        self.numbers()?.at(0)
    }

    pub fn text(&self) -> Option<&Name> {
        if let Self::Text(_, text) = self { Some(text) } else { None }
    }

    pub fn texts(&self) -> Option<&Rc<[Name]>> {
        if let Self::Texts(texts) = self { Some(texts) } else { None }
    }
}
