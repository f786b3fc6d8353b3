//! The first pass over an OBJ. It reads the vertex data, and finds the state in which each chunk of the file starts.

use glam::DVec3;
use maquette_scene::{Blob, Error, parallel};

use super::statements::{State, Statements, is_continued, rest_as_name};
use crate::formats::mesh::text::{self, Fault, Words};
use crate::formats::mesh::vertices::unit;
use crate::formats::mesh::weld::{allow_count, concatenate};
use crate::limits::Budget;
use crate::source::evict;

/// The colour of a vertex that has none, among others that do.
pub(super) const NO_COLOR: [f32; 3] = [f32::INFINITY; 3];

/// The vertex data of a file or of a chunk.
#[derive(Default)]
pub(super) struct Attributes {
    pub positions: Vec<[f32; 3]>,
    /// The sRGB colour of each position, or none at all.
    pub colors: Vec<[f32; 3]>,
    /// With (0, 0) at the top left.
    pub uvs: Vec<[f32; 2]>,
    pub normals: Vec<[f32; 3]>,
}

impl Attributes {
    /// In the order in which a corner names them.
    pub fn counts(&self) -> [usize; 3] {
        [self.positions.len(), self.uvs.len(), self.normals.len()]
    }
}

/// A chunk of the file that has faces, lines or points.
pub(super) struct Chunk<'a> {
    pub text: &'a [u8],
    pub state: State<'a>,
    /// The [`Attributes::counts`] of all that comes before it.
    pub counts: [usize; 3],
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub attributes: Attributes,
    pub chunks: Vec<Chunk<'a>>,
    pub libraries: Vec<&'a [u8]>,
    pub has_free_forms: bool,
    /// The first statement whose keyword is not one of the format's.
    pub unknown: Option<&'a [u8]>,
}

#[derive(Default)]
struct Scanned<'a> {
    outline: Outline<'a>,
    state: State<'a>,
    has_elements: bool,
}

/// Reads the file, with `origin` subtracted from its positions.
pub(super) fn scan<'a>(file: &'a Blob, origin: DVec3, budget: &Budget) -> Result<Outline<'a>, Fault> {
    let texts = text::chunks(text::without_mark(file), |line| !is_continued(line));
    let scanned = parallel::map(texts.len(), 1, |chunk| {
        let scanned = scan_chunk(texts[chunk], origin, budget);
        evict(file, texts[chunk]);
        scanned
    });
    let (mut whole, mut state, mut counts, mut parts) = (Outline::default(), State::default(), [0; 3], Vec::new());
    for (text, scanned) in texts.into_iter().zip(scanned) {
        let Scanned { outline, state: later, has_elements } = scanned?;
        whole.chunks.extend(has_elements.then_some(Chunk { text, state, counts }));
        whole.libraries.extend(outline.libraries);
        whole.has_free_forms |= outline.has_free_forms;
        whole.unknown = whole.unknown.or(outline.unknown);
        state = state.then(later);
        counts = [0, 1, 2].map(|kind| counts[kind] + outline.attributes.counts()[kind]);
        parts.push(outline.attributes);
    }
    counts.into_iter().try_for_each(|count| allow_count("vertices", count).map(drop))?;
    whole.attributes = join(parts)?;
    Ok(whole)
}

fn join(mut parts: Vec<Attributes>) -> Result<Attributes, Error> {
    if parts.iter().any(|part| !part.colors.is_empty()) {
        parts.iter_mut().for_each(|part| part.colors.resize(part.positions.len(), NO_COLOR));
    }
    Ok(Attributes {
        positions: concatenate(parts.iter_mut().map(|part| std::mem::take(&mut part.positions)).collect())?,
        colors: concatenate(parts.iter_mut().map(|part| std::mem::take(&mut part.colors)).collect())?,
        normals: concatenate(parts.iter_mut().map(|part| std::mem::take(&mut part.normals)).collect())?,
        uvs: concatenate(parts.iter_mut().map(|part| std::mem::take(&mut part.uvs)).collect())?,
    })
}

fn scan_chunk<'a>(text: &'a [u8], origin: DVec3, budget: &Budget) -> Result<Scanned<'a>, Fault> {
    let mut scanned = Scanned::default();
    let Outline { attributes, libraries, has_free_forms, unknown, .. } = &mut scanned.outline;
    for statement in Statements::new(text) {
        let mut words = Words(statement);
        match words.word() {
            b"v" => {
                attributes.positions.push((DVec3::from(words.numbers::<3>()?) - origin).as_vec3().into());
                if let Some(color) = color(words)? {
                    attributes.colors.resize(attributes.positions.len() - 1, NO_COLOR);
                    attributes.colors.push(color);
                }
            }
            b"vt" => {
                let (u, v) = (words.number()?, if words.is_done() { 0.0 } else { words.number()? });
                attributes.uvs.push([u as f32, (1.0 - v) as f32]);
            }
            b"vn" => attributes.normals.push(unit(words.numbers::<3>()?.map(|value| value as f32))),
            b"f" | b"fo" | b"l" | b"p" => scanned.has_elements = true,
            b"mtllib" => libraries.push(rest_as_name(words)),
            b"curv" | b"curv2" | b"surf" => *has_free_forms = true,
            keyword if scanned.state.apply(keyword, words) || is_without_effect(keyword) => {}
            _ => *unknown = unknown.or(Some(statement)),
        }
    }
    let Attributes { positions, colors, uvs, normals } = &*attributes;
    budget
        .spend((12 * (positions.len() + colors.len() + normals.len()) + 8 * uvs.len() + 16 * libraries.len()) as u64)?;
    Ok(scanned)
}

/// The three numbers after a position. A single one is a weight, which only free-form geometry uses.
#[inline]
fn color(mut words: Words) -> Result<Option<[f32; 3]>, Fault> {
    let mut color = [0.0; 3];
    for channel in &mut color {
        if words.is_done() {
            return Ok(None);
        }
        *channel = words.number()? as f32;
    }
    Ok(Some(color))
}

/// The keywords of display settings, and those that only give details of free-form geometry.
fn is_without_effect(keyword: &[u8]) -> bool {
    const KEYWORDS: &str = "vp cstype deg bmat step parm trim hole scrv sp end con mg bevel c_interp d_interp lod \
                            maplib usemap shadow_obj trace_obj ctech stech";
    KEYWORDS.split(' ').any(|known| known.as_bytes() == keyword)
}
