//! Lines, words and numbers of text formats, and the splitting of a large text into chunks for threads.

use maquette_scene::{Error, codes};

use crate::formats::format::BYTE_ORDER_MARK;

/// The size of the chunks that threads take. It is fixed, so that no result depends on the number of threads.
pub(crate) const CHUNK: usize = 1 << 20;

/// A syntax error. Counting lines takes a pass over the file, so that is done only for the fault that is reported.
#[derive(Debug)]
pub(crate) enum Fault {
    /// The address of the offending byte, and what is wrong there.
    At(usize, String),
    Other(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Fault {
    /// A fault at the start of `place`, which is a part of the file.
    #[cold]
    pub fn at(place: &[u8], message: impl Into<String>) -> Self {
        Self::At(place.as_ptr().addr(), message.into())
    }

    /// The error, with its line in `file`.
    pub fn in_text(self, file: &[u8]) -> Error {
        self.placed(file, |offset| {
            let before = &file[..offset];
            let line_ends = [b'\n', b'\r'].map(|end| memchr::memchr_iter(end, before).count());
            format!("line {}", 1 + line_ends[0].max(line_ends[1]))
        })
    }

    /// The error, with its offset in `file`.
    pub fn in_binary(self, file: &[u8]) -> Error {
        self.placed(file, |offset| format!("byte {offset}"))
    }

    fn placed(self, file: &[u8], place: impl Fn(usize) -> String) -> Error {
        match self {
            Self::At(address, message) => {
                let offset = address.saturating_sub(file.as_ptr().addr()).min(file.len());
                Error::new(message).at(place(offset)).with_code(codes::UNREADABLE)
            }
            Self::Other(error) => error,
        }
    }
}

pub(crate) fn without_mark(file: &[u8]) -> &[u8] {
    file.strip_prefix(BYTE_ORDER_MARK).unwrap_or(file)
}

/// Text from a file as a name. Bytes that are not UTF-8 become replacement characters.
pub(crate) fn name(text: &[u8]) -> String {
    String::from_utf8_lossy(text).into_owned()
}

/// `word` as a message quotes it.
pub(crate) fn quoted(word: &[u8]) -> String {
    match word {
        [] => "the end of the line".to_owned(),
        _ => format!("{:?}", String::from_utf8_lossy(&word[..word.len().min(40)])),
    }
}

/// The lines of a text that are not blank, without their indentation. A line ends at LF or CR.
#[derive(Clone)]
pub(crate) struct Lines<'a>(pub &'a [u8]);

impl<'a> Iterator for Lines<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let text = Words(self.0).rest();
        let (line, rest) = text.split_at(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
        self.0 = rest;
        Some(line).filter(|line| !line.is_empty())
    }
}

/// Splits `text` into chunks of about [`CHUNK`] bytes, each of which ends with a whole line that `may_end` accepts.
pub(crate) fn chunks(mut text: &[u8], may_end: impl Fn(&[u8]) -> bool) -> Vec<&[u8]> {
    let mut chunks = Vec::new();
    while !text.is_empty() {
        let mut lines = Lines(&text[CHUNK.min(text.len())..]);
        // The first line may be only the end of one.
        lines.by_ref().skip(1).find(|line| may_end(line));
        let (chunk, rest) = text.split_at(text.len() - lines.0.len());
        chunks.push(chunk);
        text = rest;
    }
    chunks
}

/// The number such as `-12.345` or `1.5e-03` that starts `text`, and its length, if it has few enough digits.
///
/// Its digits and its power of ten are then exact as `f64`, so one division or product rounds it correctly (Clinger, 1990).
#[inline(always)]
fn short_decimal(text: &[u8]) -> Option<(f64, usize)> {
    const POWERS: [f64; 23] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
        1e20, 1e21, 1e22,
    ];
    let digits = |mut at: usize, mut value: u64| {
        while let Some(digit @ 0..10) = text.get(at).map(|byte| byte.wrapping_sub(b'0')) {
            (at, value) = (at + 1, value.wrapping_mul(10).wrapping_add(digit.into()));
        }
        (at, value)
    };
    let start = usize::from(*text.first()? == b'-');
    let (point, whole) = digits(start, 0);
    let (mut end, value) = if text.get(point) == Some(&b'.') { digits(point + 1, whole) } else { (point, whole) };
    if point == start || end - start > 15 {
        return None;
    }
    let mut exponent = -(end.saturating_sub(point + 1) as i64);
    if let [b'e' | b'E', rest @ ..] = &text[end..] {
        let first = end + 1 + usize::from(matches!(rest, [b'-' | b'+', ..]));
        let (after, size) = Some(digits(first, 0)).filter(|(after, _)| (1..=3).contains(&(after - first)))?;
        (end, exponent) = (after, if rest[0] == b'-' { exponent - size as i64 } else { exponent + size as i64 });
    }
    let (value, power) = (value as i64 as f64, *POWERS.get(exponent.unsigned_abs() as usize)?);
    let size = if exponent <= 0 { value / power } else { value * power };
    Some((f64::from_bits(size.to_bits() | (start as u64) << 63), end))
}

