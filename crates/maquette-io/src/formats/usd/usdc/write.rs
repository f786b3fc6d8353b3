//! Writes a layer as USDC. It handles the values that the USDZ writer makes, which has no composition arcs or variants.

use rustc_hash::FxHashMap;

use super::compression::{pack, pack_words};
use super::rep::{self, Rep};
use super::tables::{ATTRIBUTE, PRIM, PSEUDO_ROOT, RELATIONSHIP};
use crate::formats::usd::layer::{
    Edit, Field, Fields, Layer, ListOp, Name, Numbers, Scalar, SpecId, TextKind, Value, path,
};

const HEADER_BYTES: usize = 88;

/// A row of the table of paths. They are in depth-first order, and a row's number is its path's index.
struct Row<'a> {
    name: &'a str,
    parent: Option<usize>,
    next_sibling: Option<usize>,
    fields: &'a Fields,
    /// `None` for a property.
    spec: Option<SpecId>,
}

fn rows(layer: &Layer) -> Vec<Row<'_>> {
    let row = |name, parent, fields, spec| Row { name, parent, next_sibling: None, fields, spec };
    let (mut rows, mut last_child) = (Vec::<Row>::new(), FxHashMap::default());
    let mut pending = vec![row("", None, layer.fields(), Some(Layer::ROOT))];
    while let Some(next) = pending.pop() {
        let (index, parent) = (rows.len(), Some(rows.len()));
        if let Some(sibling) = last_child.insert(next.parent, index) {
            rows[sibling].next_sibling = Some(index);
        }
        if let Some(spec) = next.spec.map(|spec| &layer.specs[spec]) {
            let members = spec.members.iter().rev();
            pending.extend(members.map(|(name, &id)| row(name, parent, &layer.specs[id].fields, Some(id))));
            pending.extend(spec.properties.iter().rev().map(|(name, fields)| row(name, parent, fields, None)));
        }
        rows.push(next);
    }
    rows
}

/// Gives each distinct item an index.
struct Table<T> {
    items: Vec<T>,
    indices: FxHashMap<T, u32>,
}

impl<T: Clone + Eq + std::hash::Hash> Table<T> {
    fn new() -> Self {
        Self { items: Vec::new(), indices: FxHashMap::default() }
    }

    fn index(&mut self, item: T) -> u32 {
        *self.indices.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }
}

