//! Parses an ASCII STL, in chunks on all cores.

use glam::DVec3;
use maquette_scene::{Blob, parallel};

use super::binary::key;
use crate::context::Context;
use crate::formats::mesh::polygon::Triangulator;
use crate::formats::mesh::text::{self, Fault, Lines, Words};
use crate::formats::mesh::weld::{Piece, Welder};
use crate::source::evict;

/// What one solid is charged to the budget, for its node and its mesh.
const SOLID_BYTES: u64 = 1024;

#[derive(Default)]
pub(super) struct Solid {
    pub name: Option<String>,
    pub pieces: Vec<Piece>,
}

fn starts_with(text: &[u8], keyword: &[u8]) -> bool {
    text.get(..keyword.len()).is_some_and(|start| start.eq_ignore_ascii_case(keyword))
}

/// The header of a binary file may begin with "solid" too, but its numbers have bytes that no text has.
pub(super) fn starts_like_text(head: &[u8]) -> bool {
    let is_binary = |&byte: &u8| byte < b'\t';
    starts_with(head, b"solid") && !head.iter().skip(80).any(is_binary)
}

/// The solids of the file, with `origin` subtracted from their positions.
pub(super) fn parse(file: &Blob, origin: DVec3, context: &Context) -> Result<Vec<Solid>, Fault> {
    let chunks = text::chunks(text::without_mark(file), |line| starts_with(line, b"endfacet") && line.len() < 16);
    let parsed = parallel::map(chunks.len(), 1, |chunk| {
        let solids = parse_chunk(chunks[chunk], origin, context);
        evict(file, chunks[chunk]);
        solids
    });
    let mut solids = vec![Solid::default()];
    for chunk in parsed {
        let mut own = chunk?.into_iter();
        // A chunk's first solid continues the last of the chunk before.
        solids.last_mut().into_iter().zip(own.next()).for_each(|(last, first)| last.pieces.extend(first.pieces));
        solids.extend(own);
    }
    Ok(solids)
}

fn parse_chunk(chunk: &[u8], origin: DVec3, context: &Context) -> Result<Vec<Solid>, Fault> {
    let (mut solids, mut solid, mut words) = (Vec::new(), Solid::default(), Words(chunk));
    let (mut welder, mut triangulator, mut outline) = (Welder::default(), Triangulator::default(), Vec::new());
    let mut is_in_facet = false;
    loop {
        let word = words.word();
        let is = |keyword: &[u8]| word == keyword || word.eq_ignore_ascii_case(keyword);
        if is(b"vertex") {
            let position =
                words.numbers::<3>().map_err(|fault| if words.0.is_empty() { cut_short(word) } else { fault })?;
            outline.push((DVec3::from(position) - origin).as_vec3().to_array());
        } else if is(b"facet") {
            is_in_facet = true;
        } else if is(b"normal") {
            // Stated normals are often zero or wrong, so they are not read.
            for _ in 0..3 {
                let mut ahead = words;
                if !starts_with(ahead.word(), b"outer") {
                    words = ahead;
                }
            }
        } else if is(b"endloop") || is(b"endfacet") {
            if matches!(outline.len(), 1 | 2) {
                return Err(Fault::at(word, format!("a facet has {} vertices; expected 3", outline.len())));
            }
            let add = |triangle: [usize; 3]| triangle.into_iter().for_each(|corner| welder.add(key(outline[corner])));
            triangulator.split(outline.len(), |corner| outline[corner], add);
            outline.clear();
            is_in_facet = false;
        } else if is(b"outer") || is(b"loop") {
        } else if word.is_empty() {
            if is_in_facet || !outline.is_empty() {
                return Err(cut_short(word));
            }
            solid.pieces = welder.take(context.budget)?;
            solids.push(solid);
            return Ok(solids);
        } else if starts_with(word, b"solid") {
            context.budget.spend(SOLID_BYTES)?;
            solid.pieces = welder.take(context.budget)?;
            let name = Some(text::name(rest_of_line(&mut words).trim_ascii())).filter(|name| !name.is_empty());
            solids.push(std::mem::replace(&mut solid, Solid { name, pieces: Vec::new() }));
        } else if starts_with(word, b"endsolid") || is(b"end") || is(b"color") {
            rest_of_line(&mut words);
        } else {
            return Err(Fault::at(
                word,
                format!("expected a keyword such as facet or vertex, and found {}", text::quoted(word)),
            ));
        }
    }
}

fn cut_short(place: &[u8]) -> Fault {
    Fault::at(place, "the file ends inside a facet; it was cut short")
}

/// Takes the words up to the end of the line, or up to a facet that starts on the same line.
fn rest_of_line<'a>(words: &mut Words<'a>) -> &'a [u8] {
    let blanks = words.0.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    let text = &words.0[blanks..];
    let line = if text.first().is_some_and(|&byte| byte > b' ') { Lines(text).next().unwrap_or_default() } else { &[] };
    let (rest, after) = text.split_at(memchr::memmem::find(line, b"facet normal").unwrap_or(line.len()));
    words.0 = after;
    rest
}
