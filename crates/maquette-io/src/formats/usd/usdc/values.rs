//! Decodes the values of a USDC file. Each is decoded once, however many fields share it.

use std::collections::BTreeMap;

use maquette_scene::{Blob, memory};
use rustc_hash::FxHashMap;

use super::compression::{unpack_integers, unpack_words};
use super::cursor::Cursor;
use super::rep::{self, Rep};
use super::tables::Tables;
use crate::context::Context;
use crate::formats::mesh::text::Fault;
use crate::formats::usd::layer::{
    Edit, Item, ListOp, Name, Numbers, SPEC_BYTES, Scalar, Shape, Specifier, TextKind, TimeMap, Value,
};

pub(super) struct Values<'a> {
    file: &'a Blob,
    tables: &'a Tables,
    context: &'a Context<'a>,
    known: FxHashMap<Rep, Value>,
}

impl<'a> Values<'a> {
    pub fn new(file: &'a Blob, tables: &'a Tables, context: &'a Context<'a>) -> Self {
        Self { file, tables, context, known: FxHashMap::default() }
    }

    pub fn get(&mut self, rep: Rep) -> Result<Value, Fault> {
        if let Some(known) = self.known.get(&rep) {
            return Ok(known.clone());
        }
        self.context.budget.spend(SPEC_BYTES)?;
        let value = self.decode(rep)?;
        Ok(self.known.entry(rep).or_insert(value).clone())
    }

    fn decode(&mut self, rep: Rep) -> Result<Value, Fault> {
        let offset = if rep.has(Rep::INLINED) { self.tables.specs_offset } else { rep.payload() };
        let (mut cursor, kind, inlined) = (Cursor::new(self.file).to(offset)?, rep.kind(), rep.payload() as u32);
        let (tokens, strings) = (&self.tables.tokens, &self.tables.strings);
        Ok(match (kind, rep::numeric(kind)) {
            _ if rep.has(Rep::ARRAY_EDIT) => Value::Other,
            (_, Some((scalar, shape))) => Value::Numbers(self.numbers(rep, cursor, scalar, shape)?),
            (rep::STRING | rep::TOKEN | rep::ASSET, _) if rep.has(Rep::ARRAY) => {
                let count = self.array_len(rep, &mut cursor)?;
                self.texts(cursor, count, if kind == rep::TOKEN { tokens } else { strings })?
            }
            (rep::STRING, _) => Value::Text(TextKind::String, cursor.row(strings, inlined, "string")?.clone()),
            (rep::TOKEN, _) => Value::Text(TextKind::Token, cursor.row(tokens, inlined, "token")?.clone()),
            (rep::ASSET, _) => Value::Text(TextKind::Asset, cursor.row(tokens, inlined, "token")?.clone()),
            (rep::SPECIFIER, _) => Value::Specifier(*cursor.row(
                &[Specifier::Def, Specifier::Over, Specifier::Class],
                inlined,
                "specifier",
            )?),
            (rep::VALUE_BLOCK, _) => Value::Blocked,
            _ if rep.has(Rep::INLINED) => Value::Other,
            (rep::TOKEN_VECTOR | rep::STRING_VECTOR, _) => {
                let count = cursor.u64()?;
                self.texts(cursor, count, if kind == rep::TOKEN_VECTOR { tokens } else { strings })?
            }
            (rep::DOUBLE_VECTOR | rep::LAYER_OFFSET_VECTOR, _) => {
                let (count, shape) = (cursor.u64()?, Shape::Vector(if kind == rep::DOUBLE_VECTOR { 1 } else { 2 }));
                let bytes = self.shared(&mut cursor, count, 8 * shape.width())?;
                Value::Numbers(Numbers { scalar: Scalar::F64, shape, is_array: true, bytes })
            }
            (rep::TOKEN_LIST_OP..=rep::REFERENCE_LIST_OP | rep::INT64_LIST_OP | rep::PAYLOAD_LIST_OP, _) => {
                Value::List(self.list_op(cursor, kind)?.into())
            }
            (rep::PAYLOAD, _) => {
                let item = Some(self.item(&mut cursor, kind)?).filter(|item| item.asset.is_some());
                Value::List(ListOp::default().with(Edit::Explicit, Vec::from_iter(item)).into())
            }
            (rep::VARIANT_SELECTIONS, _) => {
                let mut selections = BTreeMap::new();
                for _ in 0..cursor.u64()? {
                    self.context.budget.spend(SPEC_BYTES)?;
                    selections.insert(text(&mut cursor, strings)?, text(&mut cursor, strings)?);
                }
                Value::Selections(selections.into())
            }
            (rep::TIME_SAMPLES, _) => self.time_samples(cursor)?,
            _ => Value::Other,
        })
    }

