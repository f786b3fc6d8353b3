//! The header and the tables of a USDC file.

use super::compression::{unpack, unpack_words};
use super::cursor::Cursor;
use super::rep::Rep;
use crate::context::Context;
use crate::formats::mesh::text::Fault;
use crate::formats::usd::layer::{Name, allow_items};

/// The kinds of spec.
pub(super) const ATTRIBUTE: u32 = 1;
pub(super) const PRIM: u32 = 6;
pub(super) const PSEUDO_ROOT: u32 = 7;
pub(super) const RELATIONSHIP: u32 = 8;
pub(super) const VARIANT: u32 = 10;

/// A path, as its last element and the path that this follows.
#[derive(Clone, Copy)]
pub(super) struct Step {
    /// `None` for the root.
    pub parent: Option<u32>,
    pub token: u32,
    pub is_property: bool,
}

#[derive(Default)]
pub(super) struct Tables {
    /// The minor version. The major one is zero.
    pub version: u8,
    pub tokens: Vec<Name>,
    pub strings: Vec<Name>,
    /// The token of each field's name, and its value.
    pub fields: Vec<(u32, Rep)>,
    /// Runs of field indices, each ended by `u32::MAX`.
    pub field_sets: Vec<u32>,
    /// The empty path has no step.
    pub paths: Vec<Option<Step>>,
    /// The indices of the paths, parents first.
    pub path_order: Vec<u32>,
    /// The path, the start of the field set and the kind of each spec.
    pub specs: Vec<[u32; 3]>,
    /// Where the table of specs starts, for messages.
    pub specs_offset: u64,
}

impl Tables {
    pub fn read(file: &[u8], context: &Context) -> Result<Self, Fault> {
        let (mut header, budget) = (Cursor::new(file).to(8)?, context.budget);
        let [major, version, patch, ..] = header.array::<8>()?;
        if major > 0 || version < 4 {
            let message = format!("this is version {major}.{version}.{patch} of USDC; expected 0.4.0 or a later 0.x");
            return Err(Fault::at(&file[8..], message));
        }
        let offset = header.u64()?;
        let mut contents = header.to(offset)?;
        let count = contents.u64()?;
        let rows = contents.take(count, 32)?.as_chunks::<32>().0;
        // Each section starts with the number of its rows.
        let section = |name: &str, row_bytes: u64| {
            let row = rows.iter().find(|row| row[..16].split(|&byte| byte == 0).next() == Some(name.as_bytes()));
            let row = row.ok_or_else(|| header.fault(format!("the table of contents lists no {name}")))?;
            let mut cursor = contents.to(Cursor::new(&row[16..]).u64()?)?;
            let count = cursor.u64()?;
            budget.spend(count.saturating_mul(row_bytes))?;
            Ok::<_, Fault>((cursor, count))
        };
        let mut tables = Self { version, ..Self::default() };

        let (mut cursor, count) = section("TOKENS", 48)?;
        let len = cursor.u64()?;
        let text = unpack(&mut cursor, len, budget)?;
        budget.spend(text.len() as u64)?;
        let tokens = text.split(|&byte| byte == 0).take(allow_items("tokens", count, context)?);
        tables.tokens = tokens.map(|token| String::from_utf8_lossy(token).into()).collect();

        let (mut cursor, count) = section("STRINGS", 16)?;
        for index in cursor.take(count, 4)?.as_chunks().0 {
            tables.strings.push(cursor.row(&tables.tokens, u32::from_le_bytes(*index), "token")?.clone());
        }

        let (mut cursor, count) = section("FIELDS", 16)?;
        let (names, reps) = (unpack_words(&mut cursor, count, budget)?, unpack(&mut cursor, count * 8, budget)?);
        tables.fields =
            names.into_iter().zip(reps.as_chunks().0.iter().map(|&rep| Rep(u64::from_le_bytes(rep)))).collect();

        let (mut cursor, count) = section("FIELDSETS", 0)?;
        tables.field_sets = unpack_words(&mut cursor, count, budget)?;

        let (cursor, count) = section("PATHS", 48)?;
        tables.read_paths(cursor, count, context)?;

        let (mut cursor, count) = section("SPECS", 12)?;
        tables.specs_offset = cursor.at as u64;
        let [paths, sets, kinds] = columns(&mut cursor, count, context)?;
        tables.specs = (0..paths.len()).map(|row| [paths[row], sets[row], kinds[row]]).collect();
        Ok(tables)
    }

    /// The tree is stored depth first. Each row's jump says whether a child follows it, and how far on its sibling is.
    fn read_paths(&mut self, mut cursor: Cursor, count: u64, context: &Context) -> Result<(), Fault> {
        let (start, rows) = (cursor, cursor.u64()?);
        let [indices, tokens, jumps] = columns(&mut cursor, rows, context)?;
        let damaged = || start.fault("the table of paths does not form a tree");
        // The empty path has no row.
        if count > 2 * rows + 1 {
            return Err(damaged());
        }
        self.paths = vec![None; count as usize];
        let mut pending = Vec::from_iter((rows > 0).then_some((0, None)));
        while let Some((row, parent)) = pending.pop() {
            let &index: &u32 = indices.get(row).ok_or_else(damaged)?;
            let (token, jump) = (tokens[row] as i32, jumps[row] as i32);
            start.row(&self.tokens, token.unsigned_abs(), "token")?;
            let slot = self.paths.get_mut(index as usize).filter(|slot| slot.is_none()).ok_or_else(damaged)?;
            *slot = Some(Step { parent, token: token.unsigned_abs(), is_property: token < 0 });
            self.path_order.push(index);
            pending.extend((jump >= 0).then(|| (row + jump.max(1) as usize, parent)));
            pending.extend((jump > 0 || jump == -1).then_some((row + 1, Some(index))));
        }
        Ok(())
    }
}

fn columns(cursor: &mut Cursor, rows: u64, context: &Context) -> Result<[Vec<u32>; 3], Fault> {
    let mut column = || unpack_words(cursor, rows, context.budget);
    Ok([column()?, column()?, column()?])
}
