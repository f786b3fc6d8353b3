//! Typed, strided views of a [`Blob`].

use std::borrow::Cow;
use std::fmt;

use crate::{Blob, Error};

/// The type of one stored number. All are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the Rust type of its name")]
pub enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    /// Its size in bytes.
    pub const fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }
}

/// How one element of a stream is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Format {
    /// The type of each number.
    pub component: Component,
    /// Numbers in an element: 1 to 4, or 16 for a matrix.
    pub width: u8,
    /// Whether integers stand for fractions of their largest value.
    pub normalized: bool,
}

impl Format {
    /// `width` numbers that mean what they say.
    pub const fn new(component: Component, width: u8) -> Self {
        Self { component, width, normalized: false }
    }

    /// `width` integers that stand for 0 to 1, or for -1 to 1 if they are signed.
    pub const fn normalized(component: Component, width: u8) -> Self {
        Self { component, width, normalized: !matches!(component, Component::F32) }
    }

    /// `width` 32-bit floats.
    pub const fn float(width: u8) -> Self {
        Self::new(Component::F32, width)
    }

    /// An element's size in bytes.
    pub const fn size(self) -> usize {
        self.component.size() * self.width as usize
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match (self.component, self.normalized) {
            (Component::F32, _) => "float",
            (Component::I8 | Component::I16, true) => "snorm",
            (Component::I8 | Component::I16, false) => "sint",
            (_, true) => "unorm",
            (_, false) => "uint",
        };
        write!(f, "{kind}{}", self.component.size() * 8)?;
        if self.width > 1 { write!(f, "x{}", self.width) } else { Ok(()) }
    }
}

/// `count` elements of one format, `stride` bytes apart. Nothing need be aligned.
///
/// A stride of zero repeats one element, which is how an accessor without data takes no memory.
#[derive(Clone, Debug)]
pub struct Stream {
    bytes: Blob,
    stride: u32,
    count: u32,
    format: Format,
}

/// Runs `$body` with `$decode` turning the bytes of one component into a float, so that loops hold no `match`.
macro_rules! with_decoder {
    ($format:expr, $decode:ident, $size:ident, $body:expr) => {
        match ($format.component, $format.normalized) {
            (Component::F32, _) => with_decoder!(@ f32, |v| v, $decode, $size, $body),
            (Component::I8, false) => with_decoder!(@ i8, f32::from, $decode, $size, $body),
            (Component::U8, false) => with_decoder!(@ u8, f32::from, $decode, $size, $body),
            (Component::I16, false) => with_decoder!(@ i16, f32::from, $decode, $size, $body),
            (Component::U16, false) => with_decoder!(@ u16, f32::from, $decode, $size, $body),
            (Component::U32, false) => with_decoder!(@ u32, |v| v as f32, $decode, $size, $body),
            (Component::I8, true) => with_decoder!(@ i8, |v| (f32::from(v) / 127.0).max(-1.0), $decode, $size, $body),
            (Component::U8, true) => with_decoder!(@ u8, |v| f32::from(v) / 255.0, $decode, $size, $body),
            (Component::I16, true) => {
                with_decoder!(@ i16, |v| (f32::from(v) / 32767.0).max(-1.0), $decode, $size, $body)
            }
            (Component::U16, true) => with_decoder!(@ u16, |v| f32::from(v) / 65535.0, $decode, $size, $body),
            (Component::U32, true) => with_decoder!(@ u32, |v| v as f32 / u32::MAX as f32, $decode, $size, $body),
        }
    };
    (@ $stored:ty, $convert:expr, $decode:ident, $size:ident, $body:expr) => {{
        let convert: fn($stored) -> f32 = $convert;
        let $size = size_of::<$stored>();
        let $decode = |bytes: &[u8]| convert(bytemuck::pod_read_unaligned::<$stored>(bytes));
        $body
    }};
}

impl Stream {
    /// A view of `bytes` whose first element starts at `offset`. The last element need not be padded to the stride.
    pub fn new(bytes: &Blob, offset: usize, stride: usize, count: usize, format: Format) -> Result<Self, Error> {
        if !(1..=16).contains(&format.width) {
            return Err(Error::new(format!("an element has {} numbers; expected 1 to 16", format.width)));
        }
        if stride != 0 && stride < format.size() {
            return Err(Error::new(format!("a stride of {stride} bytes is less than one {format} element")));
        }
        let (Ok(short_stride), Ok(short_count)) = (u32::try_from(stride), u32::try_from(count)) else {
            return Err(Error::new(format!("{count} elements, {stride} bytes apart, do not fit 32-bit numbers")));
        };
        let span = if count == 0 { 0 } else { stride as u128 * (count as u128 - 1) + format.size() as u128 };
        let end = offset as u128 + span;
        match usize::try_from(end).ok().and_then(|end| bytes.slice(offset..end)) {
            Some(bytes) => Ok(Self { bytes, stride: short_stride, count: short_count, format }),
            None => Err(Error::new(format!(
                "{count} {format} elements from offset {offset}, {stride} bytes apart, need {end} bytes, but there are {}",
                bytes.len()
            ))),
        }
    }

    /// All the whole elements in `bytes`, tightly packed.
    ///
    /// # Panics
    /// If `format` is not 1 to 16 numbers wide, or there are more than `u32::MAX` elements.
    pub fn packed(bytes: Blob, format: Format) -> Self {
        let count = bytes.len() / format.size().max(1);
        Self::new(&bytes, 0, format.size(), count, format).expect("a packed stream lies inside its bytes")
    }

    /// Takes vectors of floats without copying them.
    pub fn from_floats<const N: usize>(values: Vec<[f32; N]>) -> Self {
        Self::packed(Blob::from_values(values.into_flattened()), Format::float(N as u8))
    }

