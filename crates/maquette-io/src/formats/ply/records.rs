//! Decodes the records of an element, whatever the encoding and the types and order of its properties.

use super::header::{Element, Encoding, Property, Scalar};
use crate::formats::mesh::text::{Fault, Lines, Words};

/// The most scalar properties that a reader takes from one element.
const SLOTS: usize = 12;

/// Consecutive records of one element.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub bytes: &'a [u8],
    pub count: usize,
}

/// The wanted properties of one record, each in its slot.
#[derive(Default)]
pub(super) struct Record<'a> {
    /// The file from the record's start on, for messages.
    pub place: &'a [u8],
    pub scalars: [f64; SLOTS],
    pub lists: [Vec<f64>; 2],
}

pub(super) struct Decoder<'a> {
    element: &'a Element,
    encoding: Encoding,
    /// For each property, its slot among the scalars or the lists, if it is wanted.
    slots: Vec<Option<usize>>,
}

impl<'a> Decoder<'a> {
    /// `scalars` and `lists` have the index of the property for each slot.
    pub fn new(element: &'a Element, encoding: Encoding, scalars: &[Option<usize>], lists: &[Option<usize>]) -> Self {
        let slot = |property| {
            [scalars, lists].into_iter().find_map(|wanted| wanted.iter().position(|&at| at == Some(property)))
        };
        Self { element, encoding, slots: (0..element.properties.len()).map(slot).collect() }
    }

    /// Calls `visit` with the number and the values of each record of `run`.
    #[inline]
    pub fn for_each<'r>(
        &self,
        run: Run<'r>,
        mut visit: impl FnMut(usize, &Record<'r>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let (mut record, mut rest) = (Record::default(), run.bytes);
        let (columns, stride) = (self.columns(), self.element.stride());
        for number in 0..run.count {
            record.place = rest;
            if self.encoding == Encoding::Ascii {
                let mut lines = Lines(rest);
                (record.place, rest) = (lines.next().unwrap_or_default(), lines.0);
                self.read_line(&mut record)?;
            } else if let Some(stride) = stride {
                for &(offset, scalar, slot) in &columns {
                    record.scalars[slot] = scalar.decode(&rest[offset..], self.encoding);
                }
                rest = &rest[stride..];
            } else {
                self.read_with_lists(&mut rest, &mut record);
            }
            visit(number, &record)?;
        }
        Ok(())
    }

    /// The offset, the type and the slot of each wanted property, for an element that has no lists.
    fn columns(&self) -> Vec<(usize, Scalar, usize)> {
        let mut end = 0;
        let column = |(property, slot): (&Property, &Option<usize>)| {
            end += property.scalar.size();
            slot.map(|slot| (end - property.scalar.size(), property.scalar, slot))
        };
        self.element.properties.iter().zip(&self.slots).filter_map(column).collect()
    }

    #[inline(always)]
    fn read_line(&self, record: &mut Record) -> Result<(), Fault> {
        let mut words = Words(record.place);
        for (property, &slot) in self.element.properties.iter().zip(&self.slots) {
            match (property.length, slot) {
                (None, Some(slot)) => record.scalars[slot] = read_word(&mut words, property.scalar)?,
                (None, None) => _ = words.word(),
                (Some(length), slot) => {
                    let count = read_word(&mut words, length)? as usize;
                    slot.into_iter().for_each(|slot| record.lists[slot].clear());
                    for _ in 0..count {
                        let value = read_word(&mut words, property.scalar)?;
                        slot.into_iter().for_each(|slot| record.lists[slot].push(value));
                    }
                }
            }
        }
        Ok(())
    }

    /// [`skip_binary`] has checked that the whole record is there.
    #[inline]
    fn read_with_lists(&self, rest: &mut &[u8], record: &mut Record) {
        let mut take = |len: usize| rest.split_off(..len).unwrap_or_default();
        for (&Property { scalar, length, .. }, &slot) in self.element.properties.iter().zip(&self.slots) {
            let count = length.map_or(1, |length| length.decode(take(length.size()), self.encoding) as usize);
            let bytes = take(count * scalar.size());
            match (length, slot) {
                (_, None) => {}
                (None, Some(slot)) => record.scalars[slot] = scalar.decode(bytes, self.encoding),
                (Some(_), Some(slot)) => {
                    record.lists[slot].clear();
                    record.lists[slot]
                        .extend(bytes.chunks_exact(scalar.size()).map(|item| scalar.decode(item, self.encoding)));
                }
            }
        }
    }
}

#[inline(always)]
fn read_word(words: &mut Words, scalar: Scalar) -> Result<f64, Fault> {
    if !scalar.is_float() {
        let mut ahead = Words(words.rest());
        if let Some(integer) = ahead.leading_integer().filter(|_| matches!(ahead.0, [] | [..=b' ', ..])) {
            *words = ahead;
            return Ok(integer as f64);
        }
    }
    words.number()
}

/// The size of the first `count` binary records in `bytes`, or `None` if they reach past its end.
pub(super) fn skip_binary(bytes: &[u8], element: &Element, encoding: Encoding, count: usize) -> Option<usize> {
    let mut rest = bytes;
    for _ in 0..count {
        for &Property { scalar, length, .. } in &element.properties {
            let items = match length {
                Some(length) => length.decode(rest.split_off(..length.size())?, encoding) as usize,
                None => 1,
            };
            rest = rest.get(items.checked_mul(scalar.size())?..)?;
        }
    }
    Some(bytes.len() - rest.len())
}
