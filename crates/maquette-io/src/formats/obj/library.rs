//! Parses an MTL material library.

use maquette_scene::{UvTransform, Wrap};

use super::statements::{Statements, rest_as_name};
use crate::formats::mesh::text::{self, Words};

/// The statements of one material.
#[derive(Clone, Copy)]
pub(super) struct Definition<'a>(pub &'a [u8]);

/// The name and the text of each material in `library`.
pub(super) fn definitions(library: &[u8]) -> Vec<(&[u8], Definition<'_>)> {
    let offset = |statement: &[u8]| statement.as_ptr().addr() - library.as_ptr().addr();
    let mut starts: Vec<(&[u8], usize)> = Vec::new();
    for statement in Statements::new(text::without_mark(library)) {
        let mut words = Words(statement);
        if words.word().eq_ignore_ascii_case(b"newmtl") {
            starts.push((rest_as_name(words), offset(statement)));
        }
    }
    let ends = starts.iter().skip(1).map(|&(_, start)| start).chain([library.len()]);
    starts.iter().zip(ends).map(|(&(name, start), end)| (name, Definition(&library[start..end]))).collect()
}

/// A texture map with its options.
pub(super) struct Map {
    pub path: String,
    pub transform: UvTransform,
    pub wrap: Wrap,
    /// The `-bm` of a bump or normal map.
    pub strength: f32,
    /// The `-imfchan` of a scalar map, from 0 for red to 3 for alpha.
    pub channel: Option<usize>,
    /// The `-mm` of a scalar map: what is added to its values, and what they are first multiplied by.
    pub base_and_gain: [f32; 2],
}

/// Reads numbers into as many of `values` as there are numbers, and returns how many that is.
fn read_numbers(words: &mut Words, values: &mut [f32]) -> usize {
    let mut next = || {
        let mut ahead = *words;
        let number = ahead.number().ok().filter(|number| (*number as f32).is_finite())?;
        *words = ahead;
        Some(number as f32)
    };
    values.iter_mut().map_while(|value| next().map(|number| *value = number)).count()
}

impl<'a> Definition<'a> {
    /// What follows the last statement with one of `keywords`, in any letter case.
    fn find(self, keywords: &[&str]) -> Option<Words<'a>> {
        let matching = Statements::new(self.0).map(Words).filter_map(|mut words| {
            let word = words.word();
            keywords.iter().any(|keyword| word.eq_ignore_ascii_case(keyword.as_bytes())).then_some(words)
        });
        matching.last()
    }

    pub fn has(self, keyword: &str) -> bool {
        self.find(&[keyword]).is_some()
    }

    /// A colour may be given as one number.
    pub fn color(self, keyword: &str) -> Option<[f32; 3]> {
        let (mut words, mut color) = (self.find(&[keyword])?, [0.0; 3]);
        if matches!({ words }.word(), b"xyz" | b"-halo") {
            words.word();
        }
        match read_numbers(&mut words, &mut color) {
            0 => None,
            3 => Some(color),
            _ => Some([color[0]; 3]),
        }
    }

    pub fn number(self, keyword: &str) -> Option<f32> {
        self.color(keyword).map(|color| color[0])
    }

    pub fn map(self, keywords: &[&str]) -> Option<Map> {
        let (mut words, mut offset, mut scale) = (self.find(keywords)?, [0.0; 3], [1.0; 3]);
        let (mut strength, mut base_and_gain, mut wrap, mut channel) = ([1.0], [0.0, 1.0], Wrap::Repeat, None);
        loop {
            let before = words;
            match words.word() {
                b"-o" => _ = read_numbers(&mut words, &mut offset),
                b"-s" => _ = read_numbers(&mut words, &mut scale),
                b"-bm" => _ = read_numbers(&mut words, &mut strength),
                b"-mm" => _ = read_numbers(&mut words, &mut base_and_gain),
                b"-t" => _ = read_numbers(&mut words, &mut [0.0; 3]),
                b"-clamp" => wrap = if words.word() == b"on" { Wrap::Clamp } else { Wrap::Repeat },
                b"-imfchan" => channel = words.word().first().and_then(|name| b"rgbm".iter().position(|c| c == name)),
                b"-blendu" | b"-blendv" | b"-boost" | b"-cc" | b"-colorspace" | b"-texres" | b"-type" => {
                    _ = words.word()
                }
                _ => break words = before,
            }
        }
        let path = Some(file_path(rest_as_name(words))).filter(|path| !path.is_empty())?;
        // The scene's V runs downwards.
        let offset = [offset[0], 1.0 - scale[1] - offset[1]];
        let transform = UvTransform { offset, rotation: 0.0, scale: [scale[0], scale[1]] };
        Some(Map { path, transform, wrap, strength: strength[0], channel, base_and_gain })
    }
}

/// Some exporters put a path in quotes. A name may have a `#` in it, so a comment starts only after an extension.
pub(super) fn file_path(stated: &[u8]) -> String {
    let stated = text::name(stated);
    let has_extension = |path: &&str| {
        let extension = path.trim_end_matches('"').rsplit_once('.').unwrap_or_default().1;
        (3..=4).contains(&extension.len()) && extension.bytes().all(|byte| byte.is_ascii_alphabetic())
    };
    let before_comment = stated.split_once('#').filter(|(path, _)| path.ends_with([' ', '\t']));
    before_comment
        .map(|(path, _)| path.trim_end())
        .filter(has_extension)
        .unwrap_or(&stated)
        .trim_matches('"')
        .to_owned()
}
