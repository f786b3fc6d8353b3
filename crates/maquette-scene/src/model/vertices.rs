//! Vertex attributes and vertex layouts.

use std::fmt;
use std::sync::Arc;

use crate::{Blob, Error, Format, Stream, sort};

/// The semantic of a vertex attribute. The number is the set index, as in glTF's `TEXCOORD_1`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Attribute {
    /// The position, in the mesh's space.
    Position,
    /// The unit normal.
    Normal,
    /// The unit tangent along +U, followed by the sign of the bitangent. A morph target's tangent has no sign.
    Tangent,
    /// Texture coordinates, with (0, 0) at the top left.
    TexCoord(u8),
    /// Linear RGB or RGBA.
    Color(u8),
    /// Four indices into the skin's joints.
    Joints(u8),
    /// The weights of the joints of the same set. They are renormalised where they are used.
    Weights(u8),
    /// The share of dual-quaternion skinning, from 0 to 1. The rest is linear blend skinning, as is a vertex without it.
    DualQuaternion,
    /// Any other, by its glTF name, such as `_TEMPERATURE`.
    Custom(Arc<str>),
}

impl Attribute {
    /// The attribute that glTF calls `name`.
    pub fn from_name(name: &str) -> Self {
        match (name, name.rsplit_once('_').map(|(stem, set)| (stem, set.parse()))) {
            ("POSITION", _) => Self::Position,
            ("NORMAL", _) => Self::Normal,
            ("TANGENT", _) => Self::Tangent,
            ("_DUAL_QUATERNION", _) => Self::DualQuaternion,
            (_, Some(("TEXCOORD", Ok(set)))) => Self::TexCoord(set),
            (_, Some(("COLOR", Ok(set)))) => Self::Color(set),
            (_, Some(("JOINTS", Ok(set)))) => Self::Joints(set),
            (_, Some(("WEIGHTS", Ok(set)))) => Self::Weights(set),
            _ => Self::Custom(name.into()),
        }
    }
}

/// Writes glTF's name for it.
impl fmt::Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Position => f.write_str("POSITION"),
            Self::Normal => f.write_str("NORMAL"),
            Self::Tangent => f.write_str("TANGENT"),
            Self::TexCoord(set) => write!(f, "TEXCOORD_{set}"),
            Self::Color(set) => write!(f, "COLOR_{set}"),
            Self::Joints(set) => write!(f, "JOINTS_{set}"),
            Self::Weights(set) => write!(f, "WEIGHTS_{set}"),
            Self::DualQuaternion => f.write_str("_DUAL_QUATERNION"),
            Self::Custom(name) => f.write_str(name),
        }
    }
}

/// Where one attribute lies in a [`VertexLayout`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct AttributeLayout {
    /// The attribute's semantic.
    pub attribute: Attribute,
    /// How it is stored.
    pub format: Format,
    /// The buffer that holds it: an index into [`VertexLayout::strides`].
    pub buffer: usize,
    /// Bytes from the start of a vertex in that buffer.
    pub offset: usize,
}

/// How vertex attributes are arranged in buffers. Meshes with equal layouts can share a pipeline or a vertex array.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct VertexLayout {
    /// The stride of each buffer, in bytes.
    pub strides: Vec<usize>,
    /// The attributes, by buffer and then by offset.
    pub attributes: Vec<AttributeLayout>,
}

impl VertexLayout {
    /// Adds a buffer that holds `attributes` in this order, each padded to four bytes.
    #[must_use]
    pub fn with_buffer(mut self, attributes: impl IntoIterator<Item = (Attribute, Format)>) -> Self {
        let (buffer, mut offset) = (self.strides.len(), 0);
        for (attribute, format) in attributes {
            self.attributes.push(AttributeLayout { attribute, format, buffer, offset });
            offset += format.size().next_multiple_of(4);
        }
        self.strides.push(offset);
        self
    }

    /// Where `attribute` lies, if it is there.
    pub fn get(&self, attribute: &Attribute) -> Option<&AttributeLayout> {
        self.attributes.iter().find(|placed| placed.attribute == *attribute)
    }

    /// Whether any buffer holds more than one attribute.
    pub fn is_interleaved(&self) -> bool {
        self.attributes.len() > self.strides.len()
    }
}

/// One stream for each attribute, all of one length. Interleaved streams are views of the same bytes.
#[derive(Clone, Debug, Default)]
pub struct Vertices {
    streams: Vec<(Attribute, Stream)>,
}

impl Vertices {
    /// Creates an empty set of attributes.
    pub fn new() -> Self {
        Self::default()
    }

    /// `count` vertices that lie in `buffers` as `layout` says.
    pub fn from_layout(layout: &VertexLayout, buffers: &[Blob], count: usize) -> Result<Self, Error> {
        let streams = layout.attributes.iter().map(|placed| {
            let (Some(bytes), Some(&stride)) = (buffers.get(placed.buffer), layout.strides.get(placed.buffer)) else {
                return Err(Error::new(format!(
                    "{} is in buffer {}, which is missing",
                    placed.attribute, placed.buffer
                )));
            };
            let stream = Stream::new(bytes, placed.offset, stride, count, placed.format);
            Ok((placed.attribute.clone(), stream.map_err(|error| error.at(placed.attribute.to_string()))?))
        });
        streams.collect()
    }

