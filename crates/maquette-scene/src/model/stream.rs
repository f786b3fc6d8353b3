//! Typed, strided views of a [`Blob`].

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::{Blob, Error};

/// The type of a stored component. All types are little-endian.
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
    /// The type of each component.
    pub component: Component,
    /// The number of components in an element: 1 to 4, or 16 for a matrix.
    pub width: u8,
    /// Whether integers are normalised to the range 0 to 1, or -1 to 1.
    pub normalized: bool,
}

impl Format {
    /// `width` components that are not normalised.
    pub const fn new(component: Component, width: u8) -> Self {
        Self { component, width, normalized: false }
    }

    /// `width` normalised integers, which represent 0 to 1, or -1 to 1 if they are signed.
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

/// `count` elements of one format, `stride` bytes apart, with no alignment requirement.
///
/// A stride of zero repeats one element, so an accessor without data takes no memory.
#[derive(Clone, Debug)]
pub struct Stream {
    bytes: Blob,
    stride: u32,
    count: u32,
    format: Format,
    /// If set, `bytes` holds only the values that are not zero.
    sparse: Option<Arc<Sparse>>,
}

/// The storage of a stream in which most elements are zero.
#[derive(Debug)]
struct Sparse {
    /// Strictly ascending.
    indices: Vec<u32>,
    values: Stream,
    /// Every element, expanded the first time that a caller needs bytes.
    dense: OnceLock<Blob>,
}

/// How many elements [`Stream::for_each`] decodes at a time.
const BATCH: usize = 64;

/// Converts the first `lanes` components of consecutive elements, and writes one row of `row_len` floats for each.
#[inline]
fn convert<T: bytemuck::Pod>(
    (bytes, stride): (&[u8], usize),
    (lanes, row_len): (usize, usize),
    out: &mut [f32],
    to_float: impl Fn(T) -> f32,
) {
    let size = size_of::<T>();
    let mut rows = |lanes: usize| {
        for (index, row) in out.chunks_exact_mut(row_len).enumerate() {
            let element = bytes[index * stride..][..lanes * size].chunks_exact(size);
            row[..lanes]
                .iter_mut()
                .zip(element)
                .for_each(|(to, from)| *to = to_float(bytemuck::pod_read_unaligned(from)));
        }
    };
    // With a constant count, the inner loop is unrolled.
    match lanes {
        3 => rows(3),
        4 => rows(4),
        _ => rows(lanes),
    }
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
            Some(bytes) => Ok(Self { bytes, stride: short_stride, count: short_count, format, sparse: None }),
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

    /// Takes indices, and stores them in 16 bits if all are below 65535, which is the 16-bit primitive restart value.
    pub fn from_indices(indices: Vec<u32>) -> Self {
        if indices.iter().fold(0, |largest, &index| index.max(largest)) < u32::from(u16::MAX) {
            let short: Vec<u16> = indices.iter().map(|&index| index as u16).collect();
            Self::packed(Blob::from_values(short), Format::new(Component::U16, 1))
        } else {
            Self::packed(Blob::from_values(indices), Format::new(Component::U32, 1))
        }
    }

    /// `count` elements that are all zero. They take no memory.
    pub fn zeros(count: u32, format: Format) -> Self {
        static ZEROS: [u8; 1020] = [0; 1020];
        Self {
            bytes: Blob::new(&ZEROS[..if count == 0 { 0 } else { format.size() }]),
            stride: 0,
            count,
            format,
            sparse: None,
        }
    }

    /// `count` elements that are zero except at `indices`, where they are `values`. The indices must be strictly
    /// ascending, and as many as the values.
    ///
    /// Reading it as floats never stores the zeros. [`Stream::bytes`], and the methods that return or share bytes, expand
    /// it once and keep the result.
    pub fn from_sparse(count: u32, indices: Vec<u32>, values: &Self) -> Result<Self, Error> {
        let is_ascending = indices.is_sorted_by(|a, b| a < b) && indices.last().is_none_or(|last| *last < count);
        if !is_ascending || indices.len() != values.len() {
            return Err(Error::new(format!("expected {} ascending indices below {count}", values.len())));
        }
        // The copy also gives the stream an identity of its own.
        let values = Self::packed(values.elements().flatten().copied().collect::<Vec<u8>>().into(), values.format);
        let stream = Self { count, ..values.clone() };
        Ok(Self { sparse: Some(Arc::new(Sparse { indices, values, dense: OnceLock::new() })), ..stream })
    }

    /// For a stream made by [`Stream::from_sparse`], the ascending indices of its stored elements, and their values.
    pub fn sparse(&self) -> Option<(&[u32], &Self)> {
        self.sparse.as_deref().map(|sparse| (&sparse.indices[..], &sparse.values))
    }

    #[cold]
    fn expand<'a>(&self, sparse: &'a Sparse) -> &'a Blob {
        sparse.dense.get_or_init(|| {
            let size = self.format.size();
            let mut bytes = vec![0; self.len() * size];
            for (&index, value) in sparse.indices.iter().zip(sparse.values.elements()) {
                bytes[index as usize * size..][..size].copy_from_slice(value);
            }
            bytes.into()
        })
    }

    /// The bytes from the start of the first element to the end of the last.
    #[inline]
    pub fn bytes(&self) -> &Blob {
        self.sparse.as_deref().map_or(&self.bytes, |sparse| self.expand(sparse))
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
        Self::new(self.bytes(), offset, self.stride(), count, self.format).ok()
    }

    /// A key that is equal for two streams exactly when they are the same view of the same memory.
    pub fn identity(&self) -> (usize, usize, u32, u32, Format) {
        (self.bytes.allocation_id(), self.bytes.range_in_whole().start, self.stride, self.count, self.format)
    }

    /// The stored bytes of each element.
    pub fn elements(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        let (bytes, stride, size) = (&**self.bytes(), self.stride(), self.format.size());
        (0..self.len()).map(move |index| &bytes[index * stride..][..size])
    }

    /// Element `index` as floats. Components that the format lacks are zero, and those beyond `N` are left out.
    ///
    /// # Panics
    /// If there is no such element.
    pub fn get<const N: usize>(&self, index: usize) -> [f32; N] {
        assert!(index < self.len(), "element {index} of {}", self.count);
        let mut value = [0.0; N];
        let stored = self.stored_floats(N).map(|bytes| &bytes[index * self.stride()..][..4 * N]);
        match stored {
            Some(stored) => bytemuck::cast_slice_mut(&mut value).copy_from_slice(stored),
            None => self.decode(index, N, &mut value),
        }
        value
    }

    /// Calls `visit` with every element, as [`Stream::get`] gives it, but several times faster.
    pub fn for_each<const N: usize>(&self, mut visit: impl FnMut([f32; N])) {
        if let Some(bytes) = self.stored_floats(N) {
            for index in 0..self.len() {
                let element = &bytes[index * self.stride()..][..4 * N];
                visit(std::array::from_fn(|lane| bytemuck::pod_read_unaligned(&element[4 * lane..][..4])));
            }
            return;
        }
        // Other formats go through one decoder that is not generic. A copy of it for every caller's closure would
        // multiply the compile time.
        let mut room = [[0.0; N]; BATCH];
        for first in (0..self.len()).step_by(BATCH) {
            let batch = &mut room[..BATCH.min(self.len() - first)];
            self.decode(first, N, batch.as_flattened_mut());
            batch.iter().for_each(|element| visit(*element));
        }
    }

    /// The bytes, if each element starts with `lanes` floats that can be read in place.
    #[inline]
    fn stored_floats(&self, lanes: usize) -> Option<&[u8]> {
        let is_float = self.format.component == Component::F32 && usize::from(self.format.width) >= lanes;
        (is_float && self.sparse.is_none()).then(|| &*self.bytes)
    }

    /// Fills `out` with one row of `row_len` floats for each element from `first` on. Components that the format lacks
    /// must be zero in `out` already.
    fn decode(&self, first: usize, row_len: usize, out: &mut [f32]) {
        if out.is_empty() {
            return;
        }
        if let Some(Sparse { indices, values, .. }) = self.sparse.as_deref() {
            out.fill(0.0);
            let start = indices.partition_point(|&index| (index as usize) < first);
            for (value, &index) in (start..).zip(&indices[start..]) {
                let Some(row) = out.chunks_exact_mut(row_len).nth(index as usize - first) else { break };
                values.decode(value, row_len, row);
            }
            return;
        }
        let from = (&self.bytes[first * self.stride()..], self.stride());
        let shape = (row_len.min(self.format.width.into()), row_len);
        // glTF 2.0, 3.11: a normalised integer is divided by its type's largest value, and is never below -1.
        let scale = |largest: f32| if self.format.normalized { (largest, -1.0) } else { (1.0, f32::MIN) };
        let scaled = |value: f32, (divisor, least): (f32, f32)| (value / divisor).max(least);
        let [i8_scale, u8_scale, i16_scale, u16_scale, u32_scale] =
            [127.0, 255.0, 32767.0, 65535.0, u32::MAX as f32].map(scale);
        match self.format.component {
            Component::F32 => convert(from, shape, out, |value: f32| value),
            Component::I8 => convert(from, shape, out, |value: i8| scaled(value.into(), i8_scale)),
            Component::U8 => convert(from, shape, out, |value: u8| f32::from(value) / u8_scale.0),
            Component::I16 => convert(from, shape, out, |value: i16| scaled(value.into(), i16_scale)),
            Component::U16 => convert(from, shape, out, |value: u16| f32::from(value) / u16_scale.0),
            Component::U32 => convert(from, shape, out, |value: u32| value as f32 / u32_scale.0),
        }
    }

    /// Every element as floats. The slice is borrowed if they are stored as packed floats.
    pub fn floats<const N: usize>(&self) -> Cow<'_, [[f32; N]]> {
        if let Some(flat) = self.borrowed_floats().filter(|_| usize::from(self.format.width) == N) {
            return Cow::Borrowed(flat.as_chunks().0);
        }
        let mut values = vec![[0.0; N]; self.len()];
        self.decode(0, N, values.as_flattened_mut());
        Cow::Owned(values)
    }

    /// Every component of every element as a float. The slice is borrowed if they are stored as packed floats.
    pub fn flat_floats(&self) -> Cow<'_, [f32]> {
        if let Some(flat) = self.borrowed_floats() {
            return Cow::Borrowed(flat);
        }
        let mut values = vec![0.0; self.len() * usize::from(self.format.width)];
        self.decode(0, self.format.width.into(), &mut values);
        Cow::Owned(values)
    }

    fn borrowed_floats(&self) -> Option<&[f32]> {
        bytemuck::try_cast_slice(self.stored_floats(0).filter(|_| self.is_packed())?).ok()
    }

    /// Every component of every element as an unsigned integer, for indices and joints. The slice is borrowed if they
    /// are stored as packed `u32`.
    pub fn integers(&self) -> Cow<'_, [u32]> {
        if self.format.component == Component::U32
            && self.is_packed()
            && let Ok(flat) = bytemuck::try_cast_slice(self.bytes())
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
            append(self.bytes())
        } else {
            self.elements().for_each(append)
        }
        Cow::Owned(values)
    }
}
