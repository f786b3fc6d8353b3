//! Finds where the records of each element lie, and splits them into runs for threads.

use maquette_scene::{Blob, parallel};

use super::header::{Element, Encoding};
use super::records::{Run, skip_binary};
use crate::formats::mesh::text::{self, Fault, Lines};
use crate::formats::mesh::vertices::{RUN, allocate};
use crate::limits::Budget;
use crate::source::evict;

/// The part of the file that no element has taken yet.
pub(super) struct Body<'a> {
    file: &'a Blob,
    encoding: Encoding,
    bytes: &'a [u8],
    /// For an ASCII file, which has a record on each line, its chunks from the last to the first.
    chunks: Vec<Run<'a>>,
}

impl<'a> Body<'a> {
    pub fn new(file: &'a Blob, bytes: &'a [u8], encoding: Encoding) -> Self {
        let texts = if encoding == Encoding::Ascii { text::chunks(bytes, |_| true) } else { Vec::new() };
        let mut chunks = parallel::map(texts.len(), 1, |chunk| {
            let run = Run { bytes: texts[chunk], count: Lines(texts[chunk]).count() };
            evict(file, run.bytes);
            run
        });
        chunks.reverse();
        Self { file, encoding, bytes, chunks }
    }

    /// Takes the records of the next element. It fails if the file does not hold as many as the header states.
    pub fn take(&mut self, element: &Element) -> Result<Vec<Run<'a>>, Fault> {
        if element.properties.is_empty() {
            return Ok(Vec::new());
        }
        let (mut runs, mut left) = (Vec::new(), element.count);
        while left > 0 {
            let run =
                if self.encoding == Encoding::Ascii { self.take_lines(left) } else { self.take_records(element, left) };
            let Some(run) = run else {
                let message = format!(
                    "the header states {} \"{}\" elements, but the file ends before they do; it was cut short or is damaged",
                    element.count,
                    element.name.escape_debug()
                );
                return Err(Fault::at(&self.file[self.file.len()..], message));
            };
            left -= run.count;
            runs.push(run);
        }
        Ok(runs)
    }

    fn take_lines(&mut self, most: usize) -> Option<Run<'a>> {
        let chunk = self.chunks.pop()?;
        if chunk.count <= most {
            return Some(chunk);
        }
        let mut rest = Lines(chunk.bytes);
        rest.nth(most - 1);
        self.chunks.push(Run { bytes: rest.0, count: chunk.count - most });
        Some(Run { bytes: &chunk.bytes[..chunk.bytes.len() - rest.0.len()], count: most })
    }

    fn take_records(&mut self, element: &Element, most: usize) -> Option<Run<'a>> {
        let count = most.min(RUN);
        let len = match element.stride() {
            Some(stride) => stride.checked_mul(count)?,
            None => skip_binary(self.bytes, element, self.encoding, count)?,
        };
        let bytes = self.bytes.split_off(..len)?;
        if element.stride().is_none() {
            evict(self.file, bytes);
        }
        Some(Run { bytes, count })
    }

    /// Takes the faces of the commonest kind of file: triangles with 32-bit indices below `vertices`, and nothing else.
    /// Their records all have one size, so threads need no pass that finds them. It returns `None` for any other file.
    pub fn take_plain_triangles(
        &mut self,
        faces: &Element,
        vertices: u32,
        budget: &Budget,
    ) -> Result<Option<Vec<u32>>, Fault> {
        const RECORD: usize = 13;
        let is_plain = self.encoding == Encoding::LittleEndian
            && matches!(&faces.properties[..], [list] if list.scalar.size() == 4 && !list.scalar.is_float()
                && list.length.is_some_and(|length| length.size() == 1));
        let records = self.bytes.as_chunks::<RECORD>().0.get(..faces.count);
        let Some(records) = records.filter(|records| is_plain && records.iter().take(64).all(|record| record[0] == 3))
        else {
            return Ok(None);
        };
        let mut indices: Vec<[u32; 3]> = allocate(records.len(), budget)?;
        let mut verdicts = vec![false; records.len().div_ceil(4 * RUN)];
        let runs = indices.chunks_mut(4 * RUN).zip(records.chunks(4 * RUN));
        parallel::for_each(runs.zip(&mut verdicts), |((triangles, records), verdict)| {
            let mut is_sound = true;
            for (triangle, record) in triangles.iter_mut().zip(records) {
                *triangle = bytemuck::pod_read_unaligned(&record[1..]);
                is_sound &= (record[0] == 3) & (triangle[0].max(triangle[1]).max(triangle[2]) < vertices);
            }
            evict(self.file, records.as_flattened());
            *verdict = is_sound;
        });
        if verdicts.contains(&false) {
            return Ok(None);
        }
        self.bytes = &self.bytes[RECORD * records.len()..];
        Ok(Some(indices.into_flattened()))
    }
}
