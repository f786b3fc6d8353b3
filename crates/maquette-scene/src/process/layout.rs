//! Copies vertices into another layout.

use crate::{Attribute, AttributeLayout, Blob, Component, Error, Format, Stream, VertexLayout, Vertices};

/// The longest stride that glTF allows.
const LONGEST_STRIDE: usize = 252;

/// A rule for arranging vertex attributes in buffers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Arrangement {
    /// One buffer for all attributes.
    Interleaved,
    /// A buffer for each attribute.
    Separate,
    /// One buffer for each list, with the attributes in that order, and a last buffer for all other attributes. A
    /// format changes the component type, and its width is ignored. Attributes that the vertices lack are skipped.
    Grouped(Vec<Vec<(Attribute, Option<Format>)>>),
}

impl Arrangement {
    /// The layout that this rule gives `vertices`. A buffer whose stride would exceed glTF's 252 bytes is split.
    pub fn layout_for(&self, vertices: &Vertices) -> VertexLayout {
        let mut left = vertices.clone();
        let mut take = |(attribute, wanted): &(Attribute, Option<Format>)| {
            let stored = left.remove(attribute)?.format();
            Some((attribute.clone(), wanted.map_or(stored, |wanted| Format { width: stored.width, ..wanted })))
        };
        let mut groups: Vec<Vec<_>> = match self {
            Self::Grouped(groups) => groups.iter().map(|group| group.iter().filter_map(&mut take).collect()).collect(),
            _ => Vec::new(),
        };
        let others = left.iter().map(|(attribute, stream)| (attribute.clone(), stream.format()));
        match self {
            Self::Separate => groups.extend(others.map(|alone| vec![alone])),
            _ => groups.push(others.collect()),
        }

        let mut layout = VertexLayout::default();
        for mut group in groups.iter().map(Vec::as_slice) {
            while !group.is_empty() {
                let ends = group.iter().scan(0, |end, (_, format)| {
                    *end += format.size().next_multiple_of(4);
                    Some(*end)
                });
                let (fitting, later) = group.split_at(ends.take_while(|&end| end <= LONGEST_STRIDE).count().max(1));
                (layout, group) = (layout.with_buffer(fitting.iter().cloned()), later);
            }
        }
        layout
    }
}

impl Vertices {
    /// A copy that lies in new buffers exactly as `layout` says, and has only its attributes.
    ///
    /// Numbers are converted to the layout's formats. Those that a wider format adds are zero, or one for a
    /// colour's alpha. It is an error if an attribute is missing, or has a value that its format cannot hold.
    pub fn to_layout(&self, layout: &VertexLayout) -> Result<Self, Error> {
        // Allocate as `u32` for alignment, so that floats can be borrowed from the result.
        let mut buffers: Vec<Vec<u32>> =
            layout.strides.iter().map(|stride| vec![0; (stride * self.len()).div_ceil(4)]).collect();
        for placed in &layout.attributes {
            let stride =
                layout.strides.get(placed.buffer).filter(|&&stride| placed.offset + placed.format.size() <= stride);
            let written = match (self.get(&placed.attribute), stride.filter(|&&stride| stride > 0)) {
                (None, _) => Err(Error::new("the layout has this attribute, but the vertices do not")),
                (_, None) => Err(Error::new("the layout places this attribute outside its buffer's stride")),
                (Some(stream), Some(&stride)) => {
                    write(stream, placed, bytemuck::cast_slice_mut(&mut buffers[placed.buffer]), stride)
                }
            };
            written.map_err(|error| error.at(placed.attribute.to_string()))?;
        }
        Self::from_layout(layout, &buffers.into_iter().map(Blob::from_values).collect::<Vec<_>>(), self.len())
    }
}

fn write(stream: &Stream, placed: &AttributeLayout, buffer: &mut [u8], stride: usize) -> Result<(), Error> {
    let (stored, format) = (stream.format(), placed.format);
    let places = buffer.chunks_exact_mut(stride).map(|vertex| &mut vertex[placed.offset..][..format.size()]);
    if stored == format {
        places.zip(stream.elements()).for_each(|(to, from)| to.copy_from_slice(from));
        return Ok(());
    }
    let (numbers, size) = (stream.flat_floats(), format.component.size());
    let added = |lane| f32::from(lane == 3 && matches!(placed.attribute, Attribute::Color(_)));
    let keeps_sum = matches!(placed.attribute, Attribute::Weights(_)) && format.normalized;
    for (vertex, (to, from)) in places.zip(numbers.chunks_exact(stored.width.into())).enumerate() {
        let mut owed = 0.0;
        for (lane, to) in to.chunks_exact_mut(size).enumerate() {
            let number = from.get(lane).copied().unwrap_or_else(|| added(lane));
            // Carry each weight's rounding error to the next, so that the weights still sum to one.
            let carried = if keeps_sum && number > 0.0 { owed } else { 0.0 };
            let Some((bytes, error)) = encode(number, carried, format) else {
                return Err(Error::new(format!("vertex {vertex} has the value {number}, which {format} cannot hold")));
            };
            owed += error - carried;
            to.copy_from_slice(&bytes[..size]);
        }
    }
    Ok(())
}

/// The little-endian bytes of `number`, and the rounding error in units of the format's least significant bit.
fn encode(number: f32, carried: f64, format: Format) -> Option<([u8; 4], f64)> {
    let (least, greatest): (f64, f64) = match format.component {
        Component::F32 => return Some((number.to_le_bytes(), 0.0)),
        Component::I8 => (i8::MIN.into(), i8::MAX.into()),
        Component::U8 => (0.0, u8::MAX.into()),
        Component::I16 => (i16::MIN.into(), i16::MAX.into()),
        Component::U16 => (0.0, u16::MAX.into()),
        Component::U32 => (0.0, u32::MAX.into()),
    };
    let (exact, slack) =
        if format.normalized { (f64::from(number) * greatest, greatest * 1e-3) } else { (number.into(), 0.0) };
    let rounded = (exact + carried).round().clamp(least, greatest);
    let fits = if format.normalized { (least - slack..=greatest + slack).contains(&exact) } else { rounded == exact };
    fits.then(|| ((rounded as i64 as u32).to_le_bytes(), exact + carried - rounded))
}
