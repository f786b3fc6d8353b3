//! The words, strings, paths and numbers of USDA.

use memchr::{memchr, memchr2, memmem};
use rustc_hash::FxHashSet;

use crate::context::Context;
use crate::formats::mesh::text::{self, Fault};
use crate::formats::usd::layer::Name;

/// What each piece of text is charged to the budget, besides its length.
const NAME_BYTES: u64 = 96;

pub(super) struct Lexer<'a> {
    pub rest: &'a [u8],
    pub context: &'a Context<'a>,
    names: FxHashSet<Name>,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8], context: &'a Context<'a>) -> Self {
        Self { rest: text, context, names: FxHashSet::default() }
    }

    /// Skips white space and comments, and returns the next byte.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match self.rest {
                [b' ' | b'\t' | b'\n' | b'\r', rest @ ..] => self.rest = rest,
                [b'#', ..] | [b'/', b'/', ..] => self.advance(memchr2(b'\n', b'\r', self.rest)),
                [b'/', b'*', rest @ ..] => self.advance(memmem::find(rest, b"*/").map(|end| end + 4)),
                _ => return self.rest.first().copied(),
            }
        }
    }

    /// Skips `len` bytes, or all that are left.
    #[inline]
    fn advance(&mut self, len: Option<usize>) {
        self.rest = &self.rest[len.unwrap_or(self.rest.len())..];
    }

    /// Takes `sign` if it comes next.
    #[inline]
    pub fn take(&mut self, sign: u8) -> bool {
        let is_next = self.peek() == Some(sign);
        self.advance(Some(is_next.into()));
        is_next
    }

    #[inline]
    pub fn expect(&mut self, sign: u8) -> Result<(), Fault> {
        if self.take(sign) { Ok(()) } else { Err(self.unexpected(&format!("\"{}\"", char::from(sign)))) }
    }

    #[cold]
    pub fn unexpected(&mut self, wanted: &str) -> Fault {
        let found = match self.peek() {
            None => "the end of the file; it may be cut short".into(),
            Some(_) => text::quoted(self.rest.split(u8::is_ascii_whitespace).next().unwrap_or_default()),
        };
        Fault::at(self.rest, format!("expected {wanted}, and found {found}"))
    }

    /// The identifier that comes next, with any namespaces. It is empty if something else does.
    fn next_word(&mut self) -> &'a [u8] {
        self.peek();
        let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':' | 0x80..);
        &self.rest[..self.rest.iter().take_while(is_letter).count()]
    }

    pub fn word(&mut self, wanted: &str) -> Result<&'a str, Fault> {
        let word = str::from_utf8(self.next_word()).ok().filter(|word| !word.is_empty());
        let word = word.ok_or_else(|| self.unexpected(wanted))?;
        self.advance(Some(word.len()));
        Ok(word)
    }

    /// Takes `keyword` if it comes next.
    pub fn take_word(&mut self, keyword: &str) -> bool {
        let is_next = self.next_word() == keyword.as_bytes();
        self.advance(Some(if is_next { keyword.len() } else { 0 }));
        is_next
    }

    pub fn name(&mut self, text: &[u8]) -> Result<Name, Fault> {
        self.context.budget.spend(NAME_BYTES + text.len() as u64)?;
        let text = String::from_utf8_lossy(text);
        Ok(self.names.get(&*text).cloned().unwrap_or_else(|| {
            let name = Name::from(text);
            self.names.insert(name.clone());
            name
        }))
    }

    #[inline]
    pub fn number(&mut self) -> Result<f64, Fault> {
        self.peek();
        match fast_float2::parse_partial(self.rest) {
            Ok((number, len)) => {
                self.advance(Some(len));
                Ok(number)
            }
            Err(_) if self.take_word("true") || self.take_word("True") => Ok(1.0),
            Err(_) if self.take_word("false") || self.take_word("False") => Ok(0.0),
            Err(_) => Err(self.unexpected("a number")),
        }
    }

    /// The text between `mark`s, with its escapes. Only a mark that is tripled may span lines.
    fn delimited(&mut self, mark: u8, what: &str) -> Result<&'a [u8], Fault> {
        let marks = &[mark; 3][..if self.rest.starts_with(&[mark; 3]) { 3 } else { 1 }];
        let (body, mut at) = (&self.rest[marks.len()..], 0);
        let has_escapes = mark != b'@' || marks.len() == 3;
        while at < body.len() && (marks.len() == 3 || body[at] != b'\n') {
            if body[at..].starts_with(marks) {
                self.rest = &body[at + marks.len()..];
                return Ok(&body[..at]);
            }
            at += if body[at] == b'\\' && has_escapes { 2 } else { 1 };
        }
        Err(Fault::at(self.rest, format!("this {what} has no end")))
    }

    pub fn is_at_string(&mut self) -> bool {
        matches!(self.peek(), Some(b'"' | b'\''))
    }

    pub fn string(&mut self) -> Result<Name, Fault> {
        if !self.is_at_string() {
            return Err(self.unexpected("text in quotes"));
        }
        let raw = self.delimited(self.rest[0], "string")?;
        if raw.contains(&b'\\') { self.name(&unescape(raw)) } else { self.name(raw) }
    }

    pub fn asset(&mut self) -> Result<Name, Fault> {
        if self.peek() != Some(b'@') {
            return Err(self.unexpected("an asset path, such as @file.usd@"));
        }
        let raw = self.delimited(b'@', "asset path")?;
        self.name(text::name(raw).replace("\\@@@", "@@@").as_bytes())
    }

    /// The text of a scene path, as it is stated.
    pub fn path(&mut self) -> Result<String, Fault> {
        self.expect(b'<')?;
        let end = memchr(b'>', self.rest).filter(|&end| !self.rest[..end].contains(&b'\n'));
        let path = text::name(&self.rest[..end.ok_or_else(|| Fault::at(self.rest, "this path has no end"))?]);
        self.advance(end.map(|end| end + 1));
        Ok(path)
    }

    /// Calls `item` for each item up to `close`. Commas separate them, and may follow the last.
    #[inline]
    pub fn items(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<(), Fault>) -> Result<(), Fault> {
        while !self.take(close) {
            item(self)?;
            if !self.take(b',') {
                return self.expect(close);
            }
        }
        Ok(())
    }

    /// Skips a value of any type.
    pub fn skip_value(&mut self) -> Result<(), Fault> {
        let mut depth = 0usize;
        loop {
            match self.peek() {
                Some(mark @ (b'"' | b'\'' | b'@')) => drop(self.delimited(mark, "string")?),
                Some(b'<') => drop(self.path()?),
                Some(b'(' | b'[' | b'{') => (depth, self.rest) = (depth + 1, &self.rest[1..]),
                Some(b')' | b']' | b'}') if depth > 0 => (depth, self.rest) = (depth - 1, &self.rest[1..]),
                Some(_) if depth > 0 => self.advance(Some(1)),
                _ if self.number().is_ok() && !self.rest.first().is_some_and(u8::is_ascii_alphabetic) => {}
                _ => drop(self.word("a value")?),
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }
}

fn unescape(mut raw: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(raw.len());
    while let [first, rest @ ..] = raw {
        let (byte, len) = match (first, rest) {
            (b'\\', [b'x', digits @ ..]) => code(digits, 16, 2).map_or((b'x', 2), |(byte, len)| (byte, len + 2)),
            (b'\\', [b'0'..=b'7', ..]) => code(rest, 8, 3).map_or((0, 2), |(byte, len)| (byte, len + 1)),
            (b'\\', [letter, ..]) => {
                (memchr(*letter, b"abfnrtv").map_or(*letter, |row| b"\x07\x08\x0C\n\r\t\x0B"[row]), 2)
            }
            _ => (*first, 1),
        };
        text.push(byte);
        raw = &raw[len..];
    }
    text
}

/// The byte that up to `most` digits give, and their number.
fn code(text: &[u8], radix: u32, most: usize) -> Option<(u8, usize)> {
    let digits = text.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
    Some((digits.clone().reduce(|sum, digit| sum * radix + digit)? as u8, digits.count()))
}