    /// Adds or replaces an attribute.
    #[must_use]
    pub fn with(mut self, attribute: Attribute, stream: Stream) -> Self {
        self.insert(attribute, stream);
        self
    }

    /// Adds or replaces an attribute.
    pub fn insert(&mut self, attribute: Attribute, stream: Stream) {
        match self.streams.binary_search_by(|(held, _)| held.cmp(&attribute)) {
            Ok(at) => self.streams[at].1 = stream,
            Err(at) => self.streams.insert(at, (attribute, stream)),
        }
    }

    /// Removes an attribute, and returns its stream.
    pub fn remove(&mut self, attribute: &Attribute) -> Option<Stream> {
        let at = self.streams.iter().position(|(held, _)| held == attribute)?;
        Some(self.streams.remove(at).1)
    }

    /// The stream of `attribute`, if there is one.
    pub fn get(&self, attribute: &Attribute) -> Option<&Stream> {
        // A file may give a primitive any number of attributes.
        if self.streams.len() > 16 {
            return self.streams.binary_search_by(|(held, _)| held.cmp(attribute)).ok().map(|at| &self.streams[at].1);
        }
        self.streams.iter().find(|(held, _)| held == attribute).map(|(_, stream)| stream)
    }

    /// Every attribute with its stream, in the order of [`Attribute`].
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Attribute, &Stream)> + Clone {
        self.streams.iter().map(|(attribute, stream)| (attribute, stream))
    }

    /// The number of vertices.
    pub fn len(&self) -> usize {
        self.streams.first().map_or(0, |(_, stream)| stream.len())
    }

    /// Whether there are no vertices.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The layout as stored. Streams that are interleaved in the same bytes count as one buffer.
    pub fn layout(&self) -> VertexLayout {
        self.layout_and_buffers().0
    }

    /// [`Vertices::layout`], and the bytes of each of its buffers. The last vertex may stop short of the stride.
    pub fn layout_and_buffers(&self) -> (VertexLayout, Vec<Blob>) {
        let start = |member: usize| self.streams[member].1.bytes().range_in_whole().start;
        let bucket = |member: usize| (self.streams[member].1.bytes().allocation_id(), self.streams[member].1.stride());
        let size = |member: usize| self.streams[member].1.format().size();
        let share_a_stride = |a: usize, b: usize| {
            let (first, second) = if start(a) <= start(b) { (a, b) } else { (b, a) };
            bucket(a) == bucket(b) && start(second) - start(first) + size(second) <= bucket(a).1
        };
        // A few separate streams are the usual case, and need no sorting or grouping.
        let count = self.streams.len();
        if count <= 8 && !(0..count).any(|a| (0..a).any(|b| share_a_stride(b, a))) {
            let placed = self.iter().enumerate().map(|(buffer, (attribute, stream))| AttributeLayout {
                attribute: attribute.clone(),
                format: stream.format(),
                buffer,
                offset: 0,
            });
            let strides = self.iter().map(|(_, stream)| stream.stride()).collect();
            let buffers = self.iter().map(|(_, stream)| stream.bytes().clone()).collect();
            return (VertexLayout { strides, attributes: placed.collect() }, buffers);
        }
        let mut order: Vec<usize> = (0..count).collect();
        sort::by_key(&mut order, |&member| (bucket(member), start(member)));

        let mut groups: Vec<&[usize]> = Vec::new();
        let mut rest = order.as_slice();
        while let [first, others @ ..] = rest {
            let inside_stride = |&&member: &&usize| share_a_stride(*first, member);
            let (group, later) = rest.split_at(1 + others.iter().take_while(inside_stride).count());
            groups.push(group);
            rest = later;
        }
        // Sort by attribute instead of by address, so that similar meshes get equal layouts.
        sort::by_key(&mut groups, |group| group.iter().min());

        let (mut layout, mut buffers) = (VertexLayout::default(), Vec::with_capacity(groups.len()));
        for (buffer, group) in groups.into_iter().enumerate() {
            let (first, mut end) = (&self.streams[group[0]].1, 0);
            for &member in group {
                let (attribute, stream) = &self.streams[member];
                let offset = start(member) - start(group[0]);
                end = stream.bytes().range_in_whole().end.max(end);
                layout.attributes.push(AttributeLayout {
                    attribute: attribute.clone(),
                    format: stream.format(),
                    buffer,
                    offset,
                });
            }
            layout.strides.push(first.stride());
            buffers.push(first.bytes().whole().slice(start(group[0])..end).unwrap_or_default());
        }
        (layout, buffers)
    }
}

/// Of two streams for one attribute, the first is kept.
impl FromIterator<(Attribute, Stream)> for Vertices {
    fn from_iter<I: IntoIterator<Item = (Attribute, Stream)>>(streams: I) -> Self {
        let mut streams: Vec<_> = streams.into_iter().collect();
        sort::by(&mut streams, |a, b| a.0.cmp(&b.0));
        streams.dedup_by(|a, b| a.0 == b.0);
        Self { streams }
    }
}