    /// The next `count` items as a part of the file.
    fn shared(&self, cursor: &mut Cursor, count: u64, size: usize) -> Result<Blob, Fault> {
        let start = cursor.at;
        cursor.take(count, size)?;
        Ok(self.file.slice(start..cursor.at).unwrap_or_default())
    }

    fn array_len(&self, rep: Rep, cursor: &mut Cursor) -> Result<u64, Fault> {
        match self.tables.version {
            _ if rep.payload() == 0 => Ok(0),
            // The rank comes first.
            ..5 => Ok(cursor.u64()? >> 32),
            5..7 => cursor.u32().map(u64::from),
            _ => cursor.u64(),
        }
    }

    fn texts(&self, mut cursor: Cursor, count: u64, table: &[Name]) -> Result<Value, Fault> {
        cursor.clone().take(count, 4)?;
        self.context.budget.spend(32 * count)?;
        Ok(Value::Texts((0..count).map(|_| text(&mut cursor, table)).collect::<Result<_, _>>()?))
    }

    fn numbers(&self, rep: Rep, mut cursor: Cursor, scalar: Scalar, shape: Shape) -> Result<Numbers, Fault> {
        let (is_array, size) = (rep.has(Rep::ARRAY), scalar.size() * shape.width());
        if rep.has(Rep::INLINED) && !is_array {
            return Ok(inlined((rep.payload() as u32).to_le_bytes(), scalar, shape));
        }
        let count = if is_array { self.array_len(rep, &mut cursor)? } else { 1 };
        let bytes = if rep.has(Rep::COMPRESSED) && shape.width() == 1 && count >= rep::SHORTEST_COMPRESSED as u64 {
            self.decompress(cursor, count, scalar)?
        } else {
            self.shared(&mut cursor, count, size)?
        };
        Ok(Numbers { scalar, shape, is_array, bytes })
    }

    /// Floats are compressed as integers if they are all whole, and otherwise as indices into a table.
    fn decompress(&self, mut cursor: Cursor, count: u64, scalar: Scalar) -> Result<Blob, Fault> {
        let (budget, size) = (self.context.budget, scalar.size());
        let table = match scalar {
            Scalar::I32 | Scalar::U32 => return unpack_words(&mut cursor, count, budget).map(Blob::from_values),
            Scalar::I64 | Scalar::U64 => {
                return unpack_integers::<2>(&mut cursor, count, budget).map(Blob::from_values);
            }
            _ => match cursor.array()? {
                [b'i'] => None,
                [b't'] => Some(cursor.u32().and_then(|len| cursor.take(len.into(), size))?),
                [code] => return Err(cursor.fault(format!("an array has the unknown compression {code}"))),
            },
        };
        let words = unpack_words(&mut cursor, count, budget)?;
        let mut bytes = memory::with_capacity(budget.spend(count * size as u64)?)?;
        for word in words {
            match table.map(|table| table.chunks_exact(size).nth(word as usize)) {
                None => scalar.push((word as i32).into(), &mut bytes),
                Some(Some(number)) => bytes.extend_from_slice(number),
                Some(None) => return Err(cursor.fault(format!("an array names number {word} of a shorter table"))),
            }
        }
        Ok(bytes.into())
    }

    fn time_samples(&mut self, mut cursor: Cursor) -> Result<Value, Fault> {
        let mut next = |cursor: &mut Cursor| match Rep(cursor.u64()?) {
            rep if rep.kind() == rep::TIME_SAMPLES => Err(cursor.fault("time samples hold other time samples")),
            rep => self.context.budget.spend(128).map_err(Fault::from).and_then(|_| self.get(rep)),
        };
        cursor.jump()?;
        let times = next(&mut cursor)?;
        cursor.jump()?;
        let count = cursor.u64()?;
        let times = times.numbers().filter(|times| times.width() == 1 && times.len() as u64 == count);
        let times =
            times.ok_or_else(|| cursor.fault(format!("these {count} time samples do not have as many times")))?;
        let samples = times.doubles().map(|time| Ok((time, next(&mut cursor)?)));
        samples.collect::<Result<_, _>>().map(Value::from_samples)
    }

