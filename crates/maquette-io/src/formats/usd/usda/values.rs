//! The values of attributes and of metadata in USDA.

use std::collections::BTreeMap;

use super::lexer::Lexer;
use crate::formats::mesh::text::Fault;
use crate::formats::usd::layer::{Item, Numbers, SPEC_BYTES, Scalar, Shape, TextKind, TimeMap, Value, path};

/// An array is charged to the budget in steps of this many bytes, before they are parsed.
const STEP: usize = 1 << 12;

#[derive(Clone, Copy)]
pub(super) enum Type {
    Numbers(Scalar, Shape),
    Text(TextKind),
    Other,
}

impl Type {
    /// The type with a name such as `float`, `double3` or `texCoord2f`.
    pub fn named(name: &str) -> Self {
        let (stem, suffix) = name.split_at(name.find(['2', '3', '4']).unwrap_or(name.len()));
        let width = suffix.bytes().next().map_or(1, |digit| digit - b'0');
        let precision = match name.bytes().last() {
            Some(b'h') => Scalar::F16,
            Some(b'd') => Scalar::F64,
            _ => Scalar::F32,
        };
        let vector = |scalar| Self::Numbers(scalar, Shape::Vector(width));
        match stem {
            "string" => Self::Text(TextKind::String),
            "token" => Self::Text(TextKind::Token),
            "asset" => Self::Text(TextKind::Asset),
            "bool" => vector(Scalar::Bool),
            "uchar" => vector(Scalar::U8),
            "int" => vector(Scalar::I32),
            "uint" => vector(Scalar::U32),
            "int6" => Self::Numbers(Scalar::I64, Shape::Vector(1)),
            "uint6" => Self::Numbers(Scalar::U64, Shape::Vector(1)),
            "half" => vector(Scalar::F16),
            "float" => vector(Scalar::F32),
            "double" | "timecode" => vector(Scalar::F64),
            "point" | "normal" | "vector" | "color" | "texCoord" => vector(precision),
            "quath" | "quatf" | "quatd" => Self::Numbers(precision, Shape::Quaternion),
            "matrix" | "frame" => Self::Numbers(Scalar::F64, Shape::Matrix(width)),
            _ => Self::Other,
        }
    }
}

