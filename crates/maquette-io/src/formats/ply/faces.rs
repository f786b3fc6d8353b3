//! Reads the elements of a PLY that connect its vertices: `face`, `tristrips` and `edge`.

use std::collections::BTreeMap;

use maquette_scene::{Blob, Error, codes, parallel};

use super::header::{Element, Encoding};
use super::records::{Decoder, Record, Run};
use super::vertices::ColorProperties;
use crate::formats::mesh::polygon::Triangulator;
use crate::formats::mesh::text::{Fault, Words};
use crate::formats::mesh::weld::{Piece, Welder, concatenate};
use crate::limits::Budget;
use crate::source::evict;

/// The names of the list of a face's vertices.
pub(super) const INDICES: &[&str] = &["vertex_indices", "vertex_index"];

/// What one textured part is charged to the budget, for its table and its primitive.
const PART_BYTES: u64 = 2048;

pub(super) enum Faces {
    /// The indices of triangles.
    Plain(Vec<u32>),
    /// The corners for each texture's number. A key is a vertex and the bits of two texture coordinates.
    Textured(BTreeMap<usize, Vec<Piece>>),
    /// A key of `colors` is a vertex and the bits of a colour. `uvs` is empty, or has the same corners as textured faces.
    Colored { colors: Vec<Piece>, uvs: Vec<Piece> },
}

pub(super) struct FaceReader<'a> {
    pub file: &'a Blob,
    pub encoding: Encoding,
    pub positions: &'a [[f32; 3]],
    pub budget: &'a Budget,
}

