//! The statements of OBJ and MTL files, and the state that one statement sets for those after it.

use crate::formats::mesh::text::{Lines, Words};

/// Whether the statement on `line` goes on in the next line.
pub(super) fn is_continued(line: &[u8]) -> bool {
    line.trim_ascii_end().ends_with(b"\\")
}

/// The lines of a text without its comments. A line that ends in a backslash includes the next.
pub(super) struct Statements<'a>(Lines<'a>);

impl<'a> Statements<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self(Lines(text))
    }
}

impl<'a> Iterator for Statements<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        loop {
            let (text, mut line) = (Words(self.0.0).rest(), self.0.next()?);
            if line[0] == b'#' {
                continue;
            }
            while is_continued(line) {
                line = self.0.next().unwrap_or_default();
            }
            return Some(&text[..text.len() - self.0.0.len()]);
        }
    }
}

/// The rest of a statement as one name, which may have spaces in it.
pub(super) fn rest_as_name(mut words: Words<'_>) -> &[u8] {
    words.rest().trim_ascii_end()
}

/// What the elements that follow belong to. A field is `None` until a statement sets it.
#[derive(Clone, Copy, Default)]
pub(super) struct State<'a> {
    pub object: Option<&'a [u8]>,
    pub group: Option<&'a [u8]>,
    pub material: Option<&'a [u8]>,
    /// The smoothing group, where zero means none.
    pub smoothing: Option<u32>,
}

impl<'a> State<'a> {
    /// Applies a statement, and returns whether it is one that sets the state.
    pub fn apply(&mut self, keyword: &[u8], mut words: Words<'a>) -> bool {
        match keyword {
            b"o" => (self.object, self.group) = (Some(rest_as_name(words)), Some(&b""[..])),
            b"g" => self.group = Some(rest_as_name(words)),
            b"usemtl" => self.material = Some(rest_as_name(words)),
            b"s" => {
                let word = words.word();
                let number = Words(word).leading_integer().map(|number| number.unsigned_abs() % (1 << 30));
                self.smoothing = Some(number.unwrap_or(word.eq_ignore_ascii_case(b"on").into()) as u32);
            }
            _ => return false,
        }
        true
    }

    /// This state after the statements that gave `later`.
    pub fn then(self, later: Self) -> Self {
        Self {
            object: later.object.or(self.object),
            group: later.group.or(self.group),
            material: later.material.or(self.material),
            smoothing: later.smoothing.or(self.smoothing),
        }
    }
}