    /// Takes single floats without copying them.
    pub fn from_scalars(values: Vec<f32>) -> Self {
        Self::packed(Blob::from_values(values), Format::float(1))
    }

    /// Takes indices, and stores them in 16 bits if all are below 65535, which GPUs read as a restart.
    pub fn from_indices(indices: Vec<u32>) -> Self {
        if indices.iter().fold(0, |largest, &index| index.max(largest)) < u32::from(u16::MAX) {
            let short: Vec<u16> = indices.iter().map(|&index| index as u16).collect();
            Self::packed(Blob::from_values(short), Format::new(Component::U16, 1))
        } else {
            Self::packed(Blob::from_values(indices), Format::new(Component::U32, 1))
        }
    }

    /// `count` elements that are all zero, in next to no memory.
    pub fn zeros(count: u32, format: Format) -> Self {
        static ZEROS: [u8; 1020] = [0; 1020];
        Self { bytes: Blob::new(&ZEROS[..if count == 0 { 0 } else { format.size() }]), stride: 0, count, format }
    }

    /// The bytes from the start of the first element to the end of the last.
    pub fn bytes(&self) -> &Blob {
        &self.bytes
    }

    /// Bytes from one element to the next.
    pub fn stride(&self) -> usize {
        self.stride as usize
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.count as usize
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// How each element is stored.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Whether elements follow each other with no gap.
    pub fn is_packed(&self) -> bool {
        self.stride() == self.format.size()
    }

    /// `count` elements from `first` on, or `None` if there are not so many.
    pub fn slice(&self, first: usize, count: usize) -> Option<Self> {
        (first.checked_add(count)? <= self.len()).then_some(())?;
        let offset = if count == 0 { 0 } else { first * self.stride() };
        Self::new(&self.bytes, offset, self.stride(), count, self.format).ok()
    }

    /// A key that is equal for two streams exactly when they are the same view of the same memory.
    pub fn identity(&self) -> (usize, usize, u32, u32, Format) {
        (self.bytes.allocation_id(), self.bytes.range_in_whole().start, self.stride, self.count, self.format)
    }

    /// The stored bytes of each element.
    pub fn elements(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        let (bytes, stride, size) = (&*self.bytes, self.stride(), self.format.size());
        (0..self.len()).map(move |index| &bytes[index * stride..][..size])
    }

    /// Element `index` as floats. Numbers that the format lacks are zero, and those beyond `N` are left out.
    ///
    /// # Panics
    /// If there is no such element.
    pub fn get<const N: usize>(&self, index: usize) -> [f32; N] {
        assert!(index < self.len(), "element {index} of {}", self.count);
        let element = &self.bytes[index * self.stride()..][..self.format.size()];
        let mut value = [0.0; N];
        with_decoder!(self.format, decode, size, {
            value.iter_mut().zip(element.chunks_exact(size)).for_each(|(to, from)| *to = decode(from));
        });
        value
    }

    /// Calls `visit` with every element, as [`Stream::get`] gives it, but several times faster.
    pub fn for_each<const N: usize>(&self, mut visit: impl FnMut([f32; N])) {
        if usize::from(self.format.width) < N {
            return (0..self.len()).for_each(|index| visit(self.get(index)));
        }
        with_decoder!(self.format, decode, size, {
            for element in self.elements() {
                let element = &element[..N * size];
                visit(std::array::from_fn(|lane| decode(&element[lane * size..][..size])));
            }
        });
    }

    /// Every element as floats, borrowed if they are stored so.
    pub fn floats<const N: usize>(&self) -> Cow<'_, [[f32; N]]> {
        if N > 0
            && self.format == Format::float(N as u8)
            && self.is_packed()
            && let Ok(flat) = bytemuck::try_cast_slice::<u8, f32>(&self.bytes)
        {
            return Cow::Borrowed(flat.as_chunks().0);
        }
        let mut values = Vec::with_capacity(self.len());
        self.for_each(|value| values.push(value));
        Cow::Owned(values)
    }

    /// Every number of every element as a float, borrowed if they are stored so.
    pub fn flat_floats(&self) -> Cow<'_, [f32]> {
        if self.format.component == Component::F32
            && self.is_packed()
            && let Ok(flat) = bytemuck::try_cast_slice(&self.bytes)
        {
            return Cow::Borrowed(flat);
        }
        let mut values = Vec::with_capacity(self.len() * usize::from(self.format.width));
        with_decoder!(self.format, decode, size, {
            self.elements().for_each(|element| values.extend(element.chunks_exact(size).map(decode)));
        });
        Cow::Owned(values)
    }

    /// Every number of every element as an unsigned integer, for indices and joints. Borrowed if they are stored so.
    pub fn integers(&self) -> Cow<'_, [u32]> {
        if self.format.component == Component::U32
            && self.is_packed()
            && let Ok(flat) = bytemuck::try_cast_slice(&self.bytes)
        {
            return Cow::Borrowed(flat);
        }
        let mut values = Vec::with_capacity(self.len() * usize::from(self.format.width));
        let mut append = |run: &[u8]| match self.format.component {
            Component::I8 | Component::U8 => values.extend(run.iter().map(|&v| u32::from(v))),
            Component::I16 | Component::U16 => {
                values.extend(run.as_chunks().0.iter().map(|&v| u32::from(u16::from_le_bytes(v))));
            }
            Component::U32 => values.extend(run.as_chunks().0.iter().map(|&v| u32::from_le_bytes(v))),
            Component::F32 => values.extend(run.as_chunks().0.iter().map(|&v| f32::from_le_bytes(v) as u32)),
        };
        if self.is_packed() {
            append(&self.bytes)
        } else {
            self.elements().for_each(append)
        }
        Cow::Owned(values)
    }
}