struct Encoder<'a> {
    out: Vec<u8>,
    tokens: Table<&'a str>,
    strings: Table<u32>,
    /// The row of each name under each parent, and whether it is a property.
    paths: FxHashMap<(usize, &'a str, bool), usize>,
    /// Equal numbers are stored once.
    numbers: FxHashMap<(u8, bool, &'a [u8]), Rep>,
    times: FxHashMap<Vec<u8>, Rep>,
}

pub(in super::super) fn write(layer: &Layer) -> Vec<u8> {
    let rows = rows(layer);
    let paths = (rows.iter().enumerate())
        .filter_map(|(index, row)| Some(((row.parent?, row.name, row.spec.is_none()), index)))
        .collect();
    let (out, numbers, times) = (vec![0; HEADER_BYTES], FxHashMap::default(), FxHashMap::default());
    let mut encoder = Encoder { out, tokens: Table::new(), strings: Table::new(), paths, numbers, times };
    // A property's token is stored negated, so it cannot be the first.
    encoder.tokens.index("");
    let (mut fields, mut field_sets, mut starts) = (Table::new(), Vec::new(), FxHashMap::default());
    let [mut names, mut jumps, mut sets, mut kinds] = [const { Vec::new() }; 4];
    for (index, row) in rows.iter().enumerate() {
        let set = encoder.fields(row, layer).into_iter().map(|field| fields.index(field));
        sets.push(*starts.entry(set.collect::<Vec<u32>>()).or_insert_with_key(|set| {
            field_sets.extend(set.iter().chain(&[u32::MAX]));
            (field_sets.len() - set.len() - 1) as u32
        }));
        let token = encoder.tokens.index(row.name);
        names.push(if row.spec.is_some() { token } else { token.wrapping_neg() });
        let has_child = rows.get(index + 1).is_some_and(|next| next.parent == Some(index));
        jumps.push(match (has_child, row.next_sibling) {
            (true, Some(sibling)) => (sibling - index) as i32,
            (true, None) => -1,
            (false, Some(_)) => 0,
            (false, None) => -2,
        } as u32);
        kinds.push(match row.spec {
            Some(Layer::ROOT) => PSEUDO_ROOT,
            Some(_) => PRIM,
            None if row.fields.get(Field::TypeName).is_some() => ATTRIBUTE,
            None => RELATIONSHIP,
        });
    }

    let (Encoder { mut out, tokens, strings, .. }, mut contents) = (encoder, 6u64.to_le_bytes().to_vec());
    let mut section = |name: &str, count: usize, body: &dyn Fn(&mut Vec<u8>)| {
        let start = out.len();
        push_len(&mut out, count);
        body(&mut out);
        contents.extend(name.bytes().chain([0; 16]).take(16));
        [start, out.len() - start].into_iter().for_each(|number| push_len(&mut contents, number));
    };
    section("TOKENS", tokens.items.len(), &|out| {
        let text: Vec<u8> =
            tokens.items.iter().flat_map(|token| token.bytes().filter(|&byte| byte != 0).chain([0])).collect();
        push_len(out, text.len());
        pack(&text, out);
    });
    section("STRINGS", strings.items.len(), &|out| {
        out.extend(strings.items.iter().flat_map(|token| token.to_le_bytes()))
    });
    section("FIELDS", fields.items.len(), &|out| {
        pack_words(&Vec::from_iter(fields.items.iter().map(|(name, _)| *name)), out);
        pack(&Vec::from_iter(fields.items.iter().flat_map(|(_, rep)| rep.0.to_le_bytes())), out);
    });
    section("FIELDSETS", field_sets.len(), &|out| pack_words(&field_sets, out));
    let indices = Vec::from_iter(0..rows.len() as u32);
    section("PATHS", rows.len(), &|out| {
        push_len(out, rows.len());
        [&indices, &names, &jumps].into_iter().for_each(|column| pack_words(column, out));
    });
    section("SPECS", rows.len(), &|out| {
        [&indices, &sets, &kinds].into_iter().for_each(|column| pack_words(column, out))
    });
    let header = [*b"PXR-USDC", [0, 8, 0, 0, 0, 0, 0, 0], (out.len() as u64).to_le_bytes()];
    out[..24].copy_from_slice(header.as_flattened());
    out.extend(contents);
    out
}

fn push_len(out: &mut Vec<u8>, len: usize) {
    out.extend((len as u64).to_le_bytes());
}

impl<'a> Encoder<'a> {
    /// The token of the name, and the value, of each field of a spec.
    fn fields(&mut self, row: &Row<'a>, layer: &'a Layer) -> Vec<(u32, Rep)> {
        let mut fields: Vec<_> = row.fields.iter().map(|(field, value)| (*field, self.value(*field, value))).collect();
        if let Some(spec) = row.spec.map(|spec| &layer.specs[spec]) {
            if !spec.children.is_empty() {
                fields.push((Field::Children, self.token_list(rep::TOKEN_VECTOR, 0, spec.children.iter())));
            }
            if !spec.properties.is_empty() {
                fields.push((Field::Properties, self.token_list(rep::TOKEN_VECTOR, 0, spec.properties.keys())));
            }
        }
        fields.into_iter().map(|(field, rep)| (self.tokens.index(field.name()), rep)).collect()
    }

    /// The value whose data is written next. Aligned arrays can be used where they are mapped.
    fn start(&mut self, kind: u8, flags: u64) -> Rep {
        self.out.resize(self.out.len().next_multiple_of(8), 0);
        Rep::new(kind, flags, self.out.len() as u64)
    }

    fn value(&mut self, field: Field, value: &'a Value) -> Rep {
        let inlined = |kind, payload: u32| Rep::new(kind, Rep::INLINED, payload.into());
        match value {
            _ if field == Field::Variability => inlined(rep::VARIABILITY, value.number().unwrap_or(0.0) as u32),
            Value::Numbers(numbers) => self.numbers(numbers),
            Value::Text(TextKind::Token, text) => inlined(rep::TOKEN, self.tokens.index(text)),
            Value::Text(TextKind::Asset, text) => inlined(rep::ASSET, self.tokens.index(text)),
            Value::Text(TextKind::String, text) => inlined(rep::STRING, self.strings.index(self.tokens.index(text))),
            Value::Texts(texts) => self.token_list(rep::TOKEN, Rep::ARRAY, texts.iter()),
            Value::Samples(samples) => self.samples(samples),
            Value::List(list) => self.list(field, list),
            Value::Specifier(specifier) => inlined(rep::SPECIFIER, *specifier as u32),
            Value::Blocked | Value::Other | Value::Selections(_) => inlined(rep::VALUE_BLOCK, 0),
        }
    }

    fn token_list(&mut self, kind: u8, flags: u64, texts: impl ExactSizeIterator<Item = &'a Name>) -> Rep {
        let rep = self.start(kind, flags);
        push_len(&mut self.out, texts.len());
        texts.for_each(|text| self.out.extend(self.tokens.index(text).to_le_bytes()));
        rep
    }

    fn numbers(&mut self, numbers: &'a Numbers) -> Rep {
        let Numbers { scalar, shape, is_array, ref bytes } = *numbers;
        let kind =
            (1..=30).find(|&kind| rep::numeric(kind) == Some((scalar, shape))).expect("the writer uses USD's types");
        if !is_array && bytes.len() <= 4 {
            return Rep::new(kind, Rep::INLINED, bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
        if let Some(&known) = self.numbers.get(&(kind, is_array, &**bytes)) {
            return known;
        }
        let is_packed = scalar == Scalar::I32 && shape.width() == 1 && numbers.len() >= rep::SHORTEST_COMPRESSED;
        let rep = self.start(kind, if is_array { Rep::ARRAY } else { 0 } | if is_packed { Rep::COMPRESSED } else { 0 });
        if is_array {
            push_len(&mut self.out, numbers.len());
        }
        if is_packed {
            pack_words(&numbers.indices(), &mut self.out)
        } else {
            self.out.extend_from_slice(bytes)
        }
        *self.numbers.entry((kind, is_array, bytes)).or_insert(rep)
    }

    fn samples(&mut self, samples: &'a [(f64, Value)]) -> Rep {
        let values: Vec<Rep> = samples.iter().map(|(_, value)| self.value(Field::Default, value)).collect();
        let bytes: Vec<u8> = samples.iter().flat_map(|(time, _)| time.to_le_bytes()).collect();
        let times = self.times.get(&bytes).copied().unwrap_or_else(|| {
            let rep = self.start(rep::DOUBLE_VECTOR, 0);
            push_len(&mut self.out, samples.len());
            self.out.extend(&bytes);
            *self.times.entry(bytes).or_insert(rep)
        });
        let rep = self.start(rep::TIME_SAMPLES, 0);
        // The times and the values each follow a jump over their data. That lies elsewhere, so each jumps over itself.
        let words = [8, times.0, 8, samples.len() as u64].into_iter().chain(values.iter().map(|value| value.0));
        self.out.extend(words.flat_map(u64::to_le_bytes));
        rep
    }

    fn list(&mut self, field: Field, list: &'a ListOp) -> Rep {
        let has_tokens = field == Field::ApiSchemas;
        let rep = self.start(if has_tokens { rep::TOKEN_LIST_OP } else { rep::PATH_LIST_OP }, 0);
        let bits_at = self.out.len();
        self.out.push(0);
        for (edit, bit) in rep::LIST_PARTS {
            let Some((_, items)) = list.parts().iter().find(|(held, _)| *held == edit) else { continue };
            self.out[bits_at] |= bit | if edit == Edit::Explicit { rep::IS_EXPLICIT } else { 0 };
            push_len(&mut self.out, items.len());
            for item in items {
                let index = if has_tokens { self.tokens.index(&item.text) } else { self.path(&item.text) };
                self.out.extend(index.to_le_bytes());
            }
        }
        rep
    }

    fn path(&self, text: &'a str) -> u32 {
        let (prim, property) = path::split_property(text);
        let steps = prim.split('/').map(|name| (name, false)).chain([(property, true)]);
        let step = |row, (name, is_property)| self.paths.get(&(row, name, is_property)).copied();
        let row = steps.filter(|(name, _)| !name.is_empty()).try_fold(0, step);
        row.expect("the writer targets only specs that it made") as u32
    }
}