impl FaceReader<'_> {
    #[inline]
    fn index(&self, value: f64, record: &Record) -> Result<u32, Fault> {
        if value >= 0.0 && value < self.positions.len() as f64 {
            return Ok(value as u32);
        }
        Err(Fault::at(record.place, format!("there is no vertex {value}; the file has {}", self.positions.len())))
    }

    /// The result of `read` for each run, on all cores.
    fn each_run<T: Send>(&self, runs: &[Run], read: impl Fn(Run) -> Result<T, Fault> + Sync) -> Result<Vec<T>, Fault> {
        let results =
            parallel::map(runs.len(), 1, |run| read(runs[run]).inspect(|_| evict(self.file, runs[run].bytes)));
        results.into_iter().collect()
    }

    /// The indices that `add` makes of each record.
    fn indices(
        &self,
        decoder: &Decoder,
        runs: &[Run],
        add: impl Fn(&Record, &mut Triangulator, &mut Vec<u32>) -> Result<(), Fault> + Sync,
    ) -> Result<Vec<u32>, Fault> {
        let parts = self.each_run(runs, |run| {
            let (mut indices, mut triangulator) = (Vec::new(), Triangulator::default());
            decoder.for_each(run, |_, record| add(record, &mut triangulator, &mut indices))?;
            self.budget.spend(4 * indices.len() as u64)?;
            Ok(indices)
        })?;
        Ok(concatenate(parts)?)
    }

    /// Calls `corner` with the place in the polygon and the vertex of each corner of its triangles.
    #[inline]
    fn triangulate(
        &self,
        record: &Record,
        triangulator: &mut Triangulator,
        mut corner: impl FnMut(usize, u32),
    ) -> Result<(), Fault> {
        let polygon = &record.lists[0];
        polygon.iter().try_for_each(|&value| self.index(value, record).map(drop))?;
        let position = |at: usize| self.positions[polygon[at] as usize];
        triangulator.split(polygon.len(), position, |triangle| {
            triangle.into_iter().for_each(|at| corner(at, polygon[at] as u32))
        });
        Ok(())
    }

    fn list_of(element: &Element) -> Result<Option<usize>, Error> {
        let missing =
            || Error::new("the faces of this PLY have no list called vertex_indices").with_code(codes::UNREADABLE);
        element.find(INDICES, true).ok_or_else(missing).map(Some)
    }

    /// The colours of faces are read only if `takes_colors`, and if the faces show no texture.
    pub fn faces(
        &self,
        element: &Element,
        runs: &[Run],
        takes_colors: bool,
        has_textures: bool,
    ) -> Result<Faces, Fault> {
        let lists = [Self::list_of(element)?, element.find(&["texcoord"], true)];
        let textured = |number| self.textured(&Decoder::new(element, self.encoding, &[number], &lists), runs);
        let has_uvs = lists[1].is_some();
        if takes_colors
            && !(has_uvs && has_textures)
            && let Some(colors) = ColorProperties::of(element, self.encoding, runs)?
        {
            let decoder = Decoder::new(element, self.encoding, &colors.properties, &lists);
            let pieces = self.each_run(runs, |run| {
                let (mut welder, mut triangulator) = (Welder::default(), Triangulator::default());
                decoder.for_each(run, |_, record| {
                    let [first, second]: [u32; 2] = bytemuck::cast(colors.color(&record.scalars));
                    self.triangulate(record, &mut triangulator, |_, vertex| welder.add([vertex, first, second]))
                })?;
                Ok(welder.take(self.budget)?)
            })?;
            let uvs = if has_uvs { textured(None)?.into_values().flatten().collect() } else { Vec::new() };
            return Ok(Faces::Colored { colors: pieces.into_iter().flatten().collect(), uvs });
        }
        if has_uvs {
            return textured(element.find(&["texnumber"], false)).map(Faces::Textured);
        }
        if self.encoding == Encoding::Ascii && element.properties.len() == 1 {
            let parts = self.each_run(runs, |run| self.plain_triangles(run))?;
            if let Some(parts) = parts.into_iter().collect() {
                return Ok(Faces::Plain(concatenate(parts)?));
            }
        }
        let decoder = Decoder::new(element, self.encoding, &[], &lists);
        let add = |record: &Record, triangulator: &mut _, indices: &mut Vec<u32>| {
            self.triangulate(record, triangulator, |_, vertex| indices.push(vertex))
        };
        self.indices(&decoder, runs, add).map(Faces::Plain)
    }

    /// The indices of text whose lines are all like `3 0 1 2`, which is the commonest kind. Any other gives `None`.
    fn plain_triangles(&self, run: Run) -> Result<Option<Vec<u32>>, Fault> {
        let (mut words, mut indices) = (Words(run.bytes), Vec::new());
        let mut read_line = || {
            words.0 = words.rest().strip_prefix(b"3")?;
            for _ in 0..3 {
                words.0 = words.0.strip_prefix(b" ")?;
                indices.push(words.leading_integer().filter(|&at| (at as u64) < self.positions.len() as u64)? as u32);
            }
            matches!(words.0, [] | [b'\n' | b'\r', ..] | [b' ', b'\n' | b'\r', ..]).then_some(())
        };
        if !(0..run.count).all(|_| read_line().is_some()) {
            return Ok(None);
        }
        self.budget.spend(4 * indices.len() as u64)?;
        Ok(Some(indices))
    }

    fn textured(&self, decoder: &Decoder, runs: &[Run]) -> Result<BTreeMap<usize, Vec<Piece>>, Fault> {
        let read = self.each_run(runs, |run| {
            let (mut welders, mut triangulator) = (BTreeMap::<usize, Welder>::new(), Triangulator::default());
            decoder.for_each(run, |_, record| {
                let welder = welders.entry(record.scalars[0] as usize).or_default();
                self.triangulate(record, &mut triangulator, |at, vertex| {
                    let [u, v] = record.lists[1].as_chunks().0.get(at).copied().unwrap_or_default();
                    welder.add([vertex, (u as f32).to_bits(), ((1.0 - v) as f32).to_bits()]);
                })
            })?;
            self.budget.spend(PART_BYTES * welders.len() as u64)?;
            welders
                .into_iter()
                .map(|(number, mut welder)| Ok((number, welder.take(self.budget)?)))
                .collect::<Result<Vec<_>, _>>()
        })?;
        let mut parts = BTreeMap::<usize, Vec<Piece>>::new();
        read.into_iter().flatten().for_each(|(number, pieces)| parts.entry(number).or_default().extend(pieces));
        Ok(parts)
    }

    /// The triangles of strips, in which a negative index starts a new strip.
    pub fn strips(&self, element: &Element, runs: &[Run]) -> Result<Vec<u32>, Fault> {
        self.indices(
            &Decoder::new(element, self.encoding, &[], &[Self::list_of(element)?]),
            runs,
            |record, _, indices| {
                for strip in record.lists[0].split(|&value| value < 0.0) {
                    for (number, window) in strip.windows(3).enumerate() {
                        for at in if number % 2 == 0 { [0, 1, 2] } else { [1, 0, 2] } {
                            indices.push(self.index(window[at], record)?);
                        }
                    }
                }
                Ok(())
            },
        )
    }

    pub fn edges(&self, element: &Element, runs: &[Run]) -> Result<Vec<u32>, Fault> {
        let ends = [element.find(&["vertex1"], false), element.find(&["vertex2"], false)];
        let runs = if ends.contains(&None) { &[] } else { runs };
        self.indices(&Decoder::new(element, self.encoding, &ends, &[]), runs, |record, _, indices| {
            indices.extend([self.index(record.scalars[0], record)?, self.index(record.scalars[1], record)?]);
            Ok(())
        })
    }
}