    fn list_op(&self, mut cursor: Cursor, kind: u8) -> Result<ListOp, Fault> {
        let ([bits], mut list) = (cursor.array()?, ListOp::default());
        if bits & rep::IS_EXPLICIT != 0 {
            list = list.with(Edit::Explicit, Vec::new());
        }
        for (edit, _) in rep::LIST_PARTS.into_iter().filter(|(_, bit)| bits & bit != 0) {
            list = list.with(edit, (0..cursor.u64()?).map(|_| self.item(&mut cursor, kind)).collect::<Result<_, _>>()?);
        }
        Ok(list)
    }

    fn item(&self, cursor: &mut Cursor, kind: u8) -> Result<Item, Fault> {
        self.context.budget.spend(SPEC_BYTES / 2)?;
        let asset = match kind {
            rep::TOKEN_LIST_OP => return text(cursor, &self.tables.tokens).map(Item::new),
            rep::STRING_LIST_OP => return text(cursor, &self.tables.strings).map(Item::new),
            rep::PATH_LIST_OP => return self.path(cursor).map(Item::new),
            rep::INT64_LIST_OP => return Ok(Item::new((cursor.u64()? as i64).to_string())),
            _ => Some(text(cursor, &self.tables.strings)?).filter(|asset| !asset.is_empty()),
        };
        let mut item = Item { asset, ..Item::new(self.path(cursor)?) };
        if kind == rep::REFERENCE_LIST_OP || self.tables.version >= 8 {
            item.time = TimeMap::new(cursor.f64()?, cursor.f64()?);
        }
        // A reference ends with a dictionary, each entry of which is a key and a jump over its data to a value.
        for _ in 0..if kind == rep::REFERENCE_LIST_OP { cursor.u64()? } else { 0 } {
            self.context.budget.spend(SPEC_BYTES)?;
            cursor.u32()?;
            cursor.jump()?;
            cursor.u64()?;
        }
        Ok(item)
    }

    /// The text of the path whose index comes next, without its variant selections.
    fn path(&self, cursor: &mut Cursor) -> Result<String, Fault> {
        let (index, mut parts) = (cursor.u32()?, Vec::new());
        let mut next = *cursor.row(&self.tables.paths, index, "path")?;
        while let Some((step, parent)) = next.and_then(|step| Some((step, step.parent?))) {
            let name = &self.tables.tokens[step.token as usize];
            self.context.budget.spend(16 + name.len() as u64)?;
            if !name.starts_with('{') {
                parts.extend([&**name, if step.is_property { "." } else { "/" }]);
            }
            next = self.tables.paths[parent as usize];
        }
        Ok(parts.into_iter().rev().collect())
    }
}

fn text(cursor: &mut Cursor, table: &[Name]) -> Result<Name, Fault> {
    let index = cursor.u32()?;
    cursor.row(table, index, "token or string").cloned()
}

/// A value that fits in four bytes is stored as it is. Of the others, a number is stored in 32 bits, a vector as signed
/// bytes, and a matrix as the signed bytes of its diagonal.
fn inlined(word: [u8; 4], scalar: Scalar, shape: Shape) -> Numbers {
    let (size, small) = (scalar.size() * shape.width(), |lane: usize| f64::from(word[lane] as i8));
    if size <= 4 {
        return Numbers { scalar, shape, is_array: false, bytes: word[..size].to_vec().into() };
    }
    let number = |lane: usize| match (shape, scalar) {
        (Shape::Vector(1), Scalar::F64) => f32::from_le_bytes(word).into(),
        (Shape::Vector(1), Scalar::I64) => i32::from_le_bytes(word).into(),
        (Shape::Vector(1), _) => u32::from_le_bytes(word).into(),
        (Shape::Matrix(side), _) if lane.is_multiple_of(usize::from(side) + 1) => small(lane / usize::from(side + 1)),
        (Shape::Matrix(_), _) => 0.0,
        _ => small(lane),
    };
    Numbers::new(scalar, shape, false, (0..shape.width()).map(number))
}