/// A cursor over words that are separated by white space.
#[derive(Clone, Copy)]
pub(crate) struct Words<'a>(pub &'a [u8]);

impl<'a> Words<'a> {
    /// Skips white space and the backslashes that continue a line, and returns all that follows.
    #[inline]
    pub fn rest(&mut self) -> &'a [u8] {
        while let [..=b' ', rest @ ..] | [b'\\', ..=b' ', rest @ ..] = self.0 {
            self.0 = rest;
        }
        self.0
    }

    /// Whether nothing but a comment is left.
    #[inline]
    pub fn is_done(&mut self) -> bool {
        matches!(self.rest(), [] | [b'#', ..])
    }

    /// The next word, which is empty at the end.
    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        let text = self.rest();
        let (word, rest) = text.split_at(text.iter().position(|&byte| byte <= b' ').unwrap_or(text.len()));
        self.0 = rest;
        word
    }

    #[inline(always)]
    pub fn number(&mut self) -> Result<f64, Fault> {
        let text = self.rest();
        if let Some((number, len)) = short_decimal(text).or_else(|| fast_float2::parse_partial::<f64, _>(text).ok())
            && text.get(len).is_none_or(|&next| next <= b' ')
        {
            self.0 = &text[len..];
            return Ok(number);
        }
        self.unusual_number()
    }

    /// Reads a decimal comma, Microsoft's `1.#QNAN` and its like, and a number that a comment or a backslash follows directly.
    #[cold]
    fn unusual_number(&mut self) -> Result<f64, Fault> {
        let (text, word) = (self.rest(), self.word());
        if memchr::memmem::find(word, b"1.#").is_some_and(|at| at <= 1) {
            return Ok(f64::NAN);
        }
        let digits = word.split(|byte| matches!(byte, b'#' | b'\\')).next().unwrap_or(word);
        self.0 = &text[digits.len()..];
        let has_decimal_comma = digits.windows(2).any(|pair| pair[0] == b',' && pair[1].is_ascii_digit());
        let plain = |&byte: &u8| if byte == b',' && has_decimal_comma { b'.' } else { byte };
        fast_float2::parse(digits.iter().map(plain).collect::<Vec<u8>>()).map_err(|_| {
            let hint = if word.contains(&b',') { "; numbers are separated by spaces, not by commas" } else { "" };
            Fault::at(word, format!("expected a number, and found {}{hint}", quoted(word)))
        })
    }

    #[inline]
    pub fn numbers<const N: usize>(&mut self) -> Result<[f64; N], Fault> {
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = self.number()?;
        }
        Ok(numbers)
    }

    /// The whole number that starts exactly at the cursor, if there is one. Any byte may follow it.
    #[inline]
    pub fn leading_integer(&mut self) -> Option<i64> {
        let (sign, digits) = match self.0 {
            [b'-', digits @ ..] => (-1, digits),
            [b'+', digits @ ..] | digits => (1, digits),
        };
        let (mut value, mut rest) = (0i64, digits);
        while let [digit @ b'0'..=b'9', after @ ..] = rest {
            (value, rest) = (value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), after);
        }
        (1..=18).contains(&(digits.len() - rest.len())).then(|| {
            self.0 = rest;
            sign * value
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_rounded_as_the_standard_library_rounds_them() {
        let digits =
            ["0", "7", "12.", "0.1", "3.141593", "99999999.999999", "123456789012345", "9007199254740993", ".5"];
        for (sign, digits) in ["", "-", "+"].into_iter().flat_map(|sign| digits.map(|digits| (sign, digits))) {
            for exponent in ["", "e0", "E+03", "e-7", "e22", "e23", "e-22", "e-300", "e0001", "e999"] {
                let text = format!("{sign}{digits}{exponent}");
                let number = Words(text.as_bytes()).number().unwrap();
                assert_eq!(number.to_bits(), text.parse::<f64>().unwrap().to_bits(), "{text}");
            }
        }
        ["-", "1e", "1e+", "1.2.3", "1x"]
            .iter()
            .for_each(|text| assert!(Words(text.as_bytes()).number().is_err(), "{text}"));
    }
}
