//! The second pass over an OBJ. It triangulates the faces, and sorts all elements into the parts that become primitives.

use maquette_scene::{Blob, Error, Topology, parallel};
use rustc_hash::FxHashMap;

use super::attributes::{Attributes, Chunk};
use super::statements::{State, Statements};
use crate::formats::mesh::polygon::Triangulator;
use crate::formats::mesh::text::{Fault, Words, quoted};
use crate::formats::mesh::weld::{Key, Piece, Welder};
use crate::limits::Budget;
use crate::source::evict;

/// In the key of a corner, which is the indices of its position, texture coordinates and normal: it has no such index.
pub(super) const ABSENT: u32 = u32::MAX;

/// In place of the index of a normal, this plus a smoothing group says that the normal is to be generated.
pub(super) const SMOOTHED: u32 = 1 << 31;

/// What one part is charged to the budget, for its primitive and perhaps its mesh and node.
const PART_BYTES: u64 = 2048;

/// What the elements of one primitive have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Label<'a> {
    pub object: &'a [u8],
    pub group: &'a [u8],
    pub material: Option<&'a [u8]>,
    pub topology: Topology,
    /// Flat faces are a primitive with no normals, so that they can share vertices.
    pub has_normals: bool,
}

/// Values by their labels, in the order of first use.
#[derive(Default)]
struct Parts<'a, T> {
    list: Vec<(Label<'a>, T)>,
    places: FxHashMap<Label<'a>, usize>,
}

impl<'a, T: Default> Parts<'a, T> {
    fn place(&mut self, label: Label<'a>, budget: &Budget) -> Result<usize, Error> {
        let place = *self.places.entry(label).or_insert(self.list.len());
        if place == self.list.len() {
            budget.spend(PART_BYTES)?;
            self.list.push((label, T::default()));
        }
        Ok(place)
    }
}

pub(super) type Part<'a> = (Label<'a>, Vec<Piece>);

pub(super) fn read<'a>(
    file: &Blob,
    chunks: &[Chunk<'a>],
    attributes: &Attributes,
    budget: &Budget,
) -> Result<Vec<Part<'a>>, Fault> {
    let read = parallel::map(chunks.len(), 1, |chunk| {
        let parts = read_chunk(&chunks[chunk], attributes, budget);
        evict(file, chunks[chunk].text);
        parts
    });
    let mut parts = Parts::<Vec<Piece>>::default();
    for chunk in read {
        for (label, pieces) in chunk?.into_iter().filter(|(_, pieces)| !pieces.is_empty()) {
            let place = parts.place(label, budget)?;
            parts.list[place].1.extend(pieces);
        }
    }
    Ok(parts.list)
}

fn read_chunk<'a>(chunk: &Chunk<'a>, attributes: &Attributes, budget: &Budget) -> Result<Vec<Part<'a>>, Fault> {
    let (mut state, mut parts) = (chunk.state, Parts::<Welder>::default());
    let mut indexer = Indexer { before: chunk.counts, totals: attributes.counts() };
    let (mut triangulator, mut corners, mut latest) = (Triangulator::default(), Vec::<Key>::new(), None);
    for statement in Statements::new(chunk.text) {
        let mut words = Words(statement);
        let topology = match words.word() {
            b"f" | b"fo" => Topology::Triangles,
            b"l" => Topology::Lines,
            b"p" => Topology::Points,
            keyword => {
                match keyword {
                    b"v" => indexer.before[0] += 1,
                    b"vt" => indexer.before[1] += 1,
                    b"vn" => indexer.before[2] += 1,
                    _ if state.apply(keyword, words) => latest = None,
                    _ => {}
                }
                continue;
            }
        };
        corners.clear();
        while !words.is_done() {
            corners.push(indexer.corner(&mut words)?);
        }
        // Exporters write a loose edge or vertex as a face too.
        let topology = match corners.len() {
            0 => continue,
            1 => Topology::Points,
            2 => topology.min(Topology::Lines),
            _ => topology,
        };
        let has_normals = choose_normals(&mut corners, topology, &state);
        let place = match latest {
            Some((kind, place)) if kind == (topology, has_normals) => place,
            _ => {
                let (object, group) = (state.object.unwrap_or_default(), state.group.unwrap_or_default());
                parts.place(Label { object, group, material: state.material, topology, has_normals }, budget)?
            }
        };
        latest = Some(((topology, has_normals), place));
        let welder = &mut parts.list[place].1;
        match topology {
            Topology::Triangles => triangulator.split(
                corners.len(),
                |corner| attributes.positions[corners[corner][0] as usize],
                |triangle| triangle.into_iter().for_each(|corner| welder.add(corners[corner])),
            ),
            Topology::Lines => corners.windows(2).flatten().for_each(|&corner| welder.add(corner)),
            _ => corners.iter().for_each(|&corner| welder.add(corner)),
        }
    }
    parts.list.into_iter().map(|(label, mut welder)| Ok((label, welder.take(budget)?))).collect()
}

/// Gives all corners of an element a normal or a smoothing group, or none of them. Returns whether they have one.
#[inline]
fn choose_normals(corners: &mut [Key], topology: Topology, state: &State) -> bool {
    if corners.iter().all(|corner| corner[2] != ABSENT) {
        return true;
    }
    let group = state.smoothing.filter(|&group| group != 0 && topology == Topology::Triangles);
    corners.iter_mut().for_each(|corner| corner[2] = group.map_or(ABSENT, |group| SMOOTHED + group));
    group.is_some()
}

/// Turns the numbers in an element into indices. Each array counts positions, texture coordinates and normals.
struct Indexer {
    before: [usize; 3],
    totals: [usize; 3],
}

impl Indexer {
    #[inline(always)]
    fn corner(&self, words: &mut Words) -> Result<Key, Fault> {
        let start = *words;
        let takes_slash = |words: &mut Words| words.0.strip_prefix(b"/").map(|rest| words.0 = rest).is_some();
        let position = self.index(words, 0, start)?;
        let uv = if takes_slash(words) { self.index(words, 1, start)? } else { ABSENT };
        let normal = if takes_slash(words) { self.index(words, 2, start)? } else { ABSENT };
        takes_slash(words);
        if position == ABSENT || !matches!(words.0, [] | [..=b' ' | b'#' | b'\\', ..]) {
            let message = format!("expected indices such as 1/2/3, and found {}", quoted({ start }.word()));
            return Err(Fault::at(start.0, message));
        }
        Ok([position, uv, normal])
    }

    #[inline(always)]
    fn index(&self, words: &mut Words, kind: usize, corner: Words) -> Result<u32, Fault> {
        let Some(number) = words.leading_integer() else { return Ok(ABSENT) };
        let found = if number < 0 { self.before[kind] as i64 + number } else { number - 1 };
        if (found as u64) < self.totals[kind] as u64 {
            Ok(found as u32)
        } else if kind == 0 || (number != 0 && self.totals[kind] > 0) {
            Err(self.out_of_range(corner.0, kind, number))
        } else {
            // Files that lost their `vt` or `vn` lines, or that write 0 for none, are common, and harmless.
            Ok(ABSENT)
        }
    }

    #[cold]
    fn out_of_range(&self, place: &[u8], kind: usize, number: i64) -> Fault {
        let what = ["vertex", "texture coordinate", "normal"][kind];
        let reason = match number {
            0 => "indices start at 1".to_owned(),
            1.. => format!("the file has {}", self.totals[kind]),
            _ => format!("only {} come before this line", self.before[kind]),
        };
        Fault::at(place, format!("there is no {what} {number}; {reason}"))
    }
}