impl Lexer<'_> {
    pub fn value(&mut self, of: Type) -> Result<Value, Fault> {
        self.context.budget.spend(SPEC_BYTES)?;
        if self.take_word("None") {
            return Ok(Value::Blocked);
        }
        let text = |lexer: &mut Self, kind| if kind == TextKind::Asset { lexer.asset() } else { lexer.string() };
        match of {
            _ if self.take_word("AnimationBlock") => Ok(Value::Other),
            // This is an edit to a weaker layer's array.
            _ if self.take_word("edit") => self.skip_value().map(|()| Value::Other),
            Type::Numbers(scalar, shape) => self.numbers(scalar, shape).map(Value::Numbers),
            Type::Text(kind) if self.take(b'[') => {
                let mut texts = Vec::new();
                self.items(b']', |lexer| text(lexer, kind).map(|text| texts.push(text)))?;
                Ok(Value::Texts(texts.into()))
            }
            Type::Text(kind) => Ok(Value::Text(kind, text(self, kind)?)),
            Type::Other => self.skip_value().map(|()| Value::Other),
        }
    }

    fn numbers(&mut self, scalar: Scalar, shape: Shape) -> Result<Numbers, Fault> {
        let (is_array, mut bytes, mut charged) = (self.take(b'['), Vec::new(), SPEC_BYTES as usize);
        let mut element = |lexer: &mut Self| {
            if bytes.len() > charged {
                charged += lexer.context.budget.spend(STEP as u64)?;
                crate::memory::reserve(&mut bytes, 2 * STEP);
            }
            match shape {
                Shape::Vector(1) => lexer.number().map(|number| scalar.push(number, &mut bytes)),
                Shape::Vector(width) => lexer.tuple(width, |lexer| lexer.number().map(|x| scalar.push(x, &mut bytes))),
                Shape::Quaternion => {
                    lexer.tuple(4, |lexer| lexer.number().map(|number| scalar.push(number, &mut bytes)))?;
                    // The text has the real part first.
                    let start = bytes.len() - 4 * scalar.size();
                    bytes[start..].rotate_left(scalar.size());
                    Ok(())
                }
                Shape::Matrix(side) => lexer.tuple(side, |lexer| {
                    lexer.tuple(side, |lexer| lexer.number().map(|number| scalar.push(number, &mut bytes)))
                }),
            }
        };
        if is_array { self.items(b']', element) } else { element(self) }?;
        bytes.shrink_to_fit();
        Ok(Numbers { scalar, shape, is_array, bytes: bytes.into() })
    }

    #[inline]
    fn tuple(&mut self, width: u8, mut part: impl FnMut(&mut Self) -> Result<(), Fault>) -> Result<(), Fault> {
        self.expect(b'(')?;
        let (start, mut count) = (self.rest, 0);
        self.items(b')', |lexer| {
            count += 1;
            if count > width {
                let message = format!("expected {width} values in brackets, and found more; is a decimal comma used?");
                return Err(Fault::at(start, message));
            }
            part(lexer)
        })?;
        if count < width {
            return Err(Fault::at(start, format!("expected {width} values in brackets, and found {count}")));
        }
        Ok(())
    }

    pub fn time_samples(&mut self, of: Type) -> Result<Value, Fault> {
        let mut samples = Vec::new();
        self.expect(b'{')?;
        self.items(b'}', |lexer| {
            let time = lexer.number()?;
            lexer.expect(b':')?;
            lexer.value(of).map(|value| samples.push((time, value)))
        })?;
        Ok(Value::from_samples(samples))
    }

    /// A value of metadata, whose type the text does not state.
    pub fn untyped_value(&mut self) -> Result<Value, Fault> {
        if self.is_at_string() {
            return self.value(Type::Text(TextKind::Token));
        }
        match self.number() {
            Ok(_) if matches!(self.rest, [b',', b'0'..=b'9', ..]) => {
                Err(Fault::at(self.rest, "this number has a decimal comma; expected a point"))
            }
            Ok(number) => Ok(Value::from_number(Scalar::F64, number)),
            Err(_) => self.value(Type::Other),
        }
    }

    /// `None`, one item, or several in square brackets. Relative paths start from the prim `anchor`.
    pub fn list(&mut self, anchor: &str, has_time_maps: bool) -> Result<Vec<Item>, Fault> {
        let mut items = Vec::new();
        if self.take(b'[') {
            self.items(b']', |lexer| lexer.item(anchor, has_time_maps).map(|item| items.push(item)))?;
        } else if !self.take_word("None") {
            items.push(self.item(anchor, has_time_maps)?);
        }
        Ok(items)
    }

    fn item(&mut self, anchor: &str, has_time_map: bool) -> Result<Item, Fault> {
        if self.is_at_string() {
            return self.string().map(Item::new);
        }
        if !matches!(self.peek(), Some(b'@' | b'<')) {
            let number = self.number().map_err(|_| self.unexpected("a path or text in quotes"))?;
            return self.name(number.to_string().as_bytes()).map(Item::new);
        }
        let asset = (self.peek() == Some(b'@')).then(|| self.asset()).transpose()?.filter(|asset| !asset.is_empty());
        let stated = if self.peek() == Some(b'<') { self.path()? } else { String::new() };
        let text = if stated.is_empty() { stated } else { path::absolute(&stated, anchor) };
        let mut item = Item { asset, ..Item::new(self.name(text.as_bytes())?) };
        if has_time_map && self.peek() == Some(b'(') {
            item.time = self.time_map()?;
        }
        Ok(item)
    }

    fn time_map(&mut self) -> Result<TimeMap, Fault> {
        let (mut offset, mut scale) = (0.0, 1.0);
        self.expect(b'(')?;
        while !self.take(b')') {
            let key = self.word("offset or scale")?;
            self.expect(b'=')?;
            match key {
                "offset" => offset = self.number()?,
                "scale" => scale = self.number()?,
                _ => self.skip_value()?,
            }
            self.take(b';');
        }
        Ok(TimeMap::new(offset, scale))
    }

    pub fn selections(&mut self) -> Result<Value, Fault> {
        let mut selections = BTreeMap::new();
        self.expect(b'{')?;
        while !self.take(b'}') {
            self.word("string")?;
            let set = if self.is_at_string() { self.string()? } else { self.word("a variant set's name")?.into() };
            self.expect(b'=')?;
            selections.insert(set, self.string()?);
            self.take(b';');
        }
        Ok(Value::Selections(selections.into()))
    }
}
