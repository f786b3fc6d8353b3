//! The records of a binary STL, and the two conventions for their colours.

use maquette_scene::{Blob, Error, Finding, Severity, codes, parallel};

use crate::formats::mesh::text::{CHUNK, Fault};
use crate::formats::mesh::weld::{Key, Piece, Welder};
use crate::limits::Budget;
use crate::source::evict;

/// Eighty bytes of text, and the number of triangles.
pub(super) const HEADER: usize = 84;

/// A normal, three corners and two bytes of attributes.
pub(super) const RECORD: usize = 50;

fn stated_count(file: &[u8]) -> Option<u64> {
    Some(u32::from_le_bytes(*file.get(80..)?.first_chunk()?).into())
}

pub(crate) fn has_stated_length(file: &[u8]) -> bool {
    stated_count(file).is_some_and(|count| HEADER as u64 + count * RECORD as u64 == file.len() as u64)
}

/// The key of a position of the file, turned from +Z up to +Y up. Adding zero makes -0 equal to 0.
#[inline]
pub(super) fn key([x, y, z]: [f32; 3]) -> Key {
    [(x + 0.0).to_bits(), (z + 0.0).to_bits(), (0.0 - y).to_bits()]
}

/// The file's triangles. Programs that write as they go leave a wrong count, so the length decides if it fits.
pub(super) fn records<'a>(file: &'a [u8], findings: &mut Vec<Finding>) -> Result<&'a [[u8; RECORD]], Fault> {
    let Some(stated) = stated_count(file) else {
        let message = format!("the file has {} bytes, and the header of a binary STL alone has {HEADER}", file.len());
        return Err(Fault::at(&file[file.len()..], message));
    };
    let (records, rest) = file[HEADER..].as_chunks::<RECORD>();
    let found = records.len() as u64;
    if stated == found {
        return Ok(records);
    }
    let is_padding = |from: usize| records[from..].as_flattened().iter().all(|&byte| byte == 0);
    let (count, message) = match stated as usize {
        count if stated > 0 && stated < found && (!rest.is_empty() || is_padding(count)) => {
            (count, format!("the bytes after the {stated} triangles that the header states were ignored"))
        }
        _ if rest.is_empty() && found > 0 => {
            let cause = if stated > found { ", and may have been cut short" } else { "" };
            (
                records.len(),
                format!("the header states {stated} triangles, but the file holds {found}{cause}; those were read"),
            )
        }
        _ => {
            let needed = HEADER as u64 + stated * RECORD as u64;
            let message = format!(
                "the header states {stated} triangles, which take {needed} bytes, but the file has {}; it was cut short, \
                 saved as text, or is not an STL",
                file.len()
            );
            return Err(Fault::at(&file[80..], message));
        }
    };
    findings.push(Finding::new(Severity::Warning, codes::COUNT_MISMATCH, "", message));
    Ok(&records[..count])
}

/// The corners of `records`, and the attribute bytes of each, unless all of those are zero.
pub(super) fn corners(file: &Blob, records: &[[u8; RECORD]], budget: &Budget) -> Result<(Vec<Piece>, Vec<u16>), Error> {
    let runs: Vec<_> = records.chunks(CHUNK / RECORD).collect();
    let read = parallel::map(runs.len(), 1, |run| {
        let (mut welder, mut used_bits) = (Welder::default(), 0);
        let attribute = |record: &[u8; RECORD]| u16::from_le_bytes([record[48], record[49]]);
        for record in runs[run] {
            let number = |at: usize| f32::from_le_bytes([record[at], record[at + 1], record[at + 2], record[at + 3]]);
            for at in [12, 24, 36] {
                welder.add(key([number(at), number(at + 4), number(at + 8)]));
            }
            used_bits |= attribute(record);
        }
        let attributes: Option<Vec<u16>> = (used_bits != 0).then(|| runs[run].iter().map(attribute).collect());
        evict(file, runs[run].as_flattened());
        welder.take(budget).map(|pieces| (pieces, attributes))
    });
    let (mut pieces, mut attributes) = (Vec::new(), Vec::new());
    for (run, outcome) in read.into_iter().enumerate() {
        let (own_pieces, own_attributes) = outcome?;
        pieces.extend(own_pieces);
        if let Some(own) = own_attributes {
            attributes.resize(records.len(), 0);
            attributes[run * runs[0].len()..][..own.len()].copy_from_slice(&own);
        }
    }
    Ok((pieces, attributes))
}

/// How the attribute bytes of a triangle hold an sRGB colour, in five bits a channel.
#[derive(Clone, Copy)]
pub(super) enum Palette {
    /// VisCAM and SolidView: blue is in the low bits, and the top bit is set if there is a colour.
    VisCam,
    /// Materialise Magics: red is in the low bits, and the top bit selects the header's colour.
    Magics([u8; 3]),
}

impl Palette {
    pub fn of(file: &[u8]) -> Self {
        let header = &file[..file.len().min(80)];
        let color = memchr::memmem::find(header, b"COLOR=").and_then(|at| header[at + 6..].first_chunk());
        color.map_or(Self::VisCam, |&color| Self::Magics(color))
    }

    pub fn default_color(self) -> Option<[f32; 3]> {
        match self {
            Self::VisCam => None,
            Self::Magics(color) => Some(color.map(|code| f32::from(code) / 255.0)),
        }
    }

    pub fn color(self, attribute: u16) -> Option<[f32; 3]> {
        let [low, middle, high] = [0, 5, 10].map(|shift| f32::from(attribute >> shift & 31) / 31.0);
        match (self, attribute >> 15) {
            (Self::VisCam, 1) => Some([high, middle, low]),
            (Self::Magics(_), 0) => Some([low, middle, high]),
            _ => self.default_color(),
        }
    }
}
