//! The header of a PLY, which declares its elements and their properties.

use crate::formats::mesh::text::{self, Fault, Lines, Words, quoted};
use crate::limits::Budget;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Ascii,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    fn named(word: &[u8]) -> Result<Self, Fault> {
        Ok(match &*word.to_ascii_lowercase() {
            b"char" | b"int8" => Self::I8,
            b"uchar" | b"uint8" => Self::U8,
            b"short" | b"int16" => Self::I16,
            b"ushort" | b"uint16" => Self::U16,
            b"int" | b"int32" => Self::I32,
            b"uint" | b"uint32" => Self::U32,
            b"int64" => Self::I64,
            b"uint64" => Self::U64,
            b"float" | b"float32" => Self::F32,
            b"double" | b"float64" => Self::F64,
            _ => {
                return Err(Fault::at(
                    word,
                    format!("expected a type such as float or uchar, and found {}", quoted(word)),
                ));
            }
        })
    }

    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The value at the start of `bytes`, which must have [`Scalar::size`] bytes or more.
    #[inline]
    pub fn decode(self, bytes: &[u8], encoding: Encoding) -> f64 {
        macro_rules! read {
            ($type:ty) => {{
                let bytes = bytes.first_chunk().copied().unwrap_or_default();
                (if encoding == Encoding::BigEndian {
                    <$type>::from_be_bytes(bytes)
                } else {
                    <$type>::from_le_bytes(bytes)
                }) as f64
            }};
        }
        match self {
            Self::I8 => read!(i8),
            Self::U8 => read!(u8),
            Self::I16 => read!(i16),
            Self::U16 => read!(u16),
            Self::I32 => read!(i32),
            Self::U32 => read!(u32),
            Self::I64 => read!(i64),
            Self::U64 => read!(u64),
            Self::F32 => read!(f32),
            Self::F64 => read!(f64),
        }
    }
}

pub(super) struct Property {
    /// In lower case.
    pub name: String,
    pub scalar: Scalar,
    /// The type of its length, if it is a list.
    pub length: Option<Scalar>,
}

pub(super) struct Element {
    /// In lower case.
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

impl Element {
    /// The size of a binary record, if it has no lists.
    pub fn stride(&self) -> Option<usize> {
        self.properties.iter().map(|property| property.length.is_none().then_some(property.scalar.size())).sum()
    }

    /// The index of the property that has the first of `names` and is a list, or is not one.
    pub fn find(&self, names: &[&str], is_list: bool) -> Option<usize> {
        let is_called = |property: &Property, name| property.name == name && property.length.is_some() == is_list;
        names.iter().find_map(|&name| self.properties.iter().position(|property| is_called(property, name)))
    }
}

pub(super) struct Header<'a> {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    pub texture_files: Vec<String>,
    /// All that follows the header.
    pub body: &'a [u8],
}

pub(super) fn parse<'a>(file: &'a [u8], budget: &Budget) -> Result<Header<'a>, Fault> {
    let (mut lines, mut encoding) = (Lines(text::without_mark(file)), None);
    let (mut elements, mut texture_files) = (Vec::<Element>::new(), Vec::new());
    let lower = |word: &[u8]| text::name(word).to_ascii_lowercase();
    lines.next();
    let has_lone_returns = matches!(lines.0, [b'\r', next, ..] if *next != b'\n');
    while let Some(line) = lines.next() {
        budget.spend(64 + line.len() as u64)?;
        let mut words = Words(line);
        match &*lower(words.word()) {
            "format" => encoding = Some(encoding_named(words.word())?),
            "element" => {
                let (name, count) = (lower(words.word()), words.word());
                let parsed = str::from_utf8(count).ok().and_then(|count| count.parse().ok());
                let wrong =
                    || Fault::at(count, format!("expected the number of elements, and found {}", quoted(count)));
                elements.push(Element { name, count: parsed.ok_or_else(wrong)?, properties: Vec::new() });
            }
            "property" => {
                let (mut word, mut length) = (words.word(), None);
                if word.eq_ignore_ascii_case(b"list") {
                    (length, word) = (Some(Scalar::named(words.word())?), words.word());
                }
                let property = Property { scalar: Scalar::named(word)?, name: lower(words.word()), length };
                let element =
                    elements.last_mut().ok_or_else(|| Fault::at(line, "a property comes before any element"))?;
                element.properties.push(property);
            }
            "comment" if words.word().eq_ignore_ascii_case(b"TextureFile") => {
                texture_files.push(text::name(words.rest().trim_ascii_end()));
            }
            "end_header" => {
                let encoding = encoding.ok_or_else(|| Fault::at(line, "the header has no format line"))?;
                // Binary data may start with any byte, so exactly one line end is skipped.
                let body = match lines.0 {
                    [b'\r', b'\n', body @ ..] if !has_lone_returns => body,
                    [_, body @ ..] | body => body,
                };
                return Ok(Header { encoding, elements, texture_files, body });
            }
            // Comments, `obj_info`, and the notes that some programs write with no keyword.
            _ => {}
        }
    }
    Err(Fault::at(lines.0, "the header has no end_header line; the file was cut short"))
}

fn encoding_named(word: &[u8]) -> Result<Encoding, Fault> {
    match &*word.to_ascii_lowercase() {
        b"ascii" => Ok(Encoding::Ascii),
        b"binary_little_endian" => Ok(Encoding::LittleEndian),
        b"binary_big_endian" => Ok(Encoding::BigEndian),
        _ => Err(Fault::at(
            word,
            format!("expected ascii, binary_little_endian or binary_big_endian, and found {}", quoted(word)),
        )),
    }
}
